-- What obstacles do to particles. Each particle has a home: a fluid cell beside it, which changes only along links
-- that are not cut. So it cannot pass a wall, however thin, and it feels only the fluid on its own side.
local Domain = require "neap.numerics.particles.domain"
local neap = require "neap"

local check, vec, where, lt, le, abs = neap.check, neap.vec, neap.where, neap.lt, neap.le, neap.abs

local UNCUT, TINY = 1000, 1e-6
local RESTING = 1e-3 -- Of a cell: the depth that rounding may give a particle on a surface.
local HALF = 0.4999 -- Of a cell: a particle that a masked cell stops is clear of it.

---@class neap.ParticleWalls
---@field domain neap.ParticleDomain
---@field has_surface boolean The obstacles are a geometry's, and not a mask's whole cells.
---@field has_exits boolean
---@field marks neap.State
---@field mark neap.Stencil
---@field widen neap.Stencil
---@field source neap.Field The mask, or the geometry's cut links.
---@field edits? integer Of that, when the cells near walls were marked.
local Walls = {}
Walls.__index = Walls

---@param c neap.Cell
---@param axis integer
---@return neap.Value
local function unit(c, axis)
  return vec(c.dim, function(each) return each == axis and 1 or 0 end)
end

---@param c neap.Cell
---@param axes integer
---@param read fun(c: neap.Cell): neap.Value
---@return neap.Value # The greatest within a cell along the first axes.
function Walls.greatest_round(c, axes, read)
  if axes == 0 then return read(c) end
  local function at(step) return Walls.greatest_round(c:along(axes, step), axes - 1, read) end
  return neap.max(at(-1), at(0), at(1))
end

---@param value any
---@param grid neap.Grid
---@return boolean
local function is_mask(value, grid) return neap.is_field(value) and value.grid == grid and value.shape == "scalar" end

---@param domain neap.ParticleDomain
---@param obstacles? any A geometry, shapes, or a field that is above zero in solid cells.
---@param exits? neap.Field Above zero in those of a field's solid cells that let a particle out.
---@param hidden table<string, any> Gets the fields that its functions read.
---@return neap.ParticleWalls|false
function Walls.new(domain, obstacles, exits, hidden)
  local grid, has_surface = domain.grid, not neap.is_field(obstacles)
  check.that(exits == nil or not has_surface and is_mask(exits, grid), "exits", "a mask, as `obstacles` is", exits)
  if not obstacles then return false end
  local is_valid = has_surface and type(obstacles) == "table" or is_mask(obstacles, grid)
  check.that(is_valid, "obstacles", "a shape, a geometry, or a mask on the particles' grid", obstacles)
  if has_surface and not rawget(obstacles, "bodies") then obstacles = neap.geometry(grid, obstacles) end
  if has_surface and not obstacles.has_bodies then return false end

  local mask = { type = neap.mask, rest = neap.neumann(0) }
  local solid, reach = not has_surface and obstacles or nil, has_surface and obstacles.reach or nil
  local marks = neap.state(grid, { touches = mask, near = mask, solid = solid, reach = reach })
  local self = { domain = domain, has_surface = has_surface, has_exits = exits ~= nil, marks = marks }
  self.source = solid or reach
  self.mark = marks:kernel("touch_walls", function(c)
    if has_surface then return { touches = where(le(neap.min(c.reach), 1), 1, 0) } end
    return { touches = where(lt(0, c.solid), 1, 0) }
  end)
  self.widen = marks:kernel("near_walls", function(c)
    return { near = Walls.greatest_round(c, c.dim, function(at) return at.touches end) }
  end)
  hidden.particle_solid, hidden.particle_reach, hidden.particle_near = solid, reach, marks.near
  hidden.particle_distance, hidden.particle_exits = has_surface and obstacles.distance or nil, exits
  hidden.particle_home = { type = neap.vector { precision = "f32" }, start = -UNCUT }
  return setmetatable(self, Walls)
end

---Marks the cells near walls, if those have changed.
---@return boolean has_changed
function Walls:refresh()
  local marks = self.marks
  if self.edits == self.source.edits then return false end
  self.mark(marks)
  self.widen(marks)
  marks.touches:discard()
  self.edits = self.source.edits
  return true
end

---The link from a cell along an axis, toward a position.
---@param c neap.Cell
---@param home neap.Value
---@param place neap.Value In cells.
---@param axis integer
---@return table # Its `step` and `far` cell; the `length` to the position; the wall's `reach`; whether it `is_cut`.
function Walls:link(c, home, place, axis)
  local offset = place[axis] - home[axis]
  local is_low = lt(offset, 0)
  local link = { length = abs(offset), step = where(is_low, -1, 1) }
  link.far = self.domain:clamp_index(c, home + link.step * unit(c, axis))
  if self.has_surface then
    local reach = neap.fetch(c, "particle_reach", home)
    link.reach = where(is_low, reach[2 * axis - 1], reach[2 * axis])
  else
    link.reach = where(lt(0, neap.fetch(c, "particle_solid", link.far)), 0.5, UNCUT)
  end
  link.is_cut = le(link.reach, 1)
  return link
end

---The distance from the surface at a position, linear along each link from home. It is 0 where a link is cut.
---@param c neap.Cell
---@param home neap.Value
---@param place neap.Value
---@return table # `home`; its `links`; the `distance`; that `in_the_open`, as if cut links were level; the `gradient`.
function Walls:look(c, home, place)
  local here = self.has_surface and neap.max(neap.fetch(c, "particle_distance", home), TINY * neap.min(c.spacing)) or 0
  local seen, gradient = { home = home, links = {}, distance = here, in_the_open = here }, {}
  for axis = 1, c.dim do
    local link = self:link(c, home, place, axis)
    seen.links[axis] = link
    if self.has_surface then
      link.rise = where(link.is_cut, 0, neap.fetch(c, "particle_distance", link.far) - here)
      local slope = where(link.is_cut, -here / neap.max(link.reach, TINY), link.rise)
      seen.distance, seen.in_the_open = seen.distance + link.length * slope, seen.in_the_open + link.length * link.rise
      gradient[axis] = link.step * slope / c.spacing[axis]
    end
  end
  seen.gradient = vec(gradient)
  return seen
end

---A particle can run along a sloping wall beyond a cut link. Its home then steps away from the wall, to go round.
---@param c neap.Cell
---@param home neap.Value
---@param place neap.Value
---@return neap.Value home
function Walls:sidestep(c, home, place)
  local is_held, best, aside = false, 0, home
  for _, link in ipairs(self:look(c, home, place).links) do
    local gain = link.length * link.rise
    is_held = neap.any(is_held, lt(neap.max(link.reach, 0.5), link.length))
    aside, best = where(lt(best, gain), link.far, aside), neap.max(best, gain)
  end
  return where(is_held, aside, home)
end

---Moves a home up to a cell along each axis, toward a position.
---@param c neap.Cell
---@param home neap.Value
---@param place neap.Value
---@return neap.Value home
---@return table[] links Those that it tried.
function Walls:walk(c, home, place)
  local from, links = home, {}
  if self.has_surface and c.dim > 1 then home = self:sidestep(c, home, place) end
  for axis = 1, c.dim do
    local link = self:link(c, home, place, axis)
    home = where(lt(0.5, link.length) & ~link.is_cut & neap.eq(home[axis], from[axis]), link.far, home)
    links[axis] = link
  end
  return home, links
end

---Whether a wall may be within reach of a particle that goes to a position.
---@param c neap.Cell
---@param position neap.Value
---@return neap.Value
function Walls:is_near(c, position)
  local there = neap.fetch(c, "particle_near", self.domain:cell_of(c, position))
  return lt(0, neap.fetch(c, "particle_near", c.particle_home) + there)
end

---What `look` gives, from the home that the particle would have at a position.
---@param c neap.Cell On a particle.
---@param position neap.Value About a cell from it at most.
---@return table
function Walls:surroundings(c, position)
  local place = Domain.in_cells(c, position)
  return self:look(c, self:walk(c, c.particle_home, place), place)
end

---@param gradient neap.Value
---@return neap.Value
local function normal_of(gradient) return gradient / neap.max(neap.norm(gradient), TINY) end

---The fluid's velocity beside a wall. Toward a surface it falls as the distance, and its normal part as the square.
---@param seen table From `surroundings`.
---@param fetch fun(index: neap.Value): neap.Value
---@return neap.Value
function Walls:velocity(seen, fetch)
  local here = fetch(seen.home)
  local u = here
  for _, link in ipairs(seen.links) do
    u = u + where(link.is_cut, 0, neap.min(link.length, 1)) * (fetch(link.far) - here)
  end
  if not self.has_surface then return u end
  local share, normal = where(lt(0, seen.distance), seen.distance / seen.in_the_open, 0), normal_of(seen.gradient)
  return share * (u - (1 - share) * neap.dot(u, normal) * normal)
end

---@param c neap.Cell
---@param particle neap.Particle
---@param home neap.Value
function Walls:push_out(c, particle, home)
  local seen = self:look(c, home, Domain.in_cells(c, particle.position))
  local normal, depth = normal_of(seen.gradient), neap.max(-seen.distance, 0) / neap.max(neap.norm(seen.gradient), TINY)
  local inward = where(lt(0, depth), neap.min(neap.dot(particle.velocity, normal), 0), 0)
  -- A tracer is mirrored, as on the surface it would never move again.
  particle.position = self.domain:clamp(c, particle.position + (particle.is_heavy and 1 or 2) * depth * normal)
  particle.velocity, particle.home = particle.velocity - inward * normal, home
end

---@param c neap.Cell
---@param particle neap.Particle
function Walls:stop_at_cells(c, particle)
  local low, position, velocity = Domain.extent(c), vec(particle.position), vec(particle.velocity)
  local home, links = self:walk(c, c.particle_home, Domain.in_cells(c, position))
  for axis, link in ipairs(links) do
    local is_hit = link.is_cut & lt(HALF, link.length)
    position[axis] = where(is_hit, low[axis] + (home[axis] + 0.5 + HALF * link.step) * c.spacing[axis], position[axis])
    velocity[axis] = where(is_hit & lt(0, link.step * velocity[axis]), 0, velocity[axis])
    if self.has_exits then
      particle.leaves = neap.any(particle.leaves, is_hit & lt(0, neap.fetch(c, "particle_exits", link.far)))
    end
  end
  particle.position, particle.velocity, particle.home = position, velocity, home
end

---Keeps a particle out of the obstacles, and gives it its new home.
---@param c neap.Cell
---@param particle neap.Particle
---@param home neap.Value That of its surroundings.
---@return neap.Particle
function Walls:confine(c, particle, home)
  if self.has_surface then
    self:push_out(c, particle, home)
  else
    self:stop_at_cells(c, particle)
  end
  return particle
end

---How far a particle is within an obstacle, in cells, as one of the centres round it sees that.
---@param c neap.Cell
---@param home neap.Value
---@return neap.Value
function Walls:depth(c, home)
  local place = Domain.in_cells(c, self.domain:clamp(c, c.position))
  if not self.has_surface then
    return where(lt(0, neap.fetch(c, "particle_solid", home)) | lt(0.5 + TINY, neap.max(abs(place - home))), UNCUT, 0)
  end
  local depth = neap.max(-self:look(c, home, place).distance, 0) / neap.min(c.spacing)
  return where(lt(neap.fetch(c, "particle_distance", home), 0), UNCUT, depth)
end

---Of the centres round a particle, the nearest on its own side of any wall.
---@param c neap.Cell
---@param old? neap.Value A home that it keeps, if that still serves.
---@return neap.Value home
---@return neap.Value depth
function Walls:find_home(c, old)
  local place = Domain.in_cells(c, self.domain:clamp(c, c.position))
  local best, least, home, depth = math.huge, neap.floor(place), place, UNCUT
  for corner = 0, (1 << c.dim) - 1 do
    local cell = self.domain:clamp_index(c, least + vec(c.dim, function(axis) return corner >> (axis - 1) & 1 end))
    local own_depth = self:depth(c, cell)
    local score = UNCUT * own_depth + neap.total(abs(place - cell))
    local is_best = lt(score, best)
    best, home, depth = neap.min(best, score), where(is_best, cell, home), where(is_best, own_depth, depth)
  end
  if old == nil then return home, depth end
  local serves = lt(neap.max(abs(place - old)), 1.5) & le(self:depth(c, old), RESTING)
  return where(serves, old, home), depth
end

---Whether a position is in the fluid.
---@param c neap.Cell On a point.
---@return neap.Value
function Walls:is_clear(c) return le(select(2, self:find_home(c)), 0) end

return Walls
