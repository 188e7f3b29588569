-- How a flow's velocity or one of its scalars has changed since it was last remembered.
local neap = require "neap"

-- A pattern creeps if a shift explains this share of its squared change, at under this share of the flow's speed.
local EXPLAINED, CREEP = 0.99, 1e-3
local SLOWEST_FLOW = 1e-3 -- Of the stated speed: a flow any slower is judged as if at rest.

local Compared = neap.kind { fields = { u = neap.vector, before = neap.vector } }
local remember = Compared:kernel("steady_remember", function(c) return { before = c.u } end)

-- Faces count too, so that a wall's speed does.
local survey = Compared:max("steady_change", function(c)
  local size = 0
  for axis = 1, c.dim do
    size = neap.max(size, neap.norm(neap.vec(c:along(axis, -0.5).u)), neap.norm(neap.vec(c:along(axis, 0.5).u)))
  end
  local u = neap.vec(c.u)
  return { change = neap.max(neap.abs(u - c.before)), size = size, high = u[1], low = -u[1] }
end)

local fit_shift = Compared:mean("steady_shift", function(c)
  local change = neap.vec(c.u - c.before)
  local function slope(axis) return neap.vec(c:along(axis, 1).u - c:along(axis, -1).u) / (2 * c.spacing[axis]) end
  return {
    square = neap.dot(change, change),
    along = neap.vec(c.dim, function(axis) return neap.dot(change, slope(axis)) end),
    slope = neap.vec(c.dim, function(axis) return neap.dot(slope(axis), slope(axis)) end),
  }
end)

---@class neap.Changes
---@field name string
---@field recent table The field, and its values at the last comparison.
---@field distant table The same for the start of a window of comparisons.
---@field least_scale number
---@field low number A scalar's least and greatest so far.
---@field high number
---@field peak number The largest speed so far, or that range.
---@field scale number What a change is a share of.
---@field change number The last.
---@field rate number
---@field equal_rates integer
local Changes = neap.class "changes of a field"

---The largest change since the last comparison, as a share of the scale.
---@return number
function Changes:measure()
  local found = survey(self.recent)
  self.low, self.high = math.min(self.low, -found.low), math.max(self.high, found.high)
  -- A nearly uniform scalar counts a thousandth of its size, so that its rounding is not taken for change.
  local extent = self.name == "u" and found.size or math.max(self.high - self.low, 1e-3 * found.size)
  self.peak = math.max(self.peak, extent)
  self.scale = math.max(self.peak, self.least_scale)
  self.change = self.scale > 0 and found.change / self.scale or 0
  return self.change
end

---The same since the start of the window.
---@return number
function Changes:displacement() return self.scale > 0 and survey(self.distant).change / self.scale or 0 end

---Measures the root mean square rate of change.
---@param elapsed number Since the last comparison.
---@return integer count How many calls in a row have found what the one before did.
function Changes:count_equal_rates(elapsed)
  local rate = math.sqrt(fit_shift(self.recent).square) / elapsed
  self.rate, self.equal_rates = rate, math.abs(rate - self.rate) < 1e-4 * rate and self.equal_rates + 1 or 0
  return self.equal_rates
end

---Rolls may lie anywhere along a periodic axis, and the grid nudges them along it for ever.
---@param distance number How far the fluid has gone since the last comparison.
---@return boolean
function Changes:is_creeping(distance)
  local grid, explained, shift = self.recent.u.grid, 0, 0
  local fit = neap.check.find(grid.periodic, true) and fit_shift(self.recent)
  for axis = 1, grid.dim do
    if fit and grid.periodic[axis] and fit.slope[axis] * grid.spacing[axis] ^ 2 > fit.square then
      explained = explained + fit.along[axis] ^ 2 / fit.slope[axis]
      shift = math.max(shift, math.abs(fit.along[axis]) / fit.slope[axis])
    end
  end
  return explained > 0 and explained >= EXPLAINED * fit.square and shift <= CREEP * distance
end

---@param starts_window boolean
function Changes:remember(starts_window)
  remember(self.recent)
  if starts_window then remember(self.distant) end
end

---@param flow neap.Flow
---@param name string
---@return neap.Changes
return function(flow, name)
  local field = flow.state[name]
  local function pair() return { u = field, before = field:like { name = "steady_before", boundaries = false } } end
  local self = { name = name, recent = pair(), distant = pair(), peak = 0, scale = 0, change = 0 }
  self.least_scale, self.rate, self.equal_rates = name == "u" and SLOWEST_FLOW * flow.speed or 0, 0, 0
  self.low, self.high = math.huge, -math.huge
  return setmetatable(self, Changes)
end
