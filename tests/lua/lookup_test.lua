local neap = require "neap"
local t = require "harness"

local Read = neap.kind { fields = { from = neap.scalar, out = neap.scalar, u = neap.faces } }

for _, precision in ipairs { "f64", "f32" } do
  for _, cells in ipairs { { 21, 6 }, { 5, 4, 3 } } do
    t.both(
      ("sampling is exact on a multilinear field, and stops at the walls, %d-D %s"):format(#cells, precision),
      function()
        local grid = neap.grid { cells = cells }
        local function f(x) return 1 + x[1] * x[2] - 2 * x[#x] end
        local function value(c) return f(c.position) end
        local state = Read:on(grid, {
          from = { start = value, rest = neap.ghost(value) },
          u = {
            start = function(c) return c.position * 0 + value(c) end,
            rest = neap.ghost(function(c) return c.position * 0 + value(c) end),
          },
        })
        local function target(x) return 1.7 * x - 2.3 end
        local wanted = t.tabulate(
          cells,
          function(...) return f(neap.clamp(target(neap.vec(table.unpack({ ... }, 1, #cells)) + 0.5), 0, cells)) end
        )
        for _, read in ipairs {
          function(c) return neap.sample(c, "from", target(c.position)) end,
          function(c) return neap.sample(c, "u", target(c.position)).y end,
        } do
          Read:kernel("sample", function(c) return { out = read(c) } end)(state)
          t.near(state.out:values(), wanted, precision == "f64" and 1e-12 or 1e-4)
        end
      end,
      precision
    )
  end
end

t.both("sampling wraps round a periodic axis, from any distance, and may replace its own field", function()
  local state = Read:on(neap.grid { cells = { 4, 1 }, periodic = true }, { from = { 1, 2, 4, 8 } })
  Read:kernel("move", function(c) return { from = neap.sample(c, "from", c.position - { 4000.5, 77 }) } end)(state)
  t.equal(state.from:values(), { 4.5, 1.5, 3, 6 })
end)

t.both("a position that is not a number stops the run, and reads nothing wild", function(run)
  local state =
    Read:on(neap.grid { cells = { 9, 3 }, periodic = { "x" } }, { from = { start = 1, rest = neap.neumann(0) } })
  Read:kernel("far", function(c) return { out = neap.sample(c, "from", 1e300 * c.position) } end)(state)
  t.equal(state.out:at(8, 2), 1)
  t.fails(1, function()
    t.inside({ backend = run.settings.backend }, function()
      local inner = Read:on(neap.grid { cells = { 9, 3 }, periodic = true })
      Read:kernel("lost", function(c) return { out = neap.sample(c, "from", c.position * (c.from / c.from)) } end)(
        inner
      )
    end)
  end, "kernel 'lost'", "non-finite")
end)

t.both("fetch reads masks and other grids by index", function()
  local Table = neap.kind { fields = { codes = neap.mask } }
  local codes = Table:on(neap.grid { cells = { 3, 2 } }, { codes = { 1, 2, 3, 4, 5, 6 } }).codes
  local state = Read:on(neap.grid { cells = { 6, 1 } })
  Read:kernel("fetch", function(c) return { out = neap.fetch(c, "from", { 4 - c.index.x, 1 }) } end)(
    state,
    { from = codes }
  )
  t.equal(state.out:values(), { 6, 6, 6, 5, 4, 4 })
end)

for _, case in ipairs { { { 37, 4 } }, { { 5, 1, 3 } }, { { 6, 5 }, { "y" } } } do
  t.both("coarse and fine grids, " .. table.concat(case[1], " x "), function()
    local cells = case[1]
    local fine = Read:on(
      neap.grid { cells = cells, periodic = { "x" } },
      { from = function(c) return neap.dot(c.index, c.index) end }
    )
    local grid = fine.grid:coarsen(case[2])
    local coarse, sums = fine.from:like { grid = grid }, {}
    local function parent(i, j, k)
      return 1 + i // grid.ratio[1] + grid.cells[1] * (j // grid.ratio[2] + grid.cells[2] * (k // 2))
    end
    t.tabulate(
      cells,
      function(i, j, k) sums[parent(i, j, k)] = (sums[parent(i, j, k)] or 0) + i * i + j * j + k * k end
    )
    Read:kernel("restrict", function(c) return { out = neap.fine(c, "from") } end) {
      grid = grid,
      from = fine.from,
      out = coarse,
    }
    t.equal(coarse:values(), sums)
    Read:kernel("prolong", function(c) return { out = neap.coarse(c, "from") } end)(fine, { from = coarse })
    t.equal(fine.out:values(), t.tabulate(cells, function(...) return sums[parent(...)] end))
  end)
end

t.both("an offset picks one fine or coarse value, of a cell or a face, and wraps or stops at the sides", function()
  local grid = neap.grid { cells = { 75, 6 }, periodic = { "x" } }
  local coarse = grid:coarsen()
  local function label(c) return c.index.x + 100 * c.index.y end
  local function read(on, fn, from)
    local state = neap.state(on, { out = neap.scalar })
    neap.kind({ extends = state.kind, fields = { from = neap.scalar } }):kernel("read", fn)(state, { from = from })
    return state.out:values()
  end
  local fine =
    neap.state(grid, { cell = label, face = { type = neap.faces, start = function(c) return { 0, c.y } end } })
  t.equal(
    read(coarse, function(c) return { out = neap.fine(c, "from", { -1, -1 }) } end, fine.cell),
    t.tabulate({ 38, 3 }, function(i, j) return (2 * i - 1) % 75 + 100 * math.max(2 * j - 1, 0) end)
  )
  t.equal(
    read(coarse, function(c) return { out = neap.fine(c(0, 1), "from", { 0, 1 }).y } end, fine.face),
    t.tabulate({ 38, 3 }, function(_, j) return math.min(2 * j + 3, 6) end)
  )
  local from = neap.state(coarse, { cell = label }).cell
  t.equal(
    read(grid, function(c) return { out = neap.coarse(c, "from", { 1, 1 }) } end, from),
    t.tabulate({ 75, 6 }, function(i, j) return (i // 2 + 1) % 38 + 100 * math.min(j // 2 + 1, 2) end)
  )
  local function far(c) return { out = neap.coarse(c, "from", { 2, 0 }) } end
  t.fails(2, function() read(grid, far, from) end, "lookup_test.lua", "-1, 0 or 1")
end)

t.test("another grid is read only on purpose", function()
  local state, other = Read:on(neap.grid { cells = { 4, 4 } }), Read:on(neap.grid { cells = { 2, 2 } })
  local copy = Read:kernel("copy", function(c) return { out = c.from } end)
  t.fails(2, function() copy(state, { from = other.from }) end, "lookup_test.lua", "neap.sample")
  t.fails(2, function() copy { out = state.out, from = other.from } end, "`grid`")
  local prolong = Read:kernel("prolong", function(c) return { out = neap.coarse(c, "from") } end)
  t.fails(2, function() prolong(state, { from = other.from }) end, "grid:coarsen()")
end)
