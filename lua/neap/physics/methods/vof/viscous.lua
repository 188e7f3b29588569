-- Accelerates two fluids by their forces and viscosity, and projects them. Where viscosity is too stiff for one Euler
-- step it takes several, and the pressure gains -mu div u, with the lesser mu, as a stiff drop could swell freely
-- (Guermond and Salgado 2011). Where that would cost more than a solve, the step is backward Euler's:
--   u = u* + dt rate(u, p), with div u = 0.
local horizon_of = require "neap.physics.methods.stokes.horizon"
local momentum = require "neap.physics.methods.vof.momentum"
local neap = require "neap"
local problems = require "neap.physics.methods.stokes.problem"
local solver = require "neap.physics.methods.stokes.solve"

local vec = neap.vec

local STABLE = 0.9 -- Of the explicit limit.
local MOST_PARTS = 200
local MOST_SPREAD = 0.005 -- Of nu dt / width^2 in those, as the pressure follows them late.
local PART_COST, SOLVE_COST = 0.035, 10 -- In steps with no viscosity.
local SOLVE_CHANGE, SOLVE_SPEED = 1e-2, 1e-6 -- Of each, that a solve may leave.
local MOST_STARTS = 10 -- At a great contrast a solve can stall on a few slow modes, and a deeper start frees it.
local MOST_CONTRAST = 2e6 -- Beyond this it may stall for good.
-- Errors of a step, over the greatest root mean square speed so far: from the lag of viscosity, and in a wave.
local LAG, STEADY_LAG, WAVE = 1e-4, 3e-3, 0.05
local SAFETY = 0.9

---@class neap.VofViscosity
---@field fields neap.Staggered
---@field state neap.State
---@field kernels table<string, any>
---@field mode string The option `viscous`.
---@field explicit number The longest Euler step.
---@field slack number Times the pressure's tolerance.
---@field horizon fun(): number, boolean
---@field waves number The longest step that is stable with explicit viscosity,
---@field is_watching boolean and whether the steps' errors matter.
---@field solve neap.StokesSolve|false Made when first used.
---@field has_slope boolean The last step was watched.
---@field fastest number The greatest root mean square speed so far.
---@field accurate { lag: number, wave: number } The steps that the last errors allow.
local Viscosity = {}
Viscosity.__index = Viscosity

---@param t number
---@param dt number
---@param share number Of the pressure's tolerance.
---@param look_ahead function Queues measures of the new u.
function Viscosity:step(t, dt, share, look_ahead)
  if self.is_watching and self:is_implicit(dt) then
    self:implicit_step(t, dt)
  else
    self:explicit_step(dt)
    neap.set_time(t + dt)
    self.fields:project(dt, self.slack * share, look_ahead)
    if self:parts(dt) > 1 then self.kernels.rotate(self.state) end
  end
  if self.is_watching then self:judge(dt) end
  self.has_slope = self.is_watching
end

---@param dt number
function Viscosity:explicit_step(dt)
  local state, kernels, parts = self.state, self.kernels, self:parts(dt)
  if parts == 1 then return kernels.accelerate(state) end
  state.try_dt = dt / parts
  kernels.accelerate_first(state)
  for _ = 2, parts do
    kernels.accelerate_again(state)
  end
  state.try_dt = dt
  state.push:discard()
end

---@param t number
---@param dt number
function Viscosity:implicit_step(t, dt)
  local state, fields = self.state, self.fields
  self.solve = self.solve or solver(problems.new(fields, self:terms()), state)
  self.kernels.find_push(state)
  self.kernels.guess(state)
  neap.set_time(t + dt)
  self.solve:prepare(dt)
  local speed = math.max(self.fastest, 1e-3 * fields.speed)
  for start = 1, MOST_STARTS do
    if self.solve:run(SOLVE_CHANGE, SOLVE_SPEED * speed, speed) then break end
    if start == MOST_STARTS then
      local message = "at t = %.4g the viscous solve does not converge, with viscosities in the ratio %.2g; %s"
      local contrast = self.solve.problem.contrast
      local remedy = contrast > MOST_CONTRAST and "make the thin fluid thicker, for a ratio of 1e6"
      neap.fail(message, t, contrast, remedy or "set a shorter dt, or viscous=explicit")
    end
    self.solve.mixer:deepen()
  end
  self.solve:finish()
  state.push:discard()
  state.stokes_base:discard()
  state.try_dt = dt
end

---@param dt number
---@return integer
function Viscosity:parts(dt) return math.max(1, math.ceil(dt / self.explicit * (1 - 1e-9))) end

---@param dt number
---@return boolean
function Viscosity:is_implicit(dt)
  if self.mode ~= "auto" then return self.mode == "implicit" end
  return dt > math.min(self:longest_explicit(), self.waves)
end

---@return number
function Viscosity:longest_explicit()
  local flow = self.fields.flow
  return math.max(self.explicit, math.min(MOST_PARTS * self.explicit, MOST_SPREAD * flow.width ^ 2 / flow.viscosity))
end

---Prepares for a step that is given.
---@param dt number
---@param waves number
---@return boolean is_implicit
function Viscosity:fix(dt, waves)
  self.waves = waves
  self.is_watching = self:is_implicit(dt)
  return self.is_watching
end

---@param waves number The longest step if viscosity did not slow the waves,
---@param slowed number and as it does.
---@return number dt
function Viscosity:choose(waves, slowed)
  local explicit, shortest = math.min(waves, self:longest_explicit()), math.min(waves, self.explicit)
  local paying = self.mode == "implicit" and 0 or explicit * SOLVE_COST / (1 + PART_COST * self:parts(explicit))
  local may_pay, horizon, may_change = self.mode ~= "explicit" and slowed > paying, self.horizon()
  local may_lag = may_change and explicit > shortest -- The parts of a step all see the forces of its middle.
  self.waves, self.is_watching = waves, may_pay or may_lag
  if not (self.is_watching and self.has_slope) then return may_lag and shortest or explicit end
  local dt = math.max(shortest, math.min(slowed, horizon, self.accurate.lag, math.max(self.accurate.wave, waves)))
  if may_pay and dt > paying then return dt end
  return may_lag and math.min(dt, explicit) or explicit
end

---Before u is carried.
function Viscosity:begin()
  if not self.is_watching then return end
  if not self.has_slope then self.kernels.no_slope(self.state) end
  self.kernels.remember(self.state)
end

---With z = nu k^2 dt for the change's own wavenumber, backward Euler misses z / (2 (1 + z)^2) of that change. Nor can
---it miss more than its second difference in time, damped likewise. A miss counts for less the sooner it fades.
---@param dt number
function Viscosity:judge(dt)
  local found = self.kernels.changes(self.state)
  local change, bend = math.sqrt(found.change / found.mass), math.sqrt(found.bend / found.mass)
  local z = change > 0 and dt * found.strain / found.change or 0
  self.fastest = math.max(self.fastest, math.sqrt(found.energy / found.mass))
  local function longest(error, allowed) return error > 0 and dt * SAFETY * math.sqrt(allowed / error) or math.huge end
  local lag = math.min(z / (1 + z) * change, bend) / (2 * (1 + z) ^ 2)
  self.accurate.lag = longest(lag, (self.fields.flow.is_steady and STEADY_LAG or LAG) * self.fastest)
  self.accurate.wave = longest(bend, WAVE * self.fastest)
  self.kernels.find_slope(self.state)
end

---@param c neap.Cell On a face.
---@return neap.Value
function Viscosity:drag(c) return c.density_ratio * momentum.friction(c, self.fields) end

---@param c neap.Cell On a face.
---@param push neap.Value
---@return neap.Value The change in u over an Euler step, in which the drag of obstacles is implicit.
function Viscosity:change(c, push)
  local rate = push + momentum.viscous(c, self.fields) - self:drag(c) * c.u
  return self.fields:open(c) * c.try_dt * rate / (1 + c.try_dt * self:drag(c))
end

---@param c neap.Cell On a face.
---@return neap.Value
local function pressure_push(c) return -c.density_ratio * neap.gradient(c, "p") / c.flow_density end

---@return neap.StokesTerms
function Viscosity:terms()
  local first, second = self.state.viscosity_1, self.state.viscosity_2
  return {
    rate = function(c) return c.push + pressure_push(c) + momentum.viscous(c, self.fields) - self:drag(c) * c.u end,
    viscosity = function(c) return c.flow_density * c.cell_viscosity end,
    density = function(c, component) return c.flow_density / c.density_ratio[component] end,
    drag = function(c, component) return self:drag(c)[component] end,
    is_uniform = false,
    contrast = math.max(first / second, second / first),
    slack = self.slack,
    update = function() end,
  }
end

---@param c neap.Cell
---@param periodic boolean[]
---@return table<string, neap.Value> # Squares, weighted by the mass, and the dissipation of the step's change.
local function changes(c, periodic)
  local function change(at) return at.u - at.stokes_start end
  local function square(value) return neap.dot(value, value) end
  local rho, strain = momentum.density(c, c.phase), 0
  for axis = 1, c.dim do
    local beside, is_last = c:along(axis, 1), not periodic[axis] and neap.eq(c.index[axis], c.cells[axis] - 1)
    local mu = neap.min(c.cell_viscosity, beside.cell_viscosity)
    strain = strain + neap.where(is_last, 0, mu * square(change(beside) - change(c)) / c.spacing[axis] ^ 2)
  end
  local bend = rho * square(change(c) - c.try_dt * c.u_slope)
  return { mass = rho, energy = rho * square(c.u), change = rho * square(change(c)), bend = bend, strain = strain }
end

---@return table<string, any>
function Viscosity:make_kernels()
  local state, flow, kernels = self.state, self.fields.flow, {}
  for name, fn in pairs {
    accelerate = function(c) return { u = c.u + self:change(c, momentum.inviscid(c, flow)) } end,
    find_push = function(c) return { push = momentum.inviscid(c, flow) - pressure_push(c) } end,
    accelerate_first = function(c)
      local push = momentum.inviscid(c, flow)
      return { push = push, u = c.u + self:change(c, push) }
    end,
    accelerate_again = function(c) return { u = c.u + self:change(c, c.push) } end,
    rotate = function(c) return { p = c.p - c.try_dt * neap.min(c.viscosity_1, c.viscosity_2) * c.u_divergence } end,
    no_slope = function(c) return { u_slope = 0 * c.u, p_slope = 0 } end,
    remember = function(c) return { stokes_start = c.u, stokes_start_p = c.p } end,
    guess = function(c)
      return { stokes_base = c.u, u = c.stokes_start + c.try_dt * c.u_slope, p = c.p + c.try_dt * c.p_slope }
    end,
    find_slope = function(c)
      return { u_slope = (c.u - c.stokes_start) / c.try_dt, p_slope = (c.p - c.stokes_start_p) / c.try_dt }
    end,
  } do
    kernels[name] = state:kernel(name, fn, { check_rounding = name:find "^accelerate" and { "u" } or false })
  end
  kernels.changes = state:sum("step_changes", function(c) return changes(c, flow.grid.periodic) end)
  kernels.first_change = state:kernel("first_change", function(c) -- For the pressure, so no drag scales the forces.
    return { u_edit = self:change(c, 0) + self.fields:open(c) * c.try_dt * momentum.inviscid(c, flow) }
  end)
  return kernels
end

---A face has at least half the density of each of its cells, so it sees at most twice the greater kinematic viscosity.
---@param flow neap.Flow
---@return number
local function explicit_limit(flow)
  local first, second = table.unpack(flow.fluids --[[@as neap.Fluids]])
  local nu = math.min(2 * flow.viscosity, math.max(first.mu, second.mu) / math.min(first.density, second.density))
  return STABLE / (2 * nu * neap.total(1 / vec(flow.grid.spacing) ^ 2))
end

---@param fields neap.Staggered
---@param options table
---@return neap.VofViscosity
return function(fields, options)
  local flow, own = fields.flow, {}
  for name, like in pairs { push = "u", stokes_base = "u", u_slope = "u", p_slope = "p", stokes_start_p = "p" } do
    own[name] = fields.state[like]:like { name = like, boundaries = false }
  end
  own.stokes_start = fields.state.u:like { name = "u", boundaries = { rest = neap.neumann(0) } }
  for _, field in pairs(own) do
    field:discard()
  end
  local self = setmetatable({
    fields = fields,
    state = neap.state(fields.state, own),
    mode = problems.is_allowed(flow, options) and options.viscous or "explicit",
    explicit = explicit_limit(flow),
    -- The interface gives back what divergence adds to a volume, so by default that is measured across a cell.
    slack = (options.tol or flow.scalars[1]) and 1 or flow.width / neap.max(flow.grid.spacing),
    horizon = horizon_of(flow),
    waves = math.huge,
    is_watching = false,
    solve = false,
    has_slope = false,
    fastest = 0,
    accurate = { lag = math.huge, wave = math.huge },
  }, Viscosity)
  self.kernels = self:make_kernels()
  return self
end
