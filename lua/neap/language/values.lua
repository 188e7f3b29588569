-- A kind and a state from one table of values: a number is a parameter, and anything else is a field.
local Trace = require "neap.language.trace"
local check = require "neap.check"
local field = require "neap.language.field"
local grids = require "neap.language.grid"
local kinds = require "neap.language.kind"
local parameter = require "neap.language.parameter"
local states = require "neap.language.state"
local symbol = require "neap.language.symbol"

local has_keys = states.has_keys
local values = {}

---What a start function gives. If it fails here it fails again in earnest, with a better message.
---@param fn function
---@param scope neap.Scope
---@return any
local function try_start(fn, scope)
  local given
  local recipe = { name = "start", label = "a start value", vocabulary = scope.vocabulary, form = {} }
  function recipe.body(_, c) given = fn(c) end
  pcall(Trace.record, recipe, scope)
  return given
end

---@param entry any
---@param scope neap.Scope
---@return neap.FieldType
local function type_of(entry, scope)
  local grid = scope.grid
  if field.is_type(entry) then return entry end
  if has_keys(entry) and entry.type ~= nil then return entry.type end
  if has_keys(entry) then entry = entry.start end
  if field.is(entry) then
    if entry.shape == "components" then return field.components(#entry.handles) end
    return entry.on_faces and field.faces or field[entry.shape]
  elseif type(entry) == "function" then
    entry = try_start(entry, scope)
  elseif symbol.is_list(entry) and not getmetatable(entry) and type(entry[1]) == "number" and #entry ~= grid.dim then
    return field.scalar -- A value for each cell.
  end
  if not symbol.is_list(entry) then return field.scalar end
  return #entry == grid.dim and field.vector or field.components(#entry)
end

---@param grid neap.Grid
---@param given table<string, any>
---@param parent? neap.Vocabulary A kind to extend.
---@param set? neap.Scope Start functions can read its fields.
---@return neap.Kind
function values.kind(grid, given, parent, set)
  local fields, params = {}, {}
  for name, value in pairs(given) do
    if type(value) == "number" or parameter.is(value, grid.run) then
      params[#params + 1] = name
    else
      check.that(type(value) == "table" or type(value) == "function", name, "a number, or a field's start", value)
      fields[name] = value
    end
  end
  local scope = { grid = grid, list = set and set.list, fields = set and set.fields or {}, params = {} }
  scope.vocabulary = kinds.new { extends = parent --[[@as neap.Kind?]], params = params }
  for name, value in pairs(fields) do
    fields[name] = type_of(value, scope)
  end
  return kinds.new { extends = parent --[[@as neap.Kind?]], fields = fields, params = params }
end

---@param on neap.Grid|neap.State A state's fields and parameters are shared with the new one.
---@param given table<string, any>
---@param declare? fun(kind: neap.Kind) The kernels that it declares count when the state is refused for its size.
---@return neap.State
function values.state(on, given, declare)
  local base = states.scope_of(on)
  check.that(base or grids.is(on), "the first argument of neap.state", "a grid or a state", on)
  check.that(has_keys(given) and not given[1], "the second argument of neap.state", "a table of values by name", given)
  check.that(declare == nil or type(declare) == "function", "the third argument of neap.state", "a function", declare)
  if base and base.extend then return base.extend(base, given) end
  local grid = base and base.grid or on --[[@as neap.Grid]]
  local kind = values.kind(grid, given, base and base.vocabulary)
  if declare then declare(kind) end
  return kind:on(grid, check.merge({}, base and base.fields, base and base.params, given))
end

return values
