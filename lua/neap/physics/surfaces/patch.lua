-- A copy on the host of the cells round a surface. Its cells read as a kernel's do, but give plain numbers.
local Surface = require "neap.physics.surfaces.surface"
local neap = require "neap"

local AXES, vec = neap.axis_names, neap.vec
local MARGIN = 4 -- Cells beyond those that touch the surface.
local SWEEPS = 12 -- For each cell of a band's depth.

---@class neap.Patch
---@field grid neap.Grid
---@field surface neap.Surface
---@field first integer[] Along each axis.
---@field count integer[]
---@field inner integer[][] The first and last index of the cells that may touch the surface.
---@field depth integer|false In cells, of the band in which the flow needs `correct`.
---@field values table<string, any>
---@field constants table<string, any>
---@field cell_class table
---@field cells table<string, any> Those that have been used, with what they have read.
---@field slips table<integer, neap.Value> By cell, as they are worked out.
---@field gains table<string, number[]> By scalar: what each cell beside a side gains from it, at unit diffusivity.
local Patch = neap.class "patch of cells"

---@param flow neap.Flow
---@param surface neap.Surface
---@return table<string, any> What a function of position sees besides.
local function constants_of(flow, surface)
  local grid = flow.grid
  local constants = { dim = grid.dim, spacing = vec(grid.spacing), cells = vec(grid.cells), dx = grid.spacing[1] }
  constants.t, constants.dt, constants.wall_number = flow.state.t, flow.state.dt, surface.number
  for name, parameter in pairs(flow.params) do
    constants[name] = parameter:get()
  end
  return setmetatable(constants, {
    __index = function(_, key)
      neap.refuse("%s cannot be measured, as a function on it reads '%s' and not only position", surface.label, key)
    end,
  })
end

---@param self neap.Patch
---@return table
local function cell_class(self)
  local grid = self.grid
  local function along(c, axis, steps)
    local key = 4 * steps + axis
    if not rawget(c, key) then
      local index = { table.unpack(c.index) }
      index[axis] = index[axis] + steps
      c[key] = self:cell(index)
    end
    return c[key]
  end
  local function read(c, key)
    local values = self.values[key]
    if values and type(values[1]) == "table" then return vec(#values, function(n) return values[n][c.number] end) end
    if values then return values[c.number] end
    if key == "along" then return along end
    if key == "solid" then return 0 end
    if key ~= "position" then return self.constants[key] end
    return vec(grid.dim, function(axis) return grid.origin[axis] + (c.index[axis] + 0.5) * grid.spacing[axis] end)
  end
  return {
    __index = function(c, key)
      c[key] = read(c, key)
      return rawget(c, key)
    end,
  }
end

---@param flow neap.Flow
---@param surface neap.Surface
---@param layer table<integer, integer> The index along an axis that is fixed.
---@return neap.Patch
function Patch.new(flow, surface, layer)
  local grid, region = flow.grid, {}
  local self = setmetatable({ grid = grid, surface = surface, first = {}, count = {}, inner = {}, values = {} }, Patch)
  local longest = 0
  for axis, cells in ipairs(grid.cells) do
    local limits = layer[axis] or surface.holder.region[AXES[axis]] or { 0, -1 }
    self.inner[axis] = type(limits) == "table" and { limits[1] % cells, limits[2] % cells }
      or { limits % cells, limits % cells }
    longest = math.max(longest, self.inner[axis][2] - self.inner[axis][1])
  end
  -- A band misses the waves of error that are longer than it is deep. They are weak, so it need only grow slowly.
  local faces = not (surface.side or surface.body) and rawget(flow.geometry, "faces")
  self.depth = faces and math.max(MARGIN, math.ceil(longest ^ (1 / 3))) or false
  local margin = faces and self.depth + 2 or MARGIN
  for axis, cells in ipairs(grid.cells) do
    local low, high = self.inner[axis][1] - margin, self.inner[axis][2] + margin
    local wraps = grid.periodic[axis] and (low < 0 or high >= cells)
    low, high = wraps and 0 or math.max(low, 0), wraps and cells - 1 or math.min(high, cells - 1)
    region[AXES[axis]], self.first[axis], self.count[axis] = { low, high }, low, high - low + 1
  end
  local fields = Surface.names(flow)
  fields.u, fields.p, fields.solid = flow.u, flow.p, flow.kind.fields.solid and flow.state.solid
  fields.wall_reach, fields.nearest_body = flow.geometry.reach or nil, flow.geometry.nearest or nil
  fields.u_faces = flow.solver.staggered and flow.solver.staggered()
  for name, field in pairs(faces and faces.fields or {}) do
    fields["face " .. name] = field
  end
  for _, scalar in ipairs(flow.scalars) do
    fields[scalar.name] = scalar.field
  end
  for name, field in pairs(fields) do
    self.values[name] = field:values(region)
  end
  self.constants, self.cell_class, self.cells, self.slips = constants_of(flow, surface), cell_class(self), {}, {}
  self.gains = {}
  return self
end

---@param index integer[] It wraps round a periodic axis, and beyond a side the values are the last cell's.
---@param longer? integer An axis along which the list has one more value.
---@return integer number In the lists of values.
function Patch:number(index, longer)
  local number = 0
  for axis = #index, 1, -1 do
    local count, place = self.count[axis] + (axis == longer and 1 or 0), index[axis] - self.first[axis]
    place = self.grid.periodic[axis] and place % self.grid.cells[axis] or place
    number = number * count + math.max(0, math.min(place, count - 1))
  end
  return number + 1
end

---@param index integer[]
---@return any
function Patch:cell(index)
  local key = table.concat(index, " ")
  self.cells[key] = self.cells[key] or setmetatable({ index = index, number = self:number(index) }, self.cell_class)
  return self.cells[key]
end

---@param name string Of a field that the method has on faces.
---@param c any
---@param axis integer
---@param step integer
---@return number value On one of the cell's faces.
---@return integer number In its list.
function Patch:on_face(name, c, axis, step)
  local list, high = self.values[name][axis], step > 0 and c:along(axis, 1) or c
  local number = #list > #self.values.p and self:number(high.index, axis) or high.number
  return list[number], number
end

---Whether fluid can pass from a fluid cell to the next.
---@param c any
---@param axis integer
---@param step integer
---@return boolean
function Patch:is_open(c, axis, step)
  local beyond, reach = c.index[axis] + step, self.values.wall_reach
  if not self.grid.periodic[axis] and (beyond < 0 or beyond >= self.grid.cells[axis]) then return false end
  return not (reach and reach[2 * axis + (step - 1) // 2][c.number] <= 1) and c:along(axis, step).solid == 0
end

---A quick test, which spares most cells the full one.
---@param number integer
---@return boolean
function Patch:may_touch(number)
  local values, surface = self.values, self.surface
  if values.solid and values.solid[number] > 0 then return false end
  if surface.body then return values.body_distance[number] < 2 * math.max(table.unpack(self.grid.spacing)) end
  for _, shares in ipairs(surface.side and {} or values.wall_reach) do
    if shares[number] <= 1 then return true end
  end
  return surface.side ~= false
end

---@class neap.Link
---@field cell any
---@field axis integer
---@field step integer
---@field point neap.Value This and the rest come when it is measured.
---@field normal neap.Value
---@field shear neap.Value
---@field row table<string, number>

---The links that the surface cuts.
---@param skipped? integer An axis.
---@return neap.Link[]
function Patch:links(skipped)
  local links, index = {}, {}
  local function visit(axis)
    for place = self.inner[axis][1], self.inner[axis][2] do
      index[axis] = place
      if axis > 1 then
        visit(axis - 1)
      elseif self:may_touch(self:number(index)) then
        local c = self:cell { table.unpack(index) }
        for n = 0, 2 * c.dim - 1 do
          local link = { cell = c, axis = n // 2 + 1, step = n % 2 * 2 - 1 }
          if link.axis ~= skipped and self.surface:cuts(c, link.axis, link.step) then table.insert(links, link) end
        end
      end
    end
  end
  visit(self.grid.dim)
  return links
end

-- Under `projection` a face is whole or closed, so continuity misses the flux through the wet part of a closed face,
-- and counts the dry part of an open one. That leaves an error of first order in u beside a fixed wall, and so one of
-- order 1 in the stress. Viscosity rules there, so the correction (e, q) solves the method's own equations
--   lap e - drag e - grad q = 0,   div e = -div g,
-- where g continues u + e on to the closed faces. Momentum also gains g where the method skirts such a face. They are
-- solved in a band whose outer edge is free of stress, which lets the correction carry the flow beyond it along.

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
  local rise, nearest = height(c:along(axis, -step)) - height(c), self.flow.geometry.faces.nearest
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
      if drag * self.flow.geometry.faces.nearest > weight / 2 then lost = lost + self:lost_drag(c, a, axis, step) end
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
---@param links neap.Link[]
function Patch:correct(flow, links)
  local band = setmetatable({ flow = flow, patch = self, cells = {}, faces = {}, rows = {} }, Band)
  band:fill(links)
  for _, row in ipairs(band.faces) do
    band:momentum(row)
  end
  for _, row in ipairs(band.cells) do
    band:continuity(row)
  end
  for _ = 1, SWEEPS * self.depth do
    sweep(band.cells, 0)
    sweep(band.faces, 1 - 2 / self.depth)
  end
  for _, row in ipairs(band.faces) do
    local u, number = self:on_face("u_faces", row.cell, row.axis, -1)
    self.values.u_faces[row.axis][number] = u + row.value
  end
  for _, row in ipairs(band.cells) do
    self.values.p[row.cell.number] = self.values.p[row.cell.number] + flow.density * flow.viscosity * row.value
  end
end

return Patch
