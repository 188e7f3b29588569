-- The projection method on a staggered grid (Harlow and Welch 1965; Chorin 1968), second order in space and time.
-- Runge-Kutta stages use the last pressure, and one solve corrects it (Le and Moin 1991):
--   u* = u + integral of (-u . grad u + div(2 nu D) + force - grad p / rho) dt;
--   lap q = rho div u* / dt;   u <- u* - dt grad q / rho;   p <- p + q.
-- The scalars that the force reads move in the same stages. All scalars end the step by the mean of the old and new u.
local carrier = require "neap.physics.methods.projection.carrier"
local forces = require "neap.physics.methods.projection.forces"
local implicit = require "neap.physics.methods.projection.implicit"
local momentum = require "neap.physics.methods.projection.momentum"
local neap = require "neap"
local options_of = require "neap.physics.methods.projection.options"
local pace = require "neap.physics.methods.projection.pace"
local schemes = require "neap.physics.methods.projection.schemes"
local staggered = require "neap.physics.methods.projection.staggered"

---@class neap.Projection
---@field fields neap.Staggered
---@field stages neap.RungeKutta
---@field scalars neap.Carrier
---@field pace neap.Pace
---@field implicit neap.Implicit|false
local Projection = {}
Projection.__index = Projection

---@param t number
---@param dt number
---@return boolean is_taken If not, nothing has changed.
function Projection:try(t, dt)
  local fields, scalars, wet, share = self.fields, self.scalars, self.fields.wet_flux, self.pace:share(dt)
  fields:prepare(t, dt, share)
  if fields.bodies then fields.bodies:place(t, dt) end
  scalars:begin(dt, self.pace.rates)
  if wet then wet.take_out() end
  self.stages(t, dt)
  if self.pace:accepts_stages(dt) then
    if wet then wet.renew() end
    fields:project(dt, share, function() self.pace.limits:prefetch() end)
    scalars:finish(t, dt)
    if self.pace:accepts_scalars(dt, scalars) then return true end
    fields:restore_pressure()
    scalars:forget_move()
  end
  self.stages:undo()
  if wet then wet.put_back() end
  return false
end

---A step that proves too long for the force is taken again in halves.
---@param t number
---@param dt number
function Projection:explicit_step(t, dt)
  if self:try(t, dt) then return self.fields:close_step(dt) end
  self.pace:check_progress(t, dt / 2)
  self:explicit_step(t, dt / 2)
  self:explicit_step(t + dt / 2, dt / 2)
end

---@param t number
---@param dt number
---@return boolean is_taken If not, nothing has changed.
function Projection:try_implicit(t, dt)
  local scalars, long = self.scalars, self.implicit --[[@as neap.Implicit]]
  long:prepare(dt)
  scalars:begin(dt, self.pace.rates)
  if not long:try(t, dt, self.pace:speed(), function(stage, first) scalars:lead(t, dt, stage, first) end) then
    scalars:undo()
    return false
  end
  if not scalars.staged[1] then scalars:finish(t, dt) end
  return true
end

---@param t number
---@param dt number
function Projection:step(t, dt)
  if self.implicit then return self.implicit:step(t, dt, self) end
  self:explicit_step(t, dt)
end

---Marks the cells whose faces feel a body, so that the stages can skip all of that work elsewhere.
---@param fields neap.Staggered
---@return neap.Field
local function near_bodies(fields)
  local state = neap.state(fields.state, { near_body = { type = neap.mask, rest = neap.ghost(1) } })
  local mark = state:kernel("near_body", function(c)
    return { near_body = neap.where(momentum.feels_bodies(c, fields), 1, 0) }
  end)
  fields.flow.geometry:derive(function() mark(state) end)
  return state.near_body
end

---The drag of an obstacle's wall is implicit.
---@param scheme neap.StageScheme
---@param fields neap.Staggered
---@param scalars neap.Carrier
---@param can_undo boolean
---@return neap.RungeKutta
local function make_stages(scheme, fields, scalars, can_undo)
  local state, weights = scalars.state, scheme.weights
  if fields.has_obstacles then state = neap.state(state, { near_body = near_bodies(fields) }) end
  local function drag(c, new)
    local h = c.stage_weight * c.try_dt
    local near = neap.vec(c.dim, function(axis) return c:along(axis, 0.5).near_body end)
    local slowed = c.open * (new.u + h * momentum.beside_bodies(c, fields)) / (1 + h * fields:drag(c))
    return { u = neap.where(neap.lt(0, near), slowed, new.u) }
  end
  local function after_stage(stage)
    if fields.bodies then fields.bodies:hold(weights[stage], scheme.shares[stage]) end
    scalars:after_stage(weights[stage])
    state.stage_weight = weights[stage % #weights + 1]
    if stage < #weights then fields:update_viscosity() end
  end
  state.stage_weight = weights[1]
  return neap.runge_kutta {
    name = "momentum",
    state = state,
    scheme = scheme.tableau,
    rate = function(c)
      local rates = scalars:rates(c)
      rates.u = momentum.free_rate(c, fields)
      return rates
    end,
    correct = fields.has_obstacles and drag or nil,
    after_stage = (fields.has_obstacles or fields.viscosity or fields.bodies) and after_stage or nil,
    keep_stages = can_undo,
    check_rounding = { "u" }, -- The scalars here are only predicted.
  }
end

---@param flow neap.Flow
---@param defaults table
---@return neap.Solver
return function(flow, defaults)
  local scheme = flow.is_steady and not (flow.moving and flow.moving.moves) and schemes.steady or schemes.unsteady
  local options, notes, remedy = options_of(flow, defaults, scheme)
  local fields = staggered(flow, options)
  local scalars = carrier(flow, fields)
  local stages = make_stages(scheme, fields, scalars, fields.is_driven and not options.dt)
  local self = setmetatable({ fields = fields, stages = stages, scalars = scalars }, Projection)
  self.implicit = implicit(fields, options, momentum.implicit_terms(fields))
  self.pace = pace(scheme, options, fields, stages, self.implicit and self.implicit.choice)
  local force = forces(flow, fields)
  return {
    load = function(written)
      fields:load(written)
      if written.is_start and not flow.moving then fields:find_start_pressure(self.pace:brief()) end
    end,
    dt = function() return self.pace:choose() end,
    fixed_step = options.dt ~= nil,
    step = function(t, dt) self:step(t, dt) end,
    force = force,
    torque = force,
    staggered = fields.wet_flux and fields.wet_flux.without or function() return fields.state.u end,
    results = function() return { divergence = fields:divergence_left() } end,
    carries_scalars = true,
    variable_viscosity = true,
    eddy_viscosity = true,
    notes = notes,
    remedy = remedy,
  }
end
