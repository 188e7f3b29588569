-- The method's own velocity on faces and its pressure: their projection, and how they follow the flow's centred ones.
local Immersed = require "neap.physics.methods.immersed"
local InletRamps = require "neap.physics.methods.projection.inlet_ramps"
local guess = require "neap.physics.methods.projection.guess"
local momentum = require "neap.physics.methods.projection.momentum"
local neap = require "neap"
local outlets = require "neap.physics.methods.projection.outlets"
local parts = require("neap.physics.flow.viscosity").parts
local pressure = require "neap.physics.methods.pressure"
local reads = require "neap.physics.flow.reads"
local sides = require "neap.physics.flow.sides"
local upwind = require "neap.physics.methods.projection.upwind"
local viscosity = require "neap.physics.methods.projection.viscosity"
local walls = require "neap.physics.methods.projection.walls"
local wet_flux = require "neap.physics.methods.projection.wet_flux"

local vec, where = neap.vec, neap.where

local BALANCE_SHARE = 1e-3 -- Of the tolerance: what the first pressure leaves unbalanced sets a fluid at rest moving.

---@class neap.Staggered
---@field flow neap.Flow
---@field state neap.State
---@field has_obstacles boolean
---@field has_two_densities boolean The state has `density_ratio`: the flow's density over each face's.
---@field bodies neap.Immersed|false Those that move.
---@field wet_flux neap.WetFlux|false Of the faces that they cut.
---@field reads_scalars boolean The force or the viscosity does.
---@field keeps_corners boolean Not if the faces of a solid cell would read its scalars, which it does not have.
---@field sheets { parted: neap.Field, across: function, is_parted: function }|false If there are thin walls.
---@field is_upwind boolean
---@field switches_upwind boolean
---@field is_driven boolean Something can speed the fluid up in a way that its present speed does not foretell.
---@field viscosity neap.CellViscosity|false If it varies.
---@field speed number The flow's, or the greatest so far if that is more.
---@field kernels table<string, any>
---@field tolerance number The pressure's, as a share of the speed.
---@field poisson fun(dt: number, share: number, speed: number, use?: function, undo?: function)
---@field chambers neap.Chambers
---@field guess neap.Guess|false
---@field scratch table<string, neap.Field>
---@field observed neap.Field[]
---@field divergence function
---@field correct function Applies the change in pressure,
---@field take_back function and undoes that.
---@field observe function
---@field needs_cleaning boolean
---@field ramps neap.InletRamps
---@field last_dt number|false
local Staggered = {}
Staggered.__index = Staggered

---Solves for the change q in pressure that takes the divergence out of u, and applies it.
---@param dt number
---@param share number Of the tolerance.
---@param look_ahead function Queues measures of the new u, which then share the solver's wait.
function Staggered:project(dt, share, look_ahead)
  local function correct()
    self.correct()
    look_ahead()
  end
  local solves = self.flow.moving and self.flow.moving:solves() or 0
  if solves > 0 then
    self:solve(dt, share, { left = self.last_dt and Immersed.ROUGHLY or Immersed.CLOSELY, solves = solves })
    return correct()
  end
  self:find_divergence(dt)
  if self.guess then self.guess:make(dt) end
  self.poisson(dt, share, self.speed, correct, self.take_back)
end

---@param dt number
function Staggered:find_divergence(dt)
  self.divergence()
  if self.bodies then self.bodies:spare_interior(dt) end
end

---@param dt number
---@param share number
---@param slip neap.Slip
function Staggered:solve(dt, share, slip)
  self:find_divergence(dt)
  self.poisson(dt, share, self.speed)
  if self.bodies then self.bodies:tighten(dt, slip, self.speed) end
end

function Staggered:restore_pressure() self.kernels.add_pressure(self.state, { p_lead = -1 }) end

---Divergence that no step made must not go into the pressure.
---@param dt number
---@param share number
---@param kept? number The share of it that is left for the step.
function Staggered:clean(dt, share, kept)
  self.state.try_dt = dt
  self.state.p_change:set(0)
  if self.bodies then
    self.bodies:grip(0)
    self.wet_flux.take_out()
    self.bodies:hold(1, 1)
    self.wet_flux.put_back()
  end
  self:solve(dt, share, { left = Immersed.CLOSELY })
  self.kernels.clean(self.state, kept and { q_sign = 1 - kept })
  self.state.p_change:set(0)
  self.needs_cleaning = false
  if self.guess then self.guess:forget() end
end

---Finds the pressure that balances the force. Without it the first stages would stir a layered fluid at rest.
---@param dt number
---@param accelerate? function Writes the change in u over the step, as `u_edit`, in place of one fluid's.
---@param is_shown? boolean It is for the first row. A driven flow finds it again for its first step.
function Staggered:balance(dt, accelerate, is_shown)
  local state, change = self.state, self.scratch.faces
  accelerate = accelerate or self.kernels.accelerate
  accelerate(state, { u_edit = change })
  self.kernels.divergence(state, { u = change })
  pressure.add_inlets(self.flow, state.u_divergence, not is_shown and dt / 2 or nil)
  self.poisson(dt, is_shown and 1 or BALANCE_SHARE, self.speed)
  self.kernels.add_pressure(state, { p_lead = 1 })
  state.p_change:set(0)
  change:discard()
end

---So that the first row of a series has the fluid's weight and inertia.
---@param dt number
---@param accelerate? function
function Staggered:find_start_pressure(dt, accelerate)
  self.state.try_dt = dt
  self:update_viscosity()
  self:balance(dt, accelerate, true)
  self.kernels.give_pressure(self.state)
end

---@param dt number
---@return number weight Of a step's own pressure. It is under 1 if the step is far shorter than the last.
function Staggered:weight(dt) return self.last_dt and dt < self.last_dt / 2 and dt / self.last_dt or 1 end

---@param lead number The share of its last change by which the pressure is carried on.
function Staggered:lead_pressure(lead)
  self.kernels.add_pressure(self.state, { p_lead = lead })
  self.state.p_lead = 0
end

---@param t number
---@param dt number
---@param share number
function Staggered:prepare(t, dt, share)
  neap.defer(self.observed, self.observe)
  local is_short = self:weight(dt) < 1
  if is_short and self.flow.moving then
    self:lead_pressure(self.state.p_lead * (1 + 2 * self:weight(dt))) -- To the step's end.
    self.flow.moving:align(t, dt)
  end
  local kept = self.ramps:share(dt, self)
  if self.needs_cleaning or is_short or kept then self:clean(dt, share, kept) end
  self.state.try_dt = dt
  self:update_viscosity()
  if self.is_driven and not self.last_dt then self:balance(dt) end
end

---The faces beside a moving body settle over a whole step. So a short one finds a pressure and a load that are off, and
---those count only in proportion to its length.
---@param dt number
function Staggered:close_step(dt)
  local weight = self:weight(dt)
  self.state.p_lead, self.last_dt = dt / (dt + (self.last_dt or math.huge)), dt
  if not self.bodies then return end
  if weight < 1 then self:lead_pressure(weight - 1) end
  self.bodies:finish(dt, weight)
end

function Staggered:update_viscosity()
  if self.viscosity then self.viscosity:update() end
end

---@param written neap.Written
function Staggered:load(written)
  local state, kernels, edit = self.state, self.kernels, self.scratch.centres
  self.needs_cleaning = self.needs_cleaning or written.u
  if written.is_start then
    if self.bodies then self.bodies:begin() end
    kernels.stagger(state)
    self:clean(1, 1) -- The first step's length depends on the speed that this gives.
  elseif written.u then
    kernels.difference(state, { u_edit = edit })
    kernels.amend(state, { u_edit = edit })
    edit:discard()
  end
  if written.p then
    kernels.take_pressure(state)
    state.p_lead = 0
  end
end

---A velocity whose faces on a side keep what a kernel gives them. The rest of the boundary is the flow's.
---@return neap.Field
function Staggered:make_carrier()
  local flow, boundaries = self.flow, {}
  for _, side in ipairs(flow.sides) do
    boundaries[side.name] = {}
    for axis = 1, flow.grid.dim do
      local is_given = axis ~= side.axis and (side.kind == "wall" or side.kind == "inlet")
      boundaries[side.name][axis] = is_given and neap.dirichlet(function(c) return side.velocity(c)[axis] end)
        or neap.neumann(0)
    end
  end
  return flow.u:like { name = "u", faces = true, boundaries = boundaries }
end

---@return number In the units of the tolerance.
function Staggered:divergence_left()
  return math.sqrt(self.kernels.divergence_left(self.state)) * self.flow.width / self.speed
end

---@param c neap.Cell
---@return neap.Value
function Staggered:open(c) return self.has_obstacles and c.open or 1 end

---@param c neap.Cell
---@return neap.Value
function Staggered:nu(c) return self.viscosity and c.cell_viscosity or c.flow_viscosity end

---The rate at which an obstacle's wall slows the face.
---@param c neap.Cell
---@return neap.Value
function Staggered:drag(c)
  if not self.has_obstacles then return 0 end
  return c.wall_drag * (self.viscosity and c.cell_viscosity / c.flow_viscosity or 1)
end

---The pressure lags the velocity by half a step, so it is carried on by its last change.
---@param c neap.Cell
---@return neap.Value
function Staggered.present_pressure(c) return c.p + c.p_lead * c.p_change end

---A cubic through the four values round a point halfway between two.
---@param c neap.Cell
---@param name string
---@param is_walled? boolean c is a centre, and what lies beyond a closed face is another fluid's.
---@return neap.Value
local function midpoint(c, name, is_walled)
  return vec(c.dim, function(axis)
    local function far(step)
      return (is_walled and c:along(axis, step / 2).open[axis] or 1) * c:along(axis, 1.5 * step)[name][axis]
    end
    return (9 * (c:along(axis, -0.5)[name][axis] + c:along(axis, 0.5)[name][axis]) - (far(-1) + far(1))) / 16
  end)
end

---Two fluids slip past each other, and a cubic across that jump would overshoot. There the faces count by their mass.
---@param c neap.Cell
---@param geometry neap.Geometry
---@param cubic neap.Value
---@return neap.Value
local function beside_interface(c, geometry, cubic)
  local function jump(far) return where(geometry:is_solid(far), 0, neap.abs(far.phase - c.phase)) end
  return vec(c.dim, function(axis)
    local low, high = c:along(axis, -0.5), c:along(axis, 0.5)
    local share = low.density_ratio[axis] / (low.density_ratio[axis] + high.density_ratio[axis])
    local mean = low.u[axis] + share * (high.u[axis] - low.u[axis])
    return mean + (cubic[axis] - mean) / (1 + 1e3 * (jump(c:along(axis, -2)) + jump(c:along(axis, 2))))
  end)
end

---@return table<string, any>
function Staggered:make_kernels()
  local geometry, state, kernels = self.flow.geometry, self.state, {}
  local function divergence(c)
    return neap.divergence(c, function(at) return self:open(at) * at.u end)
  end
  local function centred(c)
    local u = midpoint(c, "u", self.has_obstacles)
    if self.has_two_densities then u = beside_interface(c, geometry, u) end
    return where(geometry:is_solid(c), 0, u)
  end
  local function corrected(c)
    local mobility = self:open(c) * (self.has_two_densities and c.density_ratio or 1)
    return c.u - c.q_sign * c.try_dt / c.flow_density * mobility * neap.gradient(c, "p_change")
  end
  local function change(c) -- The drag must not scale the force, or no pressure would balance that beside an obstacle.
    return self:open(c) * c.try_dt * (momentum.rate(c, self) - self:drag(c) * c.u / (1 + c.try_dt * self:drag(c)))
  end
  -- The flow's p is 0 in a solid, but a solid cell with an open face needs the level of the fluid beside it.
  local function given_p(c)
    if not self.has_obstacles then return c.p_centred end
    local sum, count = 0, 0
    for axis = 1, c.dim do
      for step = -1, 1, 2 do
        local beside = c:along(axis, step)
        local share = where(geometry:is_solid(beside), 0, c:along(axis, step / 2).open[axis])
        sum, count = sum + share * beside.p_centred, count + share
      end
    end
    return where(geometry:is_solid(c) & neap.eq(c.p_centred, 0), sum / neap.max(count, 1), c.p_centred)
  end
  for name, fn in pairs {
    divergence = function(c) return { u_divergence = c.flow_density / c.try_dt * divergence(c) } end,
    project = function(c) return { u = corrected(c), p = c.p + c.q_sign * c.p_change } end,
    clean = function(c) return { u = corrected(c) } end,
    accelerate = function(c) return { u_edit = change(c) } end,
    add_pressure = function(c) return { p = self.present_pressure(c) } end,
    observe = function(c)
      return { u_centred = centred(c), p_centred = where(geometry:is_solid(c), 0, self.present_pressure(c)) }
    end,
    give_pressure = function(c) return { p_centred = where(geometry:is_solid(c), 0, c.p) } end,
    stagger = function(c) return { u = self:open(c) * midpoint(c, "u_centred") } end,
    difference = function(c) return { u_edit = c.u_centred - centred(c) } end,
    amend = function(c) return { u = self:open(c) * (c.u + midpoint(c, "u_edit")) } end,
    take_pressure = function(c) return { p = given_p(c) } end,
  } do
    kernels[name] = state:kernel(name, fn)
  end
  kernels.divergence_left = state:mean("divergence_left", function(c) return divergence(c) ^ 2 end)
  return kernels
end

---@param flow neap.Flow
---@return boolean
local function is_driven(flow)
  for _, body in ipairs(flow.moving and flow.moving.list or {}) do
    if body.surface and neap.reads(flow, body.surface)[1] then return true end
  end
  for _, side in ipairs(flow.sides) do
    if type(side.value) == "function" then return true end
  end
  return (sides.count(flow.sides, "outlet") > 1 or flow.acceleration or flow.viscosity_at) and true or false
end

---@param flow neap.Flow
---@return boolean
local function reads_scalars(flow)
  local function terms(c) return vec(flow.acceleration and neap.total(flow.acceleration(c)) or 0, parts(flow, c, 0)) end
  local fields = reads(flow, flow.scalars[1] ~= nil and terms).field
  for _, scalar in ipairs(flow.scalars) do
    if fields[scalar.name] then return true end
  end
  return false
end

---@param flow neap.Flow
---@param options table
---@param density_ratio? neap.Field On faces, if the density varies.
---@param more? table Other fields and parameters for its state.
---@return neap.Staggered
return function(flow, options, density_ratio, more)
  local self = setmetatable({
    flow = flow,
    has_obstacles = flow.geometry.has_bodies,
    has_two_densities = density_ratio ~= nil,
    reads_scalars = reads_scalars(flow),
    is_upwind = not density_ratio and options.advection == "upwind",
    is_driven = is_driven(flow),
    speed = flow.speed,
    scratch = {
      centres = flow.u:like { name = "u", homogeneous = true },
      faces = flow.u:like { name = "u", homogeneous = true, faces = true },
    },
    observed = { flow.u, flow.p },
    sheets = false,
    needs_cleaning = false,
    ramps = InletRamps.new(flow),
    last_dt = false,
  }, Staggered)
  self.scratch.centres:discard()
  self.scratch.faces:discard()
  local own, no_slope = more or {}, { rest = neap.neumann(0) }
  own.density_ratio = density_ratio
  own.u, own.p = flow.u:like { name = "u", faces = true }, flow.p:like { name = "p" }
  own.p_change = flow.p:like { name = "p", homogeneous = true }
  own.u_divergence = flow.p:like { name = "divergence", boundaries = false }
  own.u_centred, own.p_centred, own.u_edit = flow.u, flow.p, flow.u
  own.p_lead, own.q_sign, own.try_dt, own.stage_weight, own.body_number, own.gauge = 0, 1, 0, 1, 0, 0
  outlets.add_parameters(flow, own)
  self.switches_upwind = upwind.add_parameters(flow, own) and self.is_upwind
  if flow.viscosity_at or flow.eddy_viscosity then
    own.cell_viscosity = flow.p:like { name = "viscosity", boundaries = no_slope }
  end
  self.keeps_corners = self.has_obstacles and not (self.reads_scalars or density_ratio)
  if self.has_obstacles then
    own.open = own.u:like { name = "open", boundaries = no_slope }
    own.wall_drag = own.u:like { name = "drag", boundaries = false }
    self.sheets = walls(flow, own.open, own.wall_drag, self.keeps_corners)
    own.parted = self.sheets and self.sheets.parted or nil
  end
  local _, state = flow:extend(own)
  self.state, self.viscosity = state, (flow.viscosity_at or flow.eddy_viscosity) and viscosity(flow, state)
  self.kernels = self:make_kernels()
  self.bodies = flow.moving and Immersed.new(flow, options, state)
  self.wet_flux = self.bodies and wet_flux(self.bodies, function(c) return self:open(c) end)
  local problem = { phi = own.p_change, b = own.u_divergence, open = own.open, coefficient = density_ratio }
  local poisson, chambers, solve = pressure.solver(flow, options, problem)
  self.poisson, self.chambers, self.tolerance = poisson, chambers, options.tol or pressure.TOLERANCE
  self.guess = not (options.sweeps or flow.moving) and guess(own.p_change, solve)
  self.divergence, self.correct = self.kernels.divergence:bind(state), self.kernels.project:bind(state)
  self.take_back = self.kernels.project:bind(state, { q_sign = -1 })
  self.observe = function() self.kernels.observe(state) end
  return self
end
