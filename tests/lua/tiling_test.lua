-- Random programs of many passes give the same bits tiled on any threads as one pass at a time on one.
local neap = require "neap"
local reference = require "reference"
local t = require "harness"

local Pair = neap.kind { fields = { from = neap.scalar, to = neap.scalar } }
local KERNELS = {
  Pair:kernel("in_place", function(c) return { to = 0.5 * c.to - 0.4 * c.from } end),
  Pair:kernel("star", function(c)
    local sum = 0
    for axis = 1, c.dim do
      sum = sum + 0.1 * c:along(axis, 1).from - 0.2 * c:along(axis, -1).from
    end
    return { to = sum + 0.1 }
  end),
  Pair:kernel("lopsided", function(c) return { to = 0.6 * c:along(c.dim, -3).from - 0.3 * c(2, 0).to } end),
  Pair:kernel("diagonal", function(c)
    local function shared(at) return 1 / (2 + at.from ^ 2) end
    return { to = shared(c(1, 1):along(c.dim, 1)) - shared(c(-1, -2)) + shared(c) }
  end),
  Pair:kernel("overwrite", function(c) return { to = 0.01 * c.index[c.dim] } end),
}
local RULES = {
  neap.dirichlet(0.25),
  neap.neumann(0),
  neap.boundary(function(c, wall) return 0.5 * c:along(wall.axis, -2 * wall.outward).a - 0.25 * c.b end),
}
local NAMES = { "a", "b", "d" }
local Fields = neap.kind { fields = { a = neap.scalar, b = neap.scalar, d = neap.scalar } }

local function run_program(run, seed, one_by_one)
  math.randomseed(seed)
  local cells = seed % 3 == 0 and { t.pick { 5, 70 }, math.random(3, 24), math.random(3, 40) }
    or { t.pick { 9, 100, 263 }, math.random(3, 90) }
  local periodic, spec = {}, {}
  for axis = 1, #cells do
    periodic[axis] = math.random() < 0.5
  end
  for _, name in ipairs(NAMES) do
    spec[name] = { start = t.tabulate(cells, function() return math.random() end) }
    for axis = 1, #cells do
      for _, side in ipairs(periodic[axis] and {} or reference.sides[axis]) do
        spec[name][side] = t.pick(RULES)
      end
    end
  end
  local state = Fields:on(neap.grid { cells = cells, periodic = periodic }, spec)
  for _ = 1, 24 do
    local first = math.random(0, cells[2] - 1)
    local region = math.random() < 0.15 and { y = { first, math.random(first, cells[2] - 1) } } or nil
    t.pick(KERNELS) { from = state[t.pick(NAMES)], to = state[t.pick(NAMES)], region = region }
    if one_by_one then run.runtime:flush() end
  end
  return { state.a:values(), state.b:values(), state.d:values() }
end

local SEEDS = tonumber(os.getenv "NEAP_TEST_SEEDS") or 60

t.test(SEEDS .. " random programs", function()
  for seed = 1, SEEDS do
    local plain = t.inside({ threads = 1, stress = false }, run_program, seed, true)
    for _, threads in ipairs { 1, 2 + seed % 6 } do
      t.equal(
        t.inside({ threads = threads }, run_program, seed, false),
        plain,
        ("seed %d, %d threads"):format(seed, threads)
      )
    end
  end
end)
