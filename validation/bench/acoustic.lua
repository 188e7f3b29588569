-- Sound in layered ground at 320³ in f32, with differences of eighth order, beside Devito.
local neap = require "neap"

local N, STEPS, DT = 320, 60, 0.25

local Wave = neap.kind { fields = { u = neap.scalar, previous = neap.scalar, speed = neap.scalar } }
-- The next values replace the previous ones, so the two fields swap roles in each step, as Devito's buffers do.
local leapfrog = Wave:kernel("leapfrog", function(c)
  local acceleration = c.speed ^ 2 * neap.laplacian(c, "u", { order = 8 })
  return { previous = 2 * c.u - c.previous + DT ^ 2 * acceleration }
end)
local mean_square_change = Wave:mean("change", function(c) return (c.u - c.previous) ^ 2 end)

-- Short waves fill the box, so that the result depends on the order, and neither side meets subnormal numbers.
local function ripple(c) return neap.cos(c.x + 0.75 * c.y + 0.5 * c.z) end

local function model()
  local ground = Wave:on(neap.grid { cells = { N, N, N } }, {
    u = { start = ripple, rest = neap.ghost(0) },
    previous = { rest = neap.ghost(0) },
    speed = function(c) return 1 + 0.5 * c.z / N end,
  })
  ground.previous:set(ground.u)
  leapfrog(ground) -- Untimed on both sides, as it widens the halos.
  local swapped = { u = ground.previous, previous = ground.u }
  return neap.model {
    state = ground,
    dt = DT,
    step = function() leapfrog(ground, ground.step % 2 == 1 and swapped or nil) end,
    stop = { steps = STEPS },
    results = function() return { change = mean_square_change(ground) } end,
  }
end

return function(bench)
  local function rate(seconds) return N ^ 3 * STEPS / seconds / 1e6 end
  local function ours()
    local run <close> = neap.run(model, {}, { precision = "f32" })
    return rate(run.step_seconds), run.results.change
  end
  local function devito()
    local run, absence = bench:peer("acoustic_devito.py", { N, STEPS, "blocks.json" })
    return run and rate(run.seconds), run and run.result or absence
  end
  local rates = bench:race { unit = "Mcells/s", tolerance = 1e-5, { "Neap", ours }, { "Devito", devito } }
  bench:against("Neap / Devito", bench.ratio(rates.Neap, rates.Devito), { at_least = 1.8 })
end
