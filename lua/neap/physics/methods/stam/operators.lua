-- What a step of stable fluids does to the velocity.
local balance = require "neap.physics.methods.balance"
local diffusion = require "neap.physics.methods.stam.diffusion"
local kernels = require "neap.physics.methods.stam.kernels"
local moving = require "neap.physics.methods.stam.bodies"
local neap = require "neap"
local pressure = require "neap.physics.methods.pressure"

-- A force that reads u is taken at the middle of the step, by these stages (Jameson 1981). A rotation then keeps its
-- speed to fifth order.
local STAGES = { 1 / 4, 1 / 3, 1 / 2 }

---@class neap.StamOperators
---@field flow neap.Flow
---@field options table
---@field state neap.State
---@field kernels table<string, any>
---@field in_place table<string, function> Those kernels, with u itself as `u_forced`.
---@field bodies neap.StamBodies|false Those that move.
---@field stages number[]
---@field is_balanced boolean
---@field is_written boolean Something else has written u since the last step.
---@field is_start boolean
---@field share number This step, over the longest that was allowed.
---@field solve fun(dt: number, share: number)
---@field diffuse fun(dt: number)
local Operators = neap.class "operators of stable fluids"

function Operators:advect() self.in_place.advect() end

---The same for what `add_force` gave, by the velocity before it.
function Operators:advect_forced()
  if not self.flow.acceleration then return self:advect() end
  self.kernels.advect(self.state)
end

---@param t number
---@param dt number
function Operators:move_bodies(t, dt)
  if not self.bodies then return end
  self.bodies.immersed:place(t, dt)
  self.bodies.hold_centres()
end

---The velocity at the middle of the step, as far as the force needs it.
---@return neap.Field
function Operators:predict()
  local state, u = self.state, self.flow.u
  for _, share in ipairs(self.stages) do
    self.kernels.acceleration(state, { u = u })
    state.stage_share = share
    self.kernels.accelerate(state)
    u = state.u_forced
  end
  return u
end

---Sets the faces' acceleration: the force, less the gradient of the last pressure.
---@param t number
function Operators:find_acceleration(t)
  neap.set_time(t)
  self.kernels.acceleration(self.state, self.stages[1] and { u = self:predict() })
end

---@param share number Of the step.
function Operators:accelerate(share)
  self.state.stage_share = share
  self.in_place.accelerate()
end

---Adds the force at the centres: to u, or for the paper's order to a copy of it.
---@param t number
function Operators:add_force(t)
  if not self.flow.acceleration then return end
  neap.set_time(t)
  local is_copy = self.options.is_paper and self.options.version ~= "game"
  self.kernels.add_force(self.state, { u = self:predict(), u_forced = not is_copy and self.flow.u or nil })
end

---Finds the change of pressure that leaves the faces with no divergence, and corrects them and their acceleration.
---@param dt number
---@param velocity integer 1, or 0 for the acceleration alone.
---@param offset number How much of the faces' old offset from the centres they keep.
function Operators:project_faces(dt, velocity, offset)
  local state = self.state
  state.stage_share, state.offset_share = velocity, offset
  self.kernels.to_faces(state)
  local bodies = velocity == 1 and self.bodies
  if bodies then bodies.immersed:hold(1, 1) end
  self.kernels.divergence(state)
  if bodies then bodies.immersed:spare_interior(dt) end
  state.p_change:set(0)
  self.solve(dt, self.share)
  if bodies then bodies.tighten(dt) end
  self.kernels.project_faces(state)
end

---@param dt number
function Operators:project(dt)
  self:project_faces(dt, 1, 1 - self.share)
  self:accelerate(1)
  self:add_pressure(self.share)
  self.share = 1
end

---@param share number Of the change that the last solve found.
function Operators:add_pressure(share)
  self.state.stage_share = share
  self.kernels.add_pressure(self.state)
end

---The same where the force has been added already.
---@param dt number
---@param from_zero? boolean The solve does not start from the last pressure.
function Operators:project_alone(dt, from_zero)
  if from_zero then self.flow.p:set(0) end
  self.kernels.pressure_alone(self.state)
  self:project(dt)
end

---@param written neap.Written
function Operators:load(written)
  if self.flow.geometry.has_bodies then self.kernels.empty_solids(self.state) end
  if self.bodies and written.is_start then self.bodies.immersed:begin() end
  if not self.bodies and written.is_start then balance(self.flow, { keeps_u = true }) end
  self.is_written, self.is_start = self.is_written or written.u, self.is_start or written.is_start
end

---Divergence that no step made must not go into the pressure, and the first pressure must balance the force. The faces
---differ from the centres' means in proportion to the step, so a short step keeps most of that (Choi 1999), and
---most of the last pressure.
---@param dt number
---@param share number
function Operators:begin(dt, share)
  local state = self.state
  self.share = 1
  if self.is_balanced and self.is_start and self.flow.acceleration then
    self.kernels.acceleration(state)
    self:project_faces(dt, 0, 0)
    self:add_pressure(1)
  end
  if self.is_balanced and self.is_written then
    state.u_rate:set(0)
    if self.bodies then self.bodies.immersed:grip(0) end
    self:project_faces(dt, 1, 0)
    self:accelerate(1)
  end
  if share < 1 and not self.is_written and self.options.version == "grid" then
    self.kernels.keep_offset(state)
    self.share = share
  end
  self.is_written, self.is_start = false, false
end

---@param flow neap.Flow
---@param options table
---@return neap.StamOperators
return function(flow, options)
  local is_on_grid = options.version ~= "fourier"
  local function faces(name) return flow.u:like { name = name, faces = true, boundaries = false } end
  local kind, state = flow:extend {
    u_start = flow.u,
    u_forced = flow.u:like { name = "u" },
    u_rate = faces "acceleration",
    u_faces = is_on_grid and faces "u_faces" or nil,
    u_divergence = is_on_grid and flow.p:like { name = "divergence", boundaries = false } or nil,
    p_change = is_on_grid and flow.p:like { name = "p", homogeneous = true } or nil,
    stage_share = 1,
    offset_share = 0,
    body_number = 0,
    gauge = 0,
  }
  local self = { flow = flow, options = options, state = state, is_written = false, is_start = false, share = 1 }
  self.kernels = kernels.define(flow, kind, options.version == "game")
  self.in_place = {
    advect = self.kernels.advect:bind(state, { u_forced = flow.u }),
    accelerate = self.kernels.accelerate:bind(state, { u_forced = flow.u }),
  }
  self.stages = flow.force_reads_u and not options.is_paper and STAGES or {}
  self.is_balanced = options.version == "grid" and not options.is_paper
  if is_on_grid then
    local problem = { phi = state.p_change, b = state.u_divergence, open = flow.geometry.open or nil }
    self.solve = pressure.solver(flow, options, problem)
    self.diffuse = diffusion.of(flow, options, flow.u, flow.viscosity, "dirichlet")
  end
  self.bodies = flow.moving and moving(flow, options, state)
  return setmetatable(self, Operators)
end
