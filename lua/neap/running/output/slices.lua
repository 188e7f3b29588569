-- A plane of a grid, averaged down to the pixels of a picture. All of a 2-D grid is one, and a 1-D grid gives a curve.
local functions = require "neap.language.functions"
local grids = require "neap.language.grid"
local native = require "neap.native"

local slices = {}

---The layer of cells that is shown: its normal, and its index along that.
---@alias neap.Cut { axis: integer, index: integer }

local CURVE_POINTS = 4096 -- More than it has pixels, so that short waves show as a band and not as their mean.
local AXES = grids.axis_names
local SEEN = { { 3, 2 }, { 1, 3 }, { 1, 2 } } -- By normal: the axes to the right and upward.

---@param grid neap.Grid
---@param slice? table<string, number> Halfway along z by default.
---@return neap.Cut
function slices.cut(grid, slice)
  local name, at = next(slice or {})
  if not name then return { axis = 3, index = (grid.cells[3] or 1) // 2 } end
  local axis = grids.axis(name, 3)
  local place = (at - grid.origin[axis]) / grid.spacing[axis] + 1e-9
  return { axis = axis, index = math.floor(functions.clamp(place, 0, grid.cells[axis] - 1)) }
end

---@param grid neap.Grid
---@param cut neap.Cut
---@return number
function slices.coordinate(grid, cut) return grid.origin[cut.axis] + (cut.index + 0.5) * grid.spacing[cut.axis] end

---@param grid neap.Grid
---@param cut neap.Cut
---@return string # With the digits that tell one layer from the next.
function slices.describe(grid, cut)
  local at = slices.coordinate(grid, cut)
  local digits = math.ceil(math.log(math.abs(at) / grid.spacing[cut.axis] + 1, 10)) + 1
  return ("%%s = %%.%dg"):format(math.min(math.max(digits, 4), 17)):format(AXES[cut.axis], at)
end

---A plane keeps its proportions unless it would be a sliver.
---@param grid neap.Grid
---@param cut neap.Cut
---@param longest integer In pixels.
---@return neap.Sheet
function slices.sheet(grid, cut, longest)
  local axes = SEEN[cut.axis]
  if grid.dim == 1 then return { grid = grid, axes = axes, width = longest, height = longest * 5 // 8 } end
  local larger = math.max(grid.size[axes[1]], grid.size[axes[2]])
  local function side(n) return math.max(longest // 8, math.floor(longest * grid.size[axes[n]] / larger + 0.5)) end
  return { grid = grid, axes = axes, width = side(1), height = side(2) }
end

---@param drawn neap.Drawn
---@param sheet neap.Sheet
---@param cut neap.Cut
---@param mask? neap.Drawn Its cells do not count.
---@return neap.Samples
function slices.sample(drawn, sheet, cut, mask)
  local grid, across, up = sheet.grid, sheet.axes[1], sheet.axes[2]
  local function compute(first, last)
    local region = {}
    region[AXES[math.max(across, up)]] = grid.dim > 1 and { first, last } or nil
    region[AXES[cut.axis]] = grid.dim == 3 and cut.index or nil
    drawn.write(region)
  end
  local field, solid = drawn.field or drawn.scratch, mask and mask.field ~= drawn.field and mask.field
  if drawn.field then field:before_read() end
  if solid then solid:before_read() end
  local columns = math.min(grid.dim == 1 and CURVE_POINTS or sheet.width, grid.cells[across])
  local rows, plane = math.min(sheet.height, grid.cells[up] or 1), { across - 1, up - 1, cut.index }
  local runtime, left_out = grid.run.runtime, solid and solid.handles[1]
  local bytes, low, high =
    native.sample(runtime, field.handles[1], plane, columns, rows, not drawn.field and compute, left_out)
  if not drawn.field then field:discard() end
  return { bytes = bytes, columns = columns, rows = rows, low = low, high = high }
end

return slices
