-- A spectrum sums to the energy, and gives back the power law that a field was made with.
local neap = require "neap"

local SHELLS = 20

-- One wave in each shell, of energy k^(-5/3), which turns from x toward y.
local function cascade(c)
  local sum = 0
  for k = 1, SHELLS do
    local kx, ky = math.floor(k * math.cos(k / SHELLS) + 0.5), 0
    while math.sqrt(kx ^ 2 + ky ^ 2) < k - 0.5 do
      ky = ky + 1
    end
    sum = sum + 2 * k ^ (-5 / 6) * neap.cos(kx * c.x + ky * c.y + k)
  end
  return sum
end

local function measure(spec, start)
  local run <close> = neap.run(function()
    local state = neap.state(neap.grid(spec), { u = start })
    local energy = state:mean("energy", function(c) return neap.dot(neap.vec(c.u), neap.vec(c.u)) / 2 end)
    local function results() return { energy = energy(state), spectrum = neap.spectrum(state.u) } end
    return neap.model { state = state, dt = 1, step = function() end, stop = { steps = 0 }, results = results }
  end, {}, { precision = "f64" })
  return run.results.spectrum, run.results.energy
end

return function(case)
  case:describe { title = "Spectra", equation = "Σ E(k) = mean |u|² / 2", citation = "Parseval's theorem" }
  local function noise(c)
    return neap.vec(c.dim, function() return c:random() end)
  end
  for name, spec in pairs {
    ["a line"] = { cells = { 101 }, periodic = true },
    ["a channel"] = { cells = { 48, 21 }, size = { 3, 1 }, periodic = { "x" } },
    ["a cube"] = { cells = { 16, 15, 12 }, periodic = true },
  } do
    local spectrum, energy = measure(spec, noise)
    local ratio = neap.total(spectrum.energy) / energy
    case:check("noise in " .. name .. ": sum over energy", ratio, { near = 1, within = 1e-13 })
  end

  local spectrum = measure({ cells = { 64, 64 }, size = { 2 * math.pi, 2 * math.pi }, periodic = true }, cascade)
  local k = neap.vec { table.unpack(spectrum.k, 2, SHELLS + 1) }
  local energy = { table.unpack(spectrum.energy, 2, SHELLS + 1) }
  case:check("a power law: largest relative error", neap.max(neap.abs(k ^ (5 / 3) * energy - 1)), { below = 1e-12 })
  case:plot("spectrum", {
    title = "A field with a power law",
    x = "k",
    y = "energy",
    log = "xy",
    { x = k, y = energy, label = "Neap", style = "points" },
    { x = k, y = k ^ (-5 / 3), label = "k^(-5/3)", style = "guide" },
  })
end
