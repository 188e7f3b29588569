-- An incompressible flow, stated once in physical units, for any method to run:
--   u_t + u . grad u = -grad p / density + viscosity lap u + force,   div u = 0.
-- docs/flows.md describes it, and the protocol that a method follows.
local deflection = require "neap.physics.bodies.deflection"
local describe = require "neap.physics.flow.describe"
local fluid_pictures = require "neap.physics.flow.fluids.pictures"
local measures = require "neap.physics.flow.measures"
local method = require "neap.physics.flow.method"
local neap = require "neap"
local particles = require "neap.physics.particles"
local probe_sets = require "neap.physics.flow.probe_sets"
local solids = require "neap.physics.flow.solids"
local steady = require "neap.physics.flow.steady"
local transport = require "neap.physics.flow.transport"

local check = neap.check

local KEYS = check.words [[
  grid viscosity les density speed force obstacles u p params stop average_from start after_step series series_every
  results pictures method lbm projection stam scalars reference on_drag averages rest left right bottom top back front
  particles probes fluids surface_tension gravity contact_angle contour
]]
local STEADY_TOLERANCE = 1e-6
-- In these a lattice's fluid crosses about a cell. The number is odd, as some of its errors alternate.
local LATTICE_STEPS_BETWEEN_MEANS = 9

local energy = neap.kind({ fields = { u = neap.vector } }):mean(
  "energy",
  function(c) return { energy = neap.dot(c.u, c.u) / 2 } end
)

---@param flow neap.Flow
---@param spec table
---@return table
local function stopping_rule(flow, spec)
  local stop = spec.stop
  local tolerance = stop.steady == true and STEADY_TOLERANCE or stop.steady
  check.that(not tolerance or check.is_finite(tolerance) and tolerance > 0, "steady", "true, or a tolerance", tolerance)
  local is_steady = tolerance
    and steady(flow, {
      tolerance = tolerance,
      after = spec.average_from,
      has_end = (stop.time or stop.steps) ~= nil,
      is_steered = spec.after_step ~= nil,
    })
  local function when(state) return is_steady and is_steady(state) or stop.when and stop.when(flow) end
  return { time = stop.time, steps = stop.steps, when = (is_steady or stop.when or stop.contact) and when or nil }
end

---Whether a method is like lattice Boltzmann: its steps are fixed and very short, and it has only a centred velocity.
---@param solver neap.Solver
---@return boolean
local function is_lattice(solver) return solver.fixed_step and not (solver.faces or solver.carries_scalars) or false end

---The method's step together with the scalars', to second order. A lattice takes its force at the end of a step, so
---there the scalars go first. Otherwise they move half before and half after.
---@param flow neap.Flow
---@param solver neap.Solver
---@return fun(t: number, dt: number)
local function whole_step(flow, solver)
  local before = is_lattice(solver) and 1 or 0.5
  local carry = flow.scalars[1] and not solver.carries_scalars and transport(flow, solver.faces, before == 1)
  if flow.conditions[1] and not flow.exchange then
    neap.refuse "this method moves scalars in a way of its own, and cannot give them a value or a slope on a body"
  end
  local insulate = flow.moving and flow.moving:insulator()
  return function(t, dt)
    if insulate then insulate() end
    if solver.prepare then solver.prepare(dt) end
    if carry then
      carry(t, before * dt)
      neap.set_time(t)
    end
    solver.step(t, dt)
    neap.set_time(t + dt)
    if carry and before < 1 then
      carry(t + before * dt, (1 - before) * dt)
      neap.set_time(t + dt)
    end
    if flow.exchange then flow.exchange:close(dt) end
  end
end

---@param flow neap.Flow
---@return table
local function default_pictures(flow)
  local pictures = { "u", "p", vorticity = function(c) return measures.vorticity(c, "z") end }
  for n, scalar in ipairs(flow.scalars) do
    table.insert(pictures, n, scalar.name)
  end
  if flow.fluids then table.insert(pictures, 1, "phase") end
  return flow.fluids and flow.grid.dim == 3 and fluid_pictures.in_space(flow, pictures, measures.vorticity) or pictures
end

---@param flow neap.Flow
---@param given any
---@return table<string, neap.State>?
local function make_particles(flow, given)
  local open = {}
  for _, side in ipairs(flow.sides) do
    open[side.name] = side.kind == "inlet" or side.kind == "outlet"
  end
  return particles.make(flow.state, given, { obstacles = flow.geometry }, open, flow.moving and deflection(flow.moving))
end

---Contact is a failure, unless the script's `stop` expects it.
---@param flow neap.Flow
---@param is_expected? boolean
---@return function?
local function end_at_contact(flow, is_expected)
  check.that(is_expected == nil or type(is_expected) == "boolean", "contact", "true or false", is_expected)
  if is_expected and not flow.moving then neap.refuse "`contact` in `stop` needs a moving body" end
  return flow.moving and function()
    local ending = flow.moving.ending
    return ending and (is_expected or ending .. "; if the run is meant to end so, put `contact = true` in its `stop`")
  end or nil
end

---@param spec table
---@return neap.Model
return function(spec)
  check.keys(spec, KEYS, "neap.flow")
  check.keys(spec.stop, { "time", "steps", "steady", "when", "contact" }, "stop")
  for _, key in ipairs { "start", "after_step", "series", "results", "on_drag" } do
    check.that(spec[key] == nil or check.is_callable(spec[key]), key, "a function", spec[key])
  end
  check.that(
    spec.average_from == nil or check.is_finite(spec.average_from) and spec.average_from >= 0,
    "average_from",
    "a time",
    spec.average_from
  )
  local make_solver = method.choose(spec)
  local flow = describe(spec)
  local solver = method.following(flow, make_solver(flow))
  flow.solver = solver
  local step, sets = whole_step(flow, solver), make_particles(flow, spec.particles)
  flow.particles, flow.probe_sets = sets or {}, probe_sets(flow, spec.probes or {})

  local model = neap.model {
    state = flow.state,
    dt = solver.dt,
    particles = sets,
    fixed_step = solver.fixed_step,
    limits = solver.limits,
    notes = solver.notes,
    remedy = solver.remedy,
    stop = stopping_rule(flow, spec),
    must_end = end_at_contact(flow, spec.stop.contact),
    series_every = spec.series_every,
    pictures = spec.pictures or default_pictures(flow),
    reference = spec.reference,
    on_drag = spec.on_drag and function(_, drag) spec.on_drag(flow, drag) end,
    mask = spec.obstacles and "solid",
    distance = spec.obstacles and solids(flow),
    contour = spec.contour == nil and flow.fluids and { of = fluid_pictures.phase(flow), level = 0.5 } or spec.contour,
    start = function()
      if flow.means then flow.means:add(0) end
      if spec.start then spec.start(flow) end
      solver.load()
    end,
    step = function(t, dt)
      step(t, dt)
      particles.move(sets)
      if spec.after_step then spec.after_step(flow, t + dt, dt) end
      local is_due = not is_lattice(solver) or flow.state.step % LATTICE_STEPS_BETWEEN_MEANS == 0
      if flow.means and (is_due or not flow.state.u_mean:has_values()) then flow.means:add(t + dt) end
      if solver.load() then flow.state.vars.is_stirred = true end
    end,
    series = function() return (spec.series or energy)(flow) end,
    results = function(_, series)
      if flow.means and not flow.state.u_mean:has_values() then
        local message = "the run ended at t = %.4g, not past average_from = %g, so there is no u_mean or p_mean"
        neap.note(message, flow.state.t, spec.average_from or 0)
      end
      local report = spec.results or spec.series or energy
      local results = report(flow, type(report) == "function" and series or nil)
      local own = type(solver.results) == "function" and solver.results() or solver.results
      for name, value in pairs(type(results) == "table" and own --[[@as table?]] or {}) do
        results[name] = results[name] or value
      end
      if flow.moving and flow.moving.ending and type(results) == "table" then results.contact = flow.moving.ending end
      return results
    end,
  }
  model.flow = flow
  return model
end
