-- What lies beyond an open edge, which the start decides for each cell.
-- A sea stays as it started, so waves leave and a lake is held up. A dry one is a free fall.
-- Where the bed falls outward, and the cell is dry or its surface falls with the bed, the slope goes on, and a river or
-- a sheet runs off at its own depth.
local cells = require "neap.physics.water.cells"
local edges = require "neap.physics.water.edges"
local neap = require "neap"
local stencil = require "neap.physics.water.stencil"

local gt, where = neap.gt, neap.where
local open = {}

local LEAST_SLOPE = 1e-4 -- On less, a stream's own depth is so great that a dry plain would pond and not drain.

---@param at neap.Site
---@param axis integer
---@param outward integer
---@return neap.Value condition
local function faces_open_edge(at, axis, outward)
  local holds = at.water.has_open_outline and gt(at:along(axis, outward).c.surrounding, 0)
  for _, side in ipairs(at.water.openings) do
    if side.kind == "open" and side.axis == axis and side.outward == outward then
      holds = neap.any(holds, edges.is_in_layer(at, side, 0))
    end
  end
  return neap.all(holds, neap.none(edges.has_no_data(at)))
end

---@param at neap.Site
---@param axis integer
---@param outward integer
---@return neap.Value condition
local function slope_goes_on(at, axis, outward)
  local c, inner = at.c, at:along(axis, -outward)
  local fall = where(edges.has_no_data(inner), 0, inner.c.bed - c.bed)
  local is_stream = gt(inner.c.h, c.dry_depth) & neap.lt(2 * neap.abs(inner.c.h - c.h), fall)
  return gt(c.h, c.dry_depth) & is_stream | neap.le(c.h, c.dry_depth) & gt(fall, LEAST_SLOPE * c.spacing[axis])
end

---Notes it in the fields of the cells along the edges.
---@param water neap.Water
---@return number rate The most cells that the seas' waves cross in unit time.
function open.begin(water)
  water.kind:kernel("keep_start", function(c)
    local at, is_edge, new = stencil.centre(water, c), false, {}
    for _, axis in ipairs(water.axes) do
      local runs_off = false
      for outward = -1, 1, 2 do
        local is_open = faces_open_edge(at, axis, outward)
        is_edge = neap.any(is_edge, is_open)
        if water.has_bed then runs_off = neap.any(runs_off, neap.all(is_open, slope_goes_on(at, axis, outward))) end
      end
      if water.has_bed then new[edges.RUNS_OFF[axis]] = where(runs_off, 1, 0) end
    end
    local u = cells.velocity(water, c)
    new.first_state = where(is_edge, { c.h, u[1], u[2], water.tracer and c.tracer or nil }, 0)
    return new
  end)(water.work)
  local function waves(c) return where(gt(c.first_state[1], 0), cells.courant(water, c, 1), 0) end
  return water.kind:max("waves_beyond", waves)(water.work)
end

---A stretch of a row with no data. Those that touch are joined in a tree.
---@alias neap.Gap { first: integer, last: integer, parent: any }

---@param gap neap.Gap
---@return neap.Gap
local function root(gap)
  while gap.parent do
    gap.parent = gap.parent.parent or gap.parent
    gap = gap.parent
  end
  return gap
end

---@param a neap.Gap
---@param b neap.Gap
local function join(a, b)
  a, b = root(a), root(b)
  if a ~= b then a.parent = b end
end

---@param water neap.Water
---@return table<integer, neap.Gap[]> By row, from the west.
local function find_gaps(water)
  local function is_end(c, step)
    return neap.eq(c(step, 0).outside, 0) | neap.eq(c.index.x, step < 0 and 0 or c.cells.x - 1)
  end
  local function about(c) return { c.index.x, c.index.y, where(is_end(c, -1), 1, 0) } end
  local ends = neap.cells(water.work, function(c) return gt(c.outside, 0) & (is_end(c, -1) | is_end(c, 1)) end, {
    about = { type = neap.components(3) { precision = water.precision }, start = about },
  })
  local rows, i, j, is_first = {}, table.unpack(ends.about:values())
  for n = 1, #i do
    local gaps = rows[j[n]] or {}
    if is_first[n] > 0 then gaps[#gaps + 1] = { first = i[n] } end
    rows[j[n]], gaps[#gaps].last = gaps, i[n]
  end
  return rows
end

---Marks the cells with no data that are joined to the grid's border, if only by corners. The rest are holes.
---@param water neap.Water
function open.find_surroundings(water)
  local outside, surrounding, nx, ny = water.work.outside, water.work.surrounding, table.unpack(water.grid.cells)
  local border, rows = { first = 0, last = nx - 1 }, find_gaps(water)
  for j, gaps in pairs(rows) do
    local below, n = rows[j - 1] or {}, 1
    for _, gap in ipairs(gaps) do
      if j == 0 or j == ny - 1 or gap.first == 0 or gap.last == nx - 1 then join(gap, border) end
      while below[n] and below[n].first <= gap.last + 1 do
        if below[n].last >= gap.first - 1 then join(gap, below[n]) end
        if below[n].last > gap.last then break end
        n = n + 1
      end
    end
  end
  surrounding:set(outside)
  for j, gaps in pairs(rows) do
    local row
    for _, gap in ipairs(gaps) do
      for i = gap.first, root(gap) ~= root(border) and gap.last or -1 do
        row = row or outside:values { y = j }
        row[i + 1] = 0
      end
    end
    if row then surrounding:set(row, { y = j }) end
  end
end

return open
