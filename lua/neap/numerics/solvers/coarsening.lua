-- The operator on the next coarser grid, for any number of cells. Where a count is odd the last coarse cell is narrow.
-- A coarse face conducts as its fine ones together, times the fine over the coarse distance between centres.
local neap = require "neap"

local vec, where = neap.vec, neap.where
local ASPECT = 1.5 -- Relaxation smooths only along the axes with the finest spacing, so others wait.

---The distance across a face between centres, or at a wall to the mirror image, in whole cells.
---@param face neap.Value
---@param count neap.Value
---@param last neap.Value The width of the last cell.
---@param is_periodic boolean
---@return neap.Value
local function gap(face, count, last, is_periodic)
  local function width(index) return where(neap.ge(index, count - 1), last, 1) end
  local below = where(neap.eq(face, 0), where(is_periodic, count, 0), face - 1)
  return (width(below) + width(face)) / 2
end

---@param fine neap.Problem
---@param c neap.Cell On a coarse face.
---@param axis integer
---@return neap.Value
local function conductance(fine, c, axis)
  local function number(name, d) return c[name .. d] end
  local face = neap.floor(c.index[axis] + 0.5)
  local fine_face, sum = neap.min(number("ratio", axis) * face, number("fine_cells", axis)), 0
  for corner = 0, (1 << c.dim) - 1 do
    local part = 1
    local index = vec(c.dim, function(d)
      if d == axis then return fine_face end
      local child, ratio = corner >> (d - 1) & 1, number("ratio", d)
      local at = ratio * c.index[d] + child
      part = part * where(neap.lt(child, ratio) & neap.lt(at, number("fine_cells", d)), 1 / ratio, 0)
      return at
    end)
    if fine.names.open then part = part * neap.fetch(c, "fine_open", index)[axis] end
    if corner >> (axis - 1) & 1 == 0 then sum = sum + part end
  end
  local is_periodic = fine.grid.periodic[axis]
  return sum
    * gap(fine_face, number("fine_cells", axis), number("fine_last", axis), is_periodic)
    / gap(face, c.cells[axis], number("last", axis), is_periodic)
end

---@param fine neap.Problem
---@param coarse neap.Problem
local function fill_coefficients(fine, coarse)
  local grid, names = coarse.grid, { share = fine.cell_volume / coarse.cell_volume }
  for axis, ratio in ipairs(grid.ratio) do
    names["ratio" .. axis], names["fine_cells" .. axis] = ratio, fine.grid.cells[axis]
    names["fine_last" .. axis], names["last" .. axis] = fine.last_widths[axis], coarse.last_widths[axis]
  end
  names.fine_open, names.fine_volume, names.fine_leak = fine.names.open, fine.names.volume, fine.names.leak
  coarse:kernel("coarsen", function(c)
    local new = { open = vec(c.dim, function(axis) return conductance(fine, c, axis) end), volume = 1 }
    for axis = 1, c.dim do
      new.volume = new.volume * where(neap.eq(c.index[axis], c.cells[axis] - 1), c["last" .. axis], 1)
    end
    if names.fine_volume then new.volume = c.share * neap.fine(c, "fine_volume") end
    if names.fine_leak then new.leak = neap.fine(c, "fine_leak") / 2 end -- The wall is twice as far from the centre.
    return new
  end, names)()
end

---@param fine neap.Problem
---@return neap.Problem
return function(fine)
  local finest, axes = math.huge, {}
  for axis, count in ipairs(fine.grid.cells) do
    if count > 1 then finest = math.min(finest, fine.grid.spacing[axis]) end
  end
  for axis, spacing in ipairs(fine.grid.spacing) do
    axes[axis] = spacing < ASPECT * finest
  end
  local grid = fine.grid:coarsen(axes)
  local children, is_uneven, last_widths, names = 1, fine.names.open ~= nil, {}, {}
  for axis, ratio in ipairs(grid.ratio) do
    children = children * ratio
    last_widths[axis] = (fine.last_widths[axis] + (fine.grid.cells[axis] - 1) % ratio) / ratio
    is_uneven = is_uneven or last_widths[axis] < 1
  end
  if is_uneven then
    local stored = { precision = fine.phi.precision }
    local fields =
      { open = neap.faces(stored), volume = neap.scalar(stored), leak = fine.leaks and neap.scalar(stored) or nil }
    local state = neap.state(grid, fields)
    for name in pairs(fields) do
      names[name] = state[name]
    end
  end
  local coarse = fine:with {
    phi = fine:scratch("correction", true, grid),
    b = fine:scratch("residual", false, grid),
    conductances = children * fine.conductances / vec(grid.ratio) ^ 2,
    cell_volume = children * fine.cell_volume,
    last_widths = last_widths,
    names = names,
  }
  if is_uneven then fill_coefficients(fine, coarse) end
  return coarse
end
