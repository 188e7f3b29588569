-- Running means in time of fields and of functions of the cell.
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local fields = require "neap.language.field"
local parameter = require "neap.language.parameter"
local reads = require "neap.language.derivatives".reads
local states = require "neap.language.state"
local symbol = require "neap.language.symbol"
local values = require "neap.language.values"

---@class neap.Means
---@field state neap.State The given one, with a field NAME_mean for each quantity. These have no values until `from`.
---@field from number
---@field fields neap.Field[]
---@field weight neap.Parameter
---@field first function
---@field later function
local Means = {}
local META = check.class("running means", Means)

---Adds the present values, with the weight of the time since the last.
---@param t number
function Means:add(t)
  check.that(check.is_finite(t), "the time of the values", "a number", t)
  local vars = self.state.vars
  local last = vars.averaged_until
  if t <= self.from then
    for _, field in ipairs(self.fields) do
      field:discard()
    end
    vars.averaged_until = nil
    return
  end
  if last then self.weight:set((t - last) / (t - self.from)) end
  (last and self.later or self.first)()
  vars.averaged_until = t
end

---@param scope neap.Scope
---@param given any
---@return table<string, fun(c: neap.Cell): neap.Value> By the name of the mean.
local function read_quantities(scope, given)
  check.that(type(given) == "table" and next(given), "what is averaged", "field names and functions by name", given)
  local quantities = {}
  for key, quantity in pairs(given) do
    local is_field = type(key) == "number"
    local name = is_field and check.choice(quantity, check.names(scope.fields), "field") or key
    check.that(is_field or type(quantity) == "function", key, "a function of the cell", quantity)
    if quantities[name .. "_mean"] or check.find(scope.vocabulary.names, name .. "_mean") then
      errors.refuse("the name '%s_mean' is taken already", name)
    end
    quantities[name .. "_mean"] = is_field and function(c) return c[name] end or quantity
  end
  return quantities
end

---@param of neap.State
---@param given table
---@param from? number
---@return neap.Means
return function(of, given, from)
  local scope = states.scope_of(of) --[[@as neap.Scope]]
  check.that(scope, "the first argument of neap.means", "a state", of)
  check.that(from == nil or check.is_finite(from) and from >= 0, "the start of the means", "a time", from)
  local quantities, types, stored = read_quantities(scope, given), {}, { precision = context.arithmetic() }
  reads(of, function(c)
    for name, quantity in pairs(quantities) do
      local value, own = quantity(c), scope.fields[name:sub(1, -#"_mean" - 1)]
      local count = symbol.is_list(value) and #value
      local vector = own and own.on_faces and fields.faces or fields.vector
      types[name] = (count == c.dim and vector or count and fields.components(count) or fields.scalar)(stored)
    end
    return 0
  end)
  local self = { state = values.state(of, types), from = from or 0, fields = {} }
  self.weight = parameter.standalone(0, scope.grid)
  local work = values.state(self.state, { mean_weight = self.weight })
  local function adder(blend)
    return work:kernel("average", function(c)
      local new = {}
      for name, quantity in pairs(quantities) do
        new[name] = blend(c, name, quantity(c))
      end
      return new
    end):bind(work)
  end
  self.first = adder(function(_, _, value) return value end)
  self.later = adder(function(c, name, value) return c[name] + c.mean_weight * (value - c[name]) end)
  for name in pairs(types) do
    table.insert(self.fields, self.state[name])
    rawset(self.state[name], "mean_from", self.from)
  end
  setmetatable(self, META):add(0)
  return self
end
