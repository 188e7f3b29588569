-- Replaces a model's start values with those of --init, or of neap.run's `start`. Each replacement happens just before
-- its field is first read, or else just before the model's `start`.
local arrays = require "neap.running.arrays"
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"
local placement = require "neap.language.placement"
local start_file = require "neap.language.start_file"
local states = require "neap.language.state"

---What a model says of the fields that a file should not replace.
---@class neap.OwnState
---@field mask? string
---@field keep? string[]
---@field keep_if_interpolated? string[]

---What --init does to one state.
---@class neap.InitPlan
---@field path string
---@field variables table<string, integer> The number of dimensions of each that the file holds.
---@field interpolated table<string, boolean> By field.
---@field shape? string Of the file's grid, if that is another.
---@field kept table<string, boolean> Fields that are not interpolated.
---@field loaders table<string, function> By field.

---@class neap.Overrides
---@field run neap.Context
---@field plans table<integer, neap.InitPlan|false> By the number of each state that has been taken for the model's.
---@field replaced table<integer, boolean> By field's id.
---@field strangers table<integer, boolean> The numbers of states that an earlier build took wrongly.
---@field is_stale boolean A field was read before it was known to be the model's.
local Overrides = { __neap = true }
Overrides.__index = Overrides

---@param run neap.Context
---@param strangers? table<integer, boolean>
---@return neap.Overrides
function Overrides.new(run, strangers)
  local self = { run = run, plans = {}, replaced = {}, strangers = strangers or {}, is_stale = false }
  return setmetatable(self, Overrides)
end

---@param plan neap.InitPlan
---@param name string
---@param field neap.Field
---@param is_kept boolean If it would be interpolated.
local function plan_field(plan, name, field, is_kept)
  local found, shape = {}, nil
  for component in ipairs(field.handles) do
    local variable = field:component_name(component, name)
    found[component] = plan.variables[variable] and placement.find(field, component, plan.path, variable)
    shape = shape or found[component] and not found[component].matches and found[component].shape or nil
  end
  plan.shape = not field.on_faces and shape or plan.shape or shape
  if shape and is_kept then
    plan.kept[name] = true
  elseif next(found) then
    plan.interpolated[name] = shape and true
    plan.loaders[name] = function()
      field:before_write()
      for component, placed in pairs(found) do
        start_file.read(field, component, start_file.new(plan.path), field:component_name(component, name), placed)
      end
    end
  end
end

---@param state neap.State
---@param own neap.OwnState
---@param settings neap.Settings
---@return neap.InitPlan
local function plan_init(state, own, settings)
  local path = settings.init --[[@as string]]
  local plan = { path = path, variables = native.netcdf_variables(path), interpolated = {}, kept = {}, loaders = {} }
  for name, field in pairs(state._scope.fields) do
    if not (check.find(own.keep or {}, name) or (settings.start or {})[name]) then
      local is_kept = start_file.is_mask(field) or check.find(own.keep_if_interpolated or {}, name) ~= nil
      plan_field(plan, name, field, is_kept)
    end
  end
  return plan
end

---@param state neap.State
---@param own neap.OwnState
---@return neap.InitPlan?
function Overrides:take(state, own)
  local settings, fields, number = self.run.settings, state._scope.fields, check.find(self.run.made.state, state) or 0
  if self.strangers[number] or self.plans[number] ~= nil then return nil end
  for _, field in pairs(own.mask and fields or {}) do
    field.scope.mask = fields[own.mask]
  end
  local plan = settings.init and plan_init(state, own, settings)
  self.plans[number] = plan or false
  for name, field in pairs(fields) do
    local file = own.mask and start_file.unmasked(field)
    local loader = plan and plan.loaders[name]
      or file and function()
        field:set(0)
        field:set(file)
      end
    loader = arrays.loader(settings.start or {}, name, field, check.find(own.keep or {}, name) ~= nil, loader)
    if self.run.tuning then loader = self.run.tuning:following(name, field, loader) end
    if loader and not self.replaced[field.id] then
      field.pending, self.replaced[field.id], self.is_stale = loader, true, self.is_stale or field.was_read
    end
  end
  return plan
end

---neap.own_state: says which state the model will have, before the model is made.
---@param state neap.State
---@param own? neap.OwnState
---@return neap.InitPlan?
function Overrides.own_state(state, own)
  local scope = states.scope_of(state)
  check.that(scope and scope == rawget(state, "_scope"), "the first argument of neap.own_state", "a state", state)
  own = own or {}
  check.keys(own, { "mask", "keep", "keep_if_interpolated" }, "neap.own_state")
  for key, names in pairs { mask = { own.mask }, keep = own.keep, keep_if_interpolated = own.keep_if_interpolated } do
    check.that(type(names) == "table", key, "a list of fields", names)
    for _, name in ipairs(names) do
      check.choice(name, check.names(state._scope.fields), "field")
    end
  end
  local overrides = state.grid.run.overrides
  return overrides and overrides:take(state, own)
end

---Takes the built model's state. If the script has seen stale values, or another state has been given the model's, it
---must run again.
---@param model neap.Model
---@return (fun(run: neap.Context): neap.Overrides)? again Prepares the new run.
function Overrides:settle(model)
  local number = check.find(self.run.made.state, model.state) or 0
  local was_said, own, strangers, ids = self.plans[number] ~= nil, { mask = model.mask }, {}, {}
  self:take(model.state, own)
  for _, field in pairs(model.state._scope.fields) do
    ids[field.id] = true
  end
  for other in pairs(self.plans) do
    for _, field in pairs(other ~= number and self.run.made.state[other]._scope.fields or {}) do
      strangers[other] = strangers[other] or self.replaced[field.id] and not ids[field.id] or nil
    end
  end
  if not (self.is_stale or next(strangers)) then return nil end
  return function(run)
    local overrides = Overrides.new(run, strangers)
    function run.on_state(state, made)
      if made == number and not was_said then overrides:take(state, own) end
    end
    return overrides
  end
end

---@param plan neap.InitPlan
---@param fields table<string, neap.Field>
local function report(plan, fields)
  local wanted, unused, is_used = check.names(states.components(fields)), {}, false
  for variable in pairs(plan.variables) do
    local is_wanted = check.find(wanted, variable) ~= nil
    unused[#unused + 1], is_used = not is_wanted and variable or nil, is_used or is_wanted
  end
  if not is_used then
    local held = unused[1] and table.concat(unused, ", ") or "no variables"
    errors.refuse("%s has none of the model's fields (%s); it holds %s", plan.path, table.concat(wanted, ", "), held)
  end
  local kept, interpolated = table.concat(check.names(plan.kept), ", "), check.names(plan.interpolated)
  if plan.shape and not next(plan.loaders) then
    errors.refuse("%s is on another grid, and holds only what is never interpolated: %s", plan.path, kept)
  end
  for _, variable in ipairs(unused) do
    if plan.variables[variable] >= 2 then
      errors.note("%s: ignoring %s", plan.path, check.unknown("field", variable, wanted))
    end
  end
  if not plan.shape then return end
  errors.note(
    "%s is on another grid, of %s: interpolating %s%s",
    plan.path,
    plan.shape,
    interpolated[1] and table.concat(interpolated, ", ") or "nothing",
    kept ~= "" and "; the model keeps its own " .. kept or ""
  )
end

---Makes the replacements that are still waiting.
---@param state neap.State
function Overrides:finish(state)
  local fields, plan = state._scope.fields, self.plans[check.find(self.run.made.state, state) or 0]
  local for_fields = {}
  for name, value in pairs(self.run.settings.start or {}) do
    if not (self.run.tuning and self.run.tuning.names[name]) then for_fields[name] = value end
  end
  arrays.check_names(for_fields, fields)
  if plan then report(plan, fields) end
  for _, field in pairs(fields) do
    if field.pending then field:before_read() end
  end
end

return Overrides
