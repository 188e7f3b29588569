-- Jacobi's method: phi <- (sum of the neighbours + alpha b) / beta, with ghost cells and one beta everywhere.

-- Undamped, the sweeps only flip the sign of a chequerboard, so they could never meet a tolerance.
local DAMPING = 0.95

---@param problem neap.Problem
---@return neap.Iteration
return function(problem)
  local omega = problem.options.omega or (problem.options.sweeps or problem.mass == 1) and 1 or DAMPING
  local sweep = problem:kernel(
    "jacobi",
    function(c) return { phi = c.phi + c.omega / problem:inner_diagonal(c) * problem:residual(c) } end,
    { omega = omega }
  )
  return {
    only_slows = true,
    advance = function(count)
      for _ = 1, count do
        sweep()
      end
    end,
  }
end
