-- Finds when a moving body comes within a cell or two of a side, an obstacle or another body: no grid resolves that.
local Body = require "neap.physics.bodies.body"
local neap = require "neap"

local where, huge = neap.where, math.huge

---@class neap.BodyContact
---@field flow neap.Flow
---@field bodies neap.MovingBody[]
---@field meters function[]
---@field which neap.Parameter Only this obstacle or body counts, unless it is 0.
---@field cell number
---@field slack number How much further the bodies can move before any could touch.
local Contact = neap.class "watch for contact"

---In any cell the distances to two things add up to at least their gap, and between them to just that.
---@param flow neap.Flow
---@param body neap.MovingBody
---@param c neap.Cell
---@return table
local function gaps(flow, body, c)
  local cell = neap.max(c.spacing)
  local own, far = neap.max(body:distance(c), -cell), Body.NEAR * cell -- Deep in a shape, the distance may be wrong.
  local function to(distance, number)
    local counts = neap.ne(number, c.body_number) & (neap.eq(c.body_which, 0) | neap.eq(c.body_which, number))
    return where(counts & neap.lt(own, far), own + neap.max(distance, -cell), huge)
  end
  local found = { others = neap.min(far, where(neap.lt(0, c.body_nearest), to(c.body_distance, c.body_nearest), far)) }
  found.nearest_cell = own
  if flow.geometry.has_bodies then found.others = neap.min(found.others, to(c.fixed_distance, c.nearest_body)) end
  for _, side in ipairs(flow.sides) do
    local index = c.index[side.axis] + 0.5
    local room = (side.outward < 0 and index or c.cells[side.axis] - index) * c.spacing[side.axis]
    found[side.name] = neap.min(own + room, far)
  end
  return found
end

---@param flow neap.Flow
---@param bodies neap.MovingBody[]
---@param cover neap.Cover
---@return neap.BodyContact
function Contact.new(flow, bodies, cover)
  local self = { flow = flow, bodies = bodies, meters = {}, which = neap.parameter(0), slack = 0 }
  local _, state = flow:extend {
    body_distance = cover.names.body_distance,
    body_nearest = cover.names.body_nearest,
    fixed_distance = flow.geometry.distance or nil,
    body_which = self.which,
  }
  for n, body in ipairs(bodies) do
    self.meters[n] = body:near(state, "min", "body_gaps", function(c) return gaps(flow, body, c) end)
  end
  self.cell = neap.max(flow.grid.spacing)
  return setmetatable(self, Contact)
end

---@return neap.MovingBody? body One that is nowhere near a cell, and so would never be seen to touch a side.
function Contact:find_outside()
  for n, meter in ipairs(self.meters) do
    if meter().nearest_cell > self.cell then return self.bodies[n] end
  end
  return nil
end

---@param meter function
---@return string
function Contact:name_other(meter)
  local least, label = huge, ""
  for kind, list in pairs { obstacle = self.flow.bodies, body = self.bodies } do
    for _, other in ipairs(list) do
      self.which:set(other.number)
      local gap = meter().others
      if gap < least then
        least, label = gap, ("the %s %s"):format(kind, neap.check.show(other.name))
      end
    end
  end
  self.which:set(0)
  return label
end

---@param moved number The most that any gap can have closed since the last call.
---@return neap.MovingBody? body One that touches.
---@return string? other
function Contact:find(moved)
  self.slack = self.slack - moved
  if self.slack > 0 then return nil, nil end
  local least = huge
  for n, meter in ipairs(self.meters) do
    local found = meter()
    found.nearest_cell = nil
    for name, gap in pairs(found) do
      gap = gap - self.bodies[n].clearance * self.cell
      if gap < 0 then
        return self.bodies[n], name == "others" and self:name_other(meter) or ("the %s side"):format(name)
      end
      least = math.min(least, gap)
    end
  end
  self.slack = least
  return nil, nil
end

return Contact
