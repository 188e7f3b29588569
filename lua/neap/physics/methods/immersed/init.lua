-- Holds a velocity on faces to the moving bodies. The bodies keep their fluid, so the pressure's solver never changes.
-- A face in a body takes its velocity U. Beside it, viscosity and advection find U at the true surface, which is a
-- drag on u - U (Luchini et al. 2025). The `grip` w of a face is the share of u - U that a step takes out.
-- A pressure must then move the faces by only 1 - w. So they get a further impulse f, which solves
--   f = w G (u + f),   where G gives the part of a velocity that a projection removes,
-- by conjugate gradients, with one more projection in each iteration. A smooth motion needs none, as the last step's
-- pressure nearly serves, and its load is smoother without. A start, a jolt and a light body do need them.
local extension = require "neap.physics.bodies.extension"
local kernels = require "neap.physics.methods.immersed.kernels"
local neap = require "neap"
local pressure = require "neap.physics.methods.pressure"
local rigid = require "neap.physics.bodies.rigid"

local MOST_ITERATIONS = 60
local LEAST_SLIP, MOST_SLIP = 1e-6, 0.05 -- Root mean squares, in the flow's speed: needing no work, and wrong.

---@alias neap.Slip { left: number, solves?: number } The share of it that may remain, and the most solves to spend.

---@class neap.Immersed
---@field flow neap.Flow
---@field bodies neap.Bodies
---@field state neap.State
---@field kernels table<string, any>
---@field passes table<string, function>
---@field impulses function[] For each body.
---@field poisson function
---@field extend_pressure function
local Immersed = neap.class "immersed bodies"

Immersed.ROUGHLY, Immersed.CLOSELY = 0.2, 1e-3 -- The share of the slip that may be left: in a step, and otherwise.

---@param flow neap.Flow
---@param options table The solver's.
---@param method neap.State With `u` on faces, `p`, `p_change`, `u_divergence`, and perhaps `open` and `cell_viscosity`.
---@return neap.Immersed
function Immersed.new(flow, options, method)
  local given = {}
  for _, name in ipairs { "u", "p", "p_change", "u_divergence", "open", "cell_viscosity" } do
    given[name] = method.kind.fields[name] and method[name]
  end
  if options.sweeps then neap.refuse "a moving body needs a pressure solved to a tolerance; leave out sweeps" end
  local bodies = flow.moving --[[@as neap.Bodies]]
  local own = { body_dt = 1, body_weight = 1, body_share = 1, body_length = 0, body_kept = 0 } ---@type table
  neap.check.merge(own, given, bodies:attach(true))
  for _, name in ipairs { "body_grip", "body_impulse", "body_slip", "body_search" } do
    own[name] = own.body_gap:like { name = name }
  end
  own.body_phi = given.p_change:like { name = "p" }
  own.body_divergence = given.u_divergence:like { name = "divergence" }
  local kind, state = flow:extend(own)
  local self = { flow = flow, bodies = bodies, state = state, impulses = {}, passes = {} }
  self.kernels = kernels.define(
    kind,
    function(c) return given.open and c.open or 1 end,
    function(c) return given.cell_viscosity and c.cell_viscosity or c.flow_viscosity end
  )
  self.extend_pressure = extension(flow, given.p, kernels.is_enclosed) -- No open face feels it.
  self.poisson = pressure.solver(flow, options, { phi = own.body_phi, b = own.body_divergence, open = given.open })
  for n, body in ipairs(bodies.list) do
    self.impulses[n] = body:near(state, "sum", "body_impulse", function(c)
      return kernels.over_faces(c, function(face, axis)
        local impulse = neap.where(neap.eq(face.body_owner[axis], c.body_number), face.body_impulse[axis], 0)
        return rigid.load(body:arm(face), impulse * rigid.unit(3, axis))
      end)
    end)
  end
  return setmetatable(self, Immersed)
end

---Runs a kernel in the cells near the bodies.
---@param name string
---@param u? neap.Field In place of the method's.
---@return any
function Immersed:near(name, u)
  if u then return self:near_with(name, { u = u }) end
  self.passes[name] = self.passes[name] or self.bodies:near(self.kernels[name], self.state)
  return self.passes[name]()
end

---@param name string
---@param call table Fields and parameters, in place of the state's.
function Immersed:near_with(name, call)
  for _, region in ipairs(self.bodies.regions) do
    call.region = region
    self.kernels[name](self.state, call)
  end
end

---@param dt number 0 grips only the faces within the bodies.
function Immersed:grip(dt)
  self.state.body_dt = dt
  self:near "grip"
end

---Moves the bodies to the end of a step.
---@param t number
---@param dt number
function Immersed:place(t, dt)
  self.extend_pressure()
  self.bodies:place(t, dt)
  self:grip(dt)
end

---@param weight number Of the step, for which the drag has acted.
---@param share number Of this change, that is left at the step's end.
---@param u? neap.Field
function Immersed:hold(weight, share, u)
  self.state.body_weight, self.state.body_share = weight, share
  self:near("hold", u)
end

---To be called on the divergence, before the solve.
---@param dt number
function Immersed:spare_interior(dt)
  self.state.body_dt = dt
  if self.bodies.slides then self:near "spare_interior" end
end

---After the solve for `p_change`: adds to that and to u, so that the projection leaves the faces with the bodies.
---@param dt number
---@param slip neap.Slip
---@param speed number
---@param u? neap.Field
function Immersed:tighten(dt, slip, speed, u)
  local state, flow = self.state, self.flow
  state.body_dt = dt
  state.body_divergence:set(0) -- The bodies may have left the cells of the last search.
  self:near "first_search"
  local square, count = table.unpack(self:near "first_sums")
  local least = math.max(LEAST_SLIP, 100 * neap.rounding[state.body_slip.precision])
  local goal = math.max(slip.left ^ 2 * square, count * (least * speed) ^ 2)
  for done = 0, MOST_ITERATIONS do
    if square <= goal or done == slip.solves then return end
    self:near "search_divergence"
    if flow.geometry.has_bodies then state.body_phi:set(0) end
    self.poisson(flow.density, 0.2, speed)
    local curvature, along, image = table.unpack(self:near "sums")
    if curvature <= 0 then return end
    local length = square / curvature
    local next_square = math.max(square - length * (2 * along - length * image), 0)
    state.body_length, state.body_kept, square = length, next_square / square, next_square
    self:near("descend", u)
    self.kernels.add_change(state)
  end
  if square <= count * (MOST_SLIP * speed) ^ 2 then return end
  neap.fail("at t = %.6g a moving body shuts in fluid that has no way out", flow.state.t)
end

---Holds u to the bodies at once, and finds the `p_change` that projects it in a unit of time.
---@param u neap.Field
---@param speed number
function Immersed:settle(u, speed)
  local state = self.state
  self:grip(0)
  self:hold(1, 1, u)
  self.kernels.divergence(state, { u = u })
  state.body_dt, state.body_length = 1, 1
  if self.bodies.slides then
    self:near_with("spare_interior", { u_divergence = state.body_divergence, flow_density = 1 })
  end
  state.body_phi:set(0)
  state.p_change:set(0)
  self.poisson(self.flow.density, 1, speed)
  self.kernels.add_change(state)
  self:tighten(1, { left = Immersed.CLOSELY }, speed, u)
end

---Sets the bodies moving in still fluid, which leaves the impulses and `p_change`. Their surfaces do not slide.
---@param motion_of fun(body: neap.MovingBody): neap.Value
---@param speed number
function Immersed:jolt(motion_of, speed)
  local u = self.state.u:like { name = "u", homogeneous = true }
  for _, body in ipairs(self.bodies.list) do
    local pose, velocity, spin = body.pose, rigid.split(motion_of(body))
    body:place { centre = pose.centre, angle = pose.angle, turn = pose.turn, velocity = velocity, spin = spin }
    body.params.body_slides:set(0)
  end
  self.bodies:paint()
  self:settle(u, speed)
  u:discard()
end

---Finds the free bodies' added masses, and so their first accelerations.
---@param resistances? neap.Value[][] On a lattice.
function Immersed:begin(resistances)
  local bodies, flow, added = self.bodies, self.flow, {}
  for n, body in ipairs(bodies.list) do
    added[n] = {}
    for way = 1, body.free and 6 or 0 do
      local unit, scale = rigid.unit(6, way), flow.speed / (way > 3 and body.reach or 1)
      added[n][way] = 0 * unit
      if neap.norm(body.free:part(unit)) > 0 or way <= flow.grid.dim and body.free.turns then
        self:jolt(function(other) return (other == body and scale or 0) * unit end, flow.speed)
        added[n][way] = flow.grid.cell_volume / scale * self.impulses[n]() - body.inertia[way]
      end
    end
  end
  self.state.p_change:set(0)
  bodies:put_back()
  bodies:begin(added, resistances)
end

---Gives back the memory of all but the flow's fields.
function Immersed:discard()
  for name in pairs(self.state.kind.fields) do
    local is_own = name:find "^body_" or name == "u" or name == "p_change" or name == "u_divergence"
    if is_own then self.state[name]:discard() end
  end
end

---Ends a step. What the faces gave the fluid has moved the bodies' own, and the rest is the load.
---@param dt number
---@param weight number Under 1 for a step that is cut short. The load that measures give then keeps the rest.
function Immersed:finish(dt, weight)
  local unit = self.flow.density * self.flow.grid.cell_volume / dt
  self.bodies:finish(dt, function(n, interior) return interior() - unit * self.impulses[n]() end)
  for _, body in ipairs(self.bodies.list) do
    body.measured = weight < 1 and body.measured + weight * (body.load - body.measured) or body.load
  end
end

return Immersed
