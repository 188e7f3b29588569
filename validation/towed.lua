-- Bodies that are towed through still fluid. A cylinder must feel what a fixed one feels in a stream, and a thin plate
-- must let nothing through.
local neap = require "neap"

local SETTLED, END = 2, 4

local function cylinder(n, is_towed)
  local shape = neap.shapes.circle { centre = { 2, 2.51 }, radius = 0.5 }
  return function()
    return neap.flow {
      grid = neap.grid { cells = { 8 * n, 5 * n }, size = { 8, 5 }, periodic = true },
      viscosity = 1 / 40,
      u = { is_towed and 0 or 1, 0 },
      obstacles = is_towed and neap.body { shape = shape, position = function(t) return { -t, 0 } end } or shape,
      stop = { time = END },
      series = function(flow) return { cd = 2 * flow:force().x } end,
      series_every = is_towed and 1 or 5,
    }
  end
end

local function settled(series, label)
  local curve, sum = { x = {}, y = {}, label = label }, 0
  for row = 2, #series.time do
    local span = series.time[row] - math.max(series.time[row - 1], SETTLED)
    if span > 0 then
      sum = sum + span * (series.cd[row] + series.cd[row - 1]) / 2
      curve.x[#curve.x + 1], curve.y[#curve.y + 1] = series.time[row], series.cd[row]
    end
  end
  return sum / (curve.x[#curve.x] - SETTLED), curve
end

-- What passes through the plate is the flux across its middle, relative to it.
local function plate(n)
  return function()
    local function leak(flow)
      local line, sum = flow:profile { x = flow:body().centre.x }, 0
      for row, y in ipairs(line.y) do
        sum = sum + (math.abs(y - 1.5) < 0.5 and (1 - line.u_x[row]) / n or 0)
      end
      return { leak = sum }
    end
    return neap.flow {
      grid = neap.grid { cells = { 3 * n, 3 * n }, size = { 3, 3 } },
      viscosity = 1 / 200,
      obstacles = neap.body {
        shape = neap.shapes.box { centre = { 1, 1.5 }, size = { 2 / n, 1 } },
        position = function(t) return { t, 0 } end,
      },
      stop = { time = 1 },
      series = leak,
      series_every = 1,
    }
  end
end

return function(case)
  case:describe {
    title = "Towed bodies",
    equation = "u(x, t) → u(x + U t, t) − U",
    citation = "Galilean invariance; a cylinder at Re 40, and a plate two cells thick at Re 200",
  }
  local panel = { title = "Re 40", x = "time", y = "cd" }
  for _, method in ipairs { "projection", "lbm" } do
    local drags = {}
    for n, name in ipairs(case.full and { "fixed", "towed" } or {}) do
      local run <close> = neap.run(cylinder(24, name == "towed"), { method = method })
      drags[n], panel[#panel + 1] = settled(run.series, method .. ", " .. name)
    end
    if drags[1] then
      local label = method .. ": a towed cylinder's drag over a fixed one's"
      case:check(label, drags[2] / drags[1], { near = 1, within = 0.01 })
    end
    local run <close> = neap.run(plate(24), { method = method })
    local series, passed = run.series, 0
    for row = 2, #series.time do
      passed = passed + (series.time[row] - series.time[row - 1]) * math.abs(series.leak[row])
    end
    case:check(method .. ": what passes through a plate, over what it sweeps", passed / run.time, { below = 0.02 })
  end
  if panel[1] then case:plot("towed", panel) end
end
