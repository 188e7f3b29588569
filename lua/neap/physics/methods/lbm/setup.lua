-- Reads the method's options, and makes its lattice and its state.
local Drive = require "neap.physics.methods.lbm.drive"
local Lattice = require "neap.physics.methods.lbm.lattice"
local Lbm = require "neap.physics.methods.lbm.moments"
local collisions = require "neap.physics.methods.lbm.collisions"
local links = require "neap.physics.methods.lbm.links"
local neap = require "neap"

local check = neap.check
local setup = {}

local MOST_LATTICE_SPEED = 0.2
local WORST_FALL = 4 -- The fastest fluid beside a free body, in the speed that a bluff one would reach.

---@param defaults table The model's.
---@param dim integer
---@return table
local function read_options(defaults, dim)
  local options = neap.options({
    collision = { "central", help = "central, trt, bgk, regularized, or a Lua file with your own" },
    equilibrium = { "incompressible", choices = { "incompressible", "standard" } },
    lattice = { type = "string", choices = dim == 2 and { "D2Q9" } or { "D3Q19", "D3Q27" }, help = "else chosen" },
    smagorinsky = { 0, help = "the constant of Smagorinsky's eddy viscosity, in the place of les" },
    bounce = { "interpolated", choices = { "interpolated", "halfway" }, help = "at obstacles" },
    lattice_speed = { type = "number", help = "the flow's speed in cells a step; chosen if not given" },
    storage = { neap.precision(), choices = { "f64", "f32", "f16" }, help = "of the populations" },
  }, defaults, "lbm")
  local speed = options.lattice_speed or MOST_LATTICE_SPEED
  check.that(options.smagorinsky >= 0, "smagorinsky", "at least 0", options.smagorinsky)
  check.that(
    speed > 0 and speed <= MOST_LATTICE_SPEED,
    "lattice_speed",
    "above 0 and at most " .. MOST_LATTICE_SPEED,
    speed
  )
  return options
end

---@param wanted any
---@param count integer Of populations.
---@return fun(cell: neap.Colliding): neap.Value
---@return { walled?: number, open?: number } limits
local function read_collision(wanted, count)
  local given = neap.plugin(wanted, collisions, "collision")
  if type(given) ~= "table" then given = { collide = given } end
  check.keys(given, { "collide", "walled", "open" }, "a collision")
  local collide, limits = given.collide, {}
  check.that(type(collide) == "function", "a collision", "a function of the cell", collide)
  for _, key in ipairs { "walled", "open" } do
    limits[key] = given[key] and check.positive(given[key], key)
  end
  return function(cell)
    local f = collide(cell)
    check.that(neap.is_vector(f) and #f == count, "what a collision returns", "a population for each direction", f)
    return neap.vec(f)
  end,
    limits
end

---The lattice cannot change later, so this allows for the most that the flow might reach.
---@param flow neap.Flow
---@param drive neap.Drive
---@param is_central boolean
---@return string
local function choose_lattice(flow, drive, is_central)
  if flow.grid.dim == 2 then return "D2Q9" end
  if not is_central then return "D3Q19" end
  local speed, is_known = drive:expected_speed()
  if not is_known then speed = math.max(speed, Drive.WORST_GUESS * flow.speed) end
  for _, body in ipairs(flow.moving and flow.moving.list or {}) do
    if body.free then speed = math.max(speed, WORST_FALL * body.free:expected_speed()) end
    if body:can_be_steered() then speed = math.max(speed, flow.speed) end
  end
  return Lattice.new("D3Q19"):carries(speed * flow.grid.dx / flow.viscosity) and "D3Q19" or "D3Q27"
end

---@param flow neap.Flow
---@param defaults table
---@return neap.Lbm
function setup.configure(flow, defaults)
  local options = read_options(defaults, flow.grid.dim)
  if not flow.grid.is_square then neap.refuse "lattice Boltzmann needs the same spacing on every axis" end
  if flow.eddy_viscosity and options.smagorinsky > 0 then
    neap.refuse "the flow has two eddy viscosities, `les` and `smagorinsky`; leave out one"
  end
  local drive, is_central = Drive.new(flow), options.collision == "central"
  local lattice = Lattice.new(options.lattice or choose_lattice(flow, drive, is_central))
  local lbm = {
    flow = flow,
    drive = drive,
    frequency = 0,
    body_length = 0,
    lattice = lattice,
    links = flow.geometry:links(lattice.directions),
    collision_name = type(options.collision) == "string" and options.collision or "your own",
    is_central = is_central,
    is_compressible = options.equilibrium == "standard",
    interpolates = options.bounce == "interpolated",
    smagorinsky = options.smagorinsky,
    lattice_speed = options.lattice_speed,
    storage = options.storage,
    stores_force = drive.has_live_force,
    has_cuts = flow.geometry.has_bodies,
  }
  for _, side in ipairs(flow.sides) do
    lbm.has_cuts = lbm.has_cuts or side.kind == "wall" or side.kind == "inlet"
  end
  local collision, limits = read_collision(options.collision, lattice.count)
  lbm.collision, lbm.most_reynolds = collision, limits[lbm.has_cuts and "walled" or "open"] or math.huge
  return setmetatable(lbm, Lbm)
end

---@param lbm neap.Lbm
---@param declare fun(kind: neap.Kind) Declares the step's kernel, which counts if the grid is refused for its size.
---@return neap.State
function setup.make_state(lbm, declare)
  local f = links.boundaries(lbm)
  f.type = neap.components(lbm.lattice.count) { precision = lbm.storage }
  local values = {
    f = f,
    at_obstacle = lbm.flow.geometry.has_bodies and neap.mask or nil,
    lattice_force = lbm.stores_force and neap.vector { precision = neap.arithmetic() } or nil,
    lattice_tau = 1,
    cell_reynolds = 1,
    smagorinsky = lbm.smagorinsky,
    speed_unit = 1,
    pressure_unit = 1,
    step_ratio = 1, -- Of the new step to the old, as it changes.
    step_share = 1, -- Of the flow's own step, while a transient shortens it.
    ambient = 0, -- The pressure at which the density is 1.
    chamber_level = lbm.flow.chambers.numbers and neap.scalar { precision = lbm.flow.p.precision } or nil,
    main_level = 0, -- The lattice holds each sealed chamber as if it were at this pressure.
    level = 0, -- The mean drho, where that drifts.
    outlet_drho = 0, -- What the outlets add to drho, to let sound out.
    lasting_outflow = 0, -- The part of the excess over the inflow that is no wave.
    free_inflow = 0,
  }
  check.merge(values, lbm.links.names)
  local state = neap.state(lbm.flow.state, values, declare)
  state.f:discard() -- Until the start, its memory serves other fields.
  local function mark(c) return { at_obstacle = neap.where(links.meets_obstacle(lbm, c), 1, 0) } end
  if lbm.flow.geometry.has_bodies then state.kind:kernel("mark_cuts", mark)(state) end
  lbm.state = state
  return state
end

return setup
