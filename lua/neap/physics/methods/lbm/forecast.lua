-- Looks ahead at what drives the fluid across each side, so that sound is forestalled.
-- If that oscillates at the frequency w, and sound crosses the domain in the time T, the flux differs along the domain
-- by the share (w T)^2 / 2. So the step keeps w T small. If it jumps, or an inlet's velocity turns a corner, the sound
-- is taken out as it leaves the side, before it has changed the flow elsewhere.
local Drive = require "neap.physics.methods.lbm.drive"
local Ramp = require "neap.physics.methods.lbm.ramps"
local neap = require "neap"
local reads_of = require "neap.physics.flow.reads"

local MOST_PHASE = 0.12 -- w T.
local LOOK_CROSSINGS, SAMPLES = 50, 24
local USUAL = 18 -- The rank of the sample that counts, so that one jump or ramp does not shorten every step.
local RIPPLE = 0.8 -- Of w for the pressure, which may be a little further off than the flux.
local MOST_RIPPLE = 10 * MOST_PHASE
local UNEVEN = (1 + math.sqrt(5)) / 2 -- Keeps samples out of step with any period.
local LEAST_JUMP, LOOK_STEPS = 0.03, 128 -- A jump is in one step, as a share of the greatest value.

---@class neap.Forecast
---@field shorten fun(dt: number): number A step that suits the drive.
---@field watch fun() To call before each step.
---@field signals neap.Signal[] Those that may have transients.

---@class neap.Signal The mean of something over a side, or a body's velocity.
---@field kind? "flux"|"rate"|"push"|"level" An inlet's velocity, or its rate; the acceleration by a pressure or a
---force; or the same for the first outlet's pressure, which the whole fluid must follow.
---@field at fun(t: number, spacing?: number): number
---@field step_for fun(frequency: number): number The longest step that suits it.
---@field is_timed? boolean It follows the clock.
---@field is_set? boolean It reads a parameter.
---@field ripple? number The frequency of a lasting one, which is treated as a transient.
---@field ramp? neap.Ramp
---@field peak number The greatest size yet seen, or the least that could matter.
---@field last? number At the last look for a jump.
---@field jump? integer The step after which it next jumps.

---@param flow neap.Flow
---@param step_for fun(frequency: number): number
---@return neap.Signal[]
local function find_signals(flow, step_for)
  local signals, first_outlet, slow = {}, nil, neap.hold(flow.speed) / Drive.WORST_GUESS
  local length = neap.max(flow.grid.size)
  local function add(kind, side, value)
    local mean = flow.kind:mean("drive_on_side", function(c) return neap.where(flow.is_solid(c), 0, value(c)) end)
    local signal = { kind = kind, step_for = step_for, peak = kind == "flux" and slow or slow ^ 2 / length }
    local reads = reads_of(flow, value)
    signal.is_timed, signal.is_set = reads.time, next(reads.parameter) ~= nil
    local gauge = kind == "level" and neap.hold(mean(flow, { region = side.layer })) or 0
    function signal.at(t)
      local now = flow.state.t
      neap.set_time(t)
      local found = neap.hold(mean(flow, { region = side.layer })) - gauge
      neap.set_time(now)
      signal.peak = math.max(signal.peak, math.abs(found))
      return found
    end
    table.insert(signals, signal)
  end
  for _, side in ipairs(flow.sides) do
    if side.kind == "inlet" then
      local function flux(c) return side.velocity(side:face(c))[side.axis] end
      add("flux", side, flux)
      add("rate", side, function(c) return neap.partial(flux(c), c.t) end)
    elseif side.kind == "outlet" and first_outlet then
      local function drop(face) return (side.pressure(face) - first_outlet.pressure(face)) / length end
      add("push", side, function(c) return drop(side:face(c)) / flow.density end)
    elseif side.kind == "outlet" then
      add("level", side, function(c) return side.pressure(side:face(c)) / length / flow.density end)
      first_outlet = side
    end
    if flow.acceleration then add("push", side, function(c) return flow.acceleration(c)[side.axis] end) end
  end
  return signals
end

---From w^2 = |s''| / max |s|, for the flux. But a slight ripple on a stream may still make most of its pressure, which
---goes as s'. So the signal's `ripple` gets w = |s''| / |s'|, where s' is taken as at least one that matters.
---@param signal neap.Signal
---@param t number
---@param crossing number
---@param flow neap.Flow
---@return number frequency In radians, over the time to come.
local function frequency_of(signal, t, crossing, flow)
  local bends, rises, h = {}, {}, crossing / 2
  for n = 1, SAMPLES do
    local from = t + (n - 1 + n * UNEVEN % 1) * LOOK_CROSSINGS * crossing / SAMPLES
    local first, middle, last = signal.at(from), signal.at(from + h), signal.at(from + 2 * h)
    bends[n], rises[n] = math.abs(first - 2 * middle + last), math.abs(last - middle)
  end
  table.sort(bends)
  table.sort(rises)
  local rise = math.max(rises[USUAL], Ramp.least_rate(signal, flow) * h)
  signal.ripple = signal.kind == "flux" and math.min(RIPPLE * bends[USUAL] / rise / h, MOST_RIPPLE / crossing) or nil
  return math.sqrt(bends[USUAL] / signal.peak) / h
end

---@param signal neap.Signal
---@param t number
---@param dt number
---@return integer? steps Until it has jumped, if that is within LOOK_STEPS.
local function next_jump(signal, t, dt)
  local function between(from, before, to, after)
    if math.abs(after - before) <= LEAST_JUMP * signal.peak then return nil end
    if to == from + 1 then return to end
    local middle = (from + to) // 2
    local value = signal.at(t + middle * dt)
    return between(from, before, middle, value) or between(middle, value, to, after)
  end
  return between(0, signal.last, LOOK_STEPS, signal.at(t + LOOK_STEPS * dt))
end

---@param lbm neap.Lbm
---@param ringing neap.Ringing
---@return neap.Forecast
return function(lbm, ringing)
  local function step_for(frequency) return MOST_PHASE / frequency / lbm:crossing() end
  local forecast, state, signals = { signals = {} }, lbm.state, find_signals(lbm.flow, step_for)
  local frequency, next_look, looked, parameters = 0, 0, { step = -math.huge }, {}
  for _, signal in ipairs(signals) do
    if signal.kind ~= "rate" then
      signal.ramp = signal.is_set and Ramp.new(lbm, signal) or nil
      if signal.is_timed or signal.ramp then table.insert(forecast.signals, signal) end
    end
  end

  function forecast.shorten(dt)
    if lbm.drive.reads.time and state.t >= next_look then
      local crossing = neap.hold(lbm:crossing() * dt)
      frequency, next_look = 0, state.t + LOOK_CROSSINGS * crossing / 2
      for _, signal in ipairs(signals) do
        local found = frequency_of(signal, state.t, crossing, lbm.flow) -- That also finds its peak.
        if signal.kind == "flux" or signal.kind == "push" then frequency = math.max(frequency, found) end
      end
    end
    return lbm.lattice_speed and dt or math.min(dt, step_for(frequency))
  end

  -- A jump that follows the clock is foreseen. One in a parameter is seen before the step that it acts in.
  function forecast.watch()
    local step, was_set = state.step, false
    for name in next, lbm.drive.parameters do
      parameters[name], was_set = state[name], was_set or state[name] ~= parameters[name]
    end
    local is_stale = was_set or looked.dt ~= lbm.dt or step >= looked.step + LOOK_STEPS
    if is_stale then looked = { step = step, dt = lbm.dt } end
    for _, signal in ipairs(signals) do
      local has_jumped = signal.jump == step
      if has_jumped then ringing.hear(true) end
      if is_stale or has_jumped then
        local last = signal.last
        signal.last = signal.at(state.t)
        local steps = next_jump(signal, state.t, lbm.dt)
        if was_set and last and math.abs(signal.last - last) > LEAST_JUMP * signal.peak then steps = 1 end
        signal.jump = steps and step + steps
      end
      if signal.ramp and signal.ramp:follow(was_set) then ringing.hear(true) end
    end
  end

  return forecast
end
