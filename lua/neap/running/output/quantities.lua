-- What pictures show: a field as it is, or what a kernel puts into one scratch field.
local check = require "neap.check"
local derivatives = require "neap.language.derivatives"
local errors = require "neap.errors"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local kernel = require "neap.language.kernel"
local states = require "neap.language.state"

---@class neap.Drawn
---@field title string
---@field units? string
---@field quantity neap.Quantity
---@field field? neap.Field One that holds it as it is.
---@field write fun(region?: table) Computes it into the scratch field.
---@field scratch fun(): neap.Field

---@class neap.Quantities
---@field model neap.Model
---@field state neap.State
---@field vocabulary neap.Vocabulary
---@field field? neap.Field
local Quantities = {}
Quantities.__index = Quantities

local SCRATCH = "picture value" -- No user's name has a space.

---@param model neap.Model
---@return neap.Quantities
function Quantities.new(model)
  local own = model.state._vocabulary
  local types = check.merge({ [SCRATCH] = fields.scalar }, own.fields)
  local vocabulary = { fields = types, params = own.params, names = { SCRATCH, table.unpack(own.names) } }
  return setmetatable({ model = model, state = model.state, vocabulary = vocabulary }, Quantities)
end

---@return neap.Field
function Quantities:scratch()
  local scope = self.state._scope
  self.field = self.field
    or fields.new("picture", fields.scalar { precision = scope.grid.run.arithmetic }, self.vocabulary, scope)
  return self.field
end

---@param picture string The name of the one that shows it.
---@param what neap.Quantity A vector stands for its length.
---@param less? number Is taken from it.
---@return neap.Drawn
function Quantities:of(picture, what, less)
  local drawn, read = { title = picture, quantity = what }, what --[[@as any]]
  if type(what) == "string" then
    local name, component = states.find_field(self.state._scope, what)
    local field, output = self.state._scope.fields[name], (self.model.outputs or {})[name]
    local is_whole = field.shape ~= "scalar" and not component
    component = component or is_whole and field.shape == "vector" and #field.handles == 1 and 1 or nil
    drawn.title, drawn.units = is_whole and not component and "|" .. what .. "|" or what, output and output.units
    drawn.field = field.shape == "scalar" and not less and field or nil
    function read(c) return component and c[name][component] or is_whole and functions.norm(c[name]) or c[name] end
    drawn.quantity = field.shape == "scalar" and what or read
  end
  local compute = kernel.stencil(self.vocabulary, "picture_" .. picture, function(c)
    local value = read(c)
    if functions.is_vector(value) then value = #value == 1 and value[1] or functions.norm(value) end
    return { [SCRATCH] = less and value - less or value }
  end)
  compute.label = ("the picture '%s' (%s)"):format(picture, errors.place_text(errors.definition(read)))
  function drawn.scratch() return self:scratch() end
  function drawn.write(region) kernel.enqueue(compute, self.state, { [SCRATCH] = self:scratch(), region = region }) end
  return drawn
end

---@param drawn neap.Drawn
---@return neap.Field[]
function Quantities:reads(drawn)
  if type(drawn.quantity) == "string" then return { self.state[drawn.quantity] } end
  local read = {}
  for _, each in ipairs(derivatives.reads(self.state, drawn.quantity)) do
    read[#read + 1] = each.kind == "field" and self.state[each.name] or nil
  end
  return read
end

---Gives a function that writes the distance from the solids into the scratch field. A mask alone is taken to end
---halfway between its cells and the others.
---@return function?
function Quantities:distance()
  local model, half = self.model, functions.max(self.state.grid.spacing) / 2
  if model.distance then
    return function() model.distance(self:scratch()) end
  end
  local function from_mask(c) return functions.where(functions.gt(c[model.mask], 0), -half, half) end
  return model.mask and self:of(model.mask, from_mask).write
end

return Quantities
