-- An incompressible flow, stated once in physical units, for any method to run:
--   u_t + u . grad u = -grad p / density + viscosity lap u + force,   div u = 0.
-- docs/flows.md describes it, and the protocol that a method follows.
local measures = require "neap.flow.measures"
local neap = require "neap"
local obstacles = require "neap.flow.obstacles"
local scalars = require "neap.flow.scalars"
local sides = require "neap.flow.sides"
local steady = require "neap.flow.steady"
local transport = require "neap.flow.transport"

local check = neap.check

---@class neap.Solver
---@field dt number|function
---@field step fun(t: number, dt: number)
---@field force fun(body: neap.Body): neap.Value
---@field fixed_step? boolean
---@field precision? string The least that it stores the flow in.
---@field limits? neap.Limit[]
---@field notes? string[]
---@field remedy? string
---@field results? table|function
---@field prepare? fun(dt: number) Makes `faces` ready for a step.
---@field faces? { u: neap.Field, open?: neap.Field } The velocity that carries scalars.
---@field carries_scalars? boolean

---@class neap.Flow
---@field grid neap.Grid
---@field kind neap.Kind
---@field state neap.State
---@field params table<string, neap.Parameter>
---@field u neap.Field
---@field p neap.Field
---@field viscosity number
---@field density number
---@field speed number The largest that is expected.
---@field width number The domain's least, between walls if it has any.
---@field sides neap.Side[]
---@field acceleration fun(c: any): neap.Value|false
---@field bodies neap.Body[]
---@field distance neap.Field|false From the nearest obstacle.
---@field nearest neap.Field|false The number of that obstacle.
---@field is_solid fun(c: any): neap.Value
---@field scalars neap.Scalar[]
---@field extend fun(self, own: table): neap.Kind, neap.State
---@field is_steady boolean The model looks for a steady state.
---@field solver neap.Solver
local Flow = { __name = "flow", __neap = true, __index = check.strict_index("property of a flow:", measures.methods) }

local METHODS = {}
for _, name in ipairs { "lbm", "projection", "stam" } do
  METHODS[name] = function(...) return require("neap.methods." .. name)(...) end
end
local SOLVER_KEYS = {
  "dt",
  "step",
  "force",
  "fixed_step",
  "precision",
  "limits",
  "notes",
  "remedy",
  "results",
  "prepare",
  "faces",
  "carries_scalars",
}
local KEYS = {
  "grid",
  "viscosity",
  "density",
  "speed",
  "force",
  "obstacles",
  "u",
  "p",
  "params",
  "stop",
  "average_from",
  "after_step",
  "series",
  "series_every",
  "results",
  "pictures",
  "method",
  "lbm",
  "projection",
  "stam",
  "scalars",
  "reference",
  "on_drag",
  "rest",
  table.unpack(sides.names),
}
local STEADY_TOLERANCE = 1e-6

local Moving = neap.kind {
  fields = { u = neap.vector, p = neap.scalar, u_mean = neap.vector, p_mean = neap.scalar },
  params = { "weight" },
}
local fastest = Moving:max("fastest", function(c) return neap.norm(c.u) end)
local energy = Moving:mean("energy", function(c) return { energy = neap.dot(c.u, c.u) / 2 } end)
local add_to_means = Moving:kernel(
  "average",
  function(c)
    return { u_mean = c.u_mean + c.weight * (c.u - c.u_mean), p_mean = c.p_mean + c.weight * (c.p - c.p_mean) }
  end
)

---@param spec table
---@param key string
---@param default? number
---@return number
local function positive(spec, key, default)
  local value = spec[key] or default
  check.that(check.is_finite(value) and value > 0, key, "a positive number", value)
  return value --[[@as number]]
end

---@param flow neap.Flow
---@param spec table
local function make_state(flow, spec)
  local stored = { precision = neap.precision() == "f64" and "f64" or "f32" }
  local fields, u, p = { u = neap.vector(stored), p = neap.scalar(stored) }, sides.boundaries(flow.sides, flow.grid.dim)
  if spec.obstacles then fields.solid = neap.mask end
  if spec.average_from then
    fields.u_mean, fields.p_mean = fields.u, fields.p
  end
  u.start, p.start = spec.u, spec.p or sides.outlet_pressure(flow.sides, flow.grid)
  local values = { u = u, p = p, solid = spec.obstacles and { rest = neap.neumann(0) } }
  for _, scalar in ipairs(flow.scalars) do
    fields[scalar.name], values[scalar.name] = fields.p, scalar.entry
  end
  for name, value in pairs(spec.params or {}) do
    flow.params[name] = neap.parameter(value)
    values[name] = flow.params[name]
  end
  flow.kind = neap.kind { fields = fields, params = check.names(flow.params) }
  flow.state = flow.kind:on(flow.grid, values)
  flow.u, flow.p = flow.state.u, flow.state.p
  for _, scalar in ipairs(flow.scalars) do
    scalar.field = flow.state[scalar.name]
  end
end

---A state for a method: the flow's own names, `flow_viscosity` and `flow_density`, and more fields and parameters.
---@param flow neap.Flow
---@param own table<string, neap.Field|number> These may replace `u` and `p`.
---@return neap.Kind
---@return neap.State
local function extend(flow, own)
  local values, fields, params = { flow_viscosity = flow.viscosity, flow_density = flow.density }, {}, {}
  ---@cast values table
  for _, name in ipairs(flow.kind.names) do
    if name ~= "u" and name ~= "p" and (own[name] or values[name]) then
      neap.refuse("the method uses the name '%s' itself; call yours something else", name)
    end
    values[name] = flow.params[name] or flow.state[name]
  end
  for name, value in pairs(own) do
    values[name] = value
  end
  for name, value in pairs(values) do
    fields[name], params[#params + 1] =
      neap.is_field(value) and neap.scalar or nil, not neap.is_field(value) and name or nil
  end
  local kind = neap.kind { fields = fields, params = params }
  return kind, kind:on(flow.grid, values)
end

---Constant walls, inlets and start values say how fast a flow will be. Forces and functions do not.
---@param flow neap.Flow
---@return number
local function expected_speed(flow)
  local speed, is_known = fastest(flow), not flow.acceleration
  for _, side in ipairs(flow.sides) do
    is_known = is_known and type(side.value) ~= "function"
    if is_known and (side.kind == "wall" or side.kind == "inlet") then
      speed = math.max(speed, neap.norm(side.velocity(nil)))
    end
  end
  if not is_known or speed == 0 then neap.refuse "this flow needs `speed`, about the largest that it will reach" end
  return flow.distance and 2 * speed or speed -- Fluid speeds up to pass an obstacle.
end

---@param force any
---@param dim integer
---@return (fun(c: any): neap.Value)|false
local function as_acceleration(force, dim)
  if force == nil then return false end
  local given = sides.as_function(neap.is_vector(force) and neap.vec(force) or force)
  return function(c)
    local value = given(c)
    check.that(neap.is_vector(value) and #value == dim, "force", ("a vector of %d"):format(dim), value)
    return neap.vec(value)
  end
end

---@param spec table
---@return neap.Flow
local function describe(spec)
  local grid = spec.grid
  check.that(type(grid) == "table" and rawget(grid, "spacing"), "grid", "a grid", grid)
  local flow = setmetatable({
    grid = grid,
    sides = sides.read(spec, grid),
    viscosity = positive(spec, "viscosity"),
    density = positive(spec, "density", 1),
    acceleration = as_acceleration(spec.force, grid.dim),
    params = {},
    bodies = {},
    distance = false,
    nearest = false,
    is_solid = function() return false end,
    extend = extend,
    is_steady = spec.stop.steady and true or false,
    width = math.max(table.unpack(grid.size)),
  }, Flow)
  for _, side in ipairs(flow.sides) do
    flow.width = math.min(flow.width, grid.size[side.axis])
  end
  if sides.count(flow.sides, "inlet") == 1 and sides.count(flow.sides, "outlet") == 0 then
    neap.refuse "the flow has an inlet but no outlet, and an incompressible fluid cannot pile up; add neap.outlet()"
  end
  flow.scalars = scalars.read(spec.scalars or {}, flow)
  flow.acceleration = scalars.with_buoyancy(flow.scalars, flow.acceleration)
  make_state(flow, spec)
  if spec.obstacles then obstacles.place(flow, spec.obstacles) end
  flow.speed = spec.speed and positive(spec, "speed") or expected_speed(flow)
  return flow
end

---Adds the present state to the means, about as often as the fluid crosses a cell.
---@param flow neap.Flow
---@param from number
---@param t number
local function average(flow, from, t)
  local vars = flow.state.vars
  local last = vars.averaged_until or from
  if t - last < math.min(table.unpack(flow.grid.spacing)) / flow.speed * (1 - 1e-9) then return end
  add_to_means(flow, { weight = (t - last) / (t - from) })
  vars.averaged_until = t
end

---@param flow neap.Flow
---@param stop table
---@return table
local function stopping_rule(flow, stop)
  local tolerance = stop.steady == true and STEADY_TOLERANCE or stop.steady
  check.that(not tolerance or check.is_finite(tolerance) and tolerance > 0, "steady", "true, or a tolerance", tolerance)
  local is_steady = tolerance and steady(flow, tolerance)
  local function when(state) return is_steady and is_steady(state) or stop.when and stop.when(flow) end
  return { time = stop.time, steps = stop.steps, when = (is_steady or stop.when) and when or nil }
end

---The method's step, with the scalars carried half before and half after it, which keeps second order.
---@param flow neap.Flow
---@param solver neap.Solver
---@return fun(t: number, dt: number)
local function whole_step(flow, solver)
  local carry = flow.scalars[1] and not solver.carries_scalars and transport(flow, solver.faces)
  local before = solver.fixed_step and 0 or 0.5 -- A lattice's step is short enough as it is.
  return function(t, dt)
    if solver.prepare then solver.prepare(dt) end
    if carry and before > 0 then
      carry(t, before * dt)
      neap.set_time(t)
    end
    solver.step(t, dt)
    if carry then carry(t + before * dt, (1 - before) * dt) end
    neap.set_time(t + dt)
  end
end

---@param flow neap.Flow
---@return table
local function default_pictures(flow)
  local pictures = { "u", "p", vorticity = function(c) return measures.vorticity(c, "z") end }
  for n, scalar in ipairs(flow.scalars) do
    table.insert(pictures, n, scalar.name)
  end
  return pictures
end

---@param spec table
---@return neap.Model
return function(spec)
  check.keys(spec, KEYS, "neap.flow")
  check.keys(spec.stop, { "time", "steps", "steady", "when" }, "stop")
  for _, key in ipairs { "after_step", "series", "results", "on_drag" } do
    check.that(spec[key] == nil or check.is_callable(spec[key]), key, "a function", spec[key])
  end
  check.that(
    spec.average_from == nil or check.is_finite(spec.average_from) and spec.average_from >= 0,
    "average_from",
    "a time",
    spec.average_from
  )
  local named = type(spec.method) == "string" and spec.method or not spec.method and "projection" or nil
  local chosen = neap.options {
    method = { named, type = "string", help = "projection, stam, lbm, or a Lua file with your own" },
  }.method
  local method = neap.plugin(chosen or spec.method, METHODS, "method")
  check.that(type(method) == "function", "a method", "a function of the flow", method)

  local flow = describe(spec)
  local solver = method(flow, METHODS[chosen] and spec[chosen] or {})
  check.keys(solver, SOLVER_KEYS, "what a method returns")
  flow.solver = solver
  local step = whole_step(flow, solver)

  local model = neap.model {
    state = flow.state,
    dt = solver.dt,
    fixed_step = solver.fixed_step,
    limits = solver.limits,
    notes = solver.notes,
    remedy = solver.remedy,
    stop = stopping_rule(flow, spec.stop),
    series_every = spec.series_every,
    pictures = spec.pictures or default_pictures(flow),
    reference = spec.reference,
    on_drag = spec.on_drag and function(_, drag) spec.on_drag(flow, drag) end,
    mask = spec.obstacles and "solid",
    step = function(t, dt)
      step(t, dt)
      if spec.after_step then spec.after_step(flow, t + dt, dt) end
      if spec.average_from then average(flow, spec.average_from, t + dt) end
    end,
    series = function() return (spec.series or energy)(flow) end,
    results = function(_, series)
      local report = spec.results or spec.series or energy
      local results = report(flow, type(report) == "function" and series or nil)
      local own = type(solver.results) == "function" and solver.results() or solver.results
      for name, value in pairs(type(results) == "table" and own or {}) do
        results[name] = results[name] or value
      end
      return results
    end,
  }
  model.flow = flow
  return model
end
