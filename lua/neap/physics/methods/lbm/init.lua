-- Lattice Boltzmann (Kruger et al. 2017). One pass pulls each population from behind, collides, and stores:
--   f_i(x, t + dt) = collide(f(x - c_i dt, t))_i,   viscosity = (tau - 1/2) dx^2 / (3 dt).
-- u and p are computed from the populations only when something asks for them.
local Lattice = require "neap.physics.methods.lbm.lattice"
local collisions = require "neap.physics.methods.lbm.collisions"
local guards = require "neap.physics.methods.lbm.guards"
local links = require "neap.physics.methods.lbm.links"
local neap = require "neap"
local sound = require "neap.physics.methods.lbm.sound"
local units = require "neap.physics.methods.lbm.units"

local check, where = neap.check, neap.where

---@class neap.Lbm
---@field flow neap.Flow
---@field lattice neap.Lattice
---@field links table Those that bodies cut.
---@field collision neap.Collision
---@field units neap.LatticeUnits
---@field kind neap.Kind
---@field storage string
---@field is_compressible boolean
---@field interpolates boolean
---@field has_eddies boolean
---@field has_cuts boolean Some link meets a wall or an obstacle.
local Lbm = neap.class "lattice Boltzmann method"

-- Added to the first density. Ahead of a wave in fluid at rest, f32 would otherwise fill with subnormal numbers,
-- which are very slow.
local FLOOR = { f64 = 0, f32 = 2 ^ -26, f16 = 0 }

---@param defaults table The model's.
---@param dim integer
---@return table
local function read_options(defaults, dim)
  local specs = {
    collision = { "trt", type = "string", help = "bgk, trt, regularized, or a Lua file with your own" },
    equilibrium = { "incompressible", choices = { "incompressible", "standard" } },
    lattice = { dim == 2 and "D2Q9" or "D3Q19", choices = dim == 2 and { "D2Q9" } or { "D3Q19", "D3Q27" } },
    smagorinsky = { 0, help = "the constant of the eddy viscosity; 0.1 is usual" },
    bounce = { "interpolated", choices = { "interpolated", "halfway" }, help = "at obstacles" },
    lattice_speed = { type = "number", help = "the flow's speed in cells a step; chosen if not given" },
    storage = { neap.precision(), choices = { "f64", "f32", "f16" }, help = "of the populations" },
  }
  check.keys(defaults, check.names(specs), "lbm")
  for name, value in pairs(defaults) do
    local is_own_collision = name == "collision" and type(value) ~= "string"
    specs[name][1] = not is_own_collision and value or nil
    if specs[name].choices then check.choice(value, specs[name].choices, name) end
  end
  local options = neap.options(specs)
  check.that(options.smagorinsky >= 0, "smagorinsky", "at least 0", options.smagorinsky)
  return options
end

---@param excess neap.Value
---@return neap.Value
function Lbm:inertia(excess)
  if self.is_compressible then return 1 + excess end
  return 1
end

---The flow's force, as the speed that it adds in a step.
---@param c neap.Cell
---@return neap.Value
function Lbm:kick(c)
  if not self.flow.acceleration then return 0 end
  return c.dt ^ 2 / c.dx * self.flow.acceleration(c)
end

---The populations that stream into a cell, and their moments.
---@param c neap.Cell
---@return { f: neap.Value, excess: neap.Value, inertia: neap.Value, u: neap.Value }
function Lbm:arriving(c)
  local f = links.pull(self, c)
  local excess, momentum = self.lattice:moments(f)
  local inertia = self:inertia(excess)
  return { f = f, excess = excess, inertia = inertia, u = momentum / inertia + self:kick(c) / 2 }
end

---@param c neap.Cell
---@return neap.Value
function Lbm:collide(c)
  local lattice, arriving = self.lattice, self:arriving(c)
  local f, excess, inertia, u = arriving.f, arriving.excess, arriving.inertia, arriving.u
  -- Half the force before the collision and half after gives Guo's scheme, for any collision.
  local half = 0
  if self.flow.acceleration then half = lattice:source(inertia * self:kick(c) / 2, u) end
  local cell = { lattice = lattice, f = f + half, omega = c.omega, density = 1 + excess, u = u }
  function cell.equilibrium(even, odd)
    if even == nil then return lattice:equilibrium(excess, inertia, u, 1, 1) end
    return lattice:equilibrium(excess, inertia, u, even, odd)
  end
  if self.has_eddies then cell.omega = collisions.smagorinsky_rate(cell, c.smagorinsky) end
  local after = self.collision.collide(cell)
  check.that(
    neap.is_vector(after) and #after == lattice.count,
    "what a collision returns",
    "a population for each direction",
    after
  )
  return neap.vec(after) + half
end

---The density less 1, and the velocity, in lattice units. The stored populations hold half a step's force too much.
---@param c neap.Cell
---@return neap.Value excess
---@return neap.Value u
function Lbm:fluid(c)
  local excess, momentum = self.lattice:moments(c.f)
  local is_solid = links.is_solid(self, c)
  return where(is_solid, 0, excess), where(is_solid, 0, momentum / self:inertia(excess) - self:kick(c) / 2)
end

---The equilibrium of the flow's u and p.
---@param c neap.Cell
---@return neap.Value
function Lbm:wanted(c)
  local excess = (c.p - c.ambient) / c.pressure_unit
  return self.lattice:equilibrium(excess, self:inertia(excess), c.dt / c.dx * c.u, 1, 1)
end

---The first populations also carry the viscous stress, or the flow would start with an error of first order.
---@param c neap.Cell
---@return neap.Value
function Lbm:first(c)
  local function slope(axis) return (c:along(axis, 1).u - c:along(axis, -1).u) * (c.dt / (2 * c.dx)) end
  local stress = {}
  for a = 1, c.dim do
    stress[a] = (1 - 1 / c.omega) / 3 * (slope(a) + neap.vec(c.dim, function(b) return slope(b)[a] end))
  end
  local f = self:wanted(c) + self.lattice:from_stress(stress)
  if self.flow.acceleration then f = f + self.lattice:source(self:kick(c) / 2, c.dt / c.dx * c.u) end
  return where(links.is_solid(self, c), 0, f)
end

---@param kind neap.Kind
---@return table<string, function>
function Lbm:kernels(kind)
  return {
    collide = kind:kernel("collide", function(c) return { f = self:collide(c) } end),
    start = kind:kernel("populate", function(c) return { f = self:first(c) } end),
    mark = kind:kernel("mark_cuts", function(c) return { marked = links.mark(self, c) } end),
    amend = kind:kernel("amend", function(c)
      local excess, u = self:fluid(c)
      return { f = c.f + (self:wanted(c) - self.lattice:equilibrium(excess, self:inertia(excess), u, 1, 1)) }
    end),
    observe = kind:kernel("observe", function(c)
      local excess, u = self:fluid(c)
      return {
        u = c.dx / c.dt * u,
        p = where(links.is_solid(self, c), 0, c.ambient + c.pressure_unit * (excess - c.level)),
      }
    end),
    totals = kind:sum(
      "mass",
      function(c) return { excess = (self:fluid(c)), cells = where(links.is_solid(self, c), 0, 1) } end
    ),
    mean_pressure = kind:mean("mean_pressure", function(c) return c.p end),
    exchange = kind:sum("force", function(c) return links.exchange(self, c) end),
  }
end

---@param options table
---@return neap.State
---@return table<string, function> kernels
function Lbm:make_state(options)
  local flow, dx, f = self.flow, self.flow.grid.dx, links.boundaries(self)
  f.type = neap.components(self.lattice.count) { precision = options.storage }
  local values = {
    f = f,
    marked = self.has_cuts and neap.mask or nil,
    omega = 1 / self.units.tau,
    smagorinsky = options.smagorinsky,
    level = 0,
    ambient = 0,
    swell = 0,
    body = 0,
    pressure_unit = flow.density * (dx / self.units.dt) ^ 2 / 3,
  }
  for name, field in pairs(self.links.names) do
    values[name] = field
  end
  local kernels
  local state = neap.state(flow.state, values, function(kind)
    self.kind, kernels = kind, self:kernels(kind)
  end)
  return state, kernels
end

---@param flow neap.Flow
---@param options table
---@param defaults table
---@return neap.Lbm
local function configure(flow, options, defaults)
  local collision = neap.plugin(options.collision or defaults.collision, collisions.known, "collision")
  if type(collision) == "function" then collision = { collide = collision } end
  check.that(
    type(collision) == "table" and type(collision.collide) == "function",
    "a collision",
    "a function of the cell",
    collision
  )
  local self = setmetatable({
    flow = flow,
    lattice = Lattice.new(options.lattice),
    collision = collision,
    storage = options.storage,
    has_cuts = flow.geometry.has_bodies,
    is_compressible = options.equilibrium == "standard",
    interpolates = options.bounce == "interpolated",
    has_eddies = options.smagorinsky > 0,
  }, Lbm)
  for _, side in ipairs(flow.sides) do
    self.has_cuts = self.has_cuts or side.kind == "wall" or side.kind == "inlet"
  end
  self.links = flow.geometry:links(self.lattice.directions)
  self.units = units.choose(flow, options.lattice_speed, self.is_compressible)
  guards.check_walls(self)
  return self
end

---@param flow neap.Flow
---@param defaults table
---@return neap.Solver
return function(flow, defaults)
  local options = read_options(defaults, flow.grid.dim)
  local self = configure(flow, options, defaults)
  local state, kernels = self:make_state(options)
  if self.has_cuts then kernels.mark(state) end

  -- Interpolation at obstacles leaks a little mass. With no outlet to fix the pressure, its mean is held still.
  local drifts = flow.geometry.has_bodies and self.interpolates
  for _, side in ipairs(flow.sides) do
    drifts = drifts and side.kind ~= "outlet"
  end
  local observed = { flow.u, flow.p }
  local function observe()
    local totals = drifts and kernels.totals(state)
    state.level = totals and totals.excess / totals.cells or 0
    kernels.observe(state)
  end

  -- The populations follow u and p at the start, and whenever something else has written those.
  local function follow()
    local followed = state.vars.followed
    if followed == flow.u.edits + flow.p.edits then return end
    -- Only differences in pressure matter, so the lattice density starts near 1 whatever the gauge.
    if not followed then state.ambient = kernels.mean_pressure(state) - FLOOR[options.storage] * state.pressure_unit end
    kernels[followed and "amend" or "start"](state)
    neap.defer(observed, observe)
    if not followed then state.f:like():discard() end -- Claims the second slabs now, not in the first step.
    state.vars.followed = flow.u.edits + flow.p.edits
  end

  local listen = sound(self, state)
  return {
    dt = self.units.dt,
    fixed_step = true,
    precision = options.storage,
    remedy = guards.remedy,
    results = { tau = self.units.tau, mach = self.units.mach },
    notes = {
      ("Lattice Boltzmann, %s %s: tau = %.5g, Mach number %.3g, dt = %.4g"):format(
        options.lattice,
        options.collision or "",
        self.units.tau,
        self.units.mach,
        self.units.dt
      ),
    },
    start = follow,
    step = function(t, dt)
      follow()
      if listen then listen() end
      neap.defer(observed, observe)
      neap.set_time(t + dt)
      kernels.collide(state)
    end,
    force = function(body)
      follow()
      return flow.density
        * flow.grid.dx ^ (flow.grid.dim + 1)
        / self.units.dt ^ 2
        * kernels.exchange(state, { body = body.number, region = body.region })
    end,
    limits = guards.limits(self, state, follow),
  }
end
