-- Holds a result to one number.
local Series = require "neap.running.series"
local check = require "neap.check"
local count_edits = require "neap.language.state".count_edits
local errors = require "neap.errors"
local plot = require "neap.running.output.plot"

---The results of a run that ended in this step.
---@param watched neap.Watched
---@return table<string, any>
local function results_now(watched)
  local state, series = watched.model.state, Series.new(watched.model)
  series.names = watched.series.names
  for name, column in pairs(watched.series.columns) do
    series.columns[name] = table.move(column, 1, #column, 1, {})
  end
  if series.columns.step[#series.columns.step] ~= state.step then series:sample(state.step, state.t) end
  return series:results()
end

---@param spec neap.Reference
---@param watched neap.Watched
---@return neap.Judge
return function(spec, watched)
  local function pick(results)
    local found = results[check.choice(spec.field, check.names(results), "result")]
    check.that(type(found) == "number", spec.field, "a number", found)
    return found
  end
  local state, is_disturbed = watched.model.state, false
  local at_end = watched.ending:follow(function()
    local edits, results = count_edits(state), results_now(watched)
    is_disturbed = is_disturbed or count_edits(state) ~= edits
    return { pick(results) }
  end)
  return function(run)
    if is_disturbed then
      errors.refuse_at(
        errors.at_key(watched.model.place, "results"),
        "`results` writes to the state, and a `value` reference has called it before the end, which falls between two "
          .. "steps; let it write to a scratch field, or choose a dt that divides the end time"
      )
    end
    local found = watched.ending:is_missed() and at_end()[1] or pick(run.results)
    return math.abs(found - spec.value) / (spec.value == 0 and 1 or math.abs(spec.value)),
      function()
        local series = run.series[spec.field]
        local ours = series and plot.history(run.series.time, series) or { x = { run.time }, y = { found } }
        ours.label, ours.style = "Neap", series and "line" or "points"
        return {
          x = "time",
          y = spec.field,
          ours,
          { x = { 0, run.time }, y = { spec.value, spec.value }, label = "published", style = "guide" },
        }
      end
  end
end
