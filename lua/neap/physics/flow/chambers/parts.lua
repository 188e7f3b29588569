-- The parts of a grid that open faces join. Along x the cells fall into runs whose neighbours are joined alike, so only
-- the first cell of each is read, and the runs are joined by union-find (Hoshen and Kopelman 1976).
local neap = require "neap"

local AXES, eq, vec = neap.axis_names, neap.eq, neap.vec

---@class neap.FluidPart
---@field number integer From 0.
---@field cells integer
---@field region table Holds them.
---@field sides table<string, true> Those that it has an open face on.

---@param c neap.Cell
---@return neap.Value # 1 or 0 for its faces, in the order of the sides.
local function faces(c)
  return vec(2 * c.dim, function(n) return c:along((n + 1) // 2, 0.5 - n % 2).open[(n + 1) // 2] end)
end

---@param c neap.Cell
---@return neap.Value
local function begins_run(c)
  local own, before = faces(c), faces(c:along(1, -1))
  local is_alike = neap.gt(own[1], 0) | eq(neap.total(own + before), 0)
  for n = 3, 2 * c.dim do
    local beside = c:along((n + 1) // 2, 1 - 2 * (n % 2))
    is_alike = is_alike & eq(own[n], before[n]) & neap.le(own[n], faces(beside)[1])
  end
  return ~is_alike | eq(c.index[1], 0) | eq(c.index[1], c.cells[1] - 1)
end

---@param open neap.Field On faces, with boundaries.
---@return neap.FluidPart[] parts A cell with no open face is in none.
---@return neap.Field|false numbers Of the part that each other cell is in, if there are several.
return function(open)
  local grid, parent, at, stride, side_names = open.grid, {}, {}, { 1 }, {}
  local values = { faces = faces, place = function(c) return c.index end }
  local firsts = neap.cells(neap.state(grid, { open = open }), begins_run, values)
  local is_open, place, keys = firsts.faces:values(), firsts.place:values(), {}
  for _, side in ipairs(grid:sides()) do
    side_names[2 * side.axis - (1 - side.outward) // 2] = side.name
  end
  for m = 1, #firsts do
    local key = 0
    for axis, count in ipairs(grid.cells) do
      key, stride[axis + 1] = key + place[axis][m] * stride[axis], stride[axis] * count
    end
    parent[m], keys[m], at[key] = m, key, m
  end
  local function root(m)
    while parent[m] ~= m do
      parent[m] = parent[parent[m]]
      m = parent[m]
    end
    return m
  end
  for axis, count in ipairs(grid.cells) do
    for m, low in ipairs(is_open[2 * axis - 1]) do
      local wraps = place[axis][m] == 0
      local other = axis == 1 and not wraps and m - 1 or at[keys[m] + stride[axis] * (wraps and count - 1 or -1)]
      if low > 0 and other and (grid.periodic[axis] or not wraps) then parent[root(m)] = root(other) end
    end
  end

  local parts, of_root, numbers = {}, {}, false ---@type neap.FluidPart[], table, neap.Field|false
  local function add_run(m, part)
    local run = part.number > 0 and {}
    for axis, count in ipairs(grid.cells) do
      local first, limits = place[axis][m], part.region[AXES[axis]] or { count, 0 }
      local last = axis == 1 and math.max(first, (place[1][m + 1] or 0) - 1) or first
      limits[1], limits[2], part.region[AXES[axis]] = math.min(limits[1], first), math.max(limits[2], last), limits
      if axis == 1 then part.cells = part.cells + last - first + 1 end
      if run then run[AXES[axis]] = { first, last } end
    end
    if not run then return end
    numbers = numbers or neap.state(grid, { part = neap.scalar { precision = "f32" } }).part
    numbers:set(part.number, run)
  end
  for m = 1, #firsts do
    local part
    for n, face in ipairs(is_open) do
      if face[m] > 0 then
        local axis = (n + 1) // 2
        part = part or of_root[root(m)] or { number = #parts, cells = 0, region = {}, sides = {} }
        local is_on_side = side_names[n] and place[axis][m] == (1 - n % 2) * (grid.cells[axis] - 1)
        if is_on_side then part.sides[side_names[n]] = true end
      end
    end
    if part then
      parts[part.number + 1], of_root[root(m)] = part, part
      add_run(m, part)
    end
  end
  return parts, numbers
end
