-- Sound must outrun the bodies. If one swings at the frequency w in fluid whose speed of sound is c, its added mass
-- is too great by the share (w l / c)^2, and by far more near a resonance of the domain. The length l is that of its
-- potential flow, l^2 = int phi^2 / int |grad phi|^2 (Rayleigh's quotient). So the step keeps w l / c small.
-- The same share is that of sound in the energy of the flow's changes, int (dp / rho c)^2 / int |du|^2, and that is
-- measured. It shortens the step further where friction adds to the pressure, and stops what no step can mend.
local neap = require "neap"
local sides = require "neap.physics.flow.sides"

local where, vec = neap.where, neap.vec

---@class neap.BodySound
---@field lbm neap.Lbm
---@field bodies neap.Bodies
---@field changes function Since `remember`.
---@field remember function
---@field frequency number The greatest so far.
---@field next_look number A time.
---@field last? { step: integer, sound: number, flow: number, share: number } Sums of energy, which forget.
---@field window { step: integer, sound: number, flow: number } The present span of some crossings.
---@field shares number[] Of the latest windows, for as long as they have been too great.
---@field stretch number By which the step has been shortened beyond the theory's.
local BodySound = neap.class "sound of moving bodies"

local MOST_PHASE = 0.12 -- w l / c.
local MOST_OF_RESONANCE = 0.5 -- Of the domain's lowest frequency.
local LOOK_STEPS, LOOK_CROSSINGS = 1000, 5 -- The least that paths are followed ahead.
local MOST_LEFT, AIM, MOST_STRETCH = 0.05, 0.02, 4 -- A greater share shortens the step, by at most that factor.
local MOST_SHARE = 0.1
local CROSSINGS, WINDOWS, FADING = 5, 4, 0.6 -- A greater share must fade by that factor within so many windows.
local FORGETTING = 0.5 -- In each crossing.
local LEAST_CHANGE = 0.1 -- Of the energy of the fluid that the bodies displace. Less is the grid's noise.
local IN_SOLID = 1e30

---@param lbm neap.Lbm
---@return neap.BodySound?
function BodySound.new(lbm)
  local flow, is_driven = lbm.flow, false
  for _, body in ipairs(flow.moving and flow.moving.list or {}) do
    is_driven = is_driven or not body:can_be_steered()
  end
  if not is_driven then return nil end
  local surveyed = neap.components(flow.grid.dim + 1) { precision = "f32" }
  local state = neap.state(lbm.state, { surveyed_flow = surveyed, flow_density = flow.density })
  local function present(c)
    return vec(c.dim + 1, function(n) return n > 1 and c.u[n - 1] or (c.p - c.ambient) / c.flow_density end)
  end
  local remember = state:kernel("remember_flow", function(c)
    return { surveyed_flow = where(flow.is_solid(c), IN_SOLID, present(c)) }
  end, { check_rounding = false })
  local changes = state:sum("flow_changes", function(c)
    local change, was_solid = present(c) - c.surveyed_flow, neap.gt(c.surveyed_flow[1], IN_SOLID / 2)
    local speed_squared = neap.total(vec(c.dim, function(axis) return change[axis + 1] ^ 2 end))
    return where(neap.any(flow.is_solid(c), was_solid), 0, vec(1, change[1], change[1] ^ 2, speed_squared))
  end)
  local self = { lbm = lbm, bodies = flow.moving, frequency = 0, next_look = 0, shares = {}, stretch = 1 }
  self.window = { step = 0, sound = 0, flow = 0 }
  self.remember, self.changes = remember:bind(state), changes:bind(state)
  return setmetatable(self, BodySound)
end

---@param flow neap.Flow
---@return number length Half of the longest wave that can stand in the domain.
local function half_wave(flow)
  local grid, longest = flow.grid, 0
  for axis, size in ipairs(grid.size) do
    longest = math.max(longest, grid.periodic[axis] and size / 2 or size)
  end
  local reflects = sides.count(flow.sides, "outlet") > 0 and sides.count(flow.sides, "inlet") == 0
  return reflects and 2 * longest or longest
end

---@param dt number What the rest of the flow allows.
---@return number dt
function BodySound:longest(dt)
  local flow, t = self.lbm.flow, self.lbm.state.t
  local resonant = half_wave(flow) / math.pi
  local wavenumber = math.min(MOST_PHASE / math.min(self.lbm.body_length, resonant), MOST_OF_RESONANCE / resonant)
  local phase = wavenumber * flow.grid.dx / (math.sqrt(3) * self.stretch) -- In a step.
  local function allowed() return math.min(dt, phase / self.frequency) end
  for _ = 1, t >= self.next_look and 2 or 0 do -- A step that was far too long may have hidden something.
    local step = allowed()
    local ahead = math.max(t, math.max(LOOK_STEPS, LOOK_CROSSINGS * self.lbm:crossing()) * step)
    self.frequency = math.max(self.frequency, self.bodies:frequency(t + ahead, step / 4))
    self.next_look = t + ahead / 2
    if allowed() > step / 2 then break end
  end
  return allowed()
end

---@param speed number The flow's scale.
---@return { step: integer, sound: number, flow: number, share: number }
function BodySound:measure(speed)
  local lbm, bodies, last, volume = self.lbm, self.bodies, self.last, 0
  local step = lbm.state.step
  if not last then return { step = step, sound = 0, flow = 0, share = 0 } end
  local cells, sum, squares, speeds = table.unpack(self.changes())
  local kept = math.exp(-FORGETTING * (step - last.step) / self.lbm:crossing())
  local sound = kept * last.sound + 3 * (squares - sum ^ 2 / cells) / lbm.state.speed_unit ^ 2
  for _, body in ipairs(bodies.list) do
    volume = volume + body.form.volume / lbm.flow.grid.cell_volume
  end
  local least = LEAST_CHANGE * volume * math.max(bodies.speed, bodies.fastest, speed / 10) ^ 2
  local moved = math.max(kept * last.flow + speeds + (1 - kept) * least, least)
  return { step = step, sound = sound, flow = moved, share = sound / moved }
end

---@param share number
function BodySound:fail(share)
  neap.fail(
    "at t = %.4g sound spoils the loads on the moving bodies: the changes in the flow hold %.0f%% as much energy in "
      .. "sound as in motion. The lattice's sound takes %.3g to cross the domain, which is too slow for what drives "
      .. "this flow. Start and stop the bodies smoothly, or use method=projection",
    self.lbm.state.t,
    100 * share,
    self.lbm:crossing() * self.lbm.dt
  )
end

---Shortens the step if sound lasts, and stops the run if that has not mended it.
---@param speed number
function BodySound:watch(speed)
  local now, window = self:measure(speed), self.window
  self.last, window.sound, window.flow = now, window.sound + now.sound, window.flow + now.flow
  self.remember()
  if now.step < window.step + CROSSINGS * self.lbm:crossing() then return end
  local share, shares = window.sound / window.flow, self.shares
  self.window = { step = now.step, sound = 0, flow = 0 }
  if share > MOST_LEFT and self.frequency > 0 and self.stretch < MOST_STRETCH then
    self.stretch, self.shares = math.min(self.stretch * math.sqrt(share / AIM), MOST_STRETCH), {}
    now.sound, now.flow = 0, 0
  elseif share > MOST_SHARE then
    table.insert(shares, share)
    if #shares >= WINDOWS and share > FADING * shares[#shares - WINDOWS + 1] then self:fail(share) end
  else
    self.shares = {}
  end
end

---Ringing may fade, but not after the run has ended in it. A contact has a message of its own, and until sound has
---crossed the domain and come back, nothing rings.
---@param speed number
function BodySound:judge_end(speed)
  if self.bodies.ending or self.lbm.state.step < 2 * self.lbm:crossing() then return end
  local share = self:measure(speed).share
  if share > MOST_SHARE then self:fail(share) end
end

return BodySound
