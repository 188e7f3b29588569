-- A dam break in a channel: Stoker's on a wet bed, or with h_right=0 Ritter's on a dry one (Delestre et al. 2013).
local neap = require "neap"
local opt = neap.options { n = 400, h_right = { 0.001, help = "the depth beyond the dam; behind it, 0.005" } }
local lt, where = neap.lt, neap.where

local g, h_left, length = 9.81, 0.005, 10
if opt.h_right < 0 or opt.h_right >= h_left then neap.refuse("h_right must be from 0 to under %g", h_left) end
local left, right = math.sqrt(g * h_left), math.sqrt(g * opt.h_right)

-- The wave speed between the fan and the shock, by bisection.
local middle, above = right, left
for _ = 1, opt.h_right > 0 and 60 or 0 do
  local c = (middle + above) / 2
  if (c ^ 2 - right ^ 2) ^ 2 * (c ^ 2 + right ^ 2) < 8 * (right * c * (left - c)) ^ 2 then
    middle = c
  else
    above = c
  end
end
local shock = opt.h_right > 0 and 2 * (left - middle) * middle ^ 2 / (middle ^ 2 - right ^ 2) or 2 * left

local function exact(c)
  local speed = (c.x - length / 2) / neap.max(c.t, 1e-30)
  return where(lt(speed, shock), neap.clamp((2 * left - speed) / 3, middle, left) ^ 2 / g, opt.h_right)
end

return neap.water {
  grid = neap.grid { cells = { opt.n, 1 }, size = { length, length / opt.n }, periodic = { "y" } },
  h = exact,
  rest = neap.open(),
  dry_depth = 1e-9,
  wet_depth = opt.h_right + 1e-5,
  stop = { time = 6 },
  reference = { field = "h", exact = exact, norm = "l1" },
}
