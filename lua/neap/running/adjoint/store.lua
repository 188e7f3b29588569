-- Keeps old values of components, so that a run can be taken back. A value is kept only if something wants it, and
-- only when it is about to be overwritten. A snapshot is no more than a mark on the tape: it wants each value from
-- before it that is read after it.

---@class neap.Store
---@field tape neap.Tape
---@field mark integer The latest, or 0 for none.
---@field kept neap.Kept[] In the order of the tape.
---@field idle table<neap.Slot, neap.Slot[]> Components that can hold each one's values.
---@field bytes integer
---@field most_bytes integer
local Store = {}
Store.__index = Store

---@class neap.Kept
---@field slot neap.Slot
---@field heir? neap.Slot It holds the values, unless there were none.
---@field at integer Where they were overwritten.
---@field born integer
---@field read_at integer
---@field bytes integer

---@param tape neap.Tape
---@return neap.Store
function Store.new(tape)
  return setmetatable({ tape = tape, mark = 1, kept = {}, idle = {}, bytes = 0, most_bytes = 0 }, Store)
end

---@param slot neap.Slot
---@param at integer
---@param how "pass"|"copy"|"discard" What is about to overwrite it.
function Store:keep(slot, at, how)
  local native, kept = self.tape.native, { slot = slot, at = at, born = slot.born, read_at = slot.read_at, bytes = 0 }
  self.kept[#self.kept + 1] = kept
  if not native:holds(slot.handle) then return end
  self.idle[slot] = self.idle[slot] or {}
  kept.heir, kept.bytes = table.remove(self.idle[slot]) or self.tape:slot_like(slot), native:measure(slot.handle)
  if how == "discard" then
    native:exchange(slot.handle, kept.heir.handle)
  else
    native:keep(slot.handle, kept.heir.handle, how == "pass")
  end
  self.bytes = self.bytes + kept.bytes
  self.most_bytes = math.max(self.most_bytes, self.bytes)
end

---Comes before an operation is carried out.
---@param operation neap.Operation
---@param at integer
function Store:before(operation, at)
  local mark, reads, writes = self.mark, operation.reads, operation.writes
  for n = 1, #reads do
    local slot = reads[n]
    slot.read_at, slot.is_wanted = at, slot.is_wanted or slot.born < mark
  end
  for n = 1, #writes do
    local slot = writes[n]
    if slot.is_wanted then self:keep(slot, at, operation.overwrites) end
    slot.born, slot.is_wanted = at, false
  end
end

---@param kept neap.Kept
function Store:release(kept)
  if not kept.heir then return end
  self.tape.native:discard(kept.heir.handle)
  table.insert(self.idle[kept.slot], kept.heir)
  self.bytes = self.bytes - kept.bytes
end

---Puts back what was overwritten at a place, which must be the last at which anything is kept.
---@param at integer
function Store:undo(at)
  local native, all = self.tape.native, self.kept
  while all[1] and all[#all].at >= at do
    local kept = table.remove(all)
    local slot = kept.slot
    if kept.heir then native:exchange(slot.handle, kept.heir.handle) end
    slot.born, slot.read_at, slot.is_wanted = kept.born, kept.read_at, true
    self:release(kept)
  end
end

---Drops what none of these marks wants.
---@param marks integer[]
function Store:thin(marks)
  local all = self.kept
  self.kept, self.mark = {}, marks[#marks]
  for _, kept in ipairs(all) do
    local is_wanted = false
    for _, mark in ipairs(marks) do
      is_wanted = is_wanted or kept.born < mark and mark <= kept.read_at
    end
    if is_wanted then
      table.insert(self.kept, kept)
    else
      self:release(kept)
    end
  end
end

return Store
