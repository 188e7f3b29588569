-- Stable fluids at 100 times the advective limit: the flow stays bounded, and dye stays within its first range.
local neap = require "neap"

local extremes = neap
  .kind({ fields = { u = neap.vector, dye = neap.scalar } })
  :max("extremes", function(c) return { speed = neap.norm(c.u), most = c.dye, least = -c.dye } end)

local function stirred(is_periodic)
  return function()
    return neap.flow {
      grid = neap.grid { cells = { 128, 128 }, size = { 1, 1 }, periodic = is_periodic },
      viscosity = 1e-6,
      speed = 1,
      u = function(c)
        local x, y = 2 * math.pi * c.x, 2 * math.pi * c.y
        return { neap.sin(x) * neap.cos(y), -neap.cos(x) * neap.sin(y) }
      end,
      scalars = { dye = { start = function(c) return neap.where(neap.lt(c.x + c.y, 0.8), 3, 2) end } },
      stop = { steps = 40 },
      series = extremes,
      series_every = 1,
    }
  end
end

return function(case)
  case:describe {
    title = "Stable fluids at long steps",
    equation = "s(x, t + Δt) = s(x − u Δt, t)",
    citation = "Stam (1999), Stable fluids, SIGGRAPH: an interpolated value lies between old ones",
  }
  local speeds, dyes = { title = "Largest speed", x = "step" }, { title = "Largest dye", x = "step" }
  for _, version in ipairs { "grid", "fourier", "game", "paper" } do
    local options = { method = "stam", cfl = 100, version = version }
    if version == "paper" then
      options.version, options.form = "grid", "paper"
    end
    local run <close> = neap.run(stirred(version == "fourier"), options)
    local series = run.series
    case:check(version .. ": largest speed over the first", neap.max(series.speed) / series.speed[1], { below = 1.5 })
    case:check(
      version .. ": dye beyond its range",
      math.max(neap.max(series.most) - 3, neap.max(series.least) + 2),
      { below = 1e-14 }
    )
    table.insert(speeds, { x = series.step, y = series.speed, label = version })
    table.insert(dyes, { x = series.step, y = series.most, label = version })
  end
  case:plot("long_steps", speeds, dyes)
end
