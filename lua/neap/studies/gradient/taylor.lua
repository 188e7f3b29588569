-- The Taylor test. If g is the gradient of J, then J(x + h d) - J(x) - h g . d falls as h^2. If g is wrong, as h.
local neap = require "neap"

local taylor = {}

---@class neap.Taylor
---@field steps number[] Each h, as a share of the values' size.
---@field remainders number[] Each as a share of the change.
---@field order? number At which they last fell, unless they were only rounding.
---@field passed boolean

local FIRST_STEP, RATIO, MOST_STEPS, LEAST_ORDER = 1e-2, 4, 10, 1.8
local NOISE = 200 -- Roundings of J, in which a remainder is lost.

---Whether a key of `start` names a component of a field that is given whole.
---@param key string
---@param name string
---@param start any
---@return boolean
function taylor.is_part(key, name, start)
  local is_vector = type(start) == "table" and type(start[1]) == "table"
  return is_vector and key:sub(1, #name) == name and key:sub(#name + 1):find "^_[xyz%d]%d*$" ~= nil
end

---A direction for a field: uphill in each cell, by an amount that varies from cell to cell. Where there are no
---negative values it is in proportion to them, so that a depth stays a depth.
---@param start number[][]
---@param slopes number[][]
---@return number[][]
local function direction_for(start, slopes)
  local least, most, direction = 0, 0, {}
  for _, values in ipairs(start) do
    for _, value in ipairs(values) do
      least, most = math.min(least, value), math.max(most, math.abs(value))
    end
  end
  for component, values in ipairs(start) do
    direction[component] = {}
    for n, value in ipairs(values) do
      local size, share = most == 0 and 1 or least < 0 and most or value, 0.5 + (n * 0.6180339887498949) % 1 / 2
      direction[component][n] = (slopes[component][n] < 0 and -1 or 1) * share * size
    end
  end
  return direction
end

---@param start any
---@param slope number|neap.Field
---@return fun(h: number): any moved The start values, a step along the direction.
---@return number slope Of J along it.
local function line_from(start, slope)
  if type(slope) == "number" then
    local size = start ~= 0 and math.abs(start) or 1
    return function(h) return start + h * size end, slope * size
  end
  local is_scalar = slope.shape == "scalar"
  local lists, slopes = is_scalar and { start } or start, is_scalar and { slope:values() } or slope:values()
  local direction, along = direction_for(lists, slopes), 0
  for component, values in ipairs(direction) do
    for n, value in ipairs(values) do
      along = along + value * slopes[component][n]
    end
  end
  local function moved(h)
    local result = {}
    for component, values in ipairs(lists) do
      result[component] = {}
      for n, value in ipairs(values) do
        result[component][n] = value + h * direction[component][n]
      end
    end
    return is_scalar and result[1] or result
  end
  return moved, along
end

---@param result neap.Differentiated
---@param name string
---@param evaluate fun(name: string, start: any): number
---@return neap.Taylor
local function test_one(result, name, evaluate)
  local moved, slope = line_from(result.run.tape.inputs[name].start, result.gradient[name])
  local test, last, falls = { steps = {}, remainders = {}, passed = false }, nil, 0
  for n = 1, MOST_STEPS do
    local h = FIRST_STEP / RATIO ^ (n - 1)
    local value = evaluate(name, moved(h))
    local remainder, change = math.abs(value - result.value - h * slope), math.abs(value - result.value)
    local noise = NOISE * neap.rounding[result.run.settings.precision] * math.max(math.abs(value), math.abs(slope))
    test.steps[n], test.remainders[n] = h, remainder / math.max(math.abs(h * slope), change, 1e-300)
    if remainder <= noise then
      test.passed = falls > 0 or n == 1 or test.remainders[n] < 1e-3
      break
    end
    test.order, last = last and math.log(last / remainder, RATIO), remainder
    falls = (test.order or 0) >= LEAST_ORDER and falls + 1 or 0
    -- An error in g and the term in h^2 can cancel at one step, but not at three.
    test.passed = falls >= 3 or n == MOST_STEPS and falls > 0 and test.remainders[n] < 1e-3
    if test.passed then break end
  end
  return test
end

---@param result neap.Differentiated
---@param evaluate fun(name: string, start: any): number
---@return table<string, neap.Taylor>
function taylor.test(result, evaluate)
  local tests = {}
  for name in pairs(result.gradient) do
    tests[name] = test_one(result, name, evaluate)
  end
  return tests
end

return taylor
