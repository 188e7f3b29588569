local neap = require "neap"
local t = require "harness"

-- Runs a model whose `make` gives its state, step and limits.
local function run(how, make, steps)
  local settings = { backend = how.backend, precision = how.precision, stress = true }
  return neap.run(function()
    local model = make()
    model.dt, model.stop = model.dt or 1, model.stop or { steps = steps or 60 }
    for _, limit in ipairs(model.limits or {}) do
      limit.name, limit.remedy = limit.name or "the number", limit.remedy or "slow down"
    end
    return neap.model(model)
  end, {}, settings)
end

-- u counts the steps. In two cells it is far higher after step 37 only, and the later cell is the higher.
local function spiked()
  local s = neap.state(neap.grid { cells = { 37, 9 }, periodic = true }, { u = neap.scalar })
  local count = s:kernel("count", function(c)
    local function at(i, j) return neap.eq(c.index.x, i) & neap.eq(c.index.y, j) & neap.eq(c.t, 36) end
    return { u = neap.min(c.u, c.t) + 1 + neap.where(at(35, 2), 100, neap.where(at(3, 7), 200, 0)) }
  end)
  return s, function() count(s) end
end

for _, precision in ipairs { "f64", "f32" } do
  t.both("a limit on cells gives the step, the first cell and the greatest value, in " .. precision, function(outer)
    t.fails(1, function()
      run(outer.settings, function()
        local s, step = spiked()
        local most = s:max("most", function(c) return c.u end)
        return { state = s, step = step, limits = { { value = most, at_most = 99 } } }
      end)
    end, "step 38: the number is 237, past the stability limit of 99 (first at cell (35, 2))", "; slow down")
  end, precision)
end

t.both("roots, negative limits, regions and NaN are judged by their values", function(outer)
  local function with(fn, at_most, options)
    return function()
      run(outer.settings, function()
        local s, step = spiked()
        local never = { name = "other", value = s:max("never", function(c) return c.u end), at_most = 1000 }
        local limit = { value = s:max("most", fn, options), at_most = at_most }
        return { state = s, step = step, limits = { never, limit } }
      end)
    end
  end
  t.fails(1, with(function(c) return neap.sqrt(c.u + 19) end, 15), "step 38: the number is 16,", "of 15 ", "(3, 7)")
  t.fails(1, with(function(c) return c.u - 300 end, -200), "is -63, past the stability limit of -200", "(35, 2)")
  t.fails(1, with(function(c) return c(1, 0).u end, 99, { region = { y = { 0, 4 } } }), "is 137,", "(34, 2)")
  t.fails(1, with(function(c) return 1 + neap.sqrt(150 - c.u) end, 99), "step 38: the number is nan", "(3, 7)")
  with(function(c) return c.u end, 99, { region = { x = { 4, 34 } } })()
end)

t.test("a function of reductions holds in every step, unless it says how often", function()
  local function with(every)
    return function()
      run({}, function()
        local s, step = spiked()
        local mean = s:mean("mean", function(c) return c.u - c.t end)
        local limit = { value = function(state) return mean(state) * 333 end, at_most = 1, every = every }
        return { state = s, step = step, limits = { limit } }
      end)
    end
  end
  t.fails(1, with(), "step 38: the number is 300,")
  t.fails(1, with(37), "step 37: the number is 300,")
  with(10)()
end)

-- Each form of one limit on diffusion.
local FORMS = {
  cells = function(s)
    return s:max("number", function(c) return c.nu * c.dt end)
  end,
  parameters = function()
    return function(s) return s.nu * s.dt end
  end,
  wrapped = function(s)
    local most = s:max("most", function(c) return c.nu end)
    return function(state) return most(state) * state.dt end
  end,
}

for form, make in pairs(FORMS) do
  local function diffusion(start, step, model)
    return function()
      run({}, function()
        local s = neap.state(neap.grid { cells = { 4, 4 }, periodic = true }, { u = neap.scalar, nu = start })
        local feed = s:kernel("feed", function(c) return { u = c.u + c.dt } end)
        local spread = s:kernel("spread", function(c) return { u = c.u + c.nu * c.dt * neap.laplacian(c, "u") } end)
        model = model or {}
        model.state, model.limits = s, { { value = make(s), at_most = 0.25 } }
        model.step = function() step(s, spread, feed) end
        return model
      end, 9)
    end
  end

  t.test(("a limit has the parameters that its step used (%s)"):format(form), function()
    local function for_a_moment(s, spread, feed)
      feed(s)
      spread(s)
      s.nu = s.step == 5 and 0.3 or 0.2
      spread(s)
      s.nu = 0.1
    end
    t.fails(1, diffusion(0.1, for_a_moment), "step 5: the number is 0.3,")
    local function in_the_call(s, spread) spread(s, { nu = s.step == 9 and 0.4 or 0.2 }) end
    t.fails(1, diffusion(0.1, in_the_call), "step 9: the number is 0.4,")
    diffusion(7, function(s, spread, feed)
      feed(s)
      s.nu = 0.25
      spread(s)
      s.nu = 7
    end)()
  end)

  t.test(("a limit has the dt that its step used (%s)"):format(form), function()
    local function step(s, spread) spread(s) end
    local function dt(s) return s.step == 3 and 5 or 1 end
    t.fails(1, diffusion(0.1, step, { dt = dt, stop = { time = 9 } }), "step 4: the number is 0.5,")
    diffusion(0.1, step, { dt = dt, stop = { time = 5 } })()
  end)
end

t.test("a function of Lua values is judged when the step's kernels run", function()
  t.fails(1, function()
    run({}, function()
      local s, rate = neap.state(neap.grid { cells = { 2, 2 } }, { u = neap.scalar, k = 0 }), 0
      local grow = s:kernel("grow", function(c) return { u = c.u + c.k } end)
      local function step()
        rate = s.step == 12 and 3 or 1
        grow(s, { k = rate })
        rate = 0
      end
      return { state = s, step = step, limits = { { value = function() return rate end, at_most = 2 } } }
    end)
  end, "step 12: the number is 3,")
end)

t.test("a limit has the values that the step gave a field, and waits for one that it discarded", function()
  local function with(at_most)
    return function()
      run({}, function()
        local s = neap.state(neap.grid { cells = { 3, 3 } }, { u = neap.scalar, v = neap.scalar, w = neap.scalar })
        local copy = s:kernel("copy", function(c) return { w = c.v } end)
        local carry = s:kernel("carry", function(c) return { u = c.u + c.w } end)
        local function step()
          s.w:discard()
          s.v:set(s.step)
          copy(s)
          carry(s)
        end
        local courant = s:max("courant", function(c) return (c.v + c.w) * c.dt end)
        return { state = s, step = step, limits = { { value = courant, at_most = at_most } } }
      end, 5)
    end
  end
  t.fails(1, with(9), "step 5: the number is 10,")
  with(10)()
end)

t.test("the last state is held to the limits that do not depend on dt", function()
  local function with(value)
    return function()
      run({}, function()
        local s, step = spiked()
        return { state = s, step = step, limits = { { value = value(s), at_most = 99 } } }
      end, 37)
    end
  end
  local function most(s)
    return s:max("most", function(c) return c.u end)
  end
  t.fails(1, with(most), "step 37: the number is 237,")
  local function wrapped(factor)
    return function(s)
      local reduction = most(s)
      return function() return reduction(s) * factor(s) end
    end
  end
  t.fails(1, with(wrapped(function() return 1 end)), "step 37: the number is 237,")
  with(wrapped(function(s) return s.dt end))()
end)

t.both("a limit joins the step's kernel, and leaves its bits alone", function(outer)
  local function swirl(has_limit)
    local result <close> = run(outer.settings, function()
      local s = neap.state(neap.grid { cells = { 21, 6 }, periodic = true }, {
        h = function(c) return 2 + neap.sin(c.x + c.y) end,
        u = { type = neap.faces, start = function(c) return neap.cos(c.position) end },
      })
      local step = s:kernel("swirl", function(c)
        return { h = c.h - 0.1 * c.u.x * c.u.y + c(1, 0).u.x / c.h, u = 0.9 * c.u + 0.01 * neap.gradient(c, "h") }
      end)
      local limit = { value = s:max("most", function(c) return c.u.y / c.h + c.u.x * c.u.y end), at_most = 1e4 }
      return { state = s, step = function() step(s) end, limits = { has_limit and limit or nil } }
    end, 3)
    local joined = 0
    for _, trace in ipairs(result.run.traces) do
      joined = joined + (trace.recipe.name == "swirl_with_limits" and 1 or 0)
    end
    return { result.state.h:values(), result.state.u:values() }, joined
  end
  local with, joined = swirl(true)
  t.equal(joined, 1)
  t.equal(with, (swirl(false)))
end, "f32")

t.test("a short surge through a side passes the Courant limit of a fixed step", function()
  local function surge(height)
    return neap.run(function()
      return neap.water {
        grid = neap.grid { cells = { 8, 1 } },
        h = 1,
        dt = 0.1,
        left = neap.level(function(c) return 1 + neap.where(neap.lt(neap.abs(c.t - 1.25), 0.01), height, 0) end),
        stop = { steps = 30 },
      }
    end)
  end
  t.fails(1, function() surge(3) end, "step 13: lam (a_x + a_y) is", "(first at cell (0, 0))")
  surge(0.1):close()
end)

t.test("lattice Boltzmann stops in the step that passes its speed", function()
  -- The step allows for any force, so this collision makes momentum itself: 0.15 cells a step, in each step.
  local function runaway(cell)
    local lattice = cell.lattice
    return cell.f + neap.vec(9, function(i) return 0.45 * lattice.weights[i] * lattice.directions[i][1] end)
  end
  t.fails(1, function()
    neap.run(function()
      return neap.flow {
        method = "lbm",
        grid = neap.grid { cells = { 4, 4 }, periodic = true },
        viscosity = 0.1,
        speed = 0.05,
        lbm = { lattice_speed = 0.05, collision = runaway },
        stop = { steps = 40 },
      }
    end)
  end, "step 4: the lattice speed is 0.45,")
end)

t.test("a limit's keys are checked", function()
  local function with(extra)
    return function()
      run({}, function()
        local s, step = spiked()
        extra.value, extra.at_most = extra.value or function() return 0 end, 1
        return { state = s, step = step, limits = { extra } }
      end)
    end
  end
  t.fails(2, with { every = 0 }, "limits_test.lua:", "every must be a whole number from 1, not 0")
  t.fails(2, with { state = {} }, "limits_test.lua:", "state must be a state")
  t.fails(2, with { value = function() end }, "limits_test.lua:", "the limit on the number must give a number, not nil")
end)
