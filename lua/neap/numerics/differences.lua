-- Centred differences of any even order. Each is taken where its cell is, at a centre or on a face, wherever the field
-- lies.
local cell = require "neap.language.cell"
local check = require "neap.check"
local extrapolate = require "neap.language.polynomial".extrapolate
local reads = require "neap.language.derivatives".reads
local symbol = require "neap.language.symbol"

local operators = {}

local HIGHEST_ORDER = 64 -- A kernel reads up to 32 cells away.

---@alias neap.Operand string|fun(c: neap.Cell): neap.Value A field's name, or a function of the cell.
---@alias neap.Accuracy { order: integer? }

---@param c neap.Cell
---@param what neap.Operand
---@param options neap.Accuracy?
---@return fun(axis: integer|string, steps: number): neap.Value read The operand, so many cells along an axis.
---@return integer order
local function reader(c, what, options)
  cell.trace_of(c)
  check.that(type(what) == "string" or type(what) == "function", "an operand", "a field's name or a function", what)
  check.that(options == nil or type(options) == "table", "a difference's options", "such as { order = 4 }", options)
  check.keys(options or {}, { "order" }, "a difference")
  local given = options and options.order or 2
  local order = check.integer(given) or 0
  local wanted = ("an even number from 2 to %d, as a centred stencil has no odd order"):format(HIGHEST_ORDER)
  check.that(order % 2 == 0 and order >= 2 and order <= HIGHEST_ORDER, "order", wanted, given)
  local home = cell.interpolating(c, order)
  return function(axis, steps)
    if type(what) == "function" then return what(home:along(axis, steps)) end
    return home:along(axis, steps)[what]
  end, order
end

---Whether a value needs no other place along its line: it reads something, and nothing that the next two values read.
---@param c neap.Cell
---@param along fun(steps: number): neap.Value
---@return boolean
local function is_pointwise(c, along)
  local is_own = {}
  for _, read in ipairs(reads(c, along(0))) do
    is_own[read.value.id] = read.kind == "field" or nil
  end
  for _, read in ipairs(reads(c, { along(1), along(2) })) do
    if is_own[read.value.id] then return false end
  end
  return next(is_own) ~= nil
end

---The change per cell, from values at whole or at half steps: whichever need no interpolation.
---@param c neap.Cell
---@param along fun(steps: number): neap.Value
---@param order integer
---@return neap.Value
local function slope(c, along, order)
  local function centred(distance) return (along(distance) - along(-distance)) * (0.5 / distance) end
  if order == 2 then return centred(0.5) end -- The means of neighbours make the two stencils one.
  local here = along(0)
  if not symbol.is_list(here) then return extrapolate(order, is_pointwise(c, along) and 1 or 0.5, centred) end
  return symbol.vector(#here, function(n)
    return slope(c, function(steps) return along(steps)[n] end, order)
  end)
end

---@param c neap.Cell
---@param what neap.Operand
---@param axis integer|string
---@param options? neap.Accuracy
---@return neap.Value
function operators.derivative(c, what, axis, options)
  local read, order = reader(c, what, options)
  return slope(c, function(steps) return read(axis, steps) end, order) / c.spacing[axis]
end

---@param c neap.Cell
---@param what neap.Operand
---@param options? neap.Accuracy
---@return neap.Value
function operators.gradient(c, what, options)
  local dim = cell.trace_of(c).grid.dim
  return symbol.vector(dim, function(axis) return operators.derivative(c, what, axis, options) end)
end

---@param c neap.Cell
---@param what neap.Operand
---@param options? neap.Accuracy
---@return neap.Value
function operators.divergence(c, what, options)
  local read, order = reader(c, what, options)
  local sum = 0
  for axis = 1, c.dim do
    sum = sum + slope(c, function(steps) return read(axis, steps)[axis] end, order) / c.spacing[axis]
  end
  return sum
end

---@param c neap.Cell
---@param what neap.Operand
---@param options? neap.Accuracy
---@return neap.Value
function operators.laplacian(c, what, options)
  local read, order = reader(c, what, options)
  local here, sum = read(1, 0), 0
  for axis = 1, c.dim do
    -- This way round, each subtraction can take the neighbour straight from memory.
    local function curvature(steps) return (here - read(axis, -steps)) + (here - read(axis, steps)), -1 / steps ^ 2 end
    sum = sum + extrapolate(order, 1, curvature) / c.spacing[axis] ^ 2
  end
  return sum
end

return operators
