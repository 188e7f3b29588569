-- The functions that kernels call. Each takes numbers, symbolic values and, component by component, vectors.
local check = require "neap.check"
local errors = require "neap.errors"
local symbol = require "neap.language.symbol"

local apply = symbol.apply

---@type table<string, fun(...: neap.Value): neap.Value>
local functions = {}

for op in ("abs cos cosh exp floor sin sinh sqrt tan tanh"):gmatch "%a+" do
  functions[op] = function(a) return apply(op, a) end
end
for op in ("lt le eq pow"):gmatch "%a+" do
  functions[op] = function(a, b) return apply(op, a, b) end
end
for name, op in pairs { min = "min", max = "max", all = "and", any = "or" } do
  functions[name] = function(first, ...)
    if first == nil then errors.refuse("neap.%s needs a value, not nil", name) end
    if select("#", ...) == 0 and symbol.is_list(first) then return functions[name](table.unpack(first)) end
    for n = 1, select("#", ...) do
      first = apply(op, first, (select(n, ...)))
    end
    return first
  end
end

function functions.gt(a, b) return apply("lt", b, a) end
function functions.ge(a, b) return apply("le", b, a) end
function functions.ne(a, b) return apply("not", apply("eq", a, b)) end
function functions.none(...) return apply("not", functions.any(...)) end
function functions.where(condition, a, b) return apply("where", condition, a, b) end
function functions.ceil(a) return -apply("floor", apply("neg", a)) end
function functions.clamp(a, low, high) return apply("min", apply("max", a, low), high) end

function functions.sign(a)
  local zero_or_nan = apply("floor", a) -- It has no derivative.
  return apply("where", apply("lt", 0, a), 1, apply("where", apply("lt", a, 0), -1, zero_or_nan))
end

function functions.log(a, base)
  if base == nil then return apply("log", a) end
  return apply("log", a) / apply("log", base)
end

function functions.atan(y, x)
  if x == nil then return apply("atan", y, 1) end
  return apply("atan", y, x)
end

---@param a neap.Value
---@return neap.Value
local function other_leg(a) return apply("sqrt", apply("sub", 1, a) * apply("add", 1, a)) end

function functions.asin(a) return apply("atan", a, other_leg(a)) end
function functions.acos(a) return apply("atan", other_leg(a), a) end

---neap.vec(a, b, ...) or neap.vec(count, function(n) ... end).
function functions.vec(first, ...)
  if type((...)) == "function" then
    check.count("neap.vec with a function", 2, first, ...)
    check.that(check.integer(first) and first >= 0, "a vector's length", "a whole number", first)
    return symbol.vector(first, ...)
  end
  if symbol.is_list(first) then check.count("neap.vec with a list", 1, first, ...) end
  local components = symbol.is_list(first) and { table.unpack(first) } or { first, ... }
  for n in next, components do
    if n > 1 and components[n - 1] == nil then errors.refuse("component %d of this vector is nil", n - 1) end
  end
  return symbol.as_vector(components)
end

---A vector, or a plain list that can stand for one.
functions.is_vector = symbol.is_list

functions.branches = symbol.branches

---The sum of a vector's components.
function functions.total(vector)
  if not symbol.is_list(vector) then errors.refuse("expected a vector, not %s", check.show(vector)) end
  local sum = vector[1]
  for n = 2, #vector do
    sum = apply("add", sum, vector[n])
  end
  return sum
end

function functions.dot(a, b) return functions.total(apply("mul", a, b)) end
function functions.norm(a) return apply("sqrt", functions.dot(a, a)) end

return functions
