-- What a kernel's call has to do with limits: the fields and parameters that it uses.

---@class neap.Pass
---@field binding neap.Binding
---@field uses table<neap.Parameter, neap.Parameter> To itself or, for one of a state that the call replaces, to that.
---@field reads table<neap.Field, boolean>
---@field on_cells neap.CellLimit[] Those that it has to do with.
---@field variants neap.Variant
local Pass = {}
Pass.__index = Pass

---@param binding neap.Binding
---@return neap.Pass
function Pass.new(binding)
  local self, scope = { binding = binding, uses = {}, reads = {}, on_cells = {}, variants = {} }, binding.scope
  for _, name in ipairs(binding.trace.params) do
    local used = scope.params[name]
    if used then self.uses[used], self.uses[scope.base and scope.base.params[name] or used] = used, used end
  end
  for _, field in ipairs(binding.read) do
    self.reads[field] = true
  end
  return setmetatable(self, Pass)
end

---The values of some parameters, as they were when a limit was last worked out.
---@alias neap.Seen { parameter: neap.Parameter, used: neap.Parameter?, edits: integer? }[]

---@param seen neap.Seen
---@return boolean uses_any
---@return boolean has_other_values
function Pass:compare(seen)
  local uses_any = false
  for n = 1, #seen do
    local entry = seen[n]
    local used = self.uses[entry.parameter]
    if used and (used ~= entry.used or used.edits ~= entry.edits) then return true, true end
    uses_any = uses_any or used ~= nil
  end
  return uses_any, false
end

---@param seen neap.Seen
function Pass:note(seen)
  for n = 1, #seen do
    local entry = seen[n]
    local used = self.uses[entry.parameter] or entry.parameter
    entry.used, entry.edits = used, used.edits
  end
end

return Pass
