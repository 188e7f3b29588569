-- Stands for the runtime of a run that is differentiated, and records what is asked of it from the moment that
-- anything is active: that is, depends on what the gradient is taken by. The tape can carry its operations out again
-- with no help from the script, so a snapshot holds nothing but fields.
local Kernel = require "neap.running.adjoint.kernel"
local Pass = require "neap.running.adjoint.pass"
local Store = require "neap.running.adjoint.store"
local Sums = require "neap.running.adjoint.sums"
local boxes = require "neap.running.adjoint.boxes"
local errors = require "neap.errors"
local native = require "neap.native"
local operations = require "neap.running.adjoint.operations"
local slots = require "neap.running.adjoint.slots"
local tracked = require "neap.language.tracked"

---A field or a number that the gradient is taken by.
---@class neap.Input
---@field field? neap.Field
---@field number? neap.Tracked
---@field start? any Its values, for a Taylor test.
---@field gradient? neap.Field
---@field is_live? boolean

---@class neap.Tape: neap.native.Runtime
---@field native neap.native.Runtime
---@field run neap.Context
---@field known table<lightuserdata, any> The grids, components, parameters and passes, by their handles.
---@field slots neap.Slot[] The run's own.
---@field operations neap.Operation[]
---@field arguments any[]
---@field length integer
---@field is_recording boolean
---@field is_held boolean Nothing that is computed is active.
---@field inputs table<string, neap.Input>
---@field store neap.Store
---@field snapshots neap.Snapshots
---@field sums neap.Sums
---@field made table What `once` has made.
---@field programs table Those of adjoints, by their text.
---@field reduced? { pass: neap.TapedPass, results: table?, step: integer?, draws: integer? } The last reduction.
---@field uploads { slot: neap.Slot, values: neap.Slot? }[] Those that have yet to be copied.
---@field step integer
---@field stamp integer Counts tracked numbers.
local Tape = { __neap = true }

function Tape.__index(self, key)
  local method = Tape[key] or key ~= "native" and self.native[key]
  if Tape[key] or not method then return method or nil end
  return function(_, ...) return method(self.native, ...) end
end

---@param runtime neap.native.Runtime
---@param snapshots neap.Snapshots
---@return neap.Tape
function Tape.new(runtime, snapshots)
  local self =
    { native = runtime, known = {}, slots = {}, operations = {}, arguments = {}, length = 0, step = 0, stamp = 0 }
  self.is_recording, self.is_held, self.inputs, self.made, self.programs = false, false, {}, {}, {}
  self.store, self.sums, self.snapshots, self.uploads = Store.new(self), Sums.new(runtime), snapshots, {}
  return setmetatable(self, Tape)
end

---@generic T
---@param key any
---@param make fun(...): T
---@return T
function Tape:once(key, make, ...)
  self.made[key] = self.made[key] or make(...)
  return self.made[key]
end

---A component that the tape does not follow.
---@param grid neap.TapedGrid
---@param name string
---@param precision string
---@param face? integer
---@return neap.Slot
function Tape:new_slot(grid, name, precision, face)
  local slot = { grid = grid, name = name, precision = precision, face = face, rules = {}, walls = {} }
  slot.handle = self.native:component(grid.handle, precision, name, face and face - 1)
  slot.is_active, slot.is_live, slot.is_wanted, slot.born, slot.read_at = false, false, false, 0, 0
  return slot
end

---@param slot neap.Slot
---@param name? string
---@param precision? string
---@return neap.Slot
function Tape:slot_like(slot, name, precision)
  return self:new_slot(slot.grid, name or slot.name, precision or slot.precision, slot.face)
end

---@param handles lightuserdata[]
---@return any[]
function Tape:look_up(handles)
  local own = {}
  for n, handle in ipairs(handles) do
    own[n] = self.known[handle]
  end
  return own
end

---As slots.interior, but it knows how long a list now is.
---@param slot neap.Slot
---@return neap.Range
function Tape:interior(slot)
  return slot.grid.is_list and boxes.new({}, { (select(2, self.native:measure(slot.handle))) }) or slots.interior(slot)
end

---@param slot neap.Slot An adjoint.
---@param values number[]
---@param box neap.Range
function Tape:upload(slot, values, box)
  if native.write_values(self.native, slot.handle, values, box.from, box.to) then
    errors.fail("the adjoint of a number in Lua is non-finite")
  end
end

---Adds an operation to the tape, and carries it out.
---@param operation neap.Operation
---@param argument any
function Tape:append(operation, argument)
  if self.uploads[1] and not operation.is_upload then self:copy_uploads() end
  local at = self.length + 1
  self.length, self.operations[at], self.arguments[at] = at, operation, argument or nil
  self.store:before(operation, at)
  if operation.run then operation.run(argument) end
end

---Takes back the operations from `first` to `last`.
---@param first integer
---@param last integer
function Tape:rewind(first, last)
  for at = last, first, -1 do
    local undo = self.operations[at].undo
    self.store:undo(at)
    if undo then undo(self.arguments[at]) end
  end
end

---Calls a function in which nothing becomes active.
---@param fn function
---@return any ...
function Tape:holding(fn, ...)
  local was_held = self.is_held
  local _ <close> = setmetatable({}, { __close = function() self.is_held = was_held end })
  self.is_held = true
  return fn(...)
end

---The same function, followed or held as it would be now, whenever it is called.
---@param fn function
---@return function
function Tape:as_now(fn)
  local is_held = self.is_held
  return function()
    self:holding(function()
      self.is_held = is_held
      fn()
    end)
  end
end

---Calls a library's function in the midst of going backward, and takes back what it has done to the run.
---@param fn function
function Tape:aside(fn, ...)
  local length = self.length
  self.is_recording = true
  self:holding(fn, ...)
  self.is_recording = false
  self:rewind(length + 1, self.length)
  self.length = length
end

---Makes a number tracked.
---@param number table
---@return number|neap.Tracked
function Tape:track(number)
  if not self.is_recording then return number.value end
  self.stamp = self.stamp + 1
  number.tape, number.stamp = self, self.stamp
  return setmetatable(number, tracked.class)
end

---Records the arithmetic behind a number that goes into a parameter, a field or the result. Any other, such as that
---of a limit or a step's length, is never recorded, and so takes no memory.
---@param value number|neap.Tracked
function Tape:use(value)
  local waiting = { self.is_recording and tracked.is(value) and value or nil }
  while waiting[1] do
    local number = waiting[#waiting] --[[@as neap.Tracked]]
    local a, b = number.a, number.b
    local operand = a and not a.is_recorded and a or b and not b.is_recorded and b
    if operand then
      waiting[#waiting + 1] = operand
    else
      local is_new = (a or b) and not number.is_recorded
      if is_new then self:append(self:once("arithmetic", operations.arithmetic, self), number) end
      waiting[#waiting], number.is_recorded = nil, true
    end
  end
end

function Tape:begin()
  if not self.is_recording then tracked.begin() end
  self.is_recording = true
end

function Tape:finish()
  self:copy_uploads()
  self.is_recording = false
  tracked.finish()
end

---@param name string
---@param value number
---@return neap.Tracked
function Tape:follow_number(name, value)
  self:begin()
  -- It may itself have been computed from another that was asked for.
  local number = { value = tracked.plain(value) + 0.0, a = tracked.is(value) and value or nil, by_a = 1 }
  self.inputs[name] = self.inputs[name] or { number = self:track(number), start = number.value }
  return self.inputs[name].number
end

---@param name string
---@param field neap.Field
---@param keeps_values? boolean
function Tape:follow_field(name, field, keeps_values)
  if field.precision == "u8" then return end -- It is refused once the model is built.
  self.inputs[name] = { field = field, start = keeps_values and self:holding(field.values, field) or nil }
  self:begin()
  self:append(operations.start(self, self.inputs[name]))
  for _, slot in ipairs(self:look_up(field.handles)) do
    slot.is_active = true
  end
end

-- The methods of a runtime.

function Tape:grid(dim, cells, periodic)
  local handle = self.native:grid(dim, cells, periodic)
  local flags = { periodic[1] == 1, periodic[2] == 1, periodic[3] == 1 }
  self.known[handle] = { handle = handle, dim = dim, cells = boxes.new({}, cells).to, periodic = flags }
  return handle
end

function Tape:component(grid, precision, name, face)
  self.known[grid] = self.known[grid] or { handle = grid, dim = 1, cells = { 1, 1, 1 }, periodic = {}, is_list = true }
  local slot = self:new_slot(self.known[grid], name, precision, face and face + 1)
  self.known[slot.handle] = slot
  table.insert(self.slots, slot)
  return slot.handle
end

function Tape:parameter(value)
  local handle = self.native:parameter(tracked.plain(value))
  self:use(value)
  self.known[handle] = { handle = handle, value = value, is_active = tracked.is(value) }
  return handle
end

function Tape:bind(spec)
  local handle = self.native:bind(spec)
  self.known[handle] = Pass.new(handle, spec, self)
  return handle
end

function Tape:set_boundary(component, axis, side, binding)
  self.known[component].rules[2 * axis + side + 1] = self.known[binding]
  self.native:set_boundary(component, axis, side, binding)
end

function Tape:set_wall(component, side, binding)
  self.known[component].walls[side + 1] = self.known[binding]
  self.native:set_wall(component, side, binding)
end

function Tape:set(handle, value)
  local parameter = self.known[handle]
  if self.is_held or not self.is_recording then value = tracked.plain(value) end
  if rawequal(value, parameter.value) then return end
  parameter.is_active = tracked.is(value)
  parameter.setter = parameter.setter or operations.set(self, parameter)
  if not self.is_recording then return parameter.setter.run { value } end
  if parameter.is_active then self:use(value) end
  self:append(parameter.setter, { value, parameter.value })
end

function Tape:get(handle)
  local value = self.known[handle].value
  return self.is_recording and not self.is_held and tracked.is(value) and value or self.native:get(handle)
end

function Tape:begin_step(step, draws)
  self.step = step
  if not self.is_recording then return self.native:begin_step(step, draws) end
  self.snapshots:before_step(self.store, self.length + 1)
  self:append(self:once("step", operations.step, self), step)
end

---What a pass does to activity, for the things that are now active.
---@param pass neap.TapedPass
---@return table
function Tape:case_of(pass)
  pass:study()
  local is_held = self.is_held
  local case = slots.case_of(pass.cases[is_held], pass.watched, "is_active")
  if case.active then return case end
  case.active, case.leaves = slots.now_active(pass.watched), {}
  for n, depends in ipairs(pass.depends) do
    local slot = pass.outputs[n]
    case.leaves[n] = not is_held and slots.any(depends, case.active)
      or slot and slot.is_active and not pass:writes_whole(n)
      or false
  end
  if not is_held and slots.any(pass.watched, case.active) then Kernel.make_room(self, pass) end
  case.operation = pass.outputs[1] and operations.pass(self, pass, case, is_held)
    or operations.reduction(self, pass, case)
  return case
end

function Tape:enqueue(handle)
  local pass = self.known[handle]
  local draw = pass.trace.is_random and { step = self.step, draws = self.native:describe().draws }
  if not (pass.outputs[1] and self.is_recording) then
    self.reduced = { pass = pass, step = draw and draw.step, draws = draw and draw.draws }
    return self.native:enqueue(handle)
  end
  local case = self:case_of(pass)
  self:append(case.operation, draw)
  for n, slot in ipairs(pass.outputs) do
    slot.is_active = case.leaves[n]
  end
end

function Tape:results(count)
  local reduced = self.reduced --[[@as table]]
  if reduced.values then return reduced.values end
  reduced.values = self.native:results(count)
  if not self.is_recording then return reduced.values end
  local case, results = self:case_of(reduced.pass), {}
  for n, values in ipairs(reduced.values) do
    results[n] = case.leaves[n] and {} or nil
    for group, value in ipairs(results[n] and values or {}) do
      results[n][group] = self:track { value = value }
      values[group] = results[n][group]
    end
  end
  if next(results) then
    self:append(case.operation, { results = results, step = reduced.step, draws = reduced.draws })
  end
  return reduced.values
end

---The tape must know every parameter's value, so this waits for it.
function Tape:result_into(output, parameter)
  self:set(parameter, self:results(#self.reduced.pass.trace.outputs)[output][1])
end

function Tape.keep_results() end

function Tape:discard(handle)
  local slot = self.known[handle]
  if not self.is_recording then return self.native:discard(handle) end
  self:append(self:once(slot, operations.discard, self, slot))
  slot.is_active = false
end

function Tape:exchange(first, second)
  local a, b = self.known[first], self.known[second]
  if not self.is_recording then return self.native:exchange(first, second) end
  self:append(self:once(("%p with %p"):format(a, b), operations.exchange, self, a, b))
  a.is_active, b.is_active = b.is_active, a.is_active
end

function Tape:transform(first, second, ...)
  local from, to, how = self.known[first], self.known[second], { ... }
  if not self.is_recording then return self.native:transform(first, second, ...) end
  self:append(self:once(("%p to %p %s %s %s"):format(from, to, ...), operations.transform, self, from, to, how))
  to.is_active = from.is_active and not self.is_held
end

-- What passes between components and Lua, or files. These stand for the functions of neap.native.

---Called by any function that is about to write a component from a file or a mesh.
---@param handle lightuserdata
function Tape:before_upload(handle)
  local slot = self.known[handle]
  if not self.is_recording then return end
  if slot.is_active then
    errors.refuse(
      "a gradient cannot follow a file into '%s', which depends on what was asked for; set it to 0 first",
      slot.name
    )
  end
  -- Its copy is made later, as one function may open several components before it writes any.
  table.insert(self.uploads, { slot = slot })
  self:append(operations.upload(self, slot), self.uploads[#self.uploads])
end

function Tape:copy_uploads()
  for _, upload in ipairs(self.uploads) do
    upload.values = self:slot_like(upload.slot)
    self.native:keep(upload.slot.handle, upload.values.handle, false)
  end
  self.uploads = {}
end

function Tape:read_values(handle, from, to)
  local slot, values = self.known[handle], native.read_values(self.native, handle, from, to)
  local sources = slots.sources(slot)
  if self.is_held or not self.is_recording or not slots.any_has(sources, "is_active") then return values end
  local case, numbers = slots.case_of(self:once(handle, table.pack), sources, "is_active"), {}
  case.active, case.operation = slots.now_active(sources), case.operation or operations.read(self, slot, case)
  self:append(case.operation, { box = boxes.new(from, to), values = numbers })
  for n, value in ipairs(values) do
    numbers[n] = self:track { value = value }
    values[n] = numbers[n]
  end
  return values
end

function Tape:write_values(handle, list, from, to)
  local slot, argument = self.known[handle], { box = boxes.new(from, to), values = {}, numbers = {} }
  for n = 1, #list do
    argument.values[n] = tracked.plain(list[n])
    argument.numbers[n] = not self.is_held and tracked.is(list[n]) and list[n] or nil
    if argument.numbers[n] then self:use(list[n]) end
  end
  if not self.is_recording then return native.write_values(self.native, handle, argument.values, from, to) end
  local is_whole = boxes.holds(argument.box, self:interior(slot))
  local lasts = slot.is_active and not is_whole
  self:append(
    self:once(("%p %s %s"):format(slot, is_whole, lasts), operations.write, self, slot, is_whole, lasts),
    argument
  )
  slot.is_active = slot.precision ~= "u8" and (lasts or next(argument.numbers) ~= nil)
  return argument.bad
end

function Tape:list_cells(columns, ...)
  self.known[columns[1]].grid.changed = { at = self.length, place = errors.caller() }
  return native.list_cells(self.native, columns, ...)
end

function Tape:list_corners(columns, positions, first, count, places)
  local list = self.known[columns[1]].grid
  list.positions = list.positions or self:look_up(positions)
  list.relist = list.relist or function() native.list_corners(self.native, columns, positions, first, count, places) end
  for _, slot in ipairs(self.is_recording and not self.is_held and list.positions or {}) do
    if slot.is_active then
      errors.refuse "a gradient cannot follow a deposit whose points move with what was asked for"
    end
  end
  list.relist()
end

return Tape
