-- A free body: (mass) a = fluid's load + weight - buoyancy - springs, in each way that it is free.
-- The fluid sees a motion that is extrapolated from the last acceleration, and answers with a load that resists it.
-- Taken as it is, that would throw a light body back harder in each step. So an estimate of the fluid's answer to the
-- error in that motion moves to the left side. It changes only how the error decays:
--   (mass + added + shell) a = load + added (the acceleration that the fluid saw) + shell (the last a).
-- `added` is twice the added mass, and costs an error of second order. `shell` stands for the wall's friction. Its
-- error is of first order, so it has only what the other masses lack. A lag would feed a spring's oscillation, so the
-- last a is first given the change that the body's own loads make.
-- In one step a lattice answers only through the links that the body cuts. There `shell` is that answer, which makes
-- this the trapezoidal rule, as the lattice is then given the corrected motion.
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"
local spec = require "neap.physics.bodies.spec"
local solve = require "neap.physics.elimination"

local check, vec = neap.check, neap.vec

---@class neap.Free
---@field body neap.MovingBody
---@field density number
---@field fluid_density number
---@field ways neap.Value[] The motions in which it is free: orthogonal, and of unit length.
---@field across neap.Value[] Their transpose.
---@field whole neap.Value[] The matrix of the left side.
---@field fluids neap.Value[] The fluid's part of that.
---@field turns boolean
---@field gravity neap.Value
---@field spring neap.Value For each of the six.
---@field damping neap.Value
---@field is_damped boolean
---@field first_motion neap.Value
---@field righting number The most torque for a radian that its weight gives, as a pendulum.
---@field carried neap.Value[] Its added mass.
---@field added neap.Value[] At the fluid's density, as are the next two.
---@field shell neap.Value[]
---@field layer neap.Value[] Of one cell on its surface.
---@field speed number
---@field solves number The most further projections that it needs in a step.
---@field acceleration neap.Value
---@field seen neap.Value The motion that the fluid last saw.
---@field own neap.Value The last load of its weight and springs.
---@field is_implicit boolean The fluid is given the corrected motion.
---@field lags boolean Its `shell` is only there for stability.
---@field swings integer How many times running the acceleration's change has turned round and grown.
---@field change neap.Value
local Free = neap.class "free body"

local ADDED = 2
local RESISTANCE = 1.25 -- A lattice's changes as the body crosses cells, and too low an estimate is unstable.
local SHELL = 2 -- In cells: the layer of fluid whose mass the left side must have at least.
-- One projection gives only part of the fluid's answer, and the rest comes late. A body with this many times its
-- added mass is stable even so. With an added mass under this many volumes, a second projection does enough.
local HEAVY, BLUNT = 10, 1.5
local MOST_SWINGS = 6
local MOST_THICKENED = 0.1
local SAME_GRAVITY = 0.25 -- A force on the flow that is this near to a body's gravity is taken for it.

---@param given table
---@param body neap.MovingBody
---@param dim integer
---@return string[]
local function read_ways(given, body, dim)
  local all, names = { table.unpack(neap.axis_names, 1, dim) }, {}
  table.insert(all, "angle")
  if given.free ~= nil then check.list(given.free, "free") end
  for _, name in ipairs(given.free or all) do
    local is_timed = spec.is_timed(name == "angle" and given.angle or name ~= "angle" and given.position or nil)
    check.choice(name, all, "way to be free")
    if (given.free or not is_timed) and not check.find(names, name) then table.insert(names, name) end
  end
  if check.find(names, "angle") and spec.is_timed(given.angle) then
    neap.refuse("the angle of %s is both free and a function of time", body.label)
  end
  if not names[1] then neap.refuse("%s has a density, but is free in no way; list some in `free`", body.label) end
  return names
end

---@param given any
---@param key string
---@param names string[]
---@return neap.Value
local function read_constants(given, key, names)
  local what = "a body's " .. key
  local wanted = ("a number for each way that it is free, as in { %s = 3 }"):format(names[1])
  check.that(given == nil or type(given) == "table" and given[1] == nil, what, wanted, given)
  check.keys(given or {}, names, what .. ", for each way that it is free")
  return vec(6, function(n)
    local value = (given or {})[neap.axis_names[n] or "angle"] or 0
    check.that(check.is_finite(value) and value >= 0, key, "a number from 0", value)
    return value
  end)
end

---@param given table
---@param body neap.MovingBody
---@param flow neap.Flow
---@return neap.Free
function Free.new(given, body, flow)
  local dim, axis = flow.grid.dim, body.path.axis
  if body.form.thickened > MOST_THICKENED then
    neap.refuse("%s is too thin for these cells to give it its mass; it needs two across", body.label)
  end
  local names, ways = read_ways(given, body, dim), {}
  for _, name in ipairs(names) do
    if name ~= "angle" then
      table.insert(ways, rigid.unit(6, check.find(neap.axis_names, name)))
    elseif dim == 2 or given.axis or check.find(body.form.endless, true) then
      table.insert(ways, rigid.join(rigid.NONE, axis))
    else
      table.move({ rigid.unit(6, 4), rigid.unit(6, 5), rigid.unit(6, 6) }, 1, 3, #ways + 1, ways)
    end
  end
  local spin, none = given.spin or 0, rigid.first(rigid.NONE, dim)
  spin = check.is_finite(spin) and spin * axis or spec.vector(spin, "spin", 3)
  local self = setmetatable({
    body = body,
    density = given.density,
    fluid_density = flow.density,
    ways = ways,
    across = {},
    whole = {},
    fluids = {},
    turns = check.find(names, "angle") ~= nil,
    gravity = spec.vector(given.gravity or none, "gravity", dim),
    spring = read_constants(given.spring, "spring", names),
    damping = read_constants(given.damping, "damping", names),
    is_damped = given.damping ~= nil,
    first_motion = rigid.join(spec.vector(given.velocity or none, "velocity", dim), spin),
    righting = 0,
    carried = {},
    added = {},
    shell = {},
    layer = body.form.shell(body.path.pivot),
    speed = 0,
    solves = 0,
    acceleration = vec(6, function() return 0 end),
    swings = 0,
  }, Free)
  for n = 1, 6 do
    self.across[n] = vec(#ways, function(way) return ways[way][n] end)
  end
  if neap.norm(self.first_motion - self:part(self.first_motion)) > 1e-9 * neap.norm(self.first_motion) then
    neap.refuse("%s has a velocity or a spin in a way that it is not free", body.label)
  end
  self.change = self.acceleration
  return self
end

---@param motion neap.Value
---@return neap.Value part In the ways that it is free.
function Free:part(motion) return rigid.times(self.across, rigid.times(self.ways, motion)) end

---@param given neap.Pose What its path says.
---@param own neap.Value A motion, whose free part replaces the path's.
---@param place neap.Value The same for the centre and the angle.
---@param turn neap.Value[]
---@return neap.Pose
function Free:merged(given, own, place, turn)
  local motion, stated = rigid.motion(given), rigid.join(given.centre, given.angle)
  local velocity, spin = rigid.split(motion + self:part(own - motion))
  local centre, angle = rigid.split(stated + self:part(place - stated))
  return { centre = centre, angle = angle, turn = self.turns and turn or given.turn, velocity = velocity, spin = spin }
end

---@param given neap.Pose
---@return neap.Pose
function Free:first(given)
  local pose = self:merged(given, self.first_motion, rigid.join(given.centre, given.angle), given.turn)
  self.seen = rigid.motion(pose)
  return pose
end

---@param pose neap.Pose
---@param given neap.Pose What its path says at the step's end.
---@param dt number
---@return neap.Pose
function Free:predict(pose, given, dt)
  local motion = rigid.motion(pose)
  local moved = dt * (motion + dt / 2 * self.acceleration)
  local turn = rigid.turn(select(2, rigid.split(moved)), pose.turn)
  return self:merged(given, motion + dt * self.acceleration, rigid.join(pose.centre, pose.angle) + moved, turn)
end

---Weight less buoyancy, and springs.
---@param pose neap.Pose
---@param last neap.Pose
---@return neap.Value
function Free:own_load(pose, last)
  local body = self.body
  local arm = body.form.centroid - body.path.pivot
  arm = (rigid.times(pose.turn, arm) + rigid.times(last.turn, arm)) / 2
  local weight = (self.density - self.fluid_density) * body.form.volume * rigid.load(arm, self.gravity)
  if math.max(table.unpack(self.spring)) == 0 then return weight end
  local stretch = rigid.join((pose.centre + last.centre) / 2 - body.path.pivot, (pose.angle + last.angle) / 2)
  return weight - self.spring * stretch
end

---@param unbalanced neap.Value A load.
---@param respond fun(way: neap.Value): neap.Value The load that balances a unit acceleration.
---@return neap.Value acceleration
function Free:solve(unbalanced, respond)
  local columns, rows = {}, {}
  for n, way in ipairs(self.ways) do
    columns[n] = respond(way)
  end
  for n, way in ipairs(self.ways) do
    rows[n] = rigid.times(columns, way)
  end
  return rigid.times(self.across, solve(rows, rigid.times(self.ways, unbalanced)))
end

function Free:add_up()
  for n, row in ipairs(self.body.inertia) do
    self.fluids[n] = self.fluid_density * (self.added[n] + self.shell[n])
    self.whole[n] = self.density * row + self.fluids[n]
  end
end

---Finds the first acceleration, as in potential flow.
---@param added neap.Value[] The added mass at unit density.
---@param pull neap.Value The integral of the flow's force over the body.
---@param resistance? neap.Value[] A lattice's: the momentum that a unit of velocity gives it in a step.
---@param speed number The flow's.
function Free:begin(added, pull, resistance, speed)
  local pose, inertia, form = self.body.pose, self.body.inertia, self.body.form
  local along = neap.dot(rigid.split(pull), self.gravity) / form.volume
  if math.abs(along - neap.norm(self.gravity) ^ 2) < SAME_GRAVITY * neap.norm(self.gravity) ^ 2 then
    local message = "%s would feel gravity twice, as the flow's `force` also acts on it; leave out its `gravity`"
    neap.refuse(message, self.body.label)
  end
  self.own, self.carried = self:own_load(pose, pose), added
  local weight = (self.density - self.fluid_density) * (form.volume * self.gravity + rigid.split(pull))
  self.righting = neap.norm(weight) * neap.norm(form.centroid - self.body.path.pivot)
  local load = self.own - self.damping * rigid.motion(pose) + (self.density - self.fluid_density) * pull
  self.acceleration = self:solve(load, function(way)
    return self.density * rigid.times(inertia, way) + self.fluid_density * rigid.times(added, way)
  end)
  local lack = vec(6, function(n)
    self.added[n] = (resistance and 0 or ADDED) * added[n]
    local mass = self.density / self.fluid_density * inertia[n][n] + self.added[n][n] / ADDED
    return self.layer[n][n] > 0 and math.sqrt(math.max(SHELL - mass / self.layer[n][n], 0)) or 0
  end)
  for n, row in ipairs(self.layer) do
    self.shell[n] = resistance and RESISTANCE / 2 * resistance[n] or lack[n] * lack * row
  end
  self:add_up()
  self.is_implicit = resistance ~= nil
  self.lags = not resistance and neap.norm(self:part(lack)) > 0
  self.speed, self.solves = speed, 0
  for _, way in ipairs(self.ways) do
    local own, more = neap.dot(rigid.times(inertia, way), way), neap.dot(rigid.times(added, way), way)
    local is_heavy = self.density * own >= HEAVY * self.fluid_density * more
    self.solves = math.max(self.solves, is_heavy and 0 or more <= BLUNT * own and 1 or math.huge)
  end
end

---In a narrowing gap the added mass outgrows its estimate, which shows as swings that grow.
---@param change neap.Value
function Free:watch(change)
  local weighted, body = rigid.times(self.layer, self.change), self.body
  self.swings = neap.dot(change, weighted) < -neap.dot(self.change, weighted) and self.swings + 1 or 0
  self.change = change
  if self.swings < MOST_SWINGS or body:sweep(change) < self.speed ^ 2 / (4 * body.form.radius) then return end
  for n = 1, 6 do
    self.added[n], self.shell[n] = 2 * self.added[n], self.shell[n] + self.layer[n]
  end
  self:add_up()
  self.swings, self.solves = 0, math.huge
end

---@param own neap.Value The load of its weight and springs in this step.
---@param turn neap.Value[]
---@return neap.Value change In its acceleration, that this makes.
function Free:foreseen(own, turn)
  local change = own - self.own
  self.own = own
  if neap.norm(change) == 0 then return change end
  return self:solve(change, function(way)
    return self.density * rigid.turned_times(self.body.inertia, turn, way)
      + self.fluid_density / ADDED * rigid.turned_times(self.added, turn, way)
  end)
end

---@param last neap.Pose
---@param pose neap.Pose As predicted, which the fluid has seen.
---@param load neap.Value The fluid's.
---@param pull neap.Value The integral of the flow's force over the body.
---@param dt number
---@return neap.Pose
---@return neap.Value load The fluid's, as estimated for the corrected motion. It is what has moved the body.
function Free:correct(last, pose, load, pull, dt)
  local inertia, turn, motion, before = self.body.inertia, pose.turn, rigid.motion(pose), rigid.motion(last)
  local tried, own = (motion - before) / dt, self:own_load(pose, last)
  if not self.is_implicit then
    load = load + self.fluid_density * rigid.turned_times(self.added, turn, (motion - self.seen) / dt - tried)
  end
  if self.lags then
    load = load + self.fluid_density * rigid.turned_times(self.shell, turn, self:foreseen(own, turn))
  end
  local effort = (rigid.effort(inertia, last, tried) + rigid.effort(inertia, pose, tried)) / 2
  local unbalanced, damping = load + own, self.is_damped and dt / 2 * self.damping
  if damping then unbalanced = unbalanced - self.damping * (motion + before) / 2 end
  local change = self:solve(unbalanced + self.density * (pull - effort), function(way)
    local inertial = rigid.turned_times(self.whole, turn, way)
    return damping and inertial + damping * way or inertial
  end)
  load = load - rigid.turned_times(self.fluids, turn, change)
  if not self.is_implicit then self:watch(change) end
  self.acceleration, self.seen = self:part(tried) + change, motion
  local velocity, spin = rigid.split(motion + dt * change)
  return { centre = pose.centre, turn = turn, angle = pose.angle, velocity = velocity, spin = spin }, load
end

---@param way neap.Value
---@return number
function Free:stiffness(way)
  return neap.dot(self.spring * way, way) + self.righting * (way[4] ^ 2 + way[5] ^ 2 + way[6] ^ 2)
end

---@return number frequency In radians, of its stiffest spring, or as a pendulum.
function Free:frequency()
  local most = 0
  for _, way in ipairs(neap.max(self.spring) + self.righting > 0 and self.ways or {}) do
    local mass = self.density * rigid.times(self.body.inertia, way)
      + self.fluid_density * rigid.times(self.carried, way)
    most = math.max(most, self:stiffness(way) / neap.dot(mass, way))
  end
  return math.sqrt(most)
end

---Its first motion; or the speed at which drag balances its weight, if a fall through the domain can reach that.
---@return number
function Free:expected_speed()
  local body, weight = self.body, math.abs(self.density - self.fluid_density) * neap.norm(self.gravity)
  local way = math.min(body.form.radius / self.fluid_density, neap.max(body.grid.size) / self.density)
  return math.max(math.sqrt(2 * weight * way), body:sweep(self.first_motion))
end

return Free
