-- What kernels and reductions share: a call finds, or makes, the binding for its arguments.
local Binding = require "neap.language.binding"
local Rounding = require "neap.language.rounding"
local Trace = require "neap.language.trace"
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local field = require "neap.language.field"
local grids = require "neap.language.grid"
local parameter = require "neap.language.parameter"
local state = require "neap.language.state"

local kernel = {}

---@class neap.Kernel
---@field name string
---@field label string
---@field vocabulary neap.Vocabulary
---@field fn function
---@field region? table
---@field colour? "red"|"black"
---@field checks_rounding? boolean|string[] In all the fields that it writes, or in these.
---@field call_keys string[]
---@field bind_to? fun(self: neap.Kernel, scope: neap.Scope): any For one that is several passes.
---@field recipe fun(self: neap.Kernel, grid: neap.Grid): neap.Recipe

local NO_OVERRIDES = {}
local COMPUTED = "computed value" -- No user's name has a space.
local MOST_STEPS_DEFINING = 8

---A kernel made anew in every step would be compiled anew in every step.
---@param place string
local function refuse_if_remade(place)
  local run = context.active()
  if not run or run.step == 0 then return end
  local seen = run.definitions[place] or { steps = 0 }
  run.definitions[place] = { steps = seen.steps + (seen.step == run.step and 0 or 1), step = run.step }
  if seen.steps >= MOST_STEPS_DEFINING then
    errors.refuse "this kernel is defined again in every step; define it once, and pass what changes as a parameter"
  end
end

---@param what string "kernel" or "reduction"
---@param vocabulary neap.Vocabulary
---@param name string
---@param fn function
---@param extra_keys string[] What a call may pass beside fields and parameters.
---@return table
function kernel.define(what, vocabulary, name, fn, extra_keys)
  check.that(type(name) == "string", ("a %s's name"):format(what), "a string", name)
  check.that(type(fn) == "function", ("a %s"):format(what), "a function of the cell", fn)
  local place = errors.place_text(errors.definition(fn) or errors.caller())
  refuse_if_remade(place)
  local call_keys = { "grid", table.unpack(vocabulary.names) }
  table.move(extra_keys, 1, #extra_keys, #call_keys + 1, call_keys)
  return {
    name = name,
    label = ("%s '%s' (%s)"):format(what, name, place),
    vocabulary = vocabulary,
    fn = fn,
    call_keys = call_keys,
  }
end

---@param self neap.Kernel
---@param body fun(trace: neap.Trace, c: neap.Cell)
---@param form table
---@return neap.Recipe
function kernel.recipe(self, body, form)
  return {
    name = self.name,
    label = self.label,
    vocabulary = self.vocabulary,
    source = self.fn,
    body = body,
    form = form,
  }
end

---One trace serves every call whose grid and fields have the same form.
---@param self neap.Kernel
---@param scope neap.Scope
---@return neap.Trace
local function trace_for(self, scope)
  local grid, other = scope.grid, scope.other or scope.grid
  local form = { self, grid.is_square, grid.finer == other, other.finer == grid, table.unpack(grid.periodic) }
  ---@cast form any[]
  table.move(other.periodic, 1, other.dim, #form + 1, form)
  table.insert(form, Trace.is_far(grid))
  table.insert(form, scope.list and scope.list.id or grid.host and grid.id)
  for name in pairs(self.vocabulary.fields) do
    local bound = scope.fields[name]
    local place = bound and (bound.grid == grid or bound.grid == scope.list and "listed")
    form[#form + 1] = bound
        and ("%s %s %d %s %s"):format(bound.precision, bound.shape, #bound.handles, bound.on_faces, place)
      or ""
    form[#form + 1] = bound and bound.companion and bound.companion.id or ""
  end
  for n, part in ipairs(form) do
    form[n] = tostring(part)
  end
  local key, traces = table.concat(form, ","), grid.run.traces_by_form
  traces[key] = traces[key] or Trace.record(self:recipe(grid), scope)
  return traces[key]
end

---@param self neap.Kernel
---@param base neap.Scope?
---@param given table
---@return neap.Scope
local function scope_for(self, base, given)
  check.keys(given, self.call_keys, self.label)
  check.that(given.grid == nil or grids.is(given.grid), "grid", "a grid", given.grid)
  local stated = given.grid or base and base.grid
  local scope = { fields = setmetatable({}, field.with_companions), params = {}, grid = stated, base = base }
  scope.list = base and base.list
  for name in pairs(self.vocabulary.fields) do
    local bound = given[name] or base and base.fields[name]
    check.that(bound == nil or field.is(bound), name, "a field", bound)
    local on = bound and bound.grid
    if on and on.is_list and on == (scope.list or not base and on) then
      scope.list, on = on, on.host
    end
    scope.fields[name], scope.grid = bound, scope.grid or on
    if bound and on ~= scope.grid then
      scope.other = scope.other or on
      if not stated then
        errors.refuse(
          "%s: its fields must share one grid, and '%s' has another; name its own as `grid`",
          self.label,
          name
        )
      elseif scope.other ~= bound.grid or bound.grid.run ~= stated.run or bound.grid.dim ~= stated.dim then
        errors.refuse(
          "%s can read only one other grid, of its own run and dimension, and not that of '%s'",
          self.label,
          name
        )
      end
    end
  end
  if not scope.grid then errors.refuse("%s needs a state, or a table of fields", self.label) end
  for name in pairs(self.vocabulary.params) do
    local value = given[name]
    if value ~= nil and not parameter.is(value, scope.grid.run) then
      value = parameter.new(scope.grid.run, name, value)
    end
    scope.params[name] = value or base and base.params[name]
  end
  return scope
end

---Identifies a call by all but the numbers that it passes.
---@param self neap.Kernel
---@param given table
---@return string key
---@return neap.Grid? grid
local function call_key(self, given)
  local parts, used, grid = {}, 0, nil
  for n, name in ipairs(self.call_keys) do
    local value = given[name]
    parts[n], used = type(value), used + (value == nil and 0 or 1)
    if name == "region" and type(value) == "table" then
      for axis, limits in pairs(value) do
        if type(limits) == "table" then check.list(limits, "a region's " .. axis, 2) end
        parts[n] = parts[n] .. axis .. (type(limits) == "table" and table.concat(limits, ":") or tostring(limits))
      end
    elseif type(value) == "table" and name ~= "into" then
      parts[n], grid = ("%p"):format(value), grid or field.is(value) and value.grid or nil
    end
  end
  for _ in next, given do
    used = used - 1
  end
  if used ~= 0 then check.keys(given, self.call_keys, self.label) end
  return table.concat(parts, ","), grid
end

---Reads kernel(state), kernel(state, { ... }) or kernel { ... }.
---@param self neap.Kernel
---@param first any
---@param second any
---@return neap.Scope? base
---@return table given
local function arguments(self, first, second)
  local base = state.scope_of(first)
  local given = second or NO_OVERRIDES
  if not base then given = first end
  if type(given) ~= "table" or getmetatable(given) or not base and second ~= nil then
    errors.refuse("%s takes a state, a table of fields and parameters, or both; not %s", self.label, check.show(given))
  end
  return base, given
end

---@param self any
---@param scope neap.Scope
---@param given table
local function check_for_set(self, scope, given)
  local takes_region = scope.list and self.operation and self.operation ~= "mean"
  local region = not takes_region and (given.region or self.region)
  for key, value in pairs { colour = self.colour, along = self.along, region = region } do
    if value then errors.refuse("%s runs on a set, so it takes no `%s`", self.label, key) end
  end
end

---@param self neap.Kernel
---@param scope neap.Scope
---@param given table
---@return neap.Binding
local function new_binding(self, scope, given)
  if self.bind_to then return self:bind_to(scope) end
  if scope.list or scope.grid.host then check_for_set(self, scope, given) end
  local binding = Binding.new(trace_for(self, scope), scope, scope.grid:range(given.region or self.region))
  binding.rounding = self.checks_rounding and not scope.list and Rounding.new(binding, self.checks_rounding) or nil
  return binding
end

---A binding of its own for a call's arguments.
---@param self neap.Kernel
---@param first any
---@param second any
---@return neap.Binding
---@return neap.Scope? base
---@return table given
function kernel.bind(self, first, second)
  local base, given = arguments(self, first, second)
  local binding, copy = new_binding(self, scope_for(self, base, given), given), check.merge({}, given)
  binding.call = { self, base and first or copy, base and copy }
  return binding, base, given
end

---The binding that serves a call, with the numbers that the call gives.
---@param self neap.Kernel
---@param first any
---@param second any
---@return neap.Binding
---@return neap.Scope? base
---@return table given
function kernel.find(self, first, second)
  local base, given = arguments(self, first, second)
  local key, grid = "", nil
  if given ~= NO_OVERRIDES then
    key, grid = call_key(self, given)
  end
  local owner = base or grid or scope_for(self, base, given).grid
  local cache = (base and base.grid or owner).run:bindings_of(self, owner)

  local entry = cache[key]
  if not entry then
    local scope = scope_for(self, base, given)
    entry = { scope = scope, binding = new_binding(self, scope, given) }
    cache[key] = entry
  end
  for name, value in next, given do
    if type(value) == "number" then entry.scope.params[name]:set(value) end
  end
  return entry.binding, base, given
end

---Queues a pass for a call.
---@param self neap.Kernel
---@param first any
---@param second any
function kernel.enqueue(self, first, second) kernel.find(self, first, second):enqueue() end

---@class neap.Stencil: neap.Kernel
local Stencil = check.class "kernel"
Stencil.__newindex = check.sealed("a kernel", "pass a region or a parameter in its call")

function Stencil:__call(first, second) kernel.enqueue(self, first, second) end

---The call with these arguments, as a function that is quicker to repeat.
function Stencil:bind(first, second)
  local binding = kernel.bind(self, first, second)
  return check.public(function() binding:enqueue() end, "a bound kernel")
end

---What a kernel's function returns.
---@param self { fn: function, vocabulary: { fields: table, params: table } }
---@param c neap.Cell
---@return table<string, neap.Value[]> components By field, a value for each component.
---@return table<string, neap.Value> values As they were given.
function kernel.new_values(self, c, ...)
  local place = errors.definition(self.fn)
  local new, more = self.fn(c, ...)
  if more ~= nil then errors.refuse_at(place, "the function must return all its values in one table") end
  if type(new) ~= "table" or getmetatable(new) ~= nil or next(new) == nil then
    errors.refuse_at(
      place,
      "the function must return its values by name, as in `return { u = ... }`, not %s",
      type(new) == "table" and getmetatable(new) == nil and "an empty table" or check.show(new)
    )
  end
  local components = {}
  for name, value in pairs(new) do
    local at = errors.at_key(place, name)
    if self.vocabulary.params[name] then
      errors.refuse_at(at, "'%s' is a parameter, which no kernel can write; a field's value is { start = ... }", name)
    elseif not self.vocabulary.fields[name] then
      errors.refuse_at(at, "%s", check.unknown("field", name, check.names(self.vocabulary.fields)))
    end
    components[name] = c._trace:field(name):spread(value, at)
  end
  return components, new
end

---@param on neap.Grid
---@return neap.Recipe
function Stencil:recipe(on)
  local function compute(c) return kernel.new_values(self, c) end
  local recipe = kernel.recipe(self, function(trace) trace:store_all(compute) end, {})
  recipe.colour = self.colour and parameter.new(on.run, "colour", self.colour == "red" and 0 or 1)
  return recipe
end

---@param vocabulary neap.Vocabulary
---@param name string
---@param fn fun(c: neap.Cell): table<string, neap.Value>
---@param options? { region?: table, colour?: string, check_rounding?: boolean|string[] }
---@return neap.Stencil
function kernel.stencil(vocabulary, name, fn, options)
  local self = kernel.define("kernel", vocabulary, name, fn, { "region" })
  options = options or {}
  check.keys(options, { "region", "colour", "check_rounding" }, self.label)
  local checks = options.check_rounding
  if type(checks) == "table" then
    check.list(checks, "check_rounding")
    for _, checked in ipairs(checks) do
      check.choice(checked, check.names(vocabulary.fields), "field")
    end
  else
    check.that(checks == nil or type(checks) == "boolean", "check_rounding", "true or false, or a list", checks)
  end
  self.checks_rounding = checks == nil or checks
  self.region, self.colour =
    options.region, options.colour and check.choice(options.colour, { "red", "black" }, "colour")
  return setmetatable(self, Stencil)
end

---A kernel that computes a function of a state's cell into a field that is not the state's.
---@param of any A state or a flow.
---@param name string
---@param fn fun(c: neap.Cell): neap.Value
---@param label? string
---@return fun(into: neap.Field, region?: table): neap.Binding
function kernel.computing(of, name, fn, label)
  local own = state.scope_of(of).vocabulary --[[@as neap.Vocabulary]]
  local vocabulary = { params = own.params, names = { COMPUTED, table.unpack(own.names) } }
  vocabulary.fields = check.merge({ [COMPUTED] = field.scalar }, own.fields)
  local self = kernel.stencil(vocabulary, name, function(c) return { [COMPUTED] = (fn(c)) } end)
  self.label = label or self.label
  return function(into, region) return (kernel.find(self, of, { [COMPUTED] = into, region = region })) end
end

return kernel
