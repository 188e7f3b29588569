-- Works out a limit that is a Lua function, and decides which of its values a step really used. A step may set
-- parameters between its kernels, so the value that it starts with may be left over from the last one.
local CellLimit = require "neap.running.limits.cell_limit"
local check = require "neap.check"
local errors = require "neap.errors"
local states = require "neap.language.state"

---@class neap.FunctionWatch
---@field run neap.Context
---@field limit neap.Limit
---@field state neap.State
---@field place neap.Place?
---@field fields table<neap.Field, boolean> The state's.
---@field seen neap.Seen The parameters that it read.
---@field runs_kernels boolean Then it is costly, and is worked out again only for other values of those parameters.
---@field first number At the start of the step.
---@field value number
---@field is_kept? boolean Whether a kernel of this step has run within the limit. Nil until one runs at all.
local FunctionWatch = {}
FunctionWatch.__index = FunctionWatch

---@param run neap.Context
---@param limit neap.Limit
---@param state neap.State
---@param place neap.Place?
---@return neap.FunctionWatch
function FunctionWatch.new(run, limit, state, place)
  local fields = {}
  for _, field in pairs(states.scope_of(state).fields) do
    fields[field] = true
  end
  return setmetatable({ run = run, limit = limit, state = state, place = place, fields = fields }, FunctionWatch)
end

---@param parameter neap.Parameter
function FunctionWatch:on_parameter(parameter)
  table.insert(self.seen, { parameter = parameter, used = parameter, edits = parameter.edits })
end

---@param binding neap.Binding
---@return neap.Binding
function FunctionWatch:on_pass(binding)
  self.runs_kernels = true
  for _, name in ipairs(binding.trace.params) do
    if binding.scope.params[name] then self:on_parameter(binding.scope.params[name]) end
  end
  return binding
end

---@return number
function FunctionWatch:evaluate()
  local run, watcher = self.run, self.run.watcher
  self.seen, self.runs_kernels, run.watcher = {}, false, self
  local value = self.limit.value(self.state)
  run.watcher, self.value = watcher, value
  if type(value) ~= "number" then
    errors.refuse_at(self.place, "the limit on %s must give a number, not %s", self.limit.name, check.show(value))
  end
  return value
end

---With the values that a call gives in place of the state's parameters.
---@param pass neap.Pass
function FunctionWatch:evaluate_for(pass)
  local own = {}
  for _, entry in ipairs(self.seen) do
    local parameter, used = entry.parameter, pass.uses[entry.parameter]
    if used and used ~= parameter and not own[parameter] then
      own[parameter] = parameter:get()
      parameter:set(used:get())
    end
  end
  self:evaluate()
  for parameter, value in next, own do
    parameter:set(value)
  end
  pass:note(self.seen)
end

---@return boolean
function FunctionWatch:is_within()
  local most = self.limit.at_most
  return self.value <= most + math.abs(most) * CellLimit.slack[self.runs_kernels and self.run.arithmetic or "f64"]
end

function FunctionWatch:judge()
  if self:is_within() then return end
  self.run.runtime:flush() -- What went wrong earlier comes first.
  errors.fail(
    "step %d: %s is %.4g, past the stability limit of %.4g, so the run would be unstable; %s",
    self.run.step,
    self.limit.name,
    self.value,
    self.limit.at_most,
    self.limit.remedy
  )
end

function FunctionWatch:before_step()
  self.first, self.is_kept = self:evaluate(), nil
  if self.runs_kernels and not self.seen[1] then self:judge() end
end

---@param pass neap.Pass
function FunctionWatch:before_pass(pass)
  local uses_parameters, has_other_values = pass:compare(self.seen)
  local concerns = uses_parameters
  for _, field in ipairs(pass.binding.written) do
    concerns = concerns or self.fields[field]
  end
  if not concerns then return end
  if has_other_values or not self.runs_kernels then self:evaluate_for(pass) end
  if uses_parameters or self.value ~= self.first then self:judge() end
  self.is_kept = self.is_kept or self:is_within()
end

function FunctionWatch:after_step()
  if self.is_kept then return end
  if self.is_kept == nil and not self.runs_kernels then self:evaluate() end
  self:judge()
end

---No step follows, so a limit that depends on its length no longer applies.
function FunctionWatch:after_run()
  if not (self.runs_kernels or self.limit.every) then return end
  local run, dt, value = self.run, self.run.dt, self:evaluate()
  if self:is_within() then return end
  run:set_clock(run.t, dt / 2)
  if self:evaluate() == value or value ~= value then self:judge() end
  run:set_clock(run.t, dt)
end

return FunctionWatch
