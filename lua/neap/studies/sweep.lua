-- Runs a model with every combination of some options, and measures each run's error, order and cost.
local check = require "neap.check"
local combinations = require "neap.studies.combinations"
local context = require "neap.language.context"
local convergence = require "neap.studies.convergence"
local csv = require "neap.running.output.csv"
local errors = require "neap.errors"
local Folder = require "neap.running.output.folder"
local fields_file = require "neap.running.output.fields_file"
local native = require "neap.native"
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
---@field file? string Its final fields.
---@field layout? table What is in that file.
---@field image? neap.Curve
---@field line? { curve: neap.Curve, axis: string, name: string }

---@class neap.Sweep
---@field names string[] Of the options.
---@field varied string[] Those with several values.
---@field resolution? string The one that refines the runs.
---@field against? "reference"|"finest"
---@field folder? string
---@field [integer] neap.SweepRow
local Sweep = {}
Sweep.__index = Sweep

local FIXED_COLUMNS = { "error", "order", "seconds", "status" }

---The names of the columns, and a row of plain values for each run.
---@return string[]
---@return table[]
function Sweep:flattened()
  local names, rows, results = { table.unpack(self.names) }, {}, {}
  table.move(FIXED_COLUMNS, 1, #FIXED_COLUMNS, #names + 1, names)
  for n, row in ipairs(self) do
    rows[n] = { error = row.error, order = row.order, seconds = row.seconds, status = row.status }
    for name, value in pairs(row.options) do
      rows[n][name] = value
    end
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

---@param script neap.Source
---@param combination neap.Combination
---@param file string
---@return neap.SweepRow
local function run_one(script, combination, file)
  local row, started = { options = combination.shown, results = {}, status = "ok" }, native.seconds()
  local ran, problem = xpcall(function()
    local run <close> = runs.execute(script, combination.options, combination.settings) --[[@as neap.Result]]
    local _ <close> = run.run:enter()
    row.results, row.series, row.cells, row.steps, row.seconds =
      run.results, run.series, run.cells, run.steps, run.step_seconds
    row.error = type(run.results.error) == "number" and run.results.error or nil
    row.file, row.layout = file, convergence.layout(run.model)
    fields_file.write_state(run.model.state, file)
    sweep_plots.keep(row, run)
  end, errors.catch)
  if ran then return row end
  return {
    options = row.options,
    results = {},
    seconds = native.seconds() - started,
    status = "failed: " .. tostring(problem),
  }
end

---@param wanted any A model, as neap.run takes it.
---@param lists { name: string, values: any[] }[]
---@param given table The settings.
---@param outer? neap.Settings
---@param on_row? fun(sweep: neap.Sweep, count: integer)
---@return neap.Sweep
local function run_all(wanted, lists, given, outer, on_row)
  if native.ranks > 1 then errors.refuse "a sweep runs on one rank; over several, call neap.run in a loop" end
  local script, how = source.find(wanted, "models", "model"), settings.resolve(given, outer)
  local planned = combinations(script, lists, how)
  local self = setmetatable({ names = {}, varied = {} }, Sweep)
  for n, list in ipairs(lists) do
    self.names[n], self.varied[#self.varied + 1] = list.name, list.values[2] ~= nil and list.name or nil
  end
  local folder <close> = how.out
      and Folder.open { path = how.out, name = script.name .. "-compare", force = how.force, manifest = "compare.json" }
    or nil
  local scratch = not folder and native.temporary_folder()
  local _ <close> = setmetatable({}, { __close = function() return scratch and native.remove_tree(scratch) end })

  local function save()
    if folder then folder:write("compare.csv", csv.format_rows(self:flattened())) end
  end
  for n, combination in ipairs(planned) do
    local name = ("run-%03d.nc"):format(n)
    self[n] = run_one(script, combination, folder and folder:place(name) or scratch .. "/" .. name)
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
      rows = select(2, self:flattened()),
    }
    self.folder = folder.path
  end
  return self
end

---neap.run, where an option that is a list is swept.
---@param wanted any
---@param given? table<string, any>
---@param how? table
---@return neap.Result|neap.Sweep|nil
local function from_script(wanted, given, how)
  check.that(given == nil or type(given) == "table", "a run's options", "a table", given)
  local outer, lists, is_sweep = context.active(), {}, false
  if outer and outer.only_options then errors.refuse "this script has no options to list" end
  if outer then outer.inner_runs = outer.inner_runs + 1 end
  for name, value in pairs(given or {}) do
    check.that(type(value) ~= "table" or value[1] ~= nil, name, "a value, or a list of values", value)
    table.insert(lists, { name = name, values = type(value) == "table" and value or { value } })
    is_sweep = is_sweep or type(value) == "table"
  end
  if is_sweep then return run_all(wanted, lists, how or {}, outer and outer.settings) end
  collectgarbage() -- Lua does not see the fields that earlier results hold.
  return runs.execute(wanted, given or {}, settings.resolve(how or {}, outer and outer.settings))
end

return { run_all = run_all, from_script = from_script }
