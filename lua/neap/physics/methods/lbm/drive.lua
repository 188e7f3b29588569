-- What drives a flow: its sides and its force, now and a little ahead. The lattice's units must be ready for them.
local neap = require "neap"
local reads_of = require "neap.physics.flow.reads"

local where, vec, huge = neap.where, neap.vec, math.huge

---@class neap.Drive
---@field flow neap.Flow
---@field parts { name: string, side?: neap.Side, measure: function, call: table, is_live: boolean, found?: table }[]
---@field reads table<string, boolean> The kinds of thing that the sides and the force read.
---@field parameters table<string, number> Those that they read, as they were when last measured.
---@field force_inputs table<string, number> The values of its parameters, and the edits of its fields.
---@field has_live_force boolean It can change.
---@field fastest function
---@field first_speed number The greatest of the start values.
local Drive = neap.class "drive of a flow"

Drive.WORST_GUESS = 10 -- The factor by which the flow's `speed` may be wrong.
local TIMES_AHEAD = 4
local HORIZONS = { 1.1, 3.7, 13, 97 } -- In crossings of the domain, and out of step with any simple period.
local NOTICED_CHANGE = 0.2 -- In a parameter.

---@class neap.Push The extremes of a drive.
---@field speed number Of the walls and the inlets.
---@field suction number The greatest outward speed of an inlet.
---@field outlets number The range of the outlets' pressures, over the density.
---@field force number The largest component.
---@field head number The range of the force, times the domain's length along it.
---@field rotation number The rate at which the force turns the velocity.
---@field extremes table<string, neap.Value> Of each part's value and its negative, at present.

---How a value of the force answers a change in u that is the same in every cell.
---@param c neap.Cell
---@param force neap.Value
---@return neap.Value[]? rows Nil if it reads no u.
function Drive.jacobian(c, force)
  local rows
  for _, read in ipairs(neap.reads(c, force)) do
    if read.name == "u" then
      rows = rows or {}
      for a = 1, c.dim do
        rows[a] = rows[a] or (0 * c.spacing)
        rows[a][read.component] = rows[a][read.component] + neap.partial(force[a], read.value)
      end
    end
  end
  return rows
end

---@param c neap.Cell
---@param force neap.Value
---@return neap.Value
local function rotation(c, force)
  local jacobian, squares = Drive.jacobian(c, force), 0
  for a = 1, jacobian and c.dim or 0 do
    ---@cast jacobian -nil
    squares = squares + neap.total((jacobian[a] - vec(c.dim, function(b) return jacobian[b][a] end)) ^ 2)
  end
  return neap.sqrt(squares / 8)
end

---@param name string
---@param value fun(c: neap.Cell): neap.Value A vector.
---@param side? neap.Side
function Drive:add(name, value, side)
  local flow, part = self.flow, { name = name, side = side, call = { region = side and side.layer }, is_live = false }
  local found = {}
  part.measure = flow.kind:max("drive", function(c)
    local given = value(c)
    for _, read in ipairs(neap.reads(c, given)) do
      found[read.kind == "parameter" and read.name or read.kind] = read.kind
    end
    local function in_fluid(x) return where(flow.is_solid(c), -huge, x) end
    return {
      high = in_fluid(given),
      low = in_fluid(-given),
      norm = in_fluid(neap.norm(given)),
      rotation = in_fluid(name == "force" and rotation(c, given) or 0),
    }
  end)
  part.found = part.measure(flow, part.call)
  for key, kind in pairs(found) do
    self.reads[kind], self.parameters[key] = true, kind == "parameter" and flow.state[key] or nil
    self.has_live_force, part.is_live = self.has_live_force or name == "force", true
  end
  table.insert(self.parts, part)
end

---@param flow neap.Flow
---@return neap.Drive
function Drive.new(flow)
  local self = setmetatable({ flow = flow, parts = {}, reads = {}, parameters = {}, has_live_force = false }, Drive)
  self.fastest = flow.kind:max("fastest", function(c) return where(flow.is_solid(c), 0, neap.norm(c.u)) end)
  self.first_speed = self.fastest(flow)
  for _, side in ipairs(flow.sides) do
    local function on_side(c) return c:along(side.axis, side.outward / 2) end
    if side.kind == "outlet" then
      self:add("outlet", function(c) return vec(1, function() return side.pressure(on_side(c)) end) end, side)
    elseif side.kind ~= "slip" and not side.is_still then
      self:add("side", function(c) return side.velocity(on_side(c)) end, side)
    end
  end
  if flow.acceleration then self:add("force", flow.acceleration) end
  local force_reads = reads_of(flow, flow.acceleration)
  self.force_inputs = neap.check.merge({}, force_reads.field, force_reads.parameter)
  return self
end

---Whether anything that the force reads has been written since the last call.
---@return boolean
function Drive:was_force_set()
  local was_set = false
  for name, was in next, self.force_inputs do
    local now = self.flow.state[name]
    now = neap.is_field(now) and now.edits or now
    self.force_inputs[name], was_set = now, was_set or now ~= was
  end
  return was_set
end

---@param span number The time to look ahead.
---@return neap.Push
function Drive:measure(span)
  local flow, t = self.flow, self.flow.state.t
  local push, high, low = { speed = 0, suction = 0, force = 0, head = 0, rotation = 0, extremes = {} }, -huge, -huge
  for ahead = self.reads.time and span > 0 and TIMES_AHEAD or 0, 0, -1 do
    neap.set_time(t + span * ahead / TIMES_AHEAD)
    for n, part in ipairs(self.parts) do
      local found = part.is_live and part.measure(flow, part.call) or part.found
      ---@cast found -nil
      local gauge = part.name == "outlet" and part.found.high[1] or 0 -- Its first pressure.
      push.extremes[2 * n - 1], push.extremes[2 * n] = found.high - gauge, found.low + gauge
      if part.name == "outlet" then high, low = math.max(high, found.high[1]), math.max(low, found.low[1]) end
      if part.name == "side" then
        local outward = (part.side.outward > 0 and found.high or found.low)[part.side.axis]
        push.speed, push.suction = math.max(push.speed, found.norm), math.max(push.suction, outward)
      end
      if part.name == "force" then
        push.force, push.rotation = math.max(push.force, found.norm), math.max(push.rotation, found.rotation)
        push.head = math.max(push.head, neap.dot(found.high + found.low, flow.grid.size))
      end
    end
  end
  for name in pairs(self.parameters) do
    self.parameters[name] = flow.state[name]
  end
  push.outlets = math.max(high + low, 0) / flow.density
  return push
end

---Whether the script has set a parameter that the drive reads to something much different.
---@return boolean
function Drive:has_changed()
  for name, was in next, self.parameters do
    if math.abs(self.flow.state[name] - was) > NOTICED_CHANGE * math.abs(was) then return true end
  end
  return false
end

---Walls, inlets and start values say how fast a flow will be. Forces and pressures only suggest it, by a free fall.
---@return number speed
---@return boolean is_known
function Drive:expected_speed()
  local flow, speed, fall = self.flow, self.fastest(self.flow), 0
  local length, moving = neap.max(flow.grid.size), flow.moving
  if moving then speed = math.max(speed, moving.speed) end
  for _, crossings in ipairs(self.reads.time and HORIZONS or { 0 }) do
    local push = self:measure(crossings * length / flow.speed)
    speed, fall = math.max(speed, push.speed), math.max(fall, math.sqrt(push.force * length + 2 * push.outlets))
  end
  local is_known = speed > 0 and fall == 0 and not (self.reads.parameter or self.reads.field)
  if flow.geometry.has_bodies or moving then speed = 2 * speed end -- Fluid speeds up to pass a body.
  return math.max(speed, fall), is_known
end

return Drive
