-- A model: a state, how to step it, when to stop, and what to report.
local carried = require "neap.language.sets.carried"
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local picture_specs = require "neap.language.picture_specs"
local state = require "neap.language.state"

local model = {}

---@class neap.Stop
---@field time? number
---@field steps? integer
---@field when? fun(state: neap.State): boolean

---@class neap.Limit
---@field value fun(state: neap.State): number
---@field at_most number
---@field name string
---@field remedy string
---@field state? neap.State What `value` is called on, if not the model's.
---@field every? integer Steps between tests.

---How files hold a field.
---@class neap.Output
---@field units? string
---@field masked? boolean It has no data in the cells of the model's mask.
---@field geotiff? boolean On a terrain it also gets a file of its own.
---@field no_data? number A value that this file leaves out.

---@class neap.Model
---@field state neap.State
---@field dt number|fun(state: neap.State): number
---@field start? fun(state: neap.State) Runs once, after --init and before the first step.
---@field step fun(t: number, dt: number)
---@field stop neap.Stop
---@field limits neap.Limit[]
---@field has_limits boolean It was given a list of them, if only an empty one.
---@field series? fun(state: neap.State): table
---@field series_every? integer
---@field results? fun(state: neap.State, series?: table): table
---@field pictures? table
---@field mask? string A field whose cells above zero are drawn grey.
---@field contour? neap.ContourSpec Drawn over every slice.
---@field distance? fun(into: neap.Field, region?: table) Writes the distance from the solids, negative within them.
---@field outputs? table<string, neap.Output> By field.
---@field particles? table<string, neap.State> Sets of points to save and draw, and to move if they are particles.
---@field fixed_step? boolean
---@field notes? string[]
---@field remedy? string
---@field reference? neap.Reference[]
---@field must_end? fun(state: neap.State): any
---@field on_drag? fun(state: neap.State, drag: { position: neap.Value, motion: neap.Value })
---@field on_write? fun(write: function) Python is about to write a field between steps, by this call.
---@field flow? neap.Flow
---@field place neap.Place?
local Model = { __name = "model", __neap = true }

local KEYS = check.words [[
  state dt start step stop limits series series_every results pictures mask fixed_step notes remedy reference on_drag
  outputs particles must_end on_write contour distance
]]

---@param value any
---@return boolean
function model.is(value) return getmetatable(value) == Model end

---@param stop any
local function check_stop(stop)
  check.keys(stop, { "time", "steps", "when" }, "stop")
  check.that(next(stop), "stop", "a table with `time`, `steps` or `when`", stop)
  check.that(
    stop.time == nil or check.is_finite(stop.time) and stop.time >= 0,
    "time",
    "a finite number from 0",
    stop.time
  )
  check.that(
    stop.steps == nil or check.integer(stop.steps) and stop.steps >= 0,
    "steps",
    "a whole number from 0",
    stop.steps
  )
  -- A reduction gives a number, and to Lua even 0 is true.
  local is_rule = check.is_callable(stop.when) and not (type(stop.when) == "table" and rawget(stop.when, "operation"))
  check.that(stop.when == nil or is_rule, "when", "a function that gives true or false", stop.when)
end

---@param limits any
local function check_limits(limits)
  check.that(type(limits) == "table" and not check.names(limits)[1], "limits", "a list of limits", limits)
  for _, limit in ipairs(limits) do
    check.keys(limit, { "name", "value", "at_most", "remedy", "state", "every" }, "a limit")
    check.that(check.is_callable(limit.value), "value", "a reduction or a function", limit.value)
    check.that(check.is_finite(limit.at_most), "at_most", "a number", limit.at_most)
    check.that(type(limit.name) == "string", "name", "a string", limit.name)
    check.that(type(limit.remedy) == "string", "remedy", "a string", limit.remedy)
    local scope, every = state.scope_of(limit.state), limit.every
    check.that(limit.state == nil or scope and scope.grid.run == context.current(), "state", "a state", limit.state)
    check.that(every == nil or check.integer(every) and every >= 1, "every", "a whole number from 1", every)
  end
end

---@param outputs any
---@param fields table<string, neap.Field>
local function check_outputs(outputs, fields)
  check.that(type(outputs) == "table", "outputs", "a table by field", outputs)
  for name, output in pairs(outputs) do
    local field = fields[check.choice(name, check.names(fields), "field")]
    check.keys(output, { "units", "masked", "geotiff", "no_data" }, ("the output '%s'"):format(name))
    check.that(type(output.units or "") == "string", "units", "a string", output.units)
    check.that(check.is_finite(output.no_data or 0), "no_data", "a number", output.no_data)
    if (output.masked or output.geotiff) and (field.shape ~= "scalar" or field.precision == "u8") then
      errors.refuse("only a scalar field can be masked or be a GeoTIFF, and '%s' is not one", name)
    end
  end
end

---@param spec table
---@return neap.Model
function model.new(spec)
  check.keys(spec, KEYS, "neap.model")
  local scope, run = state.scope_of(spec.state), context.current()
  check.that(scope and scope.grid.run == run, "state", "a state that was made in this model", spec.state)
  check.that(
    check.is_callable(spec.dt) or check.is_finite(spec.dt) and spec.dt > 0,
    "dt",
    "a positive number or a function",
    spec.dt
  )
  check.that(check.is_callable(spec.step), "step", "a function", spec.step)
  for _, key in ipairs { "start", "series", "results", "on_drag", "on_write", "must_end", "distance" } do
    check.that(spec[key] == nil or check.is_callable(spec[key]), key, "a function or a reduction", spec[key])
  end
  local every = spec.series_every
  check.that(every == nil or check.integer(every) and every >= 1, "series_every", "a whole number from 1", every)
  check.that(spec.notes == nil or type(spec.notes) == "table", "notes", "a list of strings", spec.notes)
  check.that(type(spec.fixed_step or false) == "boolean", "fixed_step", "true or false", spec.fixed_step)
  check.that(type(spec.remedy or "") == "string", "remedy", "a string", spec.remedy)
  if spec.mask then check.choice(spec.mask, check.names(spec.state._scope.fields), "field") end
  check.list(spec.notes or {}, "notes")
  for _, note in ipairs(spec.notes or {}) do
    check.that(type(note) == "string" or type(note) == "number", "notes", "a list of strings", note)
  end
  check_stop(spec.stop)
  check_outputs(spec.outputs or {}, spec.state._scope.fields)
  check_limits(spec.limits or {})
  picture_specs.check(spec.pictures or {}, spec.contour, spec.state._scope)

  local self = check.merge({ limits = {}, has_limits = spec.limits ~= nil, place = errors.caller() }, spec)
  carried.attach(self)
  return setmetatable(self, Model)
end

return model
