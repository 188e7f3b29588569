-- Shallow water over a bed, stated once for any scheme. docs/water.md describes it.
local Budget = require "neap.physics.water.budget"
local Scheme = require "neap.physics.water.scheme"
local fluxes = require "neap.physics.water.fluxes"
local limiters = require "neap.physics.water.limiters"
local neap = require "neap"
local pace = require "neap.physics.water.pace"
local pictures = require "neap.physics.water.pictures"
local regrid = require "neap.physics.water.regrid"
local sides = require "neap.physics.water.sides"

local check, where = neap.check, neap.where

---@class neap.Water
---@field grid neap.Grid
---@field kind neap.Kind
---@field state neap.State What is saved.
---@field work neap.State The same, with the scheme's own fields.
---@field precision string
---@field sides neap.WaterSide[]
---@field openings neap.WaterSide[] Those that are not walls.
---@field rain (fun(c: any): neap.Value)|false
---@field manning (fun(c: any): neap.Value)|false
---@field has_bed boolean
---@field has_mask boolean
---@field has_maps boolean
---@field dries boolean
---@field carries_rounding boolean In f32 light rain would be lost in a deep cell, so the rounding of h is kept.
local Water = neap.class("shallow water", {})

local PASSED_ON = { "stop", "series_every", "reference", "on_drag" }
local KEYS = check.words [[
  grid terrain bed level h u gravity manning rain left right bottom top rest params gauges dry_depth wet_depth dries
  maps dt flux order limiter cfl start after_step series results pictures stop series_every reference on_drag
]]

---@param spec table
---@return function flux
---@return function|false limiter
---@return number cfl
local function read_scheme(spec)
  local function named(key, default)
    return type(spec[key]) == "string" and spec[key] or not spec[key] and default or nil
  end
  local options = neap.options {
    flux = { named("flux", "hll"), type = "string", help = "rusanov, hll, hllc, or a Lua file with your own" },
    order = { check.choice(spec.order or 2, { 1, 2 }, "order"), choices = { 1, 2 } },
    limiter = { named("limiter", "mc"), type = "string", help = "minmod, mc, van_leer, or a Lua file with your own" },
    cfl = not spec.dt and { spec.cfl or 0.9, help = "dt (a_x / dx + a_y / dy), at most 1" } or nil,
  }
  local flux = neap.plugin(options.flux or spec.flux, fluxes, "flux")
  local limiter = neap.plugin(options.limiter or spec.limiter, limiters, "limiter")
  check.that(type(flux) == "function", "a flux", "a function", flux)
  check.that(type(limiter) == "function", "a limiter", "a function", limiter)
  local cfl = spec.dt and 1 or options.cfl
  check.that(cfl > 0 and cfl <= 1, "cfl", "above 0 and at most 1, or the run would be unstable", cfl)
  return flux, options.order == 2 and limiter, cfl
end

---@param spec table
---@param key string
---@return (fun(c: any): neap.Value)|false
local function optional_rate(spec, key)
  local value = spec[key] or 0
  check.that(type(value) ~= "number" or value >= 0, key, "at least 0", value)
  return value ~= 0 and sides.as_function(value, key)
end

---@param spec table
---@return neap.Water
local function describe(spec)
  if (spec.grid == nil) == (spec.terrain == nil) or spec.terrain and spec.bed then
    neap.refuse "shallow water needs a `terrain`, or else a `grid` with an optional `bed`"
  end
  local grid = spec.grid or spec.terrain.grid
  check.that(type(grid) == "table" and rawget(grid, "dim") == 2, "grid", "a 2-D grid", grid)
  local water = {
    grid = grid,
    precision = neap.arithmetic(),
    sides = sides.read(spec, grid),
    openings = {},
    rain = optional_rate(spec, "rain"),
    manning = optional_rate(spec, "manning"),
    has_bed = (spec.bed or spec.terrain) ~= nil,
    has_mask = spec.terrain ~= nil and spec.terrain.missing > 0,
    has_maps = spec.maps ~= false,
    dries = spec.dries ~= false,
  }
  water.carries_rounding = water.dries and water.precision == "f32"
  check.that(water.dries or not water.has_mask, "dries", "true where the terrain has gaps", false)
  for _, side in ipairs(water.sides) do
    water.openings[#water.openings + 1] = side.kind ~= "wall" and side or nil
  end
  local rain = water.rain
  if rain and water.has_mask then water.rain = function(c) return where(neap.gt(c.outside, 0), 0, rain(c)) end end
  return setmetatable(water, Water)
end

---@param target table
---@param more? table
---@return table
local function merged(target, more)
  for name, value in pairs(more or {}) do
    target[name] = value
  end
  return target
end

---@param water neap.Water
---@param spec table
---@param scheme neap.WaterScheme
---@return function advance
local function make_states(water, spec, scheme)
  local stored, rules = neap.scalar { precision = water.precision }, sides.boundaries(water)
  local function field(name, field_type) return merged({ type = field_type or stored }, rules[name]) end
  local saved = { h = field "h", hu = field "hu", hv = field "hv" } ---@type table
  saved.bed = water.has_bed and field "bed" or nil
  saved.outside = water.has_mask and field("outside", neap.mask) or nil
  saved.h_max, saved.arrival = water.has_maps and stored or nil, water.has_maps and stored or nil
  for name, value in pairs {
    g = spec.gravity or 9.81,
    dry_depth = spec.dry_depth or 1e-6,
    wet_depth = spec.wet_depth or 0.01,
  } do
    check.positive(value, name == "g" and "gravity" or name)
    saved[name] = neap.parameter(value)
  end
  for name, value in pairs(spec.params or {}) do
    if saved[name] then neap.refuse("the water uses the name '%s' itself; call yours something else", name) end
    saved[name] = neap.parameter(value)
  end
  local own = { spilt = water.openings[1] and stored, h_rounding = water.carries_rounding and stored or nil }
  for _, side in ipairs(water.openings) do
    if side.kind == "open" then
      own.first_state = field("first_state", neap.components(3) { precision = water.precision })
    end
  end
  local flow
  water.work = neap.state(water.grid, merged(own, saved), function(kind)
    local options = { check_rounding = not water.carries_rounding }
    water.kind, flow = kind, kind:kernel("flow", function(c) return scheme:advance(c) end, options)
  end)
  for name in pairs(water.kind.fields) do
    saved[name] = saved[name] and water.work[name]
  end
  water.state = neap.state(water.grid, saved)
  return flow:bind(water.work)
end

---@param water neap.Water
---@param spec table
local function set_start(water, spec)
  if spec.h and spec.level then neap.refuse "give the water's start as `h` or as `level`, not both" end
  if spec.terrain then spec.terrain:fill(water.state.bed, water.has_mask and water.state.outside or nil) end
  if spec.bed then water.state.bed:set(spec.bed) end
  local fields = water.kind.fields
  local file = neap.own_state(water.state, {
    mask = water.has_mask and "outside" or nil,
    keep_if_interpolated = check.names { bed = fields.bed, h_max = fields.h_max, arrival = fields.arrival },
  })
  local start, u = sides.as_function(spec.level or spec.h or 0, spec.level and "level" or "h"), spec.u or { 0, 0 }
  water.kind:kernel("fill_with_water", function(c)
    local h, velocity = start(c), u
    if spec.level and water.has_bed then h = h - c.bed end
    if spec.level then h = neap.max(h, 0) end
    if water.has_mask then h = where(neap.gt(c.outside, 0), 0, h) end
    if type(u) == "function" then velocity = u(c) end
    check.that(neap.is_vector(velocity) and #velocity == 2, "u", "a vector of 2", velocity)
    check.list(velocity, "u")
    return { h = h, hu = h * velocity[1], hv = h * velocity[2] }
  end)(water.state)
  if water.has_maps then water.state.arrival:set(-1) end
  if file and file.interpolated.h and file.kept.bed then regrid(water, file.path) end
end

---What follows from the start values: the water beyond open sides, and the maps, which --init may have begun.
---@param water neap.Water
local function begin(water)
  if water.kind.fields.first_state then
    water.kind:kernel("keep_start", function(c) return { first_state = { c.h, c.hu, c.hv } } end)(water.work)
  end
  if not water.has_maps then return end
  water.kind:kernel("begin_maps", function(c)
    local is_new = neap.lt(c.arrival, 0) & neap.gt(c.h, c.wet_depth)
    return { h_max = neap.max(c.h_max, c.h), arrival = where(is_new, 0, c.arrival) }
  end)(water.state)
end

---@param water neap.Water
---@param gauges table<string, number[]>
---@return fun(row: table)
local function gauge_reader(water, gauges)
  local grid, state, cells = water.grid, water.state, {}
  check.that(type(gauges) == "table" and not gauges[1], "gauges", "a table such as { bridge = { x, y } }", gauges)
  for name, point in pairs(gauges) do
    check.name(name, "gauge")
    check.that(neap.is_vector(point) and #point == 2, name, "a point { x, y }", point)
    check.list(point, name)
    cells[name] = neap.vec(2, function(axis)
      local index = (point[axis] - grid.origin[axis]) / grid.spacing[axis]
      check.that(index >= 0 and index <= grid.cells[axis], name, "a gauge within the grid", point[axis])
      return math.min(math.floor(index), grid.cells[axis] - 1)
    end)
    if water.has_mask and state.outside:at(table.unpack(cells[name])) > 0 then
      neap.refuse("the gauge '%s' is in a cell with no data", name)
    end
  end
  return function(row)
    for name, cell in pairs(cells) do
      row[name .. "_depth"] = state.h:at(cell[1], cell[2])
      row[name .. "_level"] = row[name .. "_depth"] + (water.has_bed and state.bed:at(cell[1], cell[2]) or 0)
    end
  end
end

---@param spec table
---@return neap.Model
return function(spec)
  check.keys(spec, KEYS, "neap.water")
  spec = merged({}, spec)
  if type(spec.terrain) == "string" then spec.terrain = neap.terrain(tostring(spec.terrain)) end
  local flux, limiter, cfl = read_scheme(spec)
  local water = describe(spec)
  if spec.dt ~= nil then check.positive(spec.dt, "dt") end
  check.that(spec.start == nil or check.is_callable(spec.start), "start", "a function", spec.start)
  local scheme = Scheme.new(water, flux, limiter)
  local advance = make_states(water, spec, scheme)
  set_start(water, spec)

  local state, budget = water.state, Budget.new(water, type(spec.rain) == "number")
  local deepest = water.kind:max("deepest", function(c) return c[water.has_maps and "h_max" or "h"] end)
  local read_gauges, dt, limits = gauge_reader(water, spec.gauges or {}), pace(water, scheme, cfl, spec.dt)
  local function series()
    local row = spec.series and spec.series(water) or { volume = budget.volume() }
    read_gauges(row)
    return row
  end

  local model = {
    state = state,
    dt = dt or spec.dt,
    limits = limits,
    mask = water.has_mask and "outside" or nil,
    notes = { spec.terrain and spec.terrain.summary },
    pictures = spec.pictures or pictures(water),
    series = series,
    start = function()
      if spec.start then spec.start(water) end
      begin(water)
    end,
    step = function(t, step)
      neap.set_time(t + step / 2)
      budget:before_step(step)
      advance()
      budget:after_step()
      neap.set_time(t + step)
      if spec.after_step then spec.after_step(water, t + step, step) end
    end,
    results = function(_, rows)
      local results = merged(budget:results(), series())
      results.h_min, results.h_max, results.no_data_cells =
        state.vars.h_min, deepest(state), spec.terrain and spec.terrain.missing
      return merged(results, spec.results and spec.results(water, type(spec.results) == "function" and rows or nil))
    end,
  }
  for _, key in ipairs(PASSED_ON) do
    model[key] = spec[key]
  end
  return neap.model(model)
end
