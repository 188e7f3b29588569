-- Sets of cells and of points.
local neap = require "neap"
local programs = require "set_programs"
local t = require "harness"

local function slope(c) return 2 * c.x - 3 * c.y end
local function sloping()
  local grid = neap.grid { cells = { 40, 6 }, size = { 10, 3 }, origin = { -1, 0 } }
  return neap.state(grid, { p = { start = slope, rest = neap.ghost(slope) }, q = neap.scalar, limit = 2 })
end

t.both("a kernel on a set of cells runs there and nowhere else", function()
  local state = sloping()
  local function is_member(i, j) return (i + 2 * j) % 3 == 0 end
  local cells = neap.cells(state, function(c) return neap.eq((c.index.x + 2 * c.index.y) % 3, 0) end, {
    index_of = function(c) return c.index end,
    above = function(c) return c(0, 1).p end,
  })
  t.equal(#cells, 80)
  t.equal(cells.index_of:at(14), { 1, 1 })
  cells:kernel("rise", function(c) return { q = c.above - c.p + c.x } end)(cells)
  local expected = t.tabulate({ 40, 6 }, function(i, j) return is_member(i, j) and -2.5 + (i + 0.5) / 4 or 0 end)
  t.near(state.q:values(), expected, 1e-13)
  t.near(cells:mean("mean", function(c) return c.q end)(cells), neap.total(expected) / 80, 1e-13)
  local count = cells:sum("count", function() return 1 end)
  t.equal({ count(cells, { region = { x = { 3, 8 } } }), count(cells, { region = { x = 1, y = 0 } }) }, { 12, 0 })
end)

t.both("a set of cells is found again, and may be empty", function()
  local state = sloping()
  local cells = neap.cells(state, function(c) return neap.lt(c.index.x, c.limit) end, { age = { start = 1 } })
  local older = cells:kernel("older", function(c) return { age = c.age + 1, q = c.q + 1 } end):bind(cells)
  local total = cells:sum("total", function(c) return c.age end)
  for _, case in ipairs { { 30, 180 }, { 0, 0 }, { 5, 30 }, { 9, 34, { y = 2 } } } do
    state.limit = case[1]
    cells:update(case[3])
    older()
    t.equal({ #cells, total(cells), #cells.age:values() }, { case[2], 2 * case[2], case[2] })
  end
  t.equal(neap.total(state.q:values()), 180 + 30 + 34)
end)

t.both("points read a linear field exactly, and move", function()
  local state = sloping()
  local line = neap.points(state, { count = 5, from = { -1, 0 }, to = { 9, 3 } }, { seen = function(c) return c.p end })
  t.near(line.seen:values(), { -2, 0.75, 3.5, 6.25, 9 }, 1e-13)
  local points = neap.points(state, { count = 3, at = function(c) return { c.index + 1, 1.5 } end })
  points:kernel("climb", function(c) return { position = c.position + 0.1 * neap.gradient(c, "p") } end)(points)
  t.near(points.position:values(), { { 1.2, 2.2, 3.2 }, { 1.2, 1.2, 1.2 } }, 1e-13)
  t.near(points:max("highest", function(c) return c.p end)(points), 2.8, 1e-13)
end)

t.both("a deposit is the transpose of sampling", function()
  for _, cells in ipairs { { 9 }, { 7, 5 }, { 4, 1, 6 } } do
    local grid = neap.grid { cells = cells, periodic = { "x" } }
    local function noise(c) return neap.vec(c.dim, function() return c:random() end) end
    local state = neap.state(grid, {
      p = { start = function(c) return c:random() end, rest = neap.neumann(0) },
      u = { type = neap.faces, start = noise, rest = neap.neumann(0) },
      dp = neap.scalar,
      du = neap.faces,
    })
    local points = neap.points(state, { count = 50, at = function(c) return noise(c) * c.cells end }, { w = noise })
    points:deposit("spread", function(c) return { dp = c.w.x, du = c.w } end)(points)
    local sampled = points:sum("sampled", function(c) return { c.w.x * c.p, neap.dot(c.w, c.u) } end)(points)
    t.near(neap.dot(state.p:values(), state.dp:values()), sampled[1], 1e-12)
    local on_faces = 0
    for axis, values in ipairs(state.u:values()) do
      on_faces = on_faces + neap.dot(values, state.du:values()[axis])
    end
    t.near(on_faces, sampled[2], 1e-12)
  end
end)

t.both("a cell adds its points in their order, from the values before the deposit", function()
  local state = neap.state(neap.grid { cells = { 4, 4 }, periodic = true }, { p = neap.scalar })
  local here = { 1.5, 2.5 }
  local points = neap.points(state, { here, here, here, here }, { amount = { 1, 2 ^ 60, -2 ^ 60, 3 } })
  points:deposit("add", function(c) return { p = c.amount } end)(points)
  t.equal(state.p:at(1, 2), 3)
  points:deposit("double", function(c) return { p = c.p } end)(points)
  t.equal(state.p:at(1, 2), 15)
  local crowd = neap.points(state, { count = 70000, at = function() return here end })
  crowd:deposit("count", function() return { p = 1 } end)(crowd)
  t.equal({ state.p:at(1, 2), neap.total(state.p:values()) }, { 70015, 70015 })
end)

t.both("a set's kernel reports the cell of a value that is not finite", function()
  local state = sloping()
  local cells = neap.cells(state, function(c) return neap.gt(c.index.x, 20) end, { r = neap.scalar })
  cells:kernel("invert", function(c) return { r = 1 / (c.index.x + 100 * c.index.y - 333) } end)(cells)
  t.fails(1, function() cells.r:values() end, "kernel 'invert'", "sets_test.lua:", "'r' at cell (33, 3)")
  state.grid.run.runtime:recover()
end)

t.test("misused sets are refused at the script's line", function()
  local state = sloping()
  local cells = neap.cells(state, function(c) return neap.gt(c.p, 0) end, { r = neap.scalar })
  local points = neap.points(state, { { 0, 0 } }, { m = neap.scalar })
  local function run(set, fn, options) set:kernel("k", fn, options)(set) end
  for phrase, fn in pairs {
    ["point 2 lies outside the domain: its y must be from 0 to 3, not 4"] = function()
      neap.points(state, { { 0, 0 }, { 0, 4 } })
    end,
    ["point 1 must be a list of 2 numbers"] = function() neap.points(state, { 1, 2 }) end,
    ["a list of positions"] = function() neap.points(state, {}) end,
    ["count must be a whole number"] = function() neap.points(state, { from = { 0, 0 }, to = { 1, 1 } }) end,
    ["a grid, or a state on one"] = function() neap.cells(points, print) end,
    ["a function of the cell"] = function() neap.cells(state, "p") end,
    ["cannot lie on faces"] = function() neap.state(points, { v = neap.faces }) end,
    ["use a deposit"] = function() run(points, function() return { p = 1 } end) end,
    ["fields of the points' grid"] = function() points:deposit("d", function() return { m = 1 } end)(points) end,
    ["needs a set of points"] = function() state:deposit("d", function() return { p = 1 } end)(state) end,
    ["only at the cell itself"] = function() run(cells, function(c) return { q = c(1, 0).r } end) end,
    ["both write 'p' and read it in other cells"] = function() run(cells, function(c) return { p = c(1, 0).p } end) end,
    ["at a computed place"] = function() run(cells, function(c) return { q = neap.fetch(c, "r", c.index) } end) end,
    ["takes no `colour`"] = function() run(cells, function() return { q = 1 } end, { colour = "red" }) end,
    ["takes no `region`"] = function() run(points, function() return { m = 1 } end, { region = { x = 0 } }) end,
    ["only a set of cells"] = function() points:update() end,
    ["only a set has a length"] = function() return #state end,
  } do
    t.fails(2, fn, phrase, "sets_test.lua:")
  end
end)

for seed in t.seeds(5) do
  t.test("random program on sets " .. seed, function()
    local precision = seed % 4 == 0 and "f32" or "f64"
    local function result(how, one_by_one)
      how.precision = precision
      return t.inside(how, programs.run, seed, { one_by_one = one_by_one })
    end
    local plain = result({ threads = 1, stress = false }, true)
    for _, threads in ipairs { 1, 3, 7 } do
      t.equal(result { threads = threads }, plain, threads .. " threads")
    end
    if seed % 5 < 3 then return end -- Shaders are slow to compile.
    t.inside({ backend = "twin", precision = precision }, function(run)
      programs.run(run, seed, {})
      for _, row in ipairs(run.runtime:differences()) do
        t.near(row.difference, 0, precision == "f64" and 1e-13 or 1e-5, row.label)
      end
    end)
    if precision == "f64" then t.near(result { backend = "vulkan" }, plain, 1e-9) end
  end)
end

t.both("points of order 6 read a quintic exactly, and their deposits keep its moments", function()
  local grid = neap.grid { cells = { 9, 12 }, size = { 3, 2 }, origin = { -1, 0 } }
  local function quintic(c) return c.x ^ 5 * (1 - c.y) ^ 4 + c.y ^ 5 end
  local function on_faces(c) return { quintic(c), 2 * quintic(c) } end
  local state = neap.state(grid, { p = quintic, q = neap.scalar, u = { type = neap.faces, start = on_faces } })
  local places = { { 0.4, 1.03 }, { -1, 0.01 }, { 1.9, 2 }, { 0.5, 0.25 } }
  local points = neap.points(state, places, { read = function(c) return c.p + c.u.y - c.u.x end }, { order = 6 })
  local expected = neap.vec(4, function(n) return quintic { x = places[n][1], y = places[n][2] } end)
  t.near(points.read:values(), 2 * expected, 1e-11)
  points:deposit("drop", function(c) return { q = 1 + c.index } end)(points)
  t.near(state:sum("moment", function(c) return c.q * c.p end)(state), neap.dot(expected, { 1, 2, 3, 4 }), 1e-10)
end)

t.both("a point of high order beyond a wall adds on the wall, at centres and on faces", function()
  local state = neap.state(neap.grid { cells = { 8 } }, { p = neap.scalar, u = neap.faces })
  local points = neap.points(state, { { 0 }, { 8 } }, {}, { order = 4 })
  points:kernel("leave", function(c) return { position = 1.1 * c.position - 0.4 } end)(points)
  points:deposit("drop", function(c) return { p = 16, u = { 1 + c.index } } end)(points)
  t.near(state.p:values(), { 35, -35, 21, -5, -5, 21, -35, 35 }, 1e-12) -- Lagrange's weights, half a cell out.
  t.near(state.u:values()[1], { 1, 0, 0, 0, 0, 0, 0, 0, 2 }, 1e-12)
end)

t.both("points of order 8 wrap round a periodic axis", function()
  local state = neap.state(neap.grid { cells = { 16 }, size = { 2 * math.pi }, periodic = true }, {
    p = function(c) return neap.sin(c.x) end,
    q = neap.scalar,
  })
  local points = neap.points(state, { { 0.1 }, { 6.2 }, { -7 } }, { read = function(c) return c.p end }, { order = 8 })
  local sines = neap.sin(neap.vec(0.1, 6.2, -7))
  t.near(points.read:values(), sines, 1e-6) -- The remainder is under dx^8 / 900.
  points:deposit("drop", function() return { q = 1 } end)(points)
  t.near(state:sum("moment", function(c) return c.q * c.p end)(state), neap.total(sines), 3e-6)
end)

t.test("an order that points cannot have, and a list with two meanings, are refused", function()
  local state, places = sloping(), { { 0, 1 }, { 2, 1 } }
  t.fails(2, function() neap.points(state, places, {}, { order = 3 }) end, "order must be 2, 4")
  t.fails(2, function() neap.points(state, places, {}, { order = 8 }) end, "as many cells along y")
  t.fails(2, function() neap.points(state, places, { a = { 1, -2 } }) end, "'a' could be a number for each")
  t.equal(neap.points(state, places, { a = { type = neap.scalar, start = { 1, -2 } } }).a:values(), { 1, -2 })
end)
