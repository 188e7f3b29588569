-- The sides of shallow water, and the ghost cells beyond them.
local files = require "neap.physics.water.files"
local inputs = require "neap.physics.water.inputs"
local neap = require "neap"

local check, gt, max, where = neap.check, neap.gt, neap.max, neap.where
local sides = {}

---@class neap.WaterSide
---@field kind "wall"|"open"|"discharge"|"level"|"inflow"|"normal_depth"
---@field value fun(c: any): neap.Value A discharge in m^2/s, or a level.
---@field tracer fun(c: any): neap.Value Of the water that enters.
---@field given table[] As the script made them.
---@field name string
---@field axis integer
---@field outward integer
---@field layer table The region of the cells along it.
local Side = neap.class "side of shallow water"

---@param kind string
---@param measures string
---@param keys string[]
---@return fun(value: any, options?: table): table
local function with_value(kind, measures, keys)
  return function(value, options)
    options = options or {}
    check.keys(options, keys, "neap." .. kind)
    value = files.in_time(value, "the " .. kind, measures)
    if kind == "inflow" or not neap.is_field(value) then inputs.of_cell(value, "the " .. kind) end
    local tracer = options.tracer and inputs.of_cell(options.tracer, "tracer")
    return setmetatable({ kind = kind, value = value, tracer = tracer, from = options.from, to = options.to }, Side)
  end
end

sides.constructors = {
  open = function() return setmetatable({ kind = "open" }, Side) end,
  discharge = with_value("discharge", "m2/s", { "tracer" }),
  level = with_value("level", "m", { "tracer" }),
  inflow = with_value("inflow", "m3/s", { "from", "to", "tracer" }),
  normal_depth = function(slope)
    return setmetatable({ kind = "normal_depth", value = slope ~= nil and check.positive(slope, "slope") }, Side)
  end,
}

---@param given any
---@param key string
---@return table[] parts
---@return string kind
local function parts_of(given, key)
  local kind = type(given) == "table" and rawget(given, "kind")
  if kind == "slip" or kind == "wall" and given.value == 0 then return { {} }, "wall" end
  local parts = neap.is_vector(given) and given or { given }
  check.list(parts, key)
  for _, part in ipairs(parts) do
    check.that(
      getmetatable(part) == Side and (#parts == 1 or part.kind == "inflow"),
      key,
      "neap.wall(), neap.open(), neap.discharge(q), neap.level(height), neap.normal_depth(), neap.inflow(flow) or a "
        .. "list of inflows",
      part
    )
  end
  return parts, parts[1].kind
end

---@param spec table
---@param grid neap.Grid
---@return neap.WaterSide[]
function sides.read(spec, grid)
  for n, name in ipairs(neap.side_names) do
    if spec[name] and grid.periodic[(n + 1) // 2] then
      neap.refuse("there cannot be a %s side: that axis is periodic", name)
    end
  end
  local list = grid:sides() --[[@as neap.WaterSide[] ]]
  for _, place in ipairs(list) do
    local key = spec[place.name] and place.name or "rest"
    local given, kind = parts_of(spec[key] or neap.wall(), key)
    if kind == "inflow" and key == "rest" then neap.refuse "an inflow belongs to one side, and not to `rest`" end
    for _, part in ipairs(given) do
      if part.tracer and not spec.tracer then neap.refuse("the %s side has a tracer, so give `tracer` a start", key) end
    end
    place.kind, place.given, place.tracer = kind, given, given[1].tracer or inputs.of_cell(0, "tracer")
  end
  return list
end

---The ghost cell's depth, and its momentum out of the domain and along the side, from those of its mirror image.
---@type table<string, fun(side: neap.WaterSide, water: neap.Water, c: neap.Cell, out: any, along: any): neap.Value>
local GHOSTS = {}

---@param c neap.Cell
---@param q neap.Value
---@return neap.Value depth Water cannot enter any shallower than the critical depth.
local function entering_depth(c, q) return max(c.h, (max(q, 0) ^ 2 / c.g) ^ (1 / 3)) end

function GHOSTS.discharge(side, _, c, out, along)
  local q = side.value(c)
  return neap.vec(entering_depth(c, q), where(gt(q, 0), -q, -2 * q - out), where(gt(q, 0), 0, along))
end

function GHOSTS.inflow(side, _, c, _, along)
  local q = side.value(c)
  return neap.vec(entering_depth(c, q), -q, where(gt(q, 0), 0, along))
end

function GHOSTS.level(side, water, c, out, along)
  local h = max(side.value(c) - (water.has_bed and c.bed or 0), 0)
  local share = where(gt(c.h, c.dry_depth), h / c.h, 0)
  return neap.vec(h, max(share * out, -h * neap.sqrt(c.g * h)), share * along) -- It enters no faster than its waves.
end

function GHOSTS.normal_depth(side, _, c, _, along) return neap.vec(c.h, side.value(c), along) end

---The boundaries of each field, by its name.
---@param water neap.Water
---@return table<string, table>
function sides.boundaries(water)
  local mirror, rules = neap.neumann(0), { h = {}, hu = {}, hv = {}, tracer = {}, surrounding = {} }
  for _, side in ipairs(water.sides) do
    local across, along = table.unpack(side.axis == 1 and { "hu", "hv" } or { "hv", "hu" })
    for _, rule in pairs(rules) do
      rule[side.name] = mirror
    end
    if side.kind == "wall" then rules[across][side.name] = neap.dirichlet(0) end
    for n, name in ipairs(GHOSTS[side.kind] and { "h", across, along } or {}) do
      rules[name][side.name] = neap.ghost(function(c)
        local value = GHOSTS[side.kind](side, water, c, side.outward * c[across], c[along])[n]
        return where(water.has_mask and gt(c.outside, 0), 0, n == 2 and side.outward * value or value)
      end)
    end
    if GHOSTS[side.kind] then rules.tracer[side.name] = neap.ghost(function(c) return side.tracer(c) end) end
  end
  return rules
end

return sides
