-- Adds to a grid's fields at some points, with the weights by which neap.sample reads there. The cells round the points
-- are listed, and each adds its points' shares in their order, so the bits depend on nothing else.
local Binding = require "neap.language.binding"
local Trace = require "neap.language.trace"
local check = require "neap.check"
local errors = require "neap.errors"
local field = require "neap.language.field"
local kernel = require "neap.language.kernel"
local list = require "neap.language.sets.list"
local native = require "neap.native"
local view = require "neap.language.sets.view"

---@class neap.Deposit: neap.Kernel
local Deposit = check.class "deposit"

local ORIGIN, WEIGHT, AMOUNT = { 0, 0, 0 }, "list weight", " amount"
-- The points of one list. They may all share a cell, and some drivers end a loop after 65,535 turns.
local GROUP = 1 << 15

---@alias neap.Amounts fun(c: neap.Cell): table<string, neap.Value[]> By field, a value for each component.

---@param scope neap.Scope
---@param fields table<string, neap.Field>
---@return table<string, neap.Field>
local function with_fields(scope, fields) return setmetatable(fields, { __index = scope.fields }) end

---Amounts that come from the grid, or by chance, are worked out first, for each point.
---@param self neap.Deposit
---@param scope neap.Scope
---@param targets table<string, neap.Field>
---@param precision string
---@return neap.Binding
---@return neap.Amounts
local function store_amounts(self, scope, targets, precision)
  local kept = {}
  for name, target in pairs(targets) do
    kept[name .. AMOUNT] = field.scratch(name, field.components(#target.handles) { precision = precision }, scope.grid)
  end
  scope.fields = with_fields(scope, kept)
  local function body(trace, c)
    for name, amounts in pairs(kernel.new_values(self, c)) do
      for component, amount in ipairs(amounts) do
        trace:store(name .. AMOUNT, component, amount)
      end
    end
  end
  return Binding.new(Trace.record(kernel.recipe(self, body, {}), scope), scope), function(c)
    local amounts, point = {}, { c.index }
    for name, target in pairs(targets) do
      amounts[name] = {}
      for component in ipairs(target.handles) do
        amounts[name][component] = c._trace:gather(name .. AMOUNT, component, point, 0, 0)
      end
    end
    return amounts
  end
end

---@param self neap.Deposit
---@param amounts neap.Amounts
---@param face integer The components on this axis's faces are added to; with 0, those at the centres.
---@return neap.Recipe
local function adding(self, amounts, face)
  return kernel.recipe(self, function(trace, c)
    trace.view = view.read
    for name, each in pairs(amounts(c)) do
      for component, amount in ipairs(each) do
        if (trace:field(name):face_axis(component) or 0) == face then
          trace:store(name, component, trace:load(name, component, ORIGIN) + trace:load(WEIGHT, 1, ORIGIN) * amount)
        end
      end
    end
  end, { has_repeats = true })
end

---@param grid neap.Grid
---@param face integer
---@param order integer
---@return table[]
local function stored_places(grid, face, order)
  local places = {}
  for axis, spacing in ipairs(grid.spacing) do
    local is_periodic, on_faces = grid.periodic[axis], axis == face
    places[axis] = { first = grid.origin[axis] + (on_faces and 0 or spacing / 2), spacing = spacing }
    places[axis].count = grid.cells[axis] + (on_faces and not is_periodic and 1 or 0)
    places[axis].is_periodic, places[axis].order = is_periodic, places[axis].count > 1 and order or 1
    -- A polynomial runs on from the last centre to the wall. A line would read a ghost there, whose share stays inside.
    places[axis].margin = order > 2 and not on_faces and 0.5 or 0
  end
  return places
end

---@param scope neap.Scope
---@param recipe neap.Recipe
---@param face integer
---@param precision string
---@return function
local function adder(scope, recipe, face, precision)
  local grid = scope.grid.host --[[@as neap.Grid]]
  local position, count = Trace.find_field(scope, "position"), scope.grid.cell_count
  local places, groups, trace = stored_places(grid, face, scope.grid.order), {}, nil
  local range = grid:range()
  range.to[face] = places[face] and places[face].count
  for first = 0, count - 1, GROUP do
    local line, stored = list.new(grid), field.scalar { precision = precision }
    local point, weight = field.scratch("point", stored, line), field.scratch("weight", stored, line)
    local own = { grid = grid, list = line, other = scope.grid, params = scope.params }
    own.fields = with_fields(scope, { [view.POINT] = point, [WEIGHT] = weight })
    trace = trace or Trace.record(recipe, own)
    local columns = { point.handles[1], weight.handles[1], table.unpack(line.implied[Trace.INDEX].handles) }
    table.insert(groups, { first = first, columns = columns, binding = Binding.new(trace, own, range) })
  end
  local lister = grid.run.tape or native
  return function()
    position:before_read()
    for _, group in ipairs(groups) do
      local size = math.min(GROUP, count - group.first)
      lister.list_corners(grid.run.runtime, group.columns, position.handles, group.first, size, places)
      group.binding:enqueue()
    end
  end
end

---@param self neap.Deposit
---@param scope neap.Scope
---@return table<string, neap.Field> targets
---@return boolean is_direct Each cell can work out the amounts for itself.
local function survey(self, scope)
  local targets = {}
  local function body(trace, c)
    for name in pairs(kernel.new_values(self, c)) do
      targets[name] = trace:field(name)
      if targets[name].grid ~= scope.grid.host then
        errors.refuse("%s can add only to fields of the points' grid, and '%s' is not one", self.label, name)
      end
    end
  end
  local trace = Trace.record(kernel.recipe(self, body, {}), scope)
  local is_direct = not trace.is_random
  for _, input in ipairs(trace.inputs) do
    is_direct = is_direct and not input.is_gathered
  end
  return targets, is_direct
end

---@param self neap.Deposit
---@param scope neap.Scope
---@return { enqueue: function }
local function bind_to(self, scope)
  if not scope.grid.host then errors.refuse("%s needs a set of points", self.label) end
  local targets, is_direct = survey(self, scope)
  local precision, faces, steps = "f32", {}, {}
  for _, target in pairs(targets) do
    precision = target.precision == "f64" and "f64" or precision
    for component in ipairs(target.handles) do
      faces[target:face_axis(component) or 0] = true
    end
  end
  local function amounts(c) return kernel.new_values(self, c) end
  if not is_direct then
    local binding
    binding, amounts = store_amounts(self, scope, targets, precision)
    steps[1] = function() binding:enqueue() end
  end
  for face in pairs(faces) do
    table.insert(steps, adder(scope, adding(self, amounts, face), face, precision))
  end
  return {
    enqueue = function()
      for _, step in ipairs(steps) do
        step()
      end
    end,
  }
end

function Deposit:__call(first, second) kernel.enqueue(self, first, second) end

---@param vocabulary neap.Vocabulary
---@param name string
---@param fn fun(c: neap.Cell): table<string, neap.Value>
---@return neap.Deposit
return function(vocabulary, name, fn)
  local self = kernel.define("deposit", vocabulary, name, fn, {})
  self.bind_to = bind_to
  return setmetatable(self, Deposit)
end
