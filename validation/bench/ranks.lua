-- Two MPI ranks of one thread beside one rank of two threads, and what a rank sends in a step.
local neap = require "neap"

local CASES = {
  {
    name = "D2Q9",
    line = "taylor_green n=4096 method=lbm collision=bgk --precision f32 --steps 1000",
    has_aims = true,
  },
  { name = "D3Q19", line = "taylor_green n=256 dim=3 method=lbm collision=bgk --precision f32 --steps 100" },
  { name = "water", line = "mound n=2048 order=2 flux=hll lam=0.3 --steps 100" },
  { name = "multigrid", line = "poisson n=2048 solver=multigrid --steps 1" },
  { name = "FFT", line = "poisson n=2048 solver=fft --steps 10" },
}

return function(bench)
  if not bench:execute({ "mpirun", "--version" }).output:find "Open MPI" then
    return bench:figure("ranks", nil, "", "Open MPI is not installed")
  end
  for _, case in ipairs(CASES) do
    local runs, threaded, split = {}, case.name .. ", two threads", case.name .. ", two ranks"
    local function on(ranks)
      return function()
        local words = neap.check.words(case.line .. " --threads " .. 2 // ranks)
        runs[ranks] = bench:command(words, nil, ranks > 1 and ranks or nil)
        return runs[ranks].step_seconds
      end
    end
    local seconds = bench:race { unit = "s", rounds = 3, { threaded, on(1) }, { split, on(2) } }
    local speed, memory = seconds[threaded] / seconds[split], runs[2].peak_bytes / runs[1].peak_bytes
    if case.has_aims then
      bench:against(case.name .. ": ranks' speed / threads'", speed, { at_least = 0.85 })
      bench:against(case.name .. ": a rank's memory / the whole", memory, { at_most = 0.6 })
    else
      bench:figure(case.name .. ": ranks' speed / threads'", speed, "times")
    end
    bench:figure(case.name .. ": messages", runs[2].messages / runs[2].steps, "a step")
    bench:figure(case.name .. ": sent", runs[2].message_bytes / runs[2].steps / 1e3, "kB a step")
  end
end
