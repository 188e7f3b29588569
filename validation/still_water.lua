-- Water under air stays at rest, with its hydrostatic pressure, and buoys what stands in it.
local neap = require "neap"

local WATER, AIR, G, LEVEL, RADIUS = 998, 1.2, 9.81, 0.537, 0.2
local FALL = math.sqrt(G * LEVEL) -- The speed of a long wave.

local fastest = neap.kind({ fields = { u = neap.vector } }):max("fastest", function(c) return neap.norm(c.u) end)

local function pool(case, label, surface_tension, obstacles)
  local run <close> = neap.run(function()
    local air = neap.shapes.custom(function(point) return LEVEL - point.y end)
    return neap.flow {
      grid = neap.grid { cells = { 40, 40 }, size = { 1, 1 } },
      fluids = { { density = WATER, viscosity = 1e-6 }, { density = AIR, viscosity = 1.5e-5, shape = air } },
      surface_tension = surface_tension,
      gravity = { 0, -G },
      obstacles = obstacles,
      stop = { time = 10 / FALL },
      series = function(flow) return { volume = flow:fluid(1).volume, speed = fastest(flow) / FALL } end,
      results = function(flow)
        local rise = flow:probe({ 0.1, 0.1 }).p - flow:probe({ 0.1, 0.9 }).p
        return { rise = rise, lift = obstacles and flow:force().y }
      end,
    }
  end)
  local series, rise = run.series, G * (WATER * (LEVEL - 0.1) + AIR * (0.9 - LEVEL))
  case:check(label .. ": greatest speed, over a wave's", neap.max(series.speed), { below = 1e-6 })
  case:check(label .. ": hydrostatic pressure", run.results.rise, { near = rise, within = 1e-6 * rise })
  case:check(label .. ": change in volume", neap.max(series.volume) / neap.min(series.volume) - 1, { below = 1e-6 })
  return run.results.lift, { x = series.time, y = series.speed, label = label }
end

return function(case)
  case:describe {
    title = "Still water",
    equation = "∇p = ρ g",
    citation = "Archimedes' principle",
  }
  local panel = { title = "Still water under air", x = "time", y = "greatest speed, over a wave's" }
  panel[1] = select(2, pool(case, "alone", 0.072))
  -- With surface tension a meniscus would form on a wall that slopes.
  local lift, curve = pool(case, "round a cylinder", 0, neap.shapes.circle { centre = { 0.48, 0.45 }, radius = RADIUS })
  local angle = math.acos((LEVEL - 0.45) / RADIUS)
  local dry = RADIUS ^ 2 * (angle - math.sin(angle) * math.cos(angle))
  local weight = G * (WATER * (math.pi * RADIUS ^ 2 - dry) + AIR * dry)
  case:check("round a cylinder: buoyancy", lift, { near = weight, within = 0.01 * weight })
  panel[2] = curve
  panel[3] = select(2, pool(case, "round a pier", 0.072, neap.shapes.box { centre = { 0.5, 0.4 }, size = { 0.21, 1 } }))
  case:plot("still_water", panel)
end
