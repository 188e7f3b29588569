-- Values between cell centres. Beside a body they come only from the fluid on the point's own side of the wall, and
-- from the wall's velocity.
local neap = require "neap"

local check, vec, where, le = neap.check, neap.vec, neap.where, neap.le
local probes = {}

local AXES = neap.axis_names
local NEAREST = 0.02 -- Of a cell: a wall any nearer counts as this near.
local SKIN = 0.1 -- Of a cell: a point no deeper than this in a body is on its surface.

local Probed = neap.kind {
  fields = { u = neap.vector, p = neap.scalar, solid = neap.mask, distance = neap.scalar },
  params = { "share_x", "share_y", "share_z" },
}

---Linear interpolation at up to a cell from c along each of the first axes.
---@param c neap.Cell
---@param axes integer
---@param read fun(c: neap.Cell): neap.Value
---@return neap.Value
local function interpolate(c, axes, read)
  if axes == 0 then return read(c) end
  local share, here = c["share_" .. AXES[axes]], interpolate(c, axes - 1, read)
  local below, above = interpolate(c:along(axes, -1), axes - 1, read), interpolate(c:along(axes, 1), axes - 1, read)
  return here + neap.max(share, 0) * (above - here) + neap.max(-share, 0) * (below - here)
end

---What lies one way along an axis: the share of the link before a wall, and the slopes outward in cells.
---@param c neap.Cell
---@param axis integer
---@param step integer
---@return table
local function look(c, axis, step)
  local beside, n = c:along(axis, step), 2 * axis + (step - 1) // 2
  local reach = neap.companion(c, "u")[n]
  local is_cut = le(reach, 1)
  return {
    is_cut = is_cut,
    wall = neap.max(where(is_cut, reach, 1 + neap.companion(beside, "u")[n]), 1e-6),
    u = where(is_cut, -c.u / neap.max(reach, NEAREST), beside.u - c.u),
    p = where(is_cut, 0, beside.p - c.p),
    distance = where(is_cut, 0, beside.distance - c.distance),
  }
end

---One cell's estimate at the point, times its weight. Where no wall is near, their mean is the linear interpolation.
---@param c neap.Cell
---@return table
local function estimate(c)
  local u, p, normal, weight, depth = c.u, c.p, {}, 1, 0
  for axis = 1, c.dim do
    local share, low, high = c["share_" .. AXES[axis]], look(c, axis, -1), look(c, axis, 1)
    for _, way in ipairs { { low, high, neap.max(-share, 0) }, { high, low, neap.max(share, 0) } } do
      local ahead, behind, length = table.unpack(way)
      u, p = u + length * ahead.u, p + length * where(ahead.is_cut, -behind.p, ahead.p)
      depth = depth + length * where(le(ahead.wall, 2), 1 / ahead.wall, -1 / behind.wall)
    end
    weight = weight * (1 - neap.abs(share))
    normal[axis] = (high.distance - low.distance) / (where(low.is_cut | high.is_cut, 1, 2) * c.spacing[axis])
  end
  -- `depth` passes 1 where the point is beyond the plane of this cell's wall.
  local seen = where(neap.eq(c.solid, 0), (weight + 1e-6) * neap.exp(-neap.clamp(200 * (depth - 1), 0, 40)), 0)
  local sums = { u = where(le(depth, 1), seen, 0) * u, p = seen * p, normal = seen * vec(normal), seen = seen }
  sums.distance, sums.solid, sums.weight = weight * c.distance, where(neap.gt(c.solid, 0), weight, 0), weight
  return sums
end

---Reductions at a point, and along each axis: [dim][free axis, or 0].
---@param name string
---@param fn function
---@return table
local function reductions(name, fn)
  local all = { {}, {}, {} }
  for dim = 2, 3 do
    all[dim][0] = Probed:sum(name, fn)
    for free = 1, dim do
      local others = { table.unpack(AXES, 1, dim) }
      table.remove(others, free)
      all[dim][free] = Probed:sum(name, fn, { along = others })
    end
  end
  return all
end

local in_the_open = reductions("probe", function(c)
  return {
    u = interpolate(c, c.dim, function(at) return at.u end),
    p = interpolate(c, c.dim, function(at) return at.p end),
  }
end)
local among_bodies = reductions("probe", estimate)

---The arguments that put a reduction at some coordinates.
---@param flow neap.Flow
---@param coordinates table<integer, number>
---@param scalar? neap.Field
---@return table
local function located(flow, coordinates, scalar)
  local grid, call = flow.grid, { u = flow.u, region = {}, share_x = 0, share_y = 0, share_z = 0 }
  call.p = scalar or flow.p
  call.solid, call.distance = flow.geometry.solid or nil, flow.geometry.distance or nil
  for axis, coordinate in pairs(coordinates) do
    local count, low = grid.cells[axis], grid.origin[axis]
    local index = check.is_finite(coordinate) and (coordinate - low) / grid.spacing[axis] or -1
    if grid.periodic[axis] and check.is_finite(coordinate) then index = index % count end
    check.that(
      index > -1e-9 and index < count + 1e-9,
      AXES[axis],
      ("from %.14g to %.14g"):format(low, low + grid.size[axis]),
      coordinate
    )
    local cell = neap.clamp(math.floor(index), 0, count - 1)
    call.region[AXES[axis]], call["share_" .. AXES[axis]] = cell, index - cell - 0.5
  end
  return call
end

---@param a any A number, a list of them, or a table of those; or nil.
---@param b any
---@return any
local function add(a, b)
  if not a or type(b) == "number" then return a and a + b or b end
  for key, value in pairs(b) do
    a[key] = add(a[key], value)
  end
  return a
end

---Sums a reduction over the cells round the point.
---@param reduce function
---@param call table
---@param grid neap.Grid
---@param axis integer
---@return table
local function sum_round(reduce, call, grid, axis)
  if axis > grid.dim then return reduce(call) end
  local name, sums = AXES[axis], sum_round(reduce, call, grid, axis + 1)
  local cell, share = call.region[name], call["share_" .. name]
  local step = share < 0 and -1 or 1
  local other = cell and (cell + step) % grid.cells[axis]
  if not other or other ~= cell + step and not grid.periodic[axis] then return sums end
  call.region[name], call["share_" .. name] = other, share - step
  sums = add(sums, sum_round(reduce, call, grid, axis + 1))
  call.region[name], call["share_" .. name] = cell, share
  return sums
end

---@param flow neap.Flow
---@param sums table At one point.
---@return { u: neap.Value, p: number, distance: number, normal: neap.Value, solid: number }
local function mean(flow, sums)
  local distance, scale = sums.distance / sums.weight, sums.seen > 0 and 1 / sums.seen or 0
  local share = distance < -SKIN * math.min(table.unpack(flow.grid.spacing)) and 0 or scale
  local u, normal = share * vec(sums.u), scale * vec(sums.normal)
  return { u = u, p = share * sums.p, distance = distance, normal = normal, solid = sums.solid }
end

---With bodies it also gives the `distance` from them, its gradient as `normal`, and the `solid` cells' weight.
---@param flow neap.Flow
---@param point number[]
---@param scalar? neap.Field To take the place of p.
---@return table
function probes.at_point(flow, point, scalar)
  local grid = flow.grid
  check.that(neap.is_vector(point) and #point == grid.dim, "a point", ("%d numbers"):format(grid.dim), point)
  check.list(point, "a point")
  if not flow.geometry.has_bodies then return in_the_open[grid.dim][0](located(flow, point, scalar)) end
  return mean(flow, sum_round(among_bodies[grid.dim][0], located(flow, point, scalar), grid, 1))
end

---@param flow neap.Flow
---@param fixed table<integer, number> Coordinates.
---@param free integer
---@param scalar? neap.Field
---@return { u: number[][], p: number[] }
function probes.along_line(flow, fixed, free, scalar)
  local grid = flow.grid
  if not flow.geometry.has_bodies then return in_the_open[grid.dim][free](located(flow, fixed, scalar)) end
  local sums = sum_round(among_bodies[grid.dim][free], located(flow, fixed, scalar), grid, 1)
  for n = 1, grid.cells[free] do
    local here = { p = sums.p[n], seen = sums.seen[n], distance = sums.distance[n], weight = sums.weight[n] }
    here.u, here.normal = vec(grid.dim, function(axis) return sums.u[axis][n] end), { 0 }
    local found = mean(flow, here)
    sums.p[n] = found.p
    for axis = 1, grid.dim do
      sums.u[axis][n] = found.u[axis]
    end
  end
  return sums
end

return probes
