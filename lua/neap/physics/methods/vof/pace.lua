-- The length of a step of two fluids: the least that advection, the shortest waves, viscosity and the force allow.
local momentum = require "neap.physics.methods.vof.momentum"
local neap = require "neap"
local outlets = require "neap.physics.methods.projection.outlets"
local rates_of = require "neap.physics.flow.rates"

local abs = neap.abs

local MOST_CELLS = 0.5 -- That a fixed step may carry the fluid.
local FALL = 0.4 -- Of sqrt(dx / g). The shortest gravity wave is stable up to 1.1.
local VISCOUS = 0.9 -- Of the explicit limit.
local FORCE = 0.5 -- Over the force's rate.
local MOST_GROWTH = 1.25

---@class neap.VofPace
---@field flow neap.Flow
---@field fields neap.Staggered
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

---A face has at least half the density of each of its cells, so it sees at most twice the greater kinematic viscosity.
---@return number
function Pace:viscous_limit()
  local flow, first, second = self.flow, table.unpack(self.flow.fluids --[[@as neap.Fluids]])
  local nu = math.min(2 * flow.viscosity, math.max(first.mu, second.mu) / math.min(first.density, second.density))
  return VISCOUS / (2 * nu * neap.total(1 / neap.vec(flow.grid.spacing) ^ 2))
end

---@return number dt
function Pace:choose()
  self:prefetch()
  self.meter:prefetch()
  local now, rates, fixed = self.measure(), self.meter:measure(), self.options.dt
  self.outlets()
  self.fields.speed = math.max(self.fields.speed, now.crossing * self.finest)
  local crossing = fixed and now.crossing or math.max(now.crossing, self.least_speed / self.finest)
  local least, cause = math.huge, ""
  for _, limit in ipairs {
    { (fixed and MOST_CELLS or self.options.cfl) / crossing, "advection" },
    { self:capillary_limit(), "capillary waves" },
    { FALL / math.sqrt(now.pull), "gravity waves" },
    { self:viscous_limit(), "viscosity" },
    { FORCE / (rates.u + rates.coupling), "the force" },
  } do
    if limit[1] < least then
      least, cause = limit[1], limit[2]
    end
  end
  if fixed and fixed > least then
    local message = "step %d: dt=%g is past the stability limit of %.4g that %s sets; lower dt, or leave it out"
    neap.fail(message, self.flow.state.step + 1, fixed, least, cause)
  end
  self.longest = fixed or math.min(least, MOST_GROWTH * self.longest)
  return self.longest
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
---@param state neap.State
---@param options table
---@return neap.VofPace
return function(fields, state, options)
  local flow, fluids = fields.flow, fields.flow.fluids --[[@as neap.Fluids]]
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
