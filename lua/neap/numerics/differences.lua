-- Second-order differences. Each is taken where its cell is, at a centre or on a face, wherever the field lies.
local cell = require "neap.language.cell"
local check = require "neap.check"
local symbol = require "neap.language.symbol"

local operators = {}

---@param c neap.Cell
---@param what string|fun(c: neap.Cell): neap.Value A field's name, or a function of the cell.
---@return fun(c: neap.Cell): neap.Value
local function reader(c, what)
  cell.trace_of(c)
  check.that(type(what) == "string" or type(what) == "function", "an operand", "a field's name or a function", what)
  if type(what) == "function" then return what end
  return function(at) return at[what] end
end

---@param c neap.Cell
---@param what string|function
---@param axis integer|string
---@return neap.Value
function operators.derivative(c, what, axis)
  local read = reader(c, what)
  return (read(c:along(axis, 0.5)) - read(c:along(axis, -0.5))) / c.spacing[axis]
end

---@param c neap.Cell
---@param what string|function
---@return neap.Value
function operators.gradient(c, what)
  return symbol.vector(cell.trace_of(c).grid.dim, function(axis) return operators.derivative(c, what, axis) end)
end

---@param c neap.Cell
---@param what string|function
---@return neap.Value
function operators.divergence(c, what)
  local read, sum = reader(c, what), 0
  for axis = 1, c.dim do
    sum = sum + operators.derivative(c, function(at) return read(at)[axis] end, axis)
  end
  return sum
end

---@param c neap.Cell
---@param what string|function
---@return neap.Value
function operators.laplacian(c, what)
  local read, sum = reader(c, what), 0
  local here = read(c)
  for axis = 1, c.dim do
    sum = sum + ((read(c:along(axis, -1)) - here) + (read(c:along(axis, 1)) - here)) / c.spacing[axis] ^ 2
  end
  return sum
end

return operators
