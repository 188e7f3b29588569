-- The passes of stable fluids. The velocity lies at centres. The force and the pressure's gradient meet on the faces,
-- where they can balance exactly, and a centre takes the mean of its two.
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"

local vec, where = neap.vec, neap.where
local kernels = {}

---@param flow neap.Flow
---@param c neap.Cell
---@return neap.Value
function kernels.fluid(flow, c) return where(flow.is_solid(c), 0, 1) end

---1 on a face whose velocity is free to change: it is open, and on no side but an outlet.
---@param flow neap.Flow
---@param face neap.Cell
---@return neap.Value
local function free(flow, face)
  local is_free = vec(face.dim, function() return 1 end)
  for _, side in ipairs(flow.sides) do
    if side.kind ~= "outlet" then is_free[side.axis] = where(side:has(face), 0, is_free[side.axis]) end
  end
  return flow.geometry:opening(face) * is_free
end

---Where the fluid at a centre was a step ago: by the midpoint rule, or for games by one Euler step. It does not come
---through a closed face.
---@param flow neap.Flow
---@param c neap.Cell
---@param is_game boolean
---@return neap.Value
function kernels.departure(flow, c, is_game)
  local function back(dt, u)
    return c.position
      - vec(c.dim, function(axis)
        local function opening(step) return flow.geometry:opening(c:along(axis, step), axis) end
        return dt * u[axis] * where(neap.gt(u[axis], 0), opening(-0.5), opening(0.5))
      end)
  end
  return back(c.dt, is_game and c.u or neap.sample(c, "u", back(c.dt / 2, c.u)))
end

---What a body takes from a cell through its closed faces: the pressure there, and the viscous stress.
---@param flow neap.Flow
---@param c neap.Cell
---@return neap.Value
local function traction(flow, c)
  local geometry, sum = flow.geometry, 0
  local force = flow.acceleration and flow.acceleration(c) or 0 * c.u
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      local normal, dx = vec(c.dim, function(d) return d == axis and step or 0 end), c.spacing[axis]
      local p = c.p - c.gauge + c.flow_density * force[axis] * step * dx / 2
      local stress = p * normal + 2 * c.flow_density * c.flow_viscosity / dx * c.u
      local is_its = neap.eq(geometry:body(c, normal), c.body_number)
      sum = sum + where(is_its, (1 - geometry:opening(c:along(axis, step / 2), axis)) * stress / dx, 0)
    end
  end
  return kernels.fluid(flow, c) * sum
end

---@param flow neap.Flow
---@param state neap.State
---@return fun(body: neap.Body, gauge: number, about?: neap.Value): neap.Value # The force, or its moment about a point.
function kernels.force(flow, state)
  local total = rigid.total(state, flow.grid.periodic, function(c, effect) return effect(c, traction(flow, c)) end)
  return function(body, gauge, about)
    return flow.grid.cell_volume * total({ body_number = body.number, gauge = gauge, region = body.region }, about)
  end
end

---@param flow neap.Flow
---@param kind neap.Kind
---@param is_game boolean
---@return table<string, any>
function kernels.define(flow, kind, is_game)
  local geometry, force = flow.geometry, flow.acceleration
  local function fluid(c) return kernels.fluid(flow, c) end
  local function fall(face, name) return -neap.gradient(face, name) / face.flow_density end
  return {
    advect = kind:kernel("advect", function(c)
      return { u = fluid(c) * neap.sample(c, "u_forced", kernels.departure(flow, c, is_game)) }
    end),
    add_force = kind:kernel("add_force", function(c) return { u_forced = c.u_start + fluid(c) * c.dt * force(c) } end),
    acceleration = kind:kernel("acceleration", function(face)
      return { u_rate = free(flow, face) * (fall(face, "p") + (force and force(face) or 0)) }
    end),
    pressure_alone = kind:kernel("acceleration", function(face)
      return { u_rate = free(flow, face) * fall(face, "p") }
    end),
    accelerate = kind:kernel("accelerate", function(c) return { u_forced = c.u + c.stage_share * c.dt * c.u_rate } end),
    keep_offset = kind:kernel("keep_offset", function(face)
      return { u_faces = face.u_faces - geometry:opening(face) * face.u }
    end),
    to_faces = kind:kernel("to_faces", function(face)
      local mean = face.stage_share * geometry:opening(face) * face.u
      return { u_faces = mean + face.dt * face.u_rate + face.offset_share * face.u_faces }
    end),
    divergence = kind:kernel("divergence", function(c)
      return { u_divergence = c.flow_density / c.dt * neap.divergence(c, "u_faces") }
    end),
    project_faces = kind:kernel("project", function(face)
      local change = geometry:opening(face) * fall(face, "p_change")
      return { u_faces = face.u_faces + face.dt * change, u_rate = face.u_rate + change }
    end),
    add_pressure = kind:kernel("add_pressure", function(c)
      return { p = fluid(c) * (c.p + c.stage_share * c.p_change) }
    end),
    empty_solids = kind:kernel("empty_solids", function(c) return { u = fluid(c) * c.u, p = fluid(c) * c.p } end),
  }
end

return kernels
