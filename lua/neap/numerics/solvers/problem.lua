-- A phi = b on one grid, with boundaries whose values are zero, where
--   A phi = mass volume phi + weight (sum over faces of k open (neighbour - phi) - leak phi).
-- Poisson's equation has mass 0 and weight 1; Helmholtz's has mass 1 and a negative weight. `open` includes the user's
-- coefficient. It, `volume` and `leak` are fields only where medium.lua has made them. Otherwise they fold away.
local bind = require "neap.numerics.solvers.bind"
local neap = require "neap"

local where, eq = neap.where, neap.eq

---@class neap.Problem
---@field grid neap.Grid
---@field phi neap.Field
---@field b neap.Field
---@field mass 0|1
---@field is_singular boolean A constant can be added to phi.
---@field datum? neap.Datum Where phi is not the user's own field.
---@field before? fun(is_direct: boolean) Fills phi and b from the user's fields,
---@field after? function and gives the solution back.
---@field has_obstacles boolean
---@field leaks boolean phi is zero on obstacles, and not insulated.
---@field has_coefficient boolean
---@field least number Of the coefficient,
---@field greatest number and its other extreme.
---@field revision integer Counts the changes to the obstacles and the coefficient.
---@field medium? neap.Medium
---@field conductances number[] k, for each axis.
---@field names table What its kernels can read: fields, parameters and numbers.
---@field options { sweeps?: integer, rank?: integer, omega?: number }
local Problem = neap.check.all_public({}, "problem:")
Problem.__index = Problem

---@param spec table
---@return neap.Problem
function Problem.new(spec)
  local self = setmetatable(spec, Problem)
  self.grid, self.names.phi, self.names.b = self.phi.grid, self.phi, self.b
  self.least, self.greatest, self.revision = 1, 1, 0
  for axis, conductance in ipairs(self.conductances) do
    self.names["k" .. axis] = conductance
  end
  return self
end

---A field like phi. It has boundaries only if asked.
---@param name string
---@param with_boundaries? boolean
---@return neap.Field
function Problem:scratch(name, with_boundaries)
  return self.phi:like { name = name, boundaries = with_boundaries and self.phi.sides or false }
end

---A kernel on this problem's names and some more, ready to call.
---@param name string
---@param fn fun(c: neap.Cell): table
---@param extra? table
---@param options? table
---@return function
function Problem:kernel(name, fn, extra, options) return bind(self, "kernel", name, fn, extra, options) end

---@param name string
---@param fn fun(c: neap.Cell): any
---@param extra? table It may hold `into`.
---@return function
function Problem:sum(name, fn, extra) return bind(self, "sum", name, fn, extra) end

---A coefficient where c is, or its value where it is not a field.
---@param c neap.Cell
---@param name "open"|"volume"|"leak"
---@return neap.Value
function Problem:coefficient(c, name)
  if self.names[name] then return c[name] end
  if name == "open" then return { 1, 1, 1 } end
  return name == "volume" and 1 or 0
end

---@param c neap.Cell
---@param name string
---@param own neap.Value The factor of the cell's own value, without its leak.
---@param weight neap.Value
---@return neap.Value
local function combine(self, c, name, own, weight)
  local here = c[name]
  local result = (own - weight * self:coefficient(c, "leak")) * here
  for axis = 1, c.dim do
    local function flux(step)
      return self:coefficient(c:along(axis, step / 2), "open")[axis] * (c:along(axis, step)[name] - here)
    end
    result = result + weight * c["k" .. axis] * (flux(-1) + flux(1))
  end
  return result
end

---A times a field.
---@param c neap.Cell
---@param name string
---@return neap.Value
function Problem:apply(c, name)
  return combine(self, c, name, self.mass * self:coefficient(c, "volume"), c.weight)
end

---@param c neap.Cell
---@param name string
---@return neap.Value
function Problem:laplacian(c, name) return combine(self, c, name, 0, 1) end

---b, less what no phi could match: its values in obstacles, and in a singular problem its mean.
---@param c neap.Cell
---@return neap.Value
function Problem:source(c)
  if self.is_singular then return self:coefficient(c, "volume") * (c.b - c.total / c.unknowns) end
  return self:coefficient(c, "volume") * c.b
end

---@param c neap.Cell
---@return neap.Value
function Problem:residual(c) return self:source(c) - self:apply(c, "phi") end

---A's diagonal as if there were no walls. With a coefficient, that of a cell that is closed all round is 1.
---@param c neap.Cell
---@return neap.Value
function Problem:inner_diagonal(c)
  local k = neap.vec(c.dim, function(axis) return c["k" .. axis] end)
  if not self.has_coefficient then return self.mass - 2 * c.weight * neap.total(k) end
  local diagonal = self.mass - c.weight * (2 * neap.dot(k, c.open) + self:coefficient(c, "leak"))
  return where(eq(diagonal, 0), 1, diagonal)
end

---The ghost cell over its mirror, for each component: -1 at a Dirichlet side, and 1 at a Neumann one.
---@param axis integer
---@param outward integer
---@return neap.Value
function Problem:reflection(axis, outward)
  local function sign(component) return self.phi:boundary(axis, outward, component) == "dirichlet" and -1 or 1 end
  if self.phi.shape == "scalar" then return sign(1) end
  return neap.vec(#self.phi.handles, sign)
end

---A row of minus the Laplacian: its diagonal if `drop` is 1, and its sum if that is 0.
---@param c neap.Cell
---@param drop 0|1 By how much the neighbours are below a cell of 1.
---@return neap.Value
local function row(self, c, drop)
  local sum = self:coefficient(c, "leak")
  for axis = 1, c.dim do
    for outward = -1, 1, 2 do
      local sees_itself = eq(c.index[axis], (1 + outward) / 2 * (c.cells[axis] - 1))
      if self.grid.periodic[axis] then sees_itself = eq(c.cells[axis], 1) end
      local open = self:coefficient(c:along(axis, outward / 2), "open")[axis]
      sum = sum + c["k" .. axis] * open * where(sees_itself, 1 - self:reflection(axis, outward), drop)
    end
  end
  return sum
end

---Minus the Laplacian of a field of ones, which is zero except beside a Dirichlet side or obstacle.
---@param c neap.Cell
---@return neap.Value
function Problem:row_sum(c) return row(self, c, 0) end

---One over A's diagonal, or 0 where that is.
---@param c neap.Cell
---@return neap.Value
function Problem:inverse_diagonal(c)
  local diagonal = self.mass * self:coefficient(c, "volume") - c.weight * row(self, c, 1)
  return where(eq(diagonal, 0), 0, 1 / diagonal)
end

---The sum over the components of a times b, scaled so that f32 does not underflow.
---@param c neap.Cell
---@param a neap.Value
---@param b neap.Value
---@return neap.Value
function Problem:product(c, a, b)
  if self.phi.precision == "f64" then return neap.total(neap.vec(a * b)) end
  return neap.total(neap.vec((c.unit * a) * (c.unit * b)))
end

---Wraps a function so that it runs only when the weight, the obstacles or the coefficient have changed.
---@param fn function
---@return function
function Problem:per_weight(fn)
  local seen_weight, seen_revision
  return function()
    local weight = self.names.weight:get()
    -- Equal numbers may have different derivatives.
    if rawequal(weight, seen_weight) and self.revision == seen_revision then return end
    fn(weight)
    seen_weight, seen_revision = weight, self.revision
  end
end

return Problem
