-- The separate pieces of the interface: each drop, bubble and pool. A piece is a cluster of blocks of cells that touch.
-- Its number is spread round it, and serves until it has moved a cell. So two count as one before they meet.
local heights = require "neap.physics.methods.vof.heights"
local neap = require "neap"

local AXES, vec, where = neap.axis_names, neap.vec, neap.where

local BLOCK, MARGIN = 3, 2 -- Cells: across a block at least, and round a piece.
local FAINT = 1e-6 -- A wisp that pulls less joins nothing.
local MOST, CELLS_FOR_EACH = 32, 500 -- Pieces; and one more for so many cells. A spray's smallest are left out.

---@class neap.Pieces
---@field state neap.State
---@field cut neap.State The set of cells that pull.
---@field kernels table<string, any>
local Pieces = neap.class "pieces of an interface"

---@param c neap.Cell
---@return neap.Value # Whether it has a curvature, and is of the call's piece.
function Pieces.holds(c) return heights.is_known(c.curvature) & neap.eq(c.piece_of_cell, c.piece_number) end

---@param c neap.Cell
---@return neap.Value # From the middle of the call's piece, in about its size.
function Pieces.arm(c)
  return vec(c.dim, function(axis)
    local cells = c.index[axis] - c["piece_middle_" .. axis]
    return (cells - c.cells[axis] * neap.floor(cells / c.cells[axis] + 0.5)) * (c.spacing[axis] / c.piece_size)
  end)
end

---@param grid neap.Grid
---@param place number[][] Of some cells, by axis.
---@return integer[] numbers Of each one's cluster, from 1.
local function cluster(grid, place)
  local keys, found, steps, stride = {}, {}, {}, 1 -- A key is a block's index, and `found` has its number or 0.
  for axis, cells in ipairs(grid.cells) do
    local count = math.max(cells // BLOCK, 1)
    for m, index in ipairs(place[axis]) do
      keys[m] = (keys[m] or 0) + index * count // cells * stride
    end
    steps[axis], stride = { stride = stride, count = count }, stride * count
  end
  for _, key in ipairs(keys) do
    found[key] = 0
  end
  local count, waiting, numbers = 0, {}, {}
  local function visit(key, axis)
    if axis <= grid.dim then
      local each = steps[axis]
      local own = key // each.stride % each.count
      for to = own - 1, own + 1 do
        local is_inside = grid.periodic[axis] or to >= 0 and to < each.count
        if is_inside then visit(key + (to % each.count - own) * each.stride, axis + 1) end
      end
    elseif found[key] == 0 then
      found[key], waiting[#waiting + 1] = count, key
    end
  end
  for m, key in ipairs(keys) do
    if found[key] == 0 then
      count, waiting[1] = count + 1, key
    end
    while waiting[1] do
      visit(table.remove(waiting), 1)
    end
    numbers[m] = found[key]
  end
  return numbers
end

---@param covers table<integer, true> The indices along an axis that a piece has.
---@param cells integer
---@param is_periodic boolean
---@return integer first Round a periodic axis, after its widest gap.
---@return integer count
local function span(covers, cells, is_periodic)
  local indices = {}
  for index in pairs(covers) do
    table.insert(indices, index)
  end
  table.sort(indices)
  local first, count = indices[1], indices[#indices] - indices[1] + 1
  for n = 2, is_periodic and #indices or 0 do
    local round = indices[n - 1] + cells - indices[n] + 1
    if round < count then
      first, count = indices[n], round
    end
  end
  return first, count
end

---@return table[] calls For a kernel on each piece.
function Pieces:find()
  local grid, cut, covers, calls = self.state.grid, self.cut, {}, {}
  cut:update()
  local place = cut.place:values()
  local numbers = cluster(grid, place)
  self.state.piece_of_cell:set(0)
  cut.number:set(numbers[1] and numbers or 0)
  self.kernels.mark(cut)
  for _ = 1, MARGIN do
    self.kernels.spread(self.state)
  end
  for m, number in ipairs(numbers) do
    covers[number] = covers[number] or { {}, {}, {} }
    for axis = 1, grid.dim do
      covers[number][axis][place[axis][m]] = true
    end
  end
  for number, indices in ipairs(covers) do
    local call = { region = {}, piece_number = number, piece_size = 0 }
    for axis, cells in ipairs(grid.cells) do
      local first, count = span(indices[axis], cells, grid.periodic[axis])
      local low, high = first - MARGIN, first + count - 1 + MARGIN
      local wraps = grid.periodic[axis] and (low < 0 or high >= cells)
      call.region[AXES[axis]] = not wraps and { math.max(low, 0), math.min(high, cells - 1) } or nil
      call["piece_middle_" .. axis] = (low + high) / 2
      call["piece_ends_" .. axis] = wraps and count + MARGIN > cells and 0 or 1
      call.piece_size = math.max(call.piece_size, count * grid.spacing[axis])
    end
    calls[number] = call
  end
  table.sort(calls, function(a, b)
    return a.piece_size > b.piece_size or a.piece_size == b.piece_size and a.piece_number < b.piece_number
  end)
  return table.move(calls, 1, MOST + grid.cell_count // CELLS_FOR_EACH, 1, {})
end

---@param c neap.Cell
---@param axis integer
---@return neap.Value # The greatest number in the cells that touch it, along this axis and those after it.
local function nearby(c, axis)
  if axis > c.dim then return c.piece_of_cell end
  return neap.max(nearby(c:along(axis, -1), axis + 1), nearby(c, axis + 1), nearby(c:along(axis, 1), axis + 1))
end

---@param shared neap.State With the curvature.
---@return neap.Pieces
function Pieces.new(shared)
  local own, whole = { piece_number = 0, piece_size = 1 }, neap.scalar { precision = "f32" } ---@type table, table
  own.piece_of_cell = { type = whole, rest = neap.neumann(0) }
  for axis = 1, shared.grid.dim do
    own["piece_middle_" .. axis], own["piece_ends_" .. axis] = 0, 1
  end
  local state, unchecked = neap.state(shared, own), { check_rounding = false }
  local function pulls(c) return neap.gt(neap.total(neap.abs(heights.unit_pull(c))), FAINT) end
  local cut = neap.cells(state, pulls, { place = function(c) return c.index end, number = whole })
  local kernels = {
    mark = cut:kernel("mark_pieces", function(c) return { piece_of_cell = c.number } end, unchecked),
    spread = state:kernel("spread_pieces", function(c)
      return { piece_of_cell = where(neap.gt(c.piece_of_cell, 0), c.piece_of_cell, nearby(c, 1)) }
    end, unchecked),
  }
  return setmetatable({ state = state, cut = cut, kernels = kernels }, Pieces)
end

return Pieces
