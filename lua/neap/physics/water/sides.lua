-- What bounds shallow water: walls, open sides, and sides with a given discharge or level.
local neap = require "neap"

local check, max, where = neap.check, neap.max, neap.where
local sides = { names = { "left", "right", "bottom", "top" } }

---@class neap.WaterSide
---@field kind "wall"|"open"|"discharge"|"level"
---@field value fun(c: any): neap.Value
---@field name string
---@field axis integer
---@field outward integer
---@field is_at fun(c: any): neap.Value Whether a face lies on it.
local Side = neap.class "side of shallow water"

---@param value any
---@param key string
---@return fun(c: any): neap.Value
function sides.as_function(value, key)
  check.that(type(value) == "function" or check.is_finite(value), key, "a number or a function of the cell", value)
  return type(value) == "function" and value or function() return value end
end

---@param kind string
---@return fun(value: any): neap.WaterSide
local function with_value(kind)
  return function(value) return setmetatable({ kind = kind, value = sides.as_function(value, "a " .. kind) }, Side) end
end

sides.constructors = {
  open = function() return setmetatable({ kind = "open" }, Side) end,
  discharge = with_value "discharge",
  level = with_value "level",
}

---@param spec table
---@param grid neap.Grid
---@return neap.WaterSide[]
function sides.read(spec, grid)
  local list = {}
  for n, name in ipairs(sides.names) do
    local key, axis, outward = spec[name] and name or "rest", (n + 1) // 2, n % 2 == 0 and 1 or -1
    local given = spec[key] or neap.wall()
    local is_wall = type(given) == "table"
      and (rawget(given, "kind") == "slip" or rawget(given, "kind") == "wall" and given.value == 0)
    check.that(
      is_wall or getmetatable(given) == Side,
      key,
      "neap.wall(), neap.open(), neap.discharge(q) or neap.level(height)",
      given
    )
    if spec[name] and grid.periodic[axis] then neap.refuse("there cannot be a %s side: that axis is periodic", name) end
    local function is_at(face) return neap.eq(face.index[axis] + 0.5, (1 + outward) / 2 * face.cells[axis]) end
    list[#list + 1] = not grid.periodic[axis]
        and {
          kind = is_wall and "wall" or given.kind,
          value = given.value,
          name = name,
          axis = axis,
          outward = outward,
          is_at = is_at,
        }
      or nil
  end
  return list
end

---The ghost cell of a side that has a value: its depth, and its momentum out of the domain and along the side.
---@param side neap.WaterSide
---@param water neap.Water
---@param c neap.Cell
---@return neap.Value
local function ghost(side, water, c)
  local momentum, value = { c.hu, c.hv }, side.value(c)
  local out, along = side.outward * momentum[side.axis], momentum[3 - side.axis]
  if side.kind == "discharge" then
    local enters = neap.gt(value, 0)
    local critical = (max(value, 0) ^ 2 / c.g) ^ (1 / 3) -- Water cannot enter a dry bed any shallower.
    return neap.vec(max(c.h, critical), where(enters, -value, -2 * value - out), where(enters, 0, along))
  end
  if water.has_bed then value = value - c.bed end
  local h = max(value, 0)
  local share = where(neap.gt(c.h, c.dry_depth), h / c.h, 0)
  return neap.vec(h, max(share * out, -h * neap.sqrt(c.g * h)), share * along) -- It enters no faster than its waves.
end

---The boundaries of each field, by its name.
---@param water neap.Water
---@return table<string, table>
function sides.boundaries(water)
  local mirror, rules = neap.neumann(0), { h = {}, hu = {}, hv = {}, bed = {}, outside = {}, first_state = {} }
  for _, side in ipairs(water.sides) do
    local across, along = table.unpack(side.axis == 1 and { "hu", "hv" } or { "hv", "hu" })
    for _, rule in pairs(rules) do
      rule[side.name] = mirror
    end
    if side.kind == "wall" then
      rules[across][side.name] = neap.dirichlet(0)
    elseif side.kind == "open" then
      -- Beyond it the water stays as it started. Copying the edge instead would let a lake drift, and a stream pond.
      for n, name in ipairs { "h", "hu", "hv" } do
        rules[name][side.name] = neap.ghost(function(c) return c.first_state[n] end)
      end
    else
      for n, name in ipairs { "h", across, along } do
        local sign = n == 2 and side.outward or 1
        rules[name][side.name] = neap.ghost(function(c)
          local value = sign * ghost(side, water, c)[n]
          if water.has_mask then return where(neap.gt(c.outside, 0), 0, value) end
          return value
        end)
      end
    end
  end
  return rules
end

return sides
