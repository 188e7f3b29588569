-- What is solid on a grid, for every method, solver and scalar. A link joins two cell centres. It is cut where it meets
-- a body, however thin, and a face is open if the link through it is not cut. So every face of a solid cell is closed,
-- but a closed face may have fluid on both sides.
local Sampler = require "neap.numerics.geometry.sampler"
local links = require "neap.numerics.geometry.links"
local neap = require "neap"
local placement = require "neap.numerics.geometry.placement"
local wrap = require "neap.numerics.geometry.wrap"

local check, where, lt, vec = neap.check, neap.where, neap.lt, neap.vec

local MOST_BODIES = 254
local NEAR = 2.5 -- In cells: no link from further off can meet a body.

---@class neap.Body
---@field name string|integer
---@field number integer Its value in the field `solid`.
---@field region table Holds it, and the cells beside it.
---@field pieces { solid: neap.Solid, region: table?, is_new: boolean? }[] Its parts and their periodic images.

---Without bodies the fields are false, and what the methods give folds away in a kernel.
---@class neap.Geometry
---@field grid neap.Grid
---@field bodies neap.Body[]
---@field has_bodies boolean
---@field shares_solid boolean The higher numbers in `solid` are not its own, but those of bodies that move.
---@field distance neap.Field|false To the nearest surface, negative in solid cells.
---@field solid neap.Field|false 0 in fluid, and otherwise the body's number.
---@field nearest neap.Field|false The number of the nearest body.
---@field open neap.Field|false On faces: 1 or 0.
---@field reach neap.Field|false Along -x, x, -y, y, -z and z: the share of the link before the surface, or far above 1.
---@field names table<string, neap.Field> What a state needs for the functions of the cell.
---@field sampler neap.Sampler
---@field builders fun(region: table)[] Of what is derived from the bodies, in order.
local methods = {}
local Geometry = neap.class("geometry", methods)

---@param c neap.Cell At a centre.
---@return neap.Value
function methods:is_solid(c)
  if self.has_bodies and self.shares_solid then return neap.gt(c.solid, 0) & neap.le(c.solid, #self.bodies) end
  return self.has_bodies and neap.gt(c.solid, 0)
end

---1 or 0 for the face that c is on: a vector, or with `axis` the component that is stored there.
---@param c neap.Cell
---@param axis? integer
---@return neap.Value
function methods:opening(c, axis)
  if not self.has_bodies then return 1 end
  if axis then return c.open_faces[axis] end
  return c.open_faces
end

---The share of a link along an axis that lies before a body's surface: 0 in a solid cell, and far above 1 if uncut.
---@param c neap.Cell At a centre.
---@param axis integer
---@param step integer -1 or 1.
---@return neap.Value
function methods:fraction(c, axis, step)
  return self.has_bodies and c.wall_reach[links.index(axis, step)] or links.UNCUT
end

---The number of the nearest body, or of the one that cuts the link along a direction.
---@param c neap.Cell At a centre.
---@param direction? neap.Value
---@return neap.Value
function methods:body(c, direction)
  if not self.has_bodies then return 0 end
  if not direction then return c.nearest_body end
  return where(self:is_solid(c(direction)), c(direction).solid, c.nearest_body)
end

---@param self neap.Geometry
---@param piece table
---@param region table
---@param start neap.Value
---@param step neap.Value
---@return table? call The arguments of a kernel that reads the piece's spans.
local function cast(self, piece, region, start, step)
  local near, ray = Sampler.overlap(piece.region, region), { start = start, step = placement.triple(step) }
  if not near or neap.norm(step) == 0 then return nil end
  local call = { spans = self.sampler:scratch("spans", 4), region = near }
  self.sampler:spans(piece.solid, call.spans, near, ray)
  for axis = 1, 3 do
    call["start" .. axis], call["step" .. axis] = start[axis], ray.step[axis]
  end
  return call
end

---Gives a function that follows rays from each cell of a region, and writes the share of each before it meets a body.
---@param directions? neap.Value[] In cells; those of `reach` by default.
---@return fun(into: neap.Field, region: table, start?: number[]) `start` moves the rays off the centres.
function methods:rays(directions)
  directions = directions or links.along_axes(self.grid.dim)
  local record = links.recorder(self.grid, #directions)
  return function(into, region, start)
    into:set(links.UNCUT, region)
    for _, body in ipairs(self.bodies) do
      for _, piece in ipairs(body.pieces) do
        for n, direction in ipairs(directions) do
          local call = cast(self, piece, region, placement.triple(start or { 0, 0 }), direction)
          if call then
            call.shares, call.which = into, n
            record(call)
          end
        end
      end
    end
  end
end

---Calls a function for the whole grid now, and for the region round a body whenever that changes.
---@param build fun(region: table)
function methods:derive(build)
  table.insert(self.builders, build)
  build(self.sampler:around() --[[@as table]])
  self.sampler:release()
end

---@param self neap.Geometry
---@param shares neap.Field
---@param region table
---@return table
local function link_arguments(self, shares, region)
  return { shares = shares, open = self.open, solid = self.solid, distance = self.distance, region = region }
end

---@class neap.Links
---@field names table<string, neap.Field> They must join the state of the kernels that ask.
---@field is_cut fun(c: neap.Cell, i: integer): neap.Value
---@field fraction fun(c: neap.Cell, i: integer): neap.Value The share of a cut link that lies before the surface.

---The links from each cell along some directions.
---@param directions neap.Value[]
---@return neap.Links
function methods:links(directions)
  if not self.has_bodies then
    return { names = {}, is_cut = function() return false end, fraction = function() return 1 end }
  end
  local stored = { type = neap.components(#directions) { precision = "f16" }, rest = neap.ghost(links.UNCUT) }
  local shares = neap.state(self.grid, { link_shares = stored }).link_shares
  local follow, settle = self:rays(directions), links.settler(directions)
  self:derive(function(region)
    follow(shares, region)
    settle(link_arguments(self, shares, region))
  end)
  return {
    names = { link_shares = shares, nearest_body = self.nearest },
    is_cut = function(c, i) return neap.le(c.link_shares[i], 1) end,
    fraction = function(c, i) return c.link_shares[i] end,
  }
end

local add_piece = neap
  .kind({
    fields = { distance = neap.scalar, part = neap.scalar, solid = neap.mask, nearest = neap.mask },
    params = { "number" },
  })
  :kernel("add_obstacle", function(c)
    return {
      distance = neap.min(c.distance, c.part),
      solid = where(lt(c.part, 0), c.number, c.solid),
      nearest = where(lt(c.part, c.distance), c.number, c.nearest),
    }
  end)

---@param self neap.Geometry
---@param body neap.Body
---@param shape any
local function set_shape(self, body, shape)
  check.that(neap.shapes.is(shape), "the obstacle " .. check.show(body.name), "a shape", shape)
  body.pieces = {}
  for n, solid in ipairs(wrap(shape.solid, self.sampler)) do
    body.pieces[n] = { solid = solid, is_new = true }
  end
end

---Writes the distance, the solid cells and the nearest body in a region, and finds the regions of new pieces.
---@param self neap.Geometry
---@param region table
local function add_bodies(self, region)
  local sampler, near = self.sampler, NEAR * math.max(table.unpack(self.grid.spacing))
  local call = { distance = self.distance, solid = self.solid, nearest = self.nearest, region = region }
  call.part = sampler:scratch("part", 1)
  self.distance:set(placement.FAR, region)
  self.solid:set(0, region)
  for _, body in ipairs(self.bodies) do
    local whole
    for _, piece in ipairs(body.pieces) do
      sampler:distance(piece.solid, call.part, region)
      if piece.is_new then
        piece.region, piece.is_new = sampler:extent(call.part, near, region), nil
      end
      whole, call.number = Sampler.overlap(whole, piece.region, true), body.number
      add_piece(call)
    end
    body.region = {}
    for axis, count in ipairs(self.grid.cells) do
      local limits = (whole or region)[neap.axis_names[axis]]
      local wraps = self.grid.periodic[axis] and (limits[1] == 0 or limits[2] == count - 1)
      body.region[neap.axis_names[axis]] = wraps and { 0, count - 1 } or limits
    end
  end
end

---Whether a body has any effect on this grid.
---@param body neap.Body
---@return boolean
function methods:is_seen(body)
  local _, nearest = links.recorder(self.grid, 2 * self.grid.dim)
  local _ <close> = setmetatable({}, { __close = function() self.sampler:release() end })
  for _, piece in ipairs(body.pieces) do
    for _, direction in ipairs(links.along_axes(self.grid.dim)) do
      local call = cast(self, piece, body.region, vec(0, 0, 0), direction)
      if call and nearest(call) <= 1 then return true end
    end
  end
  return false
end

---Gives a body another shape, or the same in another place, and rebuilds the cells round the old and the new.
---@param body neap.Body
---@param shape neap.Shape
function methods:replace(body, shape)
  local region = body.region
  set_shape(self, body, shape)
  for _, piece in ipairs(body.pieces) do
    region = Sampler.overlap(region, self.sampler:around(piece.solid, NEAR + 1), true) --[[@as table]]
  end
  for _, build in ipairs(self.builders) do
    build(region)
  end
  self.sampler:release()
end

---Above the rounding of a coordinate.
---@param grid neap.Grid
---@return number
local function margin(grid)
  local longest, furthest = math.max(table.unpack(grid.size)), neap.max(neap.abs(vec(grid.origin)))
  local in_arithmetic = neap.rounding[neap.arithmetic()] * (longest + math.min(furthest, 8 * longest))
  return math.max(1e-8 * math.min(table.unpack(grid.spacing)), 4 * in_arithmetic, 4 * neap.rounding.f64 * furthest)
end

---@param self neap.Geometry
---@param solid? neap.Field
local function make_fields(self, solid)
  local stored, mirror = { precision = neap.arithmetic() }, neap.neumann(0)
  solid = solid or neap.state(self.grid, { solid = { type = neap.mask, rest = mirror } }).solid
  local state = neap.state(self.grid, {
    distance = { type = neap.scalar(stored), rest = mirror },
    nearest = { type = neap.mask, rest = mirror },
    open = { type = neap.faces(stored), rest = mirror },
    reach = { type = neap.components(2 * self.grid.dim) { precision = "f32" }, rest = neap.ghost(links.UNCUT) },
  })
  self.distance, self.solid, self.nearest = state.distance, solid, state.nearest
  self.open, self.reach = state.open, state.reach
  self.names = { solid = solid, open_faces = self.open, nearest_body = self.nearest, wall_reach = self.reach }
end

---@param grid neap.Grid
---@param shapes? any A shape, or a table of them by name.
---@param solid? neap.Field A mask to fill, whose ghost cells are mirrors.
---@return neap.Geometry
return function(grid, shapes, solid)
  local self = setmetatable({ grid = grid, bodies = {}, names = {}, builders = {}, shares_solid = false }, Geometry)
  self.has_bodies = shapes and true or false
  self.distance, self.solid, self.nearest, self.open, self.reach = false, false, false, false, false
  if not shapes then return self end
  self.sampler = Sampler.new(grid, neap.arithmetic(), margin(grid))
  make_fields(self, solid)
  for name, shape in pairs(neap.shapes.is(shapes) and { shapes } or shapes) do
    if #self.bodies == MOST_BODIES then
      neap.refuse("a flow has at most %d obstacles; join them with neap.shapes.union", MOST_BODIES)
    end
    table.insert(self.bodies, { name = name, number = #self.bodies + 1 })
    set_shape(self, self.bodies[#self.bodies], shape)
  end
  local follow, close, settle = self:rays(), links.face_kernels(grid.dim)
  self:derive(function(region)
    add_bodies(self, region)
    follow(self.reach, region)
    close(link_arguments(self, self.reach, region))
    settle(link_arguments(self, self.reach, region))
  end)
  return self
end
