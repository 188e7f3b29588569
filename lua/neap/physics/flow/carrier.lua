-- The velocity on faces that carries scalars, for a method that has it only at centres. The means of two centres have
-- some divergence, which would make or destroy what is carried, so it is projected out.
local measures = require "neap.physics.flow.measures"
local neap = require "neap"

local TOLERANCE = 1e-8 -- The divergence that may be left, in speed / width.

---Gives the faces, and a function that takes them from the flow's `u`. With `has_trend`, it also gives their rate of
---change since the call before, which was `elapsed` ago.
---@param flow neap.Flow
---@param has_trend? boolean
---@return { u: neap.Field, trend?: neap.Field, refresh: fun(elapsed?: number) }
return function(flow, has_trend)
  local geometry, u = flow.geometry, flow.u:like { name = "carrier", faces = true, boundaries = false }
  local kind, state = flow:extend {
    carrier = u,
    carrier_trend = has_trend and u:like { name = "carrier_trend" } or nil,
    carrier_phi = flow.p:like { name = "carrier_phi", homogeneous = true },
    carrier_divergence = flow.p:like { name = "divergence", boundaries = false },
    carrier_frequency = 0,
  }
  local divergence = kind:kernel("carrier_divergence", function(c)
    return { carrier_divergence = neap.divergence(c, function(face) return geometry:opening(face) * face.u end) }
  end)
  local project = kind:kernel("carrier", function(c)
    local new = geometry:opening(c) * (c.u - neap.gradient(c, "carrier_phi"))
    return { carrier = new, carrier_trend = has_trend and (new - c.carrier) * c.carrier_frequency or nil }
  end, { check_rounding = false })
  local solve = neap.poisson {
    phi = state.carrier_phi,
    b = state.carrier_divergence,
    open = geometry.open or nil,
    imbalance = function() end, -- A net inflow is for the method to judge.
  }
  local least = 4 * neap.rounding[u.precision] / math.min(table.unpack(flow.grid.spacing))
  local function refresh(elapsed)
    divergence(state)
    solve.goal = math.max(TOLERANCE / flow.width, least) * math.max(measures.fastest(flow), 1e-3 * flow.speed)
    solve()
    state.carrier_frequency = 1 / (elapsed or math.huge)
    project(state)
  end
  return { u = u, trend = has_trend and state.carrier_trend or nil, refresh = refresh }
end
