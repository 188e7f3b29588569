-- Poisson solves at 1024 x 1024 in f64: multigrid beside hypre, the FFT beside bare transforms, filters beside Jacobi.
local neap = require "neap"

local N, REPEATS = 1024, 5
local squares = neap.kind({ fields = { phi = neap.scalar } }):sum("squares", function(c) return c.phi ^ 2 end)

local function per_unknown(seconds) return seconds / N ^ 2 * 1e9 end

-- Each solve starts from zero, on fields and kernels that the first has made.
local function ours(bench, options)
  options.n = N
  return function()
    local run <close> = neap.run("poisson", options)
    local seconds = 0
    for _ = 1, REPEATS do
      run.state.phi:set(0)
      seconds = seconds + bench:time(run.state, run.model.step)
    end
    return per_unknown(seconds / REPEATS), squares(run.state)
  end
end

local function peer(bench, ...)
  local arguments = { ... }
  return function()
    local run, absence = bench:peer(table.unpack(arguments))
    return run and per_unknown(run.seconds), run and run.result or absence
  end
end

return function(bench)
  local unit = "ns/unknown"
  local times = bench:race {
    unit = unit,
    tolerance = 1e-6,
    { "multigrid", ours(bench, { solver = "multigrid", tol = 1e-8 }) },
    {
      "hypre PFMG",
      peer(bench, "poisson_hypre.c", { N }, { mpi = true, flags = { "-I/usr/include/hypre", "-lHYPRE" } }),
    },
  }
  bench:against("hypre / multigrid", bench.ratio(times["hypre PFMG"], times.multigrid), { at_least = 4 })

  for _, boundary in ipairs { "dirichlet", "periodic" } do
    local whole, bare = "fft, " .. boundary, "FFTW's transforms, " .. boundary
    times = bench:race {
      unit = unit,
      { whole, ours(bench, { solver = "fft", boundary = boundary }) },
      {
        bare,
        peer(
          bench,
          "poisson_fftw.c",
          { N, boundary == "periodic" and 1 or 0 },
          { flags = { "-lfftw3_omp", "-lfftw3" } }
        ),
      },
    }
    bench:against(whole .. " / transforms", bench.ratio(times[whole], times[bare]), { at_most = 1.5 })
  end

  times = bench:race {
    unit = unit,
    { "32 Jacobi sweeps", ours(bench, { solver = "jacobi", sweeps = 32 }) },
    { "filter, rank 1", ours(bench, { solver = "filter", sweeps = 32, rank = 1 }) },
    { "filter, rank 4", ours(bench, { solver = "filter", sweeps = 32, rank = 4 }) },
  }
  for _, name in ipairs { "filter, rank 1", "filter, rank 4" } do
    bench:figure("Jacobi / " .. name, times["32 Jacobi sweeps"] / times[name], "times")
  end
end
