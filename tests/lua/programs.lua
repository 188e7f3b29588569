-- Random programs of many passes, on random grids with random boundaries.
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
  neap.ghost(0.125),
  neap.boundary(function(c, wall) return 0.5 * c:along(wall.axis, -2 * wall.outward).a - 0.25 * c.b end),
}
local NAMES = { "a", "b", "d" }
local Fields = neap.kind { fields = { a = neap.scalar, b = neap.scalar, d = neap.scalar } }

local function wander(c) return c.position + 3 * c.spacing * neap.sin(5 * c.to) end
local FAR_KERNELS = {
  Pair:kernel("wander", function(c) return { to = neap.sample(c, "from", wander(c)) } end),
  Pair:kernel(
    "wander_twice",
    function(c)
      return { to = 0.5 * c(0, 1).to + 0.5 * neap.sample(c, "from", c.position + 40 * neap.sample(c, "to", wander(c))) }
    end
  ),
  Pair:kernel("mirror", function(c) return { to = 0.5 * c.to + 0.4 * neap.fetch(c, "from", c.cells - c.index) } end),
  Pair:kernel("noise", function(c) return { to = 0.5 * c:along(c.dim, 1).from + 0.3 * c:random() } end),
}
local ALONG = { false, "x", "y", { "x", "y" }, "z", { "x", "z" }, { "y", "z" } }

local function reduce(state, region)
  local along = ALONG[math.random(state.grid.dim == 2 and 4 or 7)]
  local function value(c) return { c.a * c(0, -1).b, c.d } end
  local found = Fields[t.pick { "sum", "sum", "min" }](Fields, "reduce", value, { along = along or nil })(
    state,
    { region = region }
  )
  return along and table.move(found[2], 1, #found[2], #found[1] + 1, found[1]) or { table.unpack(found) }
end

-- With `far`, it also reads at computed places, and reduces. Gives lists of numbers.
local function run_program(run, seed, how)
  math.randomseed(seed)
  local cells = seed % 3 == 0 and { t.pick { 5, 70 }, math.random(3, 24), math.random(3, how.far and 90 or 40) }
    or { t.pick { 9, 100, 263 }, math.random(3, how.far and t.pick { 9, 90, 700 } or 90) }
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
  local lists = {}
  for _ = 1, 24 do
    local first = math.random(0, cells[2] - 1)
    local region = math.random() < 0.15 and { y = { first, math.random(first, cells[2] - 1) } } or nil
    t.pick(how.far and math.random() < 0.1 and FAR_KERNELS or KERNELS) {
      from = state[t.pick(NAMES)],
      to = state[t.pick(NAMES)],
      region = region,
    }
    if how.far and math.random() < 0.1 then table.insert(lists, reduce(state, region)) end
    if how.one_by_one then run.runtime:flush() end
  end
  return { state.a:values(), state.b:values(), state.d:values(), table.unpack(lists) }
end

return { run = run_program }
