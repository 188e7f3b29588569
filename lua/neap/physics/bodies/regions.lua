-- The cells near moving bodies. A pass is bound once for each region, so regions end at whole blocks, and are few.
local neap = require "neap"

local regions = {}

local BLOCK = 4 -- Cells.
local MOST_BOUND = 64 -- Regions that a pass remembers.

---@param grid neap.Grid
---@param middle number[]
---@param half number[]
---@return table region It takes all of a periodic axis whose edge the box crosses.
function regions.round(grid, middle, half)
  local region = {}
  for axis, count in ipairs(grid.cells) do
    local centre, block, reach = middle[axis] - grid.origin[axis], BLOCK * grid.spacing[axis], half[axis]
    if grid.periodic[axis] then centre = centre % grid.size[axis] end
    local first, last = BLOCK * math.floor((centre - reach) / block), BLOCK * math.ceil((centre + reach) / block) - 1
    local wraps = grid.periodic[axis] and (centre < reach or centre + reach > grid.size[axis])
    region[neap.axis_names[axis]] = wraps and { 0, count - 1 }
      or { math.min(math.max(first, 0), count - 1), math.min(math.max(last, 0), count - 1) }
  end
  return region
end

---@param a table
---@param b table
---@return table? region One that holds both, if they share a cell.
local function joined(a, b)
  local both = {}
  for name, own in pairs(a) do
    local other = b[name]
    if own[1] > other[2] or other[1] > own[2] then return nil end
    both[name] = { math.min(own[1], other[1]), math.max(own[2], other[2]) }
  end
  return both
end

---@param owners { region: table }[]
---@return table[] regions They hold the owners', and share no cell.
function regions.apart(owners)
  local list = {}
  for _, owner in ipairs(owners) do
    local region, n = owner.region, 1
    while list[n] do
      local both = joined(region, list[n])
      if both then table.remove(list, n) end
      region, n = both or region, both and 1 or n + 1
    end
    table.insert(list, region)
  end
  return list
end

---Gives a function that calls a kernel or a reduction in the region that its owner then has.
---@param owner { region: table }
---@param pass any
---@param state neap.State
---@param form? neap.Field
---@return function
function regions.follow(owner, pass, state, form)
  local bound, count, last = {}, 0, nil
  local call ---@type function
  return function()
    local region = owner.region
    if region ~= last then
      local x, y, z = region.x, region.y, region.z or region.x
      local key = ("%d %d %d %d %d %d"):format(x[1], x[2], y[1], y[2], z[1], z[2])
      if not bound[key] then
        bound, count = count < MOST_BOUND and bound or {}, count % MOST_BOUND + 1
        bound[key] = pass:bind(state, { body_form = form, region = region })
      end
      last, call = region, bound[key]
    end
    return call()
  end
end

return regions
