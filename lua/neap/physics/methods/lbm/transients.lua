-- Finds the quick changes that lie ahead in what drives the fluid, and shortens the step while each one lasts.
-- A transient is a peak in a signal's rate. If that is w wide at half its height, it counts as the frequency 2 / w,
-- as a sine's would. A drive that never rests is left to forecast.lua and swing.lua, and a jump to ringing.lua.
local neap = require "neap"

local abs = math.abs

local LOOK_CROSSINGS, SAMPLES = 100, 1600
local LEAST_SAMPLES, CLOSER_SAMPLES = 5, 32 -- Across a peak; and to look again at one that has fewer.
local LEAST_STEPS = 4 -- A narrower peak is a jump.
local LEAST_CHANGE = 0.01 -- Of the signal's greatest value.
local CALM, LEAST_CALM = 1 / 8, 1 / 3 -- Of a peak's height; and the share of the time that must be so calm.
-- A step that changed all at once would turn the flow's slight divergence into loud sound. So it changes in stages,
-- which keep a transient so many crossings away.
local STAGE, LEAD = 1.1, 3
local NARROWEST = 1 -- In crossings, of a ramp that is only followed. It has no lead, and takes two stages a step.
local REACH = 0.75 -- Widths from its middle, to where a cosine's ramp ends.

---@class neap.Transient
---@field signal neap.Signal
---@field middle number A time.
---@field width number

---@param signal neap.Signal
---@param from number
---@param h number
---@param count integer
---@return number[] rates Over each interval of h. They are 0 where a table has ended.
local function rates_of(signal, from, h, count)
  local rates, last = {}, signal.at(from, h)
  for n = 1, count do
    local value = signal.at(from + n * h, h)
    rates[n], last = neap.check.is_finite(value - last) and (value - last) / h or 0, value
  end
  return rates
end

---@param rates number[]
---@param n integer
---@return integer? first The samples that are at least half as high, if this one is a peak.
---@return integer? last
local function peak_at(rates, n)
  local function share(m) return (rates[m] or 0) / rates[n] end
  if rates[n] == 0 or share(n - 1) >= 1 or share(n + 1) > 1 then return nil end
  local first, last = n, n
  while share(first - 1) >= 0.5 do
    first = first - 1
  end
  while share(last + 1) >= 0.5 do
    last = last + 1
  end
  return first, last
end

---Whether a peak is no mere part of an oscillation or of noise. What varies far more slowly does not count.
---@param rates number[]
---@param height number
---@param lag integer The samples across it.
---@return boolean
local function stands_out(rates, height, lag)
  local calm = 0
  for n = 1, #rates - lag do
    if abs(rates[n + lag] - rates[n]) < CALM * height then calm = calm + 1 end
  end
  return calm > LEAST_CALM * (#rates - lag)
end

---Adds a signal's transients to a list.
---@param found neap.Transient[]
---@param signal neap.Signal
---@param from number
---@param span number
---@param count integer Of samples.
---@param dt number
local function search(found, signal, from, span, count, dt)
  local h = span / count
  local rates = rates_of(signal, from, h, count)
  for n, rate in ipairs(rates) do
    local first, last = peak_at(rates, n)
    -- The looks overlap. One that is cut off, or too near to prepare for, is left to another.
    local samples = first and (first > count / 10 or from == 0) and last < count and last - first + 1 or 0
    local width = samples * h
    local matters = abs(rate) * width > LEAST_CHANGE * signal.peak
    if matters and (count == CLOSER_SAMPLES or stands_out(rates, abs(rate), samples)) then
      local start = from + (first - 1) * h
      if samples < LEAST_SAMPLES and width + h >= LEAST_STEPS * dt then
        search(found, signal, math.max(start - 2 * h, 0), width + 4 * h, CLOSER_SAMPLES, dt)
      elseif width >= LEAST_STEPS * dt then
        table.insert(found, { signal = signal, middle = start + width / 2, width = width })
      end
    end
  end
end

---Gives a function that shortens the flow's own step to suit the transients that are near.
---@param lbm neap.Lbm
---@param signals neap.Signal[]
---@return fun(dt: number): number
return function(lbm, signals)
  local transients, next_look, looked_dt = {}, 0, 0
  return function(dt)
    local t, crossing = lbm.state.t, lbm:crossing()
    if t >= next_look or dt ~= looked_dt then
      local span = LOOK_CROSSINGS * crossing * dt
      for _, signal in ipairs(signals) do
        if signal.is_timed then search(transients, signal, t, span, SAMPLES, dt) end
      end
      next_look, looked_dt = t + span / 2, dt
    end
    local longest = dt
    for n = #transients, 1, -1 do
      local each = transients[n]
      local away = math.max(abs(t - each.middle) - REACH * each.width, 0)
      local allowed = neap.hold(each.signal.step_for(2 / each.width)) + away / (LEAD * crossing)
      longest = math.min(longest, allowed)
      if t > each.middle and allowed >= dt then table.remove(transients, n) end
    end
    for _, signal in ipairs(signals) do
      local width = signal.ramp and math.max(t - signal.ramp.origin, NARROWEST * crossing * dt) or math.huge
      local frequency = math.max(2 / width, signal.ripple or 0)
      local allowed = frequency > 0 and signal.step_for(frequency) or dt
      longest = math.min(longest, math.max(allowed, (lbm.dt or 0) / STAGE ^ 2))
    end
    return dt / STAGE ^ math.floor(math.log(dt / longest, STAGE) + 0.5)
  end
end
