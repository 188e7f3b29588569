-- Turns the flow's u and p into populations, and back.
local neap = require "neap"
local relaxation = require "neap.physics.methods.lbm.relaxation"
local sides = require "neap.physics.flow.sides"

local where = neap.where

-- Added to the first density. Ahead of a wave in fluid at rest, f32 would otherwise fill with subnormal numbers,
-- which are very slow.
local FLOOR = { f64 = 0, f32 = 2 ^ -26, f16 = 0 }
local LEAST_LEFT = 0.2 -- The 1 - tau below which the stress is not taken from the populations alone.

---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value drho
---@return neap.Value u
local function in_lattice_units(lbm, c) return (lbm:pressure(c) - c.ambient) / c.pressure_unit, c.u / c.speed_unit end

---The populations that a collision leaves for a velocity's gradient, over 1 - tau.
---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value
local function strain(lbm, c)
  local function slope(axis) return (c:along(axis, 1).u - c:along(axis, -1).u) / (6 * c.speed_unit) end
  local rows = {}
  for a = 1, c.dim do
    rows[a] = slope(a) + neap.vec(c.dim, function(b) return slope(b)[a] end)
  end
  return lbm.lattice:from_stress(rows)
end

---@param lbm neap.Lbm
---@param c neap.Cell
---@param non_equilibrium neap.Value
---@return table
local function populate(lbm, c, non_equilibrium)
  local force, drho, u = lbm:force(c), in_lattice_units(lbm, c)
  local f = lbm:feq(drho, u) + non_equilibrium + lbm:source(drho, force / 2, u)
  return { f = where(lbm.flow.is_solid(c), 0, f), lattice_force = lbm.stores_force and force or nil }
end

---What a collision left out of equilibrium goes as (1 - tau) dt, so it is scaled to the new step (Dupuis and Chopard
---2003). Differences of u are too rough beside a wall, so they only serve where tau was near 1 and left none.
---@param lbm neap.Lbm
---@param c neap.Cell In the new units, but for its populations.
---@return neap.Value
local function rescaled(lbm, c)
  local ratio, tau = c.step_ratio, relaxation.tau(lbm.flow, c)
  local drho, momentum = lbm.lattice:moments(c.f)
  local force = lbm.stores_force and c.lattice_force or lbm:force(c) / ratio ^ 2
  local u = momentum / lbm:rho(drho) - force / 2
  local left = c.f - lbm:feq(drho, u) - lbm:source(drho, force / 2, u)
  local before, after = 0.5 - (tau - 0.5) / ratio, 1 - tau
  local gain = after * before / neap.max(before ^ 2, LEAST_LEFT ^ 2)
  return gain * ratio * left + (after - gain * before) * strain(lbm, c)
end

---@param lbm neap.Lbm
---@return table<string, function>
local function make_kernels(lbm)
  local kind, is_solid = lbm.state.kind, lbm.flow.is_solid
  return {
    -- Without the viscous stress, the flow would go on with an error of first order.
    populate = kind:kernel("populate", function(c)
      return populate(lbm, c, (1 - relaxation.tau(lbm.flow, c)) * strain(lbm, c))
    end),
    rescale = kind:kernel("rescale", function(c) return populate(lbm, c, rescaled(lbm, c)) end),
    amend = kind:kernel("amend", function(c)
      local drho, u = in_lattice_units(lbm, c)
      local force = lbm:force(c)
      local change = lbm:feq(drho + c.level, u) - lbm:feq(lbm:fluid(c))
      if not lbm.stores_force then return { f = c.f + change } end
      return { f = c.f + change + lbm:source(drho, (force - c.lattice_force) / 2, u), lattice_force = force }
    end),
    observe = kind:kernel("observe", function(c)
      local drho, u = lbm:fluid(c)
      return { u = c.speed_unit * u, p = where(is_solid(c), 0, c.ambient + c.pressure_unit * (drho - c.level)) }
    end),
    mass = kind:sum("mass", function(c) return { drho = (lbm:fluid(c)), cells = where(is_solid(c), 0, 1) } end),
    pressure = kind:sum("pressure", function(c)
      return { p = where(is_solid(c), 0, lbm:pressure(c)), cells = where(is_solid(c), 0, 1) }
    end),
    levels = lbm.flow.chambers.numbers and kind:kernel("chamber_levels", function(c)
      return { chamber_level = c.main_level + (c.p - c.chamber_level) }
    end),
  }
end

---@param lbm neap.Lbm
---@return { start: fun(dt: number), rescale: fun(dt: number), amend: fun(), take_levels: fun(), defer: fun() }
return function(lbm)
  local flow, state, kernels = lbm.flow, lbm.state, make_kernels(lbm)
  local observed, populations = { flow.u, flow.p }, {}
  -- Inlets, and interpolation at obstacles, leak a little mass. With no outlet to fix the pressure, its mean is held.
  local leaks = flow.moving or flow.geometry.has_bodies and lbm.interpolates or sides.count(flow.sides, "inlet") > 0
  local drifts = leaks and sides.count(flow.sides, "outlet") == 0
  local chambers, main_level = flow.chambers, neap.parameter(0)
  local keep_levels = chambers.numbers and chambers:keeper(flow.p, state.chamber_level)
  local flatten = chambers.numbers and chambers:keeper(state.chamber_level, main_level)

  local function observe()
    local totals = drifts and kernels.mass(state)
    state.level = totals and totals.drho / totals.cells or 0
    kernels.observe(state)
    if keep_levels then keep_levels() end
  end

  function populations.take_levels()
    if not flatten then return end
    state.main_level = flow.gauge()
    main_level:set(state.main_level)
    state.chamber_level:set(flow.p)
    flatten()
    kernels.levels(state)
  end

  function populations.defer() neap.defer(observed, observe) end

  ---@param dt number
  local function set_units(dt)
    local dx = flow.grid.dx
    local pressure_unit = flow.density * (dx / dt) ^ 2 / 3
    lbm.dt, state.speed_unit, state.lattice_tau = dt, dx / dt, 0.5 + 3 * flow.viscosity * dt / dx ^ 2
    state.outlet_drho = state.outlet_drho * state.pressure_unit / pressure_unit
    state.pressure_unit, state.level = pressure_unit, 0
  end

  function populations.start(dt)
    set_units(dt)
    -- Only differences in pressure matter, so the density starts near 1 whatever the gauge.
    local totals = kernels.pressure(state)
    state.ambient = totals.p / totals.cells - FLOOR[lbm.storage] * state.pressure_unit
    kernels.populate(state)
    populations.defer()
  end

  ---Puts the populations in the units of another step.
  function populations.rescale(dt)
    kernels.pressure(state) -- Reading p brings it and u up to date, in the old units.
    state.step_ratio = dt / lbm.dt
    set_units(dt)
    kernels.rescale(state)
    populations.defer()
  end

  ---Changes the equilibrium to that of the flow's u and p, and the force to the present one, and keeps the rest.
  function populations.amend()
    kernels.amend(state)
    populations.defer()
  end

  return populations
end
