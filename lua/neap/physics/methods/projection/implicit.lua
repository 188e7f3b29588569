-- Steps past the explicit limit of viscosity. Their solver is made when it is first used.
local Stokes = require "neap.physics.methods.stokes"
local choice = require "neap.physics.methods.stokes.choice"
local neap = require "neap"
local problems = require "neap.physics.methods.stokes.problem"

local TOLERANCE = { change = 0.03, speed = 1e-4, solve_change = 1e-3, solve_speed = 1e-7 }
local STEADY_TOLERANCE = { change = 0.1, speed = 3e-3, solve_change = 3e-2, solve_speed = 1e-10 }

---@class neap.Implicit
---@field fields neap.Staggered
---@field terms neap.StokesTerms
---@field choice neap.ViscousChoice
---@field is_fixed boolean The step is.
---@field stokes neap.Stokes|false
local Implicit = {}
Implicit.__index = Implicit

---@param dt number
function Implicit:prepare(dt)
  local fields = self.fields
  self.stokes = self.stokes or Stokes.new(problems.new(fields, self.terms), fields.state)
  neap.defer(fields.observed, fields.observe)
  if not fields.needs_cleaning then return end
  fields:clean(dt, 1)
  self.stokes:forget()
end

---@param t number
---@param dt number
---@param speed number
---@param before_stage? fun(stage: integer, first: number)
---@return boolean is_taken If not, u and p have not changed.
function Implicit:try(t, dt, speed, before_stage)
  local fields = self.fields
  local tolerance = fields.flow.is_steady and STEADY_TOLERANCE or TOLERANCE
  local error = self.stokes:try(t, dt, tolerance, speed, before_stage)
  self.choice:judge(dt, error, self.stokes.solve.count)
  if error > 1 and not (self.is_fixed and error < math.huge) then
    if self.is_fixed then
      neap.fail("at t = %.4g the viscous solve does not converge with dt=%g; lower dt, or leave it out", t, dt)
    end
    self.stokes:undo(t)
    return false
  end
  self.stokes:keep()
  fields:close_step(dt)
  fields.state.p_lead = 0
  return true
end

---@param dt number
---@return boolean
function Implicit:takes(dt) return self.choice:is_implicit(dt) or self.is_fixed and dt > self.choice.explicit end

---Covers a step by the scheme that suits it, and in shorter parts if it proves too long.
---@param t number
---@param dt number
---@param method neap.Projection
function Implicit:step(t, dt, method)
  local h, left = dt, dt
  local is_explicit = not self:takes(dt) and dt <= self.choice.explicit
  while true do
    if is_explicit then
      method:explicit_step(t, h)
      self.choice:count_explicit()
      if self.stokes then self.stokes:forget() end
    end
    if is_explicit or self:takes(h) and method:try_implicit(t, h) then
      if h == left then return end
      t, left = t + h, left - h
    end
    h = left / math.ceil(left / method.pace:choose())
    is_explicit = not self:takes(h)
    if is_explicit then h = left / math.ceil(left / self.choice.explicit) end
    method.pace:check_progress(t, h)
  end
end

---@param fields neap.Staggered
---@param options table
---@param terms neap.StokesTerms
---@return neap.Implicit|false
return function(fields, options, terms)
  if not problems.is_allowed(fields.flow, options) then return false end
  local self = { fields = fields, terms = terms, is_fixed = options.dt ~= nil, stokes = false }
  self.choice = choice(fields.flow, options.viscous == "implicit")
  return setmetatable(self, Implicit)
end
