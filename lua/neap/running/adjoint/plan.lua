-- The adjoint of one operation, as a list of steps. It is made once for each set of components that have adjoints.
-- One that has none is not live: its adjoint is zero, and takes no memory.
local Kernel = require "neap.running.adjoint.kernel"
local errors = require "neap.errors"
local read_values = require "neap.native".read_values
local slots = require "neap.running.adjoint.slots"

---@class neap.Plan
---@field tape neap.Tape
---@field active table<neap.Influence, boolean> Before the operation.
---@field steps fun(argument: any)[]
---@field needs neap.Slot[] Their values from before the operation.
---@field params neap.TapedParameter[] Those that it adds to the adjoints of.
---@field leaves boolean[] Whether each of the things that it was made for is then live.
local Plan = {}
Plan.__index = Plan

local SUM = { reduce = "sum", axes = { 0, 1, 2 }, reduced_axes = 3 }

---The plan for the things that are now live. It leaves them as the plan will.
---@param tape neap.Tape
---@param case { active: table?, plans: table? }
---@param things table[]
---@param make fun(plan: neap.Plan)
---@return neap.Plan
function Plan.find(tape, case, things, make)
  case.plans = case.plans or {}
  local found = slots.case_of(case.plans, things, "is_live")
  local self = found.plan
    or setmetatable({ tape = tape, active = case.active, steps = {}, needs = {}, params = {} }, Plan)
  if not found.plan then
    make(self)
    found.plan, self.leaves = self, {}
    for n, thing in ipairs(things) do
      self.leaves[n] = thing.is_live or false
    end
  end
  for n = 1, #things do
    things[n].is_live = self.leaves[n]
  end
  for _, parameter in ipairs(self.params) do
    parameter.value.is_live = true
  end
  return self
end

---@param step fun(argument: any)
function Plan:add(step) table.insert(self.steps, step) end

---@param slot neap.Slot
---@return neap.Slot
function Plan:adjoint(slot)
  slot.adjoint = slot.adjoint or self.tape:slot_like(slot, "d_" .. slot.name, slot.precision == "f16" and "f32" or nil)
  return slot.adjoint
end

---@param kernel neap.AdjointKernel
---@param range neap.Range
---@param reduce? table
---@param reaches? neap.Depths[]
function Plan:run(kernel, range, reduce, reaches)
  local native, binding, needs = self.tape.native, kernel:bind(range, reduce, reaches)
  slots.add_all(self.needs, needs)
  if kernel.is_random and next(kernel.pass.edges) then
    errors.refuse_at(nil, "%s: a gradient cannot follow random numbers on the last faces of a grid", kernel.pass.label)
  elseif kernel.is_random then
    self:add(function(argument) native:begin_step(argument.step, argument.draws) end)
  end
  self:add(function() native:enqueue(binding) end)
end

---@param pass neap.TapedPass
---@return table<integer, boolean> Its active parameters, by their slots in its graph.
function Plan:active_parameters(pass)
  local wanted = {}
  for n, parameter in ipairs(pass.params) do
    wanted[n - 1] = self.active[parameter] or nil
  end
  return wanted
end

---Adds to the adjoints of parameters the sums of what the cells pass to them.
---@param kernel neap.AdjointKernel
---@param seeds neap.Seed[]
---@param range neap.Range
---@param reaches? neap.Depths[]
function Plan:pull_parameters(kernel, seeds, range, reaches)
  self:sum(kernel, kernel:pull(seeds, { inputs = {}, params = self:active_parameters(kernel.pass) }), range, reaches)
end

---@param kernel neap.AdjointKernel
---@param reads neap.native.Read[] Of parameters, with each cell's part of their adjoints.
---@param range neap.Range
---@param reaches? neap.Depths[]
function Plan:sum(kernel, reads, range, reaches)
  local params, tape = {}, self.tape
  for n, read in ipairs(reads) do
    params[n] = kernel.pass:source_of(read)
    kernel:output(nil, kernel:value(read.adjoint))
  end
  if not params[1] then return end
  self:run(kernel, range, SUM, reaches)
  slots.add_all(self.params, params)
  self:add(function()
    for n, parameter in ipairs(params) do
      tape.sums:add_result(n, parameter.value)
    end
  end)
end

---As `sum`, over a list that can have a cell several times, which a reduction cannot.
---@param parameter neap.TapedParameter
---@param parts neap.Slot
function Plan:sum_entries(parameter, parts)
  slots.add(self.params, parameter)
  self:add(function()
    local number, entries =
      parameter.value, --[[@as neap.Tracked]]
      self.tape:interior(parts)
    self.tape.sums:settle()
    for _, part in ipairs(read_values(self.tape.native, parts.handle, entries.from, entries.to)) do
      number.adjoint = (number.adjoint or 0) + part
    end
  end)
end

---Writes a component by a formula of its own, or sets it to zero.
---@param slot neap.Slot
---@param formula? fun(kernel: neap.AdjointKernel): neap.Value
---@param range? neap.Range Thin, if given.
function Plan:write(slot, formula, range)
  local kernel = Kernel.new(self.tape, Kernel.blank(slot, range ~= nil), formula and "add" or "clear")
  kernel:output(slot, formula and formula(kernel) or 0)
  self:run(kernel, range or self.tape:interior(slot))
end

---Adds to a component's adjoint.
---@param slot neap.Slot
---@param gain fun(kernel: neap.AdjointKernel): neap.Value
function Plan:gain(slot, gain)
  local adjoint = self:adjoint(slot)
  self:write(adjoint, function(kernel) return gain(kernel) + (slot.is_live and kernel:load(adjoint) or 0) end)
  slot.is_live = true
end

---Gives a component an adjoint, of zeros if it has none.
---@param slot neap.Slot
function Plan:require(slot)
  if not slot.is_live then self:write(self:adjoint(slot)) end
  slot.is_live = true
end

---@param slot neap.Slot
function Plan:discard(slot)
  local native = self.tape.native
  self:add(function() native:discard(slot.handle) end)
end

---@param slot neap.Slot
function Plan:drop(slot)
  if slot.is_live then self:discard(self:adjoint(slot)) end
  slot.is_live = false
end

---Hands a component's adjoint over to another component.
---@param slot neap.Slot
---@param heir neap.Slot
function Plan:move(slot, heir)
  local native, adjoint = self.tape.native, self:adjoint(slot)
  self:require(slot)
  self:add(function() native:exchange(adjoint.handle, heir.handle) end)
  self:drop(slot)
end

return Plan
