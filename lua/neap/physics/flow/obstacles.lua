-- Puts a flow's obstacles on its grid, and refuses those that the grid cannot represent.
local neap = require "neap"
local new_geometry = require "neap.numerics.geometry"

local check, where, lt = neap.check, neap.where, neap.lt
local obstacles = {}

---@class neap.Body
---@field name string|integer
---@field number integer Its value in the field `solid`.
---@field region table Holds it, and the cells beside it.

local AXES = neap.axis_names
local MOST_BODIES = 254

local Geometry = neap.kind {
  fields = { distance = neap.scalar, part = neap.scalar, solid = neap.mask, nearest = neap.mask },
  params = { "number" },
}

local add = Geometry:kernel(
  "add_obstacle",
  function(c)
    return {
      distance = neap.min(c.distance, c.part),
      solid = where(lt(c.part, 0), c.number, c.solid),
      nearest = where(lt(c.part, c.distance), c.number, c.nearest),
    }
  end
)

local extent = Geometry:max(
  "obstacle_extent",
  function(c)
    return { low = where(lt(c.part, 0), -c.index, -math.huge), high = where(lt(c.part, 0), c.index, -math.huge) }
  end
)

-- Fluid leaks through a wall that passes between two cells: the distance falls toward it from both sides.
local links = Geometry:sum("obstacle_links", function(c)
  local cut, leaking = 0, 0
  for axis = 1, c.dim do
    local before, here, there, beyond = c:along(axis, -1).part, c.part, c:along(axis, 1).part, c:along(axis, 2).part
    local width = c.spacing[axis]
    local is_valley = lt(here + width / 2, before)
      & lt(there + width / 2, beyond)
      & lt(here + there, 1.001 * width)
    cut = cut + where(lt(neap.min(here, there), 0) & neap.ge(neap.max(here, there), 0), 1, 0)
    leaking = leaking + where(is_valley & neap.ge(neap.min(here, there), 0), 1, 0)
  end
  return { cut = cut, leaking = leaking }
end)

local fluid_cells = Geometry:sum("fluid_cells", function(c) return where(neap.eq(c.solid, 0), 1, 0) end)

---@param geometry neap.State
---@param name string|integer
---@return table region
local function survey(geometry, name)
  local grid, label, counted = geometry.grid, "the obstacle " .. check.show(name), links(geometry)
  local box, region = extent(geometry), {}
  if counted.leaking > counted.cut / 4 and counted.leaking > 2 then
    neap.refuse(
      "%s %sis thinner than a cell (%.4g), so fluid would pass through it; thicken it or use more cells",
      label,
      box.high[1] < 0 and "covers no cell: it " or "",
      grid.spacing[1]
    )
  end
  if box.high[1] < 0 then
    neap.refuse(
      "%s covers no cell: it is empty, outside the domain, or smaller than a cell (%.4g)",
      label,
      grid.spacing[1]
    )
  end
  for axis, count in ipairs(grid.cells) do
    local first, last = -box.low[axis] - 1, box.high[axis] + 1
    local wraps = grid.periodic[axis] and (first < 0 or last >= count)
    region[AXES[axis]] = wraps and { 0, -1 } or { math.max(first, 0), math.min(last, count - 1) }
  end
  return region
end

---@param geometry neap.State
---@param sides neap.Side[]
local function check_open(geometry, sides)
  if fluid_cells(geometry) == 0 then neap.refuse "the obstacles cover every cell, so there is no fluid" end
  for _, side in ipairs(sides) do
    local is_opening = side.kind == "inlet" or side.kind == "outlet"
    if is_opening and fluid_cells(geometry, { region = side.layer }) == 0 then
      neap.refuse("the obstacles block the whole %s, on the %s side", side.kind, side.name)
    end
  end
end

---Fills the flow's `solid`.
---@param flow neap.Flow
---@param given any A shape, a table of shapes, or nil.
---@return neap.Geometry
function obstacles.place(flow, given)
  if not given then return new_geometry(flow.grid) end
  local bodies = {}
  local distance = flow.p:like { name = "distance", start = 1e30, boundaries = { rest = neap.neumann(0) } }
  local geometry = Geometry:on(
    flow.grid,
    { distance = distance, part = distance:like { name = "part" }, solid = flow.state.solid, number = 0 }
  )
  check.that(type(given) == "table", "obstacles", "a shape, or a table of shapes", given)
  for name, shape in pairs(neap.shapes.is(given) and { given } or given) do
    check.that(neap.shapes.is(shape), "the obstacle " .. check.show(name), "a shape", shape)
    if #bodies == MOST_BODIES then
      neap.refuse("a flow has at most %d obstacles; join them with neap.shapes.union", MOST_BODIES)
    end
    shape:fill(geometry.part)
    table.insert(bodies, { name = name, number = #bodies + 1, region = survey(geometry, name) })
    add(geometry, { number = #bodies })
  end
  geometry.part:discard()
  check_open(geometry, flow.sides)
  return new_geometry(
    flow.grid,
    { bodies = bodies, distance = geometry.distance, solid = geometry.solid, nearest = geometry.nearest }
  )
end

return obstacles
