-- MUSCL-Hancock (van Leer 1984): limited slopes in each cell, and its water half a step on. Heights enter only as
-- differences, so the datum does not matter. eta is the level, h + z.
local cells = require "neap.physics.water.cells"
local edges = require "neap.physics.water.edges"
local neap = require "neap"
local once = require "neap.physics.water.stencil".once

local abs, max, min, vec, where = neap.abs, neap.max, neap.min, neap.vec, neap.where
local minmod = neap.limiters.minmod

local SHALLOWS = 0.05 -- A cell with less than this share of a neighbour's depth is a shore.
local THIN = 10 -- In falls of the bed across a cell: the depth up to which water at the top of a slope is a sheet.

local centre = once(function(at)
  local water, c = at.water, at.c
  return { h = c.h, u = cells.velocity(water, c), is_wet = cells.is_wet(water, c, c.h) }
end)

-- From a cell to the next along an axis.
local jump = once(function(at, axis)
  local after = at:along(axis, 1)
  local d = { h = after.c.h - at.c.h, u = centre(after).u - centre(at).u, z = 0 }
  if at.water.has_bed then d.z = after.c.bed - at.c.bed end
  local is_gap = neap.any(edges.has_no_data(at), edges.has_no_data(after))
  d.h, d.u, d.z = where(is_gap, 0, d.h), where(is_gap, 0, d.u), where(is_gap, 0, d.z)
  d.eta = d.h + d.z
  return d
end)

---Our own term. Beside an edge a limiter finds no slope, so a sheet there would feel half its weight, and thicken. This
---continues the bed, and the flow as far as it is thin beside the bed's fall. In deep water that would reflect waves.
---@param at neap.Site
---@param axis integer
---@param limited table
---@return table slopes
local function continued_at_edges(at, axis, limited)
  local before, h = at:along(axis, -1), at.c.h
  local is_low, is_high = edges.is_edge(before, axis), edges.is_edge(at, axis)
  local function inner(name) return where(is_low, jump(at, axis)[name], jump(before, axis)[name]) end
  local dz, dh = inner "z", inner "h"
  local fall, is_uphill = abs(dz), neap.lt(where(is_low, dz, -dz), 0)
  local is_fed = neap.any(edges.is_at(at, axis, "inflow"), edges.is_at(at, axis, "discharge"))
  local can_stream = is_uphill & (is_fed | neap.lt(h, THIN * fall)) | edges.is_at(at, axis, "normal_depth")
  local follows_bed = neap.lt(2 * abs(dh), fall)
  local continues = neap.any(is_low, is_high) & neap.any(can_stream & follows_bed, edges.runs_off(at, axis))
  local weight, most = fall / (fall + h), min(2 * h, fall / 2)
  -- The flow may only deepen downhill and speed up, as a sheet does. Otherwise the half step would count on water that
  -- never comes, or water would leave more slowly than its cell moves, and a draining film would gain speed.
  dh = where(neap.lt(dh * dz, 0), neap.clamp(weight * dh, -most, most), 0)
  local du = vec(limited.u)
  du[axis] = where(continues, neap.clamp(weight * inner("u")[axis], 0, abs(centre(at).u[axis])), du[axis])
  return { h = where(continues, dh, limited.h), u = du, eta = where(continues, dz + dh, limited.eta) }
end

---On level water a limiter gives a constant, so a gradient would be of first order. A smooth ripple has the mean slope.
---@param behind neap.Value
---@param ahead neap.Value
---@param slope neap.Value
---@return neap.Value
local function unless_level(behind, ahead, slope)
  if not neap.is_differentiating() then return slope end
  return where(neap.eq(behind, 0) & neap.eq(ahead, 0), (behind + ahead) / 2, slope)
end

-- The changes across a cell.
local slopes = once(function(at, axis)
  local water, before = at.water, at:along(axis, -1)
  if not water.limiter then return { h = 0, u = vec(0, 0), eta = 0 } end
  local behind, ahead = jump(before, axis), jump(at, axis)
  local function limit(a, b) return unless_level(a, b, water.limiter(a, b)) end
  if water.has_bed then
    -- At a shore, a slope steeper than minmod's could bring a dry cell's edge down to the lake, and stir it.
    local depths = { before.c.h, at.c.h, at:along(axis, 1).c.h }
    local is_deep = not water.dries or neap.gt(min(depths), max(SHALLOWS * max(depths), at.c.dry_depth))
    function limit(a, b) return where(is_deep, unless_level(a, b, water.limiter(a, b)), minmod(a, b)) end
  end
  local d = { h = limit(behind.h, ahead.h), u = vec(2, function(n) return limit(behind.u[n], ahead.u[n]) end) }
  if not water.has_bed then return { h = d.h, u = d.u, eta = d.h } end
  -- Our own cap. Limited apart, h and eta could imply a bed that rises where the true one falls, and traps water.
  d.eta = unless_level(behind.eta, ahead.eta, minmod(limit(behind.eta, ahead.eta), d.h + minmod(behind.z, ahead.z)))
  return edges.has_any(water, axis) and continued_at_edges(at, axis, d) or d
end)

-- Hancock's predictor, in primitive variables.
local halfway = once(function(at)
  local water, c, now = at.water, at.c, centre(at)
  if not water.limiter then return now end
  local h, u = now.h, now.u
  for _, axis in ipairs(water.axes) do
    local d, lambda = slopes(at, axis), c.dt / 2 / c.spacing[axis]
    local du = now.u[axis] * d.u
    du[axis] = du[axis] + c.g * d.eta
    h, u = h - lambda * (now.u[axis] * d.h + now.h * d.u[axis]), u - lambda * du
  end
  if water.rain then h = h + c.dt / 2 * water.rain(c) end
  if water.infiltration then h = max(h - c.dt / 2 * water.infiltration(c), 0) end
  if water.coriolis then u = u + c.dt / 2 * water.coriolis(c) * vec(now.u[2], -now.u[1]) end
  if water.manning then
    -- Our own median. The predictor does not see the pull of the steps between cells, so its friction could slow a
    -- sheet that is in balance.
    local slowed = u * cells.friction(water, c, neap.norm(u), h, c.dt / 2)
    u = min(max(now.u, min(u, slowed)), max(u, slowed))
  end
  return { h = h, u = where(now.is_wet, u, 0) }
end)

return { centre = centre, jump = jump, slopes = slopes, halfway = halfway }
