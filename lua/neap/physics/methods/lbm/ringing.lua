-- Takes sound out of the flow, by setting the density's first two time derivatives to zero (Machenhauer 1977).
-- The lattice's density and velocity differ from an incompressible fluid's by rho' and grad psi, where
--   c^2 lap rho' = d^2 rho / dt^2,   lap psi = -d rho / dt.
-- Samples of the density give those derivatives. The solves ignore obstacles, which only makes them fall short.
-- Without rho' the pressure is right, and the ringing loses half of its energy. Taking out grad psi too ends it, but
-- is a blow to every obstacle. So that is only for loud sound: a body's, or a side's before it has spread. A jump also
-- leaves momentum that alternates from cell to cell and from step to step. No collision damps that, so it goes too.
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
  local state = neap.state(lbm.state, {
    sound_phi = phi,
    sound_b = b,
    sound_first = first,
    sound_alternating = neap.vector { precision = neap.arithmetic() },
    sound_weight = 0,
  })
  local alternating = state.sound_alternating
  local solve = neap.poisson { phi = phi, b = b, solver = "fft", sweeps = 1, imbalance = function() end }
  local function pass(name, fn) return state:kernel(name, fn, { check_rounding = false }) end
  local function in_fluid(c, value) return where(flow.is_solid(c), 0, value) end
  local add_density = pass("sample_density", function(c)
    return { sound_b = c.sound_b + in_fluid(c, c.sound_weight / c.dx ^ 2 * lattice:moment(c.f)) }
  end)
  local keep = pass("keep_sound", function(c) return { sound_first = c.sound_phi } end)
  local products = state:sum("sound", function(c) return c.sound_phi * neap.vec(c.sound_first, c.sound_phi) end)
  local lower = pass("lower_density", function(c)
    return { f = c.f - in_fluid(c, c.sound_weight * c.sound_phi + c.outlet_drho) * neap.vec(lattice.weights) }
  end)
  local function slowed(c, by) return { f = c.f - lattice:source(in_fluid(c, by), 0 * c.spacing) } end
  local function half_slope(c) return c.dx / 2 * neap.gradient(c, "sound_phi") end
  local project_half = pass("project_sound", function(c) return slowed(c, half_slope(c)) end)
  local add_momentum = pass("sample_momentum", function(c)
    return { sound_alternating = c.sound_alternating + c.sound_weight * select(2, lattice:moments(c.f)) }
  end)
  local calm = pass("calm_momentum", function(c) return slowed(c, c.sound_alternating) end)

  ---A jump at a side, or noise, is in only one of two estimates of rho'. So only what they share is taken out.
  local function lower_density()
    local both, second = table.unpack(products(state))
    lower(state, { sound_weight = second > 0 and neap.clamp(both / second, 0, 1) or 0 })
    state.outlet_drho, state.lasting_outflow = 0, 0
  end

  -- A round is a list of tasks, each so many steps after the last.
  local tasks = {}
  local function after(steps, task) table.insert(tasks, { steps = steps, run = task }) end
  local function difference(sum, add, spacing, weights)
    after(0, function() sum:set(0) end)
    for n, weight in ipairs(weights) do
      after(n > 1 and spacing or 0, function() add(state, { sound_weight = weight }) end)
    end
  end
  local function solve_for(weights)
    difference(b, add_density, SPACING, weights)
    after(0, function() solve() end)
  end
  local bend = 3 / SPACING ^ 2 * neap.vec(1, -2, 1)
  solve_for(bend)
  after(0, function() keep(state) end)
  solve_for(bend)
  after(0, lower_density)
  local quiet_tasks = #tasks
  solve_for(neap.vec(1, -1) / SPACING)
  after(0, function() project_half(state) end) -- All at once, it would leave the stress at a wall alternating.
  after(1, function() project_half(state) end)
  difference(alternating, add_momentum, 1, neap.vec(1, -2, 1) / 4)
  after(0, function() calm(state) end)

  local ringing, done, rounds, due, units = {}, 0, 0, 0, {}
  local last, last_loud = AT_START * lbm:crossing(), 0

  local function rest()
    done, rounds = 0, rounds + 1
    due = state.step + (state.step > last_loud and PAUSE or LOUD_PAUSE) * lbm:crossing() * (0.5 + rounds * GOLDEN % 1)
    for _, field in ipairs { phi, b, first, alternating } do
      field:discard()
    end
  end

  function ringing.hear(is_loud)
    last = math.max(last, state.step + lbm:crossing())
    if not is_loud then return end
    if state.step > last_loud then
      done, due = 0, state.step
    end
    last_loud = state.step + lbm:crossing()
  end

  function ringing.damp()
    if done > 0 and (units.dt ~= lbm.dt or units.edits ~= flow.p.edits) then rest() end -- The density has jumped.
    if done == 0 and state.step > last or state.step < due then return done > 0 end
    units.dt, units.edits = lbm.dt, flow.p.edits
    repeat
      done = done + 1
      tasks[done].run()
      if done == #tasks or done == quiet_tasks and state.step > last_loud then
        rest()
        return false
      end
      due = state.step + tasks[done + 1].steps
    until due > state.step
    return true
  end

  rest()
  due = lbm:crossing() / 4
  return ringing
end
