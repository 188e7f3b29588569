-- A traced kernel, tied to the fields and parameters of one call.
local Trace = require "neap.language.trace"
local check = require "neap.check"
local errors = require "neap.errors"

---@class neap.Binding
---@field handle lightuserdata
---@field run neap.Context
---@field trace neap.Trace
---@field scope neap.Scope
---@field watched neap.Trace[] Its own trace and those of the boundaries that it needs, if they captured anything.
---@field read neap.Field[] Also those that its boundaries read.
---@field written neap.Field[]
---@field cells integer In its range.
---@field range neap.Range
---@field rounding? neap.Rounding
---@field call? any[] The kernel and its arguments, from which a checkpoint can bind it again.
local Binding = { __neap = true }
Binding.__index = Binding

---@param list neap.Field[]
---@param field neap.Field
local function add_once(list, field)
  if not check.find(list, field) then table.insert(list, field) end
end

---@param trace neap.Trace
function Binding:watch(trace)
  if trace.captured.upvalues[1] or trace.captured.tables[1] then table.insert(self.watched, trace) end
end

---@param field neap.Field
local function check_indices(field)
  if math.max(table.unpack(field.grid.cells)) <= 1 << 22 then return end
  errors.refuse("f32 cannot compute indices into '%s', which has over 4,194,304 cells on an axis; use f64", field.name)
end

---@param scope neap.Scope
---@return lightuserdata[]
function Binding:inputs(scope)
  local handles, seen = {}, {}
  for n, input in ipairs(self.trace.inputs) do
    local field = Trace.find_field(scope, input.field)
    handles[n] = field.handles[input.component]
    local is_used, reads_others = self.trace.builder:reads(n - 1)
    add_once(self.read, field)
    if input.is_gathered and self.trace.recipe.form.real == "f32" then check_indices(field) end
    if (reads_others or is_used and field.on_faces) and not seen[field] then
      seen[field] = true
      for _, trace in ipairs(field.boundary_traces) do
        self:watch(trace)
        for _, used in ipairs(trace.inputs) do
          add_once(self.read, trace.scope.fields[used.field])
        end
      end
    end
  end
  return handles
end

---@param scope neap.Scope
---@return lightuserdata[]
function Binding:params(scope)
  local handles = {}
  for n, name in ipairs(self.trace.params) do
    local foreign = name:match "^other (.*)"
    local parameter = name == "kernel colour" and self.trace.recipe.colour
      or self.trace.tracked[name]
      or scope.params[name]
      or scope.grid.params[name]
      or foreign and scope.other.params[foreign]
    if not parameter then
      errors.refuse("%s uses the parameter '%s', which it was not given", self.trace.recipe.label, name)
    end
    handles[n] = parameter.handle
  end
  return handles
end

---@param scope neap.Scope
---@return lightuserdata[] handles
---@return string[] names
function Binding:outputs(scope)
  local handles, names, written = {}, {}, {}
  for n, output in ipairs(self.trace.outputs) do
    local field = output.field and scope.fields[output.field]
    names[n] = field and field:component_name(output.component) or output.name
    if field then
      handles[n] = field.handles[output.component]
      if written[handles[n]] then
        errors.refuse("%s writes '%s' under two names", self.trace.recipe.label, field.name)
      end
      written[handles[n]] = true
      add_once(self.written, field)
    end
  end
  return handles, names
end

---Binds the passes for the faces on the far walls, where the range reaches one and no boundary gives their value.
---@param scope neap.Scope
---@return lightuserdata?
function Binding:last_faces(scope)
  local next_part
  for axis, count in ipairs(scope.grid.cells) do
    local is_needed = false ---@type any
    for _, output in ipairs(self.trace.outputs) do
      local field = output.field and scope.fields[output.field]
      is_needed = is_needed
        or field and field:has_last_face(output.component, axis) and field:boundary(axis, 1, axis) ~= "dirichlet"
    end
    if is_needed and self.range.to[axis] == count then
      local range = { from = { table.unpack(self.range.from) }, to = { table.unpack(self.range.to) } }
      range.from[axis], range.to[axis] = count, count + 1
      next_part = Binding.new(self.trace:edge(axis), scope, range, next_part).handle
    end
  end
  return next_part
end

---@param trace neap.Trace
---@param scope neap.Scope
---@param range? neap.Range The whole grid by default.
---@param next_part? lightuserdata
---@return neap.Binding
function Binding.new(trace, scope, range, next_part)
  local run = scope.grid.run
  local self = setmetatable(
    { run = run, trace = trace, watched = {}, read = {}, written = {}, range = range or scope.grid:range(), cells = 1 },
    Binding
  )
  for axis, last in ipairs(self.range.to) do
    self.cells = self.cells * (last - self.range.from[axis])
  end
  self.scope = scope
  self:watch(trace)
  if not trace.program then
    trace.program = run.runtime:program(trace.builder)
    table.insert(run.traces, trace)
  end
  local outputs, names = self:outputs(scope)
  for _, text in ipairs(trace.recipe.limit_texts or {}) do
    table.insert(names, text)
  end
  self.handle = run.runtime:bind {
    trace = trace,
    program = trace.program,
    grid = scope.grid.handle,
    other = (scope.other or scope.grid).handle,
    next = next_part or not (trace.recipe.form.thin or scope.list) and self:last_faces(scope) or nil,
    label = trace.recipe.label,
    from = self.range.from,
    to = self.range.to,
    inputs = self:inputs(scope),
    params = self:params(scope),
    outputs = outputs,
    names = names,
  }
  return self
end

function Binding:enqueue()
  if self.run.tracing then
    errors.refuse "a kernel cannot run inside another; call them one after the other in `step`"
  end
  local watcher, rounding = self.run.watcher, self.rounding
  local looks = rounding and rounding:before_pass()
  local pass = watcher and watcher:on_pass(self) or self
  pass:queue()
  if rounding and looks then rounding:after_pass(looks) end
end

---Queues the pass itself, unseen by the run's watcher.
function Binding:queue()
  for _, trace in ipairs(self.watched) do
    trace:check_captures()
  end
  for _, field in ipairs(self.read) do
    if field.pending or field.deferred or not field.was_read then field:before_read() end
  end
  for _, field in ipairs(self.written) do
    field:before_write()
  end
  self.run.runtime:enqueue(self.handle)
end

return Binding
