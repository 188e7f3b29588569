-- The mound at 2048 x 2048 in f64, beside a plain C loop, pystencils and hawk.
local N, STEPS = 2048, 200

return function(bench)
  local function rate(seconds) return N * N * STEPS / seconds / 1e6 end
  local peak, slabs = 0, 0
  local function ours()
    local run = bench:command { "mound", "n=" .. N, "--steps", STEPS }
    peak, slabs = math.max(peak, run.peak_bytes), run.slab_bytes
    return rate(run.step_seconds), run.results.energy
  end
  local function peer(file)
    return function()
      local run, absence = bench:peer(file, { N, STEPS })
      return run and rate(run.seconds), run and run.result or absence
    end
  end

  local rates = bench:race {
    unit = "Mcells/s",
    tolerance = 1e-9,
    { "Neap", ours },
    { "plain C loop", peer "mound_plain.c" },
    { "pystencils", peer "mound_pystencils.py" },
    { "hawk", peer "mound_hawk.py" },
  }
  bench:against("Neap / plain C loop", bench.ratio(rates.Neap, rates["plain C loop"]), { at_least = 1.5 })
  bench:against("Neap / pystencils", bench.ratio(rates.Neap, rates.pystencils), { at_least = 1 })
  bench:against("Neap / hawk", bench.ratio(rates.Neap, rates.hawk), { at_least = 1 })
  bench:figure("slabs", slabs / 1e6, "MB")
  bench:against("peak memory", peak / 1e6, { at_most = math.floor(1.15 * slabs / 1e6 + 100), unit = "MB" })
end
