-- Random models for the tests of gradients. Each can also be built with a tangent beside every field and parameter,
-- which neap.partial carries forward.
local neap = require "neap"
local t = require "harness"

local where, lt = neap.where, neap.lt
local programs = { FIELDS = { "a", "b", "v", "w" }, PARAMS = { "p", "q" } }

-- All keep values near 1.
local OPERATIONS = {
  function(a, b) return 0.5 * (a + b) end,
  function(a, b, c) return (a - 2 * b + c) / 3 end,
  function(a, b) return -a * b * 0.7 end,
  function(a, b) return a / (1 + b ^ 2) end,
  function(a, b) return (1.5 + a * a) ^ neap.sin(b) * 0.4 end,
  function(a, b) return neap.sqrt(neap.abs(a) + 0.1) * neap.cos(b) end,
  function(a, b) return neap.exp(-a * a) * neap.tanh(b) end,
  function(a, b) return neap.atan(a, 2 + neap.sin(b)) + (a + 0.123) % 0.7 * 0.1 end,
  function(a, b) return neap.min(a, b + 0.017) end,
  function(a, b) return neap.max(a + 0.013, b) end,
  function(a, b, c) return where(lt(a, b + 0.011), c, -a) end,
  -- The branches that are not taken are not finite.
  function(a, b) return where(lt(0.21, a), 0.3 * neap.log(a - 0.11) * b, where(lt(a, -0.2), neap.sqrt(-a), b)) end,
}

local chance = t.chance

local function offset_in(dim, reach)
  local offset = {}
  for axis = 1, dim do
    offset[axis] = chance(0.5) and 0 or math.random(-reach, reach)
  end
  return offset
end

-- A function of the cell and of `read`, which stands between it and each field and parameter.
local function expression(depth, leaf)
  if depth == 0 then return leaf() end
  local operation, parts = t.pick(OPERATIONS), {}
  for n = 1, debug.getinfo(operation, "u").nparams do
    parts[n] = expression(math.random(0, depth - 1), leaf)
  end
  return function(c, read, wall)
    return operation(table.unpack(neap.vec(#parts, function(n) return parts[n](c, read, wall) end)))
  end
end

local function part_of(value, n) return neap.is_vector(value) and value[n] or value end

local function outer_leaf(dim)
  local name, axis, roll = t.pick(programs.PARAMS), math.random(dim), math.random()
  return function(c, read) return roll < 0.6 and read(c, name) or neap.sin(c.position[axis] + c.t) end
end

local function stencil_leaf(dim, names, reach)
  return function()
    if chance(0.2) then return outer_leaf(dim) end
    local name, offset, n = t.pick(names), offset_in(dim, reach), math.random(dim)
    return function(c, read) return part_of(read(c(offset), name), n) end
  end
end

local function gathering_leaf(dim)
  local plain = stencil_leaf(dim, programs.FIELDS, 1)
  return function()
    if chance(0.4) then return plain() end
    local name, n, move, is_fetch = t.pick(programs.FIELDS), math.random(dim), plain(), chance(0.3)
    return function(c, read)
      local function look(_, field)
        if is_fetch then return neap.fetch(c, field, c.index * 2 - 0.75) end
        return neap.sample(c, field, c.position + c.spacing * (0.37 + 1.5 * move(c, read)))
      end
      return part_of(read(c, name, look), n)
    end
  end
end

-- A face field's boundaries can read only their own component, and the others' may read any field at the centres.
local function random_rule(dim, name, cells)
  local kind, is_faces = t.pick { "dirichlet", "neumann", "ghost", "boundary" }, name == "w"
  local function leaf()
    if chance(0.4) or is_faces then return outer_leaf(dim) end
    local other, inward, n = t.pick { name, "a", "b" }, math.random(0, math.min(1, cells - 1)), math.random(dim)
    return function(c, read, wall) return part_of(read(c:along(wall.axis, -wall.outward * inward), other), n) end
  end
  return { kind = kind, value = expression(math.random(0, 1), leaf) }
end

local function region_in(cells)
  local region = {}
  for axis, count in ipairs(cells) do
    local first = math.random(0, count - 1)
    region[neap.axis_names[axis]] = chance(0.6) and { first, math.random(first, count - 1) } or nil
  end
  return region
end

-- What a model builds its operations with. In a tangent one, each kernel also writes the tangents.
local Maker = {}
Maker.__index = Maker

function Maker:reader()
  return function(c, name, look)
    look = look or function(at, key) return at[key] end
    if not self.is_tangent then return look(c, name) end
    return look(c, name) + c.eps * look(c, "d_" .. name)
  end
end

function Maker:with_tangents(fn)
  return function(c)
    local new, both = fn(c, self:reader()), {}
    for name, value in pairs(new) do
      both[name], both["d_" .. name] = value, self.is_tangent and 0 * value + neap.partial(value, c.eps) or nil
    end
    return both
  end
end

function Maker:entries(values)
  local both = {}
  for name, value in pairs(values) do
    both[name], both["d_" .. name] = value, self.is_tangent and value or nil
  end
  return both
end

-- Sets a parameter from a number that has come through Lua.
function Maker:give(name, x, dx)
  local state = self.state
  local before, slope = state[name], self.is_tangent and state["d_" .. name]
  state[name] = type(x) == "number" and x ~= 0 and 0.6 * before + 0.4 * math.sin(x) or before
  if slope and x ~= 0 then state["d_" .. name] = 0.6 * slope + 0.4 * math.cos(x) * dx end
end

local function writer(dim, names, leaf)
  local values = {}
  for _, name in ipairs(names) do
    values[name] = neap.vec((name == "v" or name == "w") and dim or 1, function() return expression(2, leaf) end)
  end
  return function(c, read)
    local new = {}
    for name, parts in pairs(values) do
      local mixed = neap.vec(#parts, function(n) return 0.5 * part_of(read(c, name), n) + parts[n](c, read) end)
      new[name] = (name == "v" or name == "w") and mixed or mixed[1]
    end
    return new
  end
end

local function some_fields() return { t.pick(programs.FIELDS), chance(0.4) and t.pick(programs.FIELDS) or nil } end

-- Each draws its choices, and gives a function that makes a part of the step.
local KINDS = {}

function KINDS.stencil(cells)
  local fn = writer(#cells, some_fields(), stencil_leaf(#cells, programs.FIELDS, 2))
  local options = { region = chance(0.3) and region_in(cells) or nil, colour = chance(0.15) and "red" or nil }
  return function(maker) return maker.state:kernel("stencil", maker:with_tangents(fn), options):bind(maker.state) end
end

-- Formulas of formulas that neighbours share, as in a scheme with slopes and fluxes. Its adjoint takes several stages.
function KINDS.fluxes(cells)
  local dim, name, region = #cells, t.pick { "a", "w" }, chance(0.3) and region_in(cells) or nil
  local formula = expression(2, stencil_leaf(dim, { "a", "b" }, 0))
  for _ = 1, 3 do
    local inner, offset, chain = formula, { 0, 0, 0 }, {}
    offset[math.random(dim)] = t.pick { -1, 1 }
    for n = 1, 14 do
      chain[n] = t.pick(OPERATIONS)
    end
    function formula(c, read)
      local here, there = inner(c, read), inner(c(offset), read)
      local value = here - there
      for _, operation in ipairs(chain) do
        value = 0.5 * (value + operation(value, there, here * read(c, "p")))
      end
      return value
    end
  end
  local function fn(c, read)
    local change = 0.3 * formula(c, read)
    return { [name] = 0.7 * read(c, name) + change }
  end
  return function(maker)
    return maker.state:kernel("fluxes", maker:with_tangents(fn), { region = region }):bind(maker.state)
  end
end

function KINDS.overwrite(cells)
  local name, value = t.pick { "a", "b" }, expression(2, stencil_leaf(#cells, { "a", "b", "v" }, 1))
  local region, is_noisy = chance(0.5) and region_in(cells) or nil, chance(0.5)
  local function fn(c, read) return { [name] = value(c, read) * (is_noisy and c:random() or 1) } end
  return function(maker)
    return maker.state:kernel("overwrite", maker:with_tangents(fn), { region = region }):bind(maker.state)
  end
end

function KINDS.gather(cells)
  local fn, region = writer(#cells, some_fields(), gathering_leaf(#cells)), chance(0.3) and region_in(cells) or nil
  return function(maker)
    return maker.state:kernel("gather", maker:with_tangents(fn), { region = region }):bind(maker.state)
  end
end

function KINDS.sum(cells)
  local value, name = expression(2, stencil_leaf(#cells, programs.FIELDS, 1)), t.pick(programs.PARAMS)
  local options = { region = chance(0.4) and region_in(cells) or nil }
  options.along = #cells > 1 and chance(0.4) and math.random(#cells) or nil
  return function(maker)
    local mean = maker.state:mean("mean", maker:with_tangents(function(...) return { x = value(...) } end), options)
    return function()
      local found = mean(maker.state)
      for n, x in ipairs(options.along and found.x or { found.x }) do
        maker:give(name, x, found.d_x and (options.along and found.d_x[n] or found.d_x))
      end
    end
  end
end

function KINDS.into(cells)
  local value, name = expression(1, stencil_leaf(#cells, { "a", "v" }, 1)), t.pick(programs.PARAMS)
  return function(maker)
    local into = { [name] = name, ["d_" .. name] = maker.is_tangent and "d_" .. name or nil }
    local function fn(c, read) return { [name] = value(c, read) / maker.state.grid.cell_count } end
    local sum = maker.state:sum("into", maker:with_tangents(fn))
    return function() sum(maker.state, { into = into }) end
  end
end

function KINDS.extreme(cells)
  local field, name, operation = t.pick { "a", "b" }, t.pick(programs.PARAMS), t.pick { "min", "max" }
  local region = chance(0.4) and region_in(cells) or nil
  local weights = { table.unpack({ 1, 5, 17 }, 1, #cells) }
  local function value(c) return c[field] + 0.01 * neap.sin(neap.dot(c.index, weights)) end
  return function(maker)
    local state = neap.state(maker.state, { best = 0 })
    local extreme = state[operation](state, "extreme", value, { region = region })
    local function at_best(c) return where(lt(neap.abs(value(c) - c.best), 1e-13), c["d_" .. field], 0) end
    local tangent = state:sum("tangent", at_best, { region = region })
    return function()
      state.best = extreme(state)
      maker:give(name, state.best, maker.is_tangent and tangent(state))
    end
  end
end

function KINDS.host(cells)
  local from, to, name, at, region =
    t.pick { "a", "b" }, t.pick { "a", "b" }, t.pick(programs.PARAMS), {}, region_in(cells)
  for axis, count in ipairs(cells) do
    at[axis] = math.random(0, count - 1)
  end
  return function(maker)
    local state = maker.state
    return function()
      maker:give(name, state[from]:at(table.unpack(at)), maker.is_tangent and state["d_" .. from]:at(table.unpack(at)))
      local values, slopes = state[from]:values(region), maker.is_tangent and state["d_" .. from]:values(region)
      for n, x in ipairs(values) do
        values[n] = math.cos(x) * state.q
        if slopes then slopes[n] = math.cos(x) * state.d_q - math.sin(x) * slopes[n] * state.q end
      end
      state[to]:set(values, region)
      if slopes then state["d_" .. to]:set(slopes, region) end
    end
  end
end

function KINDS.coarse(cells)
  local from, to, offset = t.pick { "a", "b" }, t.pick { "a", "b" }, offset_in(#cells, 1)
  local function restrict(c, read) return { r = neap.sin(read(c, from, neap.fine) * read(c, "p")) } end
  local function prolong(c, read)
    local beside = read(c, "r", function(at, name) return neap.coarse(at, name, offset) end)
    return { [to] = 0.5 * read(c, to) + 0.5 * read(c, "r", neap.coarse) * beside }
  end
  return function(maker)
    local fine = maker.state
    local coarse = neap.state(fine.grid:coarsen(), maker:entries { r = neap.scalar })
    local kind = neap.kind { extends = fine.kind, fields = maker:entries { r = neap.scalar } }
    local down, up =
      kind:kernel("restrict", maker:with_tangents(restrict)), kind:kernel("prolong", maker:with_tangents(prolong))
    local names = { r = coarse.r, d_r = maker.is_tangent and coarse.d_r or nil }
    return function()
      local fields = { [from] = fine[from], p = fine.p }
      if maker.is_tangent then
        fields["d_" .. from], fields.d_p, fields.eps = fine["d_" .. from], fine.d_p, 0
      end
      down(coarse, fields)
      up(fine, names)
    end
  end
end

function KINDS.cells(cells)
  local keep, to = expression(2, stencil_leaf(#cells, programs.FIELDS, 1)), t.pick { "a", "b" }
  local function is_member(c) return lt(neap.sin(7 * neap.total(c.index * c.index) + 1), 0.9) end
  local function look(c, read) return { kept = keep(c, read) + 0.3 * read(c, "kept") } end
  local function store(c, read) return { [to] = neap.sin(read(c, "kept") + read(c, to)) } end
  return function(maker)
    local set = neap.cells(maker.state, is_member, maker:entries { kept = neap.scalar })
    local first, second = set:kernel("look", maker:with_tangents(look)), set:kernel("store", maker:with_tangents(store))
    local sum = set:sum("sum", maker:with_tangents(function(c, read) return { x = read(c, "kept") * read(c, "a") } end))
    return function()
      first(set)
      second(set)
      local found = sum(set)
      maker:give("q", found.x / #set, found.d_x and found.d_x / #set)
    end
  end
end

function KINDS.points(cells)
  local places, hear, to = {}, expression(1, stencil_leaf(#cells, programs.FIELDS, 0)), t.pick(programs.FIELDS)
  local order, moves = math.min(table.unpack(cells)) >= 4 and t.pick { 2, 4 } or 2, chance(0.5)
  for n = 1, 5 do
    places[n] = neap.vec(#cells, function(axis) return cells[axis] * 0.5 * math.random() end)
  end
  local function listen(c, read) return { heard = hear(c, read) + 0.5 * read(c, "heard") } end
  local function emit(c, read)
    local amount = 0.2 * neap.sin(read(c, "heard") * read(c, "p"))
    return { [to] = (to == "v" or to == "w") and neap.vec(c.dim, function(n) return amount / n end) or amount }
  end
  return function(maker)
    local set = neap.points(maker.state, places, maker:entries { heard = { type = neap.scalar } }, { order = order })
    local first, second =
      set:kernel("listen", maker:with_tangents(listen)), set:deposit("emit", maker:with_tangents(emit))
    local move = set:kernel("move", function(c) return { position = 0.8 * c.position } end)
    return function()
      first(set)
      second(set)
      if moves then move(set) end
    end
  end
end

function KINDS.runge_kutta(cells)
  local rate = expression(2, stencil_leaf(#cells, { "a", "b" }, 1))
  return function(maker)
    return neap.runge_kutta {
      state = maker.state,
      rate = maker:with_tangents(function(...) return { a = rate(...) } end),
    }
  end
end

-- A state with `phi` and `extra` too, and kernels that fill phi from the other fields and put it back.
local function round_trip(cells)
  local value, to, rules = expression(2, stencil_leaf(#cells, programs.FIELDS, 1)), t.pick { "a", "b" }, {}
  for side = 1, 2 * #cells do
    rules[side] = t.pick { "dirichlet", "neumann" }
  end
  local function fill(c, read) return { phi = value(c, read) } end
  local function store(c, read) return { [to] = 0.5 * read(c, to) + neap.sin(read(c, "phi")) } end
  return function(maker, on_sides)
    local function entry(given)
      local sides = { type = neap.scalar }
      for n, side in ipairs(maker.state.grid:sides()) do
        sides[side.name] = neap[rules[n]](given or 0)
      end
      return sides
    end
    local d_phi = maker.is_tangent and entry(on_sides and "d_" .. on_sides) or nil
    local state = neap.state(maker.state, { phi = entry(on_sides), d_phi = d_phi, extra = entry() })
    return state,
      state:kernel("fill", maker:with_tangents(fill)):bind(state),
      state:kernel("store", maker:with_tangents(store)):bind(state)
  end
end

function KINDS.solve(cells)
  local make = round_trip(cells)
  return function(maker)
    local state, fill, store = make(maker, "q")
    local solve = neap.helmholtz { phi = state.phi }
    local d_solve = maker.is_tangent and neap.helmholtz { phi = state.d_phi }
    local by_a = state:kernel(
      "by_a",
      function(c) return { d_phi = c.d_phi + 2 * c.p * c.d_p * neap.laplacian(c, "phi") } end
    )
    return function()
      fill()
      solve(0.05 + state.p ^ 2)
      if d_solve then
        by_a(state)
        d_solve(0.05 + state.p ^ 2)
      end
      store()
    end
  end
end

function KINDS.spectral(cells)
  local make = round_trip(cells)
  local function factor(k, c) return 1 / (1 + c.p ^ 2 * neap.dot(k, k)) end
  local function d_factor(k, c) return c.d_p * neap.partial(factor(k, c), c.p) end
  return function(maker)
    local state, fill, store = make(maker)
    local add = state:kernel("add", function(c) return { d_phi = c.d_phi + c.extra } end)
    return function()
      fill()
      if maker.is_tangent then
        neap.spectral(state.extra, d_factor, { from = state.phi, state = state })
        neap.spectral(state.d_phi, factor, { state = state })
        add(state)
      end
      neap.spectral(state.phi, factor, { state = state })
      store()
    end
  end
end

programs.kinds = neap.check.names(KINDS)

---Draws a program. Its first operation is of the given kind.
function programs.draw(first_kind)
  local dim, program = t.pick { 1, 2, 2, 2, 3 }, { cells = {}, periodic = {}, rules = {}, parts = {}, kinds = {} }
  for axis = 1, dim do
    program.cells[axis] = t.pick { 1, 2, 3, 5, 6, 7, dim < 3 and 37 or 4 }
    program.periodic[axis] = chance(0.3)
  end
  for _, name in ipairs(programs.FIELDS) do
    program.rules[name] = {}
    for side = 1, 2 * dim do
      local axis = (side + 1) // 2
      program.rules[name][side] = not program.periodic[axis] and random_rule(dim, name, program.cells[axis]) or nil
    end
  end
  for n = 1, math.random(1, 3) do
    repeat -- Fluxes are slow to compile, so they come only when asked for.
      program.kinds[n] = n == 1 and first_kind or t.pick(programs.kinds)
    until n == 1 or program.kinds[n] ~= "fluxes"
    program.parts[n] = KINDS[program.kinds[n]](program.cells)
  end
  program.steps, program.result = math.random(2, 7), expression(1, stencil_leaf(dim, programs.FIELDS, 1))
  return program
end

local function entry_for(program, name, is_slope, maker)
  local entry, seed = { type = name == "w" and neap.faces or name == "v" and neap.vector or neap.scalar }, name:byte()
  local function start(c, n)
    return 0.8 * neap.sin(seed + n + neap.dot(c.position, neap.vec(c.dim, function(axis) return 2.1 + axis * seed end)))
  end
  function entry.start(c)
    if is_slope then return 0 end
    return (name == "v" or name == "w") and neap.vec(c.dim, function(n) return start(c, n) end) or start(c, 0)
  end
  for side, rule in pairs(program.rules[name]) do
    entry[neap.side_names[side]] = neap[rule.kind](function(c, wall)
      local value = rule.value(c, maker:reader(), wall)
      if is_slope then value = neap.partial(value, c.eps) end
      return (name == "v" or name == "w") and neap.vec(c.dim, function(n) return value / n end) or value
    end)
  end
  return entry
end

---The model's result is `J`, and a tangent one also has `d_J`.
function programs.model(program, is_tangent)
  return function()
    local maker = setmetatable({ is_tangent = is_tangent }, Maker)
    local values =
      { p = 0.4, q = -0.7, d_p = is_tangent and 0 or nil, d_q = is_tangent and 0 or nil, eps = is_tangent and 0 or nil }
    for _, name in ipairs(programs.FIELDS) do
      values[name], values["d_" .. name] =
        entry_for(program, name, false, maker), is_tangent and entry_for(program, name, true, maker) or nil
    end
    local grid = neap.grid { cells = program.cells, periodic = program.periodic, size = neap.vec(program.cells) * 0.5 }
    local state, parts = neap.state(grid, values), {}
    maker.state = state
    for n, part in ipairs(program.parts) do
      parts[n] = part(maker)
    end
    local function result(c, read)
      local all = read(c, "a") ^ 2 + read(c, "b") * read(c, "p") + neap.dot(read(c, "v"), read(c, "w")) * read(c, "q")
      return { J = program.result(c, read) + all }
    end
    local function step()
      for _, part in ipairs(parts) do
        part()
      end
    end
    -- A random program may forget a start value altogether, so those count too.
    local mean, first = state:mean("result", maker:with_tangents(result)), nil
    local function results()
      local last = mean(state)
      return { J = last.J + 0.1 * first.J, d_J = last.d_J and last.d_J + 0.1 * first.d_J }
    end
    local function start() first = mean(state) end
    local stop = { steps = program.steps }
    return neap.model { state = state, dt = 0.1, start = start, step = step, stop = stop, results = results }
  end
end

return programs
