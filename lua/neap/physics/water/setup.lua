-- Reads what a script says of its water, and makes the fields.
local edges = require "neap.physics.water.edges"
local files = require "neap.physics.water.files"
local fluxes = require "neap.physics.water.fluxes"
local inputs = require "neap.physics.water.inputs"
local neap = require "neap"
local regrid = require "neap.physics.water.regrid"
local rivers = require "neap.physics.water.rivers"
local scheme = require "neap.physics.water.scheme"
local sides = require "neap.physics.water.sides"

local check, where = neap.check, neap.where

local MAPPED = { "manning", "coriolis", "rain", "infiltration" } -- Each may differ from cell to cell.
local MAPS = { "h_max", "speed_max", "arrival" }

---@class neap.Water
---@field grid neap.Grid
---@field kind neap.Kind
---@field state neap.State What is saved.
---@field work neap.State The same, with the scheme's own fields.
---@field params table<string, neap.Parameter>
---@field notes string[]
---@field precision string
---@field axes integer[] Those along which anything can vary.
---@field flux function
---@field limiter function|false False at first order.
---@field cfl number
---@field area number Of the cells that have data.
---@field time_scale number Things that last less than this hardly move the water in a cell.
---@field sides neap.WaterSide[]
---@field openings neap.WaterSide[] Those that are not walls.
---@field inputs table<string, neap.WaterInput>
---@field rain (fun(c: any): neap.Value)|false Its mean over the step.
---@field infiltration (fun(c: any): neap.Value)|false The same.
---@field manning (fun(c: any): neap.Value)|false
---@field coriolis (fun(c: any): neap.Value)|false
---@field rivers table[]
---@field sources neap.WaterSource[]
---@field particles table<string, neap.State>
---@field tracer boolean
---@field has_bed boolean
---@field has_mask boolean
---@field has_maps boolean
---@field has_open_outline boolean Water leaves across the outer edge of the terrain's data.
---@field has_sea boolean That edge or a side is open.
---@field is_open boolean Water can enter or leave across any edge.
---@field sea_rate number The most cells that waves from beyond open edges cross in unit time.
---@field dries boolean
---@field carries_rounding boolean In f32 light rain would be lost in a deep cell, so the rounding of h is kept.
---@field flow function Takes a step.
---@field update_rivers fun(self: neap.Water, t: number, dt: number)
local Water = neap.class("shallow water", {
  update_rivers = function(self, t, dt)
    for _, river in ipairs(self.rivers) do
      if river.update then river:update(t, dt) end
    end
  end,
})

---@param spec table
---@return function flux
---@return function|false limiter
---@return number cfl
local function read_scheme(spec)
  local options = neap.options({
    flux = { "hllc", help = "rusanov, hll, hllc, or a Lua file with your own" },
    order = { 2, choices = { 1, 2 } },
    limiter = { "mc", help = "minmod, mc, van_leer, or a Lua file with your own" },
    cfl = not spec.dt and { spec.cfl or 0.9, help = "dt (a_x / dx + a_y / dy), at most 1" } or nil,
  }, { flux = spec.flux, order = spec.order, limiter = spec.limiter })
  local flux = neap.plugin(options.flux, fluxes, "flux")
  local symmetric = { minmod = neap.limiters.minmod, mc = neap.limiters.mc, van_leer = neap.limiters.van_leer }
  local limiter = neap.plugin(options.limiter, symmetric, "limiter")
  check.that(type(flux) == "function", "a flux", "a function", flux)
  check.that(type(limiter) == "function", "a limiter", "a function", limiter)
  local cfl = spec.dt and 1 or options.cfl
  check.that(cfl > 0 and cfl <= 1, "cfl", "above 0 and at most 1, or the run would be unstable", cfl)
  return flux, options.order == 2 and limiter, cfl
end

---@param water table
---@param spec table
local function read_sides(water, spec)
  water.sides, water.openings, water.has_sea = sides.read(spec, water.grid), {}, false
  local is_all_open = true
  for _, side in ipairs(water.sides) do
    water.openings[#water.openings + 1] = side.kind ~= "wall" and side or nil
    water.has_sea, is_all_open = water.has_sea or side.kind == "open", is_all_open and side.kind == "open"
  end
  water.has_open_outline = water.has_mask and (is_all_open or spec.rest ~= nil and rawget(spec.rest, "kind") == "open")
  water.has_sea = water.has_sea or water.has_open_outline
  water.is_open = water.has_sea or water.openings[1] ~= nil
end

---@param spec table
---@return table<string, neap.Parameter>
local function make_parameters(spec)
  local params = {}
  for name, value in pairs {
    g = spec.gravity or 9.81,
    dry_depth = spec.dry_depth or 1e-6,
    wet_depth = spec.wet_depth or 0.01,
  } do
    params[name] = neap.parameter(check.positive(value, name == "g" and "gravity" or name))
  end
  for name, value in pairs(spec.params or {}) do
    if params[name] then neap.refuse("the water uses the name '%s' itself; call yours something else", name) end
    params[name] = neap.parameter(value)
  end
  return params
end

---@param spec table
---@return neap.Water
local function describe(spec)
  local flux, limiter, cfl = read_scheme(spec)
  if (spec.grid == nil) == (spec.terrain == nil) or spec.terrain and spec.bed then
    neap.refuse "shallow water needs a `terrain`, or else a `grid` with an optional `bed`"
  end
  local grid = spec.grid or spec.terrain.grid
  check.that(type(grid) == "table" and rawget(grid, "dim") == 2, "grid", "a 2-D grid", grid)
  local notes = { spec.terrain and spec.terrain.summary }
  files.read(spec, grid, notes)
  local water = {
    grid = grid,
    notes = notes,
    params = make_parameters(spec),
    precision = neap.arithmetic(),
    axes = {},
    flux = flux,
    limiter = limiter,
    cfl = cfl,
    inputs = {},
    tracer = spec.tracer ~= nil,
    has_bed = (spec.bed or spec.terrain) ~= nil,
    has_mask = spec.terrain ~= nil and spec.terrain.missing > 0,
    has_maps = spec.maps ~= false,
    sea_rate = 0,
    dries = spec.dries ~= false,
  }
  water.time_scale = math.sqrt(math.min(table.unpack(grid.spacing)) / water.params.g:get())
  water.area = (grid.cell_count - (spec.terrain and spec.terrain.missing or 0)) * grid.cell_volume
  water.carries_rounding = water.dries and water.precision == "f32"
  check.that(water.dries or not water.has_mask, "dries", "true where the terrain has gaps", false)
  for axis, count in ipairs(grid.cells) do
    if count > 1 or not grid.periodic[axis] or axis == 2 and not water.axes[1] then table.insert(water.axes, axis) end
  end
  read_sides(water, spec)
  return setmetatable(water, Water)
end

---@param water neap.Water
---@param spec table
---@param own table
---@param stored neap.FieldType
local function declare_inputs(water, spec, own, stored)
  for _, key in ipairs(MAPPED) do
    local value = spec[key] or 0
    if check.is_finite(value) and not water.params[key] then value = neap.tunable(key, value) end
    if check.is_finite(value) then files.check_number(spec, key, value) end
    local input = (neap.is_varied(value) or value ~= 0) and inputs.new(water, value, key) or nil
    if input then
      local evaporates = key == "rain" and type(spec.rain) == "function" and not input.is_series
      input.is_rate, input.can_be_negative = key == "rain" or key == "infiltration", key == "coriolis" or evaporates
    end
    water.inputs[key], water[key] = input, input and input:declare(own, stored) or false
  end
  check.that(water.dries or not water.infiltration, "dries", "true where water soaks away", false)
  for _, side in ipairs(water.openings) do
    local key, given = side.name .. " " .. side.kind, side.given[1].value
    if neap.is_field(given) then
      local input = inputs.new(water, given, key)
      input.can_be_negative, water.inputs[key], side.value = true, input, input:declare(own, stored)
    elseif side.kind == "level" or side.kind == "discharge" then
      side.value = inputs.of_cell(given, key)
    end
  end
  local rain = water.rain
  if rain and water.has_mask then water.rain = function(c) return where(neap.gt(c.outside, 0), 0, rain(c)) end end
end

---@param water neap.Water
---@param spec table
local function make_states(water, spec)
  local stored, rules = neap.scalar { precision = water.precision }, sides.boundaries(water)
  local function field(name, field_type)
    local entry = rules[name] or { rest = neap.neumann(0) }
    entry.type = field_type or stored
    return entry
  end
  local own = { given_weight = 0, poured = 0 } ---@type table<string, any>
  declare_inputs(water, spec, own, stored)
  water.rivers = rivers.attach(water, own)
  own.spilt = water.is_open and stored or nil
  own.soaked = water.infiltration and stored or nil
  own.h_rounding = water.carries_rounding and stored or nil
  own.surrounding = water.has_open_outline and field("surrounding", neap.mask) or nil
  if water.has_sea then
    own.first_state = field("first_state", neap.components(water.tracer and 4 or 3) { precision = water.precision })
    for _, name in ipairs(water.has_bed and edges.RUNS_OFF or {}) do
      own[name] = field(name, neap.mask)
    end
  end

  local saved = { h = field "h", hu = field "hu", hv = field "hv" } ---@type table
  saved.bed = water.has_bed and field "bed" or nil
  saved.outside = water.has_mask and field("outside", neap.mask) or nil
  saved.tracer = water.tracer and field "tracer" or nil
  saved.infiltrated = water.infiltration and stored or nil
  for _, name in ipairs(water.has_maps and MAPS or {}) do
    saved[name] = stored
  end
  for name, parameter in pairs(water.params) do
    if saved[name] or own[name] then
      neap.refuse("the water uses the name '%s' itself; call yours something else", name)
    end
    saved[name] = parameter
  end
  check.merge(own, saved)

  local flow
  water.work = neap.state(water.grid, own, function(kind)
    local options = { check_rounding = not water.carries_rounding }
    water.kind, flow = kind, kind:kernel("flow", function(c) return scheme.step(water, c) end, options)
  end)
  for name in pairs(water.kind.fields) do
    saved[name] = saved[name] and water.work[name]
  end
  for _, key in ipairs(MAPPED) do
    local input = water.inputs[key]
    if input and input:is_fixed_map() then neap.tunable(key, water.work[input.name]) end
  end
  water.state, water.flow = neap.state(water.grid, saved), flow:bind(water.work)
end

---@param water neap.Water
---@param spec table
local function set_start(water, spec)
  local state = water.state
  if spec.h and spec.level then neap.refuse "give the water's start as `h` or as `level`, not both" end
  if spec.terrain then spec.terrain:fill(state.bed, water.has_mask and state.outside or nil) end
  if spec.bed then state.bed:set(spec.bed) end
  local kept = { table.unpack(water.has_maps and MAPS or {}) }
  kept[#kept + 1] = water.has_bed and "bed" or nil
  local file = neap.own_state(state, {
    mask = water.has_mask and "outside" or nil,
    keep_if_interpolated = kept,
  })
  local starts, u = {}, spec.u or { 0, 0 }
  for name, value in pairs { h = spec.level or spec.h or 0, tracer = spec.tracer } do
    local key = name == "h" and spec.level and "level" or name
    if neap.is_field(value) then
      inputs.check_field(water.grid, value, key)
      state[name]:set(value)
    end
    starts[name] = neap.is_field(value) and function(c) return c[name] end or inputs.of_cell(value, key)
  end
  state:kernel("fill_with_water", function(c)
    local h, velocity = starts.h(c), u
    if spec.level and water.has_bed then h = h - c.bed end
    if spec.level then h = neap.max(h, 0) end
    if water.has_mask then h = where(neap.gt(c.outside, 0), 0, h) end
    if type(u) == "function" then velocity = u(c) end
    check.that(neap.is_vector(velocity) and #velocity == 2, "u", "a vector of 2", velocity)
    check.list(velocity, "u")
    return { h = h, hu = h * velocity[1], hv = h * velocity[2], tracer = starts.tracer and starts.tracer(c) }
  end)(state)
  if water.has_maps then state.arrival:set(-1) end
  if file and file.interpolated.h and file.kept.bed then regrid(water, file.path) end
end

---@param spec table
---@return neap.Water
return function(spec)
  local water = describe(spec)
  make_states(water, spec)
  set_start(water, spec)
  return water
end
