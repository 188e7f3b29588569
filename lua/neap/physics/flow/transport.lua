-- Carries a flow's scalars, in as many two-stage Runge-Kutta steps as keep them within their bounds.
local neap = require "neap"
local rate = require "neap.physics.flow.scalar_rate"

local abs = neap.abs

---@param flow neap.Flow
---@param faces? { u: neap.Field }
---@return fun(t: number, dt: number)
return function(flow, faces)
  local carrier, stiffness = faces and faces.u or flow.u:like { faces = true, boundaries = false }, 0
  for _, scalar in ipairs(flow.scalars) do
    stiffness =
      math.max(stiffness, scalar.dissipation + 2 * scalar.diffusivity * neap.total(1 / neap.vec(flow.grid.spacing) ^ 2))
  end
  local kind, state = flow:extend { carrier = carrier, u = faces and carrier } -- Sources see the same velocity.
  local advance = neap.runge_kutta {
    name = "transport",
    state = state,
    scheme = "ssp2",
    rate = function(c)
      local rates = {}
      for _, scalar in ipairs(flow.scalars) do
        rates[scalar.name] = rate(flow, scalar, c, "carrier")
      end
      return rates
    end,
  }
  local to_faces = not faces and kind:kernel("carrier", function(c) return { carrier = c.u } end)
  local crossing = kind:max("carrier_rate", function(c)
    return neap.total(
      neap.vec(
        c.dim,
        function(axis)
          return neap.max(abs(c:along(axis, -0.5).carrier[axis]), abs(c:along(axis, 0.5).carrier[axis]))
            / c.spacing[axis]
        end
      )
    )
  end)

  return function(t, dt)
    if to_faces then to_faces(state) end
    local count = math.max(1, math.ceil(dt * (2 * crossing(state) + stiffness)))
    if count > 1e6 then
      neap.fail("at t = %.4g the scalars would need %.3g steps of their own in one of the flow's", t, count)
    end
    for n = 1, count do
      advance(t + (n - 1) / count * dt, dt / count)
    end
  end
end
