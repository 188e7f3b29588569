local neap = require "neap"
local t = require "harness"

local pi, sin, cos = math.pi, neap.sin, neap.cos
local Waves = neap.kind { fields = { a = neap.scalar, b = neap.scalar, u = neap.vector }, params = { "width" } }
local gap = Waves:max("gap", function(c) return neap.max(neap.abs(neap.vec(c.a - c.b))) end)

local EVEN, ODD = neap.neumann(0), neap.dirichlet(0)
-- For each pair of sides, a mode with m whole half waves more than the first: its wave number and its shape.
local SIDES = {
  { EVEN, EVEN, function(m) return pi * m, cos end },
  { ODD, ODD, function(m) return pi * (m + 1), sin end },
  { EVEN, ODD, function(m) return pi * (m + 0.5), cos end },
  { ODD, EVEN, function(m) return pi * (m + 0.5), sin end },
  {
    nil,
    nil,
    function(m)
      return 2 * pi * (m // 2), function(x) return cos(x + 0.3) end
    end,
  },
}
local NAMES = neap.side_names

for n, cells in ipairs { { 97, 61 }, { 16, 24 }, { 1, 2 }, { 9, 1, 8 }, { 509, 3 } } do
  for _, precision in ipairs(n == 1 and { "f64", "f32" } or { "f64" }) do
    t.both(("each mode gets its factor, %s in %s"):format(table.concat(cells, " x "), precision), function()
      for first = n <= 2 and 1 or n, n <= 2 and #SIDES or n do
        local sides, periodic, modes, size, k2 = {}, {}, {}, {}, 0
        for axis, count in ipairs(cells) do
          local pair = SIDES[(first + 2 * axis) % #SIDES + 1]
          sides[NAMES[2 * axis - 1]], sides[NAMES[2 * axis]], periodic[axis] = pair[1], pair[2], not pair[1]
          local k, shape = pair[3](math.min(count - 1, 5 + axis))
          size[axis], modes[axis], k2 = axis, { k / axis, shape }, k2 + axis * (k / axis) ^ 2
        end
        local grid = neap.grid { cells = cells, size = size, periodic = periodic }
        local centres = { grid:centres(1), grid:centres(2), cells[3] and grid:centres(3) }
        local function mode(scale)
          return t.tabulate(cells, function(...)
            local value = scale
            for axis, each in ipairs(modes) do
              value = value * each[2](each[1] * centres[axis][select(axis, ...) + 1])
            end
            return value
          end)
        end
        sides.start = mode(1)
        local state = Waves:on(grid, { a = sides, width = 0.01 })
        neap.spectral(
          state.a,
          function(k, c) return 1 / (1 + c.width * neap.dot(k, k * { table.unpack({ 1, 2, 3 }, 1, #k) })) end
        )
        t.near(state.a:values(), mode(1 / (1 + 0.01 * k2)), precision == "f64" and 1e-13 or 1e-5)
      end
    end, precision)
  end
end

local function torus(cells, values)
  values.width = 0
  return Waves:on(
    neap.grid { cells = cells, size = neap.vec(#cells, function() return 2 * pi end), periodic = true },
    values
  )
end

t.both("a complex factor shifts a field, and follows a parameter", function()
  local function wave(c, shift) return sin(2 * (c.x + shift) - c.y + 3 * (c.z - shift)) + cos(c.y) end
  local state = torus({ 8, 5, 9 }, { a = function(c) return wave(c, 0) end, b = function(c) return wave(c, 0.6) end })
  for step = 1, 3 do
    state.width = 0.1 * step
    neap.spectral(state.a, function(k, c) return cos(c.width * (k.x - k.z)), sin(c.width * (k.x - k.z)) end)
  end
  t.near(gap(state), 0, 1e-14)
end)

t.both("a matrix mixes components, and can make a scalar of a vector", function()
  local state = torus({ 12, 10 }, {
    u = function(c) return neap.vec(2, 1) * cos(2 * c.x + c.y) + neap.vec(3, -1) * sin(c.x + 3 * c.y) end,
    b = function(c) return -5 * sin(2 * c.x + c.y) end,
  })
  neap.spectral(state.a, function(k) return { { 0, 0 } }, { k } end, { from = state.u })
  t.near(gap(state), 0, 1e-13)
  neap.spectral(state.u, function(k)
    local across = neap.vec(k.y, -k.x) / neap.max(neap.norm(k), 1e-9)
    return { across * across.x, across * across.y }
  end)
  local rotation = state.u:like { start = function(c) return neap.vec(3, -1) * sin(c.x + 3 * c.y) end }
  t.near(gap { a = state.u, b = rotation }, 0, 1e-14)
end)

t.test("a transform gives the same bits on any threads", function()
  local function run(threads)
    return t.inside({ threads = threads }, function()
      local state = torus({ 45, 37 }, { a = function(c) return c:random() end })
      neap.spectral(state.a, function(k) return 1 / (1 + neap.dot(k, k)) end)
      return state.a:values()
    end)
  end
  t.equal(run(7), run(1))
end)

t.test("what has no meaning in Fourier space is refused", function()
  local grid = neap.grid { cells = { 4, 4 } }
  local state = Waves:on(grid, { width = 0, a = { rest = EVEN }, b = { rest = neap.dirichlet(1) } })
  t.fails(2, function()
    neap.spectral(state.b, function() return 1 end)
  end, "spectral_test.lua", "dirichlet(0)")
  t.fails(2, function()
    neap.spectral(state.a, function(k) return 0, k.x end)
  end, "even in k")
  t.fails(2, function()
    neap.spectral(state.a, function(_, c) return c.b end)
  end, "spectral_test.lua")
  t.fails(2, function()
    neap.spectral(torus({ 4, 4 }, {}).a, function(k) return k.x end)
  end, "return 0, k.x")
end)
