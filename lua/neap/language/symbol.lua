-- Symbolic values and vectors. Arithmetic on a symbol adds a node to its kernel's graph.
-- This code runs under the tracing hook, so it never tests a symbol for truth.
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"
local tracked = require "neap.language.tracked"

local symbol = {}

---@class neap.Symbol
---@field builder neap.native.Kernel
---@field id integer
---@field is_condition boolean
---@field __band function
---@field __bor function
---@field __bnot function
local Symbol = { __name = "symbolic value", __symbolic = true, __neap = true }

---@class neap.Vector
local Vector = { __name = "vector", __symbolic = true }

---@alias neap.Value any A number, a symbolic value, or a vector or list of these.

local COMPARISONS = { lt = true, le = true, eq = true }
local LOGIC = { ["not"] = true, ["and"] = true, ["or"] = true }
local AXES = { x = 1, y = 2, z = 3 }

local abs, atan, cos, exp, floor, log, sin, sqrt, tan =
  math.abs, math.atan, math.cos, math.exp, math.floor, math.log, math.sin, math.sqrt, math.tan

---@param x number
---@return number
local function sinh(x)
  if abs(x) > 0.5 then return exp(x / 2) / 2 * exp(x / 2) - exp(-x / 2) / 2 * exp(-x / 2) end
  local series = 1.0
  for n = 16, 2, -2 do
    series = 1 + series * x * x / (n * (n + 1))
  end
  return x * series
end

-- The same operations on plain values.
local PLAIN = {
  abs = abs,
  cos = cos,
  exp = exp,
  floor = floor,
  log = log,
  sin = sin,
  sinh = sinh,
  sqrt = sqrt,
  tan = tan,
  neg = function(a) return -a end,
  cosh = function(a) return sinh(abs(a)) + exp(-abs(a)) end,
  tanh = function(a) return abs(a) > 20 and (a > 0 and 1.0 or -1.0) or sinh(a) / (sinh(abs(a)) + exp(-abs(a))) end,
  atan = function(a, b) return atan(a + 0.0, b + 0.0) end,
  min = function(a, b) return (a < b or a ~= a) and a or b end,
  max = function(a, b) return (a > b or a ~= a) and a or b end,
  lt = function(a, b) return a < b end,
  le = function(a, b) return a <= b end,
  eq = function(a, b) return a == b end,
  ["not"] = function(a) return not a end,
  ["and"] = function(a, b) return a and b end,
  ["or"] = function(a, b) return a or b end,
  where = function(condition, a, b) return condition and a or b end,
}
check.merge(PLAIN, tracked.operators)

---@param builder neap.native.Kernel
---@param id integer
---@param is_condition? boolean
---@return neap.Symbol
function symbol.new(builder, id, is_condition)
  return setmetatable({ builder = builder, id = id, is_condition = is_condition or false }, Symbol)
end

---@param value any
---@return boolean
function symbol.is_symbol(value) return getmetatable(value) == Symbol end

---A vector, or a plain list that can stand for one.
---@param value any
---@return boolean
function symbol.is_list(value)
  return getmetatable(value) == Vector or type(value) == "table" and getmetatable(value) == nil and value[1] ~= nil
end

---@param value any
---@return boolean
function symbol.is_symbolic(value) return getmetatable(value) == Symbol or getmetatable(value) == Vector end

---@param count integer
---@param component fun(n: integer): neap.Value
---@return neap.Value
function symbol.vector(count, component)
  local vector = {}
  for n = 1, count do
    vector[n] = component(n)
  end
  return setmetatable(vector, Vector)
end

---@param list neap.Value[] It becomes the vector.
---@return neap.Value
function symbol.as_vector(list) return setmetatable(list, Vector) end

---@param value any
---@param wants_condition boolean
local function check_operand(value, wants_condition)
  local is_symbol = symbol.is_symbol(value)
  if not is_symbol and type(value) ~= "number" and type(value) ~= "boolean" and not tracked.is(value) then
    errors.refuse(
      "expected a %s, not %s",
      wants_condition and "condition" or "number or a symbolic value",
      check.show(value)
    )
  end
  local is_condition = type(value) == "boolean" or is_symbol and value.is_condition
  if wants_condition and not is_condition then
    errors.refuse "expected a condition, such as neap.gt(a, 0), not a number"
  elseif is_condition and not wants_condition then
    errors.refuse "a condition is not a number; write neap.where(condition, 1, 0)"
  end
end

---@param builder neap.native.Kernel
---@param number any
---@return integer
local function number_in(builder, number)
  if getmetatable(number) == tracked.class then return number.tape.run.tracing:tracked_number(number).id end
  return builder:constant(number)
end

---A value's node in a kernel's graph.
---@param builder neap.native.Kernel
---@param value any
---@param wants_condition boolean
---@return integer
function symbol.id_in(builder, value, wants_condition)
  check_operand(value, wants_condition)
  if type(value) == "boolean" then return builder:constant(value and 1 or 0) end
  if type(value) == "number" or tracked.is(value) then return number_in(builder, value) end
  if not rawequal(value.builder, builder) then
    errors.refuse "this symbolic value was made in another kernel; compute it again here, or store it in a field"
  end
  return value.id
end

---@param args table
---@return integer? count The length that the vectors among them share.
local function vector_length(args)
  local count
  for n = 1, args.n do
    if symbol.is_list(args[n]) then
      if count and count ~= #args[n] then
        errors.refuse("these vectors differ in length: %d and %d", count, #args[n])
      end
      count = #args[n]
    end
  end
  return count
end

---Which way an operation on plain numbers goes, for those that choose.
local WAYS = { lt = PLAIN.lt, le = PLAIN.le, eq = PLAIN.eq, min = PLAIN.lt, max = PLAIN.lt, floor = PLAIN.floor }
function WAYS.abs(a) return a < 0 end

local witness = {} -- While symbol.branches calls a function, `ways` lists them.

---Calls a function of plain numbers.
---@param fn function
---@return any result
---@return string ways Changes whenever a comparison, min, max, abs or floor in it goes another way.
function symbol.branches(fn, ...)
  local outer, ways = witness.ways, {}
  local _ <close> = setmetatable({}, { __close = function() witness.ways = outer end })
  witness.ways = ways
  return fn(...), table.concat(ways, " ")
end

local ARITHMETIC = { add = PLAIN.add, sub = PLAIN.sub, mul = PLAIN.mul, div = PLAIN.div }

---A short way for numbers and vectors of them, as a step may do much of such arithmetic.
---@param operate fun(a: number, b: number): number
---@param a any
---@param b any
---@return neap.Value? result Nil for any other operands.
local function on_numbers(operate, a, b)
  local is_a, is_b = getmetatable(a) == Vector, getmetatable(b) == Vector
  if not (is_a or is_b) then return type(a) == "number" and type(b) == "number" and operate(a, b) or nil end
  if is_a and is_b and #a ~= #b then return nil end
  local result = {}
  for n = 1, #(is_a and a or b) do
    local x, y = is_a and a[n] or a, is_b and b[n] or b
    if type(x) ~= "number" or type(y) ~= "number" then return nil end
    result[n] = operate(x, y)
  end
  return setmetatable(result, Vector)
end

---A short way for a symbol with a number or another symbol, which is most of what a trace does.
---@param op string
---@param a any
---@param b any
---@return neap.Symbol? result Nil for any other operands.
local function on_symbols(op, a, b)
  local is_a, is_b = getmetatable(a) == Symbol, getmetatable(b) == Symbol
  if not (is_a and not a.is_condition or type(a) == "number") then return nil end
  if not (is_b and not b.is_condition or is_a and type(b) == "number") then return nil end
  local builder = (is_b and b or a).builder
  if is_a and not rawequal(a.builder, builder) then return nil end
  local left, right = is_a and a.id or number_in(builder, a), is_b and b.id or number_in(builder, b)
  return symbol.new(builder, builder:apply(op, left, right))
end

---Applies an operation of the graph to numbers, symbols or, component by component, vectors.
---@param op string
---@param ... neap.Value
---@return neap.Value
function symbol.apply(op, ...)
  local quick = ARITHMETIC[op] and (on_numbers(ARITHMETIC[op], ...) or on_symbols(op, ...))
  if quick then return quick end
  local args = table.pack(...)
  local count = vector_length(args)
  if count then
    return symbol.vector(count, function(component)
      local parts = { table.unpack(args, 1, args.n) }
      for n = 1, args.n do
        if symbol.is_list(args[n]) then parts[n] = args[n][component] end
      end
      return symbol.apply(op, table.unpack(parts, 1, args.n))
    end)
  end

  local builder
  for n = 1, args.n do
    if symbol.is_symbol(args[n]) then builder = args[n].builder end
  end
  for n = 1, args.n do
    local wants_condition = LOGIC[op] or op == "where" and n == 1
    if builder then
      args[n] = symbol.id_in(builder, args[n], wants_condition)
    else
      check_operand(args[n], wants_condition)
    end
  end
  if not builder then
    if witness.ways and WAYS[op] then table.insert(witness.ways, tostring(WAYS[op](...))) end
    if tracked.is(args[1]) or tracked.is(args[2]) then return tracked.apply(op, PLAIN[op], ...) end
    return PLAIN[op](...)
  end
  return symbol.new(builder, builder:apply(op, table.unpack(args, 1, args.n)), COMPARISONS[op] or LOGIC[op])
end

symbol.apply = native.unwatched(symbol.apply)

local function refuse_ordering()
  errors.refuse(
    "a symbolic value cannot be a Lua condition (<, <=, > or >=): it differs from cell to cell. "
      .. "Write neap.where(neap.lt(a, b), x, y), or use le, gt or ge"
  )
end

for _, class in ipairs { Symbol, Vector } do
  for event, op in pairs {
    add = "add",
    sub = "sub",
    mul = "mul",
    div = "div",
    mod = "mod",
    pow = "pow",
    band = "and",
    bor = "or",
  } do
    rawset(class, "__" .. event, function(a, b) return symbol.apply(op, a, b) end)
  end
  rawset(class, "__unm", function(a) return symbol.apply("neg", a) end)
  rawset(class, "__bnot", function(a) return symbol.apply("not", a) end)
  rawset(class, "__idiv", function(a, b) return symbol.apply("floor", symbol.apply("div", a, b)) end)
  rawset(class, "__lt", refuse_ordering)
  rawset(class, "__le", refuse_ordering)
end

-- Conditions on plain numbers are booleans, and combine as symbolic ones do.
debug.setmetatable(true, { __band = Symbol.__band, __bor = Symbol.__bor, __bnot = Symbol.__bnot })

function Symbol.__index() errors.refuse "this symbolic value is a scalar, and has no components" end
Symbol.__len = Symbol.__index

---@param key any
---@return any
function Vector:__index(key)
  if key == #self + 1 then return nil end -- Where ipairs stops.
  local component = rawget(self, AXES[key] or key)
  if component == nil then errors.refuse("this vector has components 1 to %d, and no %s", #self, check.show(key)) end
  return component
end

---v.x = 1 sets the first component.
---@param key any
---@param value any
function Vector:__newindex(key, value)
  if AXES[key] then Vector.__index(self, key) end -- Refuses one that it lacks.
  rawset(self, AXES[key] or key, value)
end

---@return string
function Vector:__tostring()
  local parts = {}
  for n, part in ipairs(self) do
    parts[n] = tostring(part)
  end
  return "(" .. table.concat(parts, ", ") .. ")"
end

return symbol
