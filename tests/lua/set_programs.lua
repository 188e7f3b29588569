-- Random programs in which passes over sets of cells and of points alternate with stencils on their grid.
local neap = require "neap"
local t = require "harness"

local function random_grid(seed)
  local cells = seed % 3 == 0 and { t.pick { 5, 70 }, math.random(3, 12), math.random(3, 40) }
    or seed % 5 == 0 and { 300 }
    or { t.pick { 9, 100, 263 }, math.random(3, t.pick { 9, 120 }) }
  local periodic = {}
  for axis = 1, #cells do
    periodic[axis] = math.random() < 0.5
  end
  return neap.grid { cells = cells, periodic = periodic }
end

local function random_places(grid)
  local places, spread = {}, t.pick { 0.05, 1 } -- The first crowds them into a few cells.
  for n = 1, t.pick { 1, 7, 150 } do
    places[n] = neap.vec(grid.dim, function(axis) return (1 - spread * math.random()) * grid.size[axis] end)
  end
  return places
end

local function wave(c) return (7 * c.x + 6 * c.position[c.dim] * c.position[math.min(2, c.dim)]) % 16 / 8 - 1 end
local function up(c, steps) return c:along(c.dim, steps) end

local function grid_passes(state)
  local mix = state:kernel("mix", function(c) return { a = 0.4 * (up(c, 1).a + c(-1).a) + 0.1 * c.b } end)
  local fade = state:kernel("fade", function(c) return { b = 0.5 * up(c, -1).a - 0.3 * c.b + 0.1 * c.u.x } end)
  return { mix:bind(state), fade:bind(state) }
end

local function cell_passes(cells)
  local gather = cells:kernel("gather", function(c) return { q = (c.q + up(c, 1).a - up(c(1), -2).b) / 3 } end)
  local store = cells:kernel("store", function(c) return { a = 0.5 * c.q + 0.001 * c.index[c.dim], q = c.a } end)
  local shake = cells:kernel("shake", function(c) return { b = 0.3 * c:random() + 0.5 * up(c, -1).a } end)
  local total = cells:sum("total", function(c) return { c.q * up(c, 1).b, 1 } end)
  return { gather:bind(cells), store:bind(cells), shake:bind(cells), total:bind(cells) }
end

local function point_passes(points)
  local move = points:kernel("move", function(c) return { position = c.position + c.a - 0.3, m = 0.5 * c.m + c.b } end)
  local emit = points:deposit("emit", function(c) return { a = 0.01 * c.m, u = 1e-4 * c.position } end)
  local drain = points:deposit("drain", function(c) return { b = -0.005 * c.b * c:random() } end)
  return { move:bind(points), function() emit(points) end, function() drain(points) end }
end

-- Gives lists of numbers.
local function run_program(run, seed, how)
  math.randomseed(seed)
  local state = neap.state(random_grid(seed), {
    a = { start = wave, rest = neap.dirichlet(0.25) },
    b = { start = 0.5, rest = neap.neumann(0) },
    u = { type = neap.faces, rest = neap.neumann(0) },
    level = t.pick { -2, 0, 0.9 },
    top = t.pick { 0.5, 1 },
  })
  local function is_chosen(c) return neap.gt(wave(c), c.level) & neap.lt(c.index[c.dim], c.top * c.cells[c.dim]) end
  local cells = neap.cells(state, is_chosen, { q = function(c) return c.a end })
  local points = neap.points(state, random_places(state.grid), { m = function(c) return c.a end })
  local stencils, on_cells, on_points, lists = grid_passes(state), cell_passes(cells), point_passes(points), {}
  for _ = 1, 40 do
    local roll = math.random()
    if roll < 0.97 then
      local found = t.pick(roll < 0.45 and stencils or roll < 0.85 and on_cells or on_points)()
      lists[#lists + 1] = found and { table.unpack(found) }
    else
      state.level = t.pick { -0.5, 0.5, 2 }
      cells:update()
    end
    if how.one_by_one then run.runtime:flush() end
  end
  for _, field in ipairs { state.a, state.b, cells.q, points.m } do
    table.insert(lists, field:values())
  end
  return table.move(state.u:values(), 1, state.grid.dim, #lists + 1, lists)
end

return { run = run_program }
