-- Points of the map, and the sources of water that stand at them.
local cells = require "neap.physics.water.cells"
local files = require "neap.physics.water.files"
local inputs = require "neap.physics.water.inputs"
local neap = require "neap"
local tracer = require "neap.physics.water.tracer"

local check = neap.check
local points = {}

---A point of the map, counted in cells from the grid's corner.
---@param water neap.Water
---@param point any
---@param label string
---@return neap.Value
function points.in_cells(water, point, label)
  local grid, index, extent = water.grid, {}, {}
  check.that(neap.is_vector(point) and #point == 2, label, "at a point { x, y }", point)
  check.list(point, label)
  for axis = 1, 2 do
    local origin, spacing = grid:on_map(axis)
    check.that(check.is_finite(point[axis]), label, "at two numbers", point[axis])
    index[axis] = (point[axis] - origin) / spacing
    extent[axis] = ("%s from %.9g to %.9g"):format(neap.axis_names[axis], origin, origin + grid.cells[axis] * spacing)
  end
  if neap.min(index) < 0 or neap.max(neap.vec(index) - grid.cells) > 0 then
    local whose = grid.map and "terrain, which in its file's coordinates" or "grid, which"
    local message = "%s at (%.9g, %.9g) is outside the %s has %s"
    neap.refuse(message, label, point[1], point[2], whose, table.concat(extent, " and "))
  end
  return neap.vec(index)
end

---@param water neap.Water
---@param point any
---@param label string
---@return integer[] cell
function points.locate(water, point, label)
  local cell = neap.min(neap.floor(points.in_cells(water, point, label)), neap.vec(water.grid.cells) - 1)
  if water.has_mask and water.state.outside:at(cell[1], cell[2]) > 0 then
    neap.refuse("%s is in a cell with no data", label)
  end
  return { cell[1], cell[2] }
end

---@class neap.WaterSource
---@field flow neap.WaterInput
---@field pour fun(t: number, dt: number): number Gives the volume that it added.

---Water arrives at rest, and leaves with the cell's velocity and tracer.
---@param water neap.Water
---@param concentration fun(c: neap.Cell): neap.Value
---@return fun(c: neap.Cell): table
local function pouring(water, concentration)
  return function(c)
    local new = cells.deepened(water, c, c.poured)
    local kept = neap.where(neap.lt(c.poured, 0), new.h / c.h, 1)
    new.hu, new.hv = kept * c.hu, kept * c.hv
    if water.tracer then new.tracer = tracer.mixed(c, neap.max(c.poured, 0) * (concentration(c) - c.tracer), new.h) end
    return cells.with_maps(water, c, new, c.t + c.dt / 2)
  end
end

---@param water neap.Water
---@param given table<string, table>
---@return neap.WaterSource[]
function points.sources(water, given)
  local example = "a table such as { outfall = { at = { x, y }, flow = 2 } }"
  check.that(type(given) == "table" and not given[1], "sources", example, given)
  local sources, work, area = {}, water.work, water.grid.cell_volume
  for name, source in pairs(given) do
    local label = ("the source '%s'"):format(name)
    check.keys(source, { "at", "flow", "tracer" }, label)
    if source.tracer and not water.tracer then neap.refuse("%s has a tracer, so give `tracer` a start", label) end
    local i, j = table.unpack(points.locate(water, source.at, label))
    local flow = inputs.flow(water, files.in_time(source.flow, label, "m3/s"), "the flow of " .. label)
    local kernel = work:kernel("pour", pouring(water, inputs.of_cell(source.tracer or 0, "tracer")))
    local pour_depth = kernel:bind(work, { region = { x = i, y = j } })
    local function pour(t, dt)
      local depth = flow:over(t, dt) * dt / area
      if depth < 0 then depth = math.max(depth, -work.h:at(i, j)) end
      work.poured = depth
      neap.set_time(t + dt / 2)
      if depth ~= 0 then pour_depth() end
      return depth * area
    end
    table.insert(sources, { flow = flow, pour = pour })
  end
  return sources
end

return points
