-- Explicit Runge-Kutta for y_t = rate(t, y). Each stage is one kernel, which works out the rate and applies it.
-- The state's own fields always hold the present stage, so boundaries, solvers and hooks see it as they would a step.
local Trace = require "neap.language.trace"
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local kernel = require "neap.language.kernel"
local parameter = require "neap.language.parameter"
local plan = require "neap.numerics.runge_kutta.plan"
local states = require "neap.language.state"
local tableau = require "neap.numerics.runge_kutta.tableau"
local values = require "neap.language.values"

---@class neap.RungeKutta
---@field slots table<integer, neap.Field[]> The fields that are advanced at 0, and then each scratch copy of them.
---@field passes { run: function, slot: integer, time: number }[]
---@field dt neap.Parameter
---@field after_stage (fun(stage: integer, t: number))|false
---@field stages table<integer, table<string, neap.Field>>|false The values before the step, at 0, and after each stage.
---@field start_time number|false Of a step that can be undone.
---@field start_slot integer Where kept stages have the values from before the step.
local RungeKutta = {}
local META = check.class("Runge-Kutta scheme", RungeKutta)

local KEYS = { "state", "rate", "scheme", "correct", "after_stage", "keep_stages", "check_rounding", "name" }

---@param t? number
---@param dt? number
function META:__call(t, dt)
  local run = self.dt.run
  t, dt = t or run.t, dt or run.dt
  if not (check.is_finite(t) and check.is_finite(dt)) then
    errors.refuse("a step's t and dt must be finite numbers, not %s and %s", check.show(t), check.show(dt))
  end
  self.dt:set(dt)
  run:set_clock(t, run.dt)
  for stage, pass in ipairs(self.passes) do
    pass.run()
    if pass.slot > 0 then self:exchange(self.slots[pass.slot]) end
    run:set_clock(t + pass.time * dt, run.dt)
    if self.after_stage then self.after_stage(stage, run.t) end
  end
  self.start_time = self.stages and t
  if not self.stages then self:discard_scratch() end
end

---@param others neap.Field[]
function RungeKutta:exchange(others)
  for n, field in ipairs(self.slots[0]) do
    field:before_write()
    for component, handle in ipairs(field.handles) do
      field.grid.run.runtime:exchange(handle, others[n].handles[component])
    end
  end
end

function RungeKutta:discard_scratch()
  for _, copies in ipairs(self.slots) do
    for _, copy in ipairs(copies) do
      copy:discard()
    end
  end
end

---Puts the fields and the time back as they were before the last step.
function RungeKutta:undo()
  if getmetatable(self) ~= META then errors.refuse "write scheme:undo(), with a colon" end
  if not self.start_time then errors.refuse "undo needs keep_stages = true, and a step that is not yet undone" end
  self:exchange(self.slots[self.start_slot])
  context.set_time(self.start_time --[[@as number]])
  self.start_time = false
end

---@param scope neap.Scope
---@param rate function
---@return string[] names Of the fields that the rate advances.
local function find_advanced(scope, rate)
  local advanced
  local function body(_, c) advanced = kernel.new_values({ fn = rate, vocabulary = scope.vocabulary }, c) end
  Trace.record({ name = "rate", label = "the rate", vocabulary = scope.vocabulary, body = body, form = {} }, scope)
  return check.names(advanced)
end

-- What a stage's kernel calls its fields and numbers, by update, term and advanced field.
local TERM, WEIGHT, RATE, RESULT = "rk_term_%d_%d_%d", "rk_weight_%d_%d", "rk_rate_%d", "rk_result_%d_%d"

---A mean is taken by its differences, so rounded weights cannot make a constant drift.
---@param c neap.Cell
---@param update integer
---@param terms integer
---@param field integer
---@param rate neap.Value
---@return neap.Value
local function updated(c, update, terms, field, rate)
  local first, change = c[TERM:format(update, 1, field)], c[RATE:format(update)] * c.rk_dt * rate
  for term = 2, terms do
    change = change + c[WEIGHT:format(update, term)] * (c[TERM:format(update, term, field)] - first)
  end
  return first + change
end

---@param spec table
---@param names string[]
---@param shape integer[] The terms in each update.
---@return fun(c: neap.Cell): table
local function stage_function(spec, names, shape)
  local rate, correct, places = spec.rate, spec.correct, {}
  for field, name in ipairs(names) do
    places[name] = field
  end
  return function(c)
    local rates, new, results = rate(c), {}, {}
    for update, terms in ipairs(shape) do
      for field, name in ipairs(names) do
        results[RESULT:format(update, field)] = updated(c, update, terms, field, rates[name])
        new[name] = results[RESULT:format(1, field)]
      end
    end
    if not correct then return results end
    local correction = { fn = correct, vocabulary = { fields = places, params = {} } }
    local _, corrected = kernel.new_values(correction, c, new, c.rk_time * c.rk_dt)
    for name, value in pairs(corrected) do
      results[RESULT:format(1, places[name])] = value
    end
    return results
  end
end

---@param updates neap.StageUpdate[]
---@param time number
---@return table call A stage's fields and numbers, by the kernel's names for them.
---@return integer[] shape
function RungeKutta:call_for(updates, time)
  local call, shape = { rk_dt = self.dt, rk_time = time }, {}
  ---@cast call table<string, any>
  for u, update in ipairs(updates) do
    shape[u], call[RATE:format(u)] = #update.terms, update.rate
    for field, result in ipairs(self.slots[update.slot]) do
      call[RESULT:format(u, field)] = result
      for n, term in ipairs(update.terms) do
        call[TERM:format(u, n, field)], call[WEIGHT:format(u, n)] = self.slots[term.slot][field], term.weight
      end
    end
  end
  return call, shape
end

---@param scope neap.Scope
---@param names string[]
---@param count integer
---@return table<integer, neap.Field[]>
local function make_slots(scope, names, count)
  local slots = {}
  for slot = 0, count do
    slots[slot] = {}
    for n, name in ipairs(names) do
      local field = scope.fields[name]
      -- Its boundaries say which of a face field's last faces a kernel computes.
      slots[slot][n] = slot == 0 and field or field:like { name = name, boundaries = field.on_faces and field.sides }
      -- The check of rounding follows values from field to field, and sees no pass in an exchange.
      if slot > 0 then scope.grid.run.feeds[slots[slot][n]] = { field } end
    end
  end
  return slots
end

---@param checked any What the user gave as `check_rounding`.
---@param names string[]
---@param updates integer
---@return any The same, by a stage's names for its results.
local function checked_results(checked, names, updates)
  if type(checked) ~= "table" then return checked end
  check.list(checked, "check_rounding")
  local results = {}
  for _, name in ipairs(checked) do
    for update = 1, updates do
      table.insert(results, RESULT:format(update, check.find(names, check.choice(name, names, "field"))))
    end
  end
  return results
end

---@param spec table
---@return neap.RungeKutta
return function(spec)
  check.keys(spec, KEYS, "neap.runge_kutta")
  local scope = states.scope_of(spec.state) --[[@as neap.Scope]]
  check.that(scope, "state", "a state", spec.state)
  check.that(type(spec.rate) == "function", "rate", "a function of the cell", spec.rate)
  for _, key in ipairs { "correct", "after_stage" } do
    check.that(spec[key] == nil or type(spec[key]) == "function", key, "a function", spec[key])
  end
  check.that(type(spec.keep_stages or false) == "boolean", "keep_stages", "true or false", spec.keep_stages)
  local rows, times = tableau.read(spec.scheme or "ssp3")
  local stages, slots, held = plan(rows, spec.keep_stages)
  local names = find_advanced(scope, spec.rate)
  local self = setmetatable({
    slots = make_slots(scope, names, slots),
    passes = {},
    dt = parameter.standalone(0, scope.grid),
    after_stage = spec.after_stage or false,
    stages = spec.keep_stages and {} or false,
    start_time = false,
    start_slot = held[1].slot,
  }, META)
  self:discard_scratch()

  local kernels = {} -- Stages of one shape share a kernel.
  for stage, updates in ipairs(stages) do
    local call, shape = self:call_for(updates, times[stage])
    local key = table.concat(shape, " ")
    if not kernels[key] then
      local kind = values.kind(scope.grid, call, scope.vocabulary)
      kernels[key] = kind:kernel(spec.name or "stage", stage_function(spec, names, shape), {
        check_rounding = checked_results(spec.check_rounding, names, #shape),
      })
    end
    self.passes[stage] = { run = kernels[key]:bind(spec.state, call), slot = updates[1].slot, time = times[stage] }
  end
  for _, value in ipairs(self.stages and held or {}) do
    self.stages[value.stage] = {}
    for n, name in ipairs(names) do
      self.stages[value.stage][name] = self.slots[value.slot][n]
    end
  end
  return self
end
