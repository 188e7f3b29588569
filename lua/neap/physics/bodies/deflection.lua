-- Keeps heavy particles out of the moving bodies. One that is within goes to the surface, and loses the velocity with
-- which it was closing on that.
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"

local where = neap.where

-- In cells. The normal is taken back along the particle's way, as it may have passed the middle of a thin body.
local MOST_BACK, SPAN = 1, 0.1

---@param c neap.Cell
---@return table
local function deflected(c)
  local function distance(position) return neap.sample(c, "body_distance", position) end
  local cell, relative = neap.min(c.spacing), c.particle_velocity - neap.sample(c, "body_u", c.position)
  local back = c.dt / neap.max(c.dt * neap.norm(relative) / (MOST_BACK * cell), 1) * relative
  local before = c.position - back
  local slope = neap.vec(c.dim, function(axis)
    local shift = SPAN * cell * rigid.unit(c.dim, axis)
    return (distance(before + shift) - distance(before - shift)) / cell
  end)
  local normal = slope / neap.max(neap.norm(slope), 1e-6)
  local depth = neap.max(-distance(c.position), -distance(before) - neap.dot(back, normal))
  local closing = neap.min(neap.dot(relative, normal), 0)
  local is_within = neap.lt(distance(c.position), 0) & neap.eq(c.has_left, 0)
  return {
    position = where(is_within, c.position + depth * normal, c.position),
    particle_velocity = where(is_within, c.particle_velocity - closing * normal, c.particle_velocity),
  }
end

---@param bodies neap.Bodies
---@return fun(set: neap.State): fun() make A set's `deflector`.
return function(bodies)
  return function(set)
    local names = bodies.cover.names
    local state = neap.state(set, { body_distance = names.body_distance, body_u = names.body_u })
    return state:kernel("deflect", deflected, { check_rounding = false }):bind(state)
  end
end
