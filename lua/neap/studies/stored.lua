-- The fields that a sweep keeps of a run with no reference, at its start and at the asked end, to compare with others.
local check = require "neap.check"
local context = require "neap.language.context"
local fields = require "neap.language.field"
local fields_file = require "neap.running.output.fields_file"
local grids = require "neap.language.grid"
local kind = require "neap.language.kind"
local native = require "neap.native"
local polynomial = require "neap.language.polynomial"
local settings = require "neap.running.settings"
local transfer = require "neap.studies.transfer"

---A component, as its files hold it.
---@alias neap.Variable { name: string, face_axis: integer?, precision: string }

---@class neap.Stored
---@field cells integer[]
---@field size number[]
---@field periodic boolean[]
---@field mask? string
---@field names string[] Of its fields, the likeliest to be the model's main one first.
---@field variables table<string, neap.Variable[]> By the name of a field or a component.
---@field files { start: string, final: string, asked: string } The last is the second if the run ended on time.
---@field time number Of the fields in `asked`.
local Stored = {}
Stored.__index = Stored

local Sum = kind.new { fields = { sum = fields.scalar, term = fields.scalar }, params = { "weight" } }
local add = Sum:kernel("interpolate_in_time", function(c) return { sum = c.sum + c.weight * c.term } end)

---A flow's velocity, then those that are pictured, then the shortest names: a model's scratch has the longer ones.
---@param model neap.Model
---@return string[]
local function by_likelihood(model)
  local own, names = model.state._scope.fields, {}
  local others = check.names(own)
  table.sort(others, function(a, b) return #a < #b or #a == #b and b ~= "u" and (a == "u" or a < b) end)
  for _, list in ipairs { { model.flow and "u" }, model.pictures or {}, others } do
    for _, name in ipairs(list) do
      local is_candidate = own[name].precision ~= "u8" and name ~= model.mask and not check.find(names, name)
      names[#names + 1] = is_candidate and name or nil
    end
  end
  return names
end

---What can be measured in a model: each field and each component.
---@param model neap.Model
---@return table<string, neap.Variable[]>
function Stored.variables_of(model)
  local variables = {}
  for _, name in ipairs(by_likelihood(model)) do
    local field, list = model.state[name], {}
    for n in ipairs(field.handles) do
      list[n] = { name = field:component_name(n, name), face_axis = field:face_axis(n), precision = field.precision }
      variables[list[n].name] = { list[n] }
    end
    variables[name] = list
  end
  return variables
end

---Sums the fields over the steps round the asked time, with Lagrange's weights.
---@param own table<string, neap.Field>
---@param ending neap.Ending
---@return fun(): table<string, neap.Field>? Nil unless every step has been seen, and they were equal.
local function follow(own, ending)
  local run, sums, nodes, weights, seen = ending.clock.run, {}, {}, nil, 0
  table.insert(ending.watchers, function(steps_left)
    if steps_left > ending.span / 2 then return end
    for n = 1, not weights and ending.span or 0 do
      nodes[n] = n - 1 - steps_left
    end
    weights = weights or polynomial.weights(nodes, 0)
    if not nodes[seen + 1] or math.abs(nodes[seen + 1] + steps_left) > 1e-6 then return end
    seen = seen + 1
    for name, field in pairs(own) do
      if seen == 1 and field:has_values() then
        sums[name] = field:like { boundaries = false, precision = field.precision == "f64" and "f64" or run.arithmetic }
      end
      if sums[name] then add { sum = sums[name], term = field, weight = weights[seen] } end
    end
  end)
  return function() return seen == ending.span and sums or nil end
end

---To be called before a run's first step.
---@param watched neap.Watched
---@param prefix string Of the paths of its own files.
---@param final string Where the run's final fields will be.
---@return fun(): neap.Stored finish It may step on past the end.
function Stored.watch(watched, prefix, final)
  local model, ending, grid = watched.model, watched.ending, watched.model.state.grid
  local self = setmetatable({
    cells = grid.cells,
    size = grid.size,
    periodic = grid.periodic,
    mask = model.mask,
    names = by_likelihood(model),
    variables = Stored.variables_of(model),
    files = { start = prefix .. "start.nc", final = final, asked = final },
  }, Stored)
  local own, held = {}, {}
  for _, name in ipairs(self.names) do
    own[name], held[name] = model.state[name], model.state[name]:has_values() and model.state[name] or nil
  end
  fields_file.write(grid, held, self.files.start)
  local interpolated = follow(own, ending)
  return function()
    self.time = grid.run.t
    local sums = ending:is_missed() and ending:pass() and interpolated()
    if sums then
      self.files.asked, self.time = prefix .. "asked.nc", ending.time
      fields_file.write(grid, sums, self.files.asked)
    end
    return self
  end
end

---@param path string
---@param name string
---@param counts integer[]
---@return number[]
local function read(path, name, counts)
  local run = context.new("compare", {}, settings.resolve {})
  local _ <close> = run:enter()
  local _ <close> = setmetatable({}, { __close = function() run.runtime:close() end })
  local field = kind.new({ fields = { values = fields.scalar } }):on(grids.new { cells = counts }).values
  native.read_netcdf(run.runtime, field.handles[1], path, name)
  return field:values()
end

---Turns the values in solid cells, and on the faces of those, into NaN.
---@param samples neap.FieldSamples
---@param solid number[]
local function blank(samples, solid)
  local cells, counts, axis = samples.cells, {}, samples.face_axis
  for n = 1, 3 do
    counts[n] = cells[n] and transfer.count(samples, n) or 1
  end
  local function blank_at(at) samples.values[1 + at[1] + counts[1] * (at[2] + counts[2] * at[3])] = 0 / 0 end
  for n, value in ipairs(solid) do
    if value > 0 then
      local row, rows = (n - 1) // cells[1], cells[2] or 1
      local at = { (n - 1) % cells[1], row % rows, row // rows }
      blank_at(at)
      if axis then
        at[axis] = (at[axis] + 1) % counts[axis]
        blank_at(at)
      end
    end
  end
end

---@param moment "start"|"final"|"asked"
---@param name string Of a field or a component.
---@return boolean
function Stored:holds(moment, name)
  local variables = self.variables[name]
  return variables ~= nil and native.netcdf_variables(self.files[moment])[variables[1].name] ~= nil
end

---@param moment "start"|"final"|"asked"
---@param variable neap.Variable
---@return neap.FieldSamples
function Stored:samples(moment, variable)
  local samples, counts = { cells = self.cells, periodic = self.periodic, face_axis = variable.face_axis }, {}
  for axis in ipairs(self.cells) do
    counts[axis] = transfer.count(samples, axis)
  end
  samples.values = read(self.files[moment], variable.name, counts)
  if self.mask then blank(samples, read(self.files.final, self.mask, self.cells)) end
  return samples
end

return Stored
