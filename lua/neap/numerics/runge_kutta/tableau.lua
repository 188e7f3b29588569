-- Butcher tableaux of explicit schemes. The SSP ones are Shu and Osher's (1988).
local check = require "neap.check"

local tableau = {}

local KNOWN = {
  euler = { a = { {} }, b = { 1 } },
  ssp2 = { a = { {}, { 1 } }, b = { 1 / 2, 1 / 2 } },
  ssp3 = { a = { {}, { 1 }, { 1 / 4, 1 / 4 } }, b = { 1 / 6, 1 / 6, 2 / 3 } },
  rk4 = { a = { {}, { 1 / 2 }, { 0, 1 / 2 }, { 0, 0, 1 } }, b = { 1 / 6, 1 / 3, 1 / 3, 1 / 6 } },
}
local PRINTED_DIGITS = 1e-8 -- Sums of a paper's decimals are no nearer than this.

---@param list any
---@param key string
---@return number sum
local function sum_of(list, key)
  check.that(type(list) == "table" and not check.names(list)[1], key, "a list of numbers", list)
  local sum = 0
  for _, value in pairs(list) do
    check.that(check.is_finite(value), key, "a list of numbers", value)
    sum = sum + value
  end
  return sum
end

---A row for the value that each stage gives: those of `a` after the first, and then `b`.
---@param scheme string|{ a: number[][], b: number[], c?: number[] }
---@return number[][] rows
---@return number[] times Of those values, as shares of the step.
function tableau.read(scheme)
  if type(scheme) ~= "table" then scheme = KNOWN[check.choice(scheme, check.names(KNOWN), "scheme")] end
  check.keys(scheme, { "a", "b", "c" }, "a tableau")
  local a, b, c, total = scheme.a, scheme.b, scheme.c, sum_of(scheme.b, "b")
  check.that(math.abs(total - 1) <= PRINTED_DIGITS, "b", "weights whose sum is 1", total)
  check.that(type(a) == "table" and #a == #b, "a", ("%d rows, as `b` has weights, with {} first"):format(#b), a)
  check.that(c == nil or sum_of(c, "c") and #c == #b, "c", ("a list of %d times"):format(#b), c)
  local rows, times = { table.unpack(a, 2) }, {}
  for i, row in ipairs(a) do
    local time = sum_of(row, "a")
    for j, value in pairs(row) do
      check.that(j < i or value == 0, "a", "zero on and above its diagonal, as the scheme is explicit", value)
    end
    check.that(not c or math.abs(c[i] - time) <= PRINTED_DIGITS, "c", "the sums of the rows of `a`", c and c[i])
    if i > 1 then times[i - 1] = time end
  end
  rows[#b], times[#b] = b, 1
  return rows, times
end

return tableau
