-- Seeded floods give the same answer whatever their datum, origin, handedness or units, and with half the step.
local neap = require "neap"
local t = require "harness"

local NX, NY = 18, 11

-- Hills under a dam break, with rain, an inflow, an open side and a tide. `metre` and `second` are in the run's units.
local function flood(seed, view)
  local metre, second, datum, origin = view.metre or 1, view.second or 1, view.datum or 0, view.origin or { 0, 0 }
  local function each(fn)
    return t.tabulate({ NX, NY }, function(i, j) return fn(view.mirror and NX - 1 - i or i, j) end)
  end
  local result <close> = neap.run(function()
    math.randomseed(seed)
    local phase, dam, flow = 6 * math.random(), math.random(4, 8), 5 + 10 * math.random()
    local function hills(i, j) return datum + (0.3 * math.sin(i / 2 + phase) * math.cos(j / 3) - 0.1 * i) * metre end
    local grid = neap.grid { cells = { NX, NY }, size = { 10 * NX * metre, 10 * NY * metre }, origin = origin }
    local start = neap.state(grid, { level = each(function(i) return datum + (i < dam and 1.5 or -9) * metre end) })
    return neap.water {
      grid = grid,
      bed = each(hills),
      level = start.level,
      gravity = 9.81 * metre / second ^ 2,
      manning = 0.03 * second / metre ^ (1 / 3),
      rain = 1e-4 * metre / second,
      dry_depth = 1e-6 * metre,
      [view.mirror and "right" or "left"] = neap.inflow(flow * metre ^ 3 / second, {
        from = origin[2] + 23 * metre,
        to = origin[2] + 61 * metre,
      }),
      [view.mirror and "left" or "right"] = neap.open(),
      top = neap.level(datum + 0.1 * metre),
      cfl = view.cfl,
      stop = { time = 40 * second },
    }
  end, {}, view.settings)
  t.near(result.results.budget_error, 0, 1e-12)
  local h = result.state.h:values()
  return neap.vec(each(function(i, j) return h[1 + i + NX * j] / metre end))
end

for seed = 1, tonumber(os.getenv "NEAP_TEST_SEEDS") or 2 do
  t.test("flood " .. seed, function()
    local plain = flood(seed, {})
    t.near(flood(seed, { datum = 1024 }), plain, 1e-8, "a datum")
    t.near(flood(seed, { origin = { 5e5, 9e6 } }), plain, 1e-8, "an origin")
    t.near(flood(seed, { mirror = true }), plain, 1e-8, "a mirror")
    t.near(flood(seed, { metre = 1 / 0.3048, second = 1 / 60 }), plain, 1e-8, "feet and minutes")
    t.near(neap.total(neap.abs(flood(seed, { cfl = 0.45 }) - plain)) / neap.total(plain), 0, 0.02, "half the step")
  end, { stress = false })
end
