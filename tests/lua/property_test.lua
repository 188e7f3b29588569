-- Random graphs, grids and boundaries: a plain evaluator, the CPU on any threads, and Vulkan must all agree.
local neap = require "neap"
local reference = require "reference"
local t = require "harness"

local NAMES = { "a", "b", "d" }
local function tanh(x) return 1 - 2 / (math.exp(2 * x) + 1) end

-- Each as { arity, in Neap, in plain Lua }. All keep values near 1, so that one tolerance fits.
local function same(arity, fn) return { arity, fn, fn } end
local function costly(a) return math.sin(a) * math.exp(-a * a) end
local OPERATIONS = {
  -- A branch that is worth skipping.
  {
    2,
    function(a, b) return neap.where(neap.gt(a, 0.3), costly(b), b) end,
    function(a, b) return a > 0.3 and costly(b) or b end,
  },
  same(2, function(a, b) return 0.5 * (a + b) end),
  same(2, function(a, b) return (a - b) / 3 end),
  same(2, function(a, b) return -a * b * 0.5 end),
  same(2, function(a, b) return a / (1 + b ^ 2) end),
  same(3, function(a, b, c) return a / (2 + c * c) - b / (2 + c * c) end),
  same(1, function(a) return 0 * a + (1 * a - 0) / 1 - -0.25 end),
  same(1, function(a) return (a + 0.123) % 0.7 - (a + 0.321) // -1.3 * 0.1 end),
  same(1, function(a) return (1.5 + a * a) ^ -0.7 end),
  { 1, function(a) return neap.sqrt(neap.abs(a) + 0.1) end, function(a) return (math.abs(a) + 0.1) ^ 0.5 end },
  { 1, function(a) return neap.sin(3 * a) end, function(a) return math.sin(3 * a) end },
  { 1, function(a) return neap.exp(-a * a) end, function(a) return math.exp(-a * a) end },
  { 1, neap.tanh, tanh },
  { 2, neap.min, function(a, b) return a < b and a or b end },
  { 2, neap.max, function(a, b) return a > b and a or b end },
  {
    3,
    function(a, b, c) return neap.where(neap.lt(a, b + 0.011), c, -a) end,
    function(a, b, c) return a < b + 0.011 and c or -a end,
  },
  {
    3,
    function(a, b, c) return neap.where(neap.ge(a, 0.013) & ~neap.gt(b, 0.31) | neap.lt(c, -0.53), b, c) end,
    function(a, b, c) return (a >= 0.013 and b <= 0.31 or c < -0.53) and b or c end,
  },
}

local function random_offset(dim, reach)
  local offset = {}
  for axis = 1, dim do
    offset[axis] = math.random() < 0.5 and 0 or math.random(-reach, reach)
  end
  return offset
end

local function random_tree(dim, depth)
  local roll = math.random()
  if depth == 0 and roll < 0.8 then return { field = t.pick(NAMES), offset = random_offset(dim, 1) } end
  if depth == 0 then
    return t.pick { { name = "p" }, { name = "t" }, { axis = math.random(dim) }, { number = math.random() } }
  end
  local node = { operation = t.pick(OPERATIONS) }
  for n = 1, node.operation[1] do
    -- One subtree at several offsets is what the generator shares.
    node[n] = n > 1 and roll < 0.6 and { shifted = node[1], offset = random_offset(dim, 2) }
      or random_tree(dim, depth - 1)
  end
  return node
end

local function evaluate(tree, offset, leaves, which)
  local moved = {}
  for axis, step in ipairs(offset) do
    moved[axis] = step + (tree.offset and tree.offset[axis] or 0)
  end
  if tree.shifted then return evaluate(tree.shifted, moved, leaves, which) end
  if not tree.operation then
    if tree.number then return tree.number end
    return leaves(tree, moved)
  end
  local args = {}
  for n, child in ipairs(tree) do
    args[n] = evaluate(child, moved, leaves, which)
  end
  return tree.operation[which](table.unpack(args))
end

local WALL_VALUES = {
  function() return 0 end,
  function(position, time) return 0.3 * position[1] - 0.2 * position[#position] + time end,
}

local function random_case()
  local dim = math.random(2, 3)
  local case = { grid = { cells = {}, size = {}, origin = {}, periodic = {} }, fields = {}, kernels = {}, calls = {} }
  for axis = 1, dim do
    local cells = t.pick(axis == 1 and { 1, 2, 7, 16, 19, 37, 70 } or dim == 2 and { 1, 3, 9, 20 } or { 1, 2, 3, 5 })
    case.grid.cells[axis], case.grid.size[axis] = cells, cells * (0.01 + 0.02 * math.random())
    case.grid.origin[axis], case.grid.periodic[axis] = math.random() - 0.5, math.random() < 0.4
  end
  for _, name in ipairs(NAMES) do
    local field =
      { name = name, sides = {}, values = t.tabulate(case.grid.cells, function() return 2 * math.random() - 1 end) }
    for axis = 1, dim do
      for _, side in ipairs(case.grid.periodic[axis] and {} or reference.sides[axis]) do
        field.sides[side] =
          { kind = t.pick { "dirichlet", "neumann", "ghost", "boundary" }, value = t.pick(WALL_VALUES) }
      end
    end
    case.fields[name] = field
  end
  for k = 1, 2 do
    case.kernels[k] = {}
    for _ = 1, 2 do
      case.kernels[k][t.pick(NAMES)] = random_tree(dim, math.random(1, 3))
    end
  end
  for n = 1, 4 do
    local first = math.random(0, case.grid.cells[1] - 1)
    local region = math.random() < 0.3 and { x = { first, math.random(first, case.grid.cells[1] - 1) } } or nil
    case.calls[n] = { kernel = math.random(2), p = math.random(), time = n // 2 * 0.1, region = region }
  end
  return case
end

local function run_reference(case, grid)
  local fields, zero = {}, { table.unpack({ 0, 0, 0 }, 1, grid.dim) }
  for name, field in pairs(case.fields) do
    fields[name] = { sides = field.sides, values = field.values }
  end
  for _, call in ipairs(case.calls) do
    local new = {}
    for name, tree in pairs(case.kernels[call.kernel]) do
      new[name] = t.tabulate(grid.cells, function(...)
        local here = { table.unpack({ ... }, 1, grid.dim) }
        if call.region and (here[1] < call.region.x[1] or here[1] > call.region.x[2]) then
          return reference.read(grid, fields[name], here)
        end
        return evaluate(tree, zero, function(leaf, offset)
          for axis = 1, grid.dim do
            offset[axis] = offset[axis] + here[axis]
          end
          if leaf.field then return reference.read(grid, fields[leaf.field], offset, call.time) end
          if leaf.axis then return grid.origin[leaf.axis] + (offset[leaf.axis] + 0.5) * grid.spacing[leaf.axis] end
          return leaf.name == "p" and call.p or call.time
        end, 3)
      end)
    end
    for name, values in pairs(new) do
      fields[name].values = values
    end
  end
  return { fields.a.values, fields.b.values, fields.d.values }
end

local Kind = neap.kind { fields = { a = neap.scalar, b = neap.scalar, d = neap.scalar }, params = { "p" } }
local total = Kind:sum("total", function(c) return c.a * c.b - c.d end)

local function run_neap(run, case)
  local spec, kernels = { p = 0 }, {}
  for name, field in pairs(case.fields) do
    spec[name] = reference.declare(neap, field)
  end
  local state = Kind:on(neap.grid(case.grid), spec)
  for k, trees in ipairs(case.kernels) do
    kernels[k] = Kind:kernel("random", function(c)
      local new = {}
      for name, tree in pairs(trees) do
        new[name] = evaluate(tree, { table.unpack({ 0, 0, 0 }, 1, c.dim) }, function(leaf, offset)
          if leaf.axis then return c(offset).position[leaf.axis] end
          return c(offset)[leaf.field or leaf.name]
        end, 2)
      end
      return new
    end)
  end
  for _, call in ipairs(case.calls) do
    state.p = call.p
    neap.set_time(call.time)
    kernels[call.kernel](state, { region = call.region })
  end
  return {
    total = total(state),
    grid = state.grid,
    differences = run.runtime:differences(),
    values = { state.a:values(), state.b:values(), state.d:values() },
  }
end

for seed in t.seeds(8, 16) do
  t.test("random program " .. seed, function()
    math.randomseed(seed)
    local case, precision = random_case(), seed % 4 == 0 and "f32" or "f64"
    local plain = t.inside({ threads = 1, stress = false, precision = precision }, run_neap, case)
    if precision == "f64" then t.near(plain.values, run_reference(case, plain.grid), 1e-11) end
    for _, threads in ipairs { 1, 2, 3, 7, 16 } do
      local split = t.inside({ threads = threads, precision = precision }, run_neap, case)
      t.equal(split.values, plain.values, threads .. " threads")
      t.equal(split.total, plain.total)
    end
    local twin = t.inside({ backend = "twin", precision = precision }, run_neap, case)
    assert(#twin.differences >= 2)
    for _, row in ipairs(twin.differences) do
      t.near(row.difference, 0, precision == "f64" and 1e-13 or 1e-5, row.label)
    end
    -- As one submission, where the barriers matter.
    t.near(
      t.inside({ backend = "vulkan", precision = precision }, run_neap, case).values,
      plain.values,
      precision == "f64" and 1e-11 or 1e-3
    )
  end)
end
