-- The extremes, the mean and the period of a signal that has settled into a cycle.
local check = require "neap.check"

---The top of the parabola through a sample and its neighbours.
---@param times number[]
---@param values number[]
---@param n integer
---@return number
local function peak(times, values, n)
  if n == 1 or n == #times then return values[n] end
  local function slope(m) return (values[m + 1] - values[m]) / (times[m + 1] - times[m]) end
  local curvature = (slope(n) - slope(n - 1)) / (times[n + 1] - times[n - 1])
  local is_turning = curvature ~= 0 and slope(n - 1) * slope(n) <= 0
  local slope_here = slope(n - 1) + curvature * (times[n] - times[n - 1])
  return is_turning and values[n] - slope_here ^ 2 / (4 * curvature) or values[n]
end

---In time, from a time to the end, by trapezoids.
---@param times number[]
---@param values number[]
---@param from number
---@return number
local function mean(times, values, from)
  local sum, span = 0, times[#times] - from
  for n = 2, #times do
    local length = times[n] - math.max(times[n - 1], from)
    local middle = values[n] - (values[n] - values[n - 1]) * length / (2 * (times[n] - times[n - 1]))
    sum = sum + (length > 0 and length * middle or 0)
  end
  return span > 0 and sum / span or values[#values]
end

---There is no period without two whole cycles. With one, the mean is over whole cycles.
---@param times number[]
---@param values number[]
---@param from? number Earlier samples are left out.
---@return { min: number, max: number, mean: number, period?: number }
return function(times, values, from)
  check.list(times, "the times")
  check.list(values, "the values")
  check.that(#values == #times and #times > 0, "the number of values", "that of the times, and not 0", #values)
  from = from or -math.huge
  local first = #times
  while first > 1 and times[first - 1] >= from do
    first = first - 1
  end
  local lowest, highest = first, first
  for n = first, #times do
    lowest, highest = values[n] < values[lowest] and n or lowest, values[n] > values[highest] and n or highest
  end

  -- A rise through the middle counts once the signal has been well below it, so ripples do not.
  local middle, swing = (values[lowest] + values[highest]) / 2, (values[highest] - values[lowest]) / 2
  local rises, is_armed = {}, false
  for n = first + 1, #times do
    is_armed = is_armed or values[n - 1] < middle - swing / 2
    if is_armed and values[n] >= middle then
      local share = (middle - values[n - 1]) / (values[n] - values[n - 1])
      rises[#rises + 1], is_armed = times[n - 1] + share * (times[n] - times[n - 1]), false
    end
  end
  local period = #rises > 2 and (rises[#rises] - rises[1]) / (#rises - 1) or nil
  return {
    min = peak(times, values, lowest),
    max = peak(times, values, highest),
    mean = mean(times, values, times[first] + (period and (times[#times] - times[first]) % period or 0)),
    period = period,
  }
end
