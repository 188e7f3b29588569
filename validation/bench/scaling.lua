-- The time for each cell at 1024 x 1024 and at ten times as many cells, and the memory of a long run.
local SMALL, LARGE = 1024, 3240
local CASES = {
  { name = "heat", steps = 1000, "heat" },
  { name = "first-order water", steps = 200, "mound" },
  { name = "second-order water", steps = 40, "thacker" },
  { name = "D2Q9", steps = 400, "taylor_green", "method=lbm", "--precision", "f32" },
  { name = "multigrid", steps = 1, "poisson", "solver=multigrid" },
}

local function compare_sizes(bench, case)
  local function at(n)
    return function()
      local run = bench:command { "n=" .. n, "--steps", case.steps, table.unpack(case) }
      return run.step_seconds / run.steps / n ^ 2 * 1e9
    end
  end
  local small, large = ("%s, n = %d"):format(case.name, SMALL), ("%s, n = %d"):format(case.name, LARGE)
  local times = bench:race { unit = "ns/cell", rounds = 3, { small, at(SMALL) }, { large, at(LARGE) } }
  bench:against(case.name .. ": large / small", times[large] / times[small], { at_most = 1.3 })
end

local function compare_lengths(bench, name, ...)
  local short, long = bench:command { "--steps", 10000, ... }, bench:command { "--steps", 100000, ... }
  bench:against(name .. ": memory, 100,000 steps / 10,000", long.peak_bytes / short.peak_bytes, { at_most = 1.05 })
end

return function(bench)
  for _, case in ipairs(CASES) do
    compare_sizes(bench, case)
  end
  compare_lengths(bench, "water", "thacker", "n=32")
  compare_lengths(bench, "D2Q9", "cavity", "n=64", "method=lbm")
  compare_lengths(bench, "projection with multigrid", "cavity", "n=16", "solver=multigrid")
  compare_lengths(bench, "stable fluids", "smoke", "n=16")
end
