-- Taylor-Couette flow between a cylinder that turns and a fixed one of twice its radius.
local neap = require "neap"

local INNER, OUTER, SPIN, VISCOSITY, DENSITY = 1, 2, 1, 0.1, 3
local TORQUE = 4 * math.pi * DENSITY * VISCOSITY * SPIN * (INNER * OUTER) ^ 2 / (OUTER ^ 2 - INNER ^ 2)
local MOTIONS = {
  turning = { angle = function(t) return math.deg(SPIN * t) end },
  sliding = { surface = function(c) return { -SPIN * c.y, SPIN * c.x } end },
}

local function circle(radius) return neap.shapes.circle { centre = { 0, 0 }, radius = radius } end

local function between_cylinders(n, motion)
  local cells = 2 * OUTER * n + 4
  return function()
    return neap.flow {
      grid = neap.grid { cells = { cells, cells }, size = { cells / n, cells / n }, origin = { -2.11, -2.07 } },
      viscosity = VISCOSITY,
      density = DENSITY,
      obstacles = {
        inner = neap.body { shape = circle(INNER), angle = motion.angle, surface = motion.surface },
        outer = neap.shapes.box { centre = { 0, 0 }, size = { 9, 9 } } - circle(OUTER),
      },
      stop = { time = 8 }, -- The slowest mode has then fallen to a thousandth.
      results = function(flow) return { inner = flow:torque "inner", outer = flow:torque("outer", { 0, 0 }) } end,
    }
  end
end

return function(case)
  case:describe {
    title = "Taylor-Couette torque",
    equation = "T = 4π μ Ω a² b² / (b² − a²)",
    citation = "Landau and Lifshitz, Fluid Mechanics, section 18",
  }
  local panel = { title = "Between the cylinders", x = "radius", y = "speed" }
  for _, method in ipairs { "projection", "lbm" } do
    for _, name in ipairs(case.full and { "turning", "sliding" } or { method == "lbm" and "turning" or "sliding" }) do
      local run <close> = neap.run(between_cylinders(12, MOTIONS[name]), { method = method })
      local label, exactly = ("%s, %s"):format(method, name), { near = 1, within = 0.005 }
      case:check(label .. ": torque on the inner, over the exact", -run.results.inner / TORQUE, exactly)
      case:check(label .. ": on the outer", run.results.outer / TORQUE, exactly)
      local line = run.flow:profile { y = 0 }
      table.insert(panel, { x = line.x, y = line.u_y, label = label })
    end
  end
  case:plot("couette", panel)
end
