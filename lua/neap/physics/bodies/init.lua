-- A flow's moving bodies, for any method. In each step the method calls `place`, holds the fluid to what that has
-- written on the grid, and gives its loads to `finish`. docs/bodies.md describes them.
local Body = require "neap.physics.bodies.body"
local Contact = require "neap.physics.bodies.contact"
local Path = require "neap.physics.bodies.path"
local cover_of = require "neap.physics.bodies.cover"
local extension = require "neap.physics.bodies.extension"
local interior = require "neap.physics.bodies.interior"
local neap = require "neap"
local regions = require "neap.physics.bodies.regions"
local rigid = require "neap.physics.bodies.rigid"
local tempo = require "neap.physics.bodies.tempo"

local check = neap.check

---@class neap.Bodies
---@field flow neap.Flow
---@field list neap.MovingBody[]
---@field interiors neap.Interior[]
---@field cell number The finest spacing.
---@field horizon number The time over which motions are sampled.
---@field moves boolean Some body may leave its place.
---@field slides boolean Some surface does.
---@field cover neap.Cover|false
---@field contact neap.BodyContact
---@field regions table[] They hold the cells near any of them, each once.
---@field ending string|false Why the run cannot go on.
---@field longest_so_far number
---@field allowed number The step that `longest` last gave. The clock may cut that short.
---@field speed number The greatest that a surface is expected to reach.
---@field fastest number So far.
---@field load_on fun(body: neap.MovingBody): neap.Value For a measure. A method may replace it.
---@field jolted integer The steps for which the last pressure is still a poor guess.
local Bodies = neap.class "moving bodies"

local MOST_BODIES = 254
local SAMPLES = 499 -- Of a path, until the end time or else for a viscous time.
local SOON = 1e-5 -- Of that time.
local MOST_TURN = 0.2 -- Radians in a step, of a spring's or a path's oscillation.
local SHORTEST = 1e-7 -- Of the longest step so far.
local SLOPED = 2 -- Cells within a body. Further in, a slope that is a function of the direction may have no value.
local JOLT, JOLTED_STEPS = 0.05, 3 -- A change of velocity in one step, in the greatest so far; and how long it tells.

---@param flow neap.Flow
---@param stated table By name.
---@param end_time? number
---@return neap.Bodies|false
function Bodies.new(flow, stated, end_time)
  local list, interiors, moves, slides = {}, {}, false, false
  for name, value in pairs(stated) do
    local number = #flow.bodies + #list + 1
    if number > MOST_BODIES then neap.refuse("a flow has at most %d obstacles and bodies", MOST_BODIES) end
    local body = Body.new(value.given, name, number, flow)
    list[#list + 1], interiors[#list + 1] = body, interior(flow, body)
    moves, slides = moves or not body.surface, slides or body.surface ~= false
  end
  if not list[1] then return false end
  flow.geometry.shares_solid = true
  local self = setmetatable({
    flow = flow,
    list = list,
    interiors = interiors,
    cell = neap.min(flow.grid.spacing),
    horizon = check.is_finite(end_time) and end_time > 0 and end_time or flow.width ^ 2 / flow.viscosity,
    moves = moves,
    slides = slides,
    cover = false,
    ending = false,
    longest_so_far = 0,
    allowed = 0,
    fastest = 0,
    jolted = JOLTED_STEPS,
    load_on = function(body) return body.measured or body.load end,
  }, Bodies)
  for _, body in ipairs(list) do
    local soon = SOON * self.horizon
    while body:sweep(body.path:at(soon)) > self.cell / 100 and soon > SHORTEST * SOON * self.horizon do
      soon = soon / 10
    end
    local later, pose = body.path:pose(0, soon), body.path:pose(soon, -soon)
    body.acceleration = (rigid.motion(later) - rigid.motion(pose)) / soon
    body.pose = body.free and body.free:first(pose) or pose
    body:place(body.pose)
  end
  self.speed = self:survey()
  return self
end

---A path may be a table that ends with the run, so it is no error if it has no value further on.
---@param body neap.MovingBody
---@param t number
---@return neap.Value?
local function peek(body, t)
  local is_known, place = pcall(body.path.at, body.path, t)
  return is_known and place or nil
end

---Samples the motions, and checks them.
---@return number speed The greatest that any surface is expected to reach.
function Bodies:survey()
  local speed = 0
  for n, body in ipairs(self.list) do
    speed = math.max(speed, body.free and body.free:expected_speed() or 0, self.interiors[n].survey(self.horizon))
    local dt = SOON * self.horizon / 100
    for sample = 0, body.path.is_timed and SAMPLES - 1 or -1 do
      local t = self.horizon * (sample / SAMPLES) ^ 2
      local from, to = peek(body, t), peek(body, t + dt)
      local moved = from and to and body:sweep(to - from) or 0
      if moved < self.cell then speed = math.max(speed, moved / dt) end
      for way, place in ipairs(to or {}) do
        body.seen_to_move[way] = body.seen_to_move[way] or place ~= 0
      end
    end
  end
  return speed
end

---@param span number From the start.
---@param h number A short time, for differences.
---@return number frequency In radians: the greatest of any spring, path or sliding surface.
function Bodies:frequency(span, h)
  local most = 0
  for n, body in ipairs(self.list) do
    local function on_path(t, spacing)
      local from, to = peek(body, t - spacing / 2), peek(body, t + spacing / 2)
      return from and to and (to - from) / spacing
    end
    local function sweep(motion) return body:sweep(motion) end
    local sliding = self.interiors[n].sliding_at
    most = math.max(
      most,
      body.free and body.free:frequency() or 0,
      body.path.is_timed and tempo(on_path, sweep, span, h) or 0,
      sliding and tempo(sliding, neap.norm, span, h) or 0
    )
  end
  return most
end

---A method calls this as it is built.
---@param on_faces boolean
---@return table<string, neap.Field> names
function Bodies:attach(on_faces)
  local is_first, cover = not self.cover, cover_of(self.flow, self.list, on_faces)
  self.cover = cover
  self:put_back()
  if not is_first then return cover.names end
  self.contact = Contact.new(self.flow, self.list, cover)
  local outside = self.contact:find_outside()
  if outside then neap.refuse("%s starts outside the domain%s", outside.label, outside.whereabouts()) end
  local body, other = self.contact:find(0)
  if body then
    local gap = body.clearance == 1 and "a cell" or ("%d cells"):format(body.clearance)
    neap.refuse("%s starts within %s of %s; it needs fluid all round it%s", body.label, gap, other, body.whereabouts())
  end
  return cover.names
end

---Follows `Body:place`.
function Bodies:paint()
  self.cover.paint()
  self.regions = regions.apart(self.list)
end

---Puts the bodies on the grid as they are now.
function Bodies:put_back()
  for _, body in ipairs(self.list) do
    body:place(body.pose)
  end
  self:paint()
end

---The fluid has seen velocities that were predicted, or found over a longer step. The next step's load would have
---their error over its own length. So before a short one the method takes up these, and counts no load for that.
---@param t number
---@param dt number
function Bodies:align(t, dt)
  for n, body in ipairs(self.list) do
    local pose = body.pose
    local given = body.path.is_timed and body.path:pose(t + dt, -dt) or pose
    local motion = rigid.motion(given)
    if body.free then
      motion = motion + body.free:part(rigid.motion(pose) - motion)
      body.free.seen = motion
    end
    pose.velocity, pose.spin = rigid.split(motion)
    body:place(pose)
    self.interiors[n].align()
  end
  self:paint()
end

---Binds a kernel or a sum to the cells near the bodies, wherever those are.
---@param pass any
---@param state neap.State
---@return function
function Bodies:near(pass, state)
  local parts = {}
  for n = 1, #self.list do
    parts[n] = {}
    parts[n].call = regions.follow(parts[n], pass, state)
  end
  return function()
    local total
    for n, region in ipairs(self.regions) do
      parts[n].region = region
      local sum = parts[n].call()
      total = total and total + sum or sum
    end
    return total
  end
end

---Gives the free bodies their first accelerations.
---@param added neap.Value[][] Each one's added mass, at unit density.
---@param resistances? neap.Value[][] On a lattice.
function Bodies:begin(added, resistances)
  for n, body in ipairs(self.list) do
    self.interiors[n].begin()
    if body.free then
      body.free:begin(added[n], self.interiors[n].pull(), resistances and resistances[n], self.flow.speed)
      body.acceleration = body.acceleration + body.free:part(body.free.acceleration - body.acceleration)
    end
  end
end

---@param body neap.MovingBody
---@param t number
---@param dt number
---@param most number A length.
---@param halvings integer How many a bend in the path may ask for. A corner is never smooth.
---@return number dt
function Bodies:follow_path(body, t, dt, most, halvings)
  local start = body.path.reached
  while true do
    local middle, last = peek(body, t + dt / 2), peek(body, t + dt)
    if not (middle and last) then return dt end
    local moved = body:sweep(middle - start) + body:sweep(last - middle)
    local bend = 2 * body:sweep((last - middle) - (middle - start))
    local is_smooth = halvings <= 0 or bend <= MOST_TURN / 2 * math.max(moved, self.fastest * dt, 0.01 * most)
    if moved <= most and is_smooth then return dt end
    dt, halvings = dt * (moved > most and neap.clamp(0.9 * most / moved, 0.5, 0.9) or 0.5), halvings - 1
    if dt < SHORTEST * self.longest_so_far then
      local message = "at t = %.6g %s jumps by %.3g, which no step can follow; make its position and angle continuous"
      neap.fail(message, t, body.label, moved)
    end
  end
end

---@param dt number What the method would take.
---@param cells number The most that a body may cross.
---@param is_fixed? boolean The step cannot be lengthened again.
---@return number dt
function Bodies:longest(dt, cells, is_fixed)
  local most = cells * self.cell
  if self.moves and self.flow.state.step > 0 and self.longest_so_far == 0 then
    neap.fail "the stored fields do not say where the bodies are; resume with the version of Neap that began the run"
  end
  self.longest_so_far = math.max(self.longest_so_far, dt)
  for _, body in ipairs(self.list) do
    if body.free then
      local speed, acceleration = body:sweep(rigid.motion(body.pose)), body:sweep(body.free.acceleration)
      dt = math.min(dt, most / speed, math.sqrt(MOST_TURN * most / acceleration), MOST_TURN / body.free:frequency())
    end
    if body.goal then
      local heading = Path.heading(body.pose, body.goal, self.flow.speed, self.cell)
      dt = math.min(dt, most / math.max(neap.norm(heading), neap.norm(body.pose.velocity)))
    end
    if body.path.is_timed then dt = self:follow_path(body, self.flow.state.t, dt, most, is_fixed and 0 or 3) end
  end
  self.allowed = dt
  return dt
end

---Puts the bodies where they will be at the end of a step. It may be called again for a shorter one.
---@param t number
---@param dt number
---@param is_midway? boolean Their surfaces have the velocities of its middle.
function Bodies:place(t, dt, is_midway)
  if self.ending then neap.fail("%s", self.ending) end
  for _, body in ipairs(self.list) do
    local pose = body.goal and Path.steered(body.pose, body.goal, dt, self.flow.speed, self.cell)
      or body.path:pose(t, dt)
    body:place(body.free and body.free:predict(body.pose, pose, dt) or pose, is_midway and body.pose or nil)
    local change = body:sweep(rigid.motion(body.placed) - rigid.motion(body.pose))
    if change > JOLT * math.max(self.fastest, self.flow.speed / 10) then self.jolted = JOLTED_STEPS end
  end
  neap.set_time(t + (is_midway and dt / 2 or dt))
  self:paint()
  neap.set_time(t)
end

---@return number solves The most further projections that this step needs, to take the slip out of their surfaces.
function Bodies:solves()
  local most = self.jolted > 0 and math.huge or 0
  for _, body in ipairs(self.list) do
    most = math.max(most, body.free and body.free.solves or 0)
  end
  return most
end

---@param moved number
---@param before neap.Pose[]
function Bodies:check_contact(moved, before)
  local body, other = self.contact:find(moved)
  if not body then return end
  local is_steered = false
  for n, each in ipairs(self.list) do
    if each.goal and neap.norm(each.pose.velocity) > 0 then -- It halts where it was.
      each.pose.centre, each.pose.velocity, each.goal = before[n].centre, rigid.NONE, before[n].centre
      is_steered = true
    end
  end
  if is_steered then return end
  self.ending = ("%s has met %s"):format(body.label, other)
end

---Ends a step.
---@param dt number
---@param load_on? fun(n: integer, interior: fun(): neap.Value): neap.Value The fluid's mean load on a body in the step.
function Bodies:finish(dt, load_on)
  local before, moved = {}, 0
  self.jolted = math.max(self.jolted - 1, 0)
  for n, body in ipairs(self.list) do
    local last, pose, inside = body.pose, body.placed, self.interiors[n]
    if load_on then
      inside.measure()
      body.load = load_on(n, function() return inside.load(dt) end)
    end
    if body.free then pose, body.load = body.free:correct(last, pose, body.load, inside.pull(), dt) end
    before[n], body.pose, body.acceleration = last, pose, (rigid.motion(pose) - rigid.motion(last)) / dt
    local step = body:sweep(rigid.between(last, pose))
    moved, self.fastest = math.max(moved, step), math.max(self.fastest, step / dt)
  end
  if moved > 0 then self:check_contact(math.min(#self.list, 2) * moved, before) end
end

---Gives a function that draws the scalars into the bodies: at a body's slope, which is 0 if it is insulated. One that
---holds a value keeps that.
---@return fun()
function Bodies:insulator()
  local passes = {}
  for n, scalar in ipairs(self.flow.scalars) do
    local function of_bodies(c, is_value, read)
      local found = 0
      for _, rule in ipairs(self.flow.conditions) do
        if rule.scalar == scalar and rule.surface.body and rule.is_value == is_value then
          found = neap.where(neap.eq(c.solid, rule.surface.number), read(rule), found)
        end
      end
      return found
    end
    local function is_drawn(c)
      return neap.all(neap.lt(c.body_distance, 0), neap.eq(of_bodies(c, true, function() return 1 end), 0))
    end
    local function slope(c)
      local is_shallow = neap.gt(c.body_distance, -SLOPED * neap.max(c.spacing))
      return neap.where(is_shallow, of_bodies(c, false, function(rule) return rule.at(c) end), 0)
    end
    passes[n] = extension(self.flow, scalar.field, is_drawn, slope)
  end
  return function()
    for _, pass in ipairs(passes) do
      pass()
    end
  end
end

return Bodies
