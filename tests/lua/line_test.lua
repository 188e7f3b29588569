-- 1-D grids.
local neap = require "neap"
local t = require "harness"

local function tabulated(grid, fn) return neap.vec(grid.cells[1], function(n) return fn(grid:centres(1)[n]) end) end

t.both("boundaries, faces, reductions and samples on a line", function()
  local grid = neap.grid { cells = { 37 }, size = { 2 }, origin = { -1 } }
  local s = neap.state(grid, {
    p = { start = function(c) return 3 * c.x + 1 end, left = neap.dirichlet(-2), right = neap.neumann(3) },
    u = neap.faces,
    w = function(c) return { c.x } end,
  })
  s:kernel("slope", function(c)
    return { u = neap.gradient(c, "p"), w = { neap.sample(c, "p", c.position / 2) } }
  end)(s)
  t.near(s.u:values(), { neap.vec(38, function() return 3 end) }, 1e-13)
  t.near(s.w:values()[1], tabulated(grid, function(x) return 1.5 * x + 1 end), 1e-14)
  t.near(s:sum("total", function(c) return c.p end)(s) * grid.cell_volume, 2, 1e-14)
  t.near(s:mean("mean", function(c) return c(1).p end, { along = "x" })(s), { 1 + 3 * grid.dx }, 1e-14)
  t.near(s.p:at(18), 1, 1e-15)
  local coarse = neap.state(grid:coarsen(), { sum = neap.scalar, p = neap.scalar })
  coarse:kernel("restrict", function(c) return { sum = neap.fine(c, "p") } end)(coarse, { p = s.p })
  t.near(coarse.sum:at(1), s.p:at(2) + s.p:at(3), 1e-15)
end)

for _, method in ipairs { "jacobi", "gauss_seidel", "cg", "multigrid", "fft", "filter" } do
  (method == "fft" and t.both or t.test)("Poisson's equation on a line, by " .. method, function()
    local grid = neap.grid { cells = { 19 }, size = { 1 } }
    local s = neap.state(grid, {
      phi = { rest = neap.dirichlet(0) },
      b = function(c) return neap.sin(math.pi * c.x) end,
    })
    neap.poisson { phi = s.phi, b = s.b, solver = method, tolerance = 1e-10 }()
    local eigenvalue = -(2 * math.sin(math.pi * grid.dx / 2) / grid.dx) ^ 2
    t.near(s.phi:values(), tabulated(grid, function(x) return math.sin(math.pi * x) / eigenvalue end), 1e-9)
  end)
end

t.both("a spectral derivative on a line", function()
  local grid = neap.grid { cells = { 15 }, size = { 2 * math.pi }, periodic = true }
  local s = neap.state(grid, { p = function(c) return neap.sin(3 * c.x) end })
  neap.spectral(s.p, function(k) return 0, k.x end)
  t.near(s.p:values(), tabulated(grid, function(x) return 3 * math.cos(3 * x) end), 1e-13)
end)

t.test("a line has no y", function()
  local grid = neap.grid { cells = { 4 } }
  t.fails(2, function() neap.state(grid, { p = function(c) return c.y end }) end, "a 1-D grid has no y")
  t.fails(2, function() neap.state(grid, { p = { top = neap.neumann(0) } }) end, "the grid is 1-D")
  t.fails(2, function() grid:centres "y" end, "must be 1 or 'x'")
  t.fails(2, function() neap.image(neap.state(grid, { p = neap.scalar }), "p") end, "no plane to show")
  t.fails(2, function() neap.flow { grid = grid, viscosity = 1, stop = { time = 1 } } end, "a 2-D or 3-D grid")
end)
