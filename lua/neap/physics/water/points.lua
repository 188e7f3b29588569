-- What stands at a point: gauges, and sources of water.
local cells = require "neap.physics.water.cells"
local files = require "neap.physics.water.files"
local inputs = require "neap.physics.water.inputs"
local neap = require "neap"
local tracer = require "neap.physics.water.tracer"

local check = neap.check
local points = {}

---@param water neap.Water
---@param point any
---@param what string
---@param name string
---@return integer[] cell
local function locate(water, point, what, name)
  local grid = water.grid
  check.that(neap.is_vector(point) and #point == 2, name, "a point { x, y }", point)
  check.list(point, name)
  local cell = {}
  for axis = 1, 2 do
    local origin, spacing = grid:on_map(axis)
    local index = (point[axis] - origin) / spacing
    check.that(index >= 0 and index <= grid.cells[axis], name, ("a %s within the grid"):format(what), point[axis])
    cell[axis] = math.min(math.floor(index), grid.cells[axis] - 1)
  end
  if water.has_mask and water.state.outside:at(cell[1], cell[2]) > 0 then
    neap.refuse("the %s '%s' is in a cell with no data", what, name)
  end
  return cell
end

---@param water neap.Water
---@param gauges table<string, number[]>
---@return fun(row: table)
function points.gauges(water, gauges)
  local state, located = water.state, {}
  check.that(type(gauges) == "table" and not gauges[1], "gauges", "a table such as { bridge = { x, y } }", gauges)
  for name, point in pairs(gauges) do
    check.name(name, "gauge")
    located[name] = locate(water, point, "gauge", name)
  end
  return function(row)
    for name, cell in pairs(located) do
      row[name .. "_depth"] = state.h:at(cell[1], cell[2])
      row[name .. "_level"] = row[name .. "_depth"] + (water.has_bed and state.bed:at(cell[1], cell[2]) or 0)
      if water.tracer then row[name .. "_tracer"] = state.tracer:at(cell[1], cell[2]) end
    end
  end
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
    local i, j = table.unpack(locate(water, source.at, "source", name))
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
