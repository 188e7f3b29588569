-- What bounds a flow: walls, slip walls, inlets and outlets.
local neap = require "neap"

local check = neap.check
local sides = {}

---@class neap.Side
---@field kind "wall"|"slip"|"inlet"|"outlet"
---@field value any As the user gave it.
---@field fluid any Which of two lies beyond it, or false.
---@field name string
---@field axis integer
---@field outward integer -1 or 1.
---@field layer table The region of the cells that touch it.
---@field is_still boolean A wall at rest.
---@field velocity fun(c: any): neap.Value Of a wall or an inlet.
---@field pressure fun(c: any): neap.Value Of an outlet.
local Side = neap.class "side of a flow"

---@param c neap.Cell One that touches the side.
---@return neap.Cell face
function Side:face(c) return c:along(self.axis, self.outward / 2) end

---@param c neap.Cell
---@return neap.Value # Whether it is in the layer beside the side.
function Side:borders(c) return neap.eq(c.index[self.axis], self.outward < 0 and 0 or c.cells[self.axis] - 1) end

---@param face neap.Cell
---@return neap.Value Whether it is on the side, or beyond it.
function Side:has(face)
  local index = face.index[self.axis]
  if self.outward < 0 then return neap.lt(index, 0) end
  return neap.gt(index, face.cells[self.axis] - 1)
end

---@param kind string
---@param value any
---@param fluid? any
---@return neap.Side
local function new(kind, value, fluid)
  local is_list = type(value) == "table" and value[1] ~= nil
  check.that(
    is_list or type(value) == "function" or check.is_finite(value),
    ("neap.%s's argument"):format(kind),
    "a number, a vector or a function",
    value
  )
  if is_list then check.list(value, ("neap.%s's vector"):format(kind)) end
  return setmetatable({ kind = kind, value = is_list and neap.vec(value) or value, fluid = fluid or false }, Side)
end

sides.constructors = {
  wall = function(velocity) return new("wall", velocity or 0) end,
  slip = function() return new("slip", 0) end,
  inlet = function(velocity, fluid) return new("inlet", velocity, fluid) end,
  outlet = function(pressure, fluid) return new("outlet", pressure or 0, fluid) end,
}

---@param value any
---@return boolean
function sides.is(value) return getmetatable(value) == Side end

---A number, a vector or a function of the cell, as a function of the cell.
---@param value any
---@return fun(c: any): neap.Value
function sides.as_function(value)
  return type(value) == "function" and value or function() return value end
end

---The same for what must be a vector.
---@param given any
---@param key string
---@param dim integer
---@return fun(c: any): neap.Value
function sides.as_vector(given, key, dim)
  if neap.is_vector(given) then check.list(given, key) end
  return function(c)
    local value = given
    if check.is_callable(given) and not neap.is_vector(given) then value = given(c) end
    check.that(neap.is_vector(value) and #value == dim, key, ("a vector of %d"):format(dim), value)
    return neap.vec(value)
  end
end

---@param given neap.Side
---@param side table One of the grid's.
---@param dim integer
---@return neap.Side
local function place(given, side, dim)
  side.kind, side.value, side.fluid = given.kind, given.value, given.fluid
  side.is_still, side.pressure = side.kind == "wall" and side.value == 0, sides.as_function(side.value)
  if side.kind == "wall" and type(side.value) == "table" and side.value[side.axis] ~= 0 then
    neap.refuse("the %s wall moves across itself; fluid that crosses a side needs neap.inlet", side.name)
  end
  function side.velocity(c)
    local value = side.pressure(c)
    if not neap.is_vector(value) and (side.kind == "inlet" or side.is_still) then
      return neap.vec(dim, function(axis) return (axis == side.axis and -side.outward or 0) * value end)
    end
    if not neap.is_vector(value) or #value ~= dim then
      neap.refuse("the velocity of the %s %s must be a vector of %d", side.name, side.kind, dim)
    end
    return neap.vec(value)
  end
  return setmetatable(side, Side)
end

---The sides of the axes that are not periodic. One that is not given is a wall at rest.
---@param spec table
---@param grid neap.Grid
---@return neap.Side[]
function sides.read(spec, grid)
  local list, is_open = {}, {}
  for n, side in ipairs(grid:sides()) do
    local key = spec[side.name] and side.name or "rest"
    local given = spec[key] or sides.constructors.wall()
    check.that(sides.is(given), key, "neap.wall(), neap.slip(), neap.inlet(...) or neap.outlet(...)", given)
    list[n], is_open[side.name] = place(given, side, grid.dim), true
  end
  for _, name in ipairs(neap.side_names) do
    if spec[name] and not is_open[name] then
      neap.refuse("the flow cannot have a %s side: that axis is periodic, or the grid is 2-D", name)
    end
  end
  return list
end

---@param list neap.Side[]
---@param kind string
---@return integer
function sides.count(list, kind)
  local count = 0
  for _, side in ipairs(list) do
    count = count + (side.kind == kind and 1 or 0)
  end
  return count
end

---A first pressure that fits the outlets, as a function of the cell. Between two that face each other it is linear.
---@param list neap.Side[]
---@param grid neap.Grid
---@return fun(c: any): neap.Value
function sides.outlet_pressure(list, grid)
  if sides.count(list, "outlet") == 0 then return sides.as_function(0) end
  return function(c)
    local sum, weights = 0, 0
    for _, side in ipairs(list) do
      if side.kind == "outlet" then
        local share = (c.position[side.axis] - grid.origin[side.axis]) / grid.size[side.axis]
        local nearness = 0.5 + side.outward * (share - 0.5)
        sum, weights = sum + nearness * side.pressure(c), weights + nearness
      end
    end
    return sum / weights
  end
end

---The boundaries of u and p, which probes and derivatives use.
---@param list neap.Side[]
---@param dim integer
---@return table u
---@return table p
function sides.boundaries(list, dim)
  local u, p = {}, {}
  for _, side in ipairs(list) do
    p[side.name] = side.kind == "outlet" and neap.dirichlet(side.pressure) or neap.neumann(0)
    u[side.name] = side.kind == "outlet" and neap.neumann(0)
      or side.kind == "slip" and {}
      or neap.dirichlet(side.velocity)
    for axis = 1, side.kind == "slip" and dim or 0 do
      u[side.name][axis] = axis == side.axis and neap.dirichlet(0) or neap.neumann(0)
    end
  end
  return u, p
end

return sides
