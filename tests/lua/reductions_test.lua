local neap = require "neap"
local t = require "harness"

local Simple = neap.kind { fields = { u = neap.scalar }, params = { "low", "high" } }
local function digits(c) return c.index.x + 10 * c.index.y + 100 * c.index.z end
local function value(c) return c.u end
local function box() return Simple:on(neap.grid { cells = { 7, 5, 3 } }, { low = 0, high = 0, u = digits }) end

t.both("sum, mean, min and max", function()
  local state = box()
  t.equal(Simple:sum("sum", value)(state), 105 * 123)
  t.equal(Simple:mean("mean", value)(state, { region = { z = 0 } }), 23)
  t.equal(Simple:min("min", function(c) return c.u + 1 end)(state), 1)
  local most = Simple:max("max", function(c) return { u = c.u, pair = { -1 - c.u, c.x } } end)(state)
  t.equal({ most.u, most.pair.x, most.pair.y }, { 246, -1, 6.5 })
end)

t.both("along every set of axes", function()
  local state, names = box(), { "x", "y", "z" }
  for set = 1, 7 do
    local along, kept, means = {}, { 7, 5, 3 }, { 0, 0, 0 }
    for axis = 1, 3 do
      if set >> (axis - 1) & 1 == 1 then
        along[#along + 1], kept[axis], means[axis] = names[axis], 1, (kept[axis] - 1) / 2
      end
    end
    t.equal(
      Simple:mean("profile", value, { along = along })(state),
      t.tabulate(kept, function(i, j, k) return i + means[1] + 10 * (j + means[2]) + 100 * (k + means[3]) end)
    )
  end
end)

t.both("into a parameter, which later passes see", function()
  local state = box()
  Simple:max("range", function(c) return { low = -c.u - 2, high = c.u } end)(
    state,
    { into = { low = "low", high = "high" } }
  )
  Simple:kernel("scale", function(c) return { u = c.u + c.high * c.low } end)(state)
  t.equal({ state.low, state.high, state.u:at(1, 0, 0) }, { -2, 246, -491 })
end)

t.both("infinity may pass through min and max, but NaN may not", function(run)
  t.equal(Simple:min("masked", function(c) return neap.where(neap.gt(c.u, 50), c.u, math.huge) end)(box()), 100)
  t.equal(Simple:min("none", function(c) return c.u + math.huge end)(box()), math.huge)
  for _, operation in ipairs { "sum", "min", "max" } do
    t.fails(1, function()
      t.inside({ backend = run.settings.backend }, function()
        Simple[operation](Simple, "root", function(c) return neap.sqrt(122.5 - c.u) end)(box())
      end)
    end, "reduction 'root'", "(3, 2, 1)")
  end
end)

-- Either grid has more cells than an f32 can count.
for backend, rows in pairs { cpu = 10000, vulkan = t.is_full and 10000 or 2000 } do
  t.test(("the mean of 10000 x %d equal f32 values is that value (%s)"):format(rows, backend), function()
    local state = Simple:on(neap.grid { cells = { 10000, rows } }, { low = 0, high = 0, u = 0.1 })
    t.equal(Simple:mean("mean", value)(state), (string.unpack("f", string.pack("f", 0.1))))
  end, { backend = backend, precision = "f32", stress = false })
end
