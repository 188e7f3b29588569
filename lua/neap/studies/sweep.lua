-- Runs a model with every combination of some options, and measures each run's error, order and cost.
local Stored = require "neap.studies.stored"
local check = require "neap.check"
local combinations = require "neap.studies.combinations"
local context = require "neap.language.context"
local convergence = require "neap.studies.convergence"
local csv = require "neap.running.output.csv"
local errors = require "neap.errors"
local Folder = require "neap.running.output.folder"
local fields_file = require "neap.running.output.fields_file"
local native = require "neap.native"
local reference = require "neap.running.reference"
local runs = require "neap.running.runs"
local settings = require "neap.running.settings"
local source = require "neap.running.source"
local sweep_plots = require "neap.studies.sweep_plots"

---@class neap.SweepRow
---@field options table<string, any>
---@field status string "ok", or "failed: " and why.
---@field seconds number
---@field error? number
---@field order? number
---@field results table<string, any>
---@field series? table<string, number[]>
---@field cells? integer[]
---@field steps? integer
---@field time? number At which it ended.
---@field is_missed? boolean That is beside the time that was asked for.
---@field dt? number If that is fixed.
---@field field? string What its error is in.
---@field quantity? string What its error is, against a reference.
---@field stored? neap.Stored If it has no reference.
---@field image? neap.Curve
---@field line? { curve: neap.Curve, axis: string, name: string }

---@class neap.Sweep
---@field names string[] Of the options.
---@field varied string[] Those with several values.
---@field resolution? string The one that refines the runs.
---@field against? "reference"|"finest"
---@field field? string The one that was asked for, or in which runs are compared with the finest.
---@field is_missed? boolean Some run was brought to the asked time by interpolation.
---@field is_still? boolean No field changes.
---@field are_means? boolean Its values were taken as means over cells.
---@field is_estimate? boolean The errors include that of the finest run, by Richardson's extrapolation.
---@field lacks_order? boolean Some do not, for want of an order.
---@field is_unrefined? boolean No option refines the runs, so none is known to be the best.
---@field times_differ? boolean
---@field sizes_differ? boolean
---@field folder? string
---@field [integer] neap.SweepRow
local Sweep = {}
Sweep.__index = check.all_public(Sweep, "sweep:")

local FIXED_COLUMNS = { "error", "order", "seconds", "status", "measured", "end_time" }

---The names of the columns, and a row of plain values for each run.
---@return string[]
---@return table[]
function Sweep:flattened()
  local names, rows, results = { table.unpack(self.names) }, {}, {}
  table.move(FIXED_COLUMNS, 1, #FIXED_COLUMNS, #names + 1, names)
  for n, row in ipairs(self) do
    rows[n] = { error = row.error, order = row.order, seconds = row.seconds, status = row.status }
    check.merge(rows[n], { measured = row.field, end_time = row.time }, row.options)
    for name, value in pairs(row.results) do
      local column = check.find(names, name) and "result_" .. name or name
      if type(value) ~= "table" and name ~= "error" then
        rows[n][column], results[column] = value, true
      end
    end
  end
  for name in pairs(results) do
    table.insert(names, name)
  end
  return names, rows
end

---What the errors are, in words.
---@return string
function Sweep:measure_text()
  local quantities = {}
  for _, row in ipairs(self) do
    quantities[#quantities + 1] = not check.find(quantities, row.quantity) and row.quantity or nil
  end
  if self.against == "reference" then
    return ("the %s, against the model's reference"):format(table.concat(quantities, " or the "))
  end
  local text = "the relative L2 difference in %s from the finest run%s"
  local more = self.is_estimate and " of the most accurate scheme, with that run's estimated error"
    or self.resolution and " of the most accurate scheme"
  return text:format(self.field or "the fields", more or "")
end

---Prepares to give a row its error at the asked end time, or else the fields from which that will come.
---@param row neap.SweepRow
---@param watched neap.Watched
---@param field? string
---@param files { final: string, prefix: string }
---@return fun(run: neap.Result) measure It may step on past the end.
local function watch(row, watched, field, files)
  local model, ending, list = watched.model, watched.ending, {}
  for _, spec in ipairs(reference.of(model, ending.clock.run.settings)) do
    list[#list + 1] = (field or spec.field) == spec.field and spec or nil
  end
  local judge = reference.watch(list, { model = model, series = watched.series, ending = ending, is_swept = true })
  local store = not list[1] and Stored.watch(watched, files.prefix, files.final)
  return function(run)
    row.is_missed = ending:is_missed()
    row.dt = ending.clock.is_fixed and ending.clock.wanted or nil
    local own, worst = run.results.error, reference.worst(run.comparisons)
    if not field and type(own) == "number" and not (worst and worst.error == own) then
      row.error, row.field, row.quantity, row.is_missed = own, "error", "result `error`", false
    elseif store then
      row.stored = store()
    else
      worst = reference.worst(judge(run))
      if ending:is_missed() and ending:pass() then worst = reference.worst(judge(run)) end
      ---@cast worst neap.Comparison
      row.error, row.field, row.quantity = worst.error, worst.field, worst.quantity
    end
  end
end

---@param script neap.Source
---@param combination neap.Combination
---@param field? string
---@param files { final: string, prefix: string }
---@return neap.SweepRow
local function run_one(script, combination, field, files)
  local row, started = { options = combination.shown, results = {}, status = "ok" }, native.seconds()
  local ran, problem = errors.try(function()
    local measure
    local function on_start(watched) measure = watch(row, watched, field, files) end
    local run <close> = runs.execute(script, combination.options, combination.settings, nil, on_start)
    ---@cast run neap.Result
    local _ <close> = run.run:enter()
    row.results, row.series, row.cells, row.steps, row.time, row.seconds =
      run.results, run.series, run.cells, run.steps, run.time, run.step_seconds
    fields_file.write_state(run.model, files.final)
    sweep_plots.keep(row, run)
    measure(run)
  end)
  if ran then return row end
  if problem.status > 128 then error(problem) end
  local status = "failed: " .. tostring(problem)
  return { options = row.options, results = {}, seconds = native.seconds() - started, status = status }
end

---@param wanted any A model, as neap.run takes it.
---@param lists { name: string, values: any[] }[]
---@param given table The settings.
---@param outer? neap.Settings
---@param on_row? fun(sweep: neap.Sweep, count: integer)
---@return neap.Sweep
local function run_all(wanted, lists, given, outer, on_row)
  if native.ranks > 1 then errors.refuse "a sweep runs on one rank; over several, call neap.run in a loop" end
  check.that(type(given) == "table", "a run's settings", "a table", given)
  local field, others = given.field, check.merge({}, given)
  others.field = nil
  local script, how = source.find(wanted, "models", "model"), settings.resolve(others, outer)
  local planned = combinations(script, lists, how, field)
  local self = setmetatable({ names = {}, varied = {}, field = field }, Sweep)
  for n, list in ipairs(lists) do
    self.names[n], self.varied[#self.varied + 1] = list.name, list.values[2] ~= nil and list.name or nil
  end
  local folder <close> = how.out
      and Folder.open { path = how.out, name = script.name .. "-compare", force = how.force, manifest = "compare.json" }
    or nil
  local scratch = native.temporary_folder()
  local _ <close> = setmetatable({}, { __close = function() native.remove_tree(scratch) end })

  local function save()
    if folder then folder:write("compare.csv", csv.format_rows(self:flattened())) end
  end
  for n, combination in ipairs(planned) do
    local name = ("run-%03d.nc"):format(n)
    local files = { final = folder and folder:place(name) or scratch .. "/" .. name, prefix = scratch .. "/" .. n }
    self[n] = run_one(script, combination, field, files)
    self.is_missed = self.is_missed or self[n].is_missed
    save()
    if on_row then on_row(self, #planned) end
  end
  convergence.measure(self)
  save()
  if folder then
    sweep_plots.write(self, folder)
    folder:commit {
      version = native.version,
      model = script.name,
      error = self.against,
      measure = self:measure_text(),
      rows = select(2, self:flattened()),
    }
    self.folder = folder.path
  end
  return self
end

---Comes before any run that a script starts.
---@param given any The options.
---@return neap.Context? outer The script's own.
local function begin_inner_run(given)
  check.that(given == nil or type(given) == "table", "a run's options", "a table", given)
  local outer = context.active()
  if outer and outer.only_options then errors.refuse "this script has no options to list" end
  if outer then outer.inner_runs = outer.inner_runs + 1 end
  collectgarbage() -- Lua does not see the fields that earlier results hold.
  return outer
end

---An option that is a list is swept.
---@param wanted any
---@param given? table<string, any>
---@param how? table
---@param on_start? fun(watched: neap.Watched) For a single run.
---@return neap.Result|neap.Sweep|nil
local function run_or_sweep(wanted, given, how, on_start)
  local outer, lists, is_sweep = begin_inner_run(given), {}, false
  for name, value in pairs(given or {}) do
    check.that(type(value) ~= "table" or value[1] ~= nil, name, "a value, or a list of values", value)
    table.insert(lists, { name = name, values = type(value) == "table" and value or { value } })
    is_sweep = is_sweep or type(value) == "table"
  end
  if is_sweep then return run_all(wanted, lists, how or {}, outer and outer.settings) end
  return runs.execute(wanted, given or {}, settings.resolve(how or {}, outer and outer.settings), nil, on_start)
end

return { run_all = run_all, run_or_sweep = run_or_sweep, begin_inner_run = begin_inner_run }
