-- The force on a body: all the momentum that would have gone to its closed faces, and the drag beside them.
local momentum = require "neap.physics.methods.projection.momentum"
local neap = require "neap"

local where = neap.where

---The fluid between a centre and the wall has no face of its own, so the force on it goes straight to the body.
---@param c neap.Cell
---@param flow neap.Flow
---@return neap.Value
local function force_beside_wall(c, flow)
  local length = neap.vec(c.dim, function(axis)
    local function part(step)
      local fraction = flow.geometry:fraction(c, axis, step)
      return where(neap.le(fraction, 1), fraction - c:along(axis, step / 2).open[axis], 0)
    end
    return part(-1) + part(1)
  end)
  return where(flow.geometry:is_solid(c), 0, length * flow.acceleration(c))
end

---@param flow neap.Flow
---@param fields neap.Staggered
---@return fun(body: neap.Body, gauge: number): neap.Value
return function(flow, fields)
  local state, masked = fields.state, fields.scratch.faces
  local mask = state:kernel("mask", function(c) return { u_edit = c.open * c.u } end)
  local function pressure(c) return where(neap.gt(neap.total(c.open), 0), fields.present_pressure(c) - c.gauge, 0) end
  local exchange = state:sum("force", function(c)
    local taken = neap.vec(c.dim, function(axis)
      local face = c:along(axis, -0.5)
      local closed = (1 - face.open) * momentum.internal(face, fields, pressure)
      local rate = closed + fields:drag(face) * face.u
      if fields.sheets then rate = rate - fields.sheets.across(face, fields:nu(face)) end
      return where(neap.eq(c.index[axis], 0) & not flow.grid.periodic[axis], 0, rate[axis])
    end)
    if flow.acceleration then taken = taken + force_beside_wall(c, flow) end
    return where(neap.eq(flow.geometry:body(c), c.body_number), taken, 0)
  end)
  return function(body, gauge)
    fields:update_viscosity()
    mask(state, { u_edit = masked })
    local sum = exchange(state, { u = masked, body_number = body.number, gauge = gauge })
    masked:discard()
    return flow.density * flow.grid.cell_volume * sum
  end
end
