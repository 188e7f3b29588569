-- The numbers of a model that a run can be given other values of, or be differentiated by: the parameters of its
-- state, those that its script has made for other states and sets, and what a library has named with neap.tunable.
local arrays = require "neap.running.arrays"
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local fields = require "neap.language.field"

---@class neap.Tuning
---@field run neap.Context
---@field chosen table<integer, { name: string, edits: integer }> By the order in which parameters are made: those that
---an earlier build has found to be asked for, and which of their values is the last.
---@field numbers table<neap.Parameter, integer> That order.
---@field count integer
---@field own table<string, neap.Parameter|false> The script's, by name, unless several have it.
---@field scripts table<string, boolean> What the script has named itself.
---@field names table<string, boolean> Of all that are known.
---@field fields table<string, neap.Field> Those of them that are fields.
local Tuning = { __neap = true }
Tuning.__index = Tuning

---@param run neap.Context
---@param chosen? table
---@return neap.Tuning
function Tuning.new(run, chosen)
  return setmetatable(
    { run = run, chosen = chosen or {}, numbers = {}, count = 0, own = {}, scripts = {}, names = {}, fields = {} },
    Tuning
  )
end

---@param name string
---@return boolean
function Tuning:is_asked(name)
  local settings = self.run.settings
  return (settings.start or {})[name] ~= nil or check.find(settings.wrt or {}, name) ~= nil
end

---@param name string
---@param value number
---@return number
function Tuning:value(name, value)
  local run, given = self.run, (self.run.settings.start or {})[name]
  check.that(given == nil or check.is_finite(given), name, "a finite number", given)
  self.names[name], value = true, given or value
  return run.tape and check.find(run.settings.wrt, name) and run.tape:follow_number(name, value) or value
end

---A gradient by a field is by the values that it has at the moment when it could be given others.
---@param name string
---@param field neap.Field
---@param loader? function It gives those.
---@return function? loader
function Tuning:following(name, field, loader)
  local run = self.run
  if not (run.tape and check.find(run.settings.wrt, name)) then return loader end
  return function()
    if loader then loader() end
    run.tape:follow_field(name, field, run.settings.keeps_starts)
  end
end

---@param name string
---@param field neap.Field
function Tuning:field(name, field)
  local loader = arrays.loader(self.run.settings.start or {}, name, field, false)
  check.that(not field.was_read, name, "a field that has not been read yet", field)
  self.names[name], self.fields[name] = true, field
  field.pending = self:following(name, field, loader) or field.pending
end

---Sees each value that a parameter is given while the model is built.
---@param parameter neap.Parameter
---@param value number
---@return number
function Tuning:on_set(parameter, value)
  if not self.numbers[parameter] then
    self.count, self.numbers[parameter] = self.count + 1, self.count + 1
    local name = parameter.name
    if name ~= "parameter" and name ~= "colour" and errors.is_called_by_script() then
      self.own[name] = self.own[name] == nil and parameter
    end
  end
  local chosen = self.chosen[self.numbers[parameter]]
  return chosen and chosen.edits == parameter.edits and self:value(chosen.name, value) or value
end

---Which parameter a name stands for is known only once the model is built, and by then its value may have been used.
---@param state neap.State
---@return table? chosen For another build, if one is needed.
function Tuning:settle(state)
  local scope, chosen = state._scope, {}
  check.merge(self.own, scope.params)
  for name, parameter in pairs(self.own) do
    if parameter and not (self.names[name] or scope.fields[name]) then
      if self:is_asked(name) then chosen[self.numbers[parameter]] = { name = name, edits = parameter.edits } end
      self.names[name] = true
    end
  end
  return next(chosen) and chosen or nil
end

---Refuses a gradient by anything that is neither one of these nor a field.
---@param state neap.State
function Tuning:check_wrt(state)
  local run, numbers, maps = self.run, {}, {}
  for name in pairs(self.names) do
    table.insert(self.fields[name] and maps or numbers, name)
  end
  for name, field in pairs(state._scope.fields) do
    maps[#maps + 1] = field.precision ~= "u8" and name or nil
  end
  local function listed(names) return names[1] and table.concat(names, ", ") or "none" end
  local choices = ("Its parameters: %s. Its fields: %s"):format(listed(numbers), listed(maps))
  for _, name in ipairs(run.settings.wrt or {}) do
    if not (self.names[name] or check.find(maps, name)) then
      local what = run.options[name] and "is an option of %s, which is a constant in its kernels"
        or state._scope.fields[name] and "is a mask of whole numbers in %s"
        or "is no parameter or field of %s"
      errors.refuse_at(nil, "%s " .. what .. ", so there is no gradient by it. %s", check.show(name), run.name, choices)
    end
  end
end

---neap.tunable: names a number or a field of a library's, as if it belonged to the model's state.
---@generic T: number|neap.Field
---@param name string
---@param value T
---@return T
function Tuning.tunable(name, value)
  check.name(name, "parameter")
  check.that(check.is_finite(value) or fields.is(value), name, "a finite number or a field", value)
  local tuning = context.current().tuning
  local is_scripts = tuning and errors.is_called_by_script()
  if tuning and is_scripts then tuning.scripts[name] = true end
  -- A name that the script has used stays its own.
  if tuning and (tuning.scripts[name] or tuning.own[name]) and not is_scripts then return value end
  return tuning and (fields.is(value) and tuning.field or tuning.value)(tuning, name, value) or value
end

return Tuning
