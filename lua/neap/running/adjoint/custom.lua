-- An operation whose adjoint a library gives, as neap.with_adjoint does. Two entries of the tape enclose it. Going
-- backward, the later calls the library's function, and the earlier adds what that has left to the inputs' adjoints.
local Plan = require "neap.running.adjoint.plan"
local field = require "neap.language.field"
local ghosts = require "neap.running.adjoint.ghosts"
local slots = require "neap.running.adjoint.slots"

---@class neap.AdjointSpec
---@field inputs? neap.Field[]
---@field outputs? neap.Field[]
---@field needs? neap.Field[]
---@field back? fun(adjoints: table<neap.Field, neap.Field>)
---@field is_private? boolean `back` writes only what it has made itself, so nothing is undone.

---What calls with the same fields share.
---@class neap.Custom
---@field inputs neap.Slot[]
---@field outputs neap.Slot[]
---@field needs neap.Slot[]
---@field watched neap.Influence[]
---@field adjoints table<neap.Field, neap.Field> What the library's function gets.
---@field heirs table<neap.Slot, neap.Slot> Their components.
---@field all neap.Slot[] The inputs and the outputs.
---@field cases table

local NONE = {}

---@param tape neap.Tape
---@param spec neap.AdjointSpec
---@return neap.Custom
local function describe(tape, spec)
  local self = { inputs = {}, outputs = {}, needs = {}, watched = {}, adjoints = {}, heirs = {}, all = {}, cases = {} }
  for _, key in ipairs { "inputs", "outputs", "needs" } do
    for _, each in ipairs(spec[key] or NONE) do
      local own = tape:look_up(each.handles)
      slots.add_all(self[key], own)
      if key ~= "needs" and not self.adjoints[each] then
        local shape = { shape = each.shape, count = #own, on_faces = each.on_faces }
        shape.precision = each.precision == "f16" and "f32" or each.precision
        self.adjoints[each] = field.new("d_" .. each.name, shape, each.vocabulary, each.scope)
        for n, heir in ipairs(tape:look_up(self.adjoints[each].handles)) do
          self.heirs[own[n]] = heir
          slots.add(self.all, own[n])
        end
      end
    end
  end
  for _, slot in ipairs(self.inputs) do
    slots.add_all(self.watched, slots.sources(slot))
  end
  for _, slot in ipairs { table.unpack(self.needs) } do
    slots.add_all(self.needs, slots.ghost_reads(slot))
  end
  return self
end

---@param tape neap.Tape
---@param self neap.Custom
---@param case table
---@return neap.Operation
local function opening(tape, self, case)
  local function make(plan)
    for _, slot in ipairs(self.inputs) do
      if slots.any(slots.sources(slot), plan.active) then
        plan:gain(slot, function(kernel) return kernel:load(self.heirs[slot]) end)
        ghosts.finish(plan, slot)
      end
    end
    for _, slot in ipairs(self.all) do
      plan:discard(self.heirs[slot])
    end
  end
  return {
    reads = NONE,
    writes = NONE,
    plan = function(call) return call.is_live and Plan.find(tape, case, self.inputs, make) or nil end,
  }
end

---What it needs has been put back, and must not be computed again, even if it was deferred when the run ended.
---@param tape neap.Tape
---@param spec neap.AdjointSpec
---@param adjoints table<neap.Field, neap.Field>
local function call_back(tape, spec, adjoints)
  local back, deferred = assert(spec.back), {}
  for n, each in ipairs(spec.needs or NONE) do
    deferred[n], each.deferred = each.deferred, false
  end
  if spec.is_private then
    back(adjoints)
  else
    tape:aside(back, adjoints)
  end
  for n, each in ipairs(spec.needs or NONE) do
    each.deferred = each.deferred or deferred[n]
  end
end

---@param tape neap.Tape
---@param self neap.Custom
---@return neap.Operation
local function closing(tape, self)
  local case = {}
  local function make(plan)
    for _, slot in ipairs(self.all) do
      if self.outputs[slot] then
        plan:move(slot, self.heirs[slot])
      else
        plan:write(self.heirs[slot])
      end
    end
    slots.add_all(plan.needs, self.needs)
    plan:add(function(call) call_back(tape, call.spec, self.adjoints) end)
  end
  local function plan(call)
    call.is_live = slots.any_has(self.outputs, "is_live")
    return call.is_live and Plan.find(tape, case, self.outputs, make) or nil
  end
  return { reads = self.needs, writes = NONE, plan = plan }
end

---@param spec neap.AdjointSpec
---@return string
local function key_of(spec)
  local parts = {}
  for _, key in ipairs { "inputs", "outputs", "needs" } do
    for _, each in ipairs(spec[key] or NONE) do
      table.insert(parts, key .. each.id)
    end
  end
  return table.concat(parts)
end

---@param tape neap.Tape
---@param spec neap.AdjointSpec
---@param fn function
---@return any ...
return function(tape, spec, fn, ...)
  for _, key in ipairs { "inputs", "needs" } do
    for _, each in ipairs(spec[key] or NONE) do
      each:before_read()
    end
  end
  local self = tape:once(key_of(spec), describe, tape, spec)
  local case, call = slots.case_of(self.cases, self.watched, "is_active"), { spec = spec }
  case.active = case.active or slots.now_active(self.watched)
  local is_active = slots.any(self.watched, case.active)
  if is_active then tape:append(tape:once(case, opening, tape, self, case), call) end
  local results = table.pack(tape:holding(fn, ...))
  if is_active then tape:append(tape:once(self, closing, tape, self), call) end
  for _, slot in ipairs(self.outputs) do
    slot.is_active = is_active
  end
  return table.unpack(results, 1, results.n)
end
