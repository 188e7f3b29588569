-- Runs a kernel's function once on symbolic values, and records what it reads and writes.
local Captures = require "neap.language.captures"
local cell = require "neap.language.cell"
local check = require "neap.check"
local errors = require "neap.errors"
local hook = require "neap.language.hook"
local native = require "neap.native"
local symbol = require "neap.language.symbol"

---The names that a kernel may use.
---@class neap.Vocabulary
---@field fields table<string, neap.FieldType>
---@field params table<string, boolean>
---@field names string[] Both kinds.

---What those names stand for in one call.
---@class neap.Scope
---@field grid neap.Grid
---@field other? neap.Grid Of the fields that are not on the first.
---@field vocabulary? neap.Vocabulary Of a state.
---@field line? neap.Grid Of a set's members. For points it is also `grid`.
---@field list? neap.Grid The cells in which kernels run, if not all.
---@field extend? fun(base: neap.Scope, given: table): neap.State Of a set.
---@field update? fun(region?: table) Of a set of cells: finds them again.
---@field restarts? function[] Then these start its fields again.
---@field mover? neap.ParticleMover Of particles.
---@field base? neap.Scope Of the state that a call names.
---@field fields table<string, neap.Field>
---@field params table<string, neap.Parameter>
---@field mask? neap.Field The model's, once that is known.
---@field unmasked? table<integer, { file: neap.File, edits: integer }> By field: what was interpolated before then.

---@class neap.Recipe
---@field name string
---@field label string How messages refer to it.
---@field vocabulary neap.Vocabulary
---@field source any What the user gave, whose captured values are watched.
---@field body fun(trace: neap.Trace, c?: neap.Cell) Calls the user's function and declares the outputs.
---@field form table Options for the generator: reduce, axes, reduced_axes, thin.
---@field check_read? fun(at: integer[], name: string, component: integer) Refuses an offset.
---@field colour? { handle: lightuserdata } The parity of the cells that it writes.
---@field limit_texts? string[] The name and the remedy of each limit that it tests.
---@field last_faces? integer It computes only the faces along this axis, for the far wall.

---@class neap.Trace
---@field recipe neap.Recipe
---@field vocabulary neap.Vocabulary
---@field scope neap.Scope
---@field grid neap.Grid
---@field builder neap.native.Kernel
---@field inputs { field: string, component: integer, is_gathered: boolean, margin?: integer }[]
---@field params string[]
---@field outputs { name: string, precision: string, id: integer, field?: string, component?: integer }[]
---@field tracked table<string, { handle: lightuserdata }> The parameters that stand for tracked numbers.
---@field slots table<string, integer>
---@field home number[] Where in the cell the function is being evaluated.
---@field edges neap.Trace[] The same kernel for the last faces, by axis.
---@field precision? string
---@field real string The precision of its arithmetic.
---@field view function|false Reads a name from a point.
---@field streams integer
---@field is_random? boolean
---@field captured neap.Captures
---@field program? lightuserdata
---@field shape? any How a reduction's outputs make its result.
local Trace = { __neap = true, INDEX = "list index" } -- A listed kernel's first inputs are that field's components.
Trace.__index = Trace

local ORIGIN = { 0, 0, 0 }
local FAR = 8 -- In sizes of a grid.

---Whether a grid lies so far from the origin that f32 would blur its coordinates.
---@param grid neap.Grid
---@return boolean
function Trace.is_far(grid)
  for axis, size in ipairs(grid.size) do
    if math.abs(grid.origin[axis]) > FAR * size then return true end
  end
  return false
end

---@param scope neap.Scope
---@param name string
---@return neap.Field
function Trace.find_field(scope, name) return scope.fields[name] or (scope.list or scope.grid).implied[name] end

---@param name string
---@return neap.Field
function Trace:field(name)
  local field = Trace.find_field(self.scope, name)
  if not field then errors.refuse("%s uses the field '%s', which it was not given", self.recipe.label, name) end
  return field
end

---The arithmetic is f64 if any field that the kernel touches is. Masks have no say.
---@param field neap.Field
function Trace:touch(field)
  if field.precision == "u8" then return end
  self.precision = (self.precision == "f64" or field.precision == "f64") and "f64" or "f32"
end

---@param name string
---@return neap.Field
function Trace:own_field(name)
  local field = self:field(name)
  if field.grid == self.grid.host then
    errors.refuse("%s runs on points, so it cannot write the grid's '%s'; use a deposit", self.recipe.label, name)
  elseif field.grid ~= self.grid and field.grid ~= self.scope.list then
    errors.refuse(
      "%s: its fields must share one grid, and '%s' has another; read it with neap.sample, fetch, coarse or fine",
      self.recipe.label,
      name
    )
  end
  return field
end

---@param name string
---@param component integer
---@param margin? integer For an input that is gathered, the layers of ghost cells that it needs.
---@return integer slot
function Trace:input(name, component, margin)
  local field, key = self:field(name), name .. "/" .. component .. (margin and "/" .. margin or "")
  if not self.slots[key] then
    if name ~= Trace.INDEX then self:touch(field) end
    -- A boundary's text leaves out the names, so that many fields can share its code.
    local label = self.recipe.form.thin and "field" or field:component_name(component, name)
    self.slots[key] = self.builder:add_input(label, field.precision, margin, field.grid ~= self.grid, #field.grid.cells)
    table.insert(self.inputs, { field = name, component = component, is_gathered = margin ~= nil, margin = margin })
  end
  return self.slots[key]
end

---@param slot integer
---@param at integer[]
---@return neap.Symbol
function Trace:read(slot, at) return symbol.new(self.builder, self.builder:leaf("load", slot, at)) end

---@param name string
---@param component integer
---@param at integer[]
---@return neap.Symbol
function Trace:load(name, component, at)
  if self.recipe.check_read then self.recipe.check_read(at, name, component) end
  if self:own_field(name).grid == self.scope.list and (at[1] ~= 0 or at[2] ~= 0 or at[3] ~= 0) then
    errors.refuse("'%s' belongs to a set of cells, so it can be read only at the cell itself", name)
  end
  return self:read(self:input(name, component), at)
end

---@param name string
---@param component integer
---@param index neap.Value[] Whole numbers that lie in the field, or in its margin.
---@param corner integer A bit for each axis along which to read one cell further.
---@param margin integer
---@return neap.Symbol
function Trace:gather(name, component, index, corner, margin)
  local ids = {}
  for axis = 1, 3 do
    ids[axis] = self.builder:constant(0)
    if axis <= #index then ids[axis] = symbol.id_in(self.builder, index[axis], false) end
  end
  return symbol.new(self.builder, self.builder:gather(self:input(name, component, margin), corner, table.unpack(ids)))
end

---@param name string A parameter of the vocabulary, or one of the grid's built-in ones.
---@param label? string In the kernel's text, if not the name.
---@return neap.Symbol
function Trace:param(name, label)
  if not self.slots[name] then
    self.slots[name] = self.builder:add_param(label or name)
    table.insert(self.params, name)
  end
  return symbol.new(self.builder, self.builder:leaf("param", self.slots[name], ORIGIN))
end

---A tracked number would lose its derivative as a constant, so it becomes a parameter.
---@param number neap.Tracked
---@return neap.Symbol
function Trace:tracked_number(number)
  local name = "tracked " .. number.stamp
  self.tracked[name] = self.tracked[name] or { handle = self.grid.run.runtime:parameter(number --[[@as any]]) }
  return self:param(name, "tracked")
end

---@param axis integer
---@return neap.Symbol
function Trace:spacing(axis) return self:param("spacing " .. (self.grid.is_square and 1 or axis)) end

---@param axis integer
---@param offset number
---@param cell_at? number[] The whole offset of the cell. With it, a formula is one node for all its neighbours.
---@return neap.Value
function Trace:index(axis, offset, cell_at)
  if self.scope.list then return self:read(axis - 1, ORIGIN) + offset end
  local at = {}
  for n, each in ipairs(cell_at or ORIGIN) do
    at[n] = math.floor(each + 0.5)
  end
  at[axis] = math.floor(offset + 0.5)
  return symbol.new(self.builder, self.builder:leaf("index", axis - 1, at)) + (offset - at[axis])
end

---Each call is a new number, unless it names a stream.
---@param stream? integer
---@return neap.Symbol
function Trace:random(stream)
  self.is_random = true
  if stream == nil then
    self.streams = self.streams + 1
  else
    check.that(check.integer(stream) and stream >= 1 and stream < 2 ^ 31, "a stream", "a whole number from 1", stream)
  end
  return symbol.new(self.builder, self.builder:leaf("random", stream or -self.streams, ORIGIN))
end

---@param output { name: string, precision?: string, id?: integer, field?: string, component?: integer }
---@param precision string
---@param value neap.Value
function Trace:output(output, precision, value)
  local label = self.recipe.form.thin and "ghost" or output.name
  output.precision, output.id = precision, symbol.id_in(self.builder, value, false)
  self.builder:add_output(label, precision, output.id)
  table.insert(self.outputs, output)
end

---@param name string
---@param component integer
---@param value neap.Value
function Trace:store(name, component, value)
  local field = self:own_field(name)
  self:touch(field)
  if self.recipe.colour then
    local parity = symbol.new(self.builder, self.builder:leaf("parity", 0, ORIGIN))
    local is_written = symbol.apply("eq", parity, self:param "kernel colour")
    value = symbol.apply("where", is_written, value, self:load(name, component, ORIGIN))
  end
  self:output(
    { name = field:component_name(component, name), field = name, component = component },
    field.precision,
    value
  )
end

---Stores what a function gives, evaluating it at the centre and, for face fields, on each low face.
---@param compute fun(c: neap.Cell): table<string, neap.Value[]> By field, a value for each component.
function Trace:store_all(compute)
  local only, results = self.recipe.last_faces, {}
  local function at(axis)
    self.home = cell.place(axis)
    results[axis] = results[axis] or compute(cell.new(self, self.home))
    return results[axis]
  end
  for name, values in pairs(at(only or 0)) do
    for component = 1, #values do
      local axis = self:field(name):face_axis(component) or 0
      if not only or axis == only then self:store(name, component, at(axis)[name][component]) end
    end
  end
end

---The part of this kernel that computes the faces on the far wall of an axis.
---@param axis integer
---@return neap.Trace
function Trace:edge(axis)
  local recipe = { last_faces = axis, form = { thin = true, real = self.recipe.form.real } }
  self.edges[axis] = self.edges[axis] or Trace.record(setmetatable(recipe, { __index = self.recipe }), self.scope)
  return self.edges[axis]
end

---@param slots { field?: string }[] Inputs or outputs.
---@return table<integer, boolean> Those that belong to the list, counting from 0.
function Trace:listed(slots)
  local listed = {}
  for n, slot in ipairs(slots) do
    listed[n - 1] = slot.field and self:field(slot.field).grid == self.scope.list or nil
  end
  return listed
end

---@param recipe neap.Recipe
---@param scope neap.Scope
---@param captured neap.Captures
---@return neap.Trace
local function record_once(recipe, scope, captured)
  local run = scope.grid.run
  local started = native.seconds()
  local self = setmetatable({
    recipe = recipe,
    vocabulary = recipe.vocabulary,
    scope = scope,
    grid = scope.grid,
    builder = native.kernel(recipe.name, scope.grid.dim),
    inputs = {},
    params = {},
    outputs = {},
    slots = {},
    tracked = {},
    streams = 0,
    home = ORIGIN,
    edges = {},
    captured = captured,
    view = scope.grid.view,
  }, Trace)
  for axis in ipairs(scope.list and self:field(Trace.INDEX).handles or {}) do
    self:input(Trace.INDEX, axis)
  end
  do
    run.tracing = self
    local _ <close> = setmetatable({}, { __close = function() run.tracing = false end })
    hook.call(captured, recipe.body, self, cell.new(self, ORIGIN))
  end
  recipe.form.real = recipe.form.real or self.precision or run.arithmetic
  recipe.form.is_far = Trace.is_far(scope.grid) and run.runtime:describe().has_f64
  recipe.form.is_on_points, recipe.form.size_params = scope.grid.host ~= nil, {}
  for axis = 1, 3 do
    recipe.form.size_params[axis] = (self.slots["cells " .. axis] or -1) + 1
  end
  if scope.list then
    self.builder:set_listed(self:listed(self.inputs), self:listed(self.outputs), recipe.form.has_repeats)
  end
  self.real = self.builder:finish(recipe.form)
  run.trace_seconds = run.trace_seconds + native.seconds() - started
  return self
end

---Tells one kernel from another.
---@return string
function Trace:text() return self.builder:c_text() .. table.concat(self.params, ",") end

---A function that changes what it captured, as a counter or a generator does, may expect to run once for each cell.
---A second run tells it from one that only keeps notes.
function Trace:check_repeatable()
  local changed = self.captured:changed()
  if not changed then return end
  local captured = Captures.new(self.recipe.source)
  -- A function that has kept its symbolic values cannot run again, and need not.
  local has_run, again = pcall(record_once, self.recipe, self.scope, captured)
  captured:undo()
  if has_run and (again:text() ~= self:text() or captured:reads_beyond(self.captured)) then
    Captures.refuse_unrepeatable(("%s changes a Lua value that it uses (%s). That"):format(self.recipe.label, changed))
  end
  self.captured:accept()
end

---@param recipe neap.Recipe
---@param scope neap.Scope
---@return neap.Trace
function Trace.record(recipe, scope)
  local run = scope.grid.run
  if run.tracing then errors.refuse "a kernel cannot run inside another; call them one after the other in `step`" end
  if not run.hook_tested then hook.test() end
  run.hook_tested = true
  local self = record_once(recipe, scope, Captures.new(recipe.source))
  self:check_repeatable()
  return self
end

---Refuses to go on if the function would now record a different kernel.
function Trace:check_captures()
  local changed = self.captured:changed()
  if not changed then return end
  local again = Trace.record(self.recipe, self.scope)
  if again:text() ~= self:text() then
    errors.refuse(
      "%s captured a Lua value that has since changed (%s). Plain numbers in a kernel are constants: "
        .. "make it a parameter",
      self.recipe.label,
      changed
    )
  end
  self.captured = again.captured
end

return Trace
