-- Particles that a velocity carries: a set of points that moves with each step of its model. docs/particles.md
-- describes them, and motion.lua is the method.
local Domain = require "neap.numerics.particles.domain"
local Walls = require "neap.numerics.particles.walls"
local carrier = require "neap.numerics.particles.carrier"
local errors = require "neap.errors"
local members = require "neap.language.sets.members"
local motion = require "neap.numerics.particles.motion"
local neap = require "neap"
local placing = require "neap.numerics.particles.placing"
local read_rules = require "neap.numerics.particles.rules"

local check = neap.check

local KEYS = check.words [[
  at count from to region velocity response_time gravity density_ratio obstacles exits fields after_move deflector
  left right bottom top back front rest
]]
-- The cells that a particle may cross along an axis in one substep.
local MOST_CELLS, MOST_CELLS_AMONG_WALLS = 1, 0.5
local MOST_SUBSTEPS = 10000
local COARSEST_POSITION = 1e-3 -- Of a cell.

---@class neap.ParticleMover
---@field set neap.State
---@field work neap.State The set, with the names that only the method uses.
---@field rules neap.ParticleRules
---@field carrier neap.ParticleCarrier
---@field now integer Which of the carrier's copies is the newer.
---@field fluid_rate number The most cells that it crosses in unit time.
---@field kernels table<string, any>
---@field check_places function
---@field knows_obstacles boolean It has been told of some, or that there are none.
---@field place neap.Place?
---@field after_move? neap.Stencil
---@field deflect? fun()
---@field moved_in? integer The step. Nil until the model has started.
---@field edits? integer Of the positions, when the method last wrote them.
local Mover = { __neap = true }
Mover.__index = Mover

---@param self neap.ParticleMover
---@param more? table
---@return table
local function with_carrier(self, more)
  local call, copies = more or {}, self.carrier.copies
  call.particle_carrier, call.particle_old_carrier = copies[self.now], copies[3 - self.now]
  return call
end

---Takes up positions that something else has written.
function Mover:settle()
  self.check_places()
  self.kernels.settle(self.work, with_carrier(self))
  self.edits = self.set.position.edits
end

---Once the model's start values are final.
function Mover:start()
  if self.rules.walls then self.rules.walls:refresh() end
  self.fluid_rate, self.moved_in = self.carrier.take(self.carrier.copies[self.now]), 0
  self:settle()
  if self.kernels.start_velocity then self.kernels.start_velocity(self.work) end
end

---@param dt number
---@param rate number The fluid's.
---@return integer
function Mover:count_substeps(dt, rate)
  if self.rules.response_time then
    local most = self.kernels.own_rates(self.work)
    if most.minus_least >= 0 then
      local message = "step %d: a particle's response_time and density_ratio must be positive, and one is %g"
      neap.fail(message, self.set.step, 0 - most.minus_least)
    end
    rate = math.max(rate, most.coasting) + most.falling
  end
  local count = math.ceil(dt * rate / ((self.rules.walls or self.deflect) and MOST_CELLS_AMONG_WALLS or MOST_CELLS))
  if count > MOST_SUBSTEPS then
    neap.fail("step %d: particles could cross %.3g cells in one step; shorten dt", self.set.step, dt * rate)
  end
  return math.max(count, 1) --[[@as integer]]
end

---Moves the particles through the model's present step, unless they have moved in it.
function Mover:move()
  local set, run, walls = self.set, self.set.grid.run, self.rules.walls
  if not run.step_to then neap.refuse "particles move only within a step" end
  if self.moved_in == set.step then return end
  local has_new_walls = walls and walls:refresh()
  if has_new_walls or self.edits ~= set.position.edits then self:settle() end

  local dt, old_rate = set.dt, self.fluid_rate
  neap.set_time(run.step_to)
  self.now = 3 - self.now
  self.fluid_rate = self.carrier.take(self.carrier.copies[self.now])
  local count = self:count_substeps(dt, math.max(old_rate, self.fluid_rate))
  for n = 1, count do
    local call = with_carrier(self, { particle_dt = dt / count, particle_share = n / count })
    self.kernels[n < count and "substep" or "step"](self.work, call)
    if self.deflect then self.deflect() end
  end
  self.edits, self.moved_in = set.position.edits, set.step
  if self.after_move then self.after_move(set) end
  if self.edits ~= set.position.edits then self:settle() end
end

---Small moves would be lost from a position in f32, so it is f64 on any device that has that.
---@param grid neap.Grid
---@return neap.FieldType
local function position_type(grid)
  if grid.run.runtime:describe().has_f64 then return neap.vector { precision = "f64" } end
  local furthest = neap.max((neap.abs(neap.vec(grid.origin)) + grid.size) / grid.spacing)
  if furthest * neap.rounding.f32 > COARSEST_POSITION then
    neap.refuse("particles on a grid %.3g cells from the origin need f64, which this device lacks", furthest)
  end
  return neap.vector { precision = "f32" }
end

---@param spec table
---@param stored neap.FieldType
---@return table<string, any>
local function own_fields(spec, stored)
  local given = spec.fields or {}
  check.that(type(given) == "table" and not given[1], "fields", "a table of start values by name", given)
  local own = { has_left = neap.mask, particle_velocity = stored } ---@type table<string, any>
  for name, value in pairs(given) do
    if name ~= "particle_velocity" then
      if own[name] then neap.refuse("particles use the name '%s' themselves; call yours something else", name) end
      own[name] = value
    elseif spec.response_time then
      own[name] = { type = stored, start = value } --[[@as any]]
    else
      neap.refuse "a tracer has the fluid's velocity; give a `response_time` to start it with another"
    end
  end
  return own
end

---@param self neap.ParticleMover
---@param spec table
local function define_kernels(self, spec)
  local work, rules, kernels = self.work, self.rules, self.kernels
  local unchecked = { check_rounding = false }
  kernels.step = work:kernel("move_particles", function(c) return motion.step(rules, c, false) end, unchecked)
  kernels.substep = work:kernel("move_particles", function(c) return motion.step(rules, c, true) end, unchecked)
  kernels.settle = work:kernel("settle_particles", function(c) return motion.settle(rules, c) end, unchecked)
  kernels.own_rates = work:max("particle_rates", function(c) return motion.own_rates(rules, c) end)
  if rules.response_time and not (spec.fields or {}).particle_velocity then
    local function with_fluid(c) return { particle_velocity = c.particle_fluid_velocity } end
    kernels.start_velocity = work:kernel("start_particles", with_fluid, unchecked)
  end
  if spec.deflector then
    check.that(check.is_callable(spec.deflector), "deflector", "a function of the set", spec.deflector)
    self.deflect = spec.deflector(self.set)
  end
  if spec.after_move then
    check.that(type(spec.after_move) == "function", "after_move", "a function of the particle", spec.after_move)
    self.after_move = self.set:kernel("after_move", spec.after_move)
  end
end

---@param on neap.State|neap.Grid
---@param spec table
---@return neap.State
return function(on, spec)
  local state = members.state_of(on, "neap.particles")
  check.keys(spec, KEYS, "neap.particles")
  local grid, stored, hidden = state.grid, position_type(state.grid), { particle_dt = 0, particle_share = 1 }
  local domain = Domain.new(grid, spec, hidden)
  local rules = read_rules(spec, grid.dim, hidden)
  rules.domain, rules.walls = domain, Walls.new(domain, spec.obstacles, spec.exits, hidden)
  local self = setmetatable({ rules = rules, kernels = {}, now = 1, fluid_rate = 0, place = errors.caller() }, Mover)
  self.knows_obstacles = spec.obstacles ~= nil
  self.carrier = carrier(state, spec.velocity or "u", rules.walls ~= false)
  hidden.particle_carrier, hidden.particle_old_carrier = table.unpack(self.carrier.copies)
  hidden.particle_fluid_velocity = rules.response_time and stored or nil

  local points = neap.points(state, placing.places(state, spec), { position = stored })
  if placing.is_scattered(spec) then placing.scatter(state, points, spec.region, rules, hidden) end
  self.set = neap.state(points, own_fields(spec, stored))
  self.set._scope.mover, self.work = self, neap.state(self.set, hidden)
  self.check_places = placing.checker(self.work, rules)
  self.check_places()
  define_kernels(self, spec)
  table.insert(grid.run.movers, self)
  return self.set
end
