-- What a run is held against: an exact solution, a table from a paper, or one published value.
local check = require "neap.check"
local errors = require "neap.errors"
local grids = require "neap.language.grid"
local norms = require "neap.running.reference.norms"
local tables = require "neap.running.tables"

local reference = {}

---@class neap.Reference
---@field field string A field, a component, a column of the series, or a result.
---@field exact? fun(c: neap.Cell): neap.Value
---@field table? table<string, any[]>
---@field value? number
---@field column? string
---@field at? table<string, number>
---@field norm "max"|"l1"|"l2"

---@class neap.Comparison
---@field field string
---@field error number
---@field quantity string What the error is.
---@field panel fun(): neap.Panel

---What a reference sees of a run from its start.
---@class neap.Watched
---@field model neap.Model
---@field series neap.Series
---@field ending neap.Ending
---@field is_swept? boolean Its error will be set beside those of other runs, so it is wanted at their common time.

---Made before a run's first step, and called after its last.
---@alias neap.Judge fun(run: neap.Result): number, (fun(): neap.Panel)

local KEYS = { "field", "exact", "table", "value", "column", "at", "norm", "decimal" }
local FORMS = {
  exact = require "neap.running.reference.exact",
  table = require "neap.running.reference.tabulated",
  value = require "neap.running.reference.value",
}

---Checks one reference or a list of them, and reads their tables.
---@param given any
---@return neap.Reference[]
function reference.read(given)
  check.that(type(given) == "table", "reference", "a table such as { field = 'u', exact = fn }", given)
  local list = {}
  for n, spec in ipairs(given[1] and given or { given }) do
    check.keys(spec, KEYS, "a reference")
    check.that(type(spec.field) == "string", "field", "the name of what is compared", spec.field)
    local forms = (spec.exact and 1 or 0) + (spec.table and 1 or 0) + (spec.value and 1 or 0)
    if forms ~= 1 then errors.refuse "a reference needs one of `exact`, `table` and `value`" end
    check.that(spec.exact == nil or type(spec.exact) == "function", "exact", "a function of the cell", spec.exact)
    check.that(spec.value == nil or check.is_finite(spec.value), "value", "a number", spec.value)
    check.keys(spec.at or {}, grids.axis_names, "at")
    local norm = check.choice(spec.norm or spec.exact and "l2" or "max", check.names(norms.names), "norm")
    local read = spec.table and type(spec.table) ~= "table" and tables.read(spec.table, { decimal = spec.decimal })
    list[n] = check.merge({}, spec, { norm = norm, table = read or nil })
  end
  return list
end

---Those that hold for a run: none after another start, which has another solution.
---@param model neap.Model
---@param how neap.Settings
---@return neap.Reference[]
function reference.of(model, how)
  return (how.keeps_reference or not (how.init or how.start)) and model.reference or {}
end

---To be called before a run's first step.
---@param list neap.Reference[]
---@param watched neap.Watched
---@return fun(run: neap.Result): neap.Comparison[]
function reference.watch(list, watched)
  local judges = {}
  for n, spec in ipairs(list) do
    judges[n] = FORMS[spec.exact and "exact" or spec.table and "table" or "value"](spec, watched)
  end
  return function(run)
    local comparisons = {}
    for n, spec in ipairs(list) do
      local found, panel = judges[n](run)
      local quantity = ("%s in %s"):format(spec.value and "relative error" or norms.names[spec.norm], spec.field)
      comparisons[n] = { field = spec.field, error = found, panel = panel, quantity = quantity }
    end
    return comparisons
  end
end

---@param comparisons neap.Comparison[]
---@return neap.Comparison?
function reference.worst(comparisons)
  local worst
  for _, comparison in ipairs(comparisons) do
    worst = worst and worst.error >= comparison.error and worst or comparison
  end
  return worst
end

return reference
