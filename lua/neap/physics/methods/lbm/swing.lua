-- Sound must outrun the bodies. If one swings at the frequency w in fluid whose speed of sound is c, its added mass
-- is too great by the share (w l / c)^2, and by far more near a resonance of the domain. The length l is that of its
-- potential flow, l^2 = int phi^2 / int |grad phi|^2 (Rayleigh's quotient). So the step keeps w l / c small.
local Drive = require "neap.physics.methods.lbm.drive"
local neap = require "neap"
local sides = require "neap.physics.flow.sides"

local MOST_PHASE = 0.12 -- w l / c.
local MOST_OF_RESONANCE = 0.5 -- Of the domain's lowest frequency.
local LOOK_STEPS, LOOK_CROSSINGS = 1000, 5 -- The least that paths are followed ahead.
-- Unlike a sine, a transient holds higher frequencies too. But each cell that a body covers jolts its load, the more
-- so in a short step. So those are resolved only for a body that hardly moves meanwhile.
local MOST_OVERTONE = 4

---The velocity of a body's path in one of the six ways, at its furthest point.
---@param flow neap.Flow
---@param body neap.MovingBody
---@param way integer
---@param step_for fun(frequency: number): number
---@return neap.Signal
local function velocity(flow, body, way, step_for)
  local signal = { is_timed = true, peak = neap.hold(flow.speed) / Drive.WORST_GUESS }
  function signal.step_for(frequency)
    local cells = flow.moving.speed * 2 / frequency / flow.grid.dx
    return step_for(neap.clamp(0.5 / cells, 1, MOST_OVERTONE) * frequency)
  end
  local function place(t)
    local is_known, found = pcall(body.path.at, body.path, t) -- A table may end with the run.
    return is_known and neap.hold(found[way] * (way > 3 and body.reach or 1)) or 0 / 0
  end
  function signal.at(t, spacing)
    local found = (place(t + spacing / 4) - place(t)) / (spacing / 4)
    signal.peak = math.max(signal.peak, math.abs(found))
    return found
  end
  return signal
end

---@param lbm neap.Lbm
---@return fun(dt: number): number shorten Suits a step to the bodies. It also keeps `lbm.frequency`.
---@return neap.Signal[] signals Of their paths.
return function(lbm)
  local flow, half_wave, next_look = lbm.flow, 0, 0 -- Of the longest that can stand in the domain.
  for axis, size in ipairs(flow.grid.size) do
    half_wave = math.max(half_wave, flow.grid.periodic[axis] and size / 2 or size)
  end
  local reflects = sides.count(flow.sides, "outlet") > 0 and sides.count(flow.sides, "inlet") == 0
  local resonant = (reflects and 2 or 1) * half_wave / math.pi
  local function step_for(frequency)
    local wavenumber = math.min(MOST_PHASE / math.min(lbm.body_length, resonant), MOST_OF_RESONANCE / resonant)
    return wavenumber * flow.grid.dx / math.sqrt(3) / frequency
  end
  local signals = {}
  for _, body in ipairs(flow.moving.list) do
    local path = body.path
    for way = 1, 6 do
      local is_used = path.moves and way <= flow.grid.dim or path.turns and way > 3 and path.axis[way - 3] ~= 0
      if is_used then table.insert(signals, velocity(flow, body, way, step_for)) end
    end
  end
  local function shorten(dt)
    local t = lbm.state.t
    local function allowed() return math.min(dt, step_for(lbm.frequency)) end
    for _ = 1, t >= next_look and 2 or 0 do -- A step that was far too long may have hidden something.
      local step = allowed()
      local ahead = math.max(t, math.max(LOOK_STEPS, LOOK_CROSSINGS * lbm:crossing()) * step)
      lbm.frequency = math.max(lbm.frequency, flow.moving:frequency(t + ahead, step / 4))
      next_look = t + ahead / 2
      if allowed() > step / 2 then break end
    end
    return allowed()
  end
  return shorten, signals
end
