-- Stable fluids (Stam 1999; for games, Stam 2003), at cell centres. First order, and stable for any step:
--   advect: take the value from where the fluid was;   add the force;   diffuse: solve (1 - viscosity dt lap) u = w;
--   project: solve lap p = density div u / dt, and subtract dt grad p / density.
local diffuse_and_project = require "neap.physics.methods.stam.fourier"
local diffusion = require "neap.physics.methods.stam.diffusion"
local dye = require "neap.physics.methods.stam.dye"
local kernels = require "neap.physics.methods.stam.kernels"
local neap = require "neap"
local operators = require "neap.physics.methods.stam.operators"
local pace = require "neap.physics.methods.stam.pace"
local read_options = require "neap.physics.methods.stam.options"

---@type table<string, fun(u: neap.StamOperators, t: number, dt: number)>
local STEPS = {}

-- The paper's order would advect and diffuse the part of the force that pressure balances, and so stir a layered fluid.
-- Here only the net acceleration is diffused, as in Popinet (2003).
function STEPS.grid(u, t, dt)
  u:advect()
  u:move_bodies(t, dt)
  u:find_acceleration(t + dt / 2)
  neap.set_time(t + dt)
  u:accelerate(1)
  u.diffuse(dt)
  u:accelerate(-1)
  u:project(dt)
  if u.bodies then u.bodies.finish(dt) end
end

function STEPS.grid_paper(u, t, dt)
  u:add_force(t)
  u:advect_forced()
  neap.set_time(t + dt)
  u.diffuse(dt)
  u:project_alone(dt)
end

function STEPS.fourier(u, t, dt)
  u:advect()
  u:add_force(t + dt / 2)
  diffuse_and_project(u.flow, u.state)
end

function STEPS.fourier_paper(u, t)
  u:add_force(t)
  u:advect_forced()
  diffuse_and_project(u.flow, u.state)
end

function STEPS.game(u, t, dt)
  u:add_force(t)
  neap.set_time(t + dt)
  u.diffuse(dt)
  u:project_alone(dt, true)
  u:advect()
  u:project_alone(dt, true)
end
STEPS.game_paper = STEPS.game

---@param flow neap.Flow
---@param defaults table
---@return neap.Solver
return function(flow, defaults)
  local options = read_options(flow, defaults)
  local u, step = operators(flow, options), STEPS[options.version .. (options.is_paper and "_paper" or "")]
  local next_step, carry = pace(flow, options, u.state), dye(flow, options, u)
  local force, longest = kernels.force(flow, u.state), 0
  return {
    carries_scalars = true,
    fixed_step = options.dt ~= nil,
    notes = { ("Stable fluids, %s version, %s form"):format(options.version, options.form) },
    limits = { diffusion.limit(flow, options) },
    load = function(written) u:load(written) end,
    dt = function()
      longest = neap.hold(next_step())
      if u.bodies then longest = u.bodies.longest(longest) end
      return longest
    end,
    step = function(t, dt)
      u:begin(dt, dt / longest)
      step(u, t, dt)
      if carry then carry(t, dt) end
    end,
    force = force,
    torque = force,
  }
end
