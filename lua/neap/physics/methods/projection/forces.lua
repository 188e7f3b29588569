-- The force on a body: all the momentum that would have gone to its closed faces, and the drag beside them.
local momentum = require "neap.physics.methods.projection.momentum"
local neap = require "neap"

local where = neap.where

---@param flow neap.Flow
---@param fields neap.Staggered
---@return fun(body: neap.Body): neap.Value
return function(flow, fields)
  local state, masked = fields.state, fields.scratch.faces
  local mask = state:kernel("mask", function(c) return { u_edit = c.open * c.u } end)
  local exchange = state:sum("force", function(c)
    local taken = neap.vec(c.dim, function(axis)
      local face = c:along(axis, -0.5)
      local closed = (1 - face.open) * momentum.internal(face, fields, fields.present_pressure)
      local rate = closed + fields:drag(face) * face.u
      return where(neap.eq(c.index[axis], 0) & not flow.grid.periodic[axis], 0, rate[axis])
    end)
    return where(neap.eq(flow.geometry:body(c), c.body_number), taken, 0)
  end)
  return function(body)
    fields:update_viscosity()
    mask(state, { u_edit = masked })
    local sum = exchange(state, { u = masked, body_number = body.number })
    masked:discard()
    return flow.density * flow.grid.cell_volume * sum
  end
end
