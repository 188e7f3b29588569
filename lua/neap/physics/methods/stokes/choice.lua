-- When to take implicit steps, and how long. One costs many explicit ones, so it is taken only if accuracy lets it go
-- further than they would. While the steps are explicit it is tried now and then, ever more seldom.
local horizon = require "neap.physics.methods.stokes.horizon"

local PASS_COST = 2.5 -- Of a pass of the solve, in explicit steps.
local FIRST_COST = 5 * PASS_COST -- Of an implicit step that is yet to be tried.
local WAIT = 8 -- Before a trial, in its own cost.
local MARGIN = 1.5 -- Of a trial over the step that would just pay.
local SAFETY, MOST_GROWTH, MOST_SHRINKING = 0.85, 3, 0.2

---@class neap.ViscousChoice
---@field horizon fun(): number
---@field is_forced boolean Every step is implicit.
---@field cost number In explicit steps, as are the next two.
---@field wait number
---@field patience number The last wait.
---@field explicit number The longest such step, now.
---@field free number The longest that all but viscosity allows.
---@field accurate number|false What the last implicit step's error allows, while they pay.
local Choice = {}
Choice.__index = Choice

---@param explicit number
---@param free number
---@return number dt
function Choice:choose(explicit, free)
  self.explicit, self.free = explicit, free
  local trial = MARGIN * FIRST_COST * explicit
  if not (self.is_forced or self.accurate) and (self.wait > 0 or free < trial) then return explicit end
  self.free = math.min(free, (self.horizon()))
  if self.is_forced then return math.min(self.free, self.accurate or explicit) end
  local dt = math.min(self.free, self.accurate or trial)
  if dt >= FIRST_COST * explicit / MARGIN then return dt end
  self:give_up()
  return explicit
end

---Whether a step of this length is implicit. It may have been cut short.
---@param dt number
---@return boolean
function Choice:is_implicit(dt) return self.is_forced or dt > FIRST_COST * self.explicit / MARGIN end

function Choice:give_up()
  self.patience = math.max(2 * self.patience, WAIT * self.cost)
  self.wait, self.accurate, self.cost = self.patience, false, FIRST_COST
end

function Choice:count_explicit() self.wait = self.wait - 1 end

---@param dt number
---@param error number Over what is allowed.
---@param passes integer
function Choice:judge(dt, error, passes)
  local proposed = dt * math.max(SAFETY / math.sqrt(error), MOST_SHRINKING)
  -- A step that was cut short, to land on a time, says little about longer ones.
  self.accurate = math.min(proposed, MOST_GROWTH * math.max(dt, math.min(self.accurate or dt, self.free)))
  self.cost = (self.cost + (passes + 1) * PASS_COST) / 2
  if not self.is_forced and math.min(proposed, self.free) < self.cost * self.explicit then return self:give_up() end
  if proposed > WAIT * self.cost * self.explicit then self.patience = 0 end
end

---@param flow neap.Flow
---@param is_forced boolean
---@return neap.ViscousChoice
return function(flow, is_forced)
  local self = setmetatable({ horizon = horizon(flow), is_forced = is_forced }, Choice)
  self.explicit, self.free, self.cost, self.patience = math.huge, math.huge, FIRST_COST, 0
  self:give_up()
  return self
end
