-- Pulsating flow through a channel 20 widths long, against Womersley's exact profile and pressure. Beside the walls
-- it runs backward for part of each beat, so fluid also enters by the outlet.
local neap = require "neap"
local sin, cos = neap.sin, neap.cos

local LENGTH, CELLS, VISCOSITY, OMEGA, MEAN = 20, 48, 0.01, 2, 1.5
local K = math.sqrt(OMEGA / (2 * VISCOSITY)) -- One over the thickness of the Stokes layer.
local PERIOD = 2 * math.pi / OMEGA

---The real part of (1 - cosh(l y) / cosh(l / 2)) exp(i omega t), with l = (1 + i) K and y from the centre.
local function pulse(y, t)
  local function cosh_parts(at) return neap.cosh(K * at) * cos(K * at), neap.sinh(K * at) * sin(K * at) end
  local a, b = cosh_parts(y)
  local c, d = cosh_parts(0.5)
  local size = c ^ 2 + d ^ 2
  return (1 - (a * c + b * d) / size) * cos(OMEGA * t) + (b * c - a * d) / size * sin(OMEGA * t)
end

local function speed(c) return MEAN * (1 - 4 * c.y ^ 2) + pulse(c.y, c.t) end
local function pressure(x, t) return (8 * VISCOSITY * MEAN - OMEGA * sin(OMEGA * t)) * (LENGTH - x) end

local error_in_u = neap.kind({ fields = { u = neap.vector } }):max("error", function(c)
  return neap.norm(c.u - { speed(c), 0 })
end)

local function build()
  return neap.flow {
    grid = neap.grid { cells = { LENGTH * CELLS, CELLS }, size = { LENGTH, 1 }, origin = { 0, -0.5 } },
    viscosity = VISCOSITY,
    speed = MEAN + 1,
    u = function(c) return { speed(c), 0 } end,
    p = function(c) return pressure(c.x, 0) end,
    left = neap.inlet(speed),
    right = neap.outlet(0),
    stop = { time = 2 * PERIOD },
    series = function(flow) return { error = error_in_u(flow), p = flow:probe({ 1, 0 }).p } end,
    series_every = 10,
  }
end

return function(case)
  case:describe {
    title = "Womersley flow",
    equation = "u_t = −p_x + ν u_yy",
    citation = "The plane form of Womersley (1955), J. Physiol. 127, 553, at a Womersley number of 7",
  }
  local run <close> = neap.run(build, { method = "projection" })
  local series, exact, worst = run.series, {}, 0
  for row, t in ipairs(series.time) do
    exact[row] = pressure(1, t)
    if t > PERIOD then worst = math.max(worst, math.abs(series.p[row] - exact[row])) end
  end
  case:check("projection: largest error in u, over the pulse", neap.max(series.error), { below = 0.02 })
  case:check("projection: largest error in p, over its swing", worst / (OMEGA * (LENGTH - 1)), { below = 0.02 })
  case:plot("womersley", {
    title = "Pressure one width from the inlet",
    x = "time",
    y = "p",
    { x = series.time, y = series.p, label = "projection" },
    { x = series.time, y = exact, label = "exact", style = "guide" },
  })
end
