-- What a validation case is given: ways to hold a figure to a limit, and to plot it.
local Pictures = require "neap.running.output.pictures"
local check = require "neap.check"
local errors = require "neap.errors"
local plot = require "neap.running.output.plot"
local references = require "neap.running.reference"
local source = require "neap.running.source"
local sweeps = require "neap.studies.sweep"
local tables = require "neap.running.tables"

---@class neap.Check
---@field case? string
---@field quantity string
---@field value? number
---@field reference? number
---@field allowed? string The limit, without the reference.
---@field limit string
---@field passed boolean

---@alias neap.CheckLimit { below?: number, near?: number, within?: number }

---@class neap.Case
---@field name string
---@field folder neap.Folder
---@field full boolean The slow checks are wanted too.
---@field is_named boolean The command asked for this case, and not for all.
---@field command string It repeats the case.
---@field on_check fun(row: neap.Check)
---@field about { title?: string, equation?: string, citation?: string }
---@field checks neap.Check[]
---@field limits table<neap.Check, neap.CheckLimit>
---@field plots table<string, string> As SVG, by name.
---@field pictures table<string, string> As PNG, by name.
---@field lacks_plots? boolean gnuplot was not found.
local Case = {}
Case.__index = check.all_public(Case, "case:")

local ABOUT = { "title", "equation", "citation" }
local PICTURE_PIXELS = 900

---@param spec table
---@return neap.Case
function Case.new(spec)
  spec.about, spec.checks, spec.limits, spec.plots, spec.pictures = {}, {}, {}, {}, {}
  return setmetatable(spec, Case)
end

---@param about table
function Case:describe(about)
  check.keys(about, ABOUT, "case:describe")
  self.about = about
end

---@param row neap.Check
function Case:record(row)
  row.case = self.name
  table.insert(self.checks, row)
  self.on_check(row)
end

---@param quantity string
---@param value number
---@param limit neap.CheckLimit
function Case:check(quantity, value, limit)
  check.keys(limit, { "below", "near", "within" }, "a limit")
  check.that(type(quantity) == "string", "a check's name", "a string", quantity)
  check.that(type(value) == "number", "a checked value", "a number", value)
  check.that(
    limit.below and not (limit.near or limit.within) or not limit.below and limit.near and limit.within,
    "a limit",
    "{ below = ... } or { near = ..., within = ... }",
    limit
  )
  self:record {
    quantity = quantity,
    value = value,
    reference = limit.near,
    allowed = limit.below and ("under %.10g"):format(limit.below) or ("within %.3g"):format(limit.within),
    limit = limit.below and ("< %.10g"):format(limit.below) or ("%.10g +- %.3g"):format(limit.near, limit.within),
    passed = limit.below and value < limit.below or not limit.below and math.abs(value - limit.near) <= limit.within,
  }
  self.limits[self.checks[#self.checks]] = { below = limit.below, near = limit.near, within = limit.within }
end

---The columns of a table, shipped or the user's.
---@param name string
---@return table<string, any[]>
function Case:reference(name) return tables.read(name) end -- luacheck: ignore self

---Writes a plot as PNG and SVG, with its numbers and its script.
---@param name string
---@param ... neap.Panel
function Case:plot(name, ...)
  check.name(name, "plot")
  while self.folder.files[name .. ".csv"] or name == "validation" or name == "figures" do
    name = name .. "_" -- Another case has this name.
  end
  self.plots[name] = plot.write(self.folder, name, { ... })
  self.lacks_plots = not self.plots[name]
end

---Writes one of a run's pictures as PNG.
---@param name string
---@param run neap.Result
---@param picture string Its name in the model.
function Case:picture(name, run, picture)
  check.name(name, "picture")
  check.that(type(run) == "table" and run.model, "the run", "a result of neap.run", run)
  local _ <close> = run.run:enter()
  local pictures, by_name = Pictures.new(run.model), {}
  for _, each in ipairs(pictures.list) do
    by_name[each.name] = each
  end
  self.pictures[name] = pictures:still(by_name[check.choice(picture, check.names(by_name), "picture")], PICTURE_PIXELS)
  self.folder:write(name .. ".png", self.pictures[name])
end

---The settings for a run whose full size takes minutes. It keeps a folder, so that it can be stopped and go on.
---@param minutes number On one core.
---@param settings table
---@return table? settings Nil if the run is not wanted, as the command did not name this case.
function Case:long_run(minutes, settings)
  check.positive(minutes, "the minutes")
  check.that(type(settings) == "table", "the settings", "a table", settings)
  if not self.full then return settings end
  if not self.is_named then
    errors.note("%s takes about %g minutes of one core, so it runs only by name: %s", self.name, minutes, self.command)
    return nil
  end
  settings.out, settings.resume = "runs/long-" .. self.name, true
  errors.note("%s takes about %g minutes of one core. Its run is kept in %s", self.name, minutes, settings.out)
  return settings
end

---Checks the order of convergence between the two finest grids, and gives a panel that shows it.
---@param spec { label: string, sizes: integer[], errors: number[], order: number, within: number }
---@return neap.Panel
function Case:convergence(spec)
  check.keys(spec, { "label", "sizes", "errors", "order", "within" }, "case:convergence")
  local sizes, errs, last = spec.sizes, spec.errors, #spec.sizes
  local order = math.log(errs[last - 1] / errs[last]) / math.log(sizes[last] / sizes[last - 1])
  self:check(spec.label .. ": order", order, { near = spec.order, within = spec.within })
  local guide = {}
  for n, size in ipairs(sizes) do
    guide[n] = 0.7 * errs[last] * (sizes[last] / size) ^ spec.order
  end
  return {
    title = spec.label,
    x = "cells along a side",
    y = "error",
    log = "xy",
    { x = sizes, y = errs, label = ("Neap, order %.2f"):format(order), style = "both" },
    { x = sizes, y = guide, label = ("order %g"):format(spec.order), style = "guide" },
  }
end

---neap.case: a whole case from a model, a reference and a limit.
---@param spec table
---@return fun(case: neap.Case)
function Case.from_spec(spec)
  check.keys(spec, { "model", "options", "settings", "reference", "limit", table.unpack(ABOUT) }, "neap.case")
  check.positive(spec.limit, "limit")
  local script, given = source.find(spec.model, "models", "model"), spec.reference and references.read(spec.reference)
  return function(case)
    case:describe { title = spec.title, equation = spec.equation, citation = spec.citation }
    local judge, panels = nil, {}
    local run <close> = sweeps.run_or_sweep(script, spec.options, spec.settings, function(watched)
      local list = given or watched.model.reference
      judge = list and references.watch(list, watched)
    end) --[[@as neap.Result]]
    check.that(judge, "reference", "given, for one run of a model", nil)
    ---@cast judge function
    local _ <close> = run.run:enter()
    for n, comparison in ipairs(judge(run)) do
      case:check(comparison.quantity, comparison.error, { below = spec.limit })
      panels[n] = comparison.panel()
      panels[n].title = spec.title or panels[n].title
    end
    case:plot(case.name:gsub("[^%w_]", "_"):gsub("^%A", "case_%0"):sub(1, 60), table.unpack(panels))
  end
end

return Case
