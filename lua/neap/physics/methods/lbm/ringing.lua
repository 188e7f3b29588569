-- Takes sound out of the flow, by setting the density's first two time derivatives to zero (Machenhauer 1977).
-- The lattice's density and velocity differ from an incompressible fluid's by rho' and grad psi, where
--   c^2 lap rho' = d^2 rho / dt^2,   lap psi = -d rho / dt.
-- Samples of the density give those derivatives. The solves ignore obstacles, which only makes them fall short.
-- Without rho' the pressure is right, and the ringing loses half of its energy. Taking out grad psi too ends it, but
-- would set a smoothly changing flow ringing, so that is only for loud sound.
local neap = require "neap"

local where = neap.where

-- Steps between samples. Some errors alternate; and with more, the correction would come late and feed short waves.
local SPACING = 2
-- Crossings between corrections. They vary, or a wave could always be met as its pressure passes zero.
local PAUSE, LOUD_PAUSE = 0.3, 0.03
local GOLDEN = (1 + math.sqrt(5)) / 2
local AT_START = 4 -- Crossings. The first pressure leaves out friction, which a sudden start makes great.

---@class neap.Ringing
---@field hear fun(is_loud: boolean) Asks for it to be damped for the next crossing.
---@field damp fun(): boolean To call before each step. True while it is sampling.

---@param lbm neap.Lbm
---@return neap.Ringing
return function(lbm)
  local flow, lattice = lbm.flow, lbm.lattice
  local phi = flow.p:like { name = "sound", homogeneous = true, precision = neap.arithmetic() }
  local b, first = phi:like { name = "b", boundaries = false }, phi:like { name = "sound", boundaries = false }
  local state = neap.state(lbm.state, { sound_phi = phi, sound_b = b, sound_first = first, sound_weight = 0 })
  local solve = neap.poisson { phi = phi, b = b, solver = "fft", sweeps = 1, imbalance = function() end }
  local function pass(name, fn) return state:kernel(name, fn, { check_rounding = false }) end
  local function in_fluid(c, value) return where(flow.is_solid(c), 0, value) end
  local add = pass("sample_density", function(c)
    return { sound_b = c.sound_b + in_fluid(c, c.sound_weight / c.dx ^ 2 * lattice:moment(c.f)) }
  end)
  local keep = pass("keep_sound", function(c) return { sound_first = c.sound_phi } end)
  local products = state:sum("sound", function(c) return c.sound_phi * neap.vec(c.sound_first, c.sound_phi) end)
  local lower = pass("lower_density", function(c)
    return { f = c.f - in_fluid(c, c.sound_weight * c.sound_phi + c.outlet_drho) * neap.vec(lattice.weights) }
  end)
  local project = pass("project_sound", function(c)
    return { f = c.f - lattice:source(in_fluid(c, c.dx * neap.gradient(c, "sound_phi")), 0 * c.spacing) }
  end)

  ---A jump at a side, or noise, is in only one of two estimates of rho'. So only what they share is taken out.
  local function lower_density()
    local both, second = table.unpack(products(state))
    lower(state, { sound_weight = second > 0 and neap.clamp(both / second, 0, 1) or 0 })
    state.outlet_drho, state.lasting_outflow = 0, 0
  end

  -- Each difference: the weights of its samples, and what follows its solve. The next begins where it ends.
  local bend = 3 / SPACING ^ 2 * neap.vec(1, -2, 1)
  local differences = {
    { weights = bend, use = function() keep(state) end },
    { weights = bend, use = lower_density },
    { weights = neap.vec(1, -1) / SPACING, use = function() project(state) end },
  }
  local ringing, n, taken, rounds, due, units = {}, 1, 0, 0, 0, {}
  local last, last_loud = AT_START * lbm:crossing(), 0

  local function sample()
    if taken == 0 then b:set(0) end
    taken, due = taken + 1, state.step + SPACING
    add(state, { sound_weight = differences[n].weights[taken] })
  end

  local function rest()
    n, taken, rounds = 1, 0, rounds + 1
    due = state.step + (state.step > last_loud and PAUSE or LOUD_PAUSE) * lbm:crossing() * (0.5 + rounds * GOLDEN % 1)
    for _, field in ipairs { phi, b, first } do
      field:discard()
    end
  end

  function ringing.hear(is_loud)
    last = math.max(last, state.step + lbm:crossing())
    if not is_loud then return end
    if state.step > last_loud and taken == 0 then due = state.step end
    last_loud = state.step + lbm:crossing()
  end

  function ringing.damp()
    if taken > 0 and (units.dt ~= lbm.dt or units.edits ~= flow.p.edits) then rest() end -- The density has jumped.
    if taken == 0 and state.step > last or state.step < due then return taken > 0 end
    units.dt, units.edits = lbm.dt, flow.p.edits
    sample()
    if taken < #differences[n].weights then return true end
    solve()
    differences[n].use()
    n, taken = n + 1, 0
    if n <= (state.step <= last_loud and 3 or 2) then
      sample()
    else
      rest()
    end
    return taken > 0
  end

  rest()
  due = lbm:crossing() / 4
  return ringing
end
