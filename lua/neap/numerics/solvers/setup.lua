-- Turns what a user asks to solve into a problem with zero on its boundaries.
local Problem = require "neap.numerics.solvers.problem"
local medium = require "neap.numerics.solvers.medium"
local neap = require "neap"
local take_out_datum = require "neap.numerics.solvers.datum"

local check = neap.check

---@param phi neap.Field
---@return boolean is_homogeneous
---@return boolean has_dirichlet
local function survey_sides(phi)
  local is_homogeneous, has_dirichlet = true, false
  for _, side in ipairs(phi.grid:sides()) do
    for component in ipairs(phi.handles) do
      local kind, is_zero = phi:boundary(side.axis, side.outward, component)
      if kind ~= "dirichlet" and kind ~= "neumann" then
        local wanted = "periodic, or a Dirichlet or Neumann value that does not read it"
        neap.refuse("a solver needs each side of '%s' %s", phi.name, wanted)
      end
      is_homogeneous, has_dirichlet = is_homogeneous and is_zero, has_dirichlet or kind == "dirichlet"
    end
  end
  return is_homogeneous, has_dirichlet
end

---@param spec table
---@param mass 0|1
local function check_fields(spec, mass)
  local phi, b = spec.phi, spec.b
  check.that(
    neap.is_field(phi)
      and not phi.on_faces
      and (mass == 1 or phi.shape == "scalar")
      and (phi.precision == "f64" or phi.precision == "f32"),
    "phi",
    ("a %sfield at cell centres, in f64 or f32"):format(mass == 1 and "" or "scalar "),
    phi
  )
  local is_alike = neap.is_field(b) and b.grid == phi.grid and b.shape == phi.shape and #b.handles == #phi.handles
  check.that(mass == 1 and b == nil or is_alike and b ~= phi and not b.on_faces, "b", "another field like phi", b)
  check.choice(spec.at_solid or "neumann", { "neumann", "dirichlet" }, "at_solid")
end

---@param spec table
---@param mass 0|1
---@return neap.Problem
return function(spec, mass)
  check_fields(spec, mass)
  local phi, grid = spec.phi, spec.phi.grid
  local is_homogeneous, has_dirichlet = survey_sides(phi)
  local names = {
    weight = neap.parameter(1, grid),
    diagonal = neap.parameter(1, grid), -- In an open cell, at the greatest coefficient.
    total = neap.parameter(0, grid),
    unit = neap.parameter(1, grid),
    unknowns = neap.parameter(grid.cell_count, grid),
  }
  local has_obstacles = (spec.solid or spec.open) ~= nil
  local leaks = has_obstacles and spec.at_solid == "dirichlet"
  local keeps_phi = is_homogeneous and mass == 0
  local keeps_b = keeps_phi and spec.b.precision == phi.precision and not next(spec.b.sides)
  local problem = Problem.new {
    phi = keeps_phi and phi or phi:like { name = phi.name, homogeneous = true },
    b = keeps_b and spec.b or phi:like { name = "b", boundaries = false },
    mass = mass,
    is_singular = mass == 0 and not has_dirichlet and not leaks,
    has_obstacles = has_obstacles,
    has_coefficient = spec.coefficient ~= nil,
    leaks = leaks,
    conductances = 1 / neap.vec(grid.spacing) ^ 2,
    names = names,
    options = { sweeps = spec.sweeps, rank = spec.rank, omega = spec.omega },
  }
  problem.medium = medium(problem, spec)
  if not keeps_phi then
    take_out_datum(problem, spec, is_homogeneous)
  elseif not keeps_b then
    problem.before = problem:kernel("take_b", function(c) return { b = c.given_b } end, { given_b = spec.b })
  end
  return problem
end
