-- The cost of a gradient, in forward runs, and beside JAX's gradient of the same scheme.
local neap = require "neap"

local STEPS, STEPS_FOR_JAX = 400, 200 -- It keeps every step.
local CELLS_FOR_JAX = { acoustic = 384, lbm_d2q9 = 256 }

-- Waves fill the ground from the start, so that nothing is subnormal.
local function ripple(c) return neap.cos(0.05 * c.x + 0.03 * c.y) end

local function loudness(run)
  local sum = 0
  for receiver = 1, 9 do
    for _, heard in ipairs(run.series["receiver_" .. receiver]) do
      sum = sum + heard ^ 2
    end
  end
  return sum
end

local function momentum(run)
  return run.state:sum("momentum", function(c) return (c.f[2] - c.f[4]) ^ 2 end)(run.state)
end

local CASES = {
  { model = "acoustic", n = 512, precision = "f64", of = loudness, wrt = "speed", start = { p = ripple } },
  { model = "lbm_d2q9", n = 1024, precision = "f32", of = momentum, wrt = "f" },
}

local Slope = neap.kind { fields = { g = neap.scalar } }
local squares = Slope:sum("squares", function(c) return neap.total(neap.vec(c.g * c.g)) end)

local function gradient(case, n, steps)
  return function()
    local how = { of = case.of, wrt = case.wrt, start = case.start, precision = case.precision, steps = steps }
    local run <close> = neap.differentiate(case.model, { n = n }, how)
    return run.step_seconds + run.gradient_seconds, math.sqrt(squares { g = run.gradient[case.wrt] })
  end
end

local function compare(bench, case, title, ours, theirs, most, tolerance)
  ours[1], theirs[1] = case.model .. ", " .. ours[1], case.model .. ", " .. theirs[1]
  local seconds = bench:race { unit = "s", rounds = 3, tolerance = tolerance, ours, theirs }
  bench:against(case.model .. ", " .. title, bench.ratio(seconds[ours[1]], seconds[theirs[1]]), { at_most = most })
end

return function(bench)
  for _, case in ipairs(CASES) do
    local function untiled()
      local how = { start = case.start, precision = case.precision, steps = STEPS }
      return bench:untiled_seconds(case.model, { n = case.n }, how)
    end
    local function jax()
      local run, absence = bench:peer("gradient_jax.py", { case.model, CELLS_FOR_JAX[case.model], STEPS_FOR_JAX })
      return run and run.seconds, run and run.result or absence
    end
    compare(bench, case, "gradient / run", { "gradient", gradient(case, case.n, STEPS) }, { "untiled run", untiled }, 4)
    local shorter = { "shorter gradient", gradient(case, CELLS_FOR_JAX[case.model], STEPS_FOR_JAX) }
    compare(bench, case, "Neap / JAX", shorter, { "the same by JAX", jax }, 0.333, 1e-4)
  end
end
