-- A kind: the vocabulary of fields and parameters that a family of kernels shares.
local cell = require "neap.language.cell"
local check = require "neap.check"
local deposit = require "neap.language.sets.deposit"
local errors = require "neap.errors"
local field = require "neap.language.field"
local kernel = require "neap.language.kernel"
local reduction = require "neap.language.reduction"
local state = require "neap.language.state"

local kind = {}

---@class neap.Kind: neap.Vocabulary
---@field on fun(self, grid: neap.Grid, spec?: table): neap.State
---@field kernel fun(self, name: string, fn: (fun(c: neap.Cell): table), options?: table): any
---@field sum fun(self, name: string, fn: (fun(c: neap.Cell): any), options?: table): any
---@field mean fun(self, name: string, fn: (fun(c: neap.Cell): any), options?: table): any
---@field min fun(self, name: string, fn: (fun(c: neap.Cell): any), options?: table): any
---@field max fun(self, name: string, fn: (fun(c: neap.Cell): any), options?: table): any
---@field deposit fun(self, name: string, fn: (fun(c: neap.Cell): table)): any

local RESERVED = { "grid", "vars", "step", "time", "series", "region", "into", table.unpack(cell.built_in_names) }
-- By kind, the set of its kernels and its parent's. Both are weak, or a library's kind would keep every run alive.
local WEAK = { __mode = "k" }
local STENCILS = setmetatable({}, WEAK)
local methods = check.all_public({}, "Kind:")
local META = { __name = "kind", __neap = true, __index = check.strict_index("method of a kind:", methods) }

---@param self neap.Kind
---@return table<neap.Stencil, true>
local function stencils_of(self)
  STENCILS[self] = STENCILS[self] or setmetatable({}, WEAK)
  return STENCILS[self]
end

---@param self neap.Kind
---@param grid neap.Grid
---@param spec? table
---@return neap.State
function methods.on(self, grid, spec)
  if getmetatable(self) ~= META then errors.refuse "write Kind:on(...), with a colon" end
  return state.new(self, grid, spec, stencils_of(self))
end

---@param self neap.Kind
---@param name string
---@param fn function
---@param options? table
---@return neap.Stencil
function methods.kernel(self, name, fn, options)
  local stencil = kernel.stencil(self, name, fn, options)
  stencils_of(self)[stencil] = true
  return stencil
end

---@param self neap.Kind
---@param name string
---@param fn function
---@return neap.Deposit
function methods.deposit(self, name, fn) return deposit(self, name, fn) end

for _, operation in ipairs { "sum", "mean", "min", "max" } do
  methods[operation] = function(self, name, fn, options) return reduction.new(operation, self, name, fn, options) end
end

---@param self neap.Kind
---@param name any
---@param what string
local function add_name(self, name, what)
  check.name(name, what)
  local place = errors.at_key(errors.caller(), name)
  if check.find(RESERVED, name) then
    errors.refuse_at(place, "'%s' is a built-in name, so it cannot name a %s", name, what)
  end
  if check.find(self.names, name) then errors.refuse_at(place, "the kind already has something called '%s'", name) end
  table.insert(self.names, name)
end

---@param spec { fields?: table<string, neap.FieldType>, params?: string[], extends?: neap.Kind }
---@return neap.Kind
function kind.new(spec)
  check.keys(spec, { "fields", "params", "extends" }, "neap.kind")
  local parent, fields, params = spec.extends, spec.fields or {}, spec.params or {}
  check.that(parent == nil or getmetatable(parent) == META, "extends", "a kind", parent)
  check.that(type(fields) == "table" and not fields[1], "fields", "a table such as { u = neap.scalar }", fields)
  check.that(
    type(params) == "table" and not check.names(params)[1],
    "params",
    'a list of names, such as { "nu" }',
    params
  )

  local self = { fields = {}, params = {}, names = {} }
  for key, copy in pairs(self) do
    check.merge(copy, parent and parent[key])
  end
  for name, field_type in pairs(fields) do
    add_name(self, name, "field")
    check.that(
      field.is_type(field_type),
      name,
      "neap.scalar, neap.vector, neap.faces or neap.components(n)",
      field_type
    )
    self.fields[name] = field_type
  end
  for _, name in ipairs(params) do
    add_name(self, name, "parameter")
    self.params[name] = true
  end
  for stencil in next, STENCILS[parent] or {} do
    stencils_of(self)[stencil] = true
  end
  return setmetatable(self, META)
end

return kind
