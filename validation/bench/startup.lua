-- The time to a first result with its pictures, and the same small cavity on an empty cache in Neap and in lbmpy.
local neap = require "neap"

local N, STEPS = 64, 1000

-- lbmpy is given the lattice's numbers from Neap's run, and must end with the same kinetic energy.
local function race_lbmpy(bench)
  local lattice
  local function ours()
    local line = { "cavity", "method=lbm", "collision=trt", "n=" .. N, "--steps", STEPS }
    local run = bench:command(line, bench:empty_cache())
    local energy = neap.table(bench.scratch .. "/out/series.csv").energy
    lattice = { N, STEPS, run.results.tau, run.results.mach / math.sqrt(3) }
    return run.seconds, energy[#energy]
  end
  local function lbmpy()
    local run, absence = bench:peer("startup_lbmpy.py", lattice, { cache = bench:empty_cache() })
    return run and run.wall, run and run.result or absence
  end
  local name, peer = "lattice cavity, empty cache, Neap", "lattice cavity, empty cache, lbmpy"
  local seconds = bench:race { unit = "s", tolerance = 0.002, { name, ours }, { peer, lbmpy } }
  bench:against("Neap / lbmpy", bench.ratio(seconds[name], seconds[peer]), { at_most = 0.5 })
end

local function first_result(bench, model)
  local cache
  local function cold()
    cache = bench:empty_cache()
    return bench:command({ model }, cache).seconds
  end
  local function warm() return bench:command({ model }, cache).seconds end
  local function until_stepping() return bench:launch_seconds() + bench:command({ model }, cache).startup_seconds end
  local name = "neap run " .. model
  local waiting = name .. ", warm cache, until the first step"
  local seconds = bench:race {
    unit = "s",
    { name .. ", empty cache", cold },
    { name .. ", warm cache", warm },
    { waiting, until_stepping },
  }
  bench:against(model .. ": until the first step", seconds[waiting], { at_most = 0.2, unit = "s" })
end

-- What an empty cache adds to the whole command: compiling, and interpreting the kernels that are not compiled yet.
local function race_older(bench)
  local function waiting(run_cavity)
    return function()
      local cache = bench:empty_cache()
      local cold, absence = run_cavity(bench, { "cavity" }, cache)
      return cold and cold.seconds - run_cavity(bench, { "cavity" }, cache).seconds, absence
    end
  end
  local name, peer = "cavity, empty cache less warm, Neap", "cavity, empty cache less warm, older Neap"
  local seconds = bench:race { unit = "s", { name, waiting(bench.command) }, { peer, waiting(bench.older_neap) } }
  bench:against("compiling cavity: Neap / older Neap", bench.ratio(seconds[name], seconds[peer]), { at_most = 0.5 })
end

local function large_lattice(bench)
  local line = { "cavity", "method=lbm", "dim=3", "n=128", "--steps", 1 }
  bench:command(line)
  local function until_stepping() return bench:launch_seconds() + bench:command(line).startup_seconds end
  bench:race { unit = "s", rounds = 3, { "lattice cavity of 128³, warm cache, until the first step", until_stepping } }
end

return function(bench)
  race_lbmpy(bench)
  first_result(bench, "mound")
  first_result(bench, "cavity")
  race_older(bench)
  large_lattice(bench)
end
