-- Gauges: the water at a point, or the discharge across a line.
local neap = require "neap"
local points = require "neap.physics.water.points"

local check, max, min = neap.check, neap.max, neap.min

---One pass reads the cells of all these gauges.
---@param water neap.Water
---@param places table<string, any>
---@return fun(row: table)
local function at_points(water, places)
  local names, cells, stored = check.names(places), { {}, {} }, { precision = water.precision }
  for n, name in ipairs(names) do
    cells[1][n], cells[2][n] = table.unpack(points.locate(water, places[name], ("the gauge '%s'"):format(name)))
  end
  local corner, fields = water.grid.origin, { "h", "hu", "hv", water.has_bed and "bed", water.tracer and "tracer" }
  local gauges = neap.points(water.state, { count = #names, from = corner, to = corner }, {
    gauge_cell = { type = neap.vector(stored), start = cells },
    gauge_values = neap.components(#fields)(stored),
  })
  local read = gauges:kernel("gauges", function(c)
    local function value(n) return fields[n] and neap.fetch(c, fields[n], c.gauge_cell) or 0 end
    return { gauge_values = neap.vec(#fields, value) }
  end)
  return function(row)
    read(gauges)
    local h, hu, hv, bed, tracer = table.unpack(gauges.gauge_values:values())
    for n, name in ipairs(names) do
      row[name .. "_depth"], row[name .. "_level"] = h[n], h[n] + bed[n]
      row[name .. "_speed"] = h[n] > 0 and math.sqrt(hu[n] * hu[n] + hv[n] * hv[n]) / h[n] or 0
      row[name .. "_tracer"] = water.tracer and tracer[n] or nil
    end
  end
end

---The share of a line that lies in a cell (Liang and Barsky 1984).
---@param c neap.Cell
---@param from neap.Value In cells, as is `to`.
---@param to neap.Value
---@return neap.Value
local function share_within(c, from, to)
  local enters, leaves = 0, 1
  for axis = 1, 2 do
    local span, before = to[axis] - from[axis], c.index[axis] - from[axis]
    if span ~= 0 then
      local low, high = before / span, (before + 1) / span
      enters, leaves = max(enters, min(low, high)), min(leaves, max(low, high))
    end
  end
  return max(leaves - enters, 0)
end

---@param water neap.Water
---@param ends any[]
---@param name string
---@return fun(row: table)
local function across_line(water, ends, name)
  local grid, label, region = water.grid, ("an end of the gauge '%s'"):format(name), {}
  check.list(ends, name, 2)
  local from, to = points.in_cells(water, ends[1], label), points.in_cells(water, ends[2], label)
  if neap.norm(to - from) == 0 then neap.refuse("the two ends of the gauge '%s' are at one point", name) end
  for axis = 1, 2 do
    local function cell(at) return math.min(math.floor(at), grid.cells[axis] - 1) end
    region[neap.axis_names[axis]] = { cell(min(from[axis], to[axis])), cell(max(from[axis], to[axis])) }
  end
  local along = (to - from) * grid.spacing
  local discharge = water.kind:sum("discharge", function(c)
    return share_within(c, from, to) * (c.hu * along.y - c.hv * along.x)
  end, { region = region })
  return function(row) row[name .. "_discharge"] = discharge(water.state) end
end

---@param water neap.Water
---@param given table<string, table>
---@return fun(row: table)
return function(water, given)
  local readers, singles = {}, {}
  check.that(type(given) == "table" and not given[1], "gauges", "a table such as { bridge = { x, y } }", given)
  for name, place in pairs(given) do
    check.name(name, "gauge")
    local is_line = neap.is_vector(place) and neap.is_vector(place[1])
    if is_line then
      table.insert(readers, across_line(water, place, name))
    else
      singles[name] = place
    end
  end
  if next(singles) then table.insert(readers, at_points(water, singles)) end
  return function(row)
    for _, read in ipairs(readers) do
      read(row)
    end
  end
end
