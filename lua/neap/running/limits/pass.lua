-- What a kernel's call has to do with limits: the fields and parameters that it uses.
local CellLimit = require "neap.language.cell_limit"

---The passes that stand for a call when some limits on cells are due.
---@class neap.Variant
---@field limits neap.CellLimit[]
---@field before? neap.Binding[]
---@field instead? neap.Binding
---@field [neap.CellLimit] neap.Variant With one more.

---@class neap.Pass
---@field binding neap.Binding
---@field uses table<neap.Parameter, neap.Parameter> To itself or, for one of a state that the call replaces, to that.
---@field reads table<neap.Field, boolean>
---@field plain neap.Variant
---@field watches { watch: neap.CellWatch, other_fields: neap.Field[] }[] The limits on cells that it has to do with.
local Pass = {}
Pass.__index = Pass

---@param binding neap.Binding
---@return neap.Pass
function Pass.new(binding)
  local self, scope = { binding = binding, uses = {}, reads = {}, watches = {}, plain = { limits = {} } }, binding.scope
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

---@param variant neap.Variant
---@param limit neap.CellLimit
---@return neap.Variant
function Pass.extend(variant, limit)
  variant[limit] = { limits = { table.unpack(variant.limits) } }
  table.insert(variant[limit].limits, limit)
  return variant[limit]
end

---Queues the tests that need passes of their own.
---@param variant neap.Variant
---@return neap.Binding What to queue in place of the call.
function Pass:begin(variant)
  if not variant.before then
    variant.before, variant.instead = CellLimit.join(self.binding, variant.limits, self.uses)
  end
  for n = 1, #variant.before do
    variant.before[n]:queue()
  end
  return variant.instead
end

return Pass
