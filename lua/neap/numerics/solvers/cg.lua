-- Conjugate gradients (Hestenes and Stiefel 1952). The step lengths stay on the device, as parameters.
local neap = require "neap"

---A quotient that is 0 once the residual is.
---@param a neap.Value
---@param b neap.Value
---@return neap.Value
local function share(a, b) return neap.where(neap.eq(b, 0), 0, a / b) end

---@param problem neap.Problem
---@return neap.Iteration
return function(problem)
  local r, p = problem:scratch "residual", problem:scratch("direction", true)
  local function square(c) return problem:product(c, c.r, c.r) end
  local products, curvature, turns =
    { neap.parameter(0, problem.grid), neap.parameter(0, problem.grid) }, neap.parameter(0, problem.grid), {}
  for turn, product in ipairs(products) do
    local names = { r = r, p = p, product = product, last = products[3 - turn], curvature = curvature }
    turns[turn] = {
      problem:sum("cg_residual", square, { r = r, into = product }),
      problem:kernel("cg_direction", function(c) return { p = c.r + share(c.product, c.last) * c.p } end, names),
      problem:sum(
        "cg_curvature",
        function(c) return problem:product(c, c.p, problem:apply(c, "p")) end,
        { p = p, into = curvature }
      ),
      problem:kernel("cg_step", function(c)
        local length = share(c.product, c.curvature)
        return { phi = c.phi + length * c.p, r = c.r - length * problem:apply(c, "p") }
      end, names),
    }
  end
  local begin = problem:kernel("cg_start", function(c) return { r = problem:residual(c) } end, { r = r })
  local squares = problem:sum("cg_residual", square, { r = r })

  local turn
  return {
    stride = 1,
    start = function()
      turn = 1
      products[2]:set(0)
      begin()
    end,
    advance = function(count)
      for _ = 1, count do
        for _, pass in ipairs(turns[turn]) do
          pass()
        end
        turn = 3 - turn
      end
      return squares()
    end,
  }
end
