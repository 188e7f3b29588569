-- Every built-in function, on both back ends, against the C library (which stock Lua calls).
local neap = require "neap"
local t = require "harness"

local function ulp(x, precision)
  local exponent = x == 0 and -2000 or math.floor(math.log(math.abs(x), 2))
  return precision == "f32" and 2.0 ^ (math.max(exponent, -126) - 23) or 2.0 ^ (math.max(exponent, -1022) - 52)
end

local function round(x, precision)
  if precision ~= "f32" or x ~= x then return x end
  return math.abs(x) > 3.4028235e38 and x * math.huge or string.unpack("f", string.pack("f", x))
end

local function arguments(precision, count)
  local list = { 0 }
  local special = {
    5e-324,
    1e-310,
    1e-300,
    1e-40,
    1e-30,
    1e-9,
    0.1,
    0.34,
    0.5,
    0.785,
    0.9999999,
    1,
    1.0000001,
    1.5,
    math.pi / 2,
    2,
    3,
    math.pi,
    7,
    20,
    88,
    355,
    709.7,
    710.3,
    745,
    1e5,
    1e15,
    1e22,
    1e38,
    1e300,
    1.7e308,
  }
  math.randomseed(1)
  for _ = 1, count do
    special[#special + 1] = math.random() * 10 ^ (math.random() < 0.8 and math.random(-2, 2) or math.random(-300, 300))
  end
  for _, x in ipairs(special) do
    x = round(x, precision)
    if x > 0 and x < math.huge then table.move({ x, -x }, 1, 2, #list + 1, list) end
  end
  return list
end

-- Lua 5.4 has no hyperbolic functions, so these come from their series and from exp.
local function sinh(x)
  if math.abs(x) > 1 then return (math.exp(x / 2) / 2) * math.exp(x / 2) - (math.exp(-x / 2) / 2) * math.exp(-x / 2) end
  local sum = 0.0
  for n = 21, 3, -2 do
    sum = (sum + 1) * x * x / (n * (n - 1))
  end
  return x + x * sum
end
local function cosh(x) return (math.exp(x / 2) / 2) * math.exp(x / 2) + (math.exp(-x / 2) / 2) * math.exp(-x / 2) end

local UNARY = {
  abs = math.abs,
  acos = math.acos,
  asin = math.asin,
  atan = math.atan,
  cos = math.cos,
  exp = math.exp,
  log = math.log,
  sin = math.sin,
  sqrt = math.sqrt,
  tan = math.tan,
  sinh = sinh,
  cosh = cosh,
  tanh = function(x) return math.abs(x) > 30 and x / math.abs(x) or sinh(x) / cosh(x) end,
  floor = function(x) return x // 1 end,
  ceil = function(x) return -(-x // 1) end,
  sign = function(x) return x == 0 and 0 or x / math.abs(x) end,
}
local function both_ways(fn) return { fn, fn } end
local BINARY = {
  ["%"] = both_ways(function(a, b) return a % b end),
  ["//"] = both_ways(function(a, b) return a // b end),
  ["/"] = both_ways(function(a, b) return a / b end),
  ["^"] = both_ways(function(a, b) return a ^ b end),
  atan = { neap.atan, math.atan },
  min = { neap.min, math.min },
  max = { neap.max, math.max },
}

-- A kernel cannot store what is not finite, so `class` says which it was.
local Values = neap.kind { fields = { a = neap.scalar, b = neap.scalar, value = neap.scalar, class = neap.scalar } }

local function compare(name, in_neap, in_lua, a, b, precision, most_ulps)
  local state = Values:on(neap.grid { cells = { #a, 1 } }, { a = a, b = b })
  Values:kernel("apply", function(c)
    local y = in_neap(c.a, c.b)
    local finite = neap.lt(neap.abs(y), math.huge)
    return {
      value = neap.where(finite, y, 0),
      class = neap.where(finite, 0, neap.where(neap.eq(y, y), neap.sign(y), 2)),
    }
  end)(state)
  local values, classes = state.value:values(), state.class:values()
  for n = 1, #a do
    local expected, note =
      round(in_lua(a[n] + 0.0, b[n] + 0.0), precision), ("%s(%.17g, %.17g)"):format(name, a[n], b[n])
    t.equal(
      classes[n],
      expected ~= expected and 2 or math.abs(expected) == math.huge and (expected > 0 and 1 or -1) or 0,
      note
    )
    if classes[n] == 0 then t.near(values[n], expected, most_ulps * ulp(expected, precision), note) end
  end
end

for _, precision in ipairs { "f64", "f32" } do
  t.both("functions of one argument in " .. precision, function()
    local x = arguments(precision, 1500)
    for name, in_lua in pairs(UNARY) do
      compare(name, function(a) return neap[name](a) end, function(a) return in_lua(a) end, x, x, precision, 4)
    end
  end, precision)

  t.both("functions of two arguments in " .. precision, function()
    local x, a, b = arguments(precision, 30), {}, {}
    for n = 0, #x * #x - 1 do
      a[n + 1], b[n + 1] = x[n // #x + 1], x[n % #x + 1]
    end
    for name, ways in pairs(BINARY) do
      local in_lua = name == "//" and function(p, q) return round(p / q, precision) // 1 end or ways[2]
      compare(name, ways[1], in_lua, a, b, precision, (name == "^" or name == "atan") and 3 or 0)
    end
  end, precision)
end

-- The double nearest to a multiple of pi/2, where glibc is 8 ULP out. The value is from mpmath.
t.both("the hardest cosine", function()
  compare(
    "cos",
    function(a) return neap.cos(a) end,
    function() return -4.6871659242546276e-19 end,
    { 6381956970095103 * 2.0 ^ 797 },
    { 0 },
    "f64",
    2
  )
end)

t.test("on plain numbers, they are the same functions", function()
  for name, in_lua in pairs(UNARY) do
    for _, x in ipairs { 0.001, 0.3, 0.75, 1 } do
      t.near(neap[name](x), in_lua(x), 4 * ulp(in_lua(x)), name)
    end
  end
  t.equal(neap.where(neap.lt(1, 2), 3, 4), 3)
  t.equal(neap.clamp({ -1, 0.5, 2 }, 0, 1), { 0, 0.5, 1 })
  t.equal(neap.norm { 3, 4 }, 5)
  t.equal(neap.all(true, neap.none(false, false), neap.any(false, true)), true)
end)

t.both("min and max carry NaN from either side", function()
  for _, pick in ipairs { neap.min, neap.max } do
    for _, order in ipairs { { 1, 2 }, { 2, 1 } } do
      compare("pick", function(a, b)
        local pair = { neap.sqrt(a), b }
        return pick(pair[order[1]], pair[order[2]])
      end, function() return 0 / 0 end, { -1 }, { 1 })
    end
  end
end)

t.both("a quotient that is rounded or compared is exact", function()
  local state = Values:on(neap.grid { cells = { 1, 1 } }, { a = 49, b = 49 })
  Values:kernel(
    "whole",
    function(c) return { value = c.a // 49, class = neap.where(neap.ge(c.b / 49, 1), 1, 0) } end
  )(state)
  t.equal({ state.value:at(0, 0), state.class:at(0, 0) }, { 1, 1 })
end)

t.test("math's functions take symbolic values", function()
  compare(
    "math",
    function(a, b) return math.max(math.sqrt(a), math.log(b, 2), math.rad(a)) end,
    function(a, b) return math.max(math.sqrt(a), math.log(b, 2), math.rad(a)) end,
    { 4, 1, 9000 },
    { 2, 8, 1 },
    "f64",
    4
  )
end)
