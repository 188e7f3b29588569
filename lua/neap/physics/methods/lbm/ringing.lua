-- Takes sound out of the flow, by setting the density's first two time derivatives to zero (Machenhauer 1977).
-- The lattice's density and velocity differ from an incompressible fluid's by rho' and grad psi, where
--   c^2 lap rho' = d^2 rho / dt^2,   lap psi = -d rho / dt.
-- Five samples of the density give those derivatives. The solves ignore obstacles, which only makes them fall short.
-- Without rho' the pressure is right, and the ringing loses half of its energy. Taking out grad psi too ends it, but
-- would set a smoothly changing flow ringing, so that is only for loud sound.
local neap = require "neap"

local where = neap.where

local SAMPLES, SPACINGS_IN_CROSSING = 5, 100
local PAUSE = 0.3 -- In crossings. It varies, or a wave could always be met as its pressure passes zero.
local GOLDEN = (1 + math.sqrt(5)) / 2
local SCRATCH = { "sound_older", "sound_old", "sound_rate", "sound_source", "sound_first", "sound_phi" }

---@class neap.Ringing
---@field hear fun(is_loud: boolean) Asks for it to be damped for the next crossing.
---@field damp fun(): boolean To call before each step. True while it is sampling.

---@param lbm neap.Lbm
---@return neap.Ringing
return function(lbm)
  local flow, lattice, scalar = lbm.flow, lbm.lattice, neap.scalar { precision = neap.arithmetic() }
  local spacing = 2 * math.ceil(lbm:crossing() / SPACINGS_IN_CROSSING / 2) -- Even, as some errors alternate.
  local own = { sound_share = 0 } ---@type table
  for _, name in ipairs(SCRATCH) do
    own[name] = scalar
  end
  own.sound_phi = flow.p:like { name = "sound", homogeneous = true, precision = neap.arithmetic() }
  local state = neap.state(lbm.state, own)
  local function pass(name, fn) return state:kernel(name, fn, { check_rounding = false }):bind(state) end
  local function discard()
    for _, name in ipairs(SCRATCH) do
      state[name]:discard()
    end
  end
  local phi, b = state.sound_phi, state.sound_source
  local solve = neap.poisson { phi = phi, b = b, solver = "fft", sweeps = 1, imbalance = function() end }
  local sample = pass("sample_density", function(c)
    local drho = where(flow.is_solid(c), 0, lattice:moment(c.f))
    local rise, earlier = drho - c.sound_old, c.sound_old - c.sound_older
    return {
      sound_older = c.sound_old,
      sound_old = drho,
      sound_first = c.sound_phi,
      sound_rate = -neap.limiters.minmod(rise, earlier) / (spacing * c.dx ^ 2),
      sound_source = 3 * (rise - earlier) / (spacing * c.dx) ^ 2,
    }
  end)
  local products = state:sum("sound", function(c) return c.sound_phi * neap.vec(c.sound_first, c.sound_phi) end)
  local lower = pass("lower_density", function(c)
    local drho = where(flow.is_solid(c), 0, c.sound_share * c.sound_phi + c.outlet_drho)
    return { f = c.f - drho * neap.vec(lattice.weights), sound_source = c.sound_rate }
  end)
  local project = pass("project_sound", function(c)
    local u = where(flow.is_solid(c), 0, c.dx * neap.gradient(c, "sound_phi"))
    return { f = c.f - lattice:source(u, 0 * u) }
  end)
  local ringing, taken, rounds, due, sampled_dt = {}, 0, 0, spacing, 0
  local last, last_loud = flow.moving and 2 * lbm:crossing() or 0, 0 -- A body may start suddenly.
  discard()

  local function remove()
    -- A jump at a side, or noise, is in only one of the two estimates of rho'.
    local both, second = table.unpack(products(state))
    state.sound_share = neap.hold(second > 0 and neap.clamp(both / second, 0, 1) or 0)
    lower()
    state.outlet_drho, state.lasting_outflow = 0, 0
    if state.step <= last_loud then
      solve()
      project()
    end
    discard()
  end

  function ringing.hear(is_loud)
    last = math.max(last, state.step + lbm:crossing())
    if is_loud then last_loud = state.step + lbm:crossing() end
  end

  function ringing.damp()
    if taken == 0 and state.step > last or state.step < due then return taken > 0 end
    if taken == 0 or lbm.dt ~= sampled_dt then
      taken, sampled_dt = 0, lbm.dt
      for _, name in ipairs { "sound_older", "sound_old", "sound_phi" } do
        state[name]:set(0)
      end
    end
    sample()
    taken, due = taken + 1, state.step + spacing
    if taken == 3 or taken == SAMPLES then solve() end
    if taken < SAMPLES then return true end
    remove()
    taken, rounds = 0, rounds + 1
    if state.step > last_loud then due = state.step + PAUSE * lbm:crossing() * (0.5 + rounds * GOLDEN % 1) end
    return false
  end

  return ringing
end
