-- A system of conservation laws, U_t + div f(U) = S, as a model. docs/conservation.md describes it, and scheme.lua is
-- the method.
local describe = require "neap.physics.conservation.describe"
local neap = require "neap"
local particles = require "neap.physics.particles"
local speeds = require "neap.physics.conservation.speeds"
local stepper = require "neap.physics.conservation.stepper"

local check = neap.check

local KEYS = check.words [[
  grid fields params flux speeds source conserved primitive characteristic positive left right bottom top back front
  rest reconstruction riemann riemann_fluxes scheme cfl stop average_from averages start after_step series series_every
  results pictures reference on_drag particles beyond_wall
]]
local STEPS_BETWEEN_CHECKS = 64
local DRIVEN_CROSSINGS = 250 -- The least in the whole run of a driven law: 500 steps at the default `cfl`.

---The total of each conserved quantity, and the least value of each that is positive.
---@param law neap.Law
---@param least neap.Reduction
---@return fun(): table
local function totals(law, least)
  local sums = law.work:sum("totals", function(c)
    local row = {}
    for name, value in pairs(law:stored(c)) do
      row["total_" .. name] = value
    end
    return row
  end)
  return function()
    local row = {}
    for name, sum in pairs(sums(law.work, { region = law.outside and law.outside.inside })) do
      row[name] = sum * law.state.grid.cell_volume
    end
    for n, value in ipairs(law.positive[1] and least(law.state) or {}) do
      row[law.positive[n] .. "_min"] = value
    end
    return row
  end
end

---@param spec table
---@return neap.Model
return function(spec)
  check.keys(spec, KEYS, "neap.conservation_law")
  for _, key in ipairs { "start", "after_step", "on_drag" } do
    check.that(spec[key] == nil or check.is_callable(spec[key]), key, "a function", spec[key])
  end
  local law = describe(spec)
  local stepping, check_speeds, state = stepper(law), speeds(law), law.state
  local averaged = spec.averages or spec.average_from and law.names
  local means = averaged and neap.means(state, averaged, spec.average_from)
  state = means and means.state or state
  local sets = particles.make(state, spec.particles, {}, law.lets_through)

  return neap.model {
    state = state,
    particles = sets,
    dt = function() return law.cfl / math.max(law.state.vars.least_rate or 0, stepping.rate) end,
    start = function()
      local duration = spec.stop and spec.stop.time or neap.until_time() or 0
      law.state.vars.least_rate = law.is_driven and duration > 0 and DRIVEN_CROSSINGS / duration or nil
      if means then means:add(0) end
      if spec.start then spec.start(state) end
      if law.outside then law.outside.start() end
      stepping:load()
      stepping:check_inverse()
      check_speeds(neap.refuse)
    end,
    step = function(t, dt)
      local step = state.step -- The states that a side or a source brings are checked early, and then now and again.
      if step > 0 and (step & (step - 1) == 0 or step % STEPS_BETWEEN_CHECKS == 0) then check_speeds(neap.fail) end
      stepping:step(t, dt)
      particles.move(sets)
      if spec.after_step then stepping:load_after(spec.after_step, state, t + dt, dt) end
      if means then means:add(t + dt) end
    end,
    on_drag = spec.on_drag and function(...) stepping:load_after(spec.on_drag, ...) end,
    on_write = function(write) stepping:load_after(write) end,
    limits = {}, -- The stepper holds each step to the Courant limit itself.
    notes = law.notes,
    remedy = "check that `speeds` bounds every wave, and list in `positive` what must stay so",
    stop = spec.stop,
    series = spec.series or totals(law, stepping.least),
    series_every = spec.series_every,
    results = spec.results,
    pictures = spec.pictures,
    reference = spec.reference,
  }
end
