-- Tracked numbers. While a run is differentiated, a number that depends on what was asked for is one of these, and
-- remembers what it was computed from. src/binding/tracked.c makes it pass for a plain number.
local native = require "neap.native"

---@class neap.Tracked
---@field value number
---@field tape neap.Tape
---@field a? neap.Tracked What it was computed from, and its derivatives by those.
---@field by_a? number
---@field b? neap.Tracked
---@field by_b? number
---@field stamp integer Counts them.
---@field is_recorded? boolean The tape has its arithmetic, and that of all that it was computed from.
---@field is_live? boolean The result depends on it.
---@field adjoint? number
local Tracked = { __name = "number with a derivative", __neap = true }

local tracked = { class = Tracked }

local cos, exp, log, sin = math.cos, math.exp, math.log, math.sin

local function shared() return 0.5, 0.5 end

-- The derivatives of y = op(a, b), by the rules of gen/derivative.c and gen/adjoint.c.
local SLOPES = {
  add = function() return 1, 1 end,
  sub = function() return 1, -1 end,
  neg = function() return -1 end,
  mul = function(a, b) return b, a end,
  div = function(_, b, y) return 1 / b, -y / b end,
  mod = function(a, b, y) return 1, (y - a) / b end,
  pow = function(a, b, y) return a == 0 and b < 1 and 0 or b * a ^ (b - 1), y == 0 and 0 or y * log(a) end,
  abs = function(a) return a < 0 and -1 or a > 0 and 1 or 0 end,
  sqrt = function(_, _, y) return y == 0 and 0 or 0.5 / y end,
  exp = function(_, _, y) return y end,
  log = function(a) return 1 / a end,
  sin = function(a) return cos(a) end,
  cos = function(a) return -sin(a) end,
  tan = function(_, _, y) return 1 + y * y end,
  sinh = function(a) return (exp(a) + exp(-a)) / 2 end,
  cosh = function(a) return (exp(a) - exp(-a)) / 2 end,
  tanh = function(_, _, y) return 1 - y * y end,
  atan = function(a, b)
    local square = a * a + b * b
    return square == 0 and 0 or b / square, square == 0 and 0 or -a / square
  end,
  min = shared,
  max = shared,
  floor = false,
}

---@param value any
---@return boolean
function tracked.is(value) return getmetatable(value) == Tracked end

---@param value any
---@return any
function tracked.plain(value) return getmetatable(value) == Tracked and value.value or value end

local is, plain = tracked.is, tracked.plain

---@param operand any
---@return string
local function key_of(operand) return is(operand) and tostring(operand.stamp) or ("%a"):format(operand or 0) end

---@param op string An operation of the graph.
---@param operate function The same on plain numbers.
---@param a any
---@param b any
---@return any
function tracked.apply(op, operate, a, b, ...)
  -- The others only compare and choose, as min and max do but at a tie.
  if SLOPES[op] == nil or SLOPES[op] == shared and plain(a) ~= plain(b) then return operate(a, b, ...) end
  local x, z, tape = plain(a), plain(b), (is(a) and a or b).tape
  local y = operate(x, z)
  if not SLOPES[op] then return y end
  local by_a, by_b = SLOPES[op](x, z, y)
  local number = { value = y, a = is(a) and a or nil, by_a = by_a, b = is(b) and b or nil, by_b = by_b }
  if not tape.run.tracing then return tape:track(number) end
  -- In a kernel each becomes a parameter, so a formula must give the same one for every cell that it is traced at.
  return tape:once(("%s %s %s"):format(op, key_of(a), key_of(b)), tape.track, tape, number)
end

tracked.operators = {
  add = function(a, b) return a + b end,
  sub = function(a, b) return a - b end,
  mul = function(a, b) return a * b end,
  div = function(a, b) return a / b end,
  mod = function(a, b) return a % b end,
  pow = function(a, b) return a ^ b end,
}

for op, operate in next, tracked.operators do
  rawset(Tracked, "__" .. op, function(a, b)
    local theirs = not is(b) and type(b) == "table" and (getmetatable(b) or {})["__" .. op]
    if theirs then return theirs(a, b) end
    return tracked.apply(op, operate, a, b)
  end)
end

local function negative(a) return -a end

function Tracked.__unm(a) return tracked.apply("neg", negative, a) end
function Tracked.__lt(a, b) return plain(a) < plain(b) end
function Tracked.__le(a, b) return plain(a) <= plain(b) end
function Tracked.__eq(a, b) return plain(a) == plain(b) end
function Tracked.__idiv(a, b) return plain(a) // plain(b) end
function Tracked.__tostring(a)
  local _ = ("%s"):format("", a) -- The hook notes what was printed, so that tonumber can refuse to read it back.
  return tostring(a.value)
end

function Tracked.__concat(a, b) return (is(a) and tostring(a) or a) .. (is(b) and tostring(b) or b) end

-- These give a word, a whole number or text, so they can take the value.
---@type table<lightuserdata, string|boolean|integer>
local READERS = { [native.address(tonumber)] = "tonumber would lose this number's derivative; use the number itself" }
for _, reader in ipairs { type, math.type, math.tointeger, io.write, io.stdout.write } do
  READERS[native.address(reader)] = true
end
for _, operator in ipairs { "__add", "__sub", "__mul", "__div", "__mod", "__pow", "__unm" } do
  READERS[native.address(getmetatable("")[operator])] = "text would lose the derivative; use the number itself"
end
READERS[native.address(native.number_text)], READERS[native.address(string.format)] = true, 1

function tracked.begin() native.track(Tracked, READERS) end
function tracked.finish() native.track() end

return tracked
