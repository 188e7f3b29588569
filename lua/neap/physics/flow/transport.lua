-- Carries a flow's scalars for a method that does not: finite volumes with Koren's (1993) third-order limiter, in as
-- many two-stage Runge-Kutta steps as keep them within their bounds.
local neap = require "neap"

local abs, where = neap.abs, neap.where

---The change from an upwind centre to its face, doubled.
---@param behind neap.Value The difference across the face upwind.
---@param across neap.Value
---@return neap.Value
local function koren(behind, across)
  local size = neap.min(2 * abs(behind), 2 * abs(across), (abs(behind) + 2 * abs(across)) / 3)
  return where(
    neap.gt(across, 0) & neap.gt(behind, 0),
    size,
    where(neap.lt(across, 0) & neap.lt(behind, 0), -size, 0)
  )
end

---@param flow neap.Flow
---@param scalar neap.Scalar
---@param c neap.Cell
---@param has_open boolean
---@return neap.Value
local function rate(flow, scalar, c, has_open)
  local name, sum = scalar.name, 0
  for axis = 1, c.dim do
    local function open(face)
      if has_open then return face.carrier_open[axis] end
      return 1
    end
    local function jump(face) return open(face) * (face:along(axis, 0.5)[name] - face:along(axis, -0.5)[name]) end
    local function speed(face) return open(face) * face.carrier[axis] end
    local function flux(face)
      local is_forward, across = neap.gt(speed(face), 0), jump(face)
      local lag = across - koren(where(is_forward, jump(face:along(axis, -1)), jump(face:along(axis, 1))), across)
      if not flow.grid.periodic[axis] then
        lag = where(neap.lt(face.index[axis], 0) | neap.gt(face.index[axis], c.cells[axis] - 1), 0, lag)
      end
      return speed(face) * face[name] - abs(speed(face)) * lag / 2 - scalar.diffusivity * across / c.spacing[axis]
    end
    -- The second term keeps a constant where the velocity has some divergence.
    sum = sum - neap.derivative(c, flux, axis) + c[name] * neap.derivative(c, speed, axis)
  end
  return sum + where(flow.is_solid(c), 0, scalar.source(c) - scalar.dissipation * c[name])
end

---@param flow neap.Flow
---@return table own Faces for a method that has none.
local function own_faces(flow)
  local u = flow.u:like { faces = true, boundaries = false }
  return { u = u, open = flow.distance and u:like { name = "open", boundaries = { rest = neap.neumann(0) } } or nil }
end

---@param flow neap.Flow
---@param faces? { u: neap.Field, open?: neap.Field }
---@return fun(t: number, dt: number)
return function(flow, faces)
  local used, stiffness = faces or own_faces(flow), 0
  for _, scalar in ipairs(flow.scalars) do
    stiffness =
      math.max(stiffness, scalar.dissipation + 2 * scalar.diffusivity * neap.total(1 / neap.vec(flow.grid.spacing) ^ 2))
  end
  local kind, state = flow:extend { carrier = used.u, carrier_open = used.open }
  local advance = neap.runge_kutta {
    name = "transport",
    state = state,
    scheme = "ssp2",
    rate = function(c)
      local rates = {}
      for _, scalar in ipairs(flow.scalars) do
        rates[scalar.name] = rate(flow, scalar, c, used.open ~= nil)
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
  if used.open and not faces then
    kind:kernel(
      "open_faces",
      function(c) return { carrier_open = 0 * c.spacing + where(neap.gt(c.solid, 0), 0, 1) } end
    )(state)
  end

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
