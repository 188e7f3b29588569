-- A cylinder that oscillates in still fluid, at Re 100 and KC 5. Noise is the force beyond its first harmonics.
local neap = require "neap"

local PERIOD, HARMONICS = 5, 15

---@return number noise As a root mean square.
---@return table curve Of the last period.
local function noise_of(run, label)
  local series, curve, spans = run.series, { x = {}, y = {}, label = label }, {}
  for row = 2, #series.time do
    if series.time[row] > run.time - PERIOD then
      table.insert(curve.x, series.time[row])
      table.insert(curve.y, series.force[row])
      table.insert(spans, (series.time[row] - series.time[row - 1]) / PERIOD)
    end
  end
  local phase, rest, weights = 2 * math.pi / PERIOD * neap.vec(curve.x), neap.vec(curve.y), neap.vec(spans)
  for harmonic = 0, HARMONICS do
    for _, wave in ipairs { neap.cos(harmonic * phase), harmonic > 0 and neap.sin(harmonic * phase) or nil } do
      rest = rest - neap.dot(weights * wave, rest) / neap.dot(weights * wave, wave) * wave
    end
  end
  return math.sqrt(neap.dot(weights * rest, rest)), curve
end

return function(case)
  case:describe {
    title = "Oscillating cylinder",
    equation = "F = −cd ρ D U |U| / 2 − ci ρ (π D² / 4) dU/dt",
    citation = "Dütsch, Durst, Becker and Lienhart (1998)",
  }
  local published, panel = case:reference "moving_bodies.csv", { title = "Re 100, KC 5", x = "time", y = "force" }
  -- The quick check has half the cells, and so four times the error.
  local options = case.full and { n = 32, width = 12, periods = 3 } or { n = 16, width = 8, periods = 2.25 }
  for _, method in ipairs(case.full and { "projection", "lbm" } or { "projection" }) do
    options.method = method
    local run <close> = neap.run("oscillating_cylinder", options)
    local noise, curve = noise_of(run, method)
    for _, name in ipairs { "cd", "ci" } do
      local limit = { near = 1, within = case.full and 0.03 or 0.12 }
      case:check(("%s: %s over Dütsch's"):format(method, name), run.results[name] / published[name][1], limit)
    end
    if case.full then case:check(method .. ": noise over the peak", noise / run.results.peak, { below = 0.01 }) end
    table.insert(panel, curve)
  end
  case:plot("oscillating_cylinder", panel)
end
