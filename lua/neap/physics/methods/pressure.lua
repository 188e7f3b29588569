-- The linear solves that stable fluids and the projection method share: their options, and the one for pressure.
local neap = require "neap"
local reads = require "neap.physics.flow.reads"

local pressure = { TOLERANCE = 1e-6 }

local LEAD = 1e-4 -- Cells, at the flow's speed.

---Declares a method's options, with those of its solvers.
---@param specs table
---@param defaults table The model's.
---@param method string
---@return table
function pressure.options(specs, defaults, method)
  specs.solver =
    { type = "string", help = "jacobi, gauss_seidel, cg, multigrid, fft, filter or a Lua file; else the fastest" }
  specs.tol = { type = "number", help = "the divergence that a solve may leave, in speed / width; 1e-6" }
  specs.sweeps = { type = "number", help = "a fixed number of iterations, instead of a tolerance" }
  specs.rank = { type = "number", help = "of a filter" }
  specs.dt = { type = "number", help = "a fixed step, instead of the one that cfl gives" }
  local options = neap.options(specs, defaults, method)
  for _, name in ipairs { "cfl", "dt", "tol" } do
    neap.check.that(
      options[name] == nil or neap.check.is_finite(options[name]) and options[name] > 0,
      name,
      "positive",
      options[name]
    )
  end
  if options.tol and options.sweeps then neap.refuse "give the solver `tol` or `sweeps`, not both" end
  return options
end

---@param flow neap.Flow
---@return neap.Side[]
function pressure.changing_inlets(flow)
  local inlets = {}
  for _, side in ipairs(flow.is_steady and {} or flow.sides) do
    if side.kind == "inlet" and reads(flow, side.velocity).time then table.insert(inlets, side) end
  end
  return inlets
end

---Adds the inlets' acceleration to b, the divergence of the fluid's times its density. It is taken a little later, as a
---ramp may begin steeply.
---@param flow neap.Flow
---@param b neap.Field
---@param lead? number How much later.
function pressure.add_inlets(flow, b, lead)
  local t = flow.state.t
  for _, side in ipairs(pressure.changing_inlets(flow)) do
    local _, state = flow:extend { start_b = b }
    neap.set_time(t + neap.hold(lead or LEAD * neap.min(flow.grid.spacing) / flow.speed))
    state:kernel("inlet_acceleration", function(c)
      local face = side:face(c)
      local rate = flow.geometry:opening(face, side.axis) * neap.partial(side.velocity(face)[side.axis], c.t)
      local outflow = side.outward * c.flow_density * rate / c.spacing[side.axis]
      return { start_b = c.start_b + neap.where(flow.is_solid(c), 0, outflow) }
    end)(state, { region = side.layer })
    neap.set_time(t)
  end
end

---Gives a function that solves lap phi = b, where b is density div u / dt. `share` tightens the tolerance.
---`use` and `undo` are for the solver's `solve_and`.
---@param flow neap.Flow
---@param options table
---@param spec { phi: neap.Field, b: neap.Field, open?: neap.Field, solid?: neap.Field, coefficient?: neap.Field }
---@return fun(dt: number, share?: number, speed?: number, use?: function, undo?: function)
---@return neap.Chambers
---@return neap.LinearSolver
function pressure.solver(flow, options, spec)
  local least = 4 * neap.rounding[spec.b.precision] * flow.width / math.min(table.unpack(flow.grid.spacing))
  if options.tol and options.tol < least then
    neap.fail(
      "tol=%g is below the %.2g that rounding lets %s reach on this grid; raise it",
      options.tol,
      least,
      spec.b.precision
    )
  end
  local tolerance, unit = options.tol or math.max(pressure.TOLERANCE, least), 1
  local check_inlets = flow.chambers:inlets_check()
  local problem = neap.check.merge({ solver = options.solver, sweeps = options.sweeps, rank = options.rank }, spec)
  function problem.imbalance(total) -- The solver's own sum shows when the inlets need a look.
    local mean = math.abs(total) / unit / flow.grid.cell_count
    if mean > math.max(pressure.TOLERANCE, least) * flow.speed / flow.width then check_inlets() end
  end
  local solve, chambers = neap.poisson(problem), flow.chambers:through(spec.open)
  local keep_levels = chambers.numbers and chambers:keeper(spec.phi) -- The solver itself keeps that of a whole box.
  local function solve_step(dt, share, speed, use, undo)
    unit = flow.density / dt
    solve.goal = unit * math.max(least, (share or 1) * tolerance) * (speed or flow.speed) / flow.width
    if use and not keep_levels then return solve:solve_and(use, undo) end
    if chambers.numbers then check_inlets() end
    solve()
    if keep_levels then keep_levels() end
    -- The adjoint's b must sum to zero in each chamber, even where it is only the rounding of the first shift.
    if keep_levels and neap.is_differentiating() then keep_levels() end
    if use then use() end
  end
  return solve_step, chambers, solve
end

return pressure
