-- Shallow water over a bed, as a model. docs/water.md describes it, and scheme.lua is the method.
local Budget = require "neap.physics.water.budget"
local cells = require "neap.physics.water.cells"
local gauges = require "neap.physics.water.gauges"
local neap = require "neap"
local open = require "neap.physics.water.open"
local outputs = require "neap.physics.water.outputs"
local pace = require "neap.physics.water.pace"
local particles = require "neap.physics.particles"
local pictures = require "neap.physics.water.pictures"
local points = require "neap.physics.water.points"
local setup = require "neap.physics.water.setup"

local check = neap.check

local HOUR = 3600
local KEYS = check.words [[
  grid terrain bed level h u gravity manning rain infiltration coriolis tracer sources left right bottom top rest params
  gauges dry_depth wet_depth dries maps dt flux order limiter cfl start after_step series results pictures stop
  series_every reference on_drag particles
]]

---@param water neap.Water
---@param budget neap.Budget
---@param t number
---@param dt number
---@param look_ahead? function Queues what the next step will ask of the water, to share the budget's wait.
local function step(water, budget, t, dt, look_ahead)
  budget:totals()
  for _, input in pairs(water.inputs) do
    input:update(t, dt)
  end
  water:update_rivers(t, dt)
  if water.rain then budget:add("rain", dt * water.inputs.rain:total()) end
  neap.set_time(t + dt / 2)
  water.flow()
  for _, source in ipairs(water.sources) do
    budget:add_signed("sources", "sinks", source.pour(t, dt))
  end
  neap.set_time(t + dt)
  if look_ahead then look_ahead() end
  budget:after_flow(dt)
end

---What follows from the start values, which --init may have changed.
---@param water neap.Water
local function begin(water)
  for _, input in pairs(water.inputs) do
    input:update(0, 0)
  end
  if water.has_open_outline then open.find_surroundings(water) end
  if water.has_sea then water.sea_rate = open.begin(water) end
  for _, river in ipairs(water.rivers) do
    river:begin()
  end
  if not water.has_maps then return end
  water.kind:kernel("begin_maps", function(c)
    local maps = cells.with_maps(water, c, { h = c.h, hu = c.hu, hv = c.hv }, 0)
    return { h_max = maps.h_max, speed_max = maps.speed_max, arrival = maps.arrival }
  end)(water.state)
end

---Particles move with the mean velocity over the depth, and so come to rest on dry ground.
---@param water neap.Water
---@param given any
---@return table<string, neap.State>?
local function make_particles(water, given)
  local defaults, is_open = { velocity = function(c) return cells.velocity(water, c) end }, {}
  defaults.obstacles = water.has_mask and water.state.outside or nil
  defaults.exits = water.has_open_outline and water.work.surrounding or nil
  for _, side in ipairs(water.openings) do
    is_open[side.name] = true
  end
  return particles.make(water.state, given, defaults, is_open)
end

---@param spec table
---@return neap.Model
return function(spec)
  check.keys(spec, KEYS, "neap.water")
  spec = check.merge({}, spec)
  if type(spec.terrain) == "string" then spec.terrain = neap.terrain(tostring(spec.terrain)) end
  if spec.dt ~= nil then check.positive(spec.dt, "dt") end
  for _, key in ipairs { "start", "after_step", "on_drag" } do
    check.that(spec[key] == nil or check.is_callable(spec[key]), key, "a function", spec[key])
  end
  if type(spec.stop) == "table" and spec.stop.steady then
    neap.refuse "shallow water has no test for a steady state; stop at a `time`, or `when` a function says so"
  end
  local water = setup(spec)
  if spec.terrain and not spec.manning then
    table.insert(water.notes, "With no `manning`, the ground has no friction")
  end
  local storm = neap.describe_series(spec.rain)
  spec.stop = spec.stop or spec.terrain and { time = storm and storm.last or HOUR }
  water.sources = points.sources(water, spec.sources or {})

  local state, budget, survey, prefetch_survey = water.state, Budget.new(water), pace.surveyor(water)
  local look_ahead = not (spec.dt or spec.after_step) and prefetch_survey or nil
  local deepest = water.kind:max("deepest", function(c) return c[water.has_maps and "h_max" or "h"] end)
  local shallowest = water.kind:min("shallowest", function(c) return c.h end)
  local carried = water.tracer and water.kind:sum("tracer", function(c) return c.h * c.tracer end)
  local read_gauges = gauges(water, spec.gauges or {})
  local function series()
    local row = spec.series and spec.series(water) or check.merge({ volume = budget.volume() }, budget:rates())
    if carried and not spec.series then row.tracer_total = water.grid.cell_volume * carried(state) end
    read_gauges(row)
    return row
  end

  local sets = make_particles(water, spec.particles)
  water.particles = sets or {}
  return neap.model {
    state = state,
    particles = sets,
    dt = spec.dt or pace.automatic(water, survey, water.cfl),
    limits = spec.dt and pace.fixed_step_limits(water, survey) or {},
    mask = water.has_mask and "outside" or nil,
    notes = water.notes,
    outputs = spec.terrain and outputs(water),
    pictures = spec.pictures or pictures(water),
    series = series,
    series_every = spec.series_every,
    stop = spec.stop,
    reference = spec.reference,
    start = function()
      if spec.start then spec.start(water) end
      begin(water)
      if water.has_open_outline then budget.rim:update() end
    end,
    step = function(t, dt)
      step(water, budget, t, dt, look_ahead)
      particles.move(sets)
      if spec.after_step then budget:account_for(spec.after_step, water, t + dt, dt) end
    end,
    on_drag = spec.on_drag and function(...) budget:account_for(spec.on_drag, ...) end,
    on_write = function(write)
      budget:account_for(function()
        write()
        local least = shallowest(state)
        check.that(least >= 0, "the depth", "at least 0 everywhere", least)
      end)
    end,
    results = function(_, rows)
      local results = check.merge(budget:results(), series())
      results.h_min, results.h_max = select(2, survey()), deepest(state)
      results.no_data_cells = spec.terrain and spec.terrain.missing
      local own = spec.results and spec.results(water, type(spec.results) == "function" and rows or nil)
      return check.merge(results, own)
    end,
  }
end
