-- Takes out of a problem what its boundaries' values and a constant offset put in, so that neither the tolerance nor
-- the rounding of a solve depends on them. What is solved for is phi less a base, which is one of:
--   the datum: the mean of phi's Dirichlet values or, in Helmholtz's equation with none, of b;
--   b, so that a short step of diffusion is resolved however small its change.
local neap = require "neap"

-- Beyond this a / dx^2 the change is no longer small, and the rounding of a lap b would swamp b's long waves.
local STIFF = 100

---@class neap.Datum
---@field names table What `value` and `source` read.
---@field problem neap.Problem
local Datum = {}
Datum.__index = Datum

---@param total neap.Value
---@param weight neap.Value
---@return neap.Value
local function mean(total, weight) return total / neap.where(neap.eq(weight, 0), math.huge, weight) end

---@param c neap.Cell
---@return neap.Value
function Datum:value(c)
  local function component(n) return mean(c["datum_total" .. n], c["datum_weight" .. n]) end
  if self.problem.phi.shape == "scalar" then return component(1) end
  return neap.vec(#self.problem.phi.handles, component)
end

---What the boundaries' values add to lap phi is the Laplacian of a field of zeros that has them.
---@param c neap.Cell
---@return neap.Value
function Datum:from_boundaries(c)
  if self.names.zeros then return self.problem:laplacian(c, "zeros") end
  return 0
end

---The right-hand side for phi less the datum.
---@param c neap.Cell
---@return neap.Value
function Datum:source(c)
  local problem, datum = self.problem, self:value(c)
  return problem:coefficient(c, "volume") * (c.given_b - problem.mass * datum)
    - c.weight * (self:from_boundaries(c) - problem:row_sum(c) * datum)
end

---That of the first component, as the last solve found it.
---@return number
function Datum:get() return mean(self.names.datum_total1:get(), self.names.datum_weight1:get()) end

---@return function
function Datum:finder()
  local problem, into, is_pinned = self.problem, { total = {}, weight = {} }, {}
  for n in ipairs(problem.phi.handles) do
    into.total[n], into.weight[n] = self.names["datum_total" .. n], self.names["datum_weight" .. n]
    is_pinned[n] = problem.mass == 0 or problem.leaks
    for _, side in ipairs(problem.grid:sides()) do
      is_pinned[n] = is_pinned[n] or problem.phi:boundary(side.axis, side.outward, n) == "dirichlet"
    end
  end
  return problem:sum("datum", function(c)
    local volume = problem:coefficient(c, "volume")
    return {
      total = volume * neap.where(is_pinned, self:from_boundaries(c), c.given_b),
      weight = volume * neap.where(is_pinned, problem:row_sum(c), 1),
    }
  end, { given_b = self.names.given_b, zeros = self.names.zeros, into = into })
end

---@param c neap.Cell
---@param solved neap.Value
---@return table
function Datum:outside_obstacles(c, solved)
  return { given_phi = neap.where(neap.eq(self.problem:coefficient(c, "volume"), 0), c.given_phi, solved) }
end

---@param problem neap.Problem On fields of its own. It gains `datum`, `before` and `after`.
---@param spec table
---@param is_homogeneous boolean
return function(problem, spec, is_homogeneous)
  local phi, grid, is_helmholtz = spec.phi, problem.grid, problem.mass == 1
  local names = {
    given_phi = phi,
    given_b = spec.b or phi,
    zeros = not is_homogeneous and phi:like { name = phi.name } or nil,
  }
  for n = 1, #phi.handles do
    names["datum_total" .. n], names["datum_weight" .. n] = neap.parameter(0, grid), neap.parameter(0, grid)
  end
  local self = setmetatable({ names = names, problem = problem }, Datum)
  local function kernel(name, fn, options) return problem:kernel(name, fn, names, options) end

  local find = self:finder()
  local start_from_b = is_helmholtz
    and spec.b
    and kernel("first_guess", function(c) return { given_phi = c.given_b } end)
  local from_datum = {
    state = kernel("less_datum", function(c)
      return { b = self:source(c), phi = problem:coefficient(c, "volume") * (c.given_phi - self:value(c)) }
    end),
    take = kernel("plus_datum", function(c) return self:outside_obstacles(c, c.phi + self:value(c)) end),
  }
  -- A filter of fixed sweeps is designed to act on b itself.
  local from_b = is_helmholtz
    and not (spec.sweeps and spec.solver == "filter")
    and {
      state = kernel("less_b", function(c) return { b = -c.weight * problem:laplacian(c, "given_phi"), phi = 0 } end),
      take = kernel(
        "diffusion",
        function(c) return self:outside_obstacles(c, c.given_phi + c.phi) end,
        { check_rounding = true }
      ),
    }
  local function base()
    local is_stiff = -problem.names.weight:get() * problem.greatest * neap.max(problem.conductances) > STIFF
    return not is_stiff and from_b or from_datum
  end
  problem.datum, problem.after = self, function() base().take() end
  function problem.before(is_direct)
    if start_from_b then start_from_b() end
    if base() == from_datum or not is_direct then find() end -- An iteration's tolerance needs it too.
    base().state()
  end
end
