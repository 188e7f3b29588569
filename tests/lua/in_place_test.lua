-- Passes in place give the bits of two slabs, and take no second slab.
local lattices = require "lattices"
local neap = require "neap"
local t = require "harness"

for seed in t.seeds(10) do
  t.test("random lattice " .. seed, function()
    local precision = seed % 2 == 0 and "f32" or "f64"
    local function run(how, program)
      how.precision = precision
      return t.inside(how, lattices.run, seed, program or {})
    end
    local plain = run({ threads = 1, stress = false }, { two_slabs = true, one_by_one = true })
    t.equal(run({ threads = 1, stress = false }, { one_by_one = true }), plain, "untiled")
    for _, threads in ipairs { 1, 2 + seed % 4 } do
      t.equal(run { threads = threads }, plain, threads .. " threads")
    end
    if seed % 10 > 3 and seed % 10 ~= 5 then return end
    t.near(run { backend = "vulkan" }, plain, precision == "f64" and 1e-11 or 1e-3, "Vulkan")
  end)
end

local Pair = neap.kind { fields = { left = neap.scalar, right = neap.scalar } }

-- The slabs that one call takes, beyond those of the two fields.
local function more_slabs(run, step, periodic, region)
  local grid = neap.grid { cells = { 20, 6 }, periodic = periodic }
  local field = { start = 1, rest = not periodic and neap.ghost(0) or nil }
  local before, state = run.runtime:describe().slab_bytes, Pair:on(grid, { left = field, right = field })
  state.left:values()
  state.right:values()
  local both = run.runtime:describe().slab_bytes - before
  for _ = 1, 3 do
    Pair:kernel("step", step)(state, { region = region })
  end
  return 2 * (run.runtime:describe().slab_bytes - before - both) // both
end

local function stream(c) return { left = c(1, 0).left, right = c(-1, 0).right } end

local function bounce(first, last)
  return function(c)
    return {
      left = neap.where(neap.eq(c.index.x, c.cells.x - last), c.right, c(1, 0).left),
      right = neap.where(neap.eq(c.index.x, first), c.left, c(-1, 0).right),
    }
  end
end

t.both("opposite offsets need no second slab", function(run)
  t.equal(more_slabs(run, stream, true), 0)
  t.equal(more_slabs(run, stream, false), 0)
  t.equal(more_slabs(run, bounce(0, 1), false), 0)
end)

t.both("a wall that turns every value back needs no boundary", function()
  local values = { left = { start = { 1, 2, 3 } }, right = { start = { 4, 5, 6 } } }
  local state = Pair:on(neap.grid { cells = { 3, 1 } }, values)
  for _ = 1, 3 do
    Pair:kernel("step", bounce(0, 1))(state)
  end
  t.equal({ state.left:values(), state.right:values() }, { { 6, 5, 4 }, { 3, 2, 1 } })
  t.fails(2, function() Pair:kernel("step", bounce(1, 1))(state) end, "reads 'right' beyond the left side")
end)

t.test("other reads keep their second slabs", function(run)
  t.equal(more_slabs(run, stream, true, { y = { 1, 3 } }), 2, "a region")
  t.equal(more_slabs(run, function(c) return { left = c(1, 0).left, right = c(1, 0).right } end, true), 2, "no pair")
  t.equal(more_slabs(run, bounce(1, 1), false), 2, "a cell from the first wall")
  t.equal(more_slabs(run, bounce(0, 2), false), 2, "a cell from the last wall")
  t.equal(more_slabs(run, bounce(0, 1), true), 2, "no walls")
end)

t.test("a kernel that rewrites many fields stores and tests just the cells of a ragged row", function()
  for _, precision in ipairs { "f64", "f16" } do
    local function ramp(c) return (c.index.x + 1) * neap.vec(1, 2, 3, 4, 5) end
    local f = { type = neap.components(5) { precision = precision }, start = ramp }
    local state = neap.state(neap.grid { cells = { 21, 2 } }, { f = f, pole = 19 })
    local divide = state:kernel("divide", function(c) return { f = c.f / neap.min(c.pole - c.index.x, 1) * 2 } end)
    divide(state, { region = { x = { 1, 18 } } })
    for x, expected in pairs { [0] = 5, [1] = 20, [18] = 190, [19] = 100 } do
      t.equal(state.f:at(x, 1)[5], expected)
    end
  end
end)

t.test("such a kernel reports a non-finite value in the last part of a row", function()
  t.fails(1, function()
    t.inside({}, function()
      local state = neap.state(neap.grid { cells = { 21, 2 } }, { f = { type = neap.components(5), start = 1 } })
      state:kernel("divide", function(c) return { f = c.f / (20 - c.index.x) } end)(state)
    end)
  end, "non-finite", "(20, 0)")
end)
