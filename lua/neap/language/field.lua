-- Fields: their types in a kind, and their values on a grid.
local boundary = require "neap.language.boundary"
local cell = require "neap.language.cell"
local check = require "neap.check"
local errors = require "neap.errors"
local grid = require "neap.language.grid"
local native = require "neap.native"
local start = require "neap.language.start"
local symbol = require "neap.language.symbol"

local field = {}

---@class neap.FieldType
---@field shape "scalar"|"vector"|"components"
---@field count? integer
---@field on_faces? boolean
---@field precision? string The run's, by default.
local FieldType = check.class "field type"

field.sizes = { f64 = 8, f32 = 4, f16 = 2, u8 = 1 }

---neap.scalar { precision = "f32" }
---@param options { precision?: string }
---@return neap.FieldType
function FieldType:__call(options)
  check.keys(options, { "precision" }, "a field type")
  if options.precision then check.choice(options.precision, check.names(field.sizes), "precision") end
  return setmetatable(
    { shape = self.shape, count = self.count, on_faces = self.on_faces, precision = options.precision },
    FieldType
  )
end

field.scalar = setmetatable({ shape = "scalar", count = 1 }, FieldType)
field.mask = field.scalar { precision = "u8" }
field.vector = setmetatable({ shape = "vector" }, FieldType)
field.faces = setmetatable({ shape = "vector", on_faces = true }, FieldType)

---@param count integer
---@return neap.FieldType
function field.components(count)
  check.that(check.integer(count) and count >= 1 and count <= 256, "the number of components", "from 1 to 256", count)
  return setmetatable({ shape = "components", count = check.integer(count) }, FieldType)
end

---@param value any
---@return boolean
function field.is_type(value) return getmetatable(value) == FieldType end

---@class neap.Field
---@field name string
---@field id integer
---@field grid neap.Grid
---@field shape "scalar"|"vector"|"components"
---@field on_faces boolean Each component lies on the low faces of its own axis.
---@field precision string
---@field handles lightuserdata[] One for each component.
---@field vocabulary neap.Vocabulary What its start values and boundaries may use.
---@field scope neap.Scope
---@field sides table Its boundaries, as they were declared.
---@field rules table<string, { kind: string, is_zero: boolean, varies_with: string[] }> By component and side.
---@field boundary_traces neap.Trace[]
---@field setters table The kernels that `set` has made, kept so that setting it in every step makes no more.
---@field prepared neap.Prepared[] For the functions that `set` and neap.spectral were last given.
---@field companion neap.Field|false
---@field was_read boolean
---@field pending function|false Replaces its start values just before they are first read.
---@field deferred function|false Computes its values when they are next needed.
---@field was_deferred boolean At any time, so that it may change with no edit.
---@field mean_from? number It is a running mean, and has no values until this time.
---@field edits integer Counts the times that anything but such a function has written it.
local Field = check.all_public({}, "field:")
local META = { __name = "field", __neap = true, __index = check.strict_index("property of a field:", Field) }
META.__newindex = check.sealed("a field", "give it values with field:set, and boundaries when it is made")

---@param value any
---@return boolean
function field.is(value) return getmetatable(value) == META end

---`h`, `u_x` or `f_3`.
---@param component integer
---@param name? string Instead of the field's own.
---@return string
function Field:component_name(component, name)
  name = name or self.name
  if self.shape == "scalar" then return name end
  return name .. "_" .. (self.shape == "vector" and grid.axis_names[component] or component)
end

---@param component integer
---@return integer?
function Field:face_axis(component) return self.on_faces and component or nil end

---Between walls there is one more face than there are cells.
---@param component integer
---@param axis integer
---@return boolean
function Field:has_last_face(component, axis)
  return self.on_faces and component == axis and not self.grid.periodic[axis]
end

---The kind of a boundary: "periodic", "dirichlet", "neumann", "ghost", "boundary" for any that depends on the field
---itself, or nil. Then whether its value is the constant 0, and the parameters that it reads, with "t" for the time.
---@param axis integer|string
---@param outward integer -1 or 1.
---@param component? integer
---@return string?
---@return boolean
---@return string[]
function Field:boundary(axis, outward, component)
  axis = grid.axis(axis, self.grid.dim)
  check.that(outward == -1 or outward == 1, "outward", "-1 or 1", outward)
  check.that(self.handles[component or 1], "the component", ("from 1 to %d"):format(#self.handles), component)
  if self.grid.periodic[axis] then return "periodic", true, {} end
  local rule = self.rules[boundary.rule_key(component or 1, axis, outward)]
  return rule and rule.kind, rule and rule.is_zero or false, { table.unpack(rule and rule.varies_with or {}) }
end

---Splits what a user gave for this field into one value for each component.
---@param value neap.Value
---@param place? neap.Place
---@return neap.Value[]
function Field:spread(value, place)
  local count, is_list = #self.handles, symbol.is_list(value)
  if is_list and self.shape ~= "scalar" and #value == count then
    check.list(value, ("the value of '%s'"):format(self.name))
    return value
  end
  if type(value) == "number" or symbol.is_symbol(value) and self.shape == "scalar" then
    return symbol.vector(count, function() return value end)
  end
  local wanted = self.shape == "scalar" and "a scalar" or ("a vector of %d"):format(count)
  local given = is_list and ("a vector of %d"):format(#value) or check.show(value)
  if count == 1 and symbol.is_symbol(value) then given = ("a scalar; in 1-D write { %s }"):format(self.name) end
  errors.refuse_at(place or errors.caller(), "the field '%s' takes %s, not %s", self.name, wanted, given)
  return {}
end

---As `spread`, for all that a function returned: `return 1, 0` is no vector.
---@param place neap.Place?
---@param value neap.Value
---@param more any
---@return neap.Value[]
function Field:spread_returned(place, value, more)
  if more ~= nil and self.shape ~= "scalar" then
    errors.refuse_at(place, "the function for '%s' returns several values; return one vector, { a, b }", self.name)
  end
  return self:spread(value, place)
end

function Field:before_read()
  local pending = self.pending
  self.was_read, self.pending = true, false
  if pending then pending() end
  if self.deferred then self.deferred() end
end

function Field:before_write()
  if self.deferred then self.deferred() end
  self.edits = self.edits + 1
end

---Frees the field's memory for other uses. It must be written whole before it is read again.
function Field:discard()
  if self.grid.run.tracing then errors.refuse "a kernel cannot discard a field; do that in `step`" end
  for _, handle in ipairs(self.handles) do
    self.grid.run.runtime:discard(handle)
  end
end

---Whether it has values to give, once any that are deferred have been computed.
---@return boolean
function Field:has_values()
  for _, handle in ipairs(self.deferred and {} or self.handles) do
    if not self.grid.run.runtime:holds(handle) then return false end
  end
  return true
end

---Drops the fields' values, which `compute` will write again just before any of them is next used.
---@param fields neap.Field[]
---@param compute function
function field.defer(fields, compute)
  check.list(fields, "neap.defer's first argument")
  for n = 1, math.max(1, #fields) do
    check.that(field.is(fields[n]), "each item of neap.defer's list", "a field", fields[n])
  end
  check.that(check.is_callable(compute), "neap.defer's second argument", "a function", compute)
  if fields[1].deferred then return end
  local tape = fields[1].grid.run.tape
  if tape then compute = tape:as_now(compute) end
  local function catch_up()
    local edits = {}
    for n, each in ipairs(fields) do
      edits[n], each.deferred = each.edits, false
    end
    compute()
    for n, each in ipairs(fields) do
      each.edits = edits[n]
    end
  end
  for _, each in ipairs(fields) do
    each:discard()
    each.deferred, each.was_deferred = catch_up, true
  end
end

---Where a range of cells ends for one component: the last face goes with the last cell.
---@param component integer
---@param range neap.Range
---@return integer[]
function Field:range_end(component, range)
  local to = { table.unpack(range.to) }
  if self:has_last_face(component, component) and to[component] == self.grid.cells[component] then
    to[component] = to[component] + 1
  end
  return to
end

---@param range neap.Range
---@param with_last_faces? boolean
---@return number[][]
function Field:read(range, with_last_faces)
  if self.grid.run.tracing then errors.refuse("in a kernel, read the field from the cell, as in c.%s", self.name) end
  self:before_read()
  local components = {}
  for n, handle in ipairs(self.handles) do
    local to = with_last_faces and self:range_end(n, range) or range.to
    components[n] = (self.grid.run.tape or native).read_values(self.grid.run.runtime, handle, range.from, to)
  end
  return components
end

---A list of the values, x fastest; or, for a vector, one such list for each component.
---@param region? table
---@return table
function Field:values(region)
  local components = self:read(self.grid:range(region), true)
  return self.shape == "scalar" and components[1] or components
end

---The value in one cell, counting from 0.
---@param i integer
---@param j? integer
---@param k? integer
---@return neap.Value
function Field:at(i, j, k)
  local dim = #self.grid.cells
  if type(i) ~= "number" or type(j) ~= "number" and dim > 1 or type(k) ~= "number" and dim > 2 then
    errors.refuse("field:at needs %s", dim > 1 and dim .. " indices" or "an index")
  end
  local components = self:read(self.grid:range { x = i, y = j, z = k })
  return cell.shaped(self, function(n) return components[n][1] end)
end

---@param value any A start value, or a field to copy.
---@param region? table The other cells keep their values.
function Field:set(value, region) start.apply(self, value, region, field.is(value)) end

---Gives the field a companion, which any kernel that has this field can read with neap.companion.
---@param other neap.Field
function Field:accompany(other)
  check.that(field.is(other) and other.grid == self.grid, "a companion", "a field on the same grid", other)
  self.companion = other
end

---For a scope's fields: it finds companions, and leaves them out of `pairs`.
field.with_companions = {
  __index = function(fields, name)
    local owner = type(name) == "string" and rawget(fields, name:match("^(.*)" .. cell.COMPANION .. "$"))
    return owner and owner.companion or nil
  end,
}

---Makes a field with no values or boundaries yet.
---@param name string
---@param field_type neap.FieldType
---@param vocabulary neap.Vocabulary
---@param scope neap.Scope
---@return neap.Field
function field.new(name, field_type, vocabulary, scope)
  local on, run = scope.list or scope.grid, scope.grid.run
  local self = setmetatable({
    name = name,
    id = run:new_id(),
    grid = on,
    shape = field_type.shape,
    on_faces = field_type.on_faces or false,
    precision = field_type.precision or run.settings.precision,
    handles = {},
    vocabulary = vocabulary,
    scope = scope,
    sides = {},
    rules = {},
    boundary_traces = {},
    prepared = {},
    setters = {},
    companion = false,
    was_read = false,
    pending = false,
    deferred = false,
    was_deferred = false,
    edits = 0,
  }, META)
  for n = 1, field_type.count or on.dim do
    self.handles[n] =
      run.runtime:component(on.handle, self.precision, self:component_name(n), self.on_faces and n - 1 or nil)
  end
  return self
end

---A field that the library keeps for itself, in no state.
---@param name string
---@param field_type neap.FieldType
---@param on neap.Grid
---@return neap.Field
function field.scratch(name, field_type, on)
  local scope = { grid = on, fields = {}, params = {} }
  scope.fields[name] = field.new(name, field_type, { fields = { [name] = field_type }, params = {}, names = {} }, scope)
  return scope.fields[name]
end

---A scratch field with the same shape and boundaries, or with their homogeneous form.
---@param options? table
---@return neap.Field
function Field:like(options)
  options = options or {}
  check.keys(options, { "name", "start", "precision", "homogeneous", "boundaries", "faces", "grid" }, "field:like")
  local on = options.grid or self.grid
  check.that(grid.is(on) and on.dim == self.grid.dim, "grid", "a grid of the field's dimension", on)
  local name = options.name or self.name .. "_like"
  check.name(name, "field")
  local scope = { grid = on, params = self.scope.params, fields = setmetatable({}, { __index = self.scope.fields }) }
  if on.is_list then scope.grid, scope.list = on.host, on end
  scope.mask = on == self.grid and self.scope.mask or nil
  local field_type = setmetatable({ shape = self.shape, count = #self.handles, on_faces = self.on_faces }, FieldType)
  if options.faces ~= nil then field_type.on_faces = options.faces end
  check.that(not field_type.on_faces or self.shape == "vector", "faces", "false for a field that is no vector", true)
  local like = field.new(name, field_type { precision = options.precision or self.precision }, self.vocabulary, scope)
  -- In its boundaries, the new field stands where the old one did.
  scope.fields[self:name_in_scope()] = like
  local sides = options.boundaries == nil and self.sides or options.boundaries or {}
  check.keys(sides, boundary.keys, "boundaries")
  boundary.attach(like, options.homogeneous and boundary.homogeneous(sides) or sides)
  like:set(options.start or 0)
  return on.run:add("field", like)
end

---@return string
function Field:name_in_scope()
  for name, candidate in pairs(self.scope.fields) do
    if rawequal(candidate, self) then return name end
  end
  return self.name
end

return field
