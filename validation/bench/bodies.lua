-- A step with a body that moves, over one with the same shape at rest in a stream, as a fixed obstacle.
local neap = require "neap"

local MOST = 1.5
local SIZES = { { dim = 2, cells = 512, across = 32 }, { dim = 3, cells = 64, across = 12 } }
local STEPS = { projection = { 40, 30 }, lbm = { 300, 100 }, stam = { 15, 8 } } -- For each size.

local function flow(size, motion)
  local width = size.cells / size.across
  local function vector(x, others)
    return neap.vec(size.dim, function(axis) return axis == 1 and x or others end)
  end
  local shape = neap.shapes[size.dim == 2 and "circle" or "sphere"] { centre = vector(width / 2, 2.51), radius = 0.5 }
  local bodies = {
    towed = neap.body { shape = shape, position = function(t) return vector(-t, 0) end },
    free = neap.body { shape = shape, density = 2, gravity = vector(-1, 0), velocity = vector(-1, 0) },
  }
  return neap.flow {
    grid = neap.grid { cells = vector(size.cells, size.cells), size = vector(width, width), periodic = true },
    viscosity = 0.01,
    u = vector(bodies[motion] and 0 or 1, 0),
    obstacles = bodies[motion] or shape,
    stop = { time = 100 },
  }
end

local function milliseconds(bench, size, motion, method, steps)
  -- A lattice corrects its sound for four crossings, which would slow the fixed obstacle too.
  local start = method == "lbm" and math.ceil(4.5 * math.sqrt(3) * size.cells) or 1
  local settings = { backend = bench.settings.backend, threads = bench.threads, steps = start + steps }
  local function model() return flow(size, motion) end
  return function() return 1e3 * bench:last_seconds(steps, model, { method = method }, settings) / steps end
end

return function(bench)
  for _, method in ipairs { "projection", "lbm", "stam" } do
    for n, size in ipairs(SIZES) do
      local label, race = ("%s, %d-D"):format(method, size.dim), { unit = "ms a step", rounds = 3 }
      local motions = { "fixed", "towed", method ~= "stam" and "free" or nil }
      for m, motion in ipairs(motions) do
        race[m] = { label .. ", " .. motion, milliseconds(bench, size, motion, method, STEPS[method][n]) }
      end
      local times = bench:race(race)
      for m = 2, #motions do
        local ratio = bench.ratio(times[race[m][1]], times[race[1][1]])
        bench:against(("%s: %s / fixed"):format(label, motions[m]), ratio, { at_most = MOST })
      end
    end
  end
end
