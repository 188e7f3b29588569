-- Many probes, read in one pass. Only those beside an obstacle are then taken singly, from their own side of its wall.
local measures = require "neap.physics.flow.measures"
local neap = require "neap"

local check, vec = neap.check, neap.vec
local AXES = neap.axis_names

---1 if a wall cuts a link from any of the cells round a point.
---@param c neap.Cell
---@return neap.Value
local function is_beside_wall(c)
  local least = math.huge
  for corner = 0, (1 << c.dim) - 1 do
    local step = vec(c.dim, function(axis) return corner >> (axis - 1) & 1 end)
    least = neap.min(least, neap.min(neap.fetch(c, "probe_reach", c.probe_cell + step)))
  end
  return neap.where(neap.le(least, 1), 1, 0)
end

---@param flow neap.Flow
---@param places table
---@return fun(): table<string, number[]>
local function reader(flow, places)
  local grid, has_bodies, scalars = flow.grid, flow.geometry.has_bodies, { "p", table.unpack(measures.carried(flow)) }
  local dim, stored = grid.dim, { precision = neap.arithmetic() }
  local function cell_below(c) return neap.floor((c.position - grid.origin) / c.spacing - 0.5) end
  local set = neap.points(flow, places, {
    probe_values = neap.components(dim + #scalars)(stored),
    probe_is_beside = has_bodies and neap.mask or nil,
    probe_reach = flow.geometry.reach or nil,
    probe_cell = has_bodies and { type = neap.vector(stored), start = cell_below } or nil,
  })
  local positions = set.position:values()
  local function place_of(n) -- In f32 a point on a side may have been rounded beyond it.
    local point, corner = vec(dim, function(axis) return positions[axis][n] end), vec(grid.origin)
    local within = neap.clamp(point, corner, corner + grid.size)
    return vec(dim, function(axis) return (grid.periodic[axis] and point or within)[axis] end)
  end
  local sample = set:kernel("probes", function(c)
    local values = vec(dim + #scalars, function(n) return n <= dim and c.u[n] or c[scalars[n - dim]] end)
    if not has_bodies then return { probe_values = values } end
    return { probe_values = values, probe_is_beside = is_beside_wall(c) }
  end)

  return function()
    sample(set)
    local values, columns = set.probe_values:values(), {}
    for n, is_beside in ipairs(has_bodies and set.probe_is_beside:values() or {}) do
      if is_beside > 0 then
        local found = measures.methods.probe(flow, place_of(n))
        for k, column in ipairs(values) do
          column[n] = k <= dim and found.u[k] or found[scalars[k - dim]]
        end
      end
    end
    for k, column in ipairs(values) do
      columns[k <= dim and "u_" .. AXES[k] or scalars[k - dim]] = column
    end
    for axis, column in ipairs(positions) do
      columns[AXES[axis]] = table.move(column, 1, #column, 1, {})
    end
    return columns
  end
end

---@param flow neap.Flow
---@param given table<string, table> By name, the places that neap.points takes.
---@return table<string, fun(): table<string, number[]>>
return function(flow, given)
  local example = "a table by name, such as { wake = { count = 100, from = { 1, 0 }, to = { 1, 1 } } }"
  check.that(type(given) == "table" and not given[1], "probes", example, given)
  local readers = {}
  for name, places in pairs(given) do
    readers[name] = reader(flow, places)
  end
  return readers
end
