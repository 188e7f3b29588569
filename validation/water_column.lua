-- The front of a collapsing column of water, and its splash against the far wall.
local neap = require "neap"

local WIDTH, G = 0.05715, 9.81
local SCALE = math.sqrt(2 * G / WIDTH) -- Of time.
local FROM, TO = 1.85, 5 -- In widths: the front has gathered speed, and is still a width from the wall.

---The slope of a straight line through the front's places between those.
local function speed_of(times, places)
  local count, t, z, tt, tz = 0, 0, 0, 0, 0
  for n, place in ipairs(places) do
    if place > TO then break end
    if place >= FROM then
      count, t, z, tt, tz = count + 1, t + times[n], z + place, tt + times[n] ^ 2, tz + times[n] * place
    end
  end
  return (count * tz - t * z) / (count * tt - t * t)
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
    if name == "a2.25in" and published.Z[row] < 6 then
      table.insert(measured.x, published.T[row])
      table.insert(measured.y, published.Z[row])
    end
  end
  local n = case.full and 32 or 12
  local run <close> = neap.run("water_column", { n = n, width = WIDTH })
  local series, ours = run.series, { x = {}, y = {}, label = "Neap, n = " .. n }
  for row, time in ipairs(series.time) do
    ours.x[row], ours.y[row] = time * SCALE, series.front[row] / WIDTH
  end
  local expected = speed_of(measured.x, measured.y)
  case:check("the front's speed", speed_of(ours.x, ours.y), { near = expected, within = 0.05 * expected })
  local change = neap.max(series.volume) / neap.min(series.volume) - 1
  case:check("change in volume, through the splash", change, { below = 1e-6 })
  case:plot("water_column", { title = "The front", x = "t √(2 g / a)", y = "place over a", ours, measured })
end
