local neap = require "neap"
local t = require "harness"

local function line(n, values) return neap.state(neap.grid { cells = { n }, periodic = true }, values) end

t.both("differences have the weights of Fornberg's (1988) tables", function()
  local function spike(c) return neap.where(neap.eq(neap.floor(c.index[1] + 0.5), 4), 1, 0) end
  local s = line(9, { p = spike, d = neap.scalar, dd = neap.scalar, u = { type = neap.faces } })
  s:kernel("weights", function(c)
    return {
      d = neap.derivative(c, "p", "x", { order = 8 }),
      dd = neap.laplacian(c, "p", { order = 8 }),
      u = neap.gradient(c, "p", { order = 4 }),
    }
  end)(s)
  t.near(s.d:values(), { -1 / 280, 4 / 105, -1 / 5, 4 / 5, 0, -4 / 5, 1 / 5, -4 / 105, 1 / 280 }, 1e-15)
  t.near(s.dd:values { x = { 0, 4 } }, { -1 / 560, 8 / 315, -1 / 5, 8 / 5, -205 / 72 }, 1e-15)
  t.near(s.u:values()[1], { 0, 0, 0, -1 / 24, 9 / 8, -9 / 8, 1 / 24, 0, 0 }, 1e-15)
end)

t.test("order 6 is exact for degree 5, wherever the fields and the cell lie", function()
  local function p(c) return c.x ^ 5 + c.x ^ 2 * c.y ^ 3 end
  local function slope(c) return neap.vec(5 * c.x ^ 4 + 2 * c.x * c.y ^ 3, 3 * c.x ^ 2 * c.y ^ 2) end
  local function u(c) return neap.vec(c.x ^ 4 * c.y, c.x * c.y ^ 4) end
  local s = neap.state(neap.grid { cells = { 7, 8 }, size = { 1, 1 } }, {
    p = { start = p, rest = neap.ghost(p) },
    u = { type = neap.faces, start = u, rest = neap.ghost(u) },
  })
  local sixth = { order = 6 }
  local function gradient(c) return neap.gradient(c, "p", sixth) end
  local worst = s:max("worst", function(centre)
    local most = 0
    for _, c in ipairs { centre, centre(-0.5, 0) } do
      local laplacian = 20 * c.x ^ 3 + 2 * c.y ^ 3 + 6 * c.x ^ 2 * c.y
      most = neap.max(
        most,
        neap.norm(gradient(c) - slope(c)),
        neap.norm(neap.derivative(c, "u", "y", sixth) - { c.x ^ 4, 4 * c.x * c.y ^ 3 }),
        neap.abs(neap.divergence(c, "u", sixth) - 4 * c.x * c.y * (c.x ^ 2 + c.y ^ 2)),
        neap.abs(neap.laplacian(c, "p", sixth) - laplacian),
        neap.abs(neap.divergence(c, gradient, sixth) - laplacian)
      )
    end
    return most
  end)
  t.near(worst(s), 0, 1e-11)
end)

t.test("an order that is odd, or no order, is refused at its line", function()
  local s = line(8, { p = neap.scalar })
  for options, words in pairs {
    [{ order = 3 }] = "order must be an even number from 2 to 64, as a centred stencil has no odd order, not 3",
    [{ order = 0 }] = "not 0",
    [{ order = 66 }] = "not 66",
    [{ ordre = 4 }] = "did you mean 'order'",
    [8] = "such as { order = 4 }",
  } do
    local function odd(c) return { p = neap.laplacian(c, "p", options) } end
    local place = "differences_test.lua:" .. debug.getinfo(odd, "S").linedefined
    t.fails(2, function() s:kernel("odd", odd)(s) end, words, place)
  end
end)
