-- A force that reads u, such as drag or rotation, must see it at the middle of a step, or a rotation would gain
-- energy. So u is extrapolated there from the last two steps, as Adams and Bashforth would.
local neap = require "neap"

local force = {}

---@param flow neap.Flow
---@param own table Gains the field `middle_force`, if it is needed.
function force.add_fields(flow, own)
  if not flow.force_reads_u then return end
  own.middle_force = flow.u:like { name = "force", faces = true, boundaries = false }
end

---@param c neap.Cell On a face.
---@param flow neap.Flow
---@return neap.Value
function force.at_middle(c, flow)
  if not flow.acceleration then return 0 end
  return flow.force_reads_u and c.middle_force or flow.acceleration(c)
end

---Gives a function to call before u is carried, and one to call after that, at the middle of the step.
---@param flow neap.Flow
---@param method_state neap.State
---@return (fun(lead: number))? predict `lead` is half of this step over the last.
---@return function? evaluate
function force.stages(flow, method_state)
  if not flow.force_reads_u then return nil, nil end
  local middle, before = method_state.u:like { name = "u" }, method_state.u:like { name = "u", boundaries = false }
  local state = neap.state(method_state, { middle_u = middle, earlier_u = before, middle_lead = 0 })
  local predict = state:kernel("middle_u", function(c)
    return { middle_u = c.u + c.middle_lead * (c.u - c.earlier_u), earlier_u = c.u }
  end, { check_rounding = false })
  local evaluate = state:kernel("middle_force", function(c) return { middle_force = flow.acceleration(c) } end)
  return function(lead) predict(state, { middle_lead = lead }) end, evaluate:bind(state, { u = middle })
end

return force
