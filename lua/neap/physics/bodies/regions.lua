-- The cells near moving bodies. A pass is bound once for each region, so regions end at whole blocks, and are few.
local neap = require "neap"

local regions = {}

local BLOCK = 8 -- Cells.
local HULL_BLOCKS = 8 -- Along each axis.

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

---@param grid neap.Grid
---@param list { region: table }[]
---@return table region One that holds them all.
function regions.hull(grid, list)
  if not list[2] then return list[1].region end
  local region = {}
  for axis, count in ipairs(grid.cells) do
    local name, block, first, last = neap.axis_names[axis], math.ceil(count / HULL_BLOCKS), count, 0
    for _, item in ipairs(list) do
      first, last = math.min(first, item.region[name][1]), math.max(last, item.region[name][2])
    end
    region[name] = { first // block * block, math.min((last // block + 1) * block, count) - 1 }
  end
  return region
end

---Gives a function that calls a kernel or a reduction in the region that its owner then has.
---@param owner { region: table }
---@param pass any
---@param state neap.State
---@param form? neap.Field
---@return function
function regions.follow(owner, pass, state, form)
  local bound, last = {}, nil
  local call ---@type function
  return function()
    local region = owner.region
    if region ~= last then
      local x, y, z = region.x, region.y, region.z or region.x
      local key = ("%d %d %d %d %d %d"):format(x[1], x[2], y[1], y[2], z[1], z[2])
      bound[key] = bound[key] or pass:bind(state, { body_form = form, region = region })
      last, call = region, bound[key]
    end
    return call()
  end
end

return regions
