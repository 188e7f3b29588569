-- A direct solve in a box: the Fourier modes that fit its sides are the eigenvectors of the five-point Laplacian.
local neap = require "neap"

---@param problem neap.Problem
---@return neap.Iteration
return function(problem)
  if problem.has_obstacles then
    neap.refuse "the fft solver needs a plain box, and cannot go round an obstacle; use solver=multigrid"
  end
  if problem.has_coefficient then
    neap.refuse "the fft solver needs one medium, and cannot take a coefficient; use solver=multigrid"
  end
  local function inverse(k, c)
    local eigenvalue = problem.mass - c.weight * neap.total((2 * neap.sin(k * c.spacing / 2) / c.spacing) ^ 2)
    return neap.where(neap.eq(eigenvalue, 0), 0, 1 / eigenvalue)
  end
  local state = neap.state(problem.grid, { weight = problem.names.weight })
  local from_b, correction, measure, correct = { from = problem.b, state = state }, nil, nil, nil
  return {
    stride = 1,
    patience = 1,
    solve = function() neap.spectral(problem.phi, inverse, from_b) end,
    -- Needed only for a tolerance near rounding.
    advance = function()
      correction = correction or problem:scratch("correction", true)
      measure = measure
        or problem:kernel("remainder", function(c) return { r = problem:residual(c) } end, { r = correction })
      correct = correct or problem:kernel("correct", function(c) return { phi = c.phi + c.r } end, { r = correction })
      measure()
      neap.spectral(correction, inverse, { state = state })
      correct()
    end,
  }
end
