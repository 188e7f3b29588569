-- The scalars in a step. Where the force or the viscosity reads them, they move in the velocity's stages. Those stages
-- have divergence, and would keep neither totals nor ranges. So they only predict: after the solve every scalar is
-- carried from its old value by the mean of the old and the new velocity, which has none.
local detour = require "neap.physics.methods.projection.detour"
local fluxes = require "neap.physics.flow.fluxes"
local neap = require "neap"
local scalars = require "neap.physics.flow.scalars"
local transport = require "neap.physics.flow.transport"

local SHARE, OTHER = "stage_share_%d", "stage_other_%d"
local STABLE = 2.5 -- The stages' limit, for a rate of damping times dt.

---@class neap.Carrier
---@field flow neap.Flow
---@field state neap.State The method's, with what the stages need.
---@field staged neap.Scalar[]
---@field tallies { now: neap.Field, before: neap.Field }[]
---@field kernels table<string, any>
---@field detour fun()|false
---@field carry fun(t: number, dt: number)|false
local Carrier = {}
Carrier.__index = Carrier

---What the stages advance beside u.
---@param c neap.Cell
---@return table<string, neap.Value>
function Carrier:rates(c)
  local flow, rates = self.flow, {}
  local function velocity(face, axis) return face.u[axis] end
  for n, scalar in ipairs(self.staged) do
    local rate = fluxes.rate(flow, scalar, c, velocity) + scalars.gain(flow, scalar, c)
    rates[scalar.name] = c[SHARE:format(n)] * rate
  end
  return rates
end

---A prediction goes only as far as is stable, so that diffusion and sources need not limit the flow's step.
---@param dt number
---@param rates neap.Rates
function Carrier:begin(dt, rates)
  if self.carry then self.kernels.keep(self.state) end
  for _, tally in ipairs(self.tallies) do
    tally.before:set(tally.now)
  end
  for n, scalar in ipairs(self.staged) do
    local diffusion = 4 * scalar.diffusivity * neap.total(1 / neap.vec(self.flow.grid.spacing) ^ 2)
    local stiffness = rates.scalars[scalar.name] + scalar.dissipation + diffusion
    self.state[SHARE:format(n)] = neap.hold(math.min(1, STABLE / (dt * stiffness)))
  end
end

---Adds what bodies give to the predictions.
---@param weight number Of the stage's own rate.
function Carrier:after_stage(weight)
  for n, scalar in ipairs(self.flow.exchange and self.staged or {}) do
    self.flow.exchange:predict(scalar, weight * self.state.try_dt * self.state[SHARE:format(n)])
  end
end

---@param t number
---@param dt number
function Carrier:finish(t, dt)
  if not self.carry then return end
  self.kernels.rewind(self.state)
  if self.detour then self.detour() end
  self.carry(t, dt)
  neap.set_time(t + dt)
end

---In an implicit step the staged scalars move to the end of each stage, before it is solved. The second move takes the
---velocity that makes both together second order, and has no divergence either.
---@param t number
---@param dt number
---@param stage integer
---@param first number The share of the step that the first stage covers.
function Carrier:lead(t, dt, stage, first)
  if not self.staged[1] then return end
  if stage == 1 then return self.carry(t, first * dt) end
  self.kernels.lean(self.state, { stage_weight = 1 / (2 * first * (1 - first)) })
  self.carry(t + first * dt, (1 - first) * dt)
end

---Takes those moves back.
function Carrier:undo()
  if not self.staged[1] then return end
  self.kernels.rewind(self.state)
  self:forget_move()
end

---Takes back all that a move has changed but the scalars themselves.
function Carrier:forget_move()
  for _, tally in ipairs(self.tallies) do
    tally.now:set(tally.before)
  end
end

---The largest difference between each scalar and its prediction, by name.
---@return table<string, number>
function Carrier:misses() return self.staged[1] and self.kernels.misses(self.state) or {} end

---A staged scalar's other field holds its old value during the stages, and then its prediction.
---@param state neap.State
---@param staged neap.Scalar[]
---@return table<string, any>
local function make_kernels(state, staged)
  local function for_staged(values, add)
    for n, scalar in ipairs(staged) do
      add(values, scalar.name, OTHER:format(n))
    end
    return values
  end
  return {
    keep = state:kernel("keep", function(c)
      return for_staged({ stage_mean = c.u }, function(new, name, other) new[other] = c[name] end)
    end),
    rewind = state:kernel("rewind", function(c)
      return for_staged({ stage_mean = (c.stage_mean + c.u) / 2 }, function(new, name, other)
        new[name], new[other] = c[other], c[name]
      end)
    end),
    lean = state:kernel("lean", function(c)
      return { stage_mean = c.stage_mean + c.stage_weight * (c.u - c.stage_mean) }
    end),
    misses = state:max("misses", function(c)
      return for_staged({}, function(misses, name, other) misses[name] = neap.abs(c[name] - c[other]) end)
    end),
  }
end

---@param flow neap.Flow
---@param fields neap.Staggered
---@return neap.Carrier
return function(flow, fields)
  local self = setmetatable({ flow = flow, state = fields.state, staged = {}, carry = false, detour = false }, Carrier)
  self.tallies = {}
  if not flow.scalars[1] then return self end
  ---@type table<string, any>
  local own = { stage_mean = fields:make_carrier() }
  self.staged = fields.reads_scalars and flow.scalars or {}
  for n, scalar in ipairs(self.staged) do
    own[SHARE:format(n)], own[OTHER:format(n)] = 1, scalar.field:like { name = scalar.name, boundaries = false }
  end
  local carry, tallies = transport(flow, { u = own.stage_mean })
  self.state, self.carry = neap.state(fields.state, own), carry
  for n, tally in ipairs(self.staged[1] and tallies or {}) do
    self.tallies[n] = { now = tally, before = tally:like { name = tally.name } }
  end
  self.kernels = make_kernels(self.state, self.staged)
  self.detour = fields.keeps_corners and detour(flow, fields.state.open, own.stage_mean)
  return self
end
