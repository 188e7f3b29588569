-- Reads what a user states of two fluids. The field `phase` is the first one's share of each cell.
local fluid_sides = require "neap.physics.flow.fluids.sides"
local neap = require "neap"
local start = require "neap.physics.flow.fluids.start"

local check, vec = neap.check, neap.vec
local fluids = {}

---@class neap.Fluid
---@field name string|integer
---@field density number
---@field mu number The dynamic viscosity.
---@field shape? neap.Shape

---@class neap.Fluids
---@field [integer] neap.Fluid
---@field surface_tension number
---@field gravity neap.Value
---@field entry table The start value and boundaries of `phase`.
---@field beyond table<string, fun(c: neap.Cell): neap.Value> By open side: the first fluid's share of what enters.
---@field side_angles table<string, number> The contact angles that are not right angles, in radians,
---@field body_angles table<integer, number> and those of obstacles, by number.
---@field meter fun(number: integer): table

local KEYS = check.words "name density viscosity dynamic_viscosity shape"
local OWN_KEYS = check.words "surface_tension gravity contact_angle"

---@param value any
---@param key string
---@return number
local function from_zero(value, key)
  check.that(check.is_finite(value) and value >= 0, key, "a number from 0", value)
  return value
end

---@param given any
---@param number integer
---@return neap.Fluid
local function read_fluid(given, number)
  local what = number == 1 and "the first fluid" or "the second fluid"
  check.keys(given, KEYS, what)
  if given.name ~= nil then check.name(given.name, "fluid") end
  local density = check.positive(given.density, what .. "'s density")
  if (given.viscosity == nil) == (given.dynamic_viscosity == nil) then
    neap.refuse("%s needs one of `viscosity`, which is kinematic, and `dynamic_viscosity`", what)
  end
  local mu = given.viscosity ~= nil and density * from_zero(given.viscosity, what .. "'s viscosity")
    or from_zero(given.dynamic_viscosity, what .. "'s dynamic_viscosity")
  check.that(given.shape == nil or neap.shapes.is(given.shape), what .. "'s shape", "a shape", given.shape)
  return { name = given.name or number, density = density, mu = mu, shape = given.shape }
end

---@param spec table
---@param flow_sides neap.Side[]
local function check_one_fluid(spec, flow_sides)
  for _, key in ipairs(OWN_KEYS) do
    if spec[key] ~= nil then
      neap.refuse("`%s` needs two `fluids`%s", key, key == "gravity" and "; give one fluid a `force`" or "")
    end
  end
  for _, side in ipairs(flow_sides) do
    if side.fluid then neap.refuse("the %s %s names a fluid, but the flow has no `fluids`", side.name, side.kind) end
  end
end

---@param spec table The flow's.
---@param grid neap.Grid
---@param flow_sides neap.Side[] Outlets gain the weight of what lies beyond them.
---@param obstacles any Those that are fixed.
---@return neap.Fluids|false
function fluids.read(spec, grid, flow_sides, obstacles)
  local given, gravity = spec.fluids, spec.gravity or vec(grid.dim, function() return 0 end)
  if given == nil then return check_one_fluid(spec, flow_sides) or false end
  check.that(type(given) == "table" and #given == 2, "fluids", "a list of two fluids", given)
  check.list(given, "fluids")
  for _, key in ipairs { "density", "viscosity" } do
    if spec[key] ~= nil then neap.refuse("each of two `fluids` has its own `%s`; leave out the flow's", key) end
  end
  if (spec.scalars or {}).phase then neap.refuse "`phase` is the first fluid's share; rename your scalar" end
  local is_vector = neap.is_vector(gravity) and #gravity == grid.dim
  for axis = 1, grid.dim do
    check.that(is_vector and check.is_finite(gravity[axis]), "gravity", ("%d numbers"):format(grid.dim), gravity)
  end
  local self = { read_fluid(given[1], 1), read_fluid(given[2], 2), gravity = vec(gravity) }
  self.surface_tension = from_zero(spec.surface_tension or 0, "surface_tension")
  if self[1].name == self[2].name then neap.refuse("both fluids are called %s", check.show(self[1].name)) end
  if self[1].shape and self[2].shape then neap.refuse "give only one fluid a `shape`: the other fills the rest" end
  local phase = start(self, grid, flow_sides, obstacles)
  self.beyond, self.entry = fluid_sides.read(self, flow_sides, phase)
  self.entry.start = phase
  return self
end

---Reads the contact angles, once the obstacles are known. A slip side is a plane of symmetry unless it is named.
---@param flow neap.Flow
---@param given any A number of degrees, or a table of them by side, by obstacle and as `rest`.
function fluids.read_angles(flow, given)
  local self, by_name = flow.fluids, type(given) == "table" and given or { rest = given } ---@cast self neap.Fluids
  local names, has_wall = { "rest" }, flow.bodies[1] ~= nil
  local function angle(name, is_wall)
    local degrees = by_name[name] or is_wall and by_name.rest or 90
    local is_valid = check.is_finite(degrees) and degrees >= 5 and degrees <= 175
    check.that(is_valid, "a contact angle", "in degrees, from 5 to 175", degrees)
    table.insert(names, name)
    return degrees ~= 90 and math.rad(degrees) or nil
  end
  self.side_angles, self.body_angles = {}, {}
  for _, side in ipairs(flow.sides) do
    has_wall = has_wall or side.kind == "wall"
    if side.kind == "wall" or side.kind == "slip" then
      self.side_angles[side.name] = angle(side.name, side.kind == "wall")
    end
  end
  for _, body in ipairs(flow.bodies) do
    self.body_angles[body.number] = angle(body.name, true)
  end
  check.keys(by_name, names, "contact_angle")
  if by_name.rest and not has_wall then
    neap.refuse "the flow has no wall or obstacle for its contact_angle; name a slip side, as in { bottom = 60 }"
  elseif self.surface_tension == 0 and (next(self.side_angles) or next(self.body_angles)) then
    neap.refuse "a contact_angle needs a surface_tension"
  end
end

---The speed of a fall through the domain, or of a capillary wave as long as it is wide.
---@param flow neap.Flow
---@return number
function fluids.speed(flow)
  local self = flow.fluids --[[@as neap.Fluids]]
  local fall = neap.dot(neap.abs(self.gravity), flow.grid.size)
  return math.sqrt(fall + 2 * math.pi * self.surface_tension / ((self[1].density + self[2].density) * flow.width))
end

return fluids
