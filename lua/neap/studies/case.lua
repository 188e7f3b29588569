-- What a validation case is given: ways to hold a figure to a limit, and to plot it.
local check = require "neap.check"
local csv = require "neap.output.csv"
local native = require "neap.native"
local plot = require "neap.output.plot"

---@class neap.Check
---@field case string
---@field quantity string
---@field value? number
---@field limit string
---@field passed boolean

---@class neap.Case
---@field name string
---@field folder neap.Folder
---@field full boolean The slow checks are wanted too.
---@field report fun(row: neap.Check)
---@field lacks_plots? boolean gnuplot was not found.
local Case = {}
Case.__index = Case

---@param name string
---@param folder neap.Folder
---@param full boolean
---@param report fun(row: neap.Check)
---@return neap.Case
function Case.new(name, folder, full, report)
  return setmetatable({ name = name, folder = folder, full = full, report = report }, Case)
end

---@param quantity string
---@param value number
---@param limit { below?: number, near?: number, within?: number }
function Case:check(quantity, value, limit)
  check.keys(limit, { "below", "near", "within" }, "a limit")
  check.that(type(value) == "number", "a checked value", "a number", value)
  check.that(
    limit.below or limit.near and limit.within,
    "a limit",
    "{ below = ... } or { near = ..., within = ... }",
    limit
  )
  self.report {
    case = self.name,
    quantity = quantity,
    value = value,
    limit = limit.below and ("< %.10g"):format(limit.below) or ("%.10g +- %.3g"):format(limit.near, limit.within),
    passed = limit.below and value < limit.below or not limit.below and math.abs(value - limit.near) <= limit.within,
  }
end

---The columns of a published table that ships in validation/reference.
---@param name string
---@return table<string, any[]>
function Case.reference(_, name)
  local text, columns, names = native.files["validation/reference/" .. name], {}, nil
  check.that(text, "a reference", "the name of a shipped table", name)
  for line in text:gsub("#[^\n]*", ""):gmatch "[^\n]+" do
    local cells = {}
    for cell in (line .. ","):gmatch "([^,]*)," do
      cells[#cells + 1] = tonumber(cell) or cell
    end
    for n, heading in ipairs(names or cells) do
      columns[heading] = columns[heading] or {}
      if names then table.insert(columns[heading], cells[n]) end
    end
    names = names or cells
  end
  return columns
end

---Writes a plot, and the numbers in it.
---@param name string
---@param ... neap.Panel
function Case:plot(name, ...)
  check.name(name, "plot")
  local columns = { panel = {}, curve = {}, x = {}, y = {} }
  local png = plot.png { ... }
  for _, panel in ipairs { ... } do
    for _, curve in ipairs(panel) do
      for n, x in ipairs(curve.x) do
        for key, value in next, { panel = panel.title or "", curve = curve.label or "", x = x, y = curve.y[n] } do
          table.insert(columns[key], value)
        end
      end
    end
  end
  self.folder:write(name .. ".csv", csv.format({ "panel", "curve", "x", "y" }, columns))
  if png then return self.folder:write(name .. ".png", png) end
  self.lacks_plots = true
end

---Checks the order of convergence between the two finest grids, and gives a panel that shows it.
---@param spec { label: string, sizes: integer[], errors: number[], order: number, within: number }
---@return neap.Panel
function Case:convergence(spec)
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

return Case
