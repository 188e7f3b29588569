-- The sides of a conservation law, as boundaries of its fields.
local neap = require "neap"

local check = neap.check
local sides = {}

---@param name string
---@param beyond? fun(c: neap.Cell, wall: table): neap.Named Values that take the place of the mirror cell's.
---@return neap.Rule
local function reflecting(name, beyond)
  return neap.boundary(function(c, wall)
    local value = beyond and beyond(c, wall)[name] or c[name]
    if not neap.is_vector(value) or #value ~= c.dim then return value end
    return neap.vec(c.dim, function(axis) return (axis == wall.axis and -1 or 1) * value[axis] end)
  end)
end

---@param name string
---@param names string[] Of all the fields.
---@param given table|function The state beyond the side.
---@return neap.Rule
local function prescribed(name, names, given)
  return neap.ghost(function(c, wall)
    local values = type(given) == "function" and given(c, wall) or given
    check.keys(values, names, ("the state beyond the %s side"):format(wall.side))
    if not check.find(check.names(values), name) then neap.refuse("the %s side gives no '%s'", wall.side, name) end
    return values[name]
  end)
end

---@param given any
---@param key string
---@return "wall"|"open"|"state"|nil
local function kind_of(given, key)
  if given == nil then return nil end
  if type(given) == "function" or type(given) == "table" and not getmetatable(given) then return "state" end
  local kind = type(given) == "table" and rawget(given, "kind")
  if kind == "slip" or kind == "wall" and given.value == 0 then return "wall" end
  check.that(kind == "open", key, "neap.wall() at rest, neap.open(), or the state beyond it", given)
  return "open"
end

---Gives each field the boundaries that it has not named itself.
---@param entries table<string, table>
---@param spec table
---@return boolean has_wall
---@return table<string, boolean> is_open By side.
---@return table<string, boolean> lets_through By side: it is no wall.
---@return table<string, true> is_free The open sides at which no field has a boundary of its own.
function sides.attach(entries, spec)
  local names, has_wall, is_open, lets_through, is_free = check.names(entries), false, {}, {}, {}
  for _, side in ipairs(spec.grid:sides()) do
    local key = spec[side.name] ~= nil and side.name or "rest"
    local kind = kind_of(spec[key], key)
    has_wall, is_open[side.name] = has_wall or kind == "wall", kind == "open"
    lets_through[side.name], is_free[side.name] = kind ~= "wall", kind == "open" or nil
    for name, entry in pairs(entries) do
      if entry[side.name] or entry.rest then is_free[side.name] = nil end
      entry[side.name] = entry[side.name]
        or entry.rest
        or kind == "wall" and reflecting(name, spec.beyond_wall)
        or kind == "open" and neap.neumann(0)
        or kind == "state" and prescribed(name, names, spec[key])
        or neap.refuse("the %s side needs neap.wall(), neap.open() or a state, or its axis must be periodic", side.name)
    end
  end
  for _, name in ipairs(neap.side_names) do
    if spec[name] ~= nil and is_open[name] == nil then
      neap.refuse("there can be no %s side: the grid has no such axis, or it is periodic", name)
    end
  end
  return has_wall, is_open, lets_through, is_free
end

return sides
