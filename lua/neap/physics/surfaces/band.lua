-- Under `projection` a face is whole or closed, so continuity misses the flux through the wet part of a closed face,
-- and counts the dry part of an open one. That leaves an error of first order in u beside a fixed wall, and so one of
-- order 1 in the stress. Viscosity rules there, so the correction (e, q) solves the method's own equations
--   lap e - drag e - grad q = 0,   div e = -div g,
-- where g continues u + e on to the closed faces. Momentum also gains g where the method skirts such a face. They are
-- solved in a band whose outer edge is free of stress, which lets the correction carry the flow beyond it along.
local neap = require "neap"

local SWEEPS = 12 -- For each cell of the band's depth.

---The equation for e on a face or q in a cell. Its list has, by turns, another unknown and that one's weight.
---@class neap.BandRow
---@field cell any
---@field axis? integer Of the cell's low face.
---@field depth? integer
---@field given number The sum of the terms that are known.
---@field gain number The change in the unknown for each unit of the residual.
---@field value number
---@field change number In the last sweep.

---@class neap.Band
---@field flow neap.Flow
---@field patch neap.Patch
---@field cells neap.BandRow[]
---@field faces neap.BandRow[]
---@field rows table<integer, neap.BandRow> By 4 times the cell's number, plus the axis if it is a face's.
local Band = neap.class "band along a wall"

---@param c any
---@param axis integer
---@param step integer
---@return neap.Side? side The one that this face of the cell lies on.
function Band:side(c, axis, step)
  if c.index[axis] ~= (step < 0 and 0 or self.flow.grid.cells[axis] - 1) then return nil end
  for _, side in ipairs(self.flow.sides) do
    if side.axis == axis and side.outward == step then return side end
  end
end

---@param c any
---@param axis integer
---@param step integer
---@return neap.BandRow? row Of one of the cell's faces, if that is open and in the band.
function Band:face(c, axis, step)
  if self:side(c, axis, step) then return nil end
  return self.rows[4 * (step > 0 and c:along(axis, 1) or c).number + axis]
end

---Takes in the cells that open faces join to those of the links.
---@param links neap.Link[]
function Band:fill(links)
  local function enter(list, c, axis, depth)
    local key = 4 * c.number + (axis or 0)
    if self.rows[key] then return end
    self.rows[key] = { cell = c, axis = axis, depth = depth, given = 0, gain = 0, value = 0, change = 0 }
    table.insert(list, self.rows[key])
  end
  for _, link in ipairs(links) do
    enter(self.cells, link.cell, nil, 1)
  end
  for _, row in ipairs(self.cells) do
    for n = 0, 2 * row.cell.dim - 1 do
      local c, axis, step = row.cell, n // 2 + 1, n % 2 * 2 - 1
      if not self:side(c, axis, step) and self.patch:on_face("face open", c, axis, step) > 0 then
        enter(self.faces, step > 0 and c:along(axis, 1) or c, axis)
        if row.depth < self.patch.depth then enter(self.cells, c:along(axis, step), nil, row.depth + 1) end
      end
    end
  end
end

---@param row neap.BandRow
---@param unknown? neap.BandRow
---@param weight number
local function add(row, unknown, weight)
  if unknown then row[#row + 1], row[#row + 2] = unknown, weight end
end

---Adds g on the face of a link, if that is cut: a line through the cell's other face and the zero on the wall.
---@param row neap.BandRow
---@param c any
---@param axis integer
---@param step integer
---@param weight number
function Band:add_continued(row, c, axis, step, weight)
  local share = self.patch.surface.fraction(c, axis, step)
  if share > 1 or c.solid > 0 then return end
  weight = weight * (share - 0.5) / (share + 0.5)
  row.given = row.given + weight * self.patch:on_face("u_faces", c, axis, -step)
  add(row, self:face(c, axis, -step), weight)
end

---The drag that a face lacks, because the method lets no wall count as nearer than a limit.
---@param c any Its low face is the one.
---@param component integer
---@param axis integer
---@param step integer Toward the wall.
---@return number
function Band:lost_drag(c, component, axis, step)
  local function height(at) return at.wall_distance + at:along(component, -1).wall_distance end
  local rise, nearest = height(c:along(axis, -step)) - height(c), self.flow.wall_faces.nearest
  if rise <= 0 then return 0 end
  return (1 / neap.clamp(height(c) / rise, nearest ^ 2, nearest) - 1 / nearest) / c.spacing[axis] ^ 2
end

---@param row neap.BandRow A face's.
function Band:momentum(row)
  local patch, c, a = self.patch, row.cell, row.axis --[[@as integer]]
  local function has(name, n) return patch.values[name] and patch:on_face(name, c, a, -1) >> n & 1 == 1 end
  local drag = patch:on_face("face drag", c, a, -1) / self.flow.viscosity
  local own, lost, interior = drag, 0, 0
  for n = 0, 2 * c.dim - 1 do
    local axis, step = n // 2 + 1, n % 2 * 2 - 1
    local beside, weight, side = c:along(axis, step), 1 / c.spacing[axis] ^ 2, self:side(c, axis, step)
    local other = not side and self:face(beside, a, -1) or nil
    interior = interior + weight
    if side and axis ~= a then
      own = own + ((side.kind == "wall" or side.kind == "inlet") and 2 * weight or 0)
    elseif other and not has("face parted", n) then
      own = own + weight
      add(row, other, weight)
    elseif has("face skirted", n) then
      own = own + weight
      self:add_continued(row, beside, a, -1, weight)
      self:add_continued(row, beside:along(a, -1), a, 1, weight)
    elseif side or has("face parted", n) or patch:on_face("face open", beside, a, -1) == 0 then
      own = own + weight
      if drag * self.flow.wall_faces.nearest > weight / 2 then lost = lost + self:lost_drag(c, a, axis, step) end
    end
  end
  add(row, row, -own - lost)
  add(row, self.rows[4 * c.number], -1 / c.spacing[a])
  add(row, self.rows[4 * c:along(a, -1).number], 1 / c.spacing[a])
  row.given, row.gain = row.given - lost * patch:on_face("u_faces", c, a, -1), 1 / (interior + drag + lost)
end

---A solid cell that keeps some faces open passes on what g brings through them.
---@param row neap.BandRow A cell's.
function Band:continuity(row)
  local c, response = row.cell, 0
  for n = 0, 2 * c.dim - 1 do
    local axis, step = n // 2 + 1, n % 2 * 2 - 1
    local face, weight = self:face(c, axis, step), step / c.spacing[axis]
    add(row, face, weight)
    if face then
      self:add_continued(row, c:along(axis, step), axis, -step, -weight)
    else
      self:add_continued(row, c, axis, step, weight)
    end
    response = response + (face and face.gain * weight ^ 2 or 0)
  end
  -- Twice this would outrun the damping of the faces.
  row.gain = response > 0 and -1 / (self.patch.depth * response) or 0
end

---Jacobi's sweep, which keeps a flow's symmetry.
---@param rows neap.BandRow[]
---@param inertia number The share of the last change that is made again (Polyak's heavy ball).
local function sweep(rows, inertia)
  for _, row in ipairs(rows) do
    local residual = row.given
    for n = 1, #row, 2 do
      residual = residual + row[n].value * row[n + 1]
    end
    row.change = inertia * row.change + row.gain * residual
  end
  for _, row in ipairs(rows) do
    row.value = row.value + row.change
  end
end

---Adds that correction to the patch's own copy of the flow.
---@param flow neap.Flow
---@param patch neap.Patch
---@param links neap.Link[]
return function(flow, patch, links)
  local band = setmetatable({ flow = flow, patch = patch, cells = {}, faces = {}, rows = {} }, Band)
  band:fill(links)
  for _, row in ipairs(band.faces) do
    band:momentum(row)
  end
  for _, row in ipairs(band.cells) do
    band:continuity(row)
  end
  for _ = 1, SWEEPS * patch.depth do
    sweep(band.cells, 0)
    sweep(band.faces, 1 - 2 / patch.depth)
  end
  for _, row in ipairs(band.faces) do
    local u, number = patch:on_face("u_faces", row.cell, row.axis, -1)
    patch.values.u_faces[row.axis][number] = u + row.value
  end
  for _, row in ipairs(band.cells) do
    patch.values.p[row.cell.number] = patch.values.p[row.cell.number] + flow.density * flow.viscosity * row.value
  end
end
