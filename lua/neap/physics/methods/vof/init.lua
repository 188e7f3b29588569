-- The projection method for two fluids, by geometric volume of fluid (Tryggvason, Scardovelli and Zaleski 2011):
--   f_t + u . grad f = 0,   rho (u_t + u . grad u) = -grad p + div(2 mu D) + rho g + sigma kappa grad f,   div u = 0.
-- It is a leapfrog, in which f lies half a step behind u. A step from t:
--   1. u carries f, and momentum with its mass, from t - dt / 2 to t + dt / 2;
--   2. there f gives the density, the viscosity and the curvature;
--   3. the forces and the last pressure accelerate u;
--   4. div(grad q / rho) = div u / dt;   u <- u - dt grad q / rho;   p <- p + q.
-- What 1 carries is u - lead, the velocity at the places that f has reached. The lead is half a step of the last
-- advection. Without it a vortex would lose the square of its turn in each step.
local advection = require "neap.physics.methods.vof.advection"
local contact_of = require "neap.physics.methods.vof.contact"
local force = require "neap.physics.methods.vof.force"
local forces = require "neap.physics.methods.projection.forces"
local interface = require "neap.physics.methods.vof.interface"
local momentum = require "neap.physics.methods.vof.momentum"
local neap = require "neap"
local pace = require "neap.physics.methods.vof.pace"
local pressure = require "neap.physics.methods.pressure"
local problems = require "neap.physics.methods.stokes.problem"
local staggered = require "neap.physics.methods.projection.staggered"
local viscous = require "neap.physics.methods.vof.viscous"

local where = neap.where

local SHORT, LONG = 0.8, 1.3 -- Of the last step.

---@class neap.Vof
---@field flow neap.Flow
---@field fields neap.Staggered
---@field state neap.State That of `fields`, whose `phase` is the method's own f.
---@field carrier neap.Field The velocity of the last projection.
---@field advection neap.Advection
---@field viscosity neap.VofViscosity
---@field pace neap.VofPace
---@field kernels table<string, any>
---@field find_interface fun(cells: number)
---@field lag number How far f is behind the flow's time.
---@field observe function
---@field predict? fun(lead: number) These two serve a force that reads u.
---@field find_force? function
local Vof = {}
Vof.__index = Vof

---@param t number
---@param dt number
function Vof:step(t, dt)
  local fields, viscosity = self.fields, self.viscosity
  self:prepare(dt)
  neap.defer(fields.observed, fields.observe)
  viscosity:begin()
  if self.predict then self.predict(dt / (2 * (fields.last_dt or math.huge))) end
  self:drift(self.lag + dt / 2, dt)
  neap.set_time(t + dt / 2)
  if self.find_force then self.find_force() end
  if not fields.last_dt then fields:balance(dt, viscosity.kernels.first_change) end
  viscosity:step(t, dt, self.pace:share(dt), function() self.pace.limits:prefetch() end)
  fields.last_dt = dt
  self:keep_carrier()
  neap.defer({ self.flow.phase }, self.observe)
end

---Before a step that is cut short, f first catches up, and before the next it falls back. Or the pressure would answer
---to more or less advection than the step's own.
---@param dt number
function Vof:prepare(dt)
  local kept = self.fields.ramps:share(dt, self.fields)
  local is_uneven = dt < SHORT * 2 * self.lag or self.lag > 0 and dt > LONG * 2 * self.lag
  if self.fields.needs_cleaning then self:clean(dt) end
  if is_uneven then self:drift(self.lag - dt / 2, dt) end
  if is_uneven or kept then self:clean(dt, kept) end
  self.state.try_dt = dt
end

---@param dt number
---@param kept? number
function Vof:clean(dt, kept)
  self.fields:clean(dt, self.pace:share(dt), kept)
  self:keep_carrier()
end

---Carries f until it is half a step from u.
---@param time number
---@param dt number
function Vof:drift(time, dt)
  local state, crossing = self.state, self.pace:crossing()
  self.kernels.take_lead(state)
  self.advection:advance(time, crossing)
  self.lag, state.lead_share = dt / 2, dt / (2 * time)
  self.kernels.give_lead(state)
  self:follow_phase(math.abs(time) * crossing)
end

---@param cells number The most that it has moved.
function Vof:follow_phase(cells)
  self.kernels.properties(self.state)
  self.find_interface(cells)
end

function Vof:keep_carrier()
  if self.carrier ~= self.state.u then self.carrier:set(self.state.u) end
end

---@param written neap.Written
function Vof:load(written)
  local state = self.state
  if written.phase then
    self.kernels.take_phase(state)
    if written.is_start then self.flow.phase:set(state.phase) end
    self.advection:move(state.phase, -self.lag, self.lag > 0 and self.pace:crossing() or 0)
    self:follow_phase(math.huge)
  end
  self.fields:load(written)
  self:keep_carrier()
  if written.is_start then self:find_start_pressure() end
end

function Vof:find_start_pressure()
  local state, dt = self.state, self.pace:choose()
  state.try_dt = dt
  if self.predict then self.predict(0) end
  if self.find_force then self.find_force() end
  self.fields:find_start_pressure(dt, self.viscosity.kernels.first_change)
end

---Beside the interface the advection of a face is a jump, which must not be extrapolated.
---@param c neap.Cell On a face.
---@param fields neap.Staggered
---@return neap.Value
local function smoothness(c, fields)
  local least, most = c.phase, c.phase
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      local beside = c:along(axis, step)
      local f = where(neap.gt(fields:open(beside), 0), beside.phase, c.phase)
      least, most = neap.min(least, f), neap.max(most, f)
    end
  end
  local lighter = neap.min(c.density_1, c.density_2)
  return lighter / (lighter + (most - least) * neap.abs(c.density_1 - c.density_2))
end

---@return table<string, any>
function Vof:make_kernels()
  local flow, state, kernels = self.flow, self.state, {}
  for name, fn in pairs {
    take_lead = function(c) return { carried = c.u - c.lead } end,
    give_lead = function(c)
      local lead = c.lead_share * smoothness(c, self.fields) * (c.carried - (c.u - c.lead))
      return { lead = lead, u = c.carried + lead }
    end,
    properties = function(c)
      local ratio = 1 / momentum.face_density(c, flow.geometry)
      return { density_ratio = ratio, cell_viscosity = momentum.viscosity(c, flow.geometry) }
    end,
    take_phase = function(c)
      return { phase = where(flow.geometry:is_solid(c), 0, neap.clamp(c.given_phase, 0, 1)) }
    end,
  } do
    kernels[name] = state:kernel(name, fn)
  end
  return kernels
end

---@param flow neap.Flow
---@param options table
---@param contact neap.Contact
---@return neap.Staggered
local function make_fields(flow, options, contact)
  local own, mirror = { lead_share = 0, given_phase = flow.phase }, { rest = neap.neumann(0) } ---@type table, table
  own.phase, own.carried = flow.phase:like { name = "phase" }, flow.u:like { name = "u", faces = true }
  own.lead = own.carried:like { name = "lead", boundaries = false }
  own.cell_viscosity = flow.p:like { name = "viscosity", boundaries = mirror }
  interface.add_fields(flow, own)
  force.add_fields(flow, own)
  momentum.add_parameters(flow, own)
  neap.check.merge(own, contact.names)
  return staggered(flow, options, own.lead:like { name = "density_ratio" }, own)
end

---A side that is a function changes u's faces with the time, and then what carries needs a field of its own.
---@param fields neap.Staggered
---@return neap.Field
local function carrier_of(fields)
  for _, side in ipairs(fields.flow.sides) do
    if type(side.value) == "function" then return fields:make_carrier() end
  end
  return fields.state.u
end

---@param flow neap.Flow
---@param defaults table
---@return neap.Solver
return function(flow, defaults)
  local cfl = { 0.4, help = "the most cells that fluid crosses along an axis in a step" }
  local options = pressure.options({ cfl = cfl, viscous = problems.option() }, defaults, "projection")
  neap.check.that(options.cfl <= 0.5, "cfl", "at most 0.5 for two fluids", options.cfl)
  local contact = contact_of(flow)
  local fields = make_fields(flow, options, contact)
  local state, carrier = fields.state, carrier_of(fields)
  local self = setmetatable({ flow = flow, fields = fields, state = state, carrier = carrier, lag = 0 }, Vof)
  self.advection, self.viscosity = advection(fields, carrier, contact), viscous(fields, options)
  self.pace, self.kernels = pace(fields, self.viscosity, options), self:make_kernels()
  self.find_interface = interface.finder(state, contact)
  self.predict, self.find_force = force.stages(flow, state)
  function self.observe()
    flow.phase:set(state.phase)
    self.advection:move(flow.phase, self.lag, self.pace:crossing())
  end
  local on_body = forces(flow, fields, momentum.on_bodies(fields))
  return {
    load = function(written) self:load(written) end,
    dt = function() return self.pace:choose() end,
    fixed_step = options.dt ~= nil,
    prepare = flow.scalars[1] and function(dt) self:prepare(dt) end or nil,
    step = function(t, dt) self:step(t, dt) end,
    faces = { u = carrier },
    force = on_body,
    torque = on_body,
    results = function() return { divergence = fields:divergence_left() } end,
    two_fluids = true,
    remedy = options.dt and "lower dt, or leave it out" or "lower cfl",
  }
end
