-- Transfers that follow the coefficient (Ashby and Falgout 1996), along one axis after another. The even cells stay.
-- Each odd one takes the value that its two links along the axis give it, so a correction is flat where the medium
-- conducts well. Those two links become one, in series, and its others go to the even cells with the same weights.
local neap = require "neap"

local vec, where = neap.vec, neap.where

---@param c neap.Cell
---@param axis integer
---@param step integer
---@return neap.Value
local function offset(c, axis, step)
  return vec(c.dim, function(d) return d == axis and step or 0 end)
end

---A fine cell's shares of the coarse cell that holds it, and of the next.
---@param fine neap.Level
---@param c neap.Cell
---@param axis integer
---@return table
local function weights(fine, c, axis)
  local below, above, half = c:along(axis, -0.5).link[axis], c:along(axis, 0.5).link[axis], c.index[axis] * 0.5
  local sum = below + above + fine:sink(c)
  local is_kept = neap.eq(half, neap.floor(half)) | neap.eq(sum, 0) -- A channel across the axis must not be lost.
  local has_next = fine.grid.periodic[axis] or neap.lt(c.index[axis], c.cells[axis] - 1)
  return { own = where(is_kept, 1, below / sum), next = where(is_kept, 0, where(has_next, above / sum, 0)) }
end

---The weighted sum of a value over the three fine cells that a coarse one reaches.
---@param c neap.Cell
---@param axis integer
---@param value fun(step: neap.Value): neap.Value
---@param weight fun(name: string, step: neap.Value): neap.Value
---@return neap.Value
local function gathered(c, axis, value, weight)
  local below, above = offset(c, axis, -1), offset(c, axis, 1)
  local own = where(neap.lt(2 * c.index[axis] + 1, c.fine_cells), weight("own", above) * value(above), 0)
  return value(offset(c, axis, 0)) + (own + weight("next", below) * value(below))
end

---@param c neap.Cell
---@param axis integer
---@param name string
---@return neap.Value
local function restricted(c, axis, name)
  local function read(field, step) return neap.fine(c, field, step) end
  return gathered(c, axis, function(step) return read(name, step) end, read)
end

---@param c neap.Cell The coarse one above the face.
---@param axis integer That is coarsened.
---@param normal integer Of the face.
---@return neap.Value
local function link(c, axis, normal)
  local function fine_link(step) return neap.fine(c, "fine_link", step)[normal] end
  if normal == axis then return neap.fine(c, "own", offset(c, axis, -1)) * fine_link(offset(c, axis, 0)) end
  return gathered(c, axis, fine_link, function(name, step)
    return (neap.fine(c, name, step) + neap.fine(c, name, step + offset(c, normal, -1))) * 0.5
  end)
end

---Adds the passes between two levels that differ along one axis.
---@param transfer neap.Transfer
---@param axis integer
---@param fine neap.Level
---@param coarse neap.Level
---@param smoother? neap.Smoother If the fine level has one.
local function add_passes(transfer, axis, fine, coarse, smoother)
  local own, next, along = fine:field "weight", fine:field "weight", "_" .. neap.axis_names[axis]
  local function with_weights(names)
    names.own, names.next, names.fine_cells = own, next, fine.grid.cells[axis]
    return names
  end
  local function coarsen(c)
    local function coarse_link(normal)
      return coarse:unless_loop(c, normal, link(c:along(normal, 0.5), axis, normal))
    end
    return { link = vec(c.dim, coarse_link), sink = coarse.names.sink and restricted(c, axis, "fine_sink") }
  end
  local function prolong(c)
    local value = c.own * neap.coarse(c, "below") + c.next * neap.coarse(c, "below", offset(c, axis, 1))
    if smoother then return { corrected = c.corrected + value } end
    return { e = value }
  end
  local function weigh(c) return weights(fine, c, axis) end
  local function restrict(c) return { r = restricted(c, axis, "left") } end

  local operator = with_weights { fine_link = fine.names.link, fine_sink = fine.names.sink }
  table.insert(transfer.refresh, fine:kernel("weights" .. along, weigh, with_weights {}))
  table.insert(transfer.refresh, coarse:kernel("coarsen" .. along, coarsen, operator))
  local residuals = with_weights { r = coarse.r, left = smoother and smoother.left or fine.r }
  table.insert(transfer.restrict, coarse:kernel("restrict" .. along, restrict, residuals))
  local corrections = with_weights { below = coarse.e, corrected = smoother and smoother.e, e = fine.e }
  table.insert(transfer.prolong, 1, fine:kernel("prolong" .. along, prolong, corrections))
end

---@type neap.Coarsening
return function(fine, smoother, build)
  local transfer, axes = { refresh = {}, restrict = {}, prolong = {} }, fine:axes_to_coarsen()
  for n, axis in ipairs(axes) do
    local coarse = fine:coarsen { axis }
    if n == #axes then
      transfer.stage = build(coarse)
    else
      coarse.r, coarse.e = coarse:field "residual", coarse:field "correction"
    end
    add_passes(transfer, axis, fine, coarse, n == 1 and smoother or nil)
    fine = coarse
  end
  return transfer
end
