-- What happens to the water within one cell.
local neap = require "neap"

local gt, max, vec, where = neap.gt, neap.max, neap.vec, neap.where
local cells = {}

---@param water neap.Water
---@param c neap.Cell
---@param h neap.Value
---@return neap.Value condition
function cells.is_wet(water, c, h)
  if water.dries then return gt(h, c.dry_depth) end
  return true
end

---@param water neap.Water
---@param c neap.Cell
---@return neap.Value
function cells.velocity(water, c) return vec(c.hu, c.hv) * where(cells.is_wet(water, c, c.h), 1 / c.h, 0) end

---The share of a speed that Manning's friction leaves. It is implicit: u + dt g n^2 u^2 / h^(4/3) = speed.
---@param water neap.Water
---@param c neap.Cell
---@param speed neap.Value
---@param h neap.Value
---@param dt neap.Value
---@return neap.Value
function cells.friction(water, c, speed, h, dt)
  local resistance = c.g * water.manning(c) ^ 2 * neap.exp(-4 / 3 * neap.log(max(h, c.dry_depth)))
  return 2 / (1 + neap.sqrt(1 + 4 * dt * resistance * speed))
end

---The Coriolis force by the trapezoidal rule, which does no work.
---@param q neap.Value The new momentum without it.
---@param old neap.Value
---@param angle neap.Value f dt / 2.
---@return neap.Value
function cells.turned(q, old, angle)
  q = q + angle * vec(old[2], -old[1])
  return (q + angle * vec(q[2], -q[1])) / (1 + angle ^ 2)
end

---@param water neap.Water
---@param c neap.Cell
---@param dh neap.Value
---@return table new
function cells.deepened(water, c, dh)
  if not water.carries_rounding then return { h = c.h + dh } end
  local h = max(c.h + (dh + c.h_rounding), 0)
  return { h = h, h_rounding = (dh + c.h_rounding) - (h - c.h) }
end

---Adds a step's rain to what has flowed in, and takes away what soaks into the ground.
---@param water neap.Water
---@param c neap.Cell
---@param dh neap.Value
---@return table new
---@return neap.Value h_mixed The depth before any soaks away.
function cells.rained_on(water, c, dh)
  if water.rain then dh = dh + c.dt * water.rain(c) end
  local new = cells.deepened(water, c, dh)
  if not water.infiltration then return new, new.h end
  local h_mixed = new.h
  local soaked = neap.min(c.dt * water.infiltration(c), h_mixed)
  new.h, new.soaked, new.infiltrated = h_mixed - soaked, soaked, c.infiltrated + soaked
  if water.carries_rounding then new.h_rounding = new.h_rounding + ((h_mixed - new.h) - soaked) end
  return new, h_mixed
end

---@param water neap.Water
---@param c neap.Cell
---@param new table With `h`, `hu` and `hv` at the time t.
---@param t neap.Value
---@return table new
function cells.with_maps(water, c, new, t)
  if not water.has_maps then return new end
  new.h_max = max(c.h_max, new.h)
  new.speed_max = max(c.speed_max, where(cells.is_wet(water, c, new.h), neap.norm { new.hu, new.hv } / new.h, 0))
  new.arrival = where(neap.lt(c.arrival, 0) & gt(new.h, c.wet_depth), t, c.arrival)
  return new
end

---How many cells a wave crosses in a time, over all the axes.
---@param water neap.Water
---@param c neap.Cell
---@param dt neap.Value
---@return neap.Value
function cells.courant(water, c, dt)
  local h, u, sum = water.dries and max(c.h, 0) or c.h, cells.velocity(water, c), 0
  for _, axis in ipairs(water.axes) do
    sum = sum + dt / c.spacing[axis] * (neap.abs(u[axis]) + neap.sqrt(c.g * h))
  end
  return sum
end

return cells
