-- A table of values in time, as a function of the time or of the cell. docs/time-series.md describes it.
local Curve = require "neap.numerics.time_series.curve"
local Follower = require "neap.numerics.time_series.follower"
local cell = require "neap.language.cell"
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local read_file = require "neap.numerics.time_series.file"
local rows = require "neap.numerics.time_series.rows"
local symbol = require "neap.language.symbol"
local units = require "neap.numerics.units"

local time_series = {}

local KEYS = check.words "between beyond column unit measures time_unit start amounts dates decimal"

---A series is a plain function, so that it serves wherever one does. This holds no state, only what each was made of.
---@type table<function, { curves: neap.TimeCurve[], unit?: string }>
local MADE_OF = setmetatable({}, { __mode = "k" })

---@param curves neap.TimeCurve[]
---@param value_of fun(curve: neap.TimeCurve): neap.Value
---@return neap.Value
local function each(curves, value_of)
  if not curves[2] then return (value_of(curves[1])) end
  return symbol.vector(#curves, function(n) return (value_of(curves[n])) end)
end

---A fixed step may end a little after the last row, and a rule for dt may look past the end of the run.
---@param curve neap.TimeCurve
---@param t any
local function check_time(curve, t)
  if symbol.is_symbol(t) then errors.refuse "in a kernel, a time series takes the cell or c.t, and no other time" end
  check.that(check.is_finite(t), "a time series' argument", "a time or the cell", t)
  local first, last, run = curve.times[1], curve.times[#curve.times], context.active()
  local latest = math.max(last, run and (run.is_choosing_dt and t or run.step_to or run.t) or last)
  if curve.is_endless or t >= math.min(first, 0) and t <= latest + 1e-9 * (last - first) then return end
  errors.refuse("%s runs from t = %.9g to %.9g, and has no value at %.9g", curve.label, first, last, t)
end

---@param value any
---@return neap.Trace? Nil unless it is a kernel's cell or its time.
local function trace_of(value)
  if check.show(value) == "a cell" then return cell.trace_of(value) end
  local trace = symbol.is_symbol(value) and context.current().tracing
  return trace and rawequal(value.builder, trace.builder) and value.id == trace:param "clock t".id and trace or nil
end

---@param curves neap.TimeCurve[]
---@return fun(at: number|neap.Cell): neap.Value
local function as_function(curves)
  return function(at)
    local trace = trace_of(at)
    if trace then return each(curves, function(curve) return Follower.of(trace.grid.run, curve):value(trace) end) end
    if type(at) == "table" and not symbol.is_symbol(at) then at = at.t end -- A state, or a stand-in for the cell.
    check_time(curves[1], at)
    local t = at --[[@as number]]
    return each(curves, function(curve) return (curve:on(curve:piece(t), t)) end)
  end
end

---@param options table
local function check_options(options)
  check.keys(options, KEYS, "neap.time_series")
  local beyond = options.beyond
  check.that(beyond == nil or beyond == "hold" or check.is_finite(beyond), "beyond", 'a number or "hold"', beyond)
  for key, choices in pairs {
    between = options.amounts and { "steps" } or { "linear", "steps" },
    amounts = { "preceding", "following", "cumulative" },
    dates = { "dmy", "mdy" },
  } do
    if options[key] ~= nil then check.choice(options[key], choices, ("value of `%s`:"):format(key)) end
  end
end

---@param from neap.SeriesRows
---@param times number[]
---@param column neap.SeriesColumn
---@param options table
---@return neap.TimeCurve
---@return string? unit
local function new_curve(from, times, column, options)
  local values, unit = rows.values(from, column, options)
  local beyond, in_steps = options.beyond, options.between == "steps" or options.amounts ~= nil
  if check.is_finite(beyond) and unit then beyond = beyond * unit.size end
  if options.amounts then
    times, values = rows.rates(from, times, values, options.amounts)
    unit = unit and units.read(unit.si .. "/s")
  end
  if unit and options.measures and unit.si ~= options.measures and unit.si ~= "1" then
    errors.refuse("%s: '%s' cannot be converted from %s to %s", from.label, column.name, unit.si, options.measures)
  end
  local last = values[#values]
  if times[1] > 0 and not beyond then
    local remedy = 'add a row, or give `start`, or beyond = 0 or "hold"'
    errors.refuse("%s begins at t = %.9g, after the run does; %s", from.label, times[1], remedy)
  elseif in_steps and check.is_finite(beyond) and last ~= beyond and last ~= values[#values - 1] then
    errors.refuse("%s: this last value would hold for no time; add a row at which it ends", from.row_name(#times))
  end
  return Curve.new(times, values, { in_steps = in_steps, beyond = beyond, label = from.label }), unit and unit.si
end

---@param source string|any[][] A file's path, or rows.
---@param options? table
---@return fun(at: number|neap.Cell): neap.Value
function time_series.new(source, options)
  check_options(options or {})
  options = setmetatable({}, { __index = options })
  local from = type(source) == "string" and read_file(source, options) or rows.of_list(source)
  options.amounts = options.amounts or options.measures and rows.kind_of_amounts(from, options)
  local times, made, run = rows.times(from, options), { curves = {} }, context.active()
  if run and run.tracing then errors.refuse "make a time series once, outside any function of the cell" end
  for n, column in ipairs(from.columns) do
    made.curves[n], made.unit = new_curve(from, times, column, options)
    if run and not run.is_built then Follower.of(run, made.curves[n]) end
  end
  local series = as_function(made.curves)
  MADE_OF[series] = made
  return series
end

---The exact integral between two times or, given the cell, over the step.
---@param series function
---@param from number|neap.Cell
---@param to? number
---@return neap.Value
function time_series.integral(series, from, to)
  check.that(MADE_OF[series], "the first argument of neap.integral", "a time series", series)
  local curves, trace = MADE_OF[series].curves, trace_of(from)
  if trace then
    check.count("neap.integral over a step", 2, series, from, to)
    return each(curves, function(curve) return Follower.of(trace.grid.run, curve):integral(trace) end)
  end
  check_time(curves[1], from)
  check_time(curves[1], to)
  return each(curves, function(curve) return curve:integral(from --[[@as number]], to --[[@as number]]) end)
end

---@param value any
---@return { name: string, unit: string?, first: number, last: number, least: number, greatest: number }? Nil unless it
---is a time series.
function time_series.describe(value)
  local made = MADE_OF[value]
  if not made then return nil end
  local times = made.curves[1].times
  local about = { name = made.curves[1].label, unit = made.unit, first = times[1], last = times[#times] }
  about.least, about.greatest = math.huge, -math.huge
  for _, curve in ipairs(made.curves) do
    for _, number in ipairs(curve.values) do
      about.least, about.greatest = math.min(about.least, number), math.max(about.greatest, number)
    end
  end
  return about
end

return time_series
