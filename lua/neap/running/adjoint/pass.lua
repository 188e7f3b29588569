-- A bound kernel, reduction or boundary, as the tape knows it: what it reads and writes, and what depends on what.
local boxes = require "neap.running.adjoint.boxes"
local slots = require "neap.running.adjoint.slots"

---@class neap.TapedPass
---@field handle lightuserdata
---@field label string
---@field trace neap.Trace
---@field grid neap.TapedGrid
---@field other neap.TapedGrid
---@field list? neap.TapedGrid If it runs over one.
---@field range neap.Range
---@field edges table<integer, boolean> The axes along which it also computes the last faces.
---@field inputs neap.Slot[]
---@field params neap.TapedParameter[]
---@field outputs neap.Slot[] None, for a reduction.
---@field smooth table<integer, neap.native.Read[]> By output.
---@field reaches? neap.Depths[] By input: the ghost cells that it reads. This and the rest come with `study`.
---@field reads neap.Slot[] With those that it writes in part.
---@field depends neap.Influence[][] By output.
---@field watched neap.Influence[] All that can decide what its adjoint is.
---@field cases table<boolean, table> By whether it is held.
local Pass = {}
Pass.__index = Pass

---@param handle lightuserdata
---@param spec table As runtime:bind takes it.
---@param tape neap.Tape
---@return neap.TapedPass
function Pass.new(handle, spec, tape)
  local known = tape.known
  local self = { handle = handle, label = spec.label, trace = spec.trace, edges = {}, smooth = {} }
  self.grid, self.other, self.range = known[spec.grid], known[spec.other], boxes.new(spec.from, spec.to)
  self.inputs, self.params = tape:look_up(spec.inputs), tape:look_up(spec.params)
  self.outputs, self.next = tape:look_up(spec.outputs), known[spec.next]
  self.list = spec.trace.scope.list and self.inputs[1].grid or nil
  local edge = self.next
  while edge do
    self.edges[edge.trace.recipe.last_faces], edge = true, edge.next
  end
  return setmetatable(self, Pass)
end

---@return neap.Slot[]
function Pass:used()
  local used = {}
  for n, slot in ipairs(self.inputs) do
    if self.trace.builder:reads(n - 1) then slots.add(used, slot) end
  end
  return used
end

---@param output integer
---@return neap.native.Read[]
function Pass:smooth_reads(output)
  self.smooth[output] = self.smooth[output] or self.trace.builder:sources(self.trace.outputs[output].id)
  return self.smooth[output]
end

---@param read neap.native.Read
---@return neap.Influence
function Pass:source_of(read) return (read.op == "param" and self.params or self.inputs)[read.slot + 1] end

---@param output integer
---@return neap.Influence[]
function Pass:direct_sources(output)
  local sources = {}
  for _, read in ipairs(self:smooth_reads(output)) do
    slots.add(sources, self:source_of(read))
  end
  return sources
end

---The cells that it computes of an output or, with none named, of any.
---@param output? integer
---@return neap.Range
function Pass:range_of(output)
  local range, slot = self.range, self.outputs[output]
  for axis in pairs(self.edges) do
    if not slot or slot.face == axis then range = boxes.with(range, axis, range.from[axis], range.to[axis] + 1) end
  end
  return range
end

---@param output integer
---@return boolean
function Pass:writes_whole(output)
  if self.list then return self.outputs[output].grid == self.list end
  return self.grid.is_list or boxes.holds(self.range, boxes.new({}, self.grid.cells))
end

---@param input integer
---@return neap.Depths
function Pass:find_reach(input)
  local slot, read, range = self.inputs[input], self.trace.builder:describe_input(input - 1), self:range_of()
  local interior, margin = slots.interior(slot), self.trace.inputs[input].margin
  if read.access == "unused" or slot.grid.is_list then return boxes.beyond(interior, interior) end
  if not margin then
    return boxes.beyond(boxes.hull(boxes.moved(range, read.low), boxes.moved(range, read.high)), interior)
  end
  local depths = { margin, slot.grid.dim > 1 and margin or 0, slot.grid.dim > 2 and margin or 0 }
  return { depths, depths }
end

---@param input integer
---@return boolean
function Pass:reads_ghosts(input) return not boxes.is_none(self.reaches[input]) end

---Waits until the pass is first recorded, as its fields may not have had their boundaries when it was bound.
function Pass:study()
  if self.reaches then return end
  self.cases = { [true] = {}, [false] = {} }
  self.reaches, self.reads, self.depends, self.watched = {}, self:used(), {}, {}
  for n, slot in ipairs(self.inputs) do
    self.reaches[n] = self:find_reach(n)
    if self:reads_ghosts(n) then slots.add_all(self.reads, slots.ghost_reads(slot)) end
  end
  slots.add_all(self.reads, self.list and self.list.positions or {})
  for n in ipairs(self.trace.outputs) do
    local slot, depends, old = self.outputs[n], {}, {}
    for _, read in ipairs(not (slot and slot.precision == "u8") and self:smooth_reads(n) or {}) do
      local input = read.slot + 1
      local sources = read.op ~= "param" and slots.sources(self.inputs[input], self:reads_ghosts(input))
      slots.add_all(depends, sources or { self:source_of(read) })
      old[read.slot] = old[read.slot] or self:source_of(read) == slot or nil
    end
    if next(old) then self.trace.builder:mark_clips(self.trace.outputs[n].id, { inputs = old, params = {} }) end
    if slot and not self:writes_whole(n) then slots.add(self.reads, slot) end
    slots.add_all(self.watched, depends)
    slots.add_all(self.watched, { slot })
    self.depends[n] = depends
  end
end

return Pass
