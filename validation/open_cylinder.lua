-- A cylinder in an open stream at Re 10^6, far beyond what the grid resolves. The flow must stay bounded while its
-- eddies cross the outlet, and the drag must be that of a bluff body.
local neap = require "neap"

local METHODS = { "projection", "lbm" }
local END, SETTLED = 60, 20

local fastest = neap.kind({ fields = { u = neap.vector } }):max("fastest", function(c) return neap.norm(c.u) end)

local function on_grid(n)
  return function()
    return neap.flow {
      grid = neap.grid { cells = { 16 * n, 10 * n }, size = { 16, 10 }, origin = { -5, -5 } },
      viscosity = 1e-6,
      u = { 1, 0 },
      left = neap.inlet(1),
      right = neap.outlet(0),
      rest = neap.slip(),
      obstacles = neap.shapes.circle { centre = { 0, 0.03 }, radius = 0.5 }, -- Off centre, so that it sheds.
      stop = { time = END },
      series = function(flow) return { cd = 2 * flow:force().x, speed = fastest(flow) } end,
      series_every = 10,
    }
  end
end

return function(case)
  case:describe {
    title = "Cylinder in an open stream",
    equation = "u_t + u · ∇u = −∇p + ν ∇²u,  ∇ · u = 0",
    citation = "Measured drag coefficients run from 0.3 after the drag crisis to 1.2 before it; a plate's is 2",
  }
  local panel = { title = "Re 1,000,000", x = "time", y = "cd" }
  for _, method in ipairs(METHODS) do
    local run <close> = neap.run(on_grid(case.full and 12 or 6), { method = method })
    local series, drag, span, curve = run.series, 0, 0, { x = {}, y = {}, label = method }
    for row = 2, #series.time do
      if series.time[row] > SETTLED then
        local dt = series.time[row] - series.time[row - 1]
        drag, span = drag + dt * series.cd[row], span + dt
        curve.x[#curve.x + 1], curve.y[#curve.y + 1] = series.time[row], series.cd[row]
      end
    end
    case:check(method .. ": mean cd", drag / span, { near = 1.15, within = 0.85 })
    case:check(method .. ": greatest speed, over the stream's", neap.max(series.speed), { below = 4 })
    table.insert(panel, curve)
  end
  case:plot("open_cylinder", panel)
end
