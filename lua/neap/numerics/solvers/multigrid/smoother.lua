-- Red-black Gauss-Seidel. Sweeps go back and forth between two fields, so that no pass writes what it reads.
-- In 1-D and 2-D a sweep is one pass, in which neighbours share their work. In 3-D it is a pass for each colour.
local neap = require "neap"

local where = neap.where
local RED, BLACK = 0, 1
local SWEEPS = 3 -- Odd, so that the sweeps after the correction always end in the same field.

---@class neap.Smoother
---@field e neap.Field Before the coarse correction, which is added to it.
---@field left neap.Field The residual that e leaves.
---@field invert function Takes in a change of the operator.
---@field find_left function
---@field before fun(is_symmetric: boolean)
---@field after fun(is_symmetric: boolean)

---@param c neap.Cell
---@return neap.Value
local function has_colour(c)
  local half = (neap.total(c.index) + c.colour) * 0.5
  return neap.eq(half, neap.floor(half))
end

---@param level neap.Level It gains `r` and `e`.
---@return neap.Smoother
return function(level)
  local is_fused, fields = level.grid.dim < 3, { level:padded "correction", level:padded "correction" }
  level.r, level.e = level:padded "residual", fields[is_fused and 2 or 1]
  local inverse = level:padded "inverse"
  local function kernel(name, fn, from, to, colour)
    local names = { r = level.r, inverse = inverse, e = fields[from], new = fields[to], colour = colour }
    return level:kernel(name, fn, names)
  end

  local function old(c) return c.e end
  local function jacobi(c, e) return c.inverse * level:add_neighbours(c, e, c.r) end
  local function from_old(c) return jacobi(c, old) end
  local function from_zero(c) return c.inverse * c.r end
  -- The neighbours of a cell of the second colour all have the first.
  local function both_colours(c, first) return { new = where(has_colour(c), first(c), jacobi(c, first)) } end
  local function relax(c)
    if is_fused then return both_colours(c, from_old) end
    return { new = where(has_colour(c), from_old(c), c.e) }
  end

  local begin, passes = kernel("smooth_from_zero", function(c) return both_colours(c, from_zero) end, nil, 1, RED), {}
  for colour = RED, BLACK do
    passes[colour] = { kernel("smooth", relax, 1, 2, colour), kernel("smooth", relax, 2, 1, colour) }
  end
  -- Along a line all red cells are on one side of their coarse cells, and only the reverse order undoes that bias.
  local is_line = #level:axes_to_coarsen() == 1
  local function sweep(count, first)
    for n = 0, (is_fused and count or 2 * count) - 1 do
      passes[is_fused and first or (first + n) % 2][1 + n % 2]()
    end
  end

  return {
    e = fields[1],
    left = fields[2],
    invert = level:kernel("invert", function(c)
      local diagonal = level:diagonal(c)
      return { inverse = where(neap.eq(diagonal, 0), 0, 1 / diagonal) }
    end, { inverse = inverse }),
    find_left = kernel("remainder", function(c)
      return { new = where(neap.eq(c.inverse, 0), 0, level:add_neighbours(c, old, c.r) - c.e / c.inverse) }
    end, 1, 2),
    before = function(is_symmetric)
      begin()
      if is_symmetric then sweep(SWEEPS - 1, RED) end
    end,
    after = function(is_symmetric) sweep(SWEEPS, (is_symmetric or is_line) and BLACK or RED) end,
  }
end
