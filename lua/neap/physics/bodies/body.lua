-- One moving body: where it is, and how kernels see it.
local Free = require "neap.physics.bodies.free"
local Path = require "neap.physics.bodies.path"
local extent = require "neap.physics.flow.extent"
local form_of = require "neap.physics.bodies.form"
local neap = require "neap"
local regions = require "neap.physics.bodies.regions"
local rigid = require "neap.physics.bodies.rigid"
local sides = require "neap.physics.flow.sides"
local spec = require "neap.physics.bodies.spec"

local check, vec = neap.check, neap.vec

---@class neap.MovingBody
---@field name string|integer
---@field label string For messages.
---@field number integer Its value in the field `solid`.
---@field grid neap.Grid
---@field form neap.BodyForm
---@field whereabouts fun(): string
---@field path neap.Path
---@field free neap.Free|false
---@field surface (fun(c: neap.Cell): neap.Value)|false
---@field inertia neap.Value[] At unit density, about the pivot.
---@field reach number From the pivot, of its furthest point.
---@field clearance number In cells: any less is a contact.
---@field params table<string, neap.Parameter> Its number and its placing.
---@field told table<string, number> Their values.
---@field pose neap.Pose
---@field placed neap.Pose Where the grid has it: in a step, at the step's end.
---@field region table The cells near it there.
---@field surveyed table|false Its centre and angle when that was found.
---@field load neap.Value The fluid's force, and its moment about the pivot.
---@field measured? neap.Value The load, in which a step that is cut short counts only in part.
---@field acceleration neap.Value
---@field seen_to_move table<integer, boolean> By its path, in each of the six ways.
---@field goal neap.Value|false Where it is steered to.
local Body = neap.class "moving body"

Body.NEAR = 2.5 -- In cells. Distances are kept this far out.
local LEEWAY = 0.25 -- Cells that it may move before its region is found again.
local UNCHECKED = { check_rounding = false }

local NAMES = {}
for n, name in ipairs { "middle", "arm", "row1_", "row2_", "row3_", "velocity", "spin", "home" } do
  NAMES[name], NAMES[n] = { "body_" .. name .. 1, "body_" .. name .. 2, "body_" .. name .. 3 }, name
end

---@param c neap.Cell
---@param name string
---@return neap.Value
local function read(c, name) return vec(c[NAMES[name][1]], c[NAMES[name][2]], c[NAMES[name][3]]) end

---@param shape neap.Shape As it stands at the start.
---@param path neap.Path
---@param grid neap.Grid
---@return string sentences To follow a refusal.
local function whereabouts(shape, path, grid)
  local is_moved = neap.norm(path.first_position) > 0
  return extent(shape, grid) .. (is_moved and ". `position` is how far the shape is moved, not where it is" or "")
end

---@param given table
---@param name string|integer
---@param number integer
---@param flow neap.Flow
---@return neap.MovingBody
function Body.new(given, name, number, flow)
  local grid, label = flow.grid, "the body " .. check.show(name)
  local path, about = Path.new(given, label, grid.dim), given.about and spec.vector(given.about, "about", grid.dim)
  local placed
  local function formed(shape)
    placed = shape:move(path.first_position)
    local message = "%s is empty, outside the domain, or under two cells across%s"
    return form_of(placed, grid) or neap.refuse(message, label, whereabouts(placed, path, grid))
  end
  local form = not (about and path.first_angle ~= 0) and formed(given.shape) or nil
  about = about or form and form.centroid - path.first_position
  if not form or path.first_angle ~= 0 then
    form = formed(given.shape:turn(math.deg(path.first_angle), { about = about, axis = path.axis }))
  end
  path.pivot = about + path.first_position
  local self = setmetatable({
    name = name,
    label = label,
    number = number,
    grid = grid,
    form = form,
    whereabouts = function() return whereabouts(placed, path, grid) end,
    path = path,
    surface = given.surface ~= nil and sides.as_vector(given.surface, "a body's surface", grid.dim),
    inertia = form.inertia(path.pivot),
    reach = form.radius + neap.norm(form.middle - path.pivot),
    params = { body_number = neap.parameter(number), body_slides = neap.parameter(1) },
    load = rigid.join(rigid.NONE, rigid.NONE),
    acceleration = rigid.join(rigid.NONE, rigid.NONE),
    clearance = 1,
    goal = false,
    told = {},
    seen_to_move = {},
    surveyed = false,
  }, Body)
  for axis, is_endless in ipairs(form.endless) do
    local turns = spec.is_timed(given.angle) or given.density and check.find(given.free or { "angle" }, "angle")
    if is_endless and turns and math.abs(path.axis[axis]) < 1 - 1e-9 then
      neap.refuse("%s fills the period along %s, so it can turn only about that axis", label, neap.axis_names[axis])
    end
  end
  for _, key in ipairs(NAMES) do
    for _, component in ipairs(NAMES[key]) do
      self.params[component] = neap.parameter(0)
    end
  end
  self:set("home", form.middle)
  self.free = given.density and Free.new(given, self, flow) or false
  return self
end

---@param name string
---@param value neap.Value
function Body:set(name, value)
  for n, component in ipairs(NAMES[name]) do
    if self.told[component] ~= value[n] then self.params[component]:set(value[n]) end
    self.told[component] = value[n]
  end
end

---@param middle neap.Value
---@param turn neap.Value[]
---@return table
function Body:window(middle, turn)
  local form, half, margin = self.form, {}, (Body.NEAR + 0.5 + 2 * LEEWAY) * math.max(table.unpack(self.grid.spacing))
  for axis, row in ipairs(turn) do
    local turned = math.abs(row[1]) * form.half[1] + math.abs(row[2]) * form.half[2] + math.abs(row[3]) * form.half[3]
    half[axis] = math.min(turned, form.radius) + margin
  end
  return regions.round(self.grid, middle, half)
end

---Tells the kernels.
---@param pose neap.Pose
---@param last? neap.Pose They are then told the mean motion since this one.
function Body:place(pose, last)
  local arm = rigid.times(pose.turn, self.form.middle - self.path.pivot)
  local middle = pose.centre + arm
  local surveyed = self.surveyed
  if not surveyed or self:sweep(rigid.between(surveyed, pose)) > LEEWAY * math.min(table.unpack(self.grid.spacing)) then
    self.surveyed, self.region = { centre = pose.centre, angle = pose.angle }, self:window(middle, pose.turn)
  end
  self.placed = pose
  self:set("middle", middle)
  self:set("arm", arm)
  self:set("row1_", pose.turn[1])
  self:set("row2_", pose.turn[2])
  self:set("row3_", pose.turn[3])
  self:set("velocity", last and (last.velocity + pose.velocity) / 2 or pose.velocity)
  self:set("spin", last and (last.spin + pose.spin) / 2 or pose.spin)
  self.params.body_slides:set(1)
end

---The most that a motion moves any of its points.
---@param motion neap.Value
---@return number
function Body:sweep(motion)
  local x, y, z, a, b, c = table.unpack(motion)
  return math.sqrt(x * x + y * y + z * z) + self.reach * math.sqrt(a * a + b * b + c * c)
end

---@param c neap.Cell
---@return neap.Value arm From the pivot.
function Body:arm(c) return rigid.offset(c, read(c, "middle"), self.grid.periodic) + read(c, "arm") end

---The kernel's call must pass the form's distance as `body_form`.
---@param c neap.Cell
---@return neap.Value
function Body:distance(c)
  local turn = { read(c, "row1_"), read(c, "row2_"), read(c, "row3_") }
  local own = read(c, "home") + rigid.back(turn, rigid.offset(c, read(c, "middle"), self.grid.periodic))
  return neap.sample(c, "body_form", rigid.first(own, c.dim))
end

---@param c neap.Cell
---@return neap.Value
function Body:velocity(c)
  local own = rigid.first(read(c, "velocity") + rigid.cross(read(c, "spin"), self:arm(c)), c.dim)
  return self.surface and own + c.body_slides * self.surface(c) or own
end

---Binds a kernel or a reduction to the cells near the body, wherever those are.
---@param base neap.State
---@param what "kernel"|"sum"|"min"|"max"
---@param name string
---@param fn fun(c: neap.Cell): any
---@return function
function Body:near(base, what, name, fn)
  local state = neap.state(base, self.params)
  local kind = neap.kind { extends = state.kind, fields = { body_form = neap.scalar } }
  local pass = kind[what](kind, name, fn, what == "kernel" and UNCHECKED or nil)
  return regions.follow(self, pass, state, self.form.distance)
end

---@return boolean
function Body:can_be_steered() return not (self.free or self.surface or self.path.is_timed) end

---Whether its path or a spring may move it to and fro in one of the six ways.
---@param way integer
---@return boolean
function Body:swings(way)
  return self.seen_to_move[way] or self.free and self.free:stiffness(self.free:part(rigid.unit(6, way))) > 0
end

---@return table What `flow:body` gives.
function Body:describe()
  local dim, pose, path = self.grid.dim, self.pose, self.path
  return {
    position = rigid.first(path.first_position + (pose.centre - path.pivot), dim),
    centre = rigid.first(pose.centre, dim),
    velocity = rigid.first(pose.velocity, dim),
    acceleration = rigid.first(self.acceleration, dim),
    angle = math.deg(path.first_angle + neap.dot(pose.angle, path.axis)),
    spin = dim == 2 and pose.spin.z or pose.spin,
    volume = self.form.volume,
  }
end

return Body
