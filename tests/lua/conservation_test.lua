local neap = require "neap"
local t = require "harness"

local lt, where, test = neap.lt, neap.where, t.unstressed

local function with(base, more) return neap.check.merge({}, base, more) end

local function run(make, spec, settings)
  local grid = spec.grid or { cells = { 40 }, size = { 1 } }
  return neap.run(function() return (make(with(spec, { grid = neap.grid(grid) }))) end, {}, settings)
end

local BURGERS = {
  fields = { u = function(c) return where(lt(c.x, 0.25), -0.5, where(lt(c.x, 0.6), 1, 0)) end },
  flux = function(q) return { u = q.u ^ 2 / 2 } end,
  speeds = function(q) return q.u, q.u end,
  rest = neap.open(),
  stop = { time = 0.3 },
}
local function burgers(more) return run(neap.conservation_law, with(BURGERS, more)) end

test("every reconstruction opens a fan through zero, and moves a shock at the mean speed", function()
  local function exact(c) return where(lt(c.x, 0.6 + c.t / 2), neap.clamp((c.x - 0.25) / c.t, -0.5, 1), 0) end
  local spec = { grid = { cells = { 100 }, size = { 1 } }, reference = { field = "u", exact = exact, norm = "l1" } }
  local plain = with(spec, { reconstruction = "constant", riemann = "rusanov" })
  local first_order = burgers(plain).results.error
  assert(burgers(with(plain, { grid = { cells = { 400 }, size = { 1 } } })).results.error < first_order / 2)
  for _, name in ipairs { "minmod", "mc", "van_leer", "koren", "weno5" } do
    local result = burgers(with(spec, { reconstruction = name }))
    assert(result.results.error < first_order / 2, name)
    t.near(result.results.total_u, 0.225 + 0.3 / 8, 1e-6)
    t.near(neap.max(result.state.u:values()), 1, 2e-3)
  end
end)

test("a user's reconstruction of seventh order gives that order to a nonlinear law", function()
  local function seventh(q)
    return (-3 * q(-3) + 25 * q(-2) - 101 * q(-1) + 319 * q(0) + 214 * q(1) - 38 * q(2) + 4 * q(3)) / 420
  end
  local function exact(c)
    local u = 1
    for _ = 1, 16 do
      u = 1 + 0.5 * neap.sin(c.x - u * c.t)
    end
    return u
  end
  local function error_on(n)
    return burgers({
      grid = { cells = { n }, size = { 2 * math.pi }, periodic = true },
      fields = { u = exact },
      reconstruction = seventh,
      scheme = "rk4",
      cfl = 0.05,
      stop = { time = 0.1 },
      reference = { field = "u", exact = exact },
    }).results.error
  end
  t.near(math.log(error_on(32) / error_on(64), 2), 7.5, 0.7) -- The correction's own error is of eighth order.
end)

test("a flux that is not convex gives the entropy solution", function()
  -- Osher's formula: the state on a ray is where f(u) - u x / t is greatest, if the left state is the greater.
  local function check(f, slope, left, right, reconstruction)
    local result = burgers {
      grid = { cells = { 400 }, size = { 2 }, origin = { -1 } },
      fields = { u = function(c) return where(lt(c.x, 0), left, right) end },
      flux = function(q) return { u = f(q.u) } end,
      speeds = function(q) return slope(q.u), slope(q.u) end,
      reconstruction = reconstruction,
      stop = { time = 1 },
    }
    local u, sum = result.state.u:values(), 0
    for n, x in ipairs(result.state.grid:centres(1)) do
      local best, most = nil, -math.huge
      for state = left, right, (right - left) / 500 do
        local gain = (left - right) * (f(state) - state * x)
        if gain > most then
          best, most = state, gain
        end
      end
      sum = sum + math.abs(u[n] - best)
    end
    t.near(sum / math.abs(left - right), 0, 3, "the error, in cells' worth of the jump, with " .. reconstruction)
  end
  for _, reconstruction in ipairs { "weno5", "mc" } do
    local function quartic(u) return (u ^ 2 - 1) * (u ^ 2 - 4) / 4 end
    check(quartic, function(u) return u ^ 3 - 2.5 * u end, 2, -2, reconstruction)
    local function joined(u) return where(lt(u, 0.5), u * (1 - u) / 4, u * (u - 1) / 2 + 3 / 16) end
    local function slope(u) return where(lt(u, 0.5), (1 - 2 * u) / 4, u - 0.5) end
    check(joined, slope, 0, 1, reconstruction)
    check(joined, slope, 1, 0, reconstruction)
  end
end)

test("a smooth wave keeps fifth order across an inflection of its flux", function()
  local function exact(c)
    local u = 0
    for _ = 1, 16 do
      u = 0.5 * neap.sin(c.x - (1 + u ^ 2) * c.t)
    end
    return u
  end
  local function error_on(n)
    return burgers({
      grid = { cells = { n }, size = { 2 * math.pi }, periodic = true },
      fields = { u = exact },
      flux = function(q) return { u = q.u + q.u ^ 3 / 3 } end,
      speeds = function(q) return 1 + q.u ^ 2 end,
      scheme = "rk4",
      cfl = 0.1,
      reference = { field = "u", exact = exact },
    }).results.error
  end
  local coarse, fine = error_on(100), error_on(200)
  assert(fine < coarse / 2 ^ 4.7 and fine < 1e-7, fine)
end)

test("a law that is all but still misses no pulse from a source or a side", function()
  local function pulse(c) return neap.exp(-((c.t - 0.2) / 0.01) ^ 2) end
  for _, start in ipairs { 0, 1e-9 } do
    local heated = burgers { fields = { u = start }, source = function(c) return { u = pulse(c) } end }
    t.near(heated.results.total_u, 0.01 * math.sqrt(math.pi), 1e-8)
    local fed = burgers { fields = { u = start }, left = function(c) return { u = pulse(c) } end }
    t.near(fed.results.total_u / (0.005 * math.sqrt(math.pi / 2)), 1, 0.02)
  end
  local endless = with(BURGERS, { fields = { u = 1e-9 }, source = function(c) return { u = pulse(c) } end })
  endless.stop = { steps = 1e6 }
  t.near(run(neap.conservation_law, endless, { time = 0.3 }).results.total_u, 0.01 * math.sqrt(math.pi), 1e-8)
  t.equal(burgers({ fields = { u = 0 } }).results.total_u, 0)
end)

test("a stiff source shortens the step, and an inflow starts a still law", function()
  local decayed = burgers {
    fields = { u = 1 },
    source = function(c) return { u = -300 * c.u } end,
    stop = { time = 0.01 },
  }
  t.near(decayed.state.u:at(20), math.exp(-3), 1e-3)
  local fed = burgers { fields = { u = 0 }, left = function(c) return { u = neap.min(20 * c.t, 1) } end }
  t.near(fed.results.total_u, 0.05 / 6 + 0.25 / 2, 0.005)
end)

test("what after_step writes is taken up, and means follow the fields", function()
  local result = burgers {
    fields = { u = 1 },
    after_step = function(state, time) state.u:set(time < 0.15 and 1 or 3) end,
    average_from = 0.2,
  }
  t.near({ result.results.total_u, result.state.u_mean:at(3) }, { 3, 3 }, 1e-13)
end)

test("the exact Riemann solver has the middle states of Toro's table 4.3", function()
  for _, row in ipairs {
    { { 1, 0, 1 }, { 0.125, 0, 0.1 }, { 0.30313, 0.92745, 0.42632, 0.26557 } },
    { { 1, -2, 0.4 }, { 1, 2, 0.4 }, { 0.00189, 0, 0.02185, 0.02185 } },
    { { 1, 0, 0.01 }, { 1, 0, 100 }, { 46.0950, -6.19633, 5.99242, 0.57511 } },
  } do
    local function state(values) return { rho = values[1], u = values[2], p = values[3] } end
    local exact = neap.riemann_problem { left = state(row[1]), right = state(row[2]) }
    local before, after = { x = row[3][2] - 1e-3, t = 1, dim = 1 }, { x = row[3][2] + 1e-3, t = 1, dim = 1 }
    t.near({ exact.p(before), exact.u(after)[1], exact.rho(before), exact.rho(after) }, row[3], 5e-5)
  end
end)

test("a blast at a wall keeps its mass and energy", function()
  local function p(c) return where(lt(c.x, c.dx), 1e6, 1e-12) end
  local series = run(neap.gas, { rho = 1, p = p, stop = { steps = 100 } }).series
  for _, totals in ipairs { series.total_rho, series.total_energy } do
    t.near(totals[#totals] / totals[1], 1, 1e-13)
  end
end)

test("a shock that a wall reflects leaves the gas behind it calm", function()
  -- Behind a shock of Mach 2 in gas with rho = p = 1. Its reflection has p = 15, and goes back at u / (6 / rho - 1).
  local rho, u, p = 8 / 3, 1.25 * math.sqrt(1.4), 4.5
  local spec = { grid = { cells = { 100 }, size = { 1 } }, rho = rho, u = { u }, p = p, stop = { time = 0.6 } }
  local behind = run(neap.gas, with(spec, { left = { rho = rho, u = { u }, p = p } })).state.p:values { x = { 40, 90 } }
  t.near({ neap.min(behind) / 15, neap.max(behind) / 15 }, { 1, 1 }, 1e-3)
end)

test("a shock leaves through an open side, and the gas behind it stays as it was", function()
  local gamma = 1.4
  for _, mach in ipairs { 1.2, -1.7 } do
    local ratio = (gamma + 1) * mach ^ 2 / ((gamma - 1) * mach ^ 2 + 2) -- Rankine and Hugoniot's relations.
    local u, p = mach * math.sqrt(gamma) * (1 - 1 / ratio), 1 + gamma * mach ^ 2 * (1 - 1 / ratio)
    local spec = { rho = 1, p = 1, rest = neap.open(), stop = { time = 1.5 } }
    spec[mach > 0 and "left" or "right"] = { rho = ratio, u = { u }, p = p }
    t.near((run(neap.gas, spec).state.p:at(mach > 0 and 37 or 2) - p) / (p - 1), 0, 0.01, "the echo")
  end
end)

t.long(test)("a blast leaves through open sides as it does in a larger domain", function()
  local function p(c) return where(lt(neap.norm(c.position), 0.3), 100, 1) end
  local function pressures(size)
    local grid = { cells = { 16 * size, 16 * size }, size = { size, size } }
    local spec = { grid = grid, rho = 1, p = p, right = neap.open(), top = neap.open(), reconstruction = "mc" }
    local state = run(neap.gas, with(spec, { stop = { time = 0.7 } })).state
    return neap.vec(state.p:values { x = { 0, 15 }, y = { 0, 15 } })
  end
  local found, expected = pressures(1), pressures(4) -- By Sedov's law the shock is then near 2.5.
  t.near(neap.total(neap.abs(found - expected)) / neap.total(expected), 0, 0.02)
end)

test("a ring of sound leaves with under 1% of an echo", function()
  local function flux(q, axis) return { p = q.u[axis], u = axis == 1 and { q.p, 0 } or { 0, q.p } } end
  local function pressures(size, time)
    local spec = { flux = flux, speeds = function() return 1 end, right = neap.open(), top = neap.open() }
    spec.fields = { p = function(c) return neap.exp(-25 * neap.dot(c.position, c.position)) end, u = neap.vector }
    spec.grid, spec.rest = { cells = { 32 * size, 32 * size }, size = { size, size } }, neap.wall()
    local state = run(neap.conservation_law, with(spec, { stop = { time = time } })).state
    return neap.vec(state.p:values { x = { 0, 31 }, y = { 0, 31 } })
  end
  local echo, at_side = pressures(1, 1.8) - pressures(2, 1.8), pressures(2, 0.9)
  t.near(neap.max(neap.abs(echo)) / neap.max(at_side), 0, 0.01)
end)

test("a slanting shock that two sides give leaves through the others", function()
  local normal, speed = neap.vec(0.8, 0.6), 2 * math.sqrt(1.4) -- Mach 2.
  local function exact(c)
    local behind = where(lt(neap.dot(c.position, normal), speed * c.t), 1, 0)
    return { rho = 1 + behind * 5 / 3, u = behind * 0.625 * speed * normal, p = 1 + behind * 3.5 }
  end
  local spec = { grid = { cells = { 16, 16 }, size = { 1, 1 } }, rho = 1, p = 1, left = exact, bottom = exact }
  local p = run(neap.gas, with(spec, { rest = neap.open(), reconstruction = "mc", stop = { time = 1 } })).state.p
  t.near(neap.total(neap.abs(neap.vec(p:values()) - 4.5)) / 16 ^ 2 / 3.5, 0, 0.01)
end)

-- Sound that a wind carries, from a state that differs in every cell.
local SOUND = {
  fields = { p = function(c) return c.x ^ 2 end, v = function(c) return neap.sin(3 * c.x) end },
  params = { wind = { type = neap.faces, start = function(c) return { c.x / 4 } end } },
  flux = function(q) return { p = q.wind.x * q.p + q.v, v = q.wind.x * q.v + q.p } end,
  speeds = function(q) return q.wind.x - 1, q.wind.x + 1 end,
  rest = neap.open(),
  reconstruction = "constant",
  stop = { time = 0.05 },
}

test("open sides leave a law's indices, parameters and writes as they are", function()
  local function source(c) return { p = neap.fetch(c, "v", { 20 }) + c(1).index.x / c.cells.x } end
  local function flux(q) return with(SOUND.flux(q), { v = q.p + q.index.x / q.cells.x + q.x }) end
  local function after_step(state)
    state.wind:set { 0.1 }
    state.p:set(1, { x = 18 })
  end
  local spec = with(SOUND, { source = source, flux = flux, after_step = after_step, scheme = "euler" })
  local function middle(side) -- No news of the sides gets there in these few steps.
    local state = run(neap.conservation_law, with(spec, { rest = side, cfl = 0.4, stop = { steps = 8 } })).state
    return { state.p:values { x = { 10, 29 } }, state.v:values { x = { 10, 29 } } }
  end
  t.near(middle(neap.open()), middle { p = 0.5, v = 0 }, 1e-13)
end)

test("the outside starts again from a last cell that is written, and a field keeps its own boundary", function()
  local function still(state, time)
    if time > 0.02 and not state.vars.is_still then state.vars.is_still = state.p:set(3) or state.v:set(0) or true end
  end
  local calm = with(SOUND, { params = { wind = { 0 } } })
  t.near(run(neap.conservation_law, with(calm, { after_step = still })).results.total_p, 3, 1e-13)
  calm.fields, calm.stop = { p = { start = 0, left = neap.dirichlet(1) }, v = 0 }, { time = 3 }
  t.near(run(neap.conservation_law, calm).results.total_p, 1, 1e-3)
end)

test("in f32 and the units of astronomy, cold streams collide as Noh's solution says", function()
  local function u(c) return { where(lt(c.x, 5e17), 1e7, -1e7) } end
  local spec = { grid = { cells = { 40 }, size = { 1e18 } }, gamma = 5 / 3, rho = 1e-24, u = u, p = 1e-22 }
  local result = run(neap.gas, with(spec, { rest = neap.open(), stop = { time = 1e11 } }), { precision = "f32" })
  t.near(neap.total(result.state.rho:values { x = { 10, 16 } }) / 7e-24, 4, 0.1)
  t.near(result.state.p:at(13) / 1e-10, 4 / 3, 0.06)
  assert(neap.min(result.series.p_min) > 0)
end)

test("an atmosphere stays at rest between walls, which stay tight", function()
  local function rho(c) return neap.exp(-c.x) end
  local function temperature(c) return c.p / c.rho end
  local function viscous(c)
    return { momentum = 1e-3 * neap.laplacian(c, "u") - { c.rho }, energy = 1e-3 * neap.laplacian(c, temperature) }
  end
  local function potential(c) return c.x end
  local function downhill(c) return -neap.gradient(c, potential) end
  for _, gravity in ipairs { { force = { -1 } }, { force = downhill }, { source = viscous } } do
    local result = run(neap.gas, with(gravity, { rho = rho, p = rho, stop = { time = 1 } }))
    t.near(neap.max(neap.abs(neap.vec(result.state.u:values()[1]))), 0, 1e-5)
    t.near(result.results.total_energy, result.series.total_energy[1], 1e-6)
  end
  local cold = run(neap.gas, { rho = 1, p = 1e-8, force = { -1 }, stop = { time = 1.5 } }) -- It falls, and piles up.
  t.near(cold.results.total_rho, 1, 1e-13)
end)

test("an open side lets gas fall, and only the state beyond holds up an atmosphere", function()
  local function rho(c) return neap.exp(-c.x) end
  local spec = { rho = rho, p = rho, force = { -1 }, reconstruction = "mc", stop = { time = 1 } }
  local held = run(neap.gas, with(spec, { right = function(c) return { rho = rho(c), u = { 0 }, p = rho(c) } end }))
  t.near(held.results.total_rho, held.series.total_rho[1], 1e-3)
  t.fails(2, function() run(neap.gas, with(spec, { right = neap.open() })) end, "right side is open", "state beyond")
  t.near(run(neap.gas, with(spec, { rho = 1, p = 1, rest = neap.open() })).state.u:at(39), { -1 }, 1e-12)
end)

test("a tube along z, under gravity, is the tube on a line", function()
  local function tube(cells, periodic)
    local axis = #cells
    local function p(c) return where(lt(c.position[axis], 4), 10, 1) end
    local force = neap.vec(axis, function(n) return n == axis and -0.5 or 0 end)
    local grid = { cells = cells, size = axis == 3 and { 1e30, 1e30, 9 } or nil, periodic = periodic }
    local spec = { grid = grid, rho = p, p = p, force = force, reconstruction = "mc", stop = { time = 1 } }
    return run(neap.gas, spec).state
  end
  local line, column = tube { 9 }, tube({ 1, 1, 9 }, { "x", "y" })
  t.near({ column.p:values(), column.u:values()[3] }, { line.p:values(), line.u:values()[1] }, 1e-12)
end)

test("a law that cannot be meant is refused, at a line of the script", function()
  local function refused(more, ...)
    t.fails(2, function() burgers(with({ reconstruction = "constant" }, more)) end, "conservation_test.lua:", ...)
  end
  refused({ flux = function(q) return { v = q.u } end }, "what `flux` returns", "'v'")
  refused({ flux = function(q) return { u = { q.u } } end }, "`flux` must give a scalar for 'u'")
  refused({ speeds = function() end }, "the slowest and the fastest speed")
  refused({ rest = neap.wall() }, "a wall turns vectors back", "a scalar law's side takes")
  refused({ rest = neap.outlet() }, "neap.open(), or the state beyond it")
  refused({ top = neap.open() }, "there can be no top side")
  refused({ left = {} }, "the left side gives no 'u'")
  refused({ positive = { "u" } }, "'u' must be above 0 everywhere, and at (0.0125) it is -0.5")
  refused({ cfl = 1.5 }, "at most 1")
  refused({ conserved = function(q) return q end }, "give both `conserved` and `primitive`")
  local doubled = { conserved = function(q) return { m = 2 * q.u } end, flux = function(q) return { m = q.u } end }
  refused(with(doubled, { primitive = function(q) return { u = q.m } end }), "`primitive` does not undo `conserved`")
  refused(with(doubled, { primitive = function(q) return { u = q.u } end }), "only the conserved variables, not 'u'")
  t.fails(2, function() run(neap.gas, { rho = 1, p = 1, gamma = 1 }) end, "gamma must be a number above 1")
  t.fails(2, function() run(neap.gas, { rho = 1, p = 1, u = function(c) return c.x end }) end, "write { u }")
  t.fails(2, function() run(neap.gas, { rho = 1 }) end, "needs the start values `rho` and `p`")
  t.fails(2, function() run(neap.conservation_law, BURGERS, { precision = "f16" }) end, "use --precision f32")
end)

test("speeds that do not bound the flux's waves stop the run, and right ones never do", function()
  local function plain(more) return burgers(with({ reconstruction = "constant" }, more)) end
  local function slow(q) return q.u / 10 end
  t.fails(2, function() plain { speeds = slow } end, "`speeds` does not bound", "by 0.9 or more")
  t.fails(2, function() plain { speeds = function(q) return -q.u, -q.u end } end, "`speeds` does not bound")
  t.fails(1, function() plain { speeds = slow, fields = { u = 0 }, left = { u = 1 } } end, "`speeds` does not bound")
  local function sound(speed)
    return {
      fields = { p = function(c) return c.x end, v = 0 },
      flux = function(q) return { p = 4e6 * q.v, v = 1e-6 * q.p } end,
      speeds = function() return speed end,
    }
  end
  t.fails(2, function() plain(sound(1.5)) end, "`speeds` does not bound", "by 0.5 or more")
  plain(sound(2))
  for _, is_moving in ipairs { neap.gt, neap.ge } do -- At a kink, either side's speed will do.
    plain {
      fields = { u = 0 },
      flux = function(q) return { u = where(neap.ge(q.u, 0), q.u, 0) } end,
      speeds = function(q) return where(is_moving(q.u, 0), 1, 0) end,
    }
  end
end)

test("a source that drains what must stay positive stops the run when it is gone", function()
  local spec = { fields = { u = 1 }, positive = { "u" }, source = function() return { u = -4 } end }
  t.fails(1, function() burgers(with(spec, { reconstruction = "constant" })) end, "'u' falls to zero", "t = 0.25")
end)

test("a law takes up fields that are written between its steps, as a resume may write them", function()
  local function write(state)
    if state.step == 1 then state.u:set(2) end
  end
  local result = neap.run(function()
    return neap.conservation_law {
      grid = neap.grid { cells = { 8 }, periodic = true },
      fields = { u = 1 },
      flux = function(q) return { u = q.u } end,
      speeds = function() return 1 end,
      stop = { steps = 3, when = write },
    }
  end)
  t.near(result.state.u:at(3), 2, 1e-12)
end)
