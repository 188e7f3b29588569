local neap = require "neap"
local t = require "harness"

local ORDERS = { euler = 1, ssp2 = 2, ssp3 = 3, rk4 = 4 }
local TABLEAUX = {
  midpoint = { a = { {}, { 1 / 2 } }, b = { 0, 1 }, order = 2 },
  heun3 = { a = { { 0, 0, 0 }, { 1 / 3, 0, 0 }, { 0, 2 / 3, 0 } }, b = { 1 / 4, 0, 3 / 4 }, order = 3 },
  three_eighths = { a = { {}, { 1 / 3 }, { -1 / 3, 1 }, { 1, -1, 1 } }, b = { 1 / 8, 3 / 8, 3 / 8, 1 / 8 }, order = 4 },
  butcher5 = {
    a = {
      {},
      { 1 / 4 },
      { 1 / 8, 1 / 8 },
      { 0, -1 / 2, 1 },
      { 3 / 16, 0, 0, 9 / 16 },
      { -3 / 7, 2 / 7, 12 / 7, -12 / 7, 8 / 7 },
    },
    b = { 7 / 90, 0, 32 / 90, 12 / 90, 32 / 90, 7 / 90 },
    order = 5,
  },
}

local function each_scheme(fn)
  for name, order in pairs(ORDERS) do
    fn(name, order, name)
  end
  for name, given in pairs(TABLEAUX) do
    fn({ a = given.a, b = given.b }, given.order, name)
  end
end

local function march(advance, steps)
  for n = 1, steps do
    advance((n - 1) / steps, 1 / steps)
  end
end

local function point(values) return neap.state(neap.grid { cells = { 1, 1 } }, values) end

t.test("each scheme has its order, on y' = -2 t y^2 and on a rotation", function()
  each_scheme(function(scheme, order, name)
    local s = point { q = neap.scalar, v = neap.vector }
    local advance = neap.runge_kutta {
      state = s,
      scheme = scheme,
      rate = function(c) return { q = -2 * c.t * c.q ^ 2, v = { -c.v.y, c.v.x } } end,
    }
    local function errors(steps)
      s.q:set(1)
      s.v:set { 1, 0 }
      march(advance, steps)
      return neap.vec(math.abs(s.q:at(0, 0) - 1 / 2), neap.norm(s.v:at(0, 0) - { math.cos(1), math.sin(1) }))
    end
    t.near(neap.log(errors(32) / errors(64)) / math.log(2), { order, order }, 0.2, name)
  end)
end)

t.test("any tableau gives what its definition does, whether or not it keeps its stages", function()
  local function rate(time, y) return neap.sin(3 * time) - y * y end
  for trial in t.seeds(12) do
    math.randomseed(trial)
    local a, b, k, stages = {}, {}, {}, { [0] = 0.7 }
    local count = 2 + trial % 4
    for i = 1, count do
      a[i], b[i] = {}, t.pick { 0, 0.25, math.random() }
      for j = 1, i - 1 do
        a[i][j] = t.pick { 0, 0, 0.5, math.random() }
      end
    end
    b[count] = b[count] + 1 - neap.total(b)
    for i = 1, count do
      k[i], stages[i] = rate(2 + 0.3 * (i > 1 and neap.total(a[i]) or 0), stages[i - 1]), stages[0]
      for j, weight in ipairs(a[i + 1] or b) do
        stages[i] = stages[i] + 0.3 * weight * k[j]
      end
    end
    local s, keeps = point { q = { start = 0.7 } }, trial % 3 == 0
    local advance = neap.runge_kutta {
      state = s,
      scheme = { a = a, b = b },
      rate = function(c) return { q = rate(c.t, c.q) } end,
      keep_stages = keeps,
      after_stage = function(stage) t.near(s.q:at(0, 0), stages[stage], 1e-14, "stage " .. stage) end,
    }
    advance(2, 0.3)
    for stage = 0, keeps and count or -1 do
      t.near(advance.stages[stage].q:at(0, 0), stages[stage], 1e-14, "kept stage " .. stage)
    end
  end
end)

t.test("a scheme has no more scratch than it needs", function(run)
  for scheme, count in pairs { euler = 0, ssp2 = 1, ssp3 = 1, rk4 = 2 } do
    local s = point { q = neap.scalar }
    local before = #run.made.field
    neap.runge_kutta { state = s, scheme = scheme, rate = function(c) return { q = c.q } end }
    t.equal(#run.made.field - before, count, scheme)
  end
end)

-- p = x e^t and u = -(1 + x^2 / 2) e^t solve p_t = -u_x and u_t = -p_x - x p / 2. The differences are exact.
t.both("centres and faces advance together, under boundaries that have the stage's time and values", function()
  local function p(c) return c.x * neap.exp(c.t) end
  local function u(c) return neap.vec(-(1 + c.x ^ 2 / 2) * neap.exp(c.t), 0) end
  local function error_of(steps)
    neap.set_time(0)
    local s = neap.state(neap.grid { cells = { 4, 2 }, size = { 4, 1 }, periodic = { "y" } }, {
      growth = { start = 1 },
      p = { start = p, rest = neap.neumann(function(c, wall) return wall.outward * c.growth end) },
      u = { type = neap.faces, start = u, left = neap.dirichlet(u), right = neap.neumann(0) },
    })
    local function rate(c)
      return { growth = neap.exp(c.t), p = -neap.divergence(c, "u"), u = -neap.gradient(c, "p") - { c.x * c.p / 2, 0 } }
    end
    march(neap.runge_kutta { state = s, scheme = "rk4", rate = rate }, steps)
    local worst = s:max("worst", function(c)
      local face = c:along(1, 0.5)
      return neap.max(neap.abs(c.p - p(c)), neap.abs(face.u.x - u(face).x))
    end)
    return worst(s)
  end
  t.near(math.log(error_of(16) / error_of(32), 2), 4, 0.2)
end)

t.test("a correction and a hook act on every stage, and a step can be undone", function()
  local s, seen = point { q = { start = 1 }, clock = neap.scalar }, {}
  local advance = neap.runge_kutta {
    state = s,
    keep_stages = true,
    rate = function() return { q = -4, clock = 0 } end,
    correct = function(_, new, dt) return { q = neap.max(new.q, 0), clock = dt } end,
    after_stage = function(stage, time) seen[stage] = { time, s.t, s.clock:at(0, 0), s.q:at(0, 0) } end,
  }
  advance(3, 0.5)
  -- Shu and Osher's form: 1 - 2, then 3/4 + (0 - 2) / 4, then 1/3 + 2 (1/4 - 2) / 3; each cut off at 0.
  t.near(seen, { { 3.5, 3.5, 0.5, 0 }, { 3.25, 3.25, 0.25, 0.25 }, { 3.5, 3.5, 0.5, 0 } }, 1e-15)
  advance:undo()
  t.equal({ s.t, s.q:at(0, 0) }, { 3, 1 })
  t.fails(2, function() advance:undo() end, "runge_kutta_test.lua:", "a step that is not yet undone")
  advance(3, 0.125)
  t.near(s.q:at(0, 0), 0.5, 1e-15)
end)

t.test("a constant does not drift, and a scheme is a model's step", function()
  local result <close> = neap.run(function()
    local s = point { still = { start = 0.7 }, q = neap.scalar }
    local step = neap.runge_kutta { state = s, rate = function(c) return { still = 0, q = 3 * c.t ^ 2 } end }
    return neap.model { state = s, dt = 1 / 64, step = step, stop = { time = 2 } }
  end, {}, { precision = "f32" })
  t.equal(result.state.still:at(0, 0), string.unpack("f", string.pack("f", 0.7)))
  t.near(result.state.q:at(0, 0), 8, 1e-5)
end)

t.test("no scheme hides a change that f32 cannot hold", function()
  for scheme in pairs(ORDERS) do
    local function warming()
      local s = point { q = { start = 300 } }
      local step = neap.runge_kutta { state = s, scheme = scheme, rate = function() return { q = 1e-5 } end }
      return neap.model { state = s, dt = 1, step = step, stop = { steps = 2000 } }
    end
    t.fails(1, function() neap.run(warming, {}, { precision = "f32" }) end, "changes 'q' by too little in a step")
  end
end)

t.test("mistakes are refused", function()
  local s = point { q = neap.scalar, v = neap.vector, k = 1 }
  local function refused(spec, ...)
    spec.state, spec.rate = spec.state or s, spec.rate or function(c) return { q = c.q } end
    t.fails(2, function() neap.runge_kutta(spec) end, "runge_kutta_test.lua:", ...)
  end
  local advance = neap.runge_kutta { state = s, rate = function(c) return { q = c.q } end }
  t.fails(2, function() advance(s) end, "runge_kutta_test.lua:", "t and dt must be finite numbers, not a state and NaN")
  refused({ state = 3 }, "state must be a state")
  refused({ scheme = "rk5" }, "did you mean 'rk4'")
  refused({ scheme = { a = { { 1 } }, b = { 1 } } }, "as the scheme is explicit")
  refused({ scheme = { a = { { 1 } }, b = { 0.5, 0.5 } } }, "a must be 2 rows")
  refused({ scheme = { a = { {}, { 1 } }, b = { 0.5, 0.6 } } }, "weights whose sum is 1, not 1.1")
  refused({ scheme = { a = { {}, { 1 } }, b = { 0.5, 0.5 }, c = { 0, 0.5 } } }, "the sums of the rows")
  refused({ rate = function(c) return c.q end }, "must return its values by name")
  refused({ rate = function() return { k = 1 } end }, "'k' is a parameter")
  refused({ rate = function(c) return { v = c.q } end }, "the field 'v' takes a vector of 2")
  refused({ correct = function(c) return { v = c.v } end }, "unknown field 'v'")
end)
