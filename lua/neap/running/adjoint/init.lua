-- Gradients of whole runs, by the adjoint: what scripts and libraries call, and the way back through a recorded run.
local Sweep = require "neap.running.adjoint.sweep"
local check = require "neap.check"
local context = require "neap.language.context"
local custom = require "neap.running.adjoint.custom"
local errors = require "neap.errors"
local field = require "neap.language.field"
local slots = require "neap.running.adjoint.slots"
local tracked = require "neap.language.tracked"

local adjoint = {}

---True in the run that is recorded, and in those of its Taylor test.
---@return boolean
function adjoint.is_differentiating() return context.current().settings.held ~= nil end

---A number with no derivative, or a condition. In a Taylor test it has the value that it had in the recorded run.
---@generic T: number|boolean
---@param value T
---@return T
function adjoint.hold(value)
  check.that(type(value) == "number" or type(value) == "boolean", "neap.hold's argument", "a number", value)
  local run = context.active()
  if not run then return value end
  return run:hold(value, "script")
end

---@param value any
---@return boolean
local function is_active(value)
  local tape = field.is(value) and value.grid.run.tape
  if tape then return slots.any_has(tape:look_up(value.handles), "is_active") end
  if tracked.is(value) then return true end
  for _, part in next, type(value) == "table" and not field.is(value) and value or {} do
    if is_active(part) then return true end
  end
  return false
end

---Whether a number, a field or any in a list of them depends on what a gradient is taken by. It is held.
---@param value any
---@return boolean
function adjoint.is_varied(value)
  local run = context.active()
  return run ~= nil and run.settings.held ~= nil and run:hold(is_active(value), "varied")
end

---Calls a function, whose adjoint is not worked out but given.
---@param spec neap.AdjointSpec
---@param fn function
---@return any ...
function adjoint.with_adjoint(spec, fn, ...)
  local tape = context.current().tape
  if not tape or not tape.is_recording or tape.is_held then return fn(...) end
  check.keys(spec, { "inputs", "outputs", "needs", "back", "is_private" }, "neap.with_adjoint")
  for _, key in ipairs { "inputs", "outputs", "needs" } do
    check.list(spec[key] or {}, key)
    for _, each in ipairs(spec[key] or {}) do
      check.that(field.is(each) and (key == "needs" or each.precision ~= "u8"), key, "a list of fields", each)
    end
  end
  check.that(check.is_callable(spec.back) or not spec.inputs, "back", "a function", spec.back)
  return custom(tape, spec, fn, ...)
end

---Going backward overwrites the run's fields, so this keeps them.
---@param tape neap.Tape
---@param written neap.Slot[]
---@return function restore
local function keep_end(tape, written)
  local native, heirs, values = tape.native, {}, {}
  for _, slot in ipairs(written) do
    if not slot.grid.relist and native:holds(slot.handle) then
      table.insert(heirs, { slot.handle, tape:slot_like(slot).handle })
      native:keep(slot.handle, heirs[#heirs][2], false)
    end
  end
  for handle, thing in next, tape.known do
    values[handle] = thing.value
  end
  return function()
    for _, pair in ipairs(heirs) do
      native:exchange(pair[1], pair[2])
      native:discard(pair[2])
    end
    for handle, value in next, values do
      tape:set(handle, value)
    end
    native:begin_step(tape.step)
  end
end

---@param sweep neap.WayBack
---@param what string
local function go_back(sweep, what)
  local is_done, problem = errors.try(sweep.run, sweep)
  if is_done then return end
  ---@cast problem neap.Error
  if problem.status == 1 and problem.message:find "non%-finite" then
    local message = "the gradient of %s overflowed on its way back from step %d (%s). In a chaotic or an unstable run, "
      .. "a small change grows without bound, and so does the gradient; take it over a shorter time"
    errors.fail(message, what, sweep.tape.step, problem.message)
  end
  error(problem)
end

---Ends the recording, and works out the derivatives of a number by all that the tape has followed.
---@param tape neap.Tape
---@param result number|neap.Tracked
---@param what string Names it in messages.
---@return table<string, number|neap.Field> gradient
---@return { snapshot_bytes: integer, repeated_steps: integer } cost
function adjoint.gradient(tape, result, what)
  tape:use(result)
  tape:finish()
  for name, input in pairs(tape.inputs) do
    local precision = input.field and (input.field.precision == "f64" and "f64" or "f32")
    input.gradient = input.field and input.field:like { name = name, boundaries = false, precision = precision }
  end
  if tracked.is(result) then
    result.is_live, result.adjoint = true, 1
  end
  local sweep, gradient = Sweep.new(tape), {}
  sweep:survey()
  for _, name in ipairs(tape.run.settings.wrt) do
    local input = tape.inputs[name]
    if not (input and (input.number or input).is_live) then
      local message = "%s does not depend on '%s', or only through conditions, whole numbers and the steps' lengths, "
        .. "which have no derivative"
      errors.refuse_at(nil, message, what, name)
    end
  end
  local restore = keep_end(tape, sweep.written)
  go_back(sweep, what)
  restore()
  for name, input in pairs(tape.inputs) do
    gradient[name] = input.gradient or input.number.adjoint or 0.0
    if input.number and not check.is_finite(gradient[name]) then
      errors.fail("the gradient of %s by '%s' overflowed; in a chaotic run, take it over a shorter time", what, name)
    end
  end
  return gradient, { snapshot_bytes = tape.store.most_bytes, repeated_steps = sweep.repeated }
end

return adjoint
