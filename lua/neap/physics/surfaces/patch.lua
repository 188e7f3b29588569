-- A copy on the host of the cells round a surface. Its cells read as a kernel's do, but give plain numbers.
local Surface = require "neap.physics.surfaces.surface"
local neap = require "neap"

local AXES, vec = neap.axis_names, neap.vec
local MARGIN = 4 -- Cells beyond those that touch the surface.

---@class neap.Patch
---@field grid neap.Grid
---@field surface neap.Surface
---@field first integer[] Along each axis.
---@field count integer[]
---@field inner integer[][] The first and last index of the cells that may touch the surface.
---@field depth integer|false In cells, of the band in which the flow must be corrected.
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
  local faces = not (surface.side or surface.body) and flow.wall_faces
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

return Patch
