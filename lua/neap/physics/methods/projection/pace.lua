-- The length of a step. Advection, viscosity and the force's rates bound it beforehand. Where something drives the
-- flow, the stages also show the step's error, which decides whether it is kept, and how long the next one is.
local neap = require "neap"
local step_limits = require "neap.physics.methods.projection.step_limits"
local upwind = require "neap.physics.methods.projection.upwind"

local abs, vec = neap.abs, neap.vec

local FORCE_LIMIT = 1.5 -- In any direction.
local COUPLING_LIMIT = 1.7
local LEAST_SPEED = 0.01 -- Of `speed`, for a fluid that has not yet moved.
local OVERRUN = 0.4 -- Cells, beyond a quarter more than `cfl`, that the fluid may cross by a step's end.
local MOST_BODY_CELLS = 0.25 -- That a body crosses in a step; twice that with a fixed step.
local STEADY_REYNOLDS = 16 -- Of the distance that fluid goes in an implicit step of a steady run.
local MOST_GROWTH = 1.5
local SHORTEST = 1e-12 -- Of the step that stability allows.

---@class neap.Pace
---@field flow neap.Flow
---@field scheme neap.StageScheme
---@field fields neap.Staggered
---@field finest number
---@field widest number
---@field laplacian number The sum of 1 / dx^2.
---@field cfl number
---@field fixed number|false
---@field choice neap.ViscousChoice|false If viscosity may be implicit.
---@field limits neap.StepLimits
---@field rates neap.Rates
---@field estimate function|false
---@field fastest number So far.
---@field longest number What stability allows.
---@field accurate number What the last error allows.
---@field error number Of the stages, over what is allowed.
local Pace = {}
Pace.__index = Pace

---Each stage loses (omega dt)^4 / 24 of a rotation's amplitude. Steps that shorten with the turns so far keep the sum
---of those losses near a thousandth of the logarithm of that number.
---@param omega number
---@param t number
---@return number
local function turning_step(omega, t) return (0.024 / (1 + omega * t)) ^ (1 / 3) / omega end

---The rate at which the shortest wave is damped. Along each axis that is viscosity's or the upwind scheme's.
---@param nu number
---@param crossing number
---@return number
function Pace:damping(nu, crossing)
  local all, least = 4 * nu * self.laplacian, 4 * nu / self.widest ^ 2
  return self.fields.is_upwind and math.max(all, all - least + crossing) or all
end

---@return number dt About that of an explicit step, with no look at the fluid.
function Pace:brief() return neap.hold(1 / (self.flow.speed / self.finest + self:damping(self.flow.viscosity, 0))) end

---@return number dt
function Pace:choose()
  local dt, bodies = self:for_fluid(), self.flow.moving
  if not bodies then return dt end
  local allowed = bodies:longest(dt, MOST_BODY_CELLS, self.fixed ~= false)
  if self.fixed and allowed < dt / 2 then
    neap.fail("at t = %.4g a body moves too fast for dt=%g; lower dt, or leave it out", self.flow.state.t, dt)
  end
  return self.fixed or allowed
end

---@return number dt
function Pace:for_fluid()
  local flow, fields, now, rates, backflow = self.flow, self.fields, self.limits:measure()
  if now.is_bad == 1 then fields.viscosity:fail() end
  upwind.switch(fields, now)
  local damping = self:damping(now.nu or flow.viscosity, now.crossing) + backflow
  self.rates, self.fastest = rates, math.max(self.fastest, now.speed or now.crossing * self.finest / flow.grid.dim)
  fields.speed = math.max(flow.speed, self.fastest)
  if self.fixed and self.choice then
    self.choice.explicit = self.scheme.viscous / (damping + rates.u)
    damping = self:damping(0, now.crossing) + backflow
  end
  if self.fixed then return self:check_fixed(now.crossing, damping) end
  -- The speed counts even while the fluid is slower, as it may be about to move.
  local crossing = math.max(now.crossing, fields.speed / self.finest)
  local function longest(carried, damped)
    local rate = math.max(carried, damped / self.scheme.damping) + rates.u / FORCE_LIMIT
    return 1 / math.max(rate, rates.coupling)
  end
  self.longest = longest(crossing / self.cfl, damping)
  local turning = (flow.is_steady or rates.rotation == 0) and math.huge or turning_step(rates.rotation, flow.state.t)
  local explicit = math.min(self.longest, self.accurate, turning)
  if not self.choice then return explicit end
  local free = longest(math.min(crossing / self.cfl, self:steady_carrying()), backflow)
  return self.choice:choose(explicit, math.min(free, turning))
end

---On the way to a steady state, with nothing else to carry, advection bounds only how well an implicit step converges.
---@return number rate
function Pace:steady_carrying()
  local flow, speed = self.flow, self.fields.speed
  if not flow.is_steady or flow.scalars[1] or next(flow.particles) then return math.huge end
  return math.max(speed ^ 2 / (STEADY_REYNOLDS * flow.viscosity), 2 * speed / flow.width)
end

---@param crossing number
---@param damping number
---@return number dt
function Pace:check_fixed(crossing, damping)
  local rates, scheme, dt = self.rates, self.scheme, self.fixed --[[@as number]]
  local of_force, damped = "the force's stability limit", scheme.viscous / (damping + rates.u)
  self.limits:check(dt, {
    { name = "the advective stability limit", dt = scheme.advective / crossing },
    { name = damping < rates.u and of_force or "the viscous stability limit", dt = damped },
    { name = of_force, dt = scheme.advective / rates.rotation },
    { name = "the stability limit of buoyancy and sources", dt = COUPLING_LIMIT / rates.coupling },
  })
  return dt
end

---How much of the solver's tolerance a step may use, for its pressure to be as good as that of a full one.
---@param dt number
---@return number
function Pace:share(dt) return math.min(1, dt / self.longest) end

---An inlet that the script moves does so in small jumps, which no shorter step would resolve.
---@return number speed Of which a step's error may be a share.
function Pace:speed()
  return math.max(self.fastest, (next(self.fields.ramps.parameters) and 1 or LEAST_SPEED) * self.flow.speed)
end

---@param dt number
---@return boolean
function Pace:accepts_stages(dt)
  if not self.estimate then return true end
  local found = self.estimate()
  local overrun = found.crossing * dt / (1.25 * self.cfl + OVERRUN)
  self.error = math.max(found.error / (self.scheme.tolerance * math.max(found.speed, self:speed())), overrun ^ 3)
  return neap.hold(self.error <= 1)
end

---The force was worked out from the scalars that the stages predicted. A source that ignites can outrun those.
---@param dt number
---@param scalars neap.Carrier
---@return boolean
function Pace:accepts_scalars(dt, scalars)
  if not self.estimate then return true end
  local missed = 0
  for name, miss in pairs(scalars:misses()) do
    missed = missed + dt / 2 * miss * (self.rates.lift[name] or 0)
  end
  local error = math.max(self.error, missed / (self.scheme.tolerance * self:speed()))
  if neap.hold(error > 1) then return false end
  -- A step that was cut short, to land on a time, says little about longer ones.
  local proposed = dt * 0.8 * error ^ (-1 / 3)
  self.accurate = math.min(proposed, MOST_GROWTH * math.max(dt, math.min(self.accurate, self.longest)))
  return true
end

---@param t number
---@param dt number
function Pace:check_progress(t, dt)
  if dt > SHORTEST * self.longest and t + dt > t then return end
  neap.fail("at t = %.9g the force or a side changes too abruptly for any step, down to %.3g", t, dt)
end

---The cells crossed in unit time. Each further value costs a flow that has no use for it a twentieth of a step.
---@param c neap.Cell
---@param fields neap.Staggered
---@return table<string, neap.Value>
local function measure(c, fields)
  local found = { crossing = neap.total(abs(c.u) / c.spacing) }
  upwind.measure(c, fields, found)
  if fields.is_driven then found.speed = neap.max(abs(c.u)) end
  if fields.viscosity then
    found.nu = fields.viscosity:tangent(c) * (2 - 2 / c.dim) -- A stress also resists the stages' divergence.
    found.is_bad = neap.where(neap.lt(found.nu, 0), 1, 0)
  end
  return found
end

---The step's second difference in time. In Shu and Osher's scheme that is its difference from Heun's step.
---@param fields neap.Staggered
---@param stages neap.RungeKutta
---@return function
local function estimator(fields, stages)
  local kept = stages.stages --[[@as table]]
  local grip = fields.bodies and fields.bodies.state.body_grip or nil
  local state = neap.state(fields.state, { stage_start = kept[0].u, stage_half = kept[#kept - 1].u, body_grip = grip })
  local has_far_outlet = {} -- Whose faces are no cell's low ones.
  for _, side in ipairs(fields.flow.sides) do
    if side.outward > 0 then has_far_outlet[side.axis] = side.kind == "outlet" end
  end
  local function error_on(face)
    local difference = (face.u - face.stage_half) - (face.stage_half - face.stage_start)
    if grip then difference = neap.where(neap.lt(0, face.body_grip), 0, difference) end
    return abs(difference) / (1 + face.try_dt * fields:drag(face))
  end
  local estimate = state:max("step_error", function(c)
    local error = vec(c.dim, function(axis)
      local low = error_on(c:along(axis, -0.5))[axis]
      return has_far_outlet[axis] and neap.max(low, error_on(c:along(axis, 0.5))[axis]) or low
    end)
    return { error = neap.max(error), speed = neap.max(abs(c.u)), crossing = neap.total(abs(c.u) / c.spacing) }
  end)
  return estimate:bind(state)
end

---@param scheme neap.StageScheme
---@param options table
---@param fields neap.Staggered
---@param stages neap.RungeKutta
---@param choice neap.ViscousChoice|false
---@return neap.Pace
return function(scheme, options, fields, stages, choice)
  local flow, limits = fields.flow, step_limits(fields, function(c) return measure(c, fields) end)
  return setmetatable({
    flow = flow,
    scheme = scheme,
    fields = fields,
    finest = neap.min(flow.grid.spacing),
    widest = neap.max(flow.grid.spacing),
    laplacian = neap.total(1 / vec(flow.grid.spacing) ^ 2),
    cfl = options.cfl,
    fixed = options.dt or false,
    choice = choice,
    limits = limits,
    estimate = stages.stages and estimator(fields, stages),
    fastest = limits.wall_speed,
    longest = options.dt or 0,
    accurate = math.huge,
    error = 0,
  }, Pace)
end
