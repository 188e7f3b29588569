-- A lattice would answer a body's first velocity and acceleration with sound, and ring. So its start values are given
-- the potential flow and the pressure with which an incompressible fluid answers.
local Immersed = require "neap.physics.methods.immersed"
local balance = require "neap.physics.methods.lbm.balance"
local exchange = require "neap.physics.methods.lbm.exchange"
local neap = require "neap"

---@param lbm neap.Lbm
return function(lbm)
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
  balance(flow)
  immersed:jolt(function(body) return body.acceleration end, flow.speed ^ 2 / flow.width)
  kind:kernel("body_start_pressure", function(c) return { p = c.p + c.p_change } end)(state)
  immersed:discard()
  bodies.cover = cover
  bodies:put_back()
end
