-- A function of time in straight pieces. Piece n lies between rows n and n + 1, and piece 0 before the first row.
local check = require "neap.check"

---@class neap.TimeCurve
---@field times number[]
---@field values number[]
---@field totals number[] The integral from the first row to each.
---@field in_steps boolean
---@field before number Its value before the first row.
---@field after number
---@field is_endless boolean Those two values were given, and do not only cover rounding.
---@field label string
local Curve = { __neap = true }
Curve.__index = Curve

local ROUNDING = 1e-13 -- Of a time. One that falls short of a row by less counts as that row's.

---@param times number[]
---@param values number[]
---@param form { in_steps: boolean, beyond?: number|"hold", label: string }
---@return neap.TimeCurve
function Curve.new(times, values, form)
  local self = { times = {}, values = {}, totals = {}, in_steps = form.in_steps, label = form.label }
  local beyond, count = check.is_finite(form.beyond) and form.beyond, 0
  self.before, self.after, self.is_endless = beyond or values[1], beyond or values[#values], form.beyond ~= nil
  setmetatable(self, Curve)
  for n, value in ipairs(values) do
    -- A row that changes nothing is no reason to shorten a step.
    if n == #values or value ~= values[n - 1] or not form.in_steps and value ~= values[n + 1] then
      count = count + 1
      self.times[count], self.values[count] = times[n] + 0.0, value + 0.0
      self.totals[count] = count == 1 and 0.0
        or self.totals[count - 1] + self:within(count - 1, self.times[count - 1], times[n])
    end
  end
  return self
end

---@param t number
---@return integer
function Curve:piece(t)
  local times = self.times
  t = t + ROUNDING * math.abs(t)
  local low, high = 0, #times
  while low < high do
    local middle = (low + high + 1) // 2
    if times[middle] <= t then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

---@param n integer A piece.
---@param t number
---@return number value
---@return number slope
function Curve:on(n, t)
  local times, values = self.times, self.values
  if n == 0 or n == #times then return n == 0 and self.before or self.after, 0 end
  local span, rise = times[n + 1] - times[n], values[n + 1] - values[n]
  if self.in_steps or span == 0 then return values[n], 0 end
  return values[n] + rise * math.min(math.max((t - times[n]) / span, 0), 1), rise / span
end

---The integral over a part of one piece.
---@param n integer
---@param from number
---@param to number
---@return number
function Curve:within(n, from, to) return (to - from) * self:on(n, (from + to) / 2) end

---@param from number
---@param to number
---@return number
function Curve:integral(from, to)
  if to < from then return -self:integral(to, from) end
  local first, last = self:piece(from), self:piece(to)
  if first == last then return self:within(first, from, to) end
  return self:within(first, from, self.times[first + 1])
    + (self.totals[last] - self.totals[first + 1])
    + self:within(last, self.times[last], to)
end

return Curve
