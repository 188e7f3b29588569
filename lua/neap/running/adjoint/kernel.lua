-- Builds one of the kernels of an adjoint, mostly on a copy of the graph that it is the adjoint of.
local boxes = require "neap.running.adjoint.boxes"
local check = require "neap.check"
local functions = require "neap.language.functions"
local native = require "neap.native"
local slots = require "neap.running.adjoint.slots"
local symbol = require "neap.language.symbol"

---@class neap.AdjointKernel
---@field tape neap.Tape
---@field pass neap.TapedPass
---@field builder neap.native.Kernel
---@field is_thin boolean
---@field inputs neap.Slot[] The pass's, and then its own.
---@field params { handle: lightuserdata }[]
---@field outputs neap.Slot[]
---@field names string[]
---@field loads table<neap.Slot, integer>
---@field bounds table<string, neap.Symbol>
---@field is_random? boolean
local Kernel = {}
Kernel.__index = Kernel

local ORIGIN = { 0, 0, 0 }

---@param tape neap.Tape
---@param pass neap.TapedPass
---@param purpose string For its name.
---@return neap.AdjointKernel
function Kernel.new(tape, pass, purpose)
  local recipe = pass.trace.recipe
  local self = { tape = tape, pass = pass, outputs = {}, names = {}, loads = {}, bounds = {} }
  self.builder, self.is_thin = pass.trace.builder:copy(recipe.name .. "_" .. purpose), recipe.form.thin
  self.inputs, self.params = { table.unpack(pass.inputs) }, { table.unpack(pass.params) }
  return setmetatable(self, Kernel)
end

---A pass that does nothing, on a component's grid and in its precision, for kernels that start from no graph.
---@param slot neap.Slot
---@param is_thin? boolean
---@return neap.TapedPass
function Kernel.blank(slot, is_thin)
  local trace =
    { builder = native.kernel("field", slot.grid.dim), recipe = { name = "field", form = { thin = is_thin } } }
  trace.real = slot.precision == "f64" and "f64" or "f32"
  local label = ("the field '%s'"):format(slot.name)
  local pass = { trace = trace, label = label, grid = slot.grid, other = slot.grid, inputs = {}, params = {} }
  return pass --[[@as any]]
end

---Widens the halos as far as a pass's adjoint is likely to need. Later, that would move every snapshot too.
---@param tape neap.Tape
---@param pass neap.TapedPass
function Kernel.make_room(tape, pass)
  local slot, reach = pass.outputs[1], { 0, 0, 0 }
  for n in ipairs(pass.inputs) do
    local read = pass.trace.builder:describe_input(n - 1)
    for axis = 1, 3 do
      reach[axis] = math.max(reach[axis], -read.low[axis], read.high[axis])
    end
  end
  if not slot or pass.list or boxes.is_none { reach, reach } then return end
  local kernel, box = Kernel.new(tape, Kernel.blank(slot, true), "room"), slots.interior(slot)
  -- The adjoint writes one reach out, from what it has stored in two, from what it has read in three.
  for _ = 1, 3 do
    box = boxes.aligned(boxes.grown(box, { reach, reach }))
  end
  kernel:output(slot, 0)
  kernel:bind(box)
end

---@param id integer
---@return neap.Symbol
function Kernel:value(id) return symbol.new(self.builder, id) end

---Thin kernels leave out the names, so that many fields can share their code.
---@param slot neap.Slot
---@return string
function Kernel:name_of(slot) return self.is_thin and "field" or slot.name end

---@param slot neap.Slot
---@param at? integer[]
---@return neap.Symbol
function Kernel:load(slot, at)
  if not self.loads[slot] then
    self.loads[slot] = self.builder:add_input(self:name_of(slot), slot.precision)
    table.insert(self.inputs, slot)
  end
  return self:value(self.builder:leaf("load", self.loads[slot], at or ORIGIN))
end

---@param slot neap.Slot On the kernel's own grid.
---@param index neap.Value[]
---@return neap.Symbol
function Kernel:gather(slot, index)
  local input, ids = self.builder:add_input(self:name_of(slot), slot.precision, 0, false, slot.grid.dim), {}
  table.insert(self.inputs, slot)
  for axis = 1, 3 do
    ids[axis] = symbol.id_in(self.builder, axis <= slot.grid.dim and index[axis] or 0, false)
  end
  return self:value(self.builder:gather(input, 0, table.unpack(ids)))
end

---@param handle lightuserdata
---@return neap.Symbol
function Kernel:parameter(handle)
  table.insert(self.params, { handle = handle })
  return self:value(self.builder:leaf("param", self.builder:add_param "number", ORIGIN))
end

---A number that is no part of the kernel's text.
---@param value number
---@return neap.Symbol
function Kernel:number(value) return self:parameter(self.tape.native:parameter(value)) end

---@param axis integer
---@return neap.Symbol
function Kernel:index(axis)
  local op = self.pass.list and "load" or "index"
  return self:value(self.builder:leaf(op, axis - 1, ORIGIN))
end

---Whether the cell is in a box.
---@param box neap.Range
---@param span neap.Range The cells that it can be.
---@return neap.Value
function Kernel:is_in(box, span)
  local condition, beyond = true, boxes.beyond(span, box)
  local function bound(side, axis)
    local key = ("%s %d %d"):format(side, axis, box[side][axis])
    self.bounds[key] = self.bounds[key] or self:number(box[side][axis])
    return self.bounds[key]
  end
  for axis = 3, 1, -1 do
    if beyond[1][axis] > 0 then condition = condition & functions.le(bound("from", axis), self:index(axis)) end
    if beyond[2][axis] > 0 then condition = condition & functions.lt(self:index(axis), bound("to", axis)) end
  end
  return condition
end

---@alias neap.Seed { of: integer, adjoint: neap.Value, where: neap.Value }

---@class neap.Wanted
---@field inputs table<integer, boolean> By their slots in the graph, from 0.
---@field params table<integer, boolean>
---@field stops? table<integer, boolean> By node.
---@field most_points? integer Of a linear stencil that is transposed in the same kernel.

---@param seeds neap.Seed[]
---@param wanted neap.Wanted
---@param is_transposed? boolean
---@return neap.native.Read[]
function Kernel:pull(seeds, wanted, is_transposed)
  local ids = {}
  for n, seed in ipairs(seeds) do
    ids[n] = { seed.of, symbol.id_in(self.builder, seed.adjoint, false), symbol.id_in(self.builder, seed.where, true) }
  end
  return self.builder:pull(ids, wanted, is_transposed)
end

---@param reads neap.native.Read[]
---@return integer About the operations that their adjoints take.
function Kernel:size(reads)
  local ids = {}
  for n, read in ipairs(reads) do
    ids[n] = read.adjoint
  end
  return self.builder:size(ids)
end

---@param slot neap.Slot? None, in a reduction.
---@param value neap.Value
function Kernel:output(slot, value)
  local id = symbol.id_in(self.builder, value, false)
  for _, read in ipairs(self.pass.trace.is_random and self.builder:list_reads(id) or {}) do
    self.is_random = self.is_random or read.op == "random"
  end
  self.builder:add_output(slot and self:name_of(slot) or "sum", slot and slot.precision or "f64", id)
  self.outputs[#self.outputs + 1], self.names[#self.names + 1] = slot, slot and slot.name or "sum"
end

---@param things { grid: neap.TapedGrid? }[]
---@param list neap.TapedGrid
---@return table<integer, boolean>
local function listed(things, list)
  local is_listed = {}
  for n, slot in ipairs(things) do
    is_listed[n - 1] = slot.grid == list or nil
  end
  return is_listed
end

---@param things { handle: lightuserdata }[]
---@return lightuserdata[]
local function handles_of(things)
  local handles = {}
  for n, thing in ipairs(things) do
    handles[n] = thing.handle
  end
  return handles
end

---The ghost cells that the pass had, as far as there is a boundary to fill them.
---@param slot neap.Slot
---@param reach? neap.Depths
---@return neap.Depths
local function to_fill(slot, reach)
  local filled = { { 0, 0, 0 }, { 0, 0, 0 } }
  for side = 1, reach and 2 or 0 do
    for axis, depth in ipairs(reach and reach[side] or {}) do
      if slot.grid.periodic[axis] or slot.rules[2 * axis - 2 + side] then filled[side][axis] = depth end
    end
  end
  return filled
end

---@param reduce? table How it reduces, as a trace's form says.
---@return lightuserdata
function Kernel:program(reduce)
  local pass, builder, programs = self.pass, self.builder, self.tape.programs
  if pass.list then
    local has_repeats = pass.trace.recipe.form.has_repeats
    builder:set_listed(listed(self.inputs, pass.list), listed(self.outputs, pass.list), has_repeats)
  end
  builder:finish(check.merge({}, reduce or { thin = self.is_thin }, { real = pass.trace.real, size_params = {} }))
  local text = self.is_thin and builder:c_text() or self
  programs[text] = programs[text] or { handle = self.tape.native:program(builder) }
  return programs[text].handle
end

---@param range neap.Range
---@param reduce? table
---@param reaches? neap.Depths[] Of the pass's inputs, if not its own.
---@return lightuserdata binding
---@return neap.Slot[] needs The values of the run that it reads.
function Kernel:bind(range, reduce, reaches)
  local pass, program, needs, filled = self.pass, self:program(reduce), {}, {}
  for n, slot in ipairs(self.inputs) do
    filled[n] = to_fill(slot, (reaches or pass.reaches or {})[n])
    if pass.inputs[n] and self.builder:reads(n - 1) then
      slots.add(needs, slot)
      if not boxes.is_none(filled[n]) then slots.add_all(needs, slots.ghost_reads(slot)) end
    end
  end
  return self.tape.native:bind {
    program = program,
    grid = pass.grid.handle,
    other = pass.other.handle,
    label = "the adjoint of " .. pass.label,
    from = range.from,
    to = range.to,
    inputs = handles_of(self.inputs),
    params = handles_of(self.params),
    outputs = handles_of(self.outputs),
    names = self.names,
    filled = filled,
  },
    needs
end

return Kernel
