-- Solves the coarsest level in one pass, by its inverse matrix. Gauss-Jordan elimination makes that on the device, with
-- a pass for each pivot (the sweep operator of Goodnight 1979). The last cell of a sealed region has no pivot, and is
-- held at zero.
local bind = require "neap.numerics.solvers.bind"
local grids = require "neap.language.grid"
local neap = require "neap"

local eq, vec, where = neap.eq, neap.vec, neap.where
local coarsest = { MOST_CELLS = 32 }

local LEAST_PIVOT = 100 -- In roundings of the cell's diagonal.

---@param a neap.Value
---@param b neap.Value
---@return neap.Value quotient
---@return neap.Value remainder
local function divided(a, b)
  local quotient = neap.floor((a + 0.5) * (1 / b))
  return quotient, a - quotient * b
end

---A field of the level in the cell with this number.
---@param c neap.Cell
---@param name string
---@param number neap.Value
---@return neap.Value
local function in_cell(c, name, number)
  local index = {}
  for axis = 1, c.dim do
    number, index[axis] = divided(number, c["count" .. axis])
  end
  return neap.fetch(c, name, index)
end

---@param c neap.Cell
---@param row neap.Value
---@param column neap.Value
---@return neap.Value
local function entry(c, row, column)
  return neap.fetch(c, "matrix", { table.unpack({ row * c.count + column, 0, 0 }, 1, c.dim) })
end

---@param c neap.Cell
---@param index neap.Value
---@return neap.Value
local function number_of(c, index)
  local number = 0
  for axis = c.dim, 1, -1 do
    number = number * c.cells[axis] + index[axis]
  end
  return number
end

---A cell's diagonal, and for each axis its low link and the number of the cell beyond that, or -1.
---@param level neap.Level
---@param c neap.Cell
---@return table
local function stencil(level, c)
  local function below(axis)
    local index, is_first = vec(c.index), eq(c.index[axis], 0)
    index[axis] = where(is_first, c.cells[axis], index[axis]) - 1
    return where(not level.grid.periodic[axis] and is_first, -1, number_of(c, index))
  end
  local function link(axis) return level:link(c:along(axis, -0.5), axis) end
  return { diagonal = level:diagonal(c), links = vec(c.dim, link), below = vec(c.dim, below) }
end

---@param c neap.Cell
---@return table
local function assemble(c)
  local row, column = divided(c.index[1], c.count)
  local function link(from, to)
    return neap.total(where(eq(in_cell(c, "below", from), to), in_cell(c, "links", from), 0))
  end
  return { matrix = where(eq(row, column), in_cell(c, "diagonal", row), 0) - (link(row, column) + link(column, row)) }
end

---After every pivot, the matrix is minus the inverse.
---@param c neap.Cell
---@return table
local function eliminate(c)
  local row, column = divided(c.index[1], c.count)
  local pivot, is_row, is_column = entry(c, c.pivot, c.pivot), eq(row, c.pivot), eq(column, c.pivot)
  local inverse = where(neap.gt(pivot, c.least * in_cell(c, "diagonal", c.pivot)), 1 / pivot, 0)
  local across, down = where(is_row, -1, entry(c, c.pivot, row)), where(is_column, -1, entry(c, c.pivot, column))
  return { matrix = where(is_row | is_column, 0, c.matrix) - across * inverse * down }
end

---@param c neap.Cell
---@return table
local function multiply(c)
  local own, sum = number_of(c, c.index), 0
  for other = 0, coarsest.MOST_CELLS - 1 do
    sum = sum - where(neap.lt(other, c.count), in_cell(c, "r", other), 0) * entry(c, other, own)
  end
  return { e = sum }
end

---@param level neap.Level It gains `r` and `e`.
---@return { invert: function, solve: function }
function coarsest.new(level)
  level.r, level.e = level:field "residual", level:padded "correction"
  local count = level.grid.cell_count
  local grid = grids.row(level.grid, count * count)
  local names = {
    matrix = neap.state(grid, { matrix = neap.scalar { precision = level.precision } }).matrix,
    diagonal = level:field "diagonal",
    links = level:field("links", neap.vector),
    below = level:field("below", neap.vector),
    count = count,
    pivot = neap.parameter(0, grid),
    least = LEAST_PIVOT * neap.rounding[level.precision],
  }
  for axis, cells in ipairs(level.grid.cells) do
    names["count" .. axis] = cells
  end
  local on_matrix = { grid = grid, names = names }
  local describe = level:kernel("coarsest_stencil", function(c) return stencil(level, c) end, names)
  local fill = bind(on_matrix, "kernel", "coarsest_matrix", assemble)
  local sweep = bind(on_matrix, "kernel", "coarsest_pivot", eliminate)
  return {
    invert = function()
      describe()
      fill()
      for pivot = 0, count - 1 do
        names.pivot:set(pivot)
        sweep()
      end
    end,
    solve = bind({ grid = level.grid, names = names }, "kernel", "coarsest", multiply, { r = level.r, e = level.e }),
  }
end

return coarsest
