-- What a host can ask: to run one model to its end, or to open it and step it, and to read and write what it holds.
local Loop = require "neap.running.loop"
local Series = require "neap.running.series"
local arrays = require "neap.running.arrays"
local build = require "neap.running.build"
local check = require "neap.check"
local errors = require "neap.errors"
local fields_file = require "neap.running.output.fields_file"
local gradient = require "neap.studies.gradient"
local identity = require "neap.running.checkpoint.identity"
local misfit = require "neap.hosted.misfit"
local native = require "neap.native"
local result_tables = require "neap.running.output.result_tables"
local runs = require "neap.running.runs"
local settings = require "neap.running.settings"
local states = require "neap.language.state"

---@class neap.Session
---@field context neap.Context
---@field model neap.Model
---@field ask fun(self: neap.Session): table Gives the host's answer, once it has read what it wants.
---@field series { names: string[], columns: table<string, number[]> }
---@field loop neap.Loop Of a model that has been opened.
---@field is_chosen? boolean The next step's length has been, and nothing was written since.
---@field failure? neap.Error What stopped a step half done.
---@field spares table<neap.Field, neap.Field> For the old values of fields that are written.
---@field result? neap.Result
---@field slopes? table<string, neap.Field> Of a gradient.
local Session = {}
Session.__index = Session

---@param ask function
---@return neap.Session
function Session.new(ask) return setmetatable({ ask = ask, spares = {} }, Session) end

---@param value any
---@return any
local function start_value(value) return type(value) == "table" and value.address and arrays.new(value) or value end

---@param request table
---@return table
local function settings_of(request)
  local how = request.settings
  for name, value in pairs(how.start) do
    how.start[name] = start_value(value)
  end
  how.start = next(how.start) and how.start or nil
  return how
end

---@param result neap.Result
---@return table outcome
function Session:take(result)
  local names = { "step", "time" }
  for _, name in ipairs(check.names(result.series)) do
    if name ~= "step" and name ~= "time" then table.insert(names, name) end
  end
  self.result, self.context, self.model = result, result.run, result.model
  self.series = { names = names, columns = result.series }
  return { folder = result.folder, step_seconds = result.step_seconds }
end

---@return table
function Session:status()
  local run = self.context
  local options = identity.command(run).options
  return { name = run.name, steps = run.step, time = run.t, options = options, notes = self.model.notes or {} }
end

---@param request { model: string, options: table, settings: table }
---@return { folder: string?, step_seconds: number }? outcome Nil for a study.
function Session:run(request)
  local result = runs.execute(request.model, request.options, settings.resolve(settings_of(request)))
  return result and self:take(result)
end

---@param result neap.Result
---@return number
function Session:ask_for_number(result)
  self:take(result)
  local answer, results = self:ask(), {}
  if not answer.value then errors.stop(130, "the host gave no number to differentiate") end
  for name, value in pairs(self:results()) do
    results[name] = type(value) == "table" and value.columns or value
  end
  return misfit.from_answer(answer, result.series, results, result.state)
end

---@param request { model: string, options: table, settings: table, asks: boolean }
---@return table outcome With, in the order of `wrt`, each parameter's derivative or the names of a field's components.
function Session:gradient(request)
  local how = settings_of(request)
  how.of = request.asks and function(result) return self:ask_for_number(result) end or how.of
  local result = gradient.run(request.model, request.options, how)
  local outcome = self:take(result)
  outcome.value, outcome.taylor, outcome.gradient, self.slopes = result.value, result.taylor, {}, {}
  for n, name in ipairs(how.wrt) do
    local slope = result.gradient[name]
    outcome.gradient[n] = slope
    if type(slope) ~= "number" then
      self.slopes[name], outcome.gradient[n] = slope, {}
      for component in ipairs(slope.handles) do
        outcome.gradient[n][component] = slope:component_name(component, name)
      end
    end
  end
  return outcome
end

---@param request { model: string, options: table, settings: table }
function Session:open(request)
  local run, model = build.prepare(request.model, request.options, settings.resolve(settings_of(request)))
  if not model then return errors.refuse("%s is a study, and has no model to step", run.name) end
  local _ <close> = run:enter()
  self.context, self.model, self.loop = run, model, Loop.new(run, model, Series.new(model))
  self.series = self.loop.series
  run.runtime:flush()
end

---The first step is chosen as late as may be, so that it sees what the host has written.
function Session:begin()
  if self.series.columns.step[1] then return end
  self.loop:start()
  self.is_chosen = true
end

---@param stop neap.Stop
function Session:step_to(stop)
  local loop = self.loop
  loop.clock.stop = stop
  self:begin()
  if loop.clock:is_at_end() then return end
  if not self.is_chosen then loop.clock:choose() end
  self.is_chosen = false
  loop:take_steps(false)
end

---With neither a count nor a time, the model's own rule ends it.
---@param request { steps: integer?, time: number? }
function Session:step(request)
  local run, failure = self.context, self.failure
  if failure then errors.stop(failure.status, "the simulation cannot go on after this: " .. failure.message) end
  local how = settings.resolve { steps = request.steps, time = request.time }
  if how.time and how.time < run.t and how.time < run.t - self.loop.clock:tolerance(run.t) then
    errors.refuse("the simulation is at t = %.9g already, past %.9g", run.t, how.time)
  end
  local _ <close> = run:enter()
  local stop = (how.steps or how.time) and { steps = how.steps and run.step + how.steps, time = how.time }
  local is_done, problem = errors.try(self.step_to, self, stop or self.model.stop)
  if is_done then return end
  if problem.status > 128 then
    self.is_chosen = true
  else
    self.failure, run.watcher = runs.with_remedy(problem, self.model), nil
  end
  error(problem)
end

---The variables that a file would hold, in the order in which `read` numbers them.
---@param request { only: string?, of_gradient: boolean? }
---@return table
function Session:variables(request)
  local _ <close> = self.context:enter()
  if request.of_gradient then return fields_file.contents(self.model.state.grid, self.slopes or {}, {}) end
  local contents, by_name = fields_file.contents_of(self.model), {}
  if not request.only then return contents end
  for _, variable in ipairs(contents) do
    by_name[variable.name] = variable
  end
  local variable = by_name[check.choice(request.only, check.names(by_name), "variable")]
  return { variable, crs = contents.crs, source = contents.source }
end

---@param request { only: string?, of_gradient: boolean? }
---@return table
function Session:describe(request)
  local contents, described = self:variables(request), {}
  for n, variable in ipairs(contents) do
    described[n] = {
      name = variable.name,
      axes = { table.unpack(variable) },
      units = variable.units,
      unit = variable.unit,
      precision = variable.precision,
      is_masked = variable.mask ~= nil,
    }
  end
  return { variables = described, crs = contents.crs, source = contents.source, status = self:status() }
end

---@param request { only: string?, of_gradient: boolean?, into: { values: integer, mask: integer? }[] }
function Session:read(request)
  local runtime = self.context.runtime
  for n, variable in ipairs(self:variables(request)) do
    local into, counts = request.into[n], fields_file.counts(variable)
    native.read_array(runtime, variable.component, counts, into.values)
    if into.mask then native.read_array(runtime, variable.mask, counts, into.mask) end
  end
end

---@param model neap.Model
---@param name string Of a field or a component.
---@param value any
---@return neap.Field
---@return function write
local function writer(model, name, value)
  local fields = model.state._scope.fields
  local components = states.components(fields)
  if model.flow and name == model.mask then arrays.refuse_kept(name) end
  if not (arrays.is(value) or type(value) == "number" and components[name] and not fields[name]) then
    local field = fields[check.choice(name, check.names(fields), "field")]
    return field, function() field:set(value) end
  end
  if fields[name] and not components[name] then arrays.refuse_whole(name, fields[name]) end
  local field, component, whole = table.unpack(components[check.choice(name, check.names(components), "field")])
  return field, function() arrays.write(field, component, whole, value, fields[model.mask]) end
end

---The model's `on_write` may refuse the new values once it has seen them, so the old ones are kept until then.
---@param request { name: string, value: any }
function Session:write(request)
  local _ <close> = self.context:enter()
  local on_write, field, write = self.model.on_write, writer(self.model, request.name, start_value(request.value))
  if on_write and field:has_values() then
    self.spares[field] = self.spares[field] or field:like { boundaries = false }
    local spare = self.spares[field]
    spare:set(field)
    local is_taken, problem = errors.try(on_write, write)
    if not is_taken then field:set(spare) end
    spare:discard()
    if not is_taken then error(problem) end
  else
    (on_write or write)(write)
  end
  self.is_chosen = false
  self.context.runtime:flush()
end

---@return table<string, number>
function Session:parameters()
  local values = {}
  for name, parameter in pairs(self.model.state._scope.params) do
    values[name] = parameter:get()
  end
  return values
end

---@param request { name: string, value: number }
function Session:set_parameter(request)
  local parameters = self.model.state._scope.params
  check.that(check.is_finite(request.value), request.name, "a finite number", request.value)
  parameters[check.choice(request.name, check.names(parameters), "parameter")]:set(request.value)
  self.is_chosen = false
end

---@return { names: string[], columns: table<string, number[]> }
function Session:get_series()
  local _ <close> = self.context:enter()
  self:begin()
  return { names = self.series.names, columns = self.series.columns }
end

---@return table<string, any> results With names and columns for each that is a table.
function Session:results()
  local _ <close> = self.context:enter()
  self:begin()
  local results = {}
  for name, value in pairs(self.result and self.result.results or self.loop.series:results()) do
    results[name] = value
    if type(value) ~= "number" and type(value) ~= "string" and type(value) ~= "boolean" then
      local names, columns = result_tables.lay_out(self.model, name, value)
      results[name] = { names = names, columns = columns }
    end
  end
  return results
end

return Session
