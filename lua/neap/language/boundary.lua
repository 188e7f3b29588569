-- Boundaries. Each is a small kernel that computes a ghost cell from its mirror image inside the wall.
local Binding = require "neap.language.binding"
local Trace = require "neap.language.trace"
local cell = require "neap.language.cell"
local check = require "neap.check"
local errors = require "neap.errors"
local grid = require "neap.language.grid"
local symbol = require "neap.language.symbol"

local boundary = {}

---@class neap.Rule
---@field kind "dirichlet"|"neumann"|"ghost"|"boundary"
---@field value any A number, a vector, a parameter's name, or a function of the cell.
---@field place neap.Place?
local Rule = { __name = "boundary", __neap = true }

---What a boundary's function is told of its wall.
---@class neap.Wall
---@field side string
---@field axis integer
---@field outward integer -1 or 1.
---@field distance neap.Value From the mirror cell's centre to the ghost's.

local SIDES = grid.side_names
boundary.keys = table.move(SIDES, 1, #SIDES, 1, { [#SIDES + 1] = "rest" })

---@param component integer
---@param axis integer
---@param outward integer
---@return string
function boundary.rule_key(component, axis, outward) return ("%d %d %d"):format(component, axis, outward) end

---@param kind string
---@return fun(value: any): neap.Rule
local function constructor(kind)
  return function(value)
    local is_function = type(value) == "function"
    if kind == "boundary" then check.that(is_function, "neap.boundary's argument", "a function", value) end
    check.that(
      is_function or type(value) == "string" or check.is_finite(value) or symbol.is_list(value),
      ("neap.%s's argument"):format(kind),
      "a finite number, a vector, a parameter's name or a function",
      value
    )
    if symbol.is_list(value) then
      check.list(value, ("neap.%s's vector"):format(kind))
      value = { table.unpack(value) }
    end
    return setmetatable({ kind = kind, value = value, place = errors.caller() }, Rule)
  end
end

boundary.dirichlet = constructor "dirichlet"
boundary.neumann = constructor "neumann"
boundary.ghost = constructor "ghost"
boundary.custom = constructor "boundary"

---The same kinds of boundary, with every given value zero.
---@param sides table<string, neap.Rule|neap.Rule[]>
---@return table
function boundary.homogeneous(sides)
  local result = {}
  for key, rule in pairs(sides) do
    if getmetatable(rule) ~= Rule then
      result[key] = boundary.homogeneous(rule)
    elseif rule.kind == "boundary" then
      errors.refuse("the boundary at %s is a kernel, which has no homogeneous form", errors.place_text(rule.place))
    else
      result[key] = setmetatable({ kind = rule.kind, value = 0, place = rule.place }, Rule)
    end
  end
  return result
end

---The cell that a rule's function sees. It reads the mirror cell's fields; its position is on the wall for
---Dirichlet and Neumann, the ghost's for a ghost value, and the mirror's own for a kernel.
---@param trace neap.Trace
---@param kind string
---@param wall neap.Wall
---@param home number[] Where in a cell the component lies.
---@return neap.Cell
local function cell_for(trace, kind, wall, home)
  local ghost, face = trace:index(wall.axis, home[wall.axis]), -0.5 ---@type neap.Value, neap.Value
  if wall.outward > 0 then face = trace:param("cells " .. wall.axis) - 0.5 end
  wall.distance = 2 * wall.outward * (ghost - face) * trace:spacing(wall.axis)
  return cell.new(trace, home, function(axis, offset)
    if axis ~= wall.axis then return trace:index(axis, offset) end
    offset = offset - home[axis]
    if kind == "boundary" or offset ~= 0 then return 2 * face - ghost + offset end
    if kind == "ghost" then return ghost end
    return face
  end)
end

---@param trace neap.Trace
---@return string[] names Of the parameters that it has read, with "t" for the time.
local function varying(trace)
  local names = {}
  for _, name in ipairs(trace.params) do
    names[#names + 1] = name == "clock t" and "t" or trace.vocabulary.params[name] and name or nil
  end
  return names
end

---@param field neap.Field
---@param component integer
---@param rule neap.Rule
---@param is_whole boolean The rule is for every component, not just this one.
---@param wall neap.Wall
---@param is_on_wall? boolean It sets the faces that lie on the wall, and not a ghost.
---@return neap.Recipe
local function recipe_for(field, component, rule, is_whole, wall, is_on_wall)
  local name, cells = field:name_in_scope(), field.grid.cells[wall.axis]
  local recipe = {
    name = rule.kind,
    vocabulary = field.vocabulary,
    form = { thin = true },
    label = ("the %s boundary of '%s' (%s)"):format(wall.side, field.name, errors.place_text(rule.place)),
    source = type(rule.value) == "function" and rule.value or nil,
  }

  function recipe.check_read(at, read_name, read_component)
    if field.on_faces and (read_name ~= name or read_component ~= component) then return end -- Refused if it is used.
    local inward = -wall.outward * at[wall.axis]
    if inward < 0 or math.abs(at[1]) + math.abs(at[2]) + math.abs(at[3]) ~= inward then
      errors.refuse "a boundary reads only its mirror cell and those inward of it: c:along(wall.axis, -wall.outward)"
    elseif inward >= cells then
      errors.refuse(
        "a boundary reads %d cells inward of its mirror cell, but the grid has only %d there",
        inward,
        cells
      )
    end
  end

  function recipe.body(trace)
    local c, value = cell_for(trace, rule.kind, wall, cell.place(field:face_axis(component))), rule.value
    local more
    if type(value) == "string" then
      if not field.vocabulary.params[value] then
        errors.refuse_at(rule.place, "%s", check.unknown("parameter", value, check.names(field.vocabulary.params)))
      end
      value = trace:param(value)
    elseif type(value) == "function" then
      value, more = value(c, wall)
    end
    if is_whole then value = field:spread_returned(rule.place, value, more)[component] end
    field.rules[boundary.rule_key(component, wall.axis, wall.outward)] = {
      kind = trace.slots[name .. "/" .. component] and "boundary" or rule.kind,
      is_zero = rawequal(value, 0), -- Not one that a gradient is taken by.
      varies_with = varying(trace),
    }
    if rule.kind == "dirichlet" and not is_on_wall then value = 2 * value - trace:load(name, component, { 0, 0, 0 }) end
    if rule.kind == "neumann" then value = trace:load(name, component, { 0, 0, 0 }) + value * wall.distance end
    trace:store(name, component, value)
  end
  return recipe
end

---@param field neap.Field
---@param recipe neap.Recipe
---@param own_component integer? The only one of a face field that it may read.
---@return lightuserdata
local function bind(field, recipe, own_component)
  local trace = Trace.record(recipe, field.scope)
  for n, input in ipairs(field.on_faces and trace.inputs or {}) do
    if
      trace.builder:reads(n - 1) and (field.scope.fields[input.field] ~= field or input.component ~= own_component)
    then
      errors.refuse(
        "%s: a face field's boundary can read only its own component, and not to set the wall",
        recipe.label
      )
    end
  end
  table.insert(field.boundary_traces, trace)
  return Binding.new(trace, field.scope).handle
end

---@param field neap.Field
---@param key string
---@param given any
---@param wall neap.Wall
local function attach_side(field, key, given, wall)
  local is_whole, count = getmetatable(given) == Rule, #field.handles
  if symbol.is_list(given) then check.list(given, ("the %s boundary of '%s'"):format(key, field.name)) end
  for component, handle in ipairs(field.handles) do
    local rule = is_whole and given or symbol.is_list(given) and #given == count and given[component]
    check.that(
      getmetatable(rule) == Rule,
      key,
      "a boundary such as neap.dirichlet(0)" .. (count > 1 and (", or a list of %d"):format(count) or ""),
      given
    )
    local runtime, side = field.grid.run.runtime, (wall.outward + 1) // 2
    local ghosts = bind(field, recipe_for(field, component, rule, is_whole, wall), component)
    runtime:set_boundary(handle, wall.axis - 1, side, ghosts)
    if rule.kind == "dirichlet" and field:face_axis(component) == wall.axis then
      runtime:set_wall(handle, side, bind(field, recipe_for(field, component, rule, is_whole, wall, true), nil))
    end
  end
end

---@param field neap.Field
---@param sides table<string, neap.Rule|neap.Rule[]>
function boundary.attach(field, sides)
  field.sides = sides
  for n, side in ipairs(SIDES) do
    local wall = { side = side, axis = (n + 1) // 2, outward = n % 2 == 0 and 1 or -1 }
    local absent = wall.axis > field.grid.dim and ("the grid is %d-D"):format(field.grid.dim)
      or field.grid.periodic[wall.axis] and "that axis is periodic"
    if absent and sides[side] ~= nil then
      errors.refuse_at(
        errors.at_key(errors.caller(), side),
        "'%s' cannot have a %s boundary: %s",
        field.name,
        side,
        absent
      )
    end
    local key = sides[side] ~= nil and side or "rest"
    if not absent and sides[key] ~= nil then attach_side(field, key, sides[key], wall) end
  end
end

return boundary
