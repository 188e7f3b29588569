-- A small standing wave in a stably layered box, against its exact frequency and viscous decay.
local neap = require "neap"
local sin, cos, pi = neap.sin, neap.cos, math.pi

local METHODS = { "projection", "lbm" }
local N, AMPLITUDE, VISCOSITY, PERIODS = 3, 0.01, 1e-4, 6
local FREQUENCY = N / math.sqrt(2) -- N k_x / |k|
local DECAY = VISCOSITY * 2 * pi ^ 2 -- Buoyancy diffuses as momentum does.

local function mode(c) return neap.vec(sin(pi * c.x) * cos(pi * c.y), -cos(pi * c.x) * sin(pi * c.y)) end

local amplitude = neap.kind({ fields = { u = neap.vector } }):mean("amplitude", function(c)
  return { wave = 2 * neap.dot(c.u, mode(c)) / (AMPLITUDE * neap.exp(-DECAY * c.t)) }
end)

local function build()
  local function layered(c) return c.y end
  local held = neap.dirichlet(layered)
  return neap.flow {
    grid = neap.grid { cells = { 32, 32 }, size = { 1, 1 } },
    viscosity = VISCOSITY,
    speed = AMPLITUDE,
    rest = neap.slip(),
    u = function(c) return AMPLITUDE * mode(c) end,
    scalars = {
      T = {
        start = layered,
        bottom = held,
        top = held,
        diffusivity = VISCOSITY,
        buoyancy = { 0, N ^ 2 },
        reference = 0.5,
      },
    },
    stop = { time = (PERIODS + 0.25) * 2 * pi / FREQUENCY },
    series = amplitude,
    series_every = 1,
  }
end

return function(case)
  case:describe {
    title = "Internal wave",
    equation = "u_t + u · ∇u = −∇p + ν ∇²u + N² T ŷ,  T_t + u · ∇T = ν ∇²T",
    citation = "The linear wave, whose frequency is N kₓ / |k| and which decays as exp(−ν |k|² t)",
  }
  local panel = { title = "Internal wave", x = "time", y = "amplitude over the exact envelope" }
  for _, method in ipairs(METHODS) do
    local run <close> = neap.run(build, { method = method })
    local time, wave = run.series.time, run.series.wave
    local period = neap.oscillation(time, wave).period
    local last = neap.oscillation(time, wave, run.time - 2 * pi / FREQUENCY)
    case:check(method .. ": frequency", 2 * pi / period, { near = FREQUENCY, within = 0.02 * FREQUENCY })
    case:check(method .. ": amplitude in the last period", (last.max - last.min) / 2, { near = 1, within = 0.02 })
    table.insert(panel, { x = time, y = wave, label = method })
  end
  case:plot("internal_wave", panel)
end
