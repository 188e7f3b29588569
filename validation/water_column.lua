-- The front of a collapsing column of water, and its splash against the far wall.
local neap = require "neap"

local WIDTH, LENGTH = 0.05715, 15 -- The front was followed for 14 widths.
local SCALE = math.sqrt(2 * 9.81 / WIDTH) -- Of time.

---The slope of a straight line through the places. The experiment's origin of time is uncertain.
local function speed_of(times, places)
  local t, z = neap.vec(times), neap.vec(places)
  t = t - neap.total(t) / #t
  return neap.dot(t, z) / neap.dot(t, t)
end

---When the front first passes each place.
local function arrivals(curve, places)
  local times, row = {}, 2
  for n, place in ipairs(places) do
    while curve.y[row] < place do
      row = row + 1
    end
    local share = (curve.y[row] - place) / (curve.y[row] - curve.y[row - 1])
    times[n] = curve.x[row] - share * (curve.x[row] - curve.x[row - 1])
  end
  return times
end

return function(case)
  case:describe {
    title = "Collapsing column of water",
    equation = "ρ (u_t + u · ∇u) = −∇p + ∇ · (2 μ D) + ρ g + σ κ ∇f,  f_t + u · ∇f = 0",
    citation = "Martin and Moyce (1952), Phil. Trans. R. Soc. A 244, 312",
  }
  local published = case:reference "martin_moyce1952.csv"
  local measured = { x = {}, y = {}, label = "Martin and Moyce", style = "points" }
  for row, name in ipairs(published.series) do
    if name == "a2.25in" then
      table.insert(measured.x, published.T[row])
      table.insert(measured.y, published.Z[row])
    end
  end
  local n = case.full and 20 or 8
  local run <close> = neap.run("water_column", { n = n, width = WIDTH, length = LENGTH })
  local series, ours = run.series, { x = {}, y = {}, label = "Neap, n = " .. n }
  for row, time in ipairs(series.time) do
    ours.x[row], ours.y[row] = time * SCALE, series.front[row] / WIDTH
  end
  local expected, found = speed_of(measured.x, measured.y), speed_of(arrivals(ours, measured.y), measured.y)
  case:check(("n = %d: the front's speed"):format(n), found, { near = expected, within = 0.05 * expected })
  local change = neap.max(series.volume) / neap.min(series.volume) - 1
  case:check("change in volume, through the splash", change, { below = 1e-6 })
  case:plot("water_column", { title = "The front", x = "t √(2 g / a)", y = "place over a", ours, measured })
end
