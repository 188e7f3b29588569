-- A model's diagnostics against step and time, and its results at the end.
local check = require "neap.check"
local errors = require "neap.errors"
local flatten = require "neap.running.output.result_tables".flatten

---@class neap.Series
---@field model neap.Model
---@field names string[] `step`, `time`, then the model's own, sorted.
---@field columns table<string, number[]>
---@field is_restored? boolean And not yet sampled. An earlier version's default series may have had fewer columns.
local Series = {}
Series.__index = Series

---@param model neap.Model
---@return neap.Series
function Series.new(model)
  return setmetatable({ model = model, names = { "step", "time" }, columns = { step = {}, time = {} } }, Series)
end

---@param count integer
---@return number[]
function Series.gaps(count)
  local column = {}
  for n = 1, count do
    column[n] = 0 / 0
  end
  return column
end

---@param step integer
---@param time number
function Series:sample(step, time)
  local model, is_first = self.model, #self.columns.step == 0
  local row = model.series and flatten(model, model.series(model.state), "series") or {}
  if row.step or row.time then
    errors.refuse_at(model.place, "the series has `step` and `time` already; use other names")
  end
  for _, name in ipairs((is_first or self.is_restored) and check.names(row) or {}) do
    if not self.columns[name] then
      table.insert(self.names, name)
      self.columns[name] = Series.gaps(#self.columns.step)
    end
  end
  row.step, row.time, self.is_restored = step, time, nil
  if table.concat(check.names(row), ",") ~= table.concat(check.names(self.columns), ",") then
    errors.refuse_at(model.place, "the series must give the same names every time, and they changed at step %d", step)
  end
  for name, value in next, row do
    table.insert(self.columns[name], value)
  end
end

---The model's results or, if it names none, the last row of its series.
---@return table<string, any>
function Series:results()
  local model, last = self.model, {}
  if type(model.results) == "function" then
    return flatten(model, model.results(model.state, self.columns), "results")
  end
  if model.results then return flatten(model, model.results(model.state), "results") end
  for n = 3, #self.names do
    last[self.names[n]] = self.columns[self.names[n]][#self.columns.step]
  end
  return last
end

return Series
