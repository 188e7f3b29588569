-- The default pictures of shallow water: over a bed, the water lies on shaded terrain.
local neap = require "neap"

local where = neap.where

---How dark the ground is, from 0 to 1, under a light from the north-west. Slopes are scaled by their mean.
---@param water neap.Water
---@return fun(c: neap.Cell): neap.Value
local function shade(water)
  local function slope(c)
    local gradient = neap.gradient(c, "bed")
    if not water.has_mask then return gradient end
    return where(
      neap.gt(c.outside + c(1, 0).outside + c(-1, 0).outside + c(0, 1).outside + c(0, -1).outside, 0),
      0,
      gradient
    )
  end
  local typical = water.kind:mean("steepness", function(c) return neap.norm(slope(c)) end)(water.state)
  return function(c)
    local steep = slope(c) * (0.5 / math.max(typical, 1e-30))
    return 0.35 - 0.4 * (steep.x - steep.y) / neap.sqrt(2 * (1 + neap.dot(steep, steep)))
  end
end

---@param water neap.Water
---@return table
return function(water)
  if not water.has_bed then return { "h", "hu", "hv" } end
  local ground = shade(water)
  local function where_wet(depth, units, show)
    local function shown(c) return where(neap.gt(c[depth], c.wet_depth), show(c), 0) end
    return { show = shown, over = ground, label = water.grid.map and units or nil }
  end
  -- Only values above 0 are coloured, in 16 bits. Water that was there at the start has not arrived.
  local function arrival(c) return where(neap.gt(c.arrival, 0), neap.max(c.arrival, 1e-4 * c.t), 0) end
  return {
    depth = where_wet("h", "m", function(c) return c.h end),
    speed = where_wet("h", "m/s", function(c) return neap.norm { c.hu, c.hv } / c.h end),
    largest_depth = water.has_maps and where_wet("h_max", "m", function(c) return c.h_max end) or nil,
    time_of_arrival = water.has_maps and where_wet("h_max", "s", arrival) or nil,
  }
end
