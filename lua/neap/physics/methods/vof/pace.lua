-- The length of a step of two fluids: the least that advection, the shortest waves, viscosity and the force allow.
local momentum = require "neap.physics.methods.vof.momentum"
local neap = require "neap"
local outlets = require "neap.physics.methods.projection.outlets"
local rates_of = require "neap.physics.flow.rates"

local abs = neap.abs

local MOST_CELLS = 0.5 -- That a fixed step may carry the fluid.
local FALL = 0.4 -- Of sqrt(dx / g). The shortest gravity wave is stable up to 1.1.
local CAPILLARY_CREEP = 0.5 -- Of (mu1 + mu2) dx / sigma.
local GRAVITY_CREEP = 0.1 -- Of (mu1 + mu2) / (|rho1 - rho2| g L). The longest wave's rate is then right to 1%.
local FORCE = 0.5 -- Over the force's rate.
local TURN = 0.1 -- Radians of a rotation. It then gains 0.15% in a turn.
local MOST_GROWTH = 1.25

---@class neap.VofPace
---@field flow neap.Flow
---@field fields neap.Staggered
---@field viscosity neap.VofViscosity
---@field options table
---@field finest number
---@field least_speed number That counts even while the fluid is slower.
---@field measure function
---@field outlets function
---@field prefetch_outlets function
---@field meter neap.RateMeter
---@field longest number What the last choice allowed.
local Pace = {}
Pace.__index = Pace

function Pace:prefetch()
  neap.prefetch(self.measure)
  self.prefetch_outlets()
end

---@return number The most cells that fluid crosses along an axis in unit time.
function Pace:crossing() return self.measure().crossing end

---Brackbill, Kothe and Zemach (1992).
---@return number
function Pace:capillary_limit()
  local fluids = self.flow.fluids --[[@as neap.Fluids]]
  return math.sqrt((fluids[1].density + fluids[2].density) * self.finest ^ 3 / (4 * math.pi * fluids.surface_tension))
end

---A limit on the step. If viscosity is implicit, it slows a wave to a creep (Galusinski and Vigneaux 2008).
---@alias neap.StepLimit { cause: string, dt: number, slowed?: number }

---@param crossing number
---@param pull number The greatest acceleration, in cells.
---@param rates neap.Rates
---@return neap.StepLimit[]
function Pace:limits(crossing, pull, rates)
  local flow, fluids = self.flow, self.flow.fluids --[[@as neap.Fluids]]
  local mu, contrast = fluids[1].mu + fluids[2].mu, abs(fluids[1].density - fluids[2].density)
  local weight = contrast * pull * self.finest * neap.max(flow.grid.size)
  local function wave(cause, dt, stiffness)
    return { cause = cause, dt = dt, slowed = mu > 0 and math.max(dt, mu / stiffness) or dt }
  end
  return {
    { cause = "advection", dt = (self.options.dt and MOST_CELLS or self.options.cfl) / crossing },
    wave("capillary waves", self:capillary_limit(), fluids.surface_tension / (CAPILLARY_CREEP * self.finest)),
    wave("gravity waves", FALL / math.sqrt(pull), weight / GRAVITY_CREEP),
    { cause = "the force", dt = math.min(FORCE / (rates.u + rates.coupling), TURN / rates.rotation) },
  }
end

---@return number dt
function Pace:choose()
  self:prefetch()
  self.meter:prefetch()
  local now, rates, fixed = self.measure(), self.meter:measure(), self.options.dt
  self.outlets()
  self.fields.speed = math.max(self.fields.speed, now.crossing * self.finest)
  local crossing = fixed and now.crossing or math.max(now.crossing, self.least_speed / self.finest)
  local limits, viscosity = self:limits(crossing, now.pull, rates), self.viscosity
  local waves, slowed = math.huge, math.huge
  for _, limit in ipairs(limits) do
    waves, slowed = math.min(waves, limit.dt), math.min(slowed, limit.slowed or limit.dt)
  end
  if fixed then
    self:check_fixed(fixed, limits, viscosity:fix(fixed, waves))
  else
    self.longest = math.min(viscosity:choose(waves, slowed), MOST_GROWTH * self.longest)
  end
  return self.longest
end

---@param dt number
---@param limits neap.StepLimit[]
---@param is_implicit boolean
function Pace:check_fixed(dt, limits, is_implicit)
  local least, cause = self.viscosity:longest_explicit(), "viscosity"
  if is_implicit then least = math.huge end
  for _, limit in ipairs(limits) do
    local longest = is_implicit and limit.slowed or limit.dt
    if longest < least then
      least, cause = longest, limit.cause
    end
  end
  self.longest = dt
  if dt <= least then return end
  local message = "step %d: dt=%g is past the stability limit of %.4g that %s sets; lower dt, or leave it out"
  neap.fail(message, self.flow.state.step + 1, dt, least, cause)
end

---How much of the solver's tolerance a step may use, for its pressure to be as good as that of a full one.
---@param dt number
---@return number
function Pace:share(dt) return math.min(1, dt / self.longest) end

---@param c neap.Cell
---@param flow neap.Flow
---@return table<string, neap.Value>
local function measure(c, flow)
  local speeds = neap.vec(c.dim, function(axis)
    return neap.max(abs(c:along(axis, -0.5).u[axis]), abs(c:along(axis, 0.5).u[axis]))
  end)
  local pull = neap.where(flow.geometry:is_solid(c), 0, neap.norm(momentum.acceleration(c, flow)))
  return { crossing = neap.max(speeds / c.spacing), pull = pull / neap.min(c.spacing) }
end

---@param fields neap.Staggered
---@param viscosity neap.VofViscosity
---@param options table
---@return neap.VofPace
return function(fields, viscosity, options)
  local flow, state, fluids = fields.flow, fields.state, fields.flow.fluids --[[@as neap.Fluids]]
  local has_waves = fluids.surface_tension > 0 or neap.norm(fluids.gravity) > 0
  local least_speed = (fields.is_driven or not has_waves) and flow.speed or 0
  for _, side in ipairs(flow.sides) do
    local slides = side.kind == "wall" and type(side.value) == "table"
    if slides then least_speed = math.max(least_speed, neap.max(abs(side.value))) end
  end
  local measure_outlets, prefetch_outlets = outlets.meter(flow, state)
  return setmetatable({
    flow = flow,
    fields = fields,
    viscosity = viscosity,
    options = options,
    finest = neap.min(flow.grid.spacing),
    least_speed = least_speed,
    measure = state:max("pace", function(c) return measure(c, flow) end):bind(state),
    outlets = measure_outlets,
    prefetch_outlets = prefetch_outlets,
    meter = rates_of(flow, state.u),
    longest = math.huge,
  }, Pace)
end
