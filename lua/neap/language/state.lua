-- A kind's fields and parameters on one grid.
local Trace = require "neap.language.trace"
local boundary = require "neap.language.boundary"
local check = require "neap.check"
local errors = require "neap.errors"
local field = require "neap.language.field"
local grids = require "neap.language.grid"
local parameter = require "neap.language.parameter"
local symbol = require "neap.language.symbol"

local state = {}

---Also has each field by name, each parameter's value, the clock's `t`, `dt` and `step`, its `kind`, and that kind's
---methods for kernels and reductions.
---@class neap.State
---@field _scope neap.Scope
---@field _vocabulary neap.Vocabulary
---@field grid neap.Grid
---@field vars table Lua values that last between steps.
---@field [string] any
local State = { __name = "state", __neap = true }

local CLOCK = { t = true, dt = true, step = true }

---@param value any
---@return neap.Scope?
function state.scope_of(value)
  -- A flow stands for its state.
  if type(value) == "table" and getmetatable(value) then value = rawget(value, "state") or value end
  return getmetatable(value) == State and value._scope or nil
end

local methods = check.all_public({}, "state:")
for _, method in ipairs { "kernel", "sum", "mean", "min", "max", "deposit" } do
  methods[method] = function(self, name, fn, options)
    return self._vocabulary[method](self._vocabulary, name, fn, options)
  end
end

---Finds a set's cells again, and starts its fields again.
---@param self neap.State
---@param region? table Outside it, nothing has changed.
function methods.update(self, region)
  if not self._scope.update then errors.refuse "only a set of cells, from neap.cells, can be updated" end
  self._scope.update(region)
end

---Moves particles now, and not at the end of the model's step.
---@param self neap.State
function methods.move(self)
  if not self._scope.mover then errors.refuse "only particles, from neap.particles, can be moved" end
  self._scope.mover:move()
end

---How many members a set has.
---@return integer
function State:__len()
  if not self._scope.line then errors.refuse "only a set has a length; a grid has cell_count" end
  return self._scope.line.cell_count
end

---@param scope neap.Scope
---@return neap.State
function state.of(scope)
  local grid = scope.grid.host or scope.grid
  return setmetatable({ _scope = scope, _vocabulary = scope.vocabulary, grid = grid, vars = {} }, State)
end

---Each component by the name that files give it, as { field, component, the field's name }.
---@param fields table<string, neap.Field>
---@return table<string, table>
function state.components(fields)
  local found = {}
  for name, each in pairs(fields) do
    for component in ipairs(each.handles) do
      local stored = each:component_name(component, name)
      if found[stored] then
        errors.refuse("the fields '%s' and '%s' would both be stored as '%s'", found[stored][3], name, stored)
      end
      found[stored] = { each, component, name }
    end
  end
  return found
end

---The field that a name such as `h`, `u` or `u_x` stands for, and the component if it names one.
---@param scope neap.Scope
---@param wanted string
---@param place? neap.Place For the error if there is none.
---@return string name
---@return integer? component
function state.find_field(scope, wanted, place)
  if rawget(scope.fields, wanted) then return wanted end
  local components = state.components(scope.fields)
  if not components[wanted] then
    local names = check.names(check.merge(components, scope.fields))
    errors.refuse_at(place or errors.caller(), "%s", check.unknown("field", wanted, names))
  end
  return components[wanted][3], components[wanted][2]
end

---How often a state's fields have been written.
---@param self neap.State
---@return integer
function state.count_edits(self)
  local edits = 0
  for _, each in pairs(self._scope.fields) do
    edits = edits + each.edits
  end
  return edits
end

---@param name any
---@return any
function State:__index(name)
  local scope = self._scope
  if scope.fields[name] then return scope.fields[name] end
  if scope.params[name] then return scope.params[name]:get() end
  if name == "kind" then return self._vocabulary end
  if methods[name] then return methods[name] end
  if not CLOCK[name] then
    errors.refuse(
      "%s",
      check.unknown(
        "field or parameter",
        name,
        { "grid", "vars", "kind", "t", "dt", "step", table.unpack(self._vocabulary.names) }
      )
    )
  end
  if self.grid.run.tracing then errors.refuse "in a kernel, read the clock from the cell: c.t or c.dt" end
  return self.grid.run[name]
end

---@param name any
---@param value any
function State:__newindex(name, value)
  local params = self._scope.params
  if self._scope.fields[name] then
    errors.refuse("'%s' is a field; give it values with state.%s:set(...)", name, name)
  end
  if not params[name] then
    errors.refuse("%s (other values belong in state.vars)", check.unknown("parameter", name, check.names(params)))
  end
  params[name]:set(value)
end

---Bytes a cell for what a kernel writes while reading its neighbours, less the pairs that stream in place.
---@param trace neap.Trace
---@return integer
local function spare_bytes(trace)
  local walled, unpaired, bytes = {}, {}, 0
  for axis, cells in ipairs(trace.grid.cells) do
    walled[axis] = trace.grid.periodic[axis] and 0 or cells
  end
  for _, output in ipairs(trace.outputs) do
    local slot, size = trace.slots[output.field .. "/" .. output.component], field.sizes[output.precision]
    if slot and select(2, trace.builder:reads(slot)) then
      local x, y, z = trace.builder:only_streams(slot, walled)
      local own, opposite = table.concat({ size, x, y, z }, " "), x and table.concat({ size, -x, -y, -z }, " ")
      local is_paired = (unpaired[opposite] or 0) > 0
      local key, change = is_paired and opposite or own, is_paired and -1 or 1
      unpaired[key], bytes = (unpaired[key] or 0) + change, bytes + change * size
    end
  end
  return bytes
end

---The most that any of the kind's kernels needs.
---@param stencils table<neap.Stencil, true>
---@param scope neap.Scope
---@return integer
local function second_slab_bytes(stencils, scope)
  local most = 0
  for stencil in next, stencils do
    -- A kernel may not be ready to trace yet; it is then checked when it is first called.
    local traced, trace = pcall(Trace.record, stencil:recipe(scope.grid), scope)
    most = math.max(most, traced and spare_bytes(trace) or 0)
  end
  return most
end

---@param stencils table<neap.Stencil, true>
---@param scope neap.Scope
---@param own table<string, neap.Field>
local function require_memory(stencils, scope, own)
  local runtime, bytes = scope.grid.run.runtime, 0
  for _, each in pairs(own) do
    bytes = bytes + #each.handles * field.sizes[each.precision]
  end
  if runtime:has_room(scope.grid.handle, 2 * bytes) then return end
  local fits, refusal = runtime:has_room(scope.grid.handle, bytes + second_slab_bytes(stencils, scope))
  if not fits then errors.refuse("%s", refusal) end
end

---Whether a field's entry is a table of its `start` and other keys, and not the start value itself.
---@param entry any
---@return boolean
function state.has_keys(entry)
  return type(entry) == "table" and not getmetatable(entry) and check.names(entry)[1] ~= nil
end

---A field's entry is its start value or its type, or a table of those and its boundaries.
---@param entry any
---@param name string
---@param kind neap.Vocabulary
---@param side_keys string[]
---@return any start
---@return table sides
function state.split_entry(entry, name, kind, side_keys)
  if field.is_type(entry) then entry = { type = entry } end
  if type(entry) ~= "table" or getmetatable(entry) or symbol.is_list(entry) and not check.names(entry)[1] then
    return entry or 0, {}
  end
  check.keys(entry, { "start", "type", table.unpack(side_keys) }, ("the field '%s'"):format(name))
  check.that(entry.type == nil or entry.type == kind.fields[name], "type", "the one that the kind gives", entry.type)
  local sides = check.merge({}, entry)
  sides.start, sides.type = nil, nil
  return entry.start or 0, sides
end

---@param kind neap.Kind
---@param grid neap.Grid
---@param spec? table
---@param stencils table<neap.Stencil, true> The kind's.
---@return neap.State
function state.new(kind, grid, spec, stencils)
  spec = spec or {}
  check.that(grids.is(grid), "the first argument of `on`", "a grid", grid)
  check.keys(spec, kind.names, "on")
  local scope, run = { grid = grid, vocabulary = kind, fields = {}, params = {} }, grid.run
  setmetatable(scope.fields, field.with_companions)
  for name in pairs(kind.params) do
    if spec[name] == nil then errors.refuse("the parameter '%s' needs a value", name) end
    scope.params[name] = parameter.is(spec[name], run) and spec[name] or parameter.new(run, name, spec[name])
  end
  local own = {}
  for name, field_type in pairs(kind.fields) do
    if field.is(spec[name]) then
      check.that(spec[name].grid == grid, name, "a field on the same grid", spec[name])
    else
      own[name] = run:add("field", field.new(name, field_type, kind, scope))
    end
    scope.fields[name] = own[name] or spec[name]
  end
  state.components(scope.fields) -- Refuses two of one name.
  require_memory(stencils, scope, own)
  for name, each in pairs(own) do
    local start, sides = state.split_entry(spec[name], name, kind, boundary.keys)
    boundary.attach(each, sides)
    each:set(start)
  end
  return run:add("state", state.of(scope))
end

return state
