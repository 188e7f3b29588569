-- An incompressible flow, stated once in physical units, for any method to run:
--   u_t + u . grad u = -grad p / density + viscosity lap u + force,   div u = 0.
-- docs/flows.md describes it, and the protocol that a method follows.
local measures = require "neap.flow.measures"
local neap = require "neap"
local obstacles = require "neap.flow.obstacles"
local sides = require "neap.flow.sides"
local steady = require "neap.flow.steady"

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
---@field results? table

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
---@field is_steady boolean The model looks for a steady state.
---@field solver neap.Solver
local Flow = { __name = "flow", __neap = true, __index = check.strict_index("property of a flow:", measures.methods) }

local METHODS = { lbm = function(...) return require "neap.methods.lbm"(...) end }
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
  for name, value in pairs(spec.params or {}) do
    flow.params[name] = neap.parameter(value)
    values[name] = flow.params[name]
  end
  flow.kind = neap.kind { fields = fields, params = check.names(flow.params) }
  flow.state = flow.kind:on(flow.grid, values)
  flow.u, flow.p = flow.state.u, flow.state.p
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
    is_steady = spec.stop.steady and true or false,
    width = math.max(table.unpack(grid.size)),
  }, Flow)
  for _, side in ipairs(flow.sides) do
    flow.width = math.min(flow.width, grid.size[side.axis])
  end
  if sides.count(flow.sides, "inlet") == 1 and sides.count(flow.sides, "outlet") == 0 then
    neap.refuse "the flow has an inlet but no outlet, and an incompressible fluid cannot pile up; add neap.outlet()"
  end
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

---@param spec table
---@return neap.Model
return function(spec)
  check.keys(spec, KEYS, "neap.flow")
  check.keys(spec.stop, { "time", "steps", "steady", "when" }, "stop")
  for _, key in ipairs { "after_step", "series", "results" } do
    check.that(spec[key] == nil or check.is_callable(spec[key]), key, "a function", spec[key])
  end
  check.that(
    spec.average_from == nil or check.is_finite(spec.average_from) and spec.average_from >= 0,
    "average_from",
    "a time",
    spec.average_from
  )
  local named = type(spec.method) == "string" and spec.method or not spec.method and "lbm" or nil
  local chosen = neap.options { method = { named, type = "string", help = "lbm, or a Lua file with your own" } }.method
  local method = neap.plugin(chosen or spec.method, METHODS, "method")
  check.that(type(method) == "function", "a method", "a function of the flow", method)

  local flow = describe(spec)
  local solver = method(flow, spec.lbm or {})
  check.keys(
    solver,
    { "dt", "step", "force", "fixed_step", "precision", "limits", "notes", "remedy", "results" },
    "what a method returns"
  )
  flow.solver = solver

  local model = neap.model {
    state = flow.state,
    dt = solver.dt,
    fixed_step = solver.fixed_step,
    limits = solver.limits,
    notes = solver.notes,
    remedy = solver.remedy,
    stop = stopping_rule(flow, spec.stop),
    series_every = spec.series_every,
    pictures = spec.pictures or { "u", "p", vorticity = function(c) return measures.vorticity(c, "z") end },
    mask = spec.obstacles and "solid",
    step = function(t, dt)
      solver.step(t, dt)
      neap.set_time(t + dt)
      if spec.after_step then spec.after_step(flow, t + dt, dt) end
      if spec.average_from then average(flow, spec.average_from, t + dt) end
    end,
    series = function() return (spec.series or energy)(flow) end,
    results = function(_, series)
      local report = spec.results or spec.series or energy
      local results = report(flow, type(report) == "function" and series or nil)
      for name, value in pairs(type(results) == "table" and solver.results or {}) do
        results[name] = results[name] or value
      end
      return results
    end,
  }
  model.flow = flow
  return model
end
