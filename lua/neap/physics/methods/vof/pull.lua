-- The pull of the interface on an obstacle, along their contact line. A staircase of cells hides that line's length and
-- direction. So take a weight w that is 1 on this obstacle and 0 on all other walls: by the divergence theorem on a
-- surface, the pull over sigma is the integral of
--   grad w (n . grad f) - grad f (n . grad w) - w kappa grad f.
-- The last term is the force that the fluid feels, so the obstacle gains just the momentum that the fluid loses, even
-- where the line moves or hangs on an edge. The others need n only where w falls, a few cells from the wall.
local heights = require "neap.physics.methods.vof.heights"
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"
local slopes = require "neap.physics.flow.fluids.slopes"

local dot, vec, where = neap.dot, neap.vec, neap.where

---@param c neap.Cell
---@param geometry neap.Geometry
---@return neap.Value w
local function weight(c, geometry)
  return where(neap.eq(geometry:body(c), c.body_number), neap.min(c.wall_nearness, 1), 0)
end

---@param c neap.Cell
---@param geometry neap.Geometry
---@param axis integer
---@param step integer
---@return neap.Value # Whether that face is on a side of the domain.
local function is_side(c, geometry, axis, step)
  return not geometry.grid.periodic[axis] and neap.eq(c.index[axis], step < 0 and 0 or c.cells[axis] - 1)
end

---@param c neap.Cell
---@param geometry neap.Geometry
---@return neap.Value
local function weight_gradient(c, geometry)
  local w = weight(c, geometry)
  return vec(c.dim, function(axis)
    local function rise(step)
      local beside = where(is_side(c, geometry, axis, step), -w, weight(c:along(axis, step), geometry))
      return geometry:opening(c:along(axis, step / 2), axis) * (beside - w)
    end
    return (rise(1) - rise(-1)) / (2 * c.spacing[axis])
  end)
end

---@param v neap.Value
---@return neap.Value
local function unit(v) return v / neap.max(neap.norm(v), 1e-12) end

---From heights where they gave the curvature, or else from its fit.
---@param c neap.Cell With an interface.
---@param flow neap.Flow
---@return fun(x: neap.Value): neap.Value n At a place from the centre, as it would be round a sphere.
local function normal(c, flow)
  local geometry, k = flow.geometry, c.curvature / (c.dim - 1)
  local by_heights = heights.best(c, geometry, function(main, is_above)
    local function column(axis, step) return heights.column(c:along(axis, step), geometry, main, is_above) end
    local greatest = column(main, 0)
    local up = vec(c.dim, function(axis)
      if axis == main then return 1 end
      greatest = neap.max(greatest, column(axis, -1), column(axis, 1))
      return (column(axis, -1) - column(axis, 1)) * (c.spacing[main] / (2 * c.spacing[axis]))
    end)
    return unit(where(is_above, -up, up)) - k * column(main, 0) * c.spacing * rigid.unit(c.dim, main), greatest
  end)
  local by_fit = unit(c.facet) - k * c.facet_centroid * neap.max(c.spacing)
  local at_centre = where(neap.eq(c.needs_fit, 0) & heights.is_known(by_heights[1]), by_heights, by_fit)
  return function(x)
    local n = unit(at_centre + k * x)
    for _, side in ipairs(flow.sides) do -- There w falls at the side itself, so the angle is the side's.
      local cosine = math.cos(flow.fluids.side_angles[side.name] or math.pi / 2)
      n[side.axis] = where(side:borders(c), -side.outward * cosine, n[side.axis])
    end
    return n
  end
end

---A cell takes the same share of each of its faces as it has in the curvature there.
---@param c neap.Cell
---@param flow neap.Flow
---@param effect fun(face: neap.Cell, pull: neap.Value): neap.Value
---@return neap.Value # On the obstacle `body_number`, for each unit of volume and of the flow's density.
return function(c, flow, effect)
  local geometry, normal_at, sum = flow.geometry, normal(c, flow), 0
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      local beside, along = c:along(axis, step), rigid.unit(c.dim, axis)
      local w = (weight(c, geometry) + weight(beside, geometry)) / 2
      local grad_w = (weight_gradient(c, geometry) + weight_gradient(beside, geometry)) / 2
      local rise = where(is_side(c, geometry, axis, step), 0, slopes.across(c, geometry, axis, step))
      local grad_f, n = along * rise / c.spacing[axis], normal_at(along * c.spacing * step / 2)
      local pull = grad_w * dot(n, grad_f) - grad_f * (dot(n, grad_w) + w * c.curvature)
      sum = sum + effect(c:along(axis, step / 2), pull * heights.share(c, axis, step))
    end
  end
  return where(heights.is_known(c.curvature), c.surface_tension * sum, 0)
end
