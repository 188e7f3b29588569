-- Decides when a limit on cells is tested: in the first kernel of a step that uses its fields or parameters, and in
-- any later one that has other values of those parameters.

---@class neap.CellWatch
---@field run neap.Context
---@field limit neap.CellLimit
---@field seen neap.Seen
---@field tested_in? integer The step.
---@field alone? neap.Binding
local CellWatch = {}
CellWatch.__index = CellWatch

---@param run neap.Context
---@param limit neap.CellLimit
---@return neap.CellWatch
function CellWatch.new(run, limit)
  local seen = {}
  for _, parameter in pairs(limit.params) do
    table.insert(seen, { parameter = parameter })
  end
  return setmetatable({ run = run, limit = limit, seen = seen }, CellWatch)
end

---@param pass neap.Pass
---@return boolean
function CellWatch:concerns(pass)
  -- A pass over a set cannot test the whole grid, and a later one may.
  local scope = pass.binding.scope
  if scope.list or scope.grid.host and scope.grid ~= self.limit.binding.scope.grid then return false end
  for _, field in pairs(self.limit.fields) do
    if pass.reads[field] then return true end
  end
  return (pass:compare(self.seen))
end

---@param pass neap.Pass
---@return neap.Field[] Those that the limit reads and the pass does not, which the step may have discarded.
function CellWatch:other_fields(pass)
  local fields = {}
  for _, field in ipairs(self.limit.binding.read) do
    if not pass.reads[field] then table.insert(fields, field) end
  end
  return fields
end

---@param pass neap.Pass
---@param other_fields neap.Field[]
---@return boolean is_due The caller must then test the limit with this pass.
function CellWatch:claim(pass, other_fields)
  local run = self.run
  if self.tested_in == run.step and not select(2, pass:compare(self.seen)) then return false end
  for n = 1, #other_fields do
    if not other_fields[n]:has_values() then return false end
  end
  self.tested_in = run.step
  pass:note(self.seen)
  return true
end

function CellWatch:test_alone()
  self.alone = self.alone or self.limit:alone {}
  self.alone:queue()
end

function CellWatch:after_step()
  if self.tested_in ~= self.run.step then self:test_alone() end
end

function CellWatch:after_run()
  if next(self.limit.fields) and not self.limit:uses_dt() then self:test_alone() end
end

return CellWatch
