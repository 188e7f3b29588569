-- The upwind term is zero below a cell Reynolds number of 4, but costs as much as the rest of the momentum equation.
-- So each step switches it off along the axes on which no cell comes near that.
local neap = require "neap"

local upwind = {}

local SWITCHES, SPEEDS = { "upwind_x", "upwind_y", "upwind_z" }, { "u_x", "u_y", "u_z" }
local NEAR_REYNOLDS = 3.5 -- Of a cell at the step's start. That leaves room for faces, and for the stages.
local SURE_REYNOLDS = 8 -- At the flow's `speed`. Then it will soon be needed, and the other kernels would be wasted.

---@param flow neap.Flow
---@param own table The method's fields and parameters.
---@return boolean may_rest The term is worth switching.
function upwind.add_parameters(flow, own)
  for axis = 1, flow.grid.dim do
    own[SWITCHES[axis]] = 1
  end
  return not flow.viscosity_at and flow.speed * neap.min(flow.grid.spacing) < SURE_REYNOLDS * flow.viscosity
end

---@param c neap.Cell
---@param axis integer
---@return neap.Value
function upwind.acts(c, axis) return neap.gt(c[SWITCHES[axis]], 0) end

---In 2-D the cells crossed in unit time are bound enough.
---@param c neap.Cell
---@param fields neap.Staggered
---@param found table<string, neap.Value> Of which each step takes the greatest.
function upwind.measure(c, fields, found)
  for axis = 1, fields.switches_upwind and c.dim == 3 and 3 or 0 do
    found[SPEEDS[axis]] = neap.abs(c.u[axis])
  end
end

---@param fields neap.Staggered
---@param greatest table<string, number>
function upwind.switch(fields, greatest)
  local flow = fields.flow
  for axis = 1, fields.switches_upwind and flow.grid.dim or 0 do
    local dx = flow.grid.spacing[axis]
    local speed = greatest[SPEEDS[axis]] or greatest.crossing * dx
    fields.state[SWITCHES[axis]] = speed * dx > NEAR_REYNOLDS * flow.viscosity and 1 or 0
  end
end

return upwind
