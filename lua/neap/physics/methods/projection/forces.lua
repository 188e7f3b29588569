-- The force on a body: all the momentum that would have gone to its closed faces, and the drag beside them.
local momentum = require "neap.physics.methods.projection.momentum"
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"

local where = neap.where

---What acts on a fluid, for each unit of volume and of the flow's density.
---@class neap.ForceTerms
---@field internal fun(face: neap.Cell, pressure: function): neap.Value Its own stresses and advection.
---@field across fun(face: neap.Cell): neap.Value What undoes their reach across a thin wall.
---@field drag fun(face: neap.Cell): neap.Value Of an obstacle's wall, for each unit of velocity.
---@field weight (fun(c: neap.Cell): neap.Value)|false
---@field tension? (fun(c: neap.Cell, effect: function): neap.Value)|false A cell's part in an interface's pull.

---@param flow neap.Flow
---@param fields neap.Staggered
---@return neap.ForceTerms
local function of_one_fluid(flow, fields)
  return {
    internal = function(face, pressure) return momentum.internal(face, fields, pressure) end,
    across = function(face) return fields.sheets.across(face, fields:nu(face)) end,
    drag = function(face) return fields:drag(face) end,
    weight = flow.acceleration,
  }
end

---The fluid between a centre and the wall has no face of its own, so the force on it goes straight to the body.
---@param c neap.Cell
---@param flow neap.Flow
---@param weight neap.Value
---@return neap.Value
local function force_beside_wall(c, flow, weight)
  local length = neap.vec(c.dim, function(axis)
    local function part(step)
      local fraction = flow.geometry:fraction(c, axis, step)
      return where(neap.le(fraction, 1), fraction - c:along(axis, step / 2).open[axis], 0)
    end
    return part(-1) + part(1)
  end)
  return where(flow.geometry:is_solid(c), 0, length * weight)
end

---@param flow neap.Flow
---@param fields neap.Staggered
---@param terms? neap.ForceTerms
---@return fun(body: neap.Body, gauge: number, about?: neap.Value): neap.Value # The force, or its moment about a point.
return function(flow, fields, terms)
  terms = terms or of_one_fluid(flow, fields)
  local state, masked, periodic = fields.state, fields.scratch.faces, flow.grid.periodic
  local mask = state:kernel("mask", function(c) return { u_edit = c.open * c.u } end)
  local function pressure(c) return where(neap.gt(neap.total(c.open), 0), fields.present_pressure(c) - c.gauge, 0) end
  local function exchange(c, effect)
    local taken = 0
    for axis = 1, c.dim do
      local face = c:along(axis, -0.5)
      local closed = (1 - face.open) * terms.internal(face, pressure)
      local rate = closed + terms.drag(face) * face.u
      if fields.sheets then rate = rate - terms.across(face) end
      local along = where(neap.eq(c.index[axis], 0) & not periodic[axis], 0, rate[axis])
      taken = taken + effect(face, along * rigid.unit(c.dim, axis))
    end
    if terms.weight then taken = taken + effect(c, force_beside_wall(c, flow, terms.weight(c))) end
    taken = where(neap.eq(flow.geometry:body(c), c.body_number), taken, 0)
    return terms.tension and taken + terms.tension(c, effect) or taken
  end
  local total = rigid.total(state, periodic, exchange)
  return function(body, gauge, about)
    fields:update_viscosity()
    mask(state, { u_edit = masked })
    local sum = total({ u = masked, body_number = body.number, gauge = gauge }, about)
    masked:discard()
    return flow.density * flow.grid.cell_volume * sum
  end
end
