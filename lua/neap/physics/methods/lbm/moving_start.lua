-- A lattice would answer a body's first velocity and acceleration with sound, and ring. So its start values are given
-- the potential flow and the pressure with which an incompressible fluid answers.
local Immersed = require "neap.physics.methods.immersed"
local balance = require "neap.physics.methods.balance"
local exchange = require "neap.physics.methods.lbm.exchange"
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"
local sides = require "neap.physics.flow.sides"

---The length over which the bodies' potential flow reaches, in whichever way that they swing has the greatest.
---@param flow neap.Flow
---@param immersed neap.Immersed
---@return number
local function potential_length(flow, immersed)
  local longest, has_outlet = 0, sides.count(flow.sides, "outlet") > 0
  local integrals = immersed.state:sum("body_potential", function(c)
    local slopes = neap.vec(c.dim, function(axis)
      local face = c:along(axis, 0.5)
      local slope = flow.geometry:opening(face, axis) * neap.derivative(face, "p_change", axis)
      return neap.where(flow.is_solid(c:along(axis, 1)), 0, slope)
    end)
    return neap.where(flow.is_solid(c), 0, neap.vec(1, c.p_change, c.p_change ^ 2, neap.dot(slopes, slopes)))
  end)
  for way = 1, 6 do
    local is_used = false
    for _, body in ipairs(immersed.bodies.list) do
      is_used, longest = is_used or body:swings(way), math.max(longest, body.surface and body.form.radius or 0)
    end
    if is_used then
      immersed:jolt(function(body)
        return (body:swings(way) and flow.speed / (way > 3 and body.reach or 1) or 0) * rigid.unit(6, way)
      end, flow.speed)
      local cells, sum, squares, slopes = table.unpack(integrals(immersed.state))
      local spread = has_outlet and squares or squares - sum ^ 2 / cells
      if slopes > 0 and spread > 0 then longest = math.max(longest, math.sqrt(spread / slopes)) end
    end
  end
  return longest
end

---@param lbm neap.Lbm
---@param pace neap.LatticePace
return function(lbm, pace)
  local flow, resistances = lbm.flow, exchange.resistances(lbm)
  local bodies, geometry = flow.moving, flow.geometry
  ---@cast bodies neap.Bodies
  local cover = bodies.cover
  local kind, state = flow:extend {
    u = flow.u:like { name = "u", faces = true },
    p_change = flow.p:like { name = "p", homogeneous = true },
    u_divergence = flow.p:like { name = "divergence", boundaries = false },
    open = geometry.open or nil,
    u_centred = flow.u,
  }
  local immersed = Immersed.new(flow, {}, state)
  immersed:begin(resistances)
  kind:kernel("stagger", function(c) return { u = geometry:opening(c) * c.u_centred } end)(state)
  immersed:settle(state.u, flow.speed)
  kind:kernel("body_start", function(c)
    local change = neap.vec(c.dim, function(axis)
      local function on(face)
        local slope = neap.derivative(face, "p_change", axis) / c.flow_density
        return geometry:opening(face, axis) * (face.u[axis] - slope - face.u_centred[axis])
      end
      return (on(c:along(axis, -0.5)) + on(c:along(axis, 0.5))) / 2
    end)
    return { u_centred = c.u_centred + change }
  end)(state)
  balance(flow, { lead = pace:first_steps() })
  immersed:jolt(function(body) return body.acceleration end, flow.speed ^ 2 / flow.width)
  kind:kernel("body_start_pressure", function(c) return { p = c.p + c.p_change } end)(state)
  lbm.body_length = potential_length(flow, immersed)
  immersed:discard()
  bodies.cover = cover
  bodies:put_back()
end
