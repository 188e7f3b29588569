-- Random programs that stream populations, mixed with every other way to use a field that has been displaced.
local neap = require "neap"
local reference = require "reference"
local t = require "harness"

local COUNT = 7 -- One at rest, and three pairs.
local OPPOSITE = { 1, 3, 2, 5, 4, 7, 6 }
local Populations = neap.components(COUNT)
local Lattice = neap.kind { fields = { f = Populations, new = Populations, a = neap.scalar } }

local function random_directions(dim, reach)
  local directions = { neap.vec(dim, function() return 0 end) }
  for i = 2, COUNT, 2 do
    directions[i] = neap.vec(dim, function() return math.random(-reach, reach) end)
    directions[i + 1] = -directions[i]
  end
  return directions
end

-- Whether the cell behind is beyond the grid. A `miss` of 1 takes in a cell too many.
local function is_cut(c, direction, miss)
  local found = false
  for axis, step in ipairs(direction) do
    if step > 0 then found = neap.any(found, neap.lt(c.index[axis], step + miss)) end
    if step < 0 then found = neap.any(found, neap.ge(c.index[axis], c.cells[axis] + step - miss)) end
  end
  return found
end

local function streamer(directions, miss, output)
  return Lattice:kernel("stream", function(c)
    local f = neap.vec(COUNT, function(i)
      local free = c(-directions[i]).f[i]
      return miss and neap.where(is_cut(c, directions[i], miss), 0.5 * c.f[OPPOSITE[i]], free) or free
    end)
    return { [output] = 0.75 * f + 0.03 * neap.total(f) + 0.01 * c.a }
  end)
end

local copy = Lattice:kernel("copy", function(c) return { f = c.new } end)
local scale = Lattice:kernel("scale", function(c) return { f = 0.9 * c.f } end)
local restart = Lattice:kernel("restart", function(c) return { f = c.a / neap.vec(OPPOSITE) } end)
local look = Lattice:kernel("look", function(c) return { a = 0.5 * c(1, -1).f[2] + 0.4 * c:along(c.dim, 2).f[5] } end)
local smooth = Lattice:kernel("smooth", function(c) return { f = 0.5 * (c(1, 0).f + c:along(c.dim, -1).f) } end)
local sample = Lattice:kernel("sample", function(c) return { a = neap.fetch(c, "f", c.cells - 1 - c.index)[3] } end)
local total = Lattice:sum("total", function(c) return c.f[2] * c(0, -1).f[7] end)

local function some_rows(state)
  local first = math.random(0, state.grid.cells[2] - 1)
  return { y = { first, math.random(first, state.grid.cells[2] - 1) } }
end

-- Reads just what a step streams, in some cells, and puts it back after the step has overwritten it.
local function bouncer(state, directions)
  local cells = neap.cells(state, function(c) return neap.lt(c.index.x % 5, c.index.y % 4) end, { kept = Populations })
  local keep = cells:kernel("keep", function(c)
    return { kept = neap.vec(COUNT, function(i) return c(-directions[i]).f[i] end) }
  end)
  return keep:bind(cells), cells:kernel("put_back", function(c) return { f = c.kept } end):bind(cells)
end

local OTHERS = {
  function(state) scale(state, { region = some_rows(state) }) end,
  function(state) smooth(state, { region = math.random() < 0.5 and some_rows(state) or nil }) end,
  function(state) restart(state) end,
  function(state) look(state) end,
  function(state) sample(state) end,
  function(state) return { total(state) } end,
  function(state) return state.f:values()[4] end,
  function(state) state.f:set(state.f:values()) end,
}
local RULES = {
  neap.ghost(0.25),
  neap.neumann(0),
  neap.boundary(function(c, wall)
    local inner = c:along(wall.axis, -wall.outward)
    return neap.vec(COUNT, function(i) return 0.5 * c.f[OPPOSITE[i]] + 0.25 * inner.f[i] end)
  end),
}

local function random_state(seed)
  local cells = seed % 3 == 0 and { t.pick { 5, 70 }, math.random(3, 16), math.random(3, 40) }
    or { t.pick { 9, 100, 142 }, math.random(3, t.pick { 9, 120 }) }
  local periodic, f, rule, is_periodic = {}, { start = {} }, t.pick(RULES), seed % 5 == 0
  for axis = 1, #cells do
    periodic[axis] = is_periodic or math.random() < 0.4
    for _, side in ipairs(periodic[axis] and {} or reference.sides[axis]) do
      f[side] = math.random() < 0.7 and rule or t.pick(RULES)
    end
  end
  for i = 1, COUNT do
    f.start[i] = t.tabulate(cells, function() return math.random() end)
  end
  return Lattice:on(neap.grid { cells = cells, periodic = periodic }, { f = f }), is_periodic
end

-- With `two_slabs` each step goes through another field. Gives lists of numbers.
local function run_program(run, seed, how)
  math.randomseed(seed)
  local state, is_periodic = random_state(seed)
  local steps, lists, keep, put_back = {}, {}, nil, nil
  for n = 1, 2 do
    local directions = random_directions(state.grid.dim, seed % 4 == n and 2 or 1)
    -- The C emitter has a loop for a kernel that names the same field in and out.
    steps[n] = streamer(directions, t.pick { false, false, 0, 0, 0, 1 }, (how.two_slabs or n == 2) and "new" or "f")
    if n == 1 and seed % 2 == 0 then
      keep, put_back = bouncer(state, directions)
    end
  end
  for _ = 1, 30 do
    local roll = math.random()
    if roll < 0.8 then
      if keep then keep() end
      steps[roll < 0.7 and 1 or 2](state, { new = how.two_slabs and state.new or state.f })
      if how.two_slabs then copy(state) end
      if put_back then put_back() end
    elseif roll < 0.83 and is_periodic then
      neap.spectral(state.f, function(k) return 1 / (1 + 0.01 * neap.dot(k, k)) end)
    else
      lists[#lists + 1] = t.pick(OTHERS)(state)
    end
    if how.one_by_one then run.runtime:flush() end
  end
  return table.move(state.f:values(), 1, COUNT, #lists + 1, lists)
end

return { run = run_program }
