-- The mound converges at second order or better with each limiter, at any time before it steepens.
-- The error of MUSCL-Hancock is a h^2 + b h^3, from its dispersion and its damping. With the centred slopes that mc and
-- van Leer nearly give, a is so small that the two terms are alike on these grids: the order falls from about 2.6
-- toward 2 as they are refined. So their bound is 3. Minmod's one-sided slopes leave no such doubt.
local neap = require "neap"
local water = require "neap.studies.water"

local TIMES = { 0.05, 0.1, 0.15, 0.2 } -- In widths of the pond.
local LIMITERS = { { "minmod", 2.2 }, { "mc", 3 }, { "van_leer", 3 } } -- Each with its highest order.
local LOWEST_ORDER, LAM, FIELDS = 1.8, 0.35, { "h", "hu", "hv" }

-- With its periodic images, or it would have a kink at the edge.
local function bell(x) return neap.total(neap.exp(-36 * (x - neap.vec(-0.5, 0.5, 1.5)) ^ 2)) end

-- Means over the cells, by Gauss's rule. Values at the centres would add an error of second order to the scheme's.
local function mound(c)
  local function mean(x) return (bell((x - 12 ^ -0.5) / c.cells.x) + bell((x + 12 ^ -0.5) / c.cells.x)) / 2 end
  return 1 + 0.4 * mean(c.x) * mean(c.y)
end

-- The mean difference from the next finer run's blocks of 2 x 2 cells. It counts momentum too, since a wave passes its
-- error to and fro between that and the depth.
local function gap(coarse, fine, n)
  local sum = 0
  for _, name in ipairs(FIELDS) do
    local own, finer = coarse[name], fine[name]
    for j = 0, n - 1 do
      for i = 1, n do
        local first = 2 * i - 1 + 4 * n * j
        local mean = (finer[first] + finer[first + 1] + finer[first + 2 * n] + finer[first + 2 * n + 1]) / 4
        sum = sum + math.abs(own[i + n * j] - mean)
      end
    end
  end
  return sum / n ^ 2
end

-- By least squares, on logarithmic axes.
local function fitted_order(sizes, errors)
  local x, y = neap.log(neap.vec(sizes)), neap.log(neap.vec(errors))
  x = x - neap.total(x) / #x
  return -neap.dot(x, y) / neap.dot(x, x)
end

return function(case)
  water.describe(case, "A smooth mound", "Richardson's estimate, fitted over grids that double")
  local grids = { 32, 64, 128, 256, case.full and 512 or nil }
  local panels, sizes = {}, { table.unpack(grids, 1, #grids - 1) }
  for p, entry in ipairs(LIMITERS) do
    local limiter, highest = table.unpack(entry)
    local states = {}
    panels[p] = { title = limiter, x = "cells along a side", y = "error", log = "xy" }
    for stage, time in ipairs(TIMES) do
      -- Each grid goes on from the last time, in a whole number of steps.
      local span, errors = (time - (TIMES[stage - 1] or 0)) * grids[1], {}
      local steps = math.ceil(span / LAM)
      for s, n in ipairs(grids) do
        local options = { n = n, order = 2, flux = "hll", limiter = limiter, lam = span / steps }
        local run <close> =
          neap.run("mound", options, { steps = steps * n // grids[1], start = states[s] or { h = mound } })
        states[s] = { h = run.state.h:values(), hu = run.state.hu:values(), hv = run.state.hv:values() }
        if s > 1 then errors[s - 1] = gap(states[s - 1], states[s], grids[s - 1]) end
        if s == #grids then water.hold_budget(case, ("%s, to t = %g"):format(limiter, time), run) end
      end
      local order, limit = fitted_order(sizes, errors), { near = (highest + LOWEST_ORDER) / 2 }
      limit.within = highest - limit.near
      case:check(("%s, t = %g: order"):format(limiter, time), order, limit)
      panels[p][stage] = { x = sizes, y = errors, label = ("t = %g, order %.2f"):format(time, order), style = "both" }
    end
  end
  case:plot("smooth_mound", table.unpack(panels))
end
