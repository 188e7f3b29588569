-- Where two fluids start, and the refusal of a drop that the grid cannot hold.
local locate = require "neap.physics.locate"
local neap = require "neap"
local shares = require "neap.physics.flow.fluids.shares"

local vec, where = neap.vec, neap.where

local LEAST_WIDTH, GOOD_WIDTH = 4, 16 -- Cells across a drop.
local REACH = 3 -- A box that reaches this many cells each way holds any drop that is too small.
local TRACE = 1e-4 -- Of a cell.

---Each fluid's volume, in cells, within a box round each cell and within one that is a cell wider each way.
---@param phase neap.Field
---@return neap.State
local function box_sums(phase)
  local sums = { type = neap.components(4) { precision = phase.precision }, rest = neap.neumann(0) }
  local state = neap.state(phase.grid, { phase = phase, sums = sums })
  state:kernel("both_shares", function(c) return { sums = { c.phase, 1 - c.phase, c.phase, 1 - c.phase } } end)(state)
  for axis = 1, phase.grid.dim do
    local function widen(c)
      local inner = 0
      for step = -REACH, REACH do
        inner = inner + c:along(axis, step).sums
      end
      local outer = inner + c:along(axis, -REACH - 1).sums + c:along(axis, REACH + 1).sums
      return { sums = vec(inner[1], inner[2], outer[3], outer[4]) }
    end
    state:kernel("box_sums", widen)(state)
  end
  return state
end

---@param grid neap.Grid
---@param factor number
---@return string
local function finer(grid, factor)
  local cells = {}
  for axis, count in ipairs(grid.cells) do
    cells[axis] = ("%.0f"):format(math.ceil(count * factor))
  end
  return ("cells = { %s }"):format(table.concat(cells, ", "))
end

---A drop is what a box holds with none of that fluid round it. A wall is a mirror.
---@param fluids neap.Fluids
---@param phase neap.Field
local function refuse_small_drops(fluids, phase)
  local grid, state = phase.grid, box_sums(phase)
  for number, fluid in ipairs(fluids) do
    local function width(c)
      local volume, own = c.sums[number], number == 1 and c.phase or 1 - c.phase
      local is_drop = neap.gt(own, TRACE) & neap.lt(c.sums[2 + number] - volume, TRACE)
      return where(is_drop, (2 * c.dim * volume / math.pi) ^ (1 / c.dim), LEAST_WIDTH)
    end
    local least = state:min("narrowest_drop", width)(state)
    if least < 0.99 * LEAST_WIDTH then
      neap.refuse(
        "the drop of fluid %s at (%s) is %.2g cells across, too small for the grid; the least is %d, which needs %s, "
          .. "and it moves accurately at %d, which needs %s",
        neap.check.show(fluid.name),
        locate(state, function(c) return neap.le(width(c), 1.001 * least) end),
        least,
        LEAST_WIDTH,
        finer(grid, LEAST_WIDTH / least),
        GOOD_WIDTH,
        finer(grid, GOOD_WIDTH / least)
      )
    end
  end
  state.sums:discard()
end

---@param fluids neap.Fluids
---@param grid neap.Grid
---@param flow_sides neap.Side[]
---@param obstacles any
---@return neap.Field phase
return function(fluids, grid, flow_sides, obstacles)
  local state = neap.state(grid, { phase = { type = neap.scalar { precision = neap.arithmetic() }, start = 1 } })
  local fluid = fluids[1].shape and fluids[1] or fluids[2]
  if not fluid.shape then return state.phase end
  shares(fluid.shape, state.phase, obstacles)
  local most = state:max("most_share", function(c) return { own = c.phase, other = 1 - c.phase } end)(state)
  local has_other = most.other > 0
  for _, side in ipairs(flow_sides) do
    has_other = has_other or side.fluid -- It may come in later.
  end
  if not has_other then
    neap.refuse("the shape of fluid %s fills the domain, and leaves the other no room", neap.check.show(fluid.name))
  elseif most.own <= TRACE then
    neap.refuse(
      "the shape of fluid %s covers no cell: it is empty, outside the domain, or far smaller than a cell (%.4g wide), "
        .. "and a drop needs %d cells across",
      neap.check.show(fluid.name),
      grid.spacing[1],
      LEAST_WIDTH
    )
  end
  if fluid == fluids[2] then state:kernel("outside", function(c) return { phase = 1 - c.phase } end)(state) end
  refuse_small_drops(fluids, state.phase)
  return state.phase
end
