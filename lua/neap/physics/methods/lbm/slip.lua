-- Lets the fluid slip along a moving body until viscosity has had time to act.
-- As tau nears 1/2, bounce-back sets a layer of fluid moving at once, however thin the true boundary layer is:
-- 1 / sqrt(12) of a cell on a flat wall, and more on a staircase. That would count as added mass. So the links are
-- given the wall's velocity U plus a slip s along the wall, with which an inviscid fluid leaves no such layer:
--   d(U + s)/dt = force - grad p / rho - (8 nu / dx^2 + speed / radius) s.
-- The rate 8 nu / dx^2 fills the layer as fast as viscosity does. All this is for a flow that is nearly potential.
-- So the slip fades out as the true layer grows to a cell, or as the fluid goes past a body that does not just vibrate.
local exchange = require "neap.physics.methods.lbm.exchange"
local neap = require "neap"
local relaxation = require "neap.physics.methods.lbm.relaxation"
local rigid = require "neap.physics.bodies.rigid"

local where = neap.where

local BAND = 1.45 -- Cells from the surface: a diagonal link.
local SMOOTHING = 0.04 -- A diffusivity on the lattice. Without it, sound grows along the surface from cell to cell.
local FADING = 4 -- Radii that the fluid goes past while the slip fades out.
local STEPS_BETWEEN = 100 -- Measures of the slip's speed.
local WEIGHTLESS_SHARE = 0.6
local UNCHECKED = { check_rounding = false }

---@param c neap.Cell
---@return neap.Value
local function is_in_band(c) return neap.lt(neap.abs(c.body_distance), BAND * c.dx) end

---Takes s from U + s, and adds it to the wall's velocity.
---@param lbm neap.Lbm
---@param c neap.Cell
---@return table
local function slip(lbm, c)
  local normal, s = neap.gradient(c, "body_distance"), c.body_inviscid - c.body_u
  s = s - neap.dot(s, normal) / neap.max(neap.dot(normal, normal), 1e-12) * normal
  local nu = (relaxation.tau(lbm.flow, c) - 0.5) / 3
  s = where(is_in_band(c), s / (1 + 8 * nu + c.slip_decay), 0)
  return { body_slip = s, body_inviscid = c.body_u + s, body_u = c.body_u + c.slip_share * s }
end

---Advances U + s. A solid cell takes the slip of those further out, so that links can interpolate it.
---@param lbm neap.Lbm
---@param c neap.Cell
---@return table
local function accelerate(lbm, c)
  local laplacian, outer, weights = 0, 0, 0
  local gradient = neap.vec(c.dim, function(axis)
    local rise, count = 0, 0
    for step = -1, 1, 2 do
      local beside = c:along(axis, step)
      local i = lbm.lattice:find(step * rigid.unit(c.dim, axis)) --[[@as integer]]
      local is_fluid = neap.none(exchange.is_gap(lbm, c, i))
      local difference, weight = beside.body_slip - c.body_slip, neap.max(beside.body_distance - c.body_distance, 0)
      rise, count = rise + where(is_fluid, step * (beside.body_drho - c.body_drho), 0), count + where(is_fluid, 1, 0)
      laplacian = laplacian + where(is_fluid & is_in_band(beside), difference, 0)
      outer, weights = outer + weight * difference, weights + weight
    end
    return rise / neap.max(count, 1)
  end)
  local in_fluid = c.slip_steps * c.speed_unit * (lbm:last_force(c) - gradient / 3) + SMOOTHING * laplacian
  local in_solid = outer / neap.max(weights, 1e-3 * c.dx)
  local change = where(neap.eq(c.solid, 0), in_fluid, in_solid)
  return { body_inviscid = c.body_inviscid + where(is_in_band(c), change, 0) }
end

---A very light body cannot lose the whole layer, as its mass would be negative wherever the slip takes too much.
---@param body neap.MovingBody
---@return number share Of the slip.
local function most_share(body)
  local free, share = body.free, 1
  if not free then return share end
  for _, way in ipairs(free.ways) do
    local own, layer = neap.dot(rigid.times(body.inertia, way), way), neap.dot(rigid.times(free.layer, way), way)
    share = math.min(share, WEIGHTLESS_SHARE + free.density / free.fluid_density * own / layer)
  end
  return share
end

---@param lbm neap.Lbm
---@param base neap.State With the bodies' cover, and `body_drho`.
---@param bounce fun() Finds what comes back from the bodies, and writes `body_drho`.
---@return fun(dt: number) bounce The same, from walls that slip.
return function(lbm, base, bounce)
  if lbm.flow.is_steady or not lbm.is_central then return bounce end -- It needs that collision's damping of sound.
  local flow, bodies, radius, most = lbm.flow, lbm.flow.moving, math.huge, 1
  ---@cast bodies neap.Bodies
  for _, body in ipairs(bodies.list) do
    radius, most = math.min(radius, body.form.radius), math.min(most, most_share(body))
  end
  local vector = { type = neap.vector { precision = neap.arithmetic() }, rest = neap.neumann(0) }
  local own = { body_slip = vector, body_inviscid = vector, slip_share = 1, slip_decay = 0, slip_steps = 0.5 }
  local state = neap.state(base, own)
  local function near(name, fn)
    return bodies:near(state:kernel(name, function(c) return fn(lbm, c) end, UNCHECKED), state)
  end
  local begin = near("begin_slip", function(_, c) return { body_inviscid = c.u } end)
  local add_slip, advance = near("slip", slip), near("accelerate_slip", accelerate)
  local fastest = bodies:near(state:max("fastest_slip", function(c) return neap.norm(c.body_slip) end), state)
  local share, speed = 1, 0

  return function(dt)
    if share == 0 then return bounce() end
    if state.slip_steps < 1 then -- U + s belongs to the middle of a step.
      begin()
      bounce()
      advance()
      state.slip_steps = 1
    end
    local rate, omega = neap.hold(math.max(speed, 2 * bodies.fastest) / radius), lbm.frequency
    if rate >= omega then share = share - rate * dt / FADING end
    local layer_squared = neap.hold(flow.viscosity * math.min(state.t, 2 / omega) / flow.grid.dx ^ 2)
    share = math.max(math.min(share, 1 - layer_squared), 0)
    state.slip_share, state.slip_decay = most * share, rate * dt
    add_slip()
    bounce()
    advance()
    if state.step % STEPS_BETWEEN == 0 then speed = math.max(speed, fastest()) end
  end
end
