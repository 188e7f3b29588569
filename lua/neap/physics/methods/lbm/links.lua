-- Streaming. Each population is pulled from the cell behind it, unless a wall or an inlet cuts that link.
local neap = require "neap"
local outlets = require "neap.physics.methods.lbm.outlets"

local where, vec = neap.where, neap.vec
local links = {}

---The sides that turn a population back, which a link to `behind` may cross, each with the condition that it does.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param behind neap.Value
---@return { side: neap.Side, crosses: neap.Value }[]
function links.crossings(lbm, c, behind)
  local list = {}
  for _, side in ipairs(lbm.flow.sides) do
    if (side.kind == "wall" or side.kind == "inlet") and behind[side.axis] == side.outward then
      list[#list + 1] = { side = side, crosses = side:borders(c) }
    end
  end
  return list
end

---@param lbm neap.Lbm
---@param c neap.Cell
---@param behind neap.Value
---@return neap.Value
function links.hits_side(lbm, c, behind)
  local hits = false
  for _, crossing in ipairs(links.crossings(lbm, c, behind)) do
    hits = neap.any(hits, crossing.crosses)
  end
  return hits
end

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
  local crossed = links.crossings(lbm, c, -direction)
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

---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value Also true in a solid.
function links.meets_obstacle(lbm, c)
  local any = false
  for i = 1, lbm.lattice.count do
    any = neap.any(any, lbm.links.is_cut(c, i))
  end
  return any
end

---One condition for every special case, so that most cells skip them all. As it finds the sides by the cell's index,
---Neap can see that no ghost cells are needed there.
---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value
function links.has_cut(lbm, c)
  local any = false
  for axis = c.dim, 1, -1 do -- What is the same along a row comes first.
    for _, outward in ipairs { -1, 1 } do
      any = neap.any(any, links.hits_side(lbm, c, vec(c.dim, function(a) return a == axis and outward or 0 end)))
    end
  end
  return neap.any(any, lbm.flow.geometry.has_bodies and neap.gt(c.at_obstacle, 0))
end

---The population that arrives along a direction, from the cell behind or back from a side.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param i integer
---@param own neap.Value The cell's populations.
---@return neap.Value
function links.past_sides(lbm, c, i, own)
  local behind = -lbm.lattice.directions[i]
  return where(links.hits_side(lbm, c, behind), own[lbm.lattice.opposite[i]] + push(lbm, c, i), c(behind).f[i])
end

---The populations that arrive in a cell. In a solid they are those of rest, and so they are beside one, where
---obstacles.lua replaces the result.
---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value
function links.pull(lbm, c)
  local has_cut = links.has_cut(lbm, c)
  return lbm.lattice:each(function(i, direction)
    local free = c(-direction).f[i]
    local cut = links.past_sides(lbm, c, i, c.f)
    if lbm.flow.geometry.has_bodies then cut = where(neap.gt(c.at_obstacle, 0), 0, cut) end
    return where(has_cut, cut, free)
  end)
end

---What comes back along a link that a wall cuts at the share q of its length, by linear interpolation (Bouzidi,
---Firdaouss and Lallemand 2001). In a gap too narrow for that, it is half-way bounce-back.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param i integer
---@param own neap.Value The cell's populations.
---@param wall { q: neap.Value, momentum: neap.Value, is_gap: neap.Value } The momentum is what its motion adds.
---@return neap.Value
function links.bouzidi(lbm, c, i, own, wall)
  local direction, opposite, q = lbm.lattice.directions[i], lbm.lattice.opposite[i], wall.q
  -- The force's part is taken off, so that fluid which pressure holds at rest stays so.
  local source = 3 * lbm.lattice.weights[i] * neap.dot(direction, lbm:last_force(c))
  local leaving, following, going = own[opposite], c(direction).f[opposite] - source, own[i] - source
  local near = where(wall.is_gap, leaving, 2 * q * leaving + (1 - 2 * q) * following) + wall.momentum
  return where(neap.lt(2 * q, 1), near, going + (leaving + wall.momentum - going) / neap.max(2 * q, 1))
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
