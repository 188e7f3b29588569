-- Transfers for one medium: residuals are summed onto the coarser grid, and corrections come back as constants.
-- A coarse face conducts as its fine ones together, times the fine over the coarse distance between centres.
local neap = require "neap"

local vec, where = neap.vec, neap.where

---@param index neap.Value
---@param count neap.Value
---@param last neap.Value The width of the last cell.
---@return neap.Value
local function width(index, count, last) return where(neap.ge(index, count - 1), last, 1) end

---The distance across a face between centres, or at a wall to the mirror image, in whole cells.
---@param face neap.Value
---@param count neap.Value
---@param last neap.Value
---@param is_periodic boolean
---@return neap.Value
local function gap(face, count, last, is_periodic)
  local below = where(neap.eq(face, 0), where(is_periodic, count, 0), face - 1)
  return (width(below, count, last) + width(face, count, last)) / 2
end

---The share of a whole cell, or of its face along an axis, that lies in the domain.
---@param c neap.Cell
---@param across? integer
---@return neap.Value
local function share(c, across)
  local product = 1
  for axis = 1, c.dim do
    if axis ~= across then product = product * width(c.index[axis], c.cells[axis], c["last" .. axis]) end
  end
  return product
end

---@param c neap.Cell The coarse one above the face.
---@param axis integer
---@return neap.Value
local function fine_links(c, axis)
  local sum = 0
  for corner = 0, (1 << c.dim) - 1 do
    local child, exists = vec(c.dim, function(d) return corner >> (d - 1) & 1 end), true
    if child[axis] == 0 then
      for d, step in ipairs(child) do
        local ratio = c["ratio" .. d]
        local is_pair = neap.gt(ratio, 1) & neap.lt(ratio * c.index[d] + 1, c["fine_cells" .. d])
        exists = neap.all(exists, step == 0 or is_pair)
      end
      sum = sum + where(exists, neap.fine(c, "fine_link", child)[axis], 0)
    end
  end
  return sum
end

---@param fine neap.Level
---@param coarse neap.Level
---@return function
local function coarsener(fine, coarse)
  local names = { fine_link = fine.names.link, fine_sink = fine.names.sink, fine_leak = fine.names.leak }
  for axis, ratio in ipairs(coarse.grid.ratio) do
    names["ratio" .. axis], names["fine_cells" .. axis] = ratio, fine.grid.cells[axis]
    names["fine_last" .. axis], names["last" .. axis] = fine.last_widths[axis], coarse.last_widths[axis]
  end
  local function link(c, axis)
    local above, ratio, is_periodic = c:along(axis, 0.5), c["ratio" .. axis], coarse.grid.periodic[axis]
    local face, fine_cells = above.index[axis], c["fine_cells" .. axis]
    local distance = gap(face, c.cells[axis], c["last" .. axis], is_periodic)
    if not names.fine_link then return coarse:plain_link(c, axis) * share(c, axis) / distance end
    local fine_distance = gap(neap.min(ratio * face, fine_cells), fine_cells, c["fine_last" .. axis], is_periodic)
    return coarse:unless_loop(c, axis, fine_links(above, axis) * fine_distance / (ratio * distance))
  end
  return coarse:kernel("aggregate", function(c)
    local new = { link = vec(c.dim, function(axis) return link(c, axis) end) }
    if not names.fine_link then new.sink = c.mass * c.cell_volume * share(c) end
    if names.fine_sink then new.sink = neap.fine(c, "fine_sink") end
    if names.fine_leak then
      new.leak = neap.fine(c, "fine_leak") / 2 -- The wall is twice as far from the centre.
      new.sink = new.sink - new.leak
    end
    return new
  end, names)
end

---@type neap.Coarsening
return function(fine, smoother, build)
  local coarse = fine:coarsen(fine:axes_to_coarsen())
  local stage = build(coarse)
  local function restrict(c) return { r = neap.fine(c, "left") } end
  local function prolong(c) return { e = c.e + neap.coarse(c, "below") } end
  return {
    stage = stage,
    refresh = { coarse.names.link and coarsener(fine, coarse) or nil },
    restrict = { coarse:kernel("restrict", restrict, { r = coarse.r, left = smoother.left }) },
    prolong = { fine:kernel("prolong", prolong, { e = smoother.e, below = coarse.e }) },
  }
end
