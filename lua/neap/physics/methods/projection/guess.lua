-- A first guess for an iterative solve: the change in pressure goes on changing as it did, q <- 2 q - (q before).
-- That also multiplies what the solves left, so it is done only while that is a small part of the change.
local neap = require "neap"

local MOST_LEFT = 1e-3 -- The last residual, over the divergence that was solved for.
local MOST_CHANGE = 0.1 -- Of dt, from one step to the next.

---@class neap.Guess
---@field solve neap.LinearSolver
---@field state neap.State
---@field extrapolate function
---@field last_dt number 0 when q is not that of a step.
---@field alike integer How many steps in a row have been like the one before.
local Guess = {}
Guess.__index = Guess

---@param dt number
function Guess:make(dt)
  local is_alike = math.abs(dt - self.last_dt) < MOST_CHANGE * dt and self.solve.residual < MOST_LEFT
  self.alike, self.last_dt = is_alike and self.alike + 1 or 0, dt
  self.state.lead = self.alike >= 2 and 1 or 0
  self.extrapolate()
end

function Guess:forget() self.last_dt = 0 end

---@param q neap.Field
---@param solve neap.LinearSolver
---@return neap.Guess|false
return function(q, solve)
  if solve.name == "fft" then return false end
  local state = neap.state(q.grid, { q = q, before = q:like { name = "p", boundaries = false }, lead = 0 })
  local kernel = state:kernel("first_guess", function(c)
    return { q = c.q + c.lead * (c.q - c.before), before = c.q }
  end, { check_rounding = false })
  return setmetatable({ solve = solve, state = state, extrapolate = kernel:bind(state), last_dt = 0, alike = 0 }, Guess)
end
