-- What a tape holds. Each operation can be carried out again, and can plan its own adjoint.
local Plan = require "neap.running.adjoint.plan"
local functions = require "neap.language.functions"
local ghosts = require "neap.running.adjoint.ghosts"
local native = require "neap.native"
local seeder_of = require "neap.running.adjoint.reductions"
local slots = require "neap.running.adjoint.slots"
local tracked = require "neap.language.tracked"
local transpose = require "neap.running.adjoint.transpose"

---Its functions get the argument that is beside it on the tape.
---@class neap.Operation
---@field reads neap.Slot[] With those that it writes in part.
---@field writes neap.Slot[]
---@field overwrites? "pass"|"copy"|"discard" How the old values can be kept.
---@field run? fun(argument: any)
---@field undo? fun(argument: any) For all but the values that it writes. With this, it is never left out.
---@field plan? fun(argument: any): neap.Plan? Nil if the result does not depend on it. The tape goes backward for this.
---@field swapped? neap.Slot[] Two that exchange their values.
---@field grid? neap.TapedGrid That it runs over, which may be a list.
---@field is_upload? boolean
---@field is_step? boolean A step begins here.

local operations = {}

local NONE = {}

local function any_is_live(things) return slots.any_has(things, "is_live") end

---@param tape neap.Tape
---@param pass neap.TapedPass
---@param case table
---@param is_held boolean
---@return neap.Operation
function operations.pass(tape, pass, case, is_held)
  local runtime, handle, grid = tape.native, pass.handle, pass.list or pass.grid
  local relist = grid.relist
  local function make(plan)
    local seeders = {}
    for output, slot in ipairs(pass.outputs) do
      seeders[output] = slot.is_live and function(kernel) return kernel:load(plan:adjoint(slot)) end or nil
    end
    transpose(plan, pass, seeders, is_held)
  end
  return {
    reads = pass.reads,
    writes = pass.outputs,
    overwrites = pass.list and "copy" or "pass",
    grid = grid,
    run = function(draw)
      if relist then relist() end
      if draw then runtime:begin_step(draw.step, draw.draws) end
      runtime:enqueue(handle)
    end,
    plan = function() return any_is_live(pass.outputs) and Plan.find(tape, case, pass.watched, make) or nil end,
  }
end

---Its argument has the tracked `results`, by output. They are not worked out again, as Lua has used them.
---@param tape neap.Tape
---@param pass neap.TapedPass
---@param case table
---@return neap.Operation
function operations.reduction(tape, pass, case)
  local outputs, things = {}, { table.unpack(pass.watched) }
  for n in ipairs(pass.trace.outputs) do
    outputs[n] = {}
    table.insert(things, outputs[n])
  end
  local function make(plan)
    local seeders = {}
    for n, output in ipairs(outputs) do
      seeders[n] = output.is_live and seeder_of(plan, pass, n) or nil
    end
    transpose(plan, pass, seeders)
  end
  local function plan(argument)
    for n, output in ipairs(outputs) do
      output.is_live = any_is_live(argument.results[n] or NONE)
    end
    return any_is_live(outputs) and Plan.find(tape, case, things, make) or nil
  end
  return { reads = pass.reads, writes = NONE, grid = pass.list, plan = plan }
end

---Its argument is the new value and the old.
---@param tape neap.Tape
---@param parameter neap.TapedParameter
---@return neap.Operation
function operations.set(tape, parameter)
  local runtime, handle = tape.native, parameter.handle
  local function set(value)
    parameter.value = value
    runtime:set(handle, tracked.plain(value))
  end
  return {
    reads = NONE,
    writes = NONE,
    run = function(values) set(values[1]) end,
    undo = function(values) set(values[2]) end,
    plan = function(values) parameter.value = values[2] end,
  }
end

---Its argument is the step's number.
---@param tape neap.Tape
---@return neap.Operation
function operations.step(tape)
  local runtime = tape.native
  local function undo(step) runtime:begin_step(step - 1) end
  return { reads = NONE, writes = NONE, is_step = true, run = function(step) runtime:begin_step(step) end, undo = undo }
end

---Its argument is the tracked number that was computed.
---@param tape neap.Tape
---@return neap.Operation
function operations.arithmetic(tape)
  local function pass_back(number)
    tape.sums:settle()
    local a, b, adjoint = number.a, number.b, number.adjoint or 0
    if adjoint == 0 then return end
    if a then a.adjoint = (a.adjoint or 0) + adjoint * number.by_a end
    if b then b.adjoint = (b.adjoint or 0) + adjoint * number.by_b end
  end
  local only = { steps = { pass_back }, needs = NONE }
  local function plan(number)
    if not number.is_live then return nil end
    (number.a or number).is_live, (number.b or number).is_live = true, true
    return only
  end
  return { reads = NONE, writes = NONE, plan = plan }
end

---@param tape neap.Tape
---@param slot neap.Slot
---@return neap.Operation
function operations.discard(tape, slot)
  local case, only = {}, { slot }
  local function run() tape.native:discard(slot.handle) end
  local function make(plan) plan:drop(slot) end
  local function plan() return slot.is_live and Plan.find(tape, case, only, make) or nil end
  return { reads = NONE, writes = only, overwrites = "discard", run = run, plan = plan }
end

---@param tape neap.Tape
---@param a neap.Slot
---@param b neap.Slot
---@return neap.Operation
function operations.exchange(tape, a, b)
  local case, both = {}, { a, b }
  local function run()
    tape.native:exchange(a.handle, b.handle)
    a.born, a.read_at, a.is_wanted, b.born, b.read_at, b.is_wanted =
      b.born, b.read_at, b.is_wanted, a.born, a.read_at, a.is_wanted
  end
  local function make(plan)
    local first, second = plan:adjoint(a).handle, plan:adjoint(b).handle
    plan:add(function() tape.native:exchange(first, second) end)
    a.is_live, b.is_live = b.is_live, a.is_live
  end
  local function plan() return any_is_live(both) and Plan.find(tape, case, both, make) or nil end
  return { reads = NONE, writes = NONE, swapped = both, run = run, undo = run, plan = plan }
end

---A Fourier transform along one axis. Its modes are orthogonal, so its transpose is its inverse, but for their norms.
---@param tape neap.Tape
---@param from neap.Slot
---@param to neap.Slot
---@param how any[] The rest of the arguments of runtime:transform.
---@return neap.Operation
function operations.transform(tape, from, to, how)
  local function run() tape.native:transform(from.handle, to.handle, table.unpack(how)) end
  local case, both, axis, basis, inverse = {}, { from, to }, table.unpack(how)
  local function make(plan)
    local adjoint, count = plan:adjoint(to), to.grid.cells[axis + 1]
    local function plain(kernel) return kernel:load(adjoint) end
    local function scaled(kernel)
      local is_whole = basis == "periodic"
        or (basis == "even even" or basis == "odd odd") and functions.eq(kernel:index(axis + 1), 0)
      local share = functions.where(is_whole, 1, inverse and 2 or 0.5)
      return kernel:number(inverse and 1 / count or count) * share * plain(kernel)
    end
    if not inverse then plan:write(adjoint, scaled) end
    plan:add(function() tape.native:transform(adjoint.handle, adjoint.handle, axis, basis, not inverse) end)
    if from ~= to then
      plan:gain(from, inverse and scaled or plain)
      plan:drop(to)
    elseif inverse then
      plan:write(adjoint, scaled)
    end
  end
  local function plan() return to.is_live and Plan.find(tape, case, both, make) or nil end
  return { reads = { from }, writes = { to }, overwrites = "copy", run = run, plan = plan }
end

---Values from a file or a mesh. Its argument gets a copy of them once they are there, as `values`.
---@param tape neap.Tape
---@param slot neap.Slot
---@return neap.Operation
function operations.upload(tape, slot)
  local function run(argument)
    if not argument.values then return end
    tape.native:discard(slot.handle)
    tape.native:keep(argument.values.handle, slot.handle, false)
  end
  return { reads = NONE, writes = { slot }, overwrites = "copy", is_upload = true, run = run }
end

---Lua has read some cells. Its argument has their `box`, and their tracked `values`.
---@param tape neap.Tape
---@param slot neap.Slot
---@param case table
---@return neap.Operation
function operations.read(tape, slot, case)
  local function make(plan)
    local adjoint = plan:adjoint(slot)
    plan:require(slot)
    plan:add(function(argument)
      tape.sums:settle()
      local sums = native.read_values(tape.native, adjoint.handle, argument.box.from, argument.box.to)
      for n, number in ipairs(argument.values) do
        sums[n] = sums[n] + (number.adjoint or 0)
      end
      tape:upload(adjoint, sums, argument.box)
    end)
    ghosts.finish(plan, slot)
  end
  local function plan(argument) return any_is_live(argument.values) and Plan.find(tape, case, { slot }, make) or nil end
  return { reads = NONE, writes = NONE, grid = slot.grid, plan = plan }
end

---Lua has written some cells. Its argument has their `box`, their plain `values`, and by place any `numbers` that were
---tracked.
---@param tape neap.Tape
---@param slot neap.Slot
---@param is_whole boolean
---@param lasts boolean The other cells were active.
---@return neap.Operation
function operations.write(tape, slot, is_whole, lasts)
  local case = {}
  local function make(plan)
    local adjoint = plan:adjoint(slot)
    plan:add(function(argument)
      local box = argument.box
      local adjoints = native.read_values(tape.native, adjoint.handle, box.from, box.to)
      for n in ipairs(adjoints) do
        local number = argument.numbers[n]
        if number then number.adjoint = (number.adjoint or 0) + adjoints[n] end
        adjoints[n] = 0
      end
      if lasts then tape:upload(adjoint, adjoints, box) end
    end)
    if not lasts then plan:drop(slot) end
  end
  local function plan(argument)
    if not slot.is_live then return nil end
    for _, number in next, argument.numbers do
      number.is_live = true
    end
    return Plan.find(tape, case, { slot }, make)
  end
  local function run(argument)
    argument.bad = native.write_values(tape.native, slot.handle, argument.values, argument.box.from, argument.box.to)
  end
  local reads = is_whole and NONE or { slot }
  return { reads = reads, writes = { slot }, overwrites = "copy", grid = slot.grid, run = run, plan = plan }
end

---The start values of a field that was asked for. Its adjoint goes to `input.gradient`.
---@param tape neap.Tape
---@param input neap.Input
---@return neap.Operation
function operations.start(tape, input)
  local own = tape:look_up(input.field.handles)
  local case = { active = slots.now_active(own) }
  local function make(plan)
    input.is_live = any_is_live(own)
    for n, slot in ipairs(own) do
      local heir = tape.known[input.gradient.handles[n]]
      plan:move(slot, heir)
      -- The start values may in turn depend on a parameter that was asked for.
      slot.is_live = input.is_live and case.active[slot] or false
      if slot.is_live then plan:add(function() tape.native:keep(heir.handle, plan:adjoint(slot).handle, false) end) end
    end
  end
  return { reads = NONE, writes = NONE, plan = function() return Plan.find(tape, case, own, make) end }
end

return operations
