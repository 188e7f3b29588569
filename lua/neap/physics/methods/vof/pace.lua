-- The length of a step of two fluids: the least that advection, the shortest waves, viscosity and the force allow.
local momentum = require "neap.physics.methods.vof.momentum"
local neap = require "neap"
local step_limits = require "neap.physics.methods.projection.step_limits"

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
---@field length number The domain's greatest.
---@field least_speed number That counts even while the fluid is slower.
---@field limits neap.StepLimits
---@field longest number What the last choice allowed.
local Pace = {}
Pace.__index = Pace

---@param limits neap.StepLimit[]
---@return number dt
local function least(limits)
  local dt = math.huge
  for _, limit in ipairs(limits) do
    dt = math.min(dt, limit.dt)
  end
  return dt
end

---@return number dt
function Pace:choose()
  local viscosity, fixed, now, rates = self.viscosity, self.options.dt, self.limits:measure()
  self.fields.speed = math.max(self.fields.speed, now.crossing * self.finest)
  local crossing = fixed and now.crossing or math.max(now.crossing, self.least_speed / self.finest)
  local explicit, implicit = self:list(crossing, now.pull, rates)
  if not fixed then
    self.longest = math.min(viscosity:choose(least(explicit), least(implicit)), MOST_GROWTH * self.longest)
  elseif viscosity:fix(fixed, least(explicit)) then
    self.limits:check(fixed, implicit)
  else
    local viscous = { name = "the viscous stability limit", dt = viscosity:longest_explicit() }
    self.limits:check(fixed, { viscous, table.unpack(explicit) })
  end
  return self.longest
end

---The capillary limit is that of Brackbill, Kothe and Zemach (1992). Implicit viscosity slows a wave to a creep, which
---allows a longer step (Galusinski and Vigneaux 2008).
---@param crossing number
---@param pull number The greatest acceleration, in cells.
---@param rates neap.Rates
---@return neap.StepLimit[] explicit
---@return neap.StepLimit[] implicit
function Pace:list(crossing, pull, rates)
  local dx, fluids, explicit, implicit = self.finest, self.flow.fluids, {}, {} ---@cast fluids neap.Fluids
  local mu, sigma = fluids[1].mu + fluids[2].mu, fluids.surface_tension
  local function add(name, dt, stiffness)
    table.insert(explicit, { name = name, dt = dt })
    table.insert(implicit, { name = name, dt = stiffness and mu > 0 and math.max(dt, mu / stiffness) or dt })
  end
  local capillary = math.sqrt((fluids[1].density + fluids[2].density) * dx ^ 3 / (4 * math.pi * sigma))
  local weight = abs(fluids[1].density - fluids[2].density) * pull * dx * self.length
  add("the advective stability limit", (self.options.dt and MOST_CELLS or self.options.cfl) / crossing)
  add("the capillary waves' stability limit", capillary, sigma / (CAPILLARY_CREEP * dx))
  add("the gravity waves' stability limit", FALL / math.sqrt(pull), weight / GRAVITY_CREEP)
  add("the force's stability limit", math.min(FORCE / (rates.u + rates.coupling), TURN / rates.rotation))
  return explicit, implicit
end

---@return number The most cells that fluid crosses along an axis in unit time.
function Pace:crossing() return self.limits.greatest().crossing end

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
  local flow, fluids = fields.flow, fields.flow.fluids --[[@as neap.Fluids]]
  local has_waves = fluids.surface_tension > 0 or neap.norm(fluids.gravity) > 0
  local limits = step_limits(fields, function(c) return measure(c, flow) end)
  return setmetatable({
    flow = flow,
    fields = fields,
    viscosity = viscosity,
    options = options,
    finest = neap.min(flow.grid.spacing),
    length = neap.max(flow.grid.size),
    least_speed = math.max((fields.is_driven or not has_waves) and flow.speed or 0, limits.wall_speed),
    limits = limits,
    longest = options.dt or math.huge,
  }, Pace)
end
