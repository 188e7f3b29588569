-- The motion that a body is given: a position and an angle that are functions of time, or a point to follow.
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"
local spec = require "neap.physics.bodies.spec"

local check = neap.check

---@class neap.Path
---@field label string
---@field dim integer
---@field position any As given.
---@field angle any
---@field axis neap.Value
---@field moves boolean The position is a function of time,
---@field turns boolean the angle is,
---@field is_timed boolean or either.
---@field first_position neap.Value
---@field first_angle number In radians.
---@field recent { t: number, place: neap.Value }[] A step asks for each time more than once.
---@field reached neap.Value What `at` gave for the last pose.
---@field pivot neap.Value At the start.
local Path = neap.class "path of a body"

local EASING = 4 -- Cells, over which a steered body comes to rest.

---@param given table
---@param label string
---@param dim integer
---@return neap.Path
function Path.new(given, label, dim)
  local axis = spec.vector(given.axis or { 0, 0, 1 }, "a body's axis", 3)
  check.that(dim == 3 or not given.axis, "a body's axis", "left out in 2-D", given.axis)
  check.that(neap.norm(axis) > 0, "a body's axis", "a direction", given.axis)
  local self = setmetatable({
    label = label,
    dim = dim,
    recent = {},
    position = given.position or rigid.first(rigid.NONE, dim),
    angle = given.angle or 0,
    axis = axis / neap.norm(axis),
    moves = spec.is_timed(given.position),
    turns = spec.is_timed(given.angle),
    is_timed = spec.is_timed(given.position) or spec.is_timed(given.angle),
  }, Path)
  self.first_position, self.first_angle = self:stated(0)
  return self
end

---@param t number
---@return neap.Value position
---@return number radians
function Path:stated(t)
  local position, angle = self.position, self.angle
  if self.moves then position = position(t) end
  if self.turns then angle = angle(t) end
  if not check.is_finite(angle) then check.that(false, "the angle of " .. self.label, "a number of degrees", angle) end
  return spec.vector(position, "the position of " .. self.label, self.dim), math.rad(angle)
end

---How far it has moved and turned since the start.
---@param t number
---@return neap.Value
function Path:at(t)
  for _, known in ipairs(self.recent) do
    if known.t == t then return known.place end
  end
  local position, angle = self:stated(t)
  local first, axis, turned = self.first_position, self.axis, angle - self.first_angle
  local x, y, z = position[1] - first[1], position[2] - first[2], position[3] - first[3]
  local place = neap.vec(x, y, z, turned * axis[1], turned * axis[2], turned * axis[3])
  self.recent = { { t = t, place = place }, self.recent[1], self.recent[2] }
  return place
end

---The velocity is that of a parabola through the step, so it sees whatever the step does, and nothing beyond it.
---@param t number
---@param dt number Negative to look from the future.
---@return neap.Pose pose At t + dt.
function Path:pose(t, dt)
  local last = self:at(t + dt)
  local moved, angle = rigid.split(last)
  self.reached = last
  local velocity, spin = rigid.NONE, rigid.NONE
  if self.is_timed then
    local middle = self:at(t + dt / 2)
    velocity, spin = rigid.split((3 * (last - middle) - (middle - self:at(t))) / dt)
  end
  return { centre = self.pivot + moved, turn = rigid.turn(angle), angle = angle, velocity = velocity, spin = spin }
end

---@param pose neap.Pose
---@param goal neap.Value
---@param speed number
---@param dx number
---@return neap.Value velocity That a steered body tends to.
function Path.heading(pose, goal, speed, dx)
  local way = goal - pose.centre
  return speed / math.max(neap.norm(way), EASING * dx) * way
end

---A step toward a point, with a bounded speed and acceleration.
---@param pose neap.Pose
---@param goal neap.Value
---@param dt number
---@param speed number
---@param dx number
---@return neap.Pose
function Path.steered(pose, goal, dt, speed, dx)
  local wanted = Path.heading(pose, goal, speed, dx)
  local velocity = wanted + math.exp(-4 * speed * dt / (EASING * dx)) * (pose.velocity - wanted)
  local centre = pose.centre + dt / 2 * (pose.velocity + velocity)
  return { centre = centre, turn = pose.turn, angle = pose.angle, velocity = velocity, spin = pose.spin }
end

return Path
