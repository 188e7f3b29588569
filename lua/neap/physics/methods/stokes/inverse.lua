-- An approximate inverse of rho / h - div(mu grad), for each component of a velocity on faces: one V-cycle, in which
-- a cell stands for its low face. An outlet's faces have half a cell. At a high one they go with the faces before them.
local neap = require "neap"

local vec, where = neap.vec, neap.where

local LINK, SINK, R, E = "stokes_link_%d", "stokes_sink_%d", "stokes_r_%d", "stokes_e_%d"
local WIDEST_IN_F32 = 4096 -- Cells.
local LEAST = 1e-17 -- Of a scaled residual, so that its products stay among f32's normal numbers.

---@class neap.ViscousInverse
---@field problem neap.StokesProblem
---@field state neap.State
---@field cycles neap.VCycles
---@field sides table<integer, neap.Side>[] By axis, and then by outward direction.
---@field passes table<string, function>
local Inverse = {}
Inverse.__index = Inverse

---@param face neap.Cell
---@param axis integer
---@param outward integer
---@return neap.Value Whether it is on that side, or beyond it.
function Inverse:is_on_side(face, axis, outward)
  local side = self.sides[axis][outward]
  return side ~= nil and side:has(face)
end

---@param axis integer
---@param outward integer
---@return string? # Nil if the axis is periodic.
function Inverse:kind(axis, outward) return self.sides[axis][outward] and self.sides[axis][outward].kind end

---@param face neap.Cell
---@param a integer The component.
---@return neap.Value 1 if a cell stands for the face and it can move, and otherwise 0.
function Inverse:is_free(face, a)
  local is_fixed = self:kind(a, -1) ~= "outlet" and self:is_on_side(face, a, -1)
  return where(neap.any(is_fixed, self:is_on_side(face, a, 1)), 0, self.problem.open(face, a))
end

---@param face neap.Cell
---@param a integer
---@return neap.Value How many cells' fluid moves with it.
function Inverse:volume(face, a)
  local low = self:kind(a, -1) == "outlet" and self:is_on_side(face, a, -1)
  local high = self:kind(a, 1) == "outlet" and self:is_on_side(face:along(a, 1), a, 1)
  return 1 + where(high, 0.5, 0) - where(low, 0.5, 0)
end

---@param at neap.Cell Halfway between two faces of a component.
---@param a integer
---@param axis integer Along which they are neighbours.
---@return neap.Value
function Inverse:conductance(at, a, axis)
  local mu, dx = self.problem.viscosity, at.spacing[axis]
  if axis == a then return mu(at) / dx ^ 2 end
  local function fluidity(i, j) return 1 / mu(at:along(a, i):along(axis, j)) end
  local sum = (fluidity(-0.5, -0.5) + fluidity(0.5, 0.5)) + (fluidity(-0.5, 0.5) + fluidity(0.5, -0.5))
  return self:volume(at, a) * 4 / (sum * dx ^ 2)
end

---@param face neap.Cell
---@param a integer
---@param axis integer
---@param step integer
---@return neap.Value joined 1 if the next face that way moves too, and nothing parts them.
---@return neap.Value held Otherwise, the number of conductances by which this one is held.
function Inverse:neighbour(face, a, axis, step)
  local kind, beyond = self:kind(axis, step), face:along(axis, step)
  local joined = self:is_free(beyond, a)
  if self.problem.parted then joined = joined * (1 - self.problem.parted(face, a, axis, step)) end
  local is_beyond = self:is_on_side(face:along(axis, axis == a and step > 0 and 1 or step / 2), axis, step)
  local by_side = kind == "outlet" and 0 or axis == a and 1 or kind == "slip" and 0 or 2
  return where(is_beyond, 0, joined), where(is_beyond, by_side, 1 - joined)
end

---@param face neap.Cell
---@param a integer
---@return neap.Value # Of the operator, without the viscous term's part.
function Inverse:diagonal(face, a)
  return self.problem.density(face, a) * (1 / face.stokes_step + self.problem.drag(face, a))
end

---@param c neap.Cell
---@return table
function Inverse:assemble(c)
  local new = {}
  for a = 1, c.dim do
    local face = c:along(a, -0.5)
    local sink = self:volume(face, a) * self:diagonal(face, a)
    for axis = 1, c.dim do
      for step = -1, 1, 2 do
        local _, held = self:neighbour(face, a, axis, step)
        sink = sink + held * self:conductance(face:along(axis, step / 2), a, axis)
      end
    end
    new[SINK:format(a)] = c.stokes_scale * self:is_free(face, a) * sink
    new[LINK:format(a)] = vec(c.dim, function(axis)
      local above = face:along(axis, 0.5)
      local link = self:is_free(above, a) * self:neighbour(above, a, axis, -1) * self:conductance(face, a, axis)
      return where(self:is_on_side(c, axis, 1), 0, c.stokes_scale * link)
    end)
  end
  return new
end

---@param c neap.Cell
---@param force fun(face: neap.Cell, a: integer): neap.Value
---@return table
function Inverse:load(c, force)
  local new = {}
  for a = 1, c.dim do
    local face, far = c:along(a, -0.5), c:along(a, 0.5)
    local r = where(self:is_on_side(face, a, -1), 0.5, 1) * force(face, a)
    if self:kind(a, 1) == "outlet" then r = r + where(self:is_on_side(far, a, 1), force(far, a) / 2, 0) end
    r = self:is_free(face, a) * (c.stokes_scale / c.stokes_unit) * r
    new[R:format(a)] = where(neap.lt(neap.abs(r), LEAST), 0, r)
  end
  return new
end

---@param face neap.Cell
---@param a integer
---@return neap.Value
function Inverse:correction(face, a)
  local function solved(step) return face.stokes_unit * face:along(a, step)[E:format(a)] end
  if self:kind(a, 1) ~= "outlet" then return self:is_free(face, a) * solved(0.5) end
  local stiffness = 2 * self.problem.viscosity(face:along(a, -0.5)) * neap.total(1 / face.spacing ^ 2)
  local own = face.stokes_residual[a] / (self:diagonal(face, a) + stiffness)
  local far = self.problem.open(face, a) * solved(-0.5) + own
  return where(self:is_on_side(face, a, 1), far, self:is_free(face, a) * solved(0.5))
end

---@param h number
---@param extremes { mu: number, rho: number, nu: number } The greatest of each.
function Inverse:refresh(h, extremes)
  local laplacian = neap.total(1 / vec(self.problem.flow.grid.spacing) ^ 2)
  self.state.stokes_scale = 1 / (extremes.rho / h + 2 * extremes.mu * laplacian)
  self.passes.assemble()
  self.cycles:refresh(h * extremes.nu)
end

---Adds to u the answer to the force `stokes_residual`.
---@param speed number About the greatest that it could be.
function Inverse:add(speed)
  self.state.stokes_unit = speed
  self.passes.load()
  self.cycles()
  self.passes.add()
end

---The mean velocity that a uniform acceleration of 1 gives in the step, along the axis where that is greatest.
---@param h number
---@return number
function Inverse:mobility(h)
  self.state.stokes_unit = h
  self.passes.load_uniform()
  self.cycles()
  local found, most = self.passes.mobility(), 0
  for a, mass in ipairs(found.mass) do
    if mass > 0 then most = math.max(most, h * found.momentum[a] / mass) end
  end
  return most > 0 and math.min(most, h) or h
end

---@param problem neap.StokesProblem
---@param shared neap.State With `stokes_step` and `stokes_residual`.
---@return neap.ViscousInverse
return function(problem, shared)
  local grid, own, sides = problem.flow.grid, { stokes_scale = 1, stokes_unit = 1 }, { {}, {}, {} }
  ---@cast own table
  local is_narrow = math.sqrt(problem.contrast) * neap.max(grid.cells) <= WIDEST_IN_F32
  local cycles = neap.v_cycles { grid = grid, count = grid.dim, precision = is_narrow and "f32" or nil }
  for a, part in ipairs(cycles.parts) do
    own[LINK:format(a)], own[SINK:format(a)], own[R:format(a)], own[E:format(a)] = part.link, part.sink, part.r, part.e
  end
  for _, side in ipairs(problem.flow.sides) do
    sides[side.axis][side.outward] = side
  end
  local state = neap.state(shared, own)
  local self = setmetatable({ problem = problem, state = state, cycles = cycles, sides = sides }, Inverse)
  local function pass(name, fn) return state:kernel(name, fn, { check_rounding = false }):bind(state) end
  local function residual(face, a) return face.stokes_residual[a] end
  local function mobility(c)
    local mass = vec(c.dim, function(a)
      local face = c:along(a, -0.5)
      return self:is_free(face, a) * problem.density(face, a)
    end)
    return { mass = mass, momentum = mass * vec(c.dim, function(a) return c[E:format(a)] end) }
  end
  self.passes = {
    assemble = pass("viscous_links", function(c) return self:assemble(c) end),
    load = pass("viscous_force", function(c) return self:load(c, residual) end),
    load_uniform = pass("uniform_force", function(c) return self:load(c, problem.density) end),
    add = pass("viscous_change", function(c)
      return { u = c.u + vec(c.dim, function(a) return self:correction(c, a) end) }
    end),
    mobility = state:sum("mobility", mobility):bind(state),
  }
  return self
end
