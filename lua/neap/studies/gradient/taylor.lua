-- The Taylor test. If g is the gradient of J, then J(x + h d) - J(x) - h g . d falls as h^2. If g is wrong, as h.
local errors = require "neap.errors"
local neap = require "neap"

local taylor = {}

---@class neap.Taylor
---@field steps number[] Each h, as a share of the values' size.
---@field remainders number[] Each as a share of the change.
---@field order? number At which they last fell, unless they were only rounding.
---@field passed boolean
---@field is_flat? boolean The gradient and the changes were only rounding.
---@field cause? string Why it did not.

local FIRST_STEP, RATIO, MOST_STEPS, LEAST_ORDER = 1e-2, 4, 10, 1.8
local NOISE = 200 -- Roundings of J, in which a remainder is lost.
local LINEAR_STEPS, LINEARITY = 3, 0.2 -- Rounding is not in proportion to so many steps, to within this share.
local COARSE_AGREEMENT = 1e-2 -- In f32 and f16, rounding leaves too few steps to measure an order.

---A direction for a field: uphill in each cell, by an amount that varies from cell to cell. Where there are no
---negative values it is in proportion to them, so that a depth stays a depth.
---@param start number[][]
---@param slopes number[][]
---@return number[][]
---@return number slope Of J along it.
local function direction_for(start, slopes)
  local least, most, direction, along = 0, 0, {}, 0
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
      along = along + direction[component][n] * slopes[component][n]
    end
  end
  return direction, along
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
  local direction, along = direction_for(lists, slopes)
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

---A remainder that falls as h means a wrong gradient or a kink. The slope on the other side tells which.
---@param rise fun(h: number): number?
---@param h number
---@param ahead number The slope that a run has shown over this step.
---@param slope number The gradient's.
---@return string
local function first_order_cause(rise, h, ahead, slope)
  local behind = rise(-h)
  behind = behind and -behind / h
  if behind and math.abs(ahead - behind) > math.abs(ahead - slope) / 4 then
    local message = "The result has a kink at this very point: its slope is %.6g on one side and %.6g on the other, "
      .. "and the gradient gives %.6g. A limiter, min or max does that where values are level"
    return message:format(ahead, behind, slope)
  end
  local message = "Other runs have the slope %.6g, not %.6g. A derivative was lost, as through a file%s"
  return message:format(ahead, slope, behind and "" or ", or the result has a kink where it can move only one way")
end

---Whether J does not depend on x. Terms far greater than J may cancel in it, as a high pressure does round a body, so
---half its digits may be rounding. A true change, however small, is told from that by its proportion to the step.
---@param steps number[]
---@param changes number[]
---@param slope number
---@param small number
---@return boolean
local function is_flat(steps, changes, slope, small)
  local most, is_linear = math.abs(slope), true
  for n, change in ipairs(changes) do
    local expected = changes[1] * steps[n] / steps[1]
    most = math.max(most, math.abs(change))
    is_linear = is_linear and (n > LINEAR_STEPS or math.abs(change - expected) < LINEARITY * math.abs(expected))
  end
  return most <= small and not is_linear
end

---@param result neap.Differentiated
---@param name string
---@param evaluate fun(name: string, start: any): number
---@return neap.Taylor
local function test_one(result, name, evaluate)
  local moved, slope = line_from(result.run.tape.inputs[name].start, result.gradient[name])
  local precision, problem = result.run.settings.precision, nil
  local noise = NOISE * neap.rounding[precision] * math.max(math.abs(result.value), math.abs(slope))
  -- A step can be too long for the model, as when it passes a limit of stability.
  local function rise(h)
    local has_run, outcome = errors.try(evaluate, name, moved(h))
    if has_run then return outcome - result.value end
    problem = outcome
    if problem.status > 128 then error(problem) end
  end

  local test, last, falls, first_order = { steps = {}, remainders = {}, passed = false }, nil, 0, nil
  local changes = {}
  for n = 1, MOST_STEPS do
    local h = FIRST_STEP / RATIO ^ (n - 1)
    local change = rise(h)
    local remainder = change and math.abs(change - h * slope)
    if change then
      local share = remainder / math.max(math.abs(h * slope), math.abs(change), 1e-300)
      local earlier, is_rounding = test.remainders[#test.remainders], remainder <= noise
      table.insert(test.steps, h)
      table.insert(changes, change)
      table.insert(test.remainders, share)
      if not is_rounding then
        test.order = last and math.log(last / remainder, RATIO)
        falls = (test.order or 0) >= LEAST_ORDER and falls + 1 or 0
        if math.abs((test.order or 0) - 1) < 0.2 then first_order = { h = h, slope = change / h } end
      end
      -- An error in g and the term in h^2 can cancel at one step, but not at several.
      if precision ~= "f64" then
        test.passed = falls >= 3 or share < COARSE_AGREEMENT and (is_rounding or (earlier or 1) < COARSE_AGREEMENT)
      elseif is_rounding then
        test.passed = falls > 0 or n == 1 or share < 1e-3
      else
        test.passed = falls >= 3 or n == MOST_STEPS and falls > 0 and share < 1e-3
      end
      if test.passed or is_rounding then break end
    end
    last = remainder
  end
  if test.passed then return test end
  if is_flat(test.steps, changes, slope, math.sqrt(neap.rounding[precision]) * math.abs(result.value)) then
    test.is_flat, test.passed, test.order, first_order = true, precision == "f64", nil, nil
    if test.passed then return test end
  end
  test.cause = first_order and first_order_cause(rise, first_order.h, first_order.slope, slope)
    or not last and problem and "The runs with other values stop: " .. problem.message
    or precision ~= "f64" and ("Rounding in %s hides the change; verify it in f64"):format(precision)
    or "The result is not smooth: it jumps, or carries the noise of a loose tolerance or of fields in f32"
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
