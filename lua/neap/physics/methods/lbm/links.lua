-- Streaming. Each population is pulled from the cell behind it, unless a wall or an obstacle cuts that link.
local neap = require "neap"
local outlets = require "neap.physics.methods.lbm.outlets"

local where, lt, vec = neap.where, neap.lt, neap.vec
local links = {}

local BEFORE_SIDE = 0.495 -- Of a link. A side is half way.

---The sides that turn a population back, which a link to `behind` may cross, each with the condition that it does.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param behind neap.Value
---@return { side: neap.Side, crosses: neap.Value }[]
local function crossings(lbm, c, behind)
  local list = {}
  for _, side in ipairs(lbm.flow.sides) do
    if (side.kind == "wall" or side.kind == "inlet") and behind[side.axis] == side.outward then
      local edge = side.outward < 0 and 0 or c.cells[side.axis] - 1
      list[#list + 1] = { side = side, crosses = neap.eq(c.index[side.axis], edge) }
    end
  end
  return list
end

---@param lbm neap.Lbm
---@param c neap.Cell
---@param behind neap.Value
---@return neap.Value
local function hits_side(lbm, c, behind)
  local hits = false
  for _, crossing in ipairs(crossings(lbm, c, behind)) do
    hits = neap.any(hits, crossing.crosses)
  end
  return hits
end

---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value
function links.is_solid(lbm, c) return lbm.flow.geometry:is_solid(c) end

---A side's velocity at the middle of a link, half a step ago.
---@param side neap.Side
---@param c neap.Cell
---@param behind neap.Value
---@return neap.Value
local function side_velocity(side, c, behind)
  local middle = c(behind / 2)
  local u = side.velocity(middle)
  for _, read in ipairs(neap.reads(c, u)) do
    if read.kind == "field" then -- It must get those of the cell beside it, as a boundary does.
      local point = { position = middle.position, x = middle.x, y = middle.y, z = c.dim == 3 and middle.z or nil }
      u = side.velocity(setmetatable(point, { __index = c }))
      break
    end
  end
  return u - c.dt / 2 * neap.partial(u, c.t)
end

---The momentum that moving sides give. Where a link passes through an edge of the domain an inlet wins, so that its
---flux is whole, and two walls count as at rest.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param i integer
---@return neap.Value
local function push(lbm, c, i)
  local direction, total = lbm.lattice.directions[i], 0
  local crossed = crossings(lbm, c, -direction)
  for n, crossing in ipairs(crossed) do
    local applies = crossing.crosses
    for m, other in ipairs(crossed) do
      local yields = crossing.side.kind == "wall" or other.side.kind == "inlet" and m < n
      if m ~= n and yields then applies = applies & neap.none(other.crosses) end
    end
    local along = neap.dot(direction, side_velocity(crossing.side, c, -direction))
    total = total + where(applies, 6 * lbm.lattice.weights[i] * c.dt / c.dx * along, 0)
  end
  return total
end

---What comes back from an obstacle: linear interpolation to where the link meets it (Bouzidi, Firdaouss and
---Lallemand 2001), or half-way bounce-back in a gap too narrow for that.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param i integer
---@return neap.Value
local function reflected(lbm, c, i)
  local direction, opposite = lbm.lattice.directions[i], lbm.lattice.opposite[i]
  local leaving = c.f[opposite]
  if not lbm.interpolates then return leaving end
  local twice = 2 * lbm.links.fraction(c, opposite)
  local is_gap = neap.any(lbm.links.is_cut(c, i), hits_side(lbm, c, direction))
  -- Less what the force adds, so that fluid which pressure holds at rest stays so.
  local pushed = 3 * lbm.lattice.weights[i] * neap.dot(direction, lbm:last_force(c))
  local close = where(is_gap, leaving, twice * leaving + (1 - twice) * (c(direction).f[opposite] - pushed))
  return where(lt(twice, 1), close, c.f[i] - pushed + (leaving - (c.f[i] - pushed)) / neap.max(twice, 1))
end

---Whether the population that arrives along a direction comes from an obstacle, which may stand before a side.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param i integer
---@return neap.Value
local function hits_obstacle(lbm, c, i)
  local behind = lbm.lattice.opposite[i]
  local is_first = neap.any(
    neap.none(hits_side(lbm, c, lbm.lattice.directions[behind])),
    lt(lbm.links.fraction(c, behind), BEFORE_SIDE)
  )
  return neap.all(i > 1, lbm.links.is_cut(c, behind), is_first)
end

---1 in the cells that are solid or have a cut link, and 0 elsewhere.
---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value
function links.mark(lbm, c)
  local any = false
  for i, direction in ipairs(lbm.lattice.directions) do
    any = neap.any(any, lbm.links.is_cut(c, i), hits_side(lbm, c, direction))
  end
  return where(any, 1, 0)
end

---The populations that arrive in a cell.
---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value
function links.pull(lbm, c)
  return lbm.lattice:each(function(i, direction)
    local free = c(-direction).f[i]
    if not lbm.has_cuts then return free end
    local cut = where(hits_side(lbm, c, -direction), c.f[lbm.lattice.opposite[i]] + push(lbm, c, i), free)
    if lbm.flow.geometry.has_bodies then cut = where(hits_obstacle(lbm, c, i), reflected(lbm, c, i), cut) end
    -- One condition covers every special case, so most cells skip them all.
    return where(neap.gt(c.marked, 0), where(links.is_solid(lbm, c), 0, cut), free)
  end)
end

---The momentum that a cell gives to the obstacle numbered `c.body` in the coming step, beyond that of `c.gauge`. A cut
---link that meets a side first still pushes the obstacle along that side, or part of its face would be left out.
---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value
function links.exchange(lbm, c)
  local lattice, total = lbm.lattice, 0
  local drho = c.level + (c.gauge - c.ambient) / c.pressure_unit
  for i = 2, lattice.count do
    local behind, leaving = -lattice.directions[i], c.f[lattice.opposite[i]]
    local along_sides = vec(c.dim, function(axis) return behind[axis] end)
    for _, crossing in ipairs(crossings(lbm, c, behind)) do
      along_sides[crossing.side.axis] = where(crossing.crosses, 0, along_sides[crossing.side.axis])
    end
    local is_first = hits_obstacle(lbm, c, i)
    local amount = leaving + where(is_first, reflected(lbm, c, i), leaving) - 2 * lattice.weights[i] * drho
    local is_its = lbm.links.is_cut(c, lattice.opposite[i]) & neap.eq(lbm.flow.geometry:body(c, behind), c.body)
    total = total + where(is_its, where(is_first, behind, along_sides) * amount, 0)
  end
  return where(neap.gt(c.marked, 0) & neap.eq(c.solid, 0), total, 0)
end

---The ghost populations. A slip wall is a mirror, and an outlet carries the flow on at its own pressure.
---@param lbm neap.Lbm
---@return table
function links.boundaries(lbm)
  local lattice, spec = lbm.lattice, { rest = neap.ghost(0) }
  for _, side in ipairs(lbm.flow.sides) do
    if side.kind == "slip" then
      local flip = vec(lattice.dim, function(axis) return axis == side.axis and -1 or 1 end)
      spec[side.name] = neap.boundary(function(c)
        return lattice:each(function(_, direction) return c.f[lattice:find(flip * direction)] end)
      end)
    elseif side.kind == "outlet" then
      spec[side.name] = outlets.boundary(lbm, side)
    end
  end
  return spec
end

return links
