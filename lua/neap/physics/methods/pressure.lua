-- The linear solves that stable fluids and the projection method share: their options, and the one for pressure.
local neap = require "neap"

local pressure = {}

local TOLERANCE = 1e-6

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

---What may be left when the inlets of a flow with no outlet are summed: the error of sampling a profile.
---@param flow neap.Flow
---@return number
local function flux_slack(flow)
  local slack = 0
  for _, side in ipairs(flow.sides) do
    local fewest = math.huge
    for axis, count in ipairs(flow.grid.cells) do
      if axis ~= side.axis then fewest = math.min(fewest, count) end
    end
    if side.kind == "inlet" then
      slack = slack + math.min(0.01, 1 / fewest ^ 2) * flow.speed / flow.grid.size[side.axis]
    end
  end
  return slack > 0 and slack * flow.grid.cell_count or math.huge
end

---Gives a function that solves lap phi = b, where b is density div u / dt. `share` tightens the tolerance.
---@param flow neap.Flow
---@param options table
---@param spec { phi: neap.Field, b: neap.Field, open?: neap.Field, solid?: neap.Field }
---@return fun(dt: number, share?: number)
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
  local tolerance, slack, unit = options.tol or math.max(TOLERANCE, least), flux_slack(flow), 1
  local problem = { solver = options.solver, sweeps = options.sweeps, rank = options.rank }
  for key, value in pairs(spec) do
    problem[key] = value
  end
  function problem.imbalance(total)
    if math.abs(total) / unit <= slack then return end
    neap.fail(
      "at t = %.4g there is a net %s a sealed box, where an incompressible fluid cannot pile up or thin out; "
        .. "balance the inlets, or add neap.outlet()",
      flow.state.t,
      total < 0 and "inflow into" or "outflow from"
    )
  end
  local solve = neap.poisson(problem)
  return function(dt, share)
    unit = flow.density / dt
    solve.goal = unit * math.max(least, (share or 1) * tolerance) * flow.speed / flow.width
    solve()
  end
end

return pressure
