-- Chooses the time step, which sets the lattice's speed of sound, and reviews it as the flow goes on. The flow's
-- `speed` is only the first guess.
local Drive = require "neap.physics.methods.lbm.drive"
local forecast = require "neap.physics.methods.lbm.forecast"
local guards = require "neap.physics.methods.lbm.guards"
local meters = require "neap.physics.methods.lbm.meters"
local neap = require "neap"
local outlets = require "neap.physics.methods.lbm.outlets"
local rates = require "neap.physics.flow.rates"
local relaxation = require "neap.physics.methods.lbm.relaxation"
local ringing = require "neap.physics.methods.lbm.ringing"
local sound = require "neap.physics.methods.lbm.sound"
local swing = require "neap.physics.methods.lbm.swing"
local transients = require "neap.physics.methods.lbm.transients"

local max, min, sqrt = math.max, math.min, math.sqrt

---@class neap.FlowSurvey: neap.Push
---@field p neap.Value The greatest pressure, and the negative of the least.
---@field nu neap.Value The same for the viscosity.
---@field rate number The fastest of the force's own rates.
---@field scale number The speed that the units allow for.

---@class neap.LatticePace
---@field lbm neap.Lbm
---@field rates neap.RateMeter
---@field extremes function
---@field guard fun(survey: neap.FlowSurvey)
---@field drive_sound? neap.Sound
---@field body_sound? neap.Sound
---@field ringing? neap.Ringing
---@field for_swing? fun(dt: number): number
---@field forecast? neap.Forecast
---@field for_transients? fun(dt: number): number
---@field dt number The flow's own step. A transient shortens the lattice's for a while.
---@field most_dt { bodies: number, drive: number } That their sound allows.
---@field guess number The speed that the units allow for, whatever is measured.
---@field peak number The greatest speed so far.
---@field earlier_peak number At the last chance to lengthen the step.
---@field chance integer The step of the next such chance. They thin out, so that the units cannot flap.
---@field due integer The step of the next survey.
---@field interval integer Between surveys.
local Pace = neap.class "pace of a lattice"

local LATTICE_SPEED = 0.1
-- The compressibility error goes as the square of the lattice speed, so that must fall as the grid is refined. A cap on
-- tau does that. A steady flow with the incompressible equilibrium has no such error, and can go faster.
local MOST = { steady = { tau = 1, drho = 0.5 }, unsteady = { tau = 0.56, drho = 0.1 } }
local MOST_RATE, MOST_FORCE = 0.25, 0.02 -- In lattice units.
local MOST_FOR_DRIVE = 10 -- The factor by which it may shorten a step. Far more steps would damp the flow's detail.
local TOO_LONG, TOO_SHORT = 1.3, 2 -- A step is changed when it is wrong by such a factor.
local LEAST_STAGE = 1.01 * TOO_LONG
local MOST_STEPS_BETWEEN, MOST_GAIN_BETWEEN = 100, 0.1 -- Surveys. The gain is in lattice speed.

---@param lbm neap.Lbm
---@return neap.LatticePace
function Pace.new(lbm)
  local flow = lbm.flow
  local extremes = lbm.state:max("extremes", function(c)
    local function ends(value) return neap.where(flow.is_solid(c), -math.huge, neap.vec(value, -value)) end
    local nu = relaxation.checked_viscosity(flow, c)
    return { speed = ends(neap.norm(c.u))[1], p = ends(lbm:pressure(c)), nu = ends(nu) }
  end)
  local self = { lbm = lbm, rates = rates(flow), extremes = extremes, guard = guards.watch(lbm) }
  local flux, is_driven = meters.flux(lbm), false
  for _, body in ipairs(flow.moving and flow.moving.list or {}) do
    is_driven = is_driven or not body:can_be_steered()
  end
  self.ringing = (flux or is_driven or flow.geometry.has_bodies and not flow.is_steady) and ringing(lbm) or nil
  self.drive_sound = flux and sound(lbm, flux, self.ringing)
  self.forecast = flux and forecast(lbm, self.ringing)
  local signals = {}
  if is_driven then
    self.body_sound = sound(lbm, meters.energy(lbm), self.ringing)
    self.for_swing, signals = swing(lbm)
  end
  for _, signal in ipairs(self.forecast and self.forecast.signals or {}) do
    table.insert(signals, signal)
  end
  self.for_transients = signals[1] and not (flow.is_steady or lbm.lattice_speed) and transients(lbm, signals) or nil
  self.most_dt, self.guess, self.peak, self.earlier_peak = { bodies = math.huge, drive = math.huge }, flow.speed, 0, 0
  self.chance, self.due, self.interval = math.ceil(neap.max(flow.grid.cells) / LATTICE_SPEED), 0, 1
  return setmetatable(self, Pace)
end

---The longest step that the flow allows.
---@param survey neap.FlowSurvey
---@return number
function Pace:longest(survey)
  local lbm, grid = self.lbm, self.lbm.flow.grid
  local is_steady, dx = lbm.flow.is_steady and not lbm.is_compressible, grid.dx
  local most = MOST[is_steady and "steady" or "unsteady"]
  -- Sound must also outrun the waves that buoyancy and rotation make.
  local waves = is_steady and 0 or max(sqrt(survey.head), survey.rotation * neap.max(grid.size)) / math.pi
  local viscous = min((most.tau - 0.5) / -survey.nu[2], (MOST.steady.tau - 0.5) / survey.nu[1]) * dx ^ 2 / 3
  local head = max(neap.total(survey.p) / lbm.flow.density, survey.outlets)
  local longest = min(
    (lbm.lattice_speed or LATTICE_SPEED) * dx / max(survey.scale, waves),
    lbm.lattice_speed and math.huge or viscous,
    dx * sqrt(most.drho / (3 * head)) / lbm.state.step_share, -- A transient's pressure passes with it.
    sqrt(MOST_FORCE * dx / survey.force),
    MOST_RATE / survey.rate
  )
  local for_drive = min(self.forecast and self.forecast.shorten(longest) or longest, self.most_dt.drive)
  for_drive = max(for_drive, longest / MOST_FOR_DRIVE)
  -- The error at a wall depends on the step, so a great change would jolt the loads. It is made in equal stages.
  local stages = self.dt and neap.hold(math.log(self.dt / for_drive) / math.log(LEAST_STAGE)) // 1 or 0
  if stages > 1 then for_drive = self.dt * (for_drive / self.dt) ^ (1 / stages) end
  longest = min(longest, for_drive, self.most_dt.bodies)
  return neap.hold(self.for_swing and self.for_swing(longest) or longest)
end

---Measures the flow, and what will drive it for a time.
---@param span number
---@return neap.FlowSurvey
function Pace:survey(span)
  local flow = self.lbm.flow
  local found, rate, survey = self.extremes(self.lbm.state), self.rates:measure(), self.lbm.drive:measure(span)
  if found.nu[2] > 0 then relaxation.fail(flow) end
  ---@cast survey neap.FlowSurvey
  self.peak = max(self.peak, found.speed, survey.speed)
  survey.p, survey.nu, survey.rate, survey.scale = found.p, found.nu, max(rate.u, rate.coupling), self:speed()
  self.lbm.state.cell_reynolds = survey.scale * flow.grid.dx / -found.nu[2]
  self.lbm.state.free_inflow = outlets.free_inflow(flow, survey, self.lbm.drive.first_speed)
  return survey
end

---@return number
function Pace:speed() return max(self.guess, self.peak) end

---A guess that is far too high would leave tau so near 1/2 that the lattice's own errors outweigh the viscosity.
---@param speed number What the flow is now expected to reach.
function Pace:drop_guess(speed)
  if self.lbm.lattice_speed or self.guess <= TOO_SHORT * speed then return end
  self.guess = max(speed, self.lbm.flow.speed / Drive.WORST_GUESS)
end

---@param dt number
---@return number dt Shorter, if a transient is near.
function Pace:hurried(dt) return self.for_transients and self.for_transients(dt) or dt end

---@return number time About that of the first four steps, before the flow has been surveyed.
function Pace:first_steps()
  local flow, dx = self.lbm.flow, self.lbm.flow.grid.dx
  local dt = min((self.lbm.lattice_speed or 0.1) * dx / flow.speed, 0.02 * dx ^ 2 / flow.viscosity)
  return 4 * self:hurried(neap.hold(dt))
end

---@return number dt
function Pace:choose()
  local dt = self:hurried(self.dt)
  if self.for_transients then self.lbm.state.step_share = dt / self.dt end
  return dt
end

---@return number dt
function Pace:first()
  local expected = self.lbm.drive:expected_speed()
  if expected > 0 then self:drop_guess(expected) end
  self.dt = self:longest(self:survey(0))
  return self:choose()
end

---Calls for a survey if a body is about to go faster than the units allow for. A jolt is loud at once.
---@param bodies neap.Bodies
function Pace:watch_bodies(bodies)
  local lbm = self.lbm
  local cells = lbm.lattice_speed or LATTICE_SPEED
  local dt = bodies:longest(lbm.dt, cells, true)
  if self.body_sound and neap.hold(bodies.jolted > 0 and lbm.state.step > 2) then self.ringing.hear(true) end
  if dt < lbm.dt then
    self.peak, self.due = max(self.peak, 2 * cells * lbm.flow.grid.dx / dt), 0
  end
end

---Surveys the flow, and changes its own step if that has become wrong.
function Pace:revise()
  local lbm, flow, step = self.lbm, self.lbm.flow, self.lbm.state.step
  local may_lengthen = step >= self.chance and lbm.dt == self.dt
  if may_lengthen then
    if self.peak <= 1.1 * self.earlier_peak then self:drop_guess(self.peak) end
    self.earlier_peak, self.chance = self.peak, step + step // 2
  end
  local steps = flow.acceleration and min(2 * self.interval, MOST_STEPS_BETWEEN) or MOST_STEPS_BETWEEN
  local survey = self:survey(steps * self.dt)
  self.guard(survey)
  if self.body_sound then self.most_dt.bodies = self.body_sound.watch(survey) end
  if self.drive_sound then self.most_dt.drive = self.drive_sound.watch(survey) end
  local dt = self:longest(survey)
  if may_lengthen and dt > TOO_SHORT * self.dt then
    survey = self:survey(steps * dt)
    dt = self:longest(survey)
  elseif dt * TOO_LONG >= self.dt then
    dt = self.dt
  end
  local gain = (survey.force + survey.outlets / neap.min(flow.grid.size)) * dt ^ 2 / flow.grid.dx
  self.interval = neap.hold(math.floor(neap.clamp(MOST_GAIN_BETWEEN / gain, 1, steps)))
  self.due, self.dt = step + self.interval, dt
end

---@return number? dt Nil unless the step must change.
function Pace:review()
  local lbm = self.lbm
  if lbm.flow.moving then self:watch_bodies(lbm.flow.moving) end
  if self.forecast then self.forecast.watch() end
  if lbm.state.step >= self.due or lbm.drive:has_changed() then self:revise() end
  local dt = self:choose()
  return dt ~= lbm.dt and dt or nil
end

---The script has written u or p, perhaps with a speed that the units cannot carry.
function Pace:notice_edit()
  if self.extremes(self.lbm.flow).speed > TOO_LONG * self:speed() then self.due = 0 end
end

---@return number
function Pace:mach() return sqrt(3) * self:speed() / self.lbm.state.speed_unit end

---@return table<string, number>
function Pace:results()
  if self.body_sound then self.body_sound.judge_end(self:speed()) end
  local share = self.drive_sound and self.drive_sound.judge_end(self:speed())
  return { tau = self.lbm.state.lattice_tau, mach = self:mach(), sound = share }
end

---@return string
function Pace:describe()
  local lbm = self.lbm
  local form = "Lattice Boltzmann, %s %s: tau = %.5g, Mach number %.3g, dt = %.4g"
  return form:format(lbm.lattice.name, lbm.collision_name, lbm.state.lattice_tau, self:mach(), lbm.dt)
end

return Pace
