-- A list of a grid's cells, sorted by z, y and x. It is a line with one cell for each entry, and a kernel whose scope
-- has it as `list` runs over those entries.
local Trace = require "neap.language.trace"
local errors = require "neap.errors"
local field = require "neap.language.field"
local grids = require "neap.language.grid"
local native = require "neap.native"

local list = {}

local MOST_CELLS = 1 << 24 -- Indices are stored in f32.

---@param grid neap.Grid
---@return neap.Grid line
function list.new(grid)
  if math.max(table.unpack(grid.cells)) >= MOST_CELLS then
    errors.refuse("a set needs a grid of fewer than %d cells on each axis", MOST_CELLS)
  end
  local line = grids.line(grid, 0, native.list(grid.run.runtime, grid.handle))
  local indices = field.components(math.max(grid.dim, 2)) { precision = "f32" }
  line.is_list, line.implied[Trace.INDEX] = true, field.scratch("index", indices, line)
  return line
end

---Makes a list that of the cells where its mask is set. All its other fields lose their values.
---@param line neap.Grid
---@param changed neap.Range
function list.follow_mask(line, changed)
  local columns, mask = line.implied[Trace.INDEX].handles, line.mask --[[@as neap.Field]]
  local lister = line.run.tape or native
  line.cell_count = lister.list_cells(line.run.runtime, columns, mask.handles[1], changed.from, changed.to)
  line.cells[1] = line.cell_count
end

return list
