-- Lattice Boltzmann with BGK in f32, beside lbmpy: D2Q9 at 4096 x 4096, and D3Q19 at 256 x 256 x 256.
local SETS = {
  { stencil = "D2Q9", dim = 2, n = 4096, steps = 1000, peer_steps = 40, aim = 1.6, bytes = 90 },
  { stencil = "D3Q19", dim = 3, n = 256, steps = 200, peer_steps = 20, aim = 0.9, bytes = 180 },
}

local function measure(bench, set)
  local cells, peak = set.n ^ set.dim, 0
  local function ours(model)
    return function()
      local run = bench:command {
        model,
        "n=" .. set.n,
        "dim=" .. set.dim,
        "method=lbm",
        "collision=bgk",
        "--precision",
        "f32",
        "--steps",
        set.steps,
      }
      peak = math.max(peak, run.peak_bytes)
      return cells * set.steps / run.step_seconds / 1e6
    end
  end
  local function peer()
    local run, absence = bench:peer("lbm_lbmpy.py", { set.stencil, set.n, set.peer_steps })
    return run and cells * set.peer_steps / run.seconds / 1e6, absence
  end

  local periodic, walled, lbmpy = set.stencil .. ", Neap", set.stencil .. ", Neap's cavity", set.stencil .. ", lbmpy"
  local rates = bench:race {
    unit = "Mcells/s",
    rounds = 3,
    { periodic, ours "taylor_green" },
    { lbmpy, peer },
    set.dim == 2 and { walled, ours "cavity" } or nil,
  }
  bench:against(set.stencil .. ": Neap / lbmpy", bench.ratio(rates[periodic], rates[lbmpy]), { at_least = set.aim })
  bench:against(set.stencil .. ": cavity / periodic", bench.ratio(rates[walled], rates[periodic]), { at_least = 0.85 })
  local bytes = 8 * tonumber(set.stencil:match "%d+$")
  bench:figure(set.stencil .. ": lbmpy's memory traffic", rates[lbmpy] and rates[lbmpy] * bytes / 1e3, "GB/s")
  bench:against(set.stencil .. ": peak memory", peak / cells, { at_most = set.bytes, unit = "bytes/cell" })
end

return function(bench)
  for _, set in ipairs(SETS) do
    measure(bench, set)
  end
end
