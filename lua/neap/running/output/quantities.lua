-- What pictures and plots show: a field as it is, or what a kernel puts into a scratch field at the cell centres.
local check = require "neap.check"
local errors = require "neap.errors"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local kernel = require "neap.language.kernel"
local states = require "neap.language.state"

local quantities = {}

---@class neap.Drawn
---@field title string
---@field units? string
---@field read fun(c: neap.Cell): neap.Value
---@field field? neap.Field One that holds it as it is.
---@field scratch neap.Field
---@field bind fun(into: neap.Field, region?: table): neap.Binding
---@field write fun(region?: table) Computes it into the scratch field.

---@param scope neap.Scope
---@param what neap.Quantity
---@return fun(c: neap.Cell): neap.Value
function quantities.reader(scope, what)
  if type(what) == "function" then return what end
  local name, component = states.find_field(scope, what)
  return function(c) return component and c[name][component] or c[name] end
end

---@param grid neap.Grid
---@param name string
---@return neap.Field
function quantities.scratch(grid, name)
  return fields.scratch(name, fields.scalar { precision = grid.run.arithmetic }, grid)
end

---@param of any A state or a flow.
---@param what neap.Quantity A vector of several stands for its length.
---@param picture? { name: string, scratch: neap.Field, less: number? } It shows the quantity less that number.
---@return neap.Drawn
function quantities.new(of, what, picture)
  local scope, less = states.scope_of(of) --[[@as neap.Scope]], picture and picture.less
  check.that(scope, "what is plotted", "a state or a flow", of)
  local read, field = quantities.reader(scope, what), rawget(scope.fields, what)
  local drawn = { title = type(what) == "string" and what or picture and picture.name, read = read }
  if field and #field.handles > 1 then drawn.title = "|" .. what .. "|" end
  drawn.field = field and field.shape == "scalar" and not less and field or nil
  drawn.scratch = picture and picture.scratch or quantities.scratch(scope.grid, "plotted")
  local place = picture and errors.place_text(errors.definition(read))
  drawn.bind = kernel.computing(of, picture and "picture_" .. picture.name or "plotted", function(c)
    local value = read(c)
    if functions.is_vector(value) then value = #value == 1 and value[1] or functions.norm(value) end
    return less and value - less or value
  end, picture and ("the picture '%s' (%s)"):format(picture.name, place))
  function drawn.write(region) drawn.bind(drawn.scratch, region):enqueue() end
  return drawn
end

return quantities
