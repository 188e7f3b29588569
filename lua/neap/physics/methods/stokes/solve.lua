-- Solves (u - base) / h = rate(u, p) with div u = 0, from a guess. A pass is a projection in rotational form
-- (Timmermans, Minev and van de Vosse 1996), which is Cahouet and Chabard's (1988) preconditioner:
--   u* = u + (rho / h - div mu grad)^-1 rho (rate - (u - base) / h);   u = u* - h grad q / rho;   p += q - mu div u*.
-- Passes are repeated until they change little, so the splitting leaves no error. Along a channel or between grains the
-- walls resist a long wave of pressure as inertia does, so the projection's 1 / h gains a share of their mean drag.
local anderson = require "neap.physics.methods.stokes.anderson"
local inverse = require "neap.physics.methods.stokes.inverse"
local neap = require "neap"

local vec = neap.vec

local MOST_PASSES, PATIENCE = 25, 2.5 -- In depths of the mixing.
local DRAG_SHARE = 0.5
local LEAST_LUMP = 4 -- Cells.
local ROUNDINGS = 10 -- Of the speed, with one of the pressure: a solve can leave no less,
local NEAR_ROUNDING = 100 -- and may stall at this many times that.
local STALE = 1.2 -- A ratio of steps, beyond which the drag and a uniform fluid's cycles are made again.
local PRESSURE_LENGTH = 0.1 -- Of the flow's width: a pressure counts as the speed that it would drive over this.

---@class neap.StokesSolve
---@field problem neap.StokesProblem
---@field state neap.State
---@field inverse neap.ViscousInverse
---@field mixer neap.Anderson
---@field passes table<string, function>
---@field extremes { mu: number, fluidity: number, rho: number, nu: number }
---@field fitted number The step for which the drag was found.
---@field drag number
---@field goal number The error that the latest solve may leave.
---@field count integer Of passes, since `prepare`.
local Solve = {}
Solve.__index = Solve

---@param h number
---@param speed number
function Solve:pass(h, speed)
  self.problem.update()
  self.passes.residual()
  self.inverse:add(speed)
  self.passes.divergence()
  self.problem.project(h, self.goal)
  self.passes.rotate()
  self.count = self.count + 1
end

---@param h number
function Solve:prepare(h)
  local is_stale = h > STALE * self.fitted or h < self.fitted / STALE
  self.state.stokes_step, self.count = h, 0
  if is_stale or not self.problem.is_uniform then
    self.extremes = self.passes.extremes()
    self.inverse:refresh(h, self.extremes)
  end
  if is_stale then
    self.fitted, self.drag = h, DRAG_SHARE * (1 / self.inverse:mobility(h) - 1 / h)
  end
end

---A stiff lump turns freely in a thin fluid, but the cycles take turning for shear. So a pass may show less of the
---error than there is, by up to this factor.
---@return number
function Solve:hidden_error()
  local extremes, lump = self.extremes, LEAST_LUMP * neap.min(self.problem.flow.grid.spacing)
  local stiffness = self.state.stokes_step * extremes.nu / lump ^ 2
  return (1 + stiffness) / (1 + stiffness / (extremes.mu * extremes.fluidity))
end

---With no outlet nothing holds the pressure's level. mu div u and rounding move it, and guesses would carry that on.
---@return true
function Solve:hold_level()
  self.passes.level()
  return true
end

---@param share number Of the change from `stokes_start`, that may be left as error,
---@param floor number and a speed that may be in any case.
---@param speed number
---@return boolean is_solved
function Solve:run(share, floor, speed)
  local h, length = 1 / (1 / self.state.stokes_step + self.drag), PRESSURE_LENGTH * self.problem.flow.width
  local weight = 1 / (self.extremes.mu / length + self.extremes.rho * length / h)
  local mixer, least, waited, noise = self.mixer, math.huge, 0, 0
  mixer:begin(weight)
  for pass = 1, MOST_PASSES * mixer.depth do
    mixer:before()
    self:pass(h, speed)
    if pass == 1 then neap.prefetch(self.passes.squares) end
    local left = mixer:after()
    if pass == 1 or left <= self.goal then -- The first pass may change far more than the solution does.
      local squares = self.passes.squares()
      noise = neap.rounding[self.state.u.precision] * (ROUNDINGS * speed + weight * math.sqrt(squares.p))
      self.goal = math.max(math.max(share * math.sqrt(squares.change), floor) / self:hidden_error(), noise)
    end
    if left <= self.goal then return self:hold_level() end
    least, waited = math.min(least, left), left < 0.9 * least and 0 or waited + 1
    local has_stalled = waited > PATIENCE * mixer.depth or left > 100 * least
    if has_stalled then return left <= NEAR_ROUNDING * noise and self:hold_level() end
  end
  return false
end

function Solve:finish()
  self.mixer:finish()
  self.state.stokes_residual:discard()
  self.state.stokes_divergence:discard()
end

---@param problem neap.StokesProblem
---@param shared neap.State With `stokes_base`, and the step's first u and p as `stokes_start` and `stokes_start_p`.
---@return neap.StokesSolve
return function(problem, shared)
  local state = neap.state(shared, {
    stokes_step = 1,
    stokes_residual = shared.u:like { name = "u", boundaries = false },
    stokes_divergence = shared.p:like { name = "divergence", boundaries = false },
  })
  local function each(fn)
    return function(face)
      return vec(face.dim, function(axis) return fn(face, axis) end)
    end
  end
  local open, density = each(problem.open), each(problem.density)
  local function divergence(c)
    return neap.divergence(c, function(face) return open(face) * face.u end)
  end
  local function pass(name, fn) return state:kernel(name, fn, { check_rounding = false }):bind(state) end
  local function extremes(c)
    local rho = vec(c.dim, function(axis) return problem.density(c:along(axis, -0.5), axis) end)
    local mu = problem.viscosity(c)
    return { mu = mu, fluidity = 1 / mu, rho = neap.max(rho), nu = mu / neap.min(rho) }
  end
  local function squares(c)
    local function on_face(axis) return (c:along(axis, -0.5).u - c:along(axis, -0.5).stokes_start)[axis] ^ 2 end
    return { change = neap.total(vec(c.dim, on_face)), p = c.p ^ 2 }
  end
  local passes = {
    residual = pass("momentum_residual", function(c)
      return { stokes_residual = open(c) * density(c) * (problem.rate(c) - (c.u - c.stokes_base) / c.stokes_step) }
    end),
    divergence = pass("divergence_before", function(c) return { stokes_divergence = divergence(c) } end),
    -- What a projection must leave, as when the inlets miss their balance, would add up in the pressure.
    rotate = pass("viscous_pressure", function(c)
      return { p = c.p - problem.viscosity(c) * (c.stokes_divergence - divergence(c)) }
    end),
    level = problem.chambers:keeper(shared.p, shared.stokes_start_p),
    extremes = state:max("fluid_extremes", extremes):bind(state),
    squares = state:mean("stage_squares", squares):bind(state),
  }
  local self = { problem = problem, state = state, passes = passes, fitted = 0, drag = 0, count = 0, extremes = {} }
  self.inverse, self.mixer, self.goal = inverse(problem, state), anderson(state), math.huge
  return setmetatable(self, Solve)
end
