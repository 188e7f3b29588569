-- Lattice Boltzmann beside lbmpy, with the default central moments and with BGK, at 4096^2 and 256^3.
local LATTICES = {
  { stencil = "D2Q9", dim = 2, n = 4096, steps = 1000, peer_steps = 40, aim = 1.6, bytes = 90 },
  { stencil = "D3Q19", dim = 3, n = 256, steps = 200, peer_steps = 20, aim = 0.9, bytes = 180 },
}
local FORMS = {
  { label = "central f64 (default)", collision = "central", precision = "f64", size = 8 },
  { label = "central f32", collision = "central", precision = "f32", size = 4 },
  { label = "BGK f32", collision = "bgk", precision = "f32", size = 4, has_aims = true },
}

local function measure(bench, set, form)
  local cells, peak = set.n ^ set.dim, 0
  local function ours(model)
    return function()
      local run = bench:command {
        model,
        "n=" .. set.n,
        "dim=" .. set.dim,
        "method=lbm",
        "collision=" .. form.collision,
        "lattice=" .. set.stencil,
        "--precision",
        form.precision,
        "--steps",
        set.steps,
      }
      peak = math.max(peak, run.peak_bytes)
      return cells * set.steps / run.step_seconds / 1e6
    end
  end
  local function peer()
    local run, absence =
      bench:peer("lbm_lbmpy.py", { set.stencil, set.n, set.peer_steps, form.collision, form.precision })
    return run and cells * set.peer_steps / run.seconds / 1e6, absence
  end
  local prefix = ("%s %s: "):format(set.stencil, form.label)
  local function report(quantity, value, aim)
    if form.has_aims then return bench:against(prefix .. quantity, value, aim) end
    if value then bench:figure(prefix .. quantity, value, aim.unit or "times") end
  end

  local periodic, walled, lbmpy = prefix .. "Neap", prefix .. "Neap's cavity", prefix .. "lbmpy"
  local rates = bench:race {
    unit = "Mcells/s",
    rounds = 3,
    { periodic, ours "taylor_green" },
    { lbmpy, peer },
    set.dim == 2 and form.has_aims and { walled, ours "cavity" } or nil,
  }
  report("Neap / lbmpy", bench.ratio(rates[periodic], rates[lbmpy]), { at_least = set.aim })
  report("cavity / periodic", bench.ratio(rates[walled], rates[periodic]), { at_least = 0.85 })
  local bytes = 2 * form.size * tonumber(set.stencil:match "%d+$")
  bench:figure(prefix .. "lbmpy's memory traffic", rates[lbmpy] and rates[lbmpy] * bytes / 1e3, "GB/s")
  report("peak memory", peak / cells, { at_most = set.bytes, unit = "bytes/cell" })
end

return function(bench)
  for _, set in ipairs(LATTICES) do
    for _, form in ipairs(FORMS) do
      measure(bench, set, form)
    end
  end
end
