-- Jacobi sweeps by Poisson filters: filter_design.lua makes them, and this applies them. A fixed number of sweeps is
-- one filter of b. For a tolerance, a filter of damped sweeps is applied to the residual again and again.
local design = require "neap.numerics.solvers.filter_design"
local neap = require "neap"

local where = neap.where
local RANK, MOST_SWEEPS, DAMPING = { 1, 4, 8 }, 100, 0.8
local RADIUS_STEP = 4 -- Filters of nearly the same width share a kernel.

---The values out to a radius on one side. At an obstacle or a wall the walk turns and goes back the way it came.
---@param problem neap.Problem
---@param c neap.Cell
---@param axis integer
---@param heading neap.Value -1 or 1.
---@param radius integer
---@return neap.Value[]
local function walk(problem, c, axis, heading, radius)
  local values, index, sign = {}, c.index[axis], 1
  local function fetch(name, along)
    local at = neap.vec(c.index)
    at[axis] = along
    return neap.fetch(c, name, at)
  end
  for n = 1, radius do
    local ahead = index + heading
    local is_blocked = neap.eq(fetch("volume", ahead), 0)
    sign = sign * where(is_blocked, problem.leaks and -1 or 1, 1)
    if not problem.grid.periodic[axis] then
      local is_low, is_high = neap.lt(ahead, 0), neap.ge(ahead, c.cells[axis])
      sign = sign * where(is_low, problem:reflection(axis, -1), where(is_high, problem:reflection(axis, 1), 1))
      is_blocked = is_blocked | is_low | is_high
    end
    index, heading = where(is_blocked, index, ahead), where(is_blocked, -heading, heading)
    values[n] = sign * fetch("from", index)
  end
  return values
end

---@param problem neap.Problem
---@param c neap.Cell
---@param axis integer
---@param radius integer
---@return neap.Value
local function convolve(problem, c, axis, radius)
  local sides = {}
  for _, heading in ipairs { -1, 1 } do
    sides[heading] = problem.has_obstacles and walk(problem, c, axis, heading, radius) or {}
    for n = #sides[heading] + 1, radius do
      sides[heading][n] = c:along(axis, heading * n).from
    end
  end
  local sums = { c.tap0 * c.from, 0, 0, 0 } -- Several, so that the additions need not wait for each other.
  for n = 1, radius do
    sums[n % 4 + 1] = sums[n % 4 + 1] + c["tap" .. n] * (sides[-1][n] + sides[1][n])
  end
  return problem:coefficient(c, "volume") * neap.total(sums)
end

---@param problem neap.Problem
---@param source neap.Field
---@return fun(terms: neap.FilterTerm[]) add_filtered Adds the filtered source to phi.
local function applier(problem, source)
  local dim, taps, passes = problem.grid.dim, {}, {}
  local stages = { source, problem:scratch("filtered", true), dim == 3 and problem:scratch("filtered", true) or nil }
  for n = 0, design.reach do
    taps[n] = neap.parameter(0, problem.grid)
  end
  local function pass(axis, radius)
    local names = { from = stages[axis], to = stages[axis + 1] }
    for n = 0, radius do
      names["tap" .. n] = taps[n]
    end
    return problem:kernel("filter_" .. neap.axis_names[axis], function(c)
      if axis < dim then return { to = convolve(problem, c, axis, radius) } end
      return { phi = c.phi + convolve(problem, c, axis, radius) }
    end, names)
  end
  return function(terms)
    for _, term in ipairs(terms) do
      for axis, values in ipairs(term.taps) do
        local radius = (#values + RADIUS_STEP - 2) // RADIUS_STEP * RADIUS_STEP
        for n = 0, radius do
          taps[n]:set((values[n + 1] or 0) * (axis == dim and term.value or 1))
        end
        local key = axis .. " " .. radius
        passes[key] = passes[key] or pass(axis, radius)
        passes[key]()
      end
    end
  end
end

---@param problem neap.Problem
---@param weight number
---@param sweeps integer
---@param omega number
---@param first number The first guess, as a multiple of b.
---@return neap.FilterTerm[]
local function filter_of(problem, weight, sweeps, omega, first)
  local dim, link = problem.grid.dim, -weight * problem.conductances[1]
  local step = omega / (problem.mass + 2 * dim * link)
  local terms = design.terms(
    { dim = dim, sweeps = sweeps, centre = 1 - omega, side = step * link, source = step, first = first },
    problem.options.rank or RANK[dim]
  )
  local gain = first == 1 and design.gain(terms) or 1 -- Diffusion must keep a constant, however much is cut.
  for _, term in ipairs(terms) do
    term.value = term.value / gain
  end
  return terms
end

---@param problem neap.Problem
---@return neap.Iteration
return function(problem)
  if not problem.grid.is_square then neap.refuse "the filter solver needs the same spacing on every axis" end
  if problem.has_coefficient then
    neap.refuse "the filter solver needs one medium, and cannot take a coefficient; use solver=multigrid"
  end
  local sweeps, omega, rounds = problem.options.sweeps, problem.options.omega, 0
  -- With nothing dropped, more sweeps than one filter reaches can go in rounds.
  if sweeps and (problem.options.rank or 0) >= design.reach then rounds = (sweeps - 1) // design.reach end
  if sweeps and rounds == 0 and sweeps > MOST_SWEEPS then
    neap.refuse("a filter of rank under %d stands for at most %d sweeps", design.reach, MOST_SWEEPS)
  end
  local source = problem:scratch("residual", true)
  local add_filtered, opening, repeated = applier(problem, source), nil, nil ---@type function, any, any
  local take_residual = problem:kernel("remainder", function(c) return { r = problem:residual(c) } end, { r = source })
  local take_b = problem:kernel(
    "filter_start",
    function(c) return { r = problem:source(c), phi = (1 - problem:coefficient(c, "volume")) * c.phi } end,
    { r = source }
  )
  return {
    stride = design.reach,
    only_slows = true,
    start = problem:per_weight(function(weight)
      opening = sweeps and filter_of(problem, weight, sweeps - rounds * design.reach, omega or 1, problem.mass)
      repeated = (rounds > 0 or not sweeps)
        and filter_of(problem, weight, design.reach, omega or sweeps and 1 or DAMPING, 0)
    end),
    advance = function()
      if opening then
        take_b()
        add_filtered(opening)
      end
      for _ = 1, sweeps and rounds or 1 do
        take_residual()
        add_filtered(repeated)
      end
    end,
  }
end
