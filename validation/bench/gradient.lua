-- The cost of a gradient, in forward runs, and beside JAX's gradient of the same scheme.
local neap = require "neap"

local function ripple(c) return neap.cos(0.05 * c.x + 0.03 * c.y) end
local function momentum(c) return (c.f[2] - c.f[4]) ^ 2 end

local function loudness(run)
  local sum = 0
  for receiver = 1, 9 do
    for _, heard in ipairs(run.series["receiver_" .. receiver]) do
      sum = sum + heard ^ 2
    end
  end
  return sum
end

-- Waves fill the ground from the start, so that nothing is subnormal.
local CASES = {
  { name = "acoustic", model = "acoustic", of = loudness, wrt = "speed", start = { p = ripple }, precision = "f64" },
  {
    name = "D2Q9",
    model = "lbm_d2q9",
    of = function(run) return run.state:sum("momentum", momentum)(run.state) end,
    wrt = "f",
    precision = "f32",
  },
}
-- JAX keeps every step, so it gets a run that is short enough for that.
local LONG, SHORT = { n = 1024, steps = 400 }, { n = 512, steps = 200 }
local size = neap
  .kind({ fields = { g = neap.scalar } })
  :sum("size", function(c) return neap.total(neap.vec(c.g * c.g)) end)

local function gradient(case, scale)
  return function()
    local how = { of = case.of, wrt = case.wrt, start = case.start, precision = case.precision, steps = scale.steps }
    local run <close> = neap.differentiate(case.model, { n = scale.n }, how)
    return run.step_seconds + run.gradient_seconds, math.sqrt(size { g = run.gradient[case.wrt] })
  end
end

return function(bench)
  for _, case in ipairs(CASES) do
    local function untiled()
      local how = { start = case.start, precision = case.precision, steps = LONG.steps }
      return bench:untiled_seconds(case.model, { n = LONG.n }, how)
    end
    local function jax()
      local run, absence = bench:peer("gradient_jax.py", { case.model, SHORT.n, SHORT.steps })
      return run and run.seconds, run and run.result or absence
    end
    local forward, long, short, peer = "%s, untiled run", "%s, gradient", "%s, short gradient", "%s, the same by JAX"
    forward, long, short, peer =
      forward:format(case.name), long:format(case.name), short:format(case.name), peer:format(case.name)
    local times = bench:race { unit = "s", rounds = 3, { forward, untiled }, { long, gradient(case, LONG) } }
    bench:against(case.name .. ", gradient / run", bench.ratio(times[long], times[forward]), { at_most = 4 })
    times = bench:race { unit = "s", rounds = 3, tolerance = 1e-4, { short, gradient(case, SHORT) }, { peer, jax } }
    bench:against(case.name .. ", Neap / JAX", bench.ratio(times[short], times[peer]), { at_most = 0.333 })
  end
end
