-- The time averages `u_mean` and `p_mean`. They have no values until the first is taken.
local neap = require "neap"

local average = {}

-- In these a lattice's fluid crosses about a cell. The number is odd, as some of its errors alternate.
local FIXED_STEPS_BETWEEN = 9

local Averaged = neap.kind {
  fields = { u = neap.vector, p = neap.scalar, u_mean = neap.vector, p_mean = neap.scalar },
  params = { "weight" },
}
local add = Averaged:kernel("average", function(c)
  return { u_mean = c.u_mean + c.weight * (c.u - c.u_mean), p_mean = c.p_mean + c.weight * (c.p - c.p_mean) }
end)

---@param flow neap.Flow
function average.clear(flow)
  flow.state.u_mean:discard()
  flow.state.p_mean:discard()
end

---Adds the present state to the means, with the weight of the time since the last.
---@param flow neap.Flow
---@param from number
---@param t number
function average.add(flow, from, t)
  local state = flow.state
  local last = state.vars.averaged_until
  if t <= from or last and flow.solver.fixed_step and state.step % FIXED_STEPS_BETWEEN ~= 0 then return end
  if last then
    add(flow, { weight = (t - last) / (t - from) })
  else
    state.u_mean:set(flow.u)
    state.p_mean:set(flow.p)
  end
  state.vars.averaged_until = t
end

---@param flow neap.Flow
---@param from number
function average.note_absence(flow, from)
  if flow.state.u_mean:has_values() then return end
  local message = "the run ended at t = %.4g, not past average_from = %g, so there is no u_mean or p_mean"
  neap.note(message, flow.state.t, from)
end

return average
