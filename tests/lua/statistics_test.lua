local neap = require "neap"
local t = require "harness"

local function only(count, energies)
  return neap.vec(count, function(n) return energies[n - 1] or 0 end)
end

t.both("each wave's energy lies in its own shell, also on faces", function()
  local grid = neap.grid { cells = { 16, 12 }, size = { 2 * math.pi, 2 * math.pi }, periodic = true }
  local function u(c) return { 3 + neap.sin(3 * c.x - 4 * c.y + 1), 2 * neap.cos(2 * c.y) } end
  local s = neap.state(grid, { u = u, faces = { type = neap.faces, start = u } })
  for _, field in ipairs { s.u, s.faces } do
    local spectrum = neap.spectrum(field)
    t.near(spectrum.k, neap.vec(11, function(n) return n - 1 end), 1e-14)
    t.near(spectrum.energy, only(11, { [0] = 4.5, [2] = 1, [5] = 0.25 }), 1e-14)
  end
end)

t.test("between walls the modes are sines or cosines", function()
  local held, free = neap.dirichlet(0), neap.neumann(0)
  local s = neap.state(neap.grid { cells = { 8 }, size = { math.pi } }, {
    a = { start = function(c) return neap.sin(3 * c.x) + neap.sin(8 * c.x) end, rest = held },
    b = { start = function(c) return 1 + neap.cos(2 * c.x) end, rest = free },
    c = { start = function(c) return neap.sin(1.5 * c.x) end, left = held, right = free },
    d = neap.faces,
  })
  t.near(neap.spectrum(s.a).energy, only(9, { [3] = 0.25, [8] = 0.5 }), 1e-14)
  t.near(neap.spectrum(s.b).energy, only(8, { [0] = 0.5, [2] = 0.25 }), 1e-14)
  t.near(neap.spectrum(s.c).energy, only(9, { [2] = 0.25 }), 1e-14)
  t.fails(2, function() neap.spectrum(s.d) end, "only on a periodic grid", "statistics_test.lua:")
  t.fails(2, function() neap.spectrum "a" end, "must be a field", "statistics_test.lua:")
end)

t.both("a running mean weights its values by their times", function()
  local s = neap.state(neap.grid { cells = { 3, 2 } }, { u = neap.vector, a = 2 })
  local means = neap.means(s, { "u", uv = function(c) return c.a * c.u.x * c.u.y end }, 1)
  means:add(1)
  assert(not means.state.uv_mean:has_values())
  for _, sample in ipairs { { 2, { 1, 4 } }, { 5, { 5, -4 } } } do
    s.u:set(sample[2])
    means:add(sample[1])
  end
  t.near({ means.state.u_mean:at(1, 1), means.state.uv_mean:at(2, 0) }, { { 4, -2 }, -28 }, 1e-14)
  t.fails(2, function() neap.means(s, { "v" }) end, "unknown field 'v'", "statistics_test.lua:")
  t.fails(2, function() neap.means(means.state, { "u" }) end, "'u_mean' is taken already")
end)

t.test("a flow that circles has the Reynolds stresses of a circle", function()
  local function circling(c) return { -neap.sin(c.t), neap.cos(c.t) } end
  local result = neap.run(function()
    return neap.flow {
      grid = neap.grid { cells = { 4, 4 }, size = { 0.2, 0.2 }, periodic = true },
      viscosity = 1e-3,
      speed = 1,
      u = { 1, 0 },
      force = circling,
      averages = { stress = function(c) return { c.u.x ^ 2, c.u.x * c.u.y, c.u.y ^ 2 } end },
      stop = { time = 2 * math.pi },
    }
  end)
  t.near({ result.state.stress_mean:at(0, 0), result.state.u_mean:at(0, 0) }, { { 0.5, 0, 0.5 }, { 0, 0 } }, 5e-3)
end, { stress = false })
