-- Red-black Gauss-Seidel with successive over-relaxation (Young 1954).
local neap = require "neap"

---The least eigenvalue of -lap in the box, other than 0 in a singular problem.
---@param problem neap.Problem
---@return number
local function lowest_mode(problem)
  local fixed, free = 0, math.huge
  for axis, count in ipairs(problem.grid.cells) do
    local function eigenvalue(half_waves)
      return 4 * problem.conductances[axis] * math.sin(math.pi * half_waves / count / 2) ^ 2
    end
    local half_waves = neap.min(neap.vec(2 - problem:reflection(axis, -1) - problem:reflection(axis, 1))) / 4
    fixed = fixed + eigenvalue(half_waves)
    if count > 1 then free = math.min(free, eigenvalue(problem.grid.periodic[axis] and 2 or 1)) end
  end
  return fixed == 0 and problem.mass == 0 and free or fixed
end

---@param problem neap.Problem
---@param weight number
---@return number
local function best_omega(problem, weight)
  local gap = (problem.mass - weight * lowest_mode(problem))
    / (problem.mass - 2 * weight * neap.total(problem.conductances))
  return 2 / (1 + math.sqrt(1 - math.max(0, 1 - gap) ^ 2))
end

---@param problem neap.Problem
---@return neap.Iteration
return function(problem)
  local names = { step_size = problem:scratch "step_size", omega = neap.parameter(0, problem.grid) }
  local prepare = problem:kernel("relaxation", function(c)
    -- Across a periodic edge of odd length two cells of one colour move together, and must not overshoot.
    local omega = c.omega
    for axis, count in ipairs(problem.grid.cells) do
      if problem.grid.periodic[axis] and count % 2 == 1 then
        omega =
          neap.where(neap.eq(c.index[axis], 0) | neap.eq(c.index[axis], count - 1), neap.min(omega, 1), omega)
      end
    end
    return { step_size = omega * problem:inverse_diagonal(c) }
  end, names)
  local function relax(c) return { phi = c.phi + c.step_size * problem:residual(c) } end
  local red, black =
    problem:kernel("sor", relax, names, { colour = "red" }), problem:kernel("sor", relax, names, { colour = "black" })
  return {
    start = problem:per_weight(function(weight)
      local options = problem.options
      names.omega:set(options.omega or options.sweeps and 1 or best_omega(problem, weight * problem.greatest))
      prepare()
    end),
    advance = function(count)
      for _ = 1, count do
        red()
        black()
      end
    end,
  }
end
