-- A step that viscosity does not limit, for any rate on faces: the trapezoidal rule to t + c dt, and then BDF2
-- (Bank et al. 1985). It is second order and L-stable, and with c = 2 - sqrt 2 both stages solve for one h = c dt / 2:
--   u2 = u1 + h rate(u1) + h rate(u2);   u3 = u1 + (u2 - u1) / (c (2 - c)) + h rate(u3);   div u2 = div u3 = 0.
-- The whole rate is implicit, so a steady state is the explicit scheme's, and a creeping flow follows its forces.
local neap = require "neap"
local solver = require "neap.physics.methods.stokes.solve"

local abs, vec = neap.abs, neap.vec

local C = 2 - math.sqrt(2)
local ROUNDINGS = 10 -- Of the speed: a solve can leave no less.

---A step's error is the miss of a straight line through its first stage. It may be a share of the change and one
---of the speed. A solve may leave smaller shares of each.
---@alias neap.StokesTolerance { change: number, speed: number, solve_change: number, solve_speed: number }

---@class neap.Stokes
---@field problem neap.StokesProblem
---@field state neap.State
---@field solve neap.StokesSolve
---@field kernels table<string, any>
---@field has_slope boolean The last step was one of these.
local Stokes = {}
Stokes.__index = Stokes

---@param t number
---@param dt number
---@param tolerance neap.StokesTolerance
---@param speed number The greatest so far.
---@param before_stage? fun(stage: integer, c: number) Moves what else the rate reads to the stage's end.
---@return number error Over what is allowed. It is infinite if a solve failed.
function Stokes:try(t, dt, tolerance, speed, before_stage)
  local state, kernels, solve = self.state, self.kernels, self.solve
  local floor = math.max(tolerance.solve_speed, ROUNDINGS * neap.rounding[state.u.precision]) * speed
  state.stokes_dt = dt
  neap.set_time(t)
  self.problem.update()
  solve:prepare(C * dt / 2)
  if not self.has_slope then kernels.no_slope(state) end
  self.has_slope = false
  for stage, time in ipairs { t + C * dt, t + dt } do
    if stage == 1 then kernels.first_base(state) end
    if before_stage then before_stage(stage, C) end
    kernels[stage == 1 and "first_guess" or "second_stage"](state)
    neap.set_time(time)
    if not solve:run(tolerance.solve_change, floor, speed) then return math.huge end
  end
  local found = kernels.error(state)
  local allowed = tolerance.change * found.change + tolerance.speed * found.speed + 100 * floor
  return math.max(found.error - self.problem.stirring, 0) / allowed -- No shorter step would lessen that part.
end

function Stokes:release()
  for _, name in ipairs { "stokes_start", "stokes_start_p", "stokes_base" } do
    self.state[name]:discard()
  end
end

function Stokes:keep()
  self.solve:finish()
  self.kernels.close(self.state)
  self.has_slope = true
  self:release()
end

---@param t number
function Stokes:undo(t)
  self.solve:finish()
  self.kernels.undo(self.state)
  neap.set_time(t)
  self:release()
end

---Something else has moved u.
function Stokes:forget() self.has_slope = false end

---@param problem neap.StokesProblem
---@param state neap.State
---@return table<string, any>
local function make_kernels(problem, state)
  local kernels = {}
  local function on_faces(c, fn)
    return vec(2 * c.dim, function(n) return fn(c:along((n + 1) // 2, n % 2 - 0.5), (n + 1) // 2) end)
  end
  for name, fn in pairs {
    no_slope = function(c) return { stokes_slope = 0 * c.u, stokes_slope_p = 0 } end,
    first_base = function(c)
      return { stokes_start = c.u, stokes_start_p = c.p, stokes_base = c.u + C / 2 * c.stokes_dt * problem.rate(c) }
    end,
    first_guess = function(c)
      return { u = c.u + C * c.stokes_dt * c.stokes_slope, p = c.p + C * c.stokes_dt * c.stokes_slope_p }
    end,
    second_stage = function(c)
      local du, dp = (c.u - c.stokes_start) / C, (c.p - c.stokes_start_p) / C
      local new = { u = c.stokes_start + du, p = c.stokes_start_p + dp, stokes_base = c.stokes_start + du / (2 - C) }
      new.stokes_slope, new.stokes_slope_p = du / c.stokes_dt, dp / c.stokes_dt
      return new
    end,
    close = function(c)
      local function slope(now, start, first) return ((now - start) / c.stokes_dt - C * first) / (1 - C) end
      return {
        stokes_slope = slope(c.u, c.stokes_start, c.stokes_slope),
        stokes_slope_p = slope(c.p, c.stokes_start_p, c.stokes_slope_p),
      }
    end,
    undo = function(c) return { u = c.stokes_start, p = c.stokes_start_p } end,
  } do
    kernels[name] = state:kernel("implicit_" .. name, fn, { check_rounding = false })
  end
  kernels.error = state:max("implicit_error", function(c)
    local function most(fn) return neap.max(on_faces(c, function(face, axis) return abs(fn(face)[axis]) end)) end
    return {
      error = most(function(face) return face.u - face.stokes_start - face.stokes_dt * face.stokes_slope end),
      change = most(function(face) return face.u - face.stokes_start end),
      speed = most(function(face) return face.u end),
    }
  end)
  return kernels
end

---@param problem neap.StokesProblem
---@param shared neap.State With `u` on faces, and `p`.
---@return neap.Stokes
function Stokes.new(problem, shared)
  local function like(name) return shared[name]:like { name = name, boundaries = false } end
  local state = neap.state(shared, {
    stokes_dt = 1,
    stokes_start = like "u",
    stokes_start_p = like "p",
    stokes_base = like "u",
    stokes_slope = like "u",
    stokes_slope_p = like "p",
  })
  local self = { problem = problem, state = state, kernels = make_kernels(problem, state), has_slope = false }
  self.solve = solver(problem, state)
  return setmetatable(self, Stokes)
end

return Stokes
