-- Reads what a user states of a flow into what a method is given: its fields, sides, obstacles and scales.
local Bodies = require "neap.physics.bodies"
local Chambers = require "neap.physics.flow.chambers"
local conditions = require "neap.physics.surfaces.conditions"
local fluid_measures = require "neap.physics.flow.fluids.measures"
local fluids = require "neap.physics.flow.fluids"
local measures = require "neap.physics.flow.measures"
local neap = require "neap"
local obstacles = require "neap.physics.flow.obstacles"
local reads = require "neap.physics.flow.reads"
local scalars = require "neap.physics.flow.scalars"
local sides = require "neap.physics.flow.sides"
local stated_bodies = require "neap.physics.bodies.spec"
local tunables = require "neap.physics.flow.tunables"
local viscosity = require "neap.physics.flow.viscosity"

local check = neap.check

---@class neap.Flow
---@field grid neap.Grid
---@field kind neap.Kind
---@field state neap.State
---@field params table<string, neap.Parameter>
---@field u neap.Field
---@field p neap.Field
---@field fluids neap.Fluids|false
---@field phase neap.Field|false
---@field viscosity number Where that is a function, its mean at the start; of two fluids, the greater.
---@field viscosity_at (fun(c: any): neap.Value)|false
---@field eddy_viscosity (fun(gradient: neap.Value[], c: any): neap.Value)|false
---@field density number Of two fluids, the greater.
---@field speed number The largest that is expected.
---@field width number The domain's least, between walls if it has any.
---@field sides neap.Side[]
---@field acceleration fun(c: any): neap.Value|false
---@field force_reads_u boolean
---@field geometry neap.Geometry
---@field chambers neap.Chambers
---@field bodies neap.Body[] This and the next three are the geometry's.
---@field distance neap.Field|false From the nearest obstacle.
---@field nearest neap.Field|false The number of that obstacle.
---@field moving neap.Bodies|false
---@field gauge fun(): number|false The pressure from which forces count.
---@field is_solid fun(c: any): neap.Value
---@field scalars neap.Scalar[]
---@field diffusivity number The scalars' greatest.
---@field conditions neap.SurfaceCondition[] Of the scalars on bodies.
---@field exchange neap.Exchange|false What holds them to those.
---@field wall_faces { fields: table<string, neap.Field>, nearest: number }|false Obstacles as `projection` sees them.
---@field extend fun(self, own: table): neap.Kind, neap.State
---@field is_steady boolean The model looks for a steady state.
---@field means neap.Means|false
---@field particles table<string, neap.State>
---@field probe_sets table<string, fun(): table<string, number[]>>
---@field solver neap.Solver
local Flow = neap.class("flow", measures.methods)

---@param flow neap.Flow
---@param spec table
local function make_state(flow, spec)
  local stored = { precision = neap.arithmetic() }
  local u, p = sides.boundaries(flow.sides, flow.grid.dim)
  u.type, u.start = neap.vector(stored), spec.u
  p.type, p.start = neap.scalar(stored), spec.p or sides.outlet_pressure(flow.sides, flow.grid)
  local values = { u = u, p = p, solid = spec.obstacles and { type = neap.mask, rest = neap.neumann(0) } }
  if flow.fluids then
    values.phase, flow.fluids.entry.type = flow.fluids.entry, p.type
  end
  for _, scalar in ipairs(flow.scalars) do
    scalar.entry.type, values[scalar.name] = p.type, scalar.entry
  end
  local later = {} -- With two fluids a start value may read `phase`, and so is a kernel.
  for name, entry in pairs(flow.fluids and values or {}) do
    if type(entry.start) == "function" then
      later[name], entry.start = entry.start, nil
    end
  end
  for name, value in pairs(spec.params or {}) do
    if values[name] then neap.refuse("the flow has a field called '%s'; call your parameter something else", name) end
    flow.params[name] = neap.parameter(value)
    values[name] = flow.params[name]
  end
  flow.state = neap.state(flow.grid, values)
  for name, start in pairs(later) do
    flow.state:kernel("start_value", function(c) return { [name] = start(c) } end)(flow.state)
  end
  if spec.average_from or spec.averages then
    local averaged = { "u", "p" }
    check.that(type(spec.averages or {}) == "table", "averages", "field names and functions by name", spec.averages)
    for key, quantity in pairs(spec.averages or {}) do
      if not check.find(averaged, quantity) then averaged[type(key) == "number" and #averaged + 1 or key] = quantity end
    end
    flow.means = neap.means(flow.state, averaged, spec.average_from)
    flow.state = flow.means.state
  end
  flow.kind = flow.state.kind
  flow.u, flow.p, flow.phase = flow.state.u, flow.state.p, flow.fluids and flow.state.phase
  for _, scalar in ipairs(flow.scalars) do
    scalar.field = flow.state[scalar.name]
  end
end

---A state for a method: the flow's and its geometry's names, `flow_viscosity`, `flow_density`, and more.
---@param flow neap.Flow
---@param own table<string, neap.Field|number> These may replace `u`, `p` and two fluids' `phase`.
---@return neap.Kind
---@return neap.State
local function extend(flow, own)
  local values = { flow_viscosity = flow.viscosity, flow_density = flow.density }
  ---@cast values table
  for _, scalar in ipairs(flow.scalars) do
    values["flow_diffusivity_" .. scalar.name] = scalar.diffusivity
  end
  check.merge(values, flow.geometry.names)
  for _, name in ipairs(flow.kind.names) do
    local is_standard = name == "u" or name == "p" or name == "solid" or name == "phase" and flow.fluids
    if not is_standard and (own[name] or values[name]) then
      neap.refuse("the method uses the name '%s' itself; call yours something else", name)
    end
    values[name] = flow.params[name] or flow.state[name]
  end
  local state = neap.state(flow.grid, check.merge(values, own))
  return state.kind, state
end

---Constant walls, inlets and start values say how fast a flow will be. Forces and functions do not.
---@param flow neap.Flow
---@return number
local function expected_speed(flow)
  local speed, is_known = measures.fastest(flow), not flow.acceleration
  if flow.moving then speed = math.max(speed, flow.moving.speed) end
  for _, side in ipairs(flow.sides) do
    is_known = is_known and type(side.value) ~= "function"
    if is_known and (side.kind == "wall" or side.kind == "inlet") then
      speed = math.max(speed, neap.norm(side.velocity(nil)))
    end
  end
  if flow.fluids then speed = math.max(speed, fluids.speed(flow)) end
  if not is_known or speed == 0 then neap.refuse "this flow needs `speed`, about the largest that it will reach" end
  return (flow.distance or flow.moving) and 2 * speed or speed -- Fluid speeds up to pass an obstacle.
end

---@param spec table
---@return neap.Flow
local function describe(spec)
  local grid = spec.grid
  check.that(type(grid) == "table" and rawget(grid, "spacing") and grid.dim > 1, "grid", "a 2-D or 3-D grid", grid)
  spec = tunables(spec)
  local flow = setmetatable({
    grid = grid,
    sides = sides.read(spec, grid),
    acceleration = spec.force ~= nil and sides.as_vector(spec.force, "force", grid.dim),
    params = {},
    means = false,
    extend = extend,
    is_steady = spec.stop.steady and true or false,
    width = math.max(table.unpack(grid.size)),
  }, Flow)
  local fixed, moving, on_bodies = stated_bodies.part(spec.obstacles)
  flow.fluids = fluids.read(spec, grid, flow.sides, fixed)
  if flow.fluids and neap.is_differentiating() then neap.refuse "a gradient cannot follow two fluids" end
  flow.density = flow.fluids and math.max(flow.fluids[1].density, flow.fluids[2].density)
    or check.positive(spec.density or 1, "density")
  viscosity.read(flow, spec)
  for _, side in ipairs(flow.sides) do
    flow.width = math.min(flow.width, grid.size[side.axis])
  end
  if sides.count(flow.sides, "inlet") == 1 and sides.count(flow.sides, "outlet") == 0 then
    neap.refuse "the flow has an inlet but no outlet, and an incompressible fluid cannot pile up; add neap.outlet()"
  end
  flow.scalars, flow.diffusivity = scalars.read(spec.scalars or {}, flow)
  flow.acceleration = scalars.with_buoyancy(flow.scalars, flow.acceleration)
  make_state(flow, spec)
  if next(moving or {}) and neap.is_differentiating() then neap.refuse "a gradient cannot follow a moving body" end
  local geometry = obstacles(flow, fixed)
  flow.geometry, flow.bodies, flow.distance, flow.nearest =
    geometry, geometry.bodies, geometry.distance, geometry.nearest
  flow.chambers = Chambers.find(flow, geometry.open)
  flow.is_solid = function(c) return geometry:is_solid(c) end
  if flow.fluids then
    if next(moving or {}) then neap.refuse "two fluids cannot have a moving body" end
    fluids.read_angles(flow, spec.contact_angle)
    flow.fluids.meter = fluid_measures.meter(flow)
  end
  flow.moving = Bodies.new(flow, moving, spec.stop.time)
  flow.conditions, flow.exchange, flow.wall_faces = conditions(flow, on_bodies), false, false
  flow.gauge = geometry.has_bodies and measures.gauge(flow)
  -- A method is chosen and scaled for the start values, so it must see those of --init.
  neap.own_state(flow.state, spec.obstacles and { mask = "solid", keep = { "solid" } })
  flow.force_reads_u = reads(flow, flow.acceleration).field.u or false
  viscosity.find_scale(flow)
  flow.speed = spec.speed and check.positive(spec.speed, "speed") or expected_speed(flow)
  return flow
end

return describe
