-- What can be asked of a flow's obstacles and moving bodies.
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"
local spec = require "neap.physics.bodies.spec"

local methods = {}

---@param flow neap.Flow
---@param name? string|integer Nil for all.
---@param of_fixed fun(body: neap.Body): neap.Value
---@param of_moving fun(body: neap.MovingBody): neap.Value
---@return neap.Value
local function total(flow, name, of_fixed, of_moving)
  local names, sum = {}, nil
  for n, list in ipairs { flow.bodies, flow.moving and flow.moving.list or nil } do
    for _, body in ipairs(list) do
      table.insert(names, body.name)
      if name == nil or name == body.name then sum = (sum or 0) + (n == 1 and of_fixed or of_moving)(body) end
    end
  end
  if sum then return sum end
  return neap.refuse("%s", name == nil and "the flow has no obstacles" or neap.check.unknown("obstacle", name, names))
end

---The fluid's force on an obstacle, or on all of them. In 2-D it is for each unit of depth.
---@param flow neap.Flow
---@param name? string|integer
---@return neap.Value
function methods.force(flow, name)
  local gauge = flow.gauge and flow.gauge()
  return total(
    flow,
    name,
    function(body) return flow.solver.force(body, gauge) end,
    function(body) return rigid.first(flow.moving.load_on(body), flow.grid.dim) end
  )
end

---Its moment about a point: a number in 2-D, and a vector in 3-D.
---@param flow neap.Flow
---@param name? string|integer
---@param point? number[] By default a moving body's pivot.
---@return neap.Value
function methods.torque(flow, name, point)
  local about, gauge = point and spec.vector(point, "a torque's point", flow.grid.dim), flow.gauge and flow.gauge()
  local torque = total(flow, name, function(body)
    if not flow.solver.torque then neap.refuse "this method gives no torque" end
    if not about then neap.refuse "the torque on a fixed obstacle needs a point, as in flow:torque(name, { 0, 0 })" end
    return flow.solver.torque(body, gauge, about)
  end, function(body)
    local force, moment = rigid.split(flow.moving.load_on(body))
    return about and moment + rigid.cross(body.pose.centre - about, force) or moment
  end)
  return flow.grid.dim == 2 and torque.z or torque
end

---@param flow neap.Flow
---@param name? string|integer
---@return neap.MovingBody
local function named(flow, name)
  if not flow.moving then neap.refuse "the flow has no moving body; make one with neap.body" end
  local list, names = flow.moving.list, {}
  for n, body in ipairs(list) do
    if body.name == name or name == nil and not list[2] then return body end
    names[n] = body.name
  end
  if name == nil then neap.refuse "name one of the moving bodies" end
  return neap.refuse("%s", neap.check.unknown("moving body", name, names))
end

---@param flow neap.Flow
---@param name? string|integer
---@return table
function methods.body(flow, name) return named(flow, name):describe() end

---Sends a body's pivot toward a point, no faster than the flow's speed.
---@param flow neap.Flow
---@param name string|integer
---@param point number[]
function methods.steer(flow, name, point)
  local body = named(flow, name)
  if not body:can_be_steered() then neap.refuse("%s has a motion of its own, so it cannot be steered", body.label) end
  body.goal = spec.vector(point, "a point to steer to", flow.grid.dim)
end

return methods
