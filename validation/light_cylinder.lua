-- A free cylinder at a tenth of the fluid's density, released on the axis of a round tank. Until vorticity spreads, the
-- flow is potential, and the fluid adds (b^2 + a^2) / (b^2 - a^2) of the mass that the cylinder displaces.
local neap = require "neap"

local RADIUS, TANK, DENSITY, GRAVITY = 0.5, 2, 0.1, 1
local ADDED = (TANK ^ 2 + RADIUS ^ 2) / (TANK ^ 2 - RADIUS ^ 2)
local RISE = (1 - DENSITY) * GRAVITY / (DENSITY + ADDED)

local END = 0.08 -- It has then risen by a tenth of a cell. Later, a boundary layer one cell thick holds it back.
local WITHIN = 0.03

local function circle(radius) return neap.shapes.circle { centre = { 2.1, 2.1 }, radius = radius } end

local function released()
  return neap.flow {
    grid = neap.grid { cells = { 126, 126 }, size = { 4.2, 4.2 } }, -- 30 across the cylinder.
    viscosity = 1e-5,
    obstacles = {
      cylinder = neap.body { shape = circle(RADIUS), density = DENSITY, gravity = { 0, -GRAVITY } },
      tank = neap.shapes.box { centre = { 2.1, 2.1 }, size = { 9, 9 } } - circle(TANK),
    },
    stop = { time = END },
    series = function(flow) return { speed = flow:body().velocity.y } end,
    series_every = 1,
  }
end

return function(case)
  case:describe {
    title = "A light cylinder",
    equation = "(ρ_s + C ρ) a = (ρ − ρ_s) g,  C = (b² + a²) / (b² − a²)",
    citation = "Lamb, Hydrodynamics, section 68",
  }
  local panel = { title = "Released from rest", x = "time", y = "speed" }
  for _, method in ipairs { "projection", "lbm" } do
    local run <close> = neap.run(released, { method = method })
    local time, speed = run.series.time, run.series.speed
    local limit = { near = 1, within = WITHIN }
    case:check(method .. ": acceleration in the first step, over the theory's", speed[2] / time[2] / RISE, limit)
    case:check(method .. ": mean acceleration, over the theory's", speed[#speed] / run.time / RISE, limit)
    table.insert(panel, { x = time, y = speed, label = method })
  end
  table.insert(panel, { x = { 0, END }, y = { 0, END * RISE }, label = "potential flow", style = "guide" })
  case:plot("light_cylinder", panel)
end
