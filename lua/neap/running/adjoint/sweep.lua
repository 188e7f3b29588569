-- Goes backward through a tape, twice. The first time it only plans: it finds the operations that the result depends
-- on, the values that their adjoints need, and what must be carried out again to have those.
local Progress = require "neap.running.progress"
local Snapshots = require "neap.running.adjoint.snapshots"
local errors = require "neap.errors"
local slots = require "neap.running.adjoint.slots"

---@class neap.WayBack
---@field tape neap.Tape
---@field plans table<integer, neap.Plan> By place on the tape.
---@field skips table<integer, boolean> The operations that need not be carried out again.
---@field starts integer[] Where each step begins, and then the tape's end. The first takes in all that comes before it.
---@field kept number[] By step: the bytes that the adjoints of it and all later steps need.
---@field state_bytes number The most that a snapshot needs, or the adjoints of one step.
---@field written neap.Slot[] All that the tape changes.
---@field budget number
---@field repeated integer How many steps have been carried out again.
---@field progress neap.Progress
local Sweep = {}
Sweep.__index = Sweep

local LEAST_STATES = 3

---@param operation neap.Operation
---@param at integer
local function check_list(operation, at)
  local changed = operation.grid and operation.grid.changed
  if changed and at <= changed.at then
    errors.refuse_at(
      changed.place,
      "a gradient cannot follow a set of cells that changes, as those of a moving body do"
    )
  end
end

---Going backward, what later operations ask of each component's present values.
---@class neap.Demand
---@field is_read table<neap.Slot, boolean?> By an adjoint, or by an operation that is carried out again.
---@field is_needed table<neap.Slot, boolean?> By an adjoint.
---@field bytes table<neap.Slot, integer> Of those that later operations write.

---@param operation neap.Operation
---@param plan neap.Plan?
---@param demand neap.Demand
---@return boolean is_repeated
---@return integer kept The bytes that it overwrites and an adjoint needs.
function Sweep:weigh(operation, plan, demand)
  local is_read, is_needed, swapped = demand.is_read, demand.is_needed, operation.swapped or {}
  local is_repeated, kept = operation.undo ~= nil, 0
  for _, slot in ipairs(operation.writes) do
    is_repeated, is_read[slot], is_needed[slot] = is_repeated or is_read[slot] or false, nil, nil
    demand.bytes[slot] = demand.bytes[slot] or self.tape.native:measure(slot.handle)
  end
  for _, set in ipairs(swapped[1] and { is_read, is_needed, demand.bytes } or {}) do
    set[swapped[1]], set[swapped[2]] = set[swapped[2]], set[swapped[1]]
  end
  slots.add_all(self.written, swapped[1] and swapped or operation.writes)
  for _, slot in ipairs(is_repeated and operation.reads or {}) do
    is_read[slot] = true
  end
  for _, slot in ipairs(plan and plan.needs or {}) do
    kept = kept + (not is_needed[slot] and demand.bytes[slot] or 0)
    is_read[slot], is_needed[slot] = true, true
  end
  return is_repeated or operation.overwrites == "discard", kept
end

function Sweep:survey()
  local tape, demand = self.tape, { is_read = {}, is_needed = {}, bytes = {} }
  local starts, kept, total, values = { tape.length + 1 }, { 0 }, 0, {}
  for _, thing in next, tape.known do
    values[thing] = thing.value
  end
  for at = tape.length, 1, -1 do
    local operation = tape.operations[at]
    local plan = operation.plan and operation.plan(tape.arguments[at])
    local is_repeated, bytes = self:weigh(operation, plan, demand)
    self.plans[at], self.skips[at], total = plan, not is_repeated or nil, total + bytes
    if plan or is_repeated then check_list(operation, at) end
    if operation.is_step and tape.arguments[at] > 1 or at == 1 then
      local snapshot = 0
      for slot in next, demand.is_read do
        snapshot = snapshot + (demand.bytes[slot] or 0)
      end
      self.state_bytes = math.max(self.state_bytes, snapshot, total - kept[#kept])
      starts[#starts + 1], kept[#kept + 1] = at, total
    end
  end
  for parameter, value in next, values do
    parameter.value = value
  end
  for n = 1, #starts do
    self.starts[n], self.kept[n] = starts[#starts + 1 - n], kept[#kept + 1 - n]
  end
end

---Carries out some steps again.
---@param first integer
---@param after integer
---@param keeps_needs? boolean It keeps what their adjoints need, and otherwise a snapshot.
function Sweep:advance(first, after, keeps_needs)
  local tape, store, plans, skips = self.tape, self.tape.store, self.plans, self.skips
  store.mark, self.repeated = keeps_needs and 0 or self.starts[first], self.repeated + after - first
  for at = self.starts[first], self.starts[after] - 1 do
    local operation, plan = tape.operations[at], plans[at]
    for _, slot in ipairs(plan and plan.needs or {}) do
      slot.is_wanted = slot.is_wanted or keeps_needs or slot.born < store.mark
    end
    if not skips[at] then
      store:before(operation, at)
      operation.run(tape.arguments[at])
    end
  end
end

---Takes some steps back, as far as their values were kept.
---@param first integer
---@param after integer
---@param runs_adjoints? boolean
function Sweep:retreat(first, after, runs_adjoints)
  local tape, start = self.tape, self.starts[first]
  for at = self.starts[after] - 1, start, -1 do
    tape:rewind(at, at)
    for _, step in ipairs(runs_adjoints and self.plans[at] and self.plans[at].steps or {}) do
      step(tape.arguments[at])
    end
    tape.sums:settle_if_many()
  end
  for _, slot in ipairs(tape.slots) do
    slot.is_wanted = slot.is_wanted and slot.born < start
  end
end

---@param step integer The next to be taken back.
function Sweep:report(step)
  local signal, count = self.tape.native:interrupted(), #self.starts - 1
  if signal then
    errors.stop(128 + signal, ("a signal stopped the gradient on its way back, at step %d"):format(step))
  end
  self.tape.native:flush()
  self.progress:show(1 - step / count, step, self.tape.native:get(self.tape.run.params["clock t"].handle))
end

---Runs the adjoints of some steps. The run is at the first of them, before and after.
---@param first integer
---@param after integer
function Sweep:reverse(first, after)
  local free = self.budget - self.tape.store.bytes
  local snapshots = {}
  while after > first do
    local room = math.max(1, math.floor(free / self.state_bytes) - 1) -- The adjoints of a step need the last.
    if after - first == 1 or self.kept[first] - self.kept[after] + self.state_bytes <= free then
      self:advance(first, after, true)
      self:retreat(first, after, true)
      self:report(first - 1)
      after, first = first, table.remove(snapshots) or first
      self:retreat(first, after)
    else
      local middle = first + Snapshots.advance(after - first, room)
      self:advance(first, middle)
      table.insert(snapshots, first)
      first = middle
    end
    free = self.budget - self.tape.store.bytes
  end
end

function Sweep:run()
  local tape, starts, marks = self.tape, self.starts, self.tape.snapshots.marks
  local progress <close> = Progress.new("going back", tape.run.settings.quiet)
  self.progress, self.budget = progress, tape.snapshots:budget(self.state_bytes)
  if self.budget < LEAST_STATES * self.state_bytes then
    local message =
      "the gradient needs at least %.3g GB for snapshots, and has %.3g GB; give more `memory`, or use fewer cells"
    errors.refuse_at(nil, message, LEAST_STATES * self.state_bytes / 1e9, self.budget / 1e9)
  end
  local after = #starts
  for first = #starts - 1, 1, -1 do
    if starts[first] == marks[#marks] then
      table.remove(marks)
      self:retreat(first, after)
      self:reverse(first, after)
      after = first
    end
  end
  tape.sums:settle()
  tape.native:flush()
end

---@param tape neap.Tape
---@return neap.WayBack
function Sweep.new(tape)
  local self =
    { tape = tape, plans = {}, skips = {}, starts = {}, kept = {}, written = {}, state_bytes = 1, repeated = 0 }
  return setmetatable(self, Sweep)
end

return Sweep
