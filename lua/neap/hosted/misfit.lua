-- The number that a host computes from a run. It gives the value, and its derivatives by what it has read; from those
-- this makes a number that the gradient can follow.
local arrays = require "neap.running.arrays"
local check = require "neap.check"
local errors = require "neap.errors"
local neap = require "neap"
local states = require "neap.language.state"
local tracked = require "neap.language.tracked"

local misfit = {}

---A copy of numbers, and of tables of them, with no derivatives.
---@param value any
---@return any
function misfit.plain(value)
  if tracked.is(value) or type(value) ~= "table" then return tracked.plain(value) end
  local copy = {}
  for key, item in next, value do
    copy[key] = misfit.plain(item)
  end
  return copy
end

---Zero, with these derivatives.
---@param values any
---@param slopes any
---@return number
local function change(values, slopes)
  if type(slopes) == "number" then return slopes * (values - tracked.plain(values)) end
  local sum = 0
  for key, slope in pairs(slopes) do
    if type(values[key]) ~= "string" then sum = sum + change(values[key], slope) end
  end
  return sum
end

---@param state neap.State
---@param variable string
---@param slopes neap.Array
---@return number
local function change_of_field(state, variable, slopes)
  local components = states.components(state._scope.fields)
  local field, component, name = table.unpack(components[check.choice(variable, check.names(components), "field")])
  if field.on_faces or field.precision == "u8" then
    errors.refuse("a misfit cannot use '%s', which is a mask or lies on faces; put a sum of it in the results", name)
  end
  local weight = field:like { name = "weight", boundaries = false, precision = state.grid.run.arithmetic }
  arrays.write(weight, component, name, slopes)
  local pair = neap.state(state.grid, { value = field, weight = weight })
  return change(pair:sum("misfit", function(c) return neap.total(neap.vec(c.value * c.weight)) end)(pair), 1)
end

---@param answer { value: number, series: table, results: table, fields: table }
---@param series table<string, number[]>
---@param results table<string, any> With the columns of each that is a table.
---@param state neap.State
---@return number
function misfit.from_answer(answer, series, results, state)
  local sum = answer.value + change(series, answer.series) + change(results, answer.results)
  for variable, slopes in pairs(answer.fields) do
    sum = sum + change_of_field(state, variable, arrays.new(slopes))
  end
  return sum
end

return misfit
