-- Puts particles where they start, and refuses a position where none can be.
local Walls = require "neap.numerics.particles.walls"
local neap = require "neap"

local check, vec, where, lt = neap.check, neap.vec, neap.where, neap.lt
local placing = {}

local BATCH = 1 << 16 -- The positions that Lua holds at a time, at many times the bytes that a field takes.
local MOST_DRAWS = 1000 -- For each particle.
local SKIN = 0.5 -- Of a cell: a particle no deeper than this in an obstacle is on its surface.

---@param spec table
---@return boolean
function placing.is_scattered(spec) return not (spec.at or spec.from or spec.to) end

---On a terrain, points are given in its file's coordinates.
---@param point any
---@param grid neap.Grid
---@return any
local function on_grid(point, grid)
  if not (grid.map and neap.is_vector(point) and #point == grid.dim) then return point end
  return vec(point) * grid.map.scale
end

---The places for neap.points. Particles that are to be scattered all start in a corner.
---@param state neap.State
---@param spec table
---@return table
function placing.places(state, spec)
  local grid, is_list = state.grid, spec.at ~= nil and type(spec.at) ~= "function"
  local ways = (spec.at and 1 or 0) + ((spec.from or spec.to) and 1 or 0) + (spec.region and 1 or 0)
  if ways > 1 or is_list == (spec.count ~= nil) then
    neap.refuse "start particles with one of { at = list }, { count, region }, { count, from, to } and { count, at }"
  end
  if placing.is_scattered(spec) then
    return { count = spec.count, at = function() return grid.origin end }
  end
  if not is_list then
    return { count = spec.count, at = spec.at, from = on_grid(spec.from, grid), to = on_grid(spec.to, grid) }
  end
  check.that(neap.is_vector(spec.at) and spec.at[1], "at", "a list of positions, or a function", spec.at)
  local list = {}
  for n, point in ipairs(spec.at) do
    list[n] = on_grid(point, grid)
  end
  return list
end

---Knuth's linear congruential generator. With one of its own, adding particles changes no other random number.
---@return fun(): number
local function generator()
  local bits = 1
  return function()
    bits = bits * 6364136223846793005 + 1442695040888963407
    return (bits >> 11) * 2 ^ -53
  end
end

---@param state neap.State
---@param region any
---@return neap.State state With any field that the condition reads.
---@return fun(c: neap.Cell): neap.Value
local function as_condition(state, region)
  if region == nil or type(region) == "function" then return state, region or function() return true end end
  check.that(neap.shapes.is(region), "region", "a shape, or a condition on the cell", region)
  local distance = { type = neap.scalar { precision = neap.arithmetic() }, rest = neap.neumann(0) }
  state = neap.state(state, { region_distance = distance })
  region:fill(state.region_distance)
  return state, function(c) return lt(c.region_distance, 0) end
end

---The cells that may hold a part of the region: those whose centres are in it, and their neighbours.
---@alias neap.RegionCells { mask: neap.Field, in_rows: number[], count: number }

---@param state neap.State
---@param holds fun(c: neap.Cell): neap.Value
---@return neap.RegionCells
local function cells_round(state, holds)
  local marks = neap.state(state, { region_mask = { type = neap.mask, rest = neap.neumann(0) } })
  local function is_marked(c) return c.region_mask end
  marks:kernel("region", function(c) return { region_mask = where(holds(c), 1, 0) } end)(marks)
  marks:kernel("widen", function(c) return { region_mask = Walls.greatest_round(c, c.dim, is_marked) } end)(marks)
  local count = marks:sum("region_cells", is_marked)(marks)
  if count == 0 then neap.refuse "the particles' region holds no cell's centre" end
  local in_rows = state.grid.dim > 1 and marks:sum("region_cells", is_marked, { along = "x" })(marks) or { count }
  return { mask = marks.region_mask, in_rows = in_rows, count = count }
end

---The columns of a row's marked cells. A row at a time, so that a large grid needs no list of all its cells.
---@param cells neap.RegionCells
---@param row integer From 0.
---@return integer[]|false columns False if all are marked.
---@return integer[] index Of the row, along y and z.
local function marked_in(cells, row)
  local counts, columns = cells.mask.grid.cells, {}
  local index = { 0, counts[2] and row % counts[2], counts[3] and row // counts[2] }
  if cells.in_rows[row + 1] == counts[1] then return false, index end
  for n, mark in ipairs(cells.mask:values { y = index[2], z = index[3] }) do
    if mark > 0 then columns[#columns + 1] = n - 1 end
  end
  return columns, index
end

---One random position in each of `count` equal runs of the cells. So they are even, and neighbours share cache lines.
---@param cells neap.RegionCells
---@param count integer
---@param random fun(): number
---@return fun(first: integer, length: integer): number[][] # Gives the next of them, by axis.
local function drawer(cells, count, random)
  local origin, spacing, dim = cells.mask.grid.origin, cells.mask.grid.spacing, cells.mask.grid.dim
  local row, before, after, columns, index = -1, 0, 0, nil, nil
  return function(first, length)
    local drawn = { table.unpack({ {}, {}, {} }, 1, dim) }
    for n = 1, length do
      local chosen = math.min((first + n - random()) * cells.count // count, cells.count - 1)
      if chosen >= after then
        repeat
          row, before, after = row + 1, after, after + cells.in_rows[row + 2]
        until chosen < after
        columns, index = marked_in(cells, row)
      end
      ---@cast index number[]
      index[1] = columns and columns[chosen - before + 1] or chosen - before
      for axis = 1, dim do
        drawn[axis][n] = origin[axis] + (index[axis] + random()) * spacing[axis]
      end
    end
    return drawn
  end
end

---The drawn positions that fit. If those are too many, it takes an even share of them.
---@param drawn number[][]
---@param fits number[]
---@param most integer
---@return number[][]
local function keep(drawn, fits, most)
  local fitting, kept = {}, {}
  for n, fit in ipairs(fits) do
    if fit > 0 then fitting[#fitting + 1] = n end
  end
  local count, taken = #fitting, math.min(#fitting, most)
  if taken == #fits then return drawn end
  for axis, coordinates in ipairs(drawn) do
    kept[axis] = {}
    for n = 1, taken do
      kept[axis][n] = coordinates[fitting[(2 * n - 1) * count // (2 * taken) + 1]]
    end
  end
  return kept
end

---Spreads points evenly over the part of a region that is clear of obstacles.
---@param state neap.State
---@param points neap.State
---@param region any
---@param rules neap.ParticleRules
---@param hidden table<string, any> The names that the rules read.
function placing.scatter(state, points, region, rules, hidden)
  local on, holds = as_condition(state, region)
  local cells, random, walls = cells_round(on, holds), generator(), rules.walls
  local own = { region_fits = neap.mask }
  for name, value in pairs(hidden) do
    own[name] = (type(value) == "number" or neap.is_field(value)) and value or nil
  end
  local size, stored = math.min(#points, BATCH), neap.vector { precision = points.position.precision }
  local trial = neap.state(neap.points(on, placing.places(on, { count = size }), { position = stored }), own)
  local test = trial:kernel("fits", function(c)
    return { region_fits = where(neap.all(holds(c), not walls or walls:is_clear(c)), 1, 0) }
  end)
  local placed, tried = 0, 0
  while placed < #points do
    if tried > MOST_DRAWS * math.max(placed, size) then
      neap.refuse "the particles' region has almost no room that is clear of obstacles"
    end
    -- A round covers the whole region, so one of several batches must not draw more than are still wanted.
    local count = size * math.max(1, (#points - placed) // size)
    local draw = drawer(cells, count, random)
    for first = 0, count - 1, size do
      local drawn = draw(first, size)
      trial.position:set(drawn)
      test(trial)
      local kept = keep(drawn, trial.region_fits:values(), #points - placed)
      if kept[1][1] then points.position:set(kept, { x = { placed, placed + #kept[1] - 1 } }) end
      placed = placed + #kept[1]
    end
    tried = tried + count
  end
  trial.position:discard()
  trial.region_fits:discard()
  cells.mask:discard()
  if on ~= state then on.region_distance:discard() end
end

---@param work neap.State
---@param rules neap.ParticleRules
---@return function # Gives each particle its home, unless one lies where it cannot.
function placing.checker(work, rules)
  local walls = rules.walls
  local find_homes = walls and work:kernel("find_homes", function(c)
    return { particle_home = where(lt(0, c.has_left), c.particle_home, (walls:find_home(c, c.particle_home))) }
  end, { check_rounding = false })
  local first_stray = work:min("stray_particle", function(c)
    local function first(is_stray) return where(neap.all(is_stray, neap.eq(c.has_left, 0)), c.index, math.huge) end
    return {
      outside = first(rules.domain:is_outside(c)),
      buried = walls and first(lt(SKIN, walls:depth(c, c.particle_home))) or nil,
    }
  end)
  return function()
    if find_homes then find_homes(work) end
    local first = first_stray(work)
    local index = math.min(first.outside, first.buried or math.huge)
    if index == math.huge then return end
    local place = table.concat(work.position:at(index), ", ")
    local fault = index == first.outside and "outside the domain" or "inside an obstacle"
    if work.step == 0 then neap.refuse("particle %d, at (%s), lies %s", index + 1, place, fault) end
    neap.fail("step %d: particle %d has been put at (%s), %s", work.step, index + 1, place, fault)
  end
end

return placing
