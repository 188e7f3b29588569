-- Lattice Boltzmann beside lbmpy: BGK at 4096^2 and 256^3, and the default collision round a sphere.
local ROWS = {
  {
    label = "D2Q9 BGK f32",
    cells = { 4096, 4096 },
    model = { "taylor_green", "n=4096" },
    walled = { "cavity", "n=4096" },
    steps = 200,
    peer_steps = 40,
    aim = 2.2,
    bytes = 52,
  },
  {
    label = "D3Q19 BGK f32",
    cells = { 256, 256, 256 },
    model = { "taylor_green", "n=256", "dim=3" },
    steps = 100,
    peer_steps = 20,
    aim = 1.4,
    bytes = 95,
  },
  {
    label = "D3Q19 central f64, round a sphere",
    cells = { 256, 128, 128 },
    model = { "sphere.lua", "n=128" },
    steps = 400,
    peer_steps = 30,
    aim = 1.3,
    has_sphere = true,
  },
}

local function measure(bench, row)
  local stencil, collision, precision = row.label:lower():match "(%w+) (%w+) (%w+)"
  local cells, peaks, pattern = row.cells[1] * row.cells[2] * (row.cells[3] or 1), {}, 0
  local function ours(model)
    return function()
      local run = bench:command {
        model[1],
        "method=lbm",
        "collision=" .. collision,
        "lattice=" .. stencil:upper(),
        "--precision",
        precision,
        "--steps",
        row.steps,
        table.unpack(model, 2),
      }
      peaks[model] = math.max(peaks[model] or 0, run.peak_bytes)
      return cells * row.steps / run.step_seconds / 1e6
    end
  end
  local function peer()
    local shape, edges = table.concat(row.cells, "x"), row.has_sphere and "sphere" or "bare"
    local run, absence =
      bench:peer("lbm_lbmpy.py", { stencil:upper(), shape, row.peer_steps, collision, precision, edges, pattern })
    pattern = run and math.floor(run.result) or pattern -- The first round finds the fastest.
    return run and cells * row.peer_steps / run.seconds / 1e6, absence
  end

  local prefix = row.label .. ": "
  local neap, walled, lbmpy = prefix .. "Neap", prefix .. "Neap's cavity", prefix .. "lbmpy"
  local rates = bench:race {
    unit = "Mcells/s",
    rounds = 3,
    { neap, ours(row.model) },
    { lbmpy, peer },
    row.walled and { walled, ours(row.walled) } or nil,
  }
  bench:against(prefix .. "Neap / lbmpy", bench.ratio(rates[neap], rates[lbmpy]), { at_least = row.aim })
  bench:against(prefix .. "cavity / periodic", bench.ratio(rates[walled], rates[neap]), { at_least = 0.85 })
  if not row.bytes then return bench:figure(prefix .. "peak memory", peaks[row.model] / cells, "bytes/cell") end
  bench:against(prefix .. "peak memory", peaks[row.model] / cells, { at_most = row.bytes, unit = "bytes/cell" })
end

return function(bench)
  bench:unpack "sphere.lua"
  for _, row in ipairs(ROWS) do
    measure(bench, row)
  end
end
