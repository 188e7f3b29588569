-- What a model may ask for in `pictures`. docs/pictures.md describes it.
local check = require "neap.check"
local errors = require "neap.errors"
local find_field = require "neap.language.state".find_field
local grids = require "neap.language.grid"

local picture_specs = {}

---A field, a component such as u_x, or a function of the cell.
---@alias neap.Quantity string|function

---@alias neap.ContourSpec { of: neap.Quantity, level: number }

---@class neap.PictureSpec
---@field show? neap.Quantity What the colours stand for.
---@field colours? number[]
---@field label? string
---@field over? neap.Quantity
---@field slice? table<string, number>
---@field contour? neap.ContourSpec|false
---@field surface? neap.Quantity
---@field level? number
---@field view? { turn: number?, tilt: number?, up: string? }
---@field within? table<string, number[]>

local SLICE_KEYS = check.words "show colours label over slice contour"
local SURFACE_KEYS = check.words "show colours label surface level view within"

---@param value any
---@param key string
---@param scope neap.Scope
local function check_quantity(value, key, scope)
  if type(value) == "string" then return find_field(scope, value, errors.at_key(errors.caller(), "pictures")) end
  check.that(type(value) == "function", key, "a field's name or a function of the cell", value)
end

---@param value any
---@param key string
local function check_interval(value, key)
  local is_pair = type(value) == "table" and #value == 2 and check.is_finite(value[1]) and check.is_finite(value[2])
  check.that(is_pair and value[1] < value[2], key, "two numbers, the lower first", value)
end

---@param contour any
---@param scope neap.Scope
local function check_contour(contour, scope)
  check.keys(contour, { "of", "level" }, "contour")
  check_quantity(contour.of, "of", scope)
  check.that(check.is_finite(contour.level), "level", "a number", contour.level)
  if scope.grid.dim == 1 then errors.refuse "a contour needs a 2-D or a 3-D grid" end
end

---@param grid neap.Grid
---@param name string An axis.
---@return number low
---@return number high
local function ends(grid, name)
  local axis = grids.axis(name, 3)
  return grid.origin[axis], grid.origin[axis] + grid.size[axis]
end

---@param spec table
---@param scope neap.Scope
local function check_slice(spec, scope)
  check_quantity(spec.show, "show", scope)
  if spec.over ~= nil then check_quantity(spec.over, "over", scope) end
  if spec.contour then check_contour(spec.contour, scope) end
  if spec.slice == nil then return end
  if scope.grid.dim < 3 then errors.refuse "only a 3-D grid has a slice" end
  check.keys(spec.slice, grids.axis_names, "slice")
  check.that(#check.names(spec.slice) == 1, "slice", "one coordinate, such as { x = 0.5 }", spec.slice)
  local name = check.names(spec.slice)[1]
  local at, low, high = spec.slice[name], ends(scope.grid, name)
  local wanted = ("within the grid, from %s = %.14g to %.14g"):format(name, low, high)
  check.that(check.is_finite(at) and at >= low and at <= high, "slice", wanted, at)
end

---@param spec table
---@param scope neap.Scope
local function check_surface(spec, scope)
  if scope.grid.dim < 3 then errors.refuse "a surface needs a 3-D grid; in 2-D, draw a `contour`" end
  check_quantity(spec.surface, "surface", scope)
  if spec.show ~= nil then check_quantity(spec.show, "show", scope) end
  check.that(spec.level == nil or check.is_finite(spec.level), "level", "a number", spec.level)
  local view = spec.view or {}
  check.keys(view, { "turn", "tilt", "up" }, "view")
  check.that(check.is_finite(view.turn or 0), "turn", "a number of degrees", view.turn)
  check.that(check.is_finite(view.tilt or 0) and math.abs(view.tilt or 0) <= 90, "tilt", "from -90 to 90", view.tilt)
  check.choice(view.up or "y", grids.axis_names, "axis")
  check.keys(spec.within or {}, grids.axis_names, "within")
  for name, limits in pairs(spec.within or {}) do
    check_interval(limits, "within")
    local low, high = ends(scope.grid, name)
    local wanted = ("partly in the grid, from %s = %.14g to %.14g"):format(name, low, high)
    check.that(limits[1] < high and limits[2] > low, "within", wanted, limits)
  end
end

---@param name string
---@param spec any
---@param scope neap.Scope
local function check_named(name, spec, scope)
  check.name(name, "picture")
  local is_table = type(spec) == "table" and (spec.show or spec.surface)
  check.that(
    (type(spec) == "function" or is_table) and name ~= "series" and name ~= "reference",
    name,
    "a function of the cell, or a table with `show` or `surface`, not called 'series' or 'reference'",
    spec
  )
  if not is_table then return end
  check.keys(spec, spec.surface and SURFACE_KEYS or SLICE_KEYS, ("the picture '%s'"):format(name))
  check.that(spec.label == nil or type(spec.label) == "string", "label", "a string", spec.label)
  if spec.colours ~= nil then check_interval(spec.colours, "colours") end
  return (spec.surface and check_surface or check_slice)(spec, scope)
end

---@param pictures any
---@param contour any The model's.
---@param scope neap.Scope
function picture_specs.check(pictures, contour, scope)
  check.that(type(pictures) == "table", "pictures", "a table of field names and functions", pictures)
  if contour then check_contour(contour, scope) end
  for key, picture in pairs(pictures) do
    if type(key) ~= "number" then
      check_named(key, picture, scope)
    elseif not scope.fields[picture] then
      local problem = check.unknown("field", picture, check.names(scope.fields))
      errors.refuse_at(errors.at_key(errors.caller(), "pictures"), "%s", problem)
    end
  end
end

return picture_specs
