-- What sets of points and of cells share. A set is a state that has the fields of a grid, and others of its own,
-- which lie on a line with one cell for each member.
local check = require "neap.check"
local errors = require "neap.errors"
local field = require "neap.language.field"
local grids = require "neap.language.grid"
local kernel = require "neap.language.kernel"
local kinds = require "neap.language.kind"
local parameter = require "neap.language.parameter"
local states = require "neap.language.state"
local values = require "neap.language.values"

local members = {}

---@param on any
---@param what string
---@return neap.State
function members.state_of(on, what)
  if grids.is(on) and not on.host then return kinds.new({}):on(on) end
  local scope = states.scope_of(on)
  check.that(scope and not scope.line, "the first argument of " .. what, "a grid, or a state on one", on)
  return rawget(on, "state") or on
end

---A scope with the same names, to which others can be added.
---@param base neap.Scope
---@param vocabulary neap.Vocabulary
---@return neap.Scope
function members.widen(base, vocabulary)
  local scope = { grid = base.grid, line = base.line, list = base.list, restarts = base.restarts }
  scope.vocabulary, scope.update, scope.mover, scope.extend = vocabulary, base.update, base.mover, members.extend
  scope.fields = setmetatable(check.merge({}, base.fields), field.with_companions)
  scope.params = check.merge({}, base.params)
  return scope
end

---Functions run as kernels, so that they can read the grid's fields.
---@param set neap.State
---@param name string
---@param start any
---@return function
function members.starter(set, name, start)
  local own = set[name]
  if type(start) ~= "function" then
    return function() own:set(start) end
  end
  local function compute(c)
    local components = own:spread_returned(errors.definition(start), start(c))
    return { [name] = own.shape == "scalar" and components[1] or components }
  end
  local write = kernel.stencil(set.kind, "start_" .. name, compute, { check_rounding = false })
  write.label = ("the start value of '%s' (%s)"):format(name, errors.place_text(errors.definition(start)))
  return function() write(set) end
end

---A set with the same members, fields and parameters, and some more.
---@param base neap.Scope
---@param given table<string, any> As for neap.state.
---@return neap.State
function members.extend(base, given)
  check.that(type(given) == "table" and not given[1], "a set's values", "a table of them by name", given)
  local line, own = base.line --[[@as neap.Grid]], {}
  for name, value in pairs(given) do
    local start = type(value) == "table" and not getmetatable(value) and not value.type and (value.start or value)
    local is_list = type(start) == "table" and not getmetatable(start) and type(start[1]) == "number"
    if is_list and #start == line.cell_count and #start == line.dim and #start > 1 and not line.is_list then
      local remedy = "give { type = neap.scalar, start = ... }, or the type neap.vector"
      errors.refuse("'%s' could be a number for each of the %d points, or one vector; %s", name, #start, remedy)
    end
  end
  local kind = values.kind(base.grid, given, base.vocabulary, base)
  local scope, run = members.widen(base, kind), line.run
  for name, value in pairs(given) do
    if kind.params[name] then
      scope.params[name] = parameter.is(value, run) and value or parameter.new(run, name, value)
    elseif field.is(value) then
      check.that(value.grid == line or value.grid == line.host, name, "a field of the set, or of its grid", value)
      scope.fields[name] = value
    else
      if kind.fields[name].on_faces then errors.refuse("'%s' belongs to a set, so it cannot lie on faces", name) end
      own[name] = states.split_entry(value, name, kind, {})
      scope.fields[name] = field.new(name, kind.fields[name], kind, scope)
      scope.fields[name]:discard()
    end
  end
  local set = states.of(scope)
  for name, start in pairs(own) do
    local restart = members.starter(set, name, start)
    restart()
    if scope.restarts then table.insert(scope.restarts, restart) end
  end
  return set
end

return members
