-- Lattice Boltzmann (Kruger et al. 2017). One pass pulls each population from behind, collides, and stores:
--   f_i(x, t + dt) = collide(f(x - c_i dt, t))_i,   viscosity = (tau - 1/2) dx^2 / (3 dt).
-- u and p are computed from the populations only when something asks for them.
local Pace = require "neap.physics.methods.lbm.pace"
local balance = require "neap.physics.methods.balance"
local bounce_back = require "neap.physics.methods.lbm.obstacles"
local fields = require "neap.physics.methods.lbm.fields"
local guards = require "neap.physics.methods.lbm.guards"
local links = require "neap.physics.methods.lbm.links"
local moving = require "neap.physics.methods.lbm.moving"
local moving_start = require "neap.physics.methods.lbm.moving_start"
local neap = require "neap"
local outlets = require "neap.physics.methods.lbm.outlets"
local relaxation = require "neap.physics.methods.lbm.relaxation"
local setup = require "neap.physics.methods.lbm.setup"

---Half the force before the collision and half after gives Guo's scheme, for any collision.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param f neap.Value The populations that have arrived.
---@return table
local function collide(lbm, c, f)
  local lattice, drho, u, force = lbm.lattice, lbm:moments(c, f)
  local half = lbm:source(drho, force / 2, u)
  local cell = { lattice = lattice, f = f + half, density = 1 + drho, drho = drho, rho = lbm:rho(drho), u = u }
  function cell.equilibrium(even, odd) return lattice:feq(drho, cell.rho, u, even, odd) end
  cell.omega, cell.reynolds, cell.step_share = relaxation.omega(lbm, c, cell), c.cell_reynolds, c.step_share
  return { f = lbm.collision(cell) + half, lattice_force = lbm.stores_force and force or nil }
end

---@param flow neap.Flow
---@param defaults table
---@return neap.Solver
return function(flow, defaults)
  local lbm = setup.configure(flow, defaults)
  local stream_and_collide
  local state = setup.make_state(lbm, function(kind)
    stream_and_collide = kind:kernel("collide", function(c) return collide(lbm, c, links.pull(lbm, c)) end)
  end)
  local populations, pace, let_sound_out = fields(lbm), Pace.new(lbm), outlets.absorber(lbm)
  local obstacles, notes = flow.geometry.has_bodies and bounce_back(lbm, collide) or nil, {}
  local move_bodies = flow.moving and moving(lbm)

  local function step(t, dt)
    local is_sampling = pace.ringing and pace.ringing.damp()
    if let_sound_out and not is_sampling then let_sound_out() end
    populations.defer() -- Lends the memory of u and p to the pass, unless that reads them.
    if move_bodies then move_bodies(t, dt) end
    neap.set_time(t + dt)
    if obstacles then obstacles.collide() end
    stream_and_collide(state)
    if obstacles then obstacles.store() end
    lbm.drive:was_force_set() -- What the scalars have done to it was part of this step.
    populations.defer()
  end

  local function choose_dt()
    if lbm.drive:was_force_set() then populations.amend() end
    local dt = pace:review()
    if dt then populations.rescale(dt) end
    return lbm.dt
  end

  local function load(written)
    if written.p then populations.take_levels() end
    if written.is_start then
      if flow.moving then
        moving_start(lbm, pace)
      else
        balance(flow, { lead = pace:first_steps() })
      end
      populations.start(pace:first())
      lbm.drive:was_force_set()
      notes[1] = pace:describe()
    else
      pace:notice_edit()
      populations.amend()
    end
  end

  return {
    step = step,
    dt = choose_dt,
    fixed_step = true,
    load = load,
    variable_viscosity = true,
    eddy_viscosity = true,
    force = obstacles and obstacles.load,
    torque = obstacles and obstacles.load,
    precision = lbm.storage,
    limits = guards.limits(lbm, obstacles and obstacles.cells),
    remedy = guards.remedy(lbm),
    results = function() return pace:results() end,
    notes = notes,
  }
end
