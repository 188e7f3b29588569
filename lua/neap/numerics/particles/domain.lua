-- What the sides of a grid do to particles, and where a position lies among its cells.
local neap = require "neap"

local check, vec, where, lt = neap.check, neap.vec, neap.where, neap.lt

local SLACK = { f64 = 1e-14, f32 = 1e-6 } -- Of a coordinate: what rounding may put beyond a side.

---@class neap.ParticleDomain
---@field grid neap.Grid
---@field sides { axis: integer, outward: integer, is_open: boolean }[]
---@field slack number
local Domain = {}
Domain.__index = Domain

---@param grid neap.Grid
---@param spec table
---@param hidden table<string, any> Gets the parameters that its functions read.
---@return neap.ParticleDomain
function Domain.new(grid, spec, hidden)
  local self, is_side = { grid = grid, sides = {} }, {}
  for n, side in ipairs(grid:sides()) do
    local rule = check.choice(spec[side.name] or spec.rest or "wall", { "wall", "open" }, "side for particles")
    self.sides[n], is_side[side.name] = { axis = side.axis, outward = side.outward, is_open = rule == "open" }, true
  end
  for _, name in ipairs(neap.side_names) do
    if spec[name] and not is_side[name] then
      neap.refuse("particles cannot have a %s side: that axis is periodic, or the grid lacks it", name)
    end
  end
  for axis, origin in ipairs(grid.origin) do
    hidden["particle_low_" .. axis], hidden["particle_size_" .. axis] = origin, grid.size[axis]
  end
  self.slack = SLACK[grid.run.runtime:describe().has_f64 and "f64" or "f32"]
  return setmetatable(self, Domain)
end

---@param c neap.Cell
---@return neap.Value corner
---@return neap.Value size
function Domain.extent(c)
  return vec(c.dim, function(axis) return c["particle_low_" .. axis] end),
    vec(c.dim, function(axis) return c["particle_size_" .. axis] end)
end

---@param c neap.Cell
---@param position neap.Value
---@return neap.Value # In cells, from the centre of the first.
function Domain.in_cells(c, position) return (position - Domain.extent(c)) * (1 / c.spacing) - 0.5 end

---@param c neap.Cell
---@param index neap.Value
---@return neap.Value # The nearest that is a cell's. Along a periodic axis all are.
function Domain:clamp_index(c, index)
  return vec(c.dim, function(axis)
    if self.grid.periodic[axis] then return index[axis] end
    return neap.clamp(index[axis], 0, c.cells[axis] - 1)
  end)
end

---@param c neap.Cell
---@param position neap.Value
---@return neap.Value index
function Domain:cell_of(c, position) return self:clamp_index(c, neap.floor(Domain.in_cells(c, position) + 0.5)) end

---@param c neap.Cell
---@param position neap.Value
---@return neap.Value # On the side that it has passed.
function Domain:clamp(c, position)
  local low, size = Domain.extent(c)
  return vec(c.dim, function(axis)
    if self.grid.periodic[axis] then return position[axis] end
    return neap.clamp(position[axis], low[axis], low[axis] + size[axis])
  end)
end

---@param c neap.Cell On a particle.
---@return neap.Value
function Domain:is_outside(c)
  local low, size = Domain.extent(c)
  return lt(0, neap.max(neap.abs(c.position - self:clamp(c, c.position)) - self.slack * (neap.abs(low) + size)))
end

---@param c neap.Cell
---@param position neap.Value
---@return neap.Value # How many periods it lies beyond the domain, along each axis.
function Domain:turns(c, position)
  local low, size = Domain.extent(c)
  return vec(c.dim, function(axis)
    if not self.grid.periodic[axis] then return 0 end
    return neap.floor((position[axis] - low[axis]) * (1 / size[axis]))
  end)
end

---Lets a particle leave by an open side, or keeps it off a wall: a heavy one is stopped, and a tracer is mirrored.
---@param c neap.Cell
---@param particle neap.Particle
---@return neap.Particle
function Domain:confine(c, particle)
  local low, size = Domain.extent(c)
  local position, velocity, leaves = vec(particle.position), vec(particle.velocity), false
  for _, side in ipairs(self.sides) do
    local axis, outward = side.axis, side.outward
    local beyond = outward * (position[axis] - (low[axis] + (outward < 0 and 0 or size[axis])))
    if side.is_open then
      leaves = neap.any(leaves, lt(0, beyond))
    elseif particle.is_heavy then
      velocity[axis] = where(lt(0, beyond) & lt(0, outward * velocity[axis]), 0, velocity[axis])
    else
      position[axis] = position[axis] - 2 * outward * neap.max(beyond, 0)
    end
  end
  return { position = self:clamp(c, position), velocity = velocity, leaves = leaves, is_heavy = particle.is_heavy }
end

return Domain
