-- Sets of points: positions anywhere in a grid's domain.
local Trace = require "neap.language.trace"
local check = require "neap.check"
local errors = require "neap.errors"
local field = require "neap.language.field"
local grids = require "neap.language.grid"
local kinds = require "neap.language.kind"
local members = require "neap.language.sets.members"
local states = require "neap.language.state"
local symbol = require "neap.language.symbol"
local view = require "neap.language.sets.view"

local MOST_ORDER = 12 -- As in src/schedule/lists.h.
local MOST_POINTS = 1 << 30
local BATCH = 1 << 16 -- The positions that Lua holds at a time.

---@param point any
---@param dim integer
---@param what string
local function check_point(point, dim, what)
  local is_point = symbol.is_list(point) and #point == dim
  for axis = 1, is_point and dim or 0 do
    is_point = is_point and check.is_finite(point[axis])
  end
  check.that(is_point, what, dim == 1 and "a list of 1 number" or ("a list of %d numbers"):format(dim), point)
end

---@param count integer
---@param dim integer
---@param coordinate fun(n: integer, axis: integer): number
---@return number[][]
local function columns(count, dim, coordinate)
  local lists = {}
  for axis = 1, dim do
    lists[axis] = {}
    for n = 1, count do
      lists[axis][n] = coordinate(n, axis)
    end
  end
  return lists
end

---@param places any
---@param dim integer
---@return integer count
---@return any start The value of their positions.
local function read_places(places, dim)
  local wanted = "a list of positions, { count, from, to } or { count, at }"
  check.that(type(places) == "table" and next(places), "the second argument of neap.points", wanted, places)
  if not check.names(places)[1] then
    check.list(places, "the list of positions")
    for n, point in ipairs(places) do
      check_point(point, dim, "point " .. n)
    end
    return #places, columns(#places, dim, function(n, axis) return places[n][axis] end)
  end
  check.keys(places, places.at and { "count", "at" } or { "count", "from", "to" }, "neap.points")
  local count, from, to = check.integer(places.count) or 0, places.from, places.to
  check.that(count >= 1 and count <= MOST_POINTS, "count", "a whole number from 1 to 2^30", places.count)
  if places.at then
    check.that(type(places.at) == "function", "at", "a function of the point", places.at)
    return count, places.at
  end
  check_point(from, dim, "from")
  check_point(to, dim, "to")
  local function on_line(n, axis) return from[axis] + (to[axis] - from[axis]) * (n - 1) / math.max(count - 1, 1) end
  return count, columns(count, dim, on_line)
end

---@param position neap.Field
---@param grid neap.Grid
---@param first integer From 0.
---@param last integer
local function check_inside(position, grid, first, last)
  for axis, coordinates in ipairs(position:values { x = { first, last } }) do
    local low, high = grid.origin[axis], grid.origin[axis] + grid.size[axis]
    local slack = (position.precision == "f64" and 1e-14 or 1e-6) * math.max(math.abs(low), math.abs(high))
    for n, coordinate in ipairs(grid.periodic[axis] and {} or coordinates) do
      if coordinate < low - slack or coordinate > high + slack then
        local message = "point %d lies outside the domain: its %s must be from %.14g to %.14g, not %.14g"
        errors.refuse(message, first + n, grids.axis_names[axis], low, high, coordinate)
      end
    end
  end
end

---@param options any
---@param grid neap.Grid
---@return integer
local function read_order(options, grid)
  check.keys(options, { "order" }, "the options of neap.points")
  local order = options.order == nil and 2 or check.integer(options.order) or 0
  check.that(order % 2 == 0 and order >= 2 and order <= MOST_ORDER, "order", "2, 4, 6, 8, 10 or 12", options.order)
  for axis, count in ipairs(grid.cells) do
    if order > math.max(2, count) and not grid.periodic[axis] then
      errors.refuse("order = %d needs as many cells along %s, and there are %d", order, grids.axis_names[axis], count)
    end
  end
  return order
end

---@param on neap.Grid|neap.State
---@param places table
---@param given? table<string, any>
---@param options? { order?: integer }
---@return neap.State
return function(on, places, given, options)
  local state = members.state_of(on, "neap.points")
  local grid, run, kind = state.grid, state.grid.run, kinds.new { extends = state.kind }
  local count, start = read_places(places, grid.dim)
  local line = grids.line(grid, count, run.runtime:grid(1, { count }, {}))
  line.order = read_order(options or {}, grid)
  local needs_f64 = Trace.is_far(grid) and run.runtime:describe().has_f64
  local own = check.merge({}, type(given) == "table" and given)
  local stored = own.position or field.vector { precision = needs_f64 and "f64" or run.arithmetic }
  local is_valid = field.is_type(stored) and stored.shape == "vector" and not stored.on_faces
  check.that(is_valid, "position", 'a type such as neap.vector { precision = "f64" }', stored)
  -- This one built-in name can be written.
  kind.fields.position, own.position = stored, nil
  table.insert(kind.names, "position")

  local scope = members.widen(state._scope, kind)
  scope.grid, scope.line, line.view = line, line, view.read
  local position = field.new("position", kind.fields.position, kind, scope)
  scope.fields.position, line.implied.position = position, position
  position:discard()
  members.starter(states.of(scope), "position", start)()
  for first = 0, count - 1, BATCH do
    check_inside(position, grid, first, math.min(first + BATCH, count) - 1)
  end
  return members.extend(scope, type(given) == "table" and own or given or {})
end
