-- `neap.body`: what a user states of an obstacle that moves, or that holds scalars.
local neap = require "neap"

local check = neap.check
local spec = {}

local Stated = neap.class("body", {})
local KEYS = check.words [[
  shape scalars surface position angle about axis density free gravity spring damping velocity spin
]]
local ONLY_FREE = check.words "free gravity spring damping velocity spin"
local INSTEAD = {
  spin = ". For a steady rotor, give `angle = function(t) return math.deg(spin * t) end`, or a sliding `surface`",
  velocity = ". For a steady motion, give `position = function(t) return t * neap.vec(velocity) end`",
}

---@param value any
---@return boolean
function spec.is(value) return getmetatable(value) == Stated end

---@param given table
---@return table
function spec.new(given)
  check.keys(given, KEYS, "neap.body")
  check.that(neap.shapes.is(given.shape), "a body's shape", "a shape", given.shape)
  local has_names = given.scalars == nil or type(given.scalars) == "table" and not getmetatable(given.scalars)
  check.that(has_names, "a body's scalars", "a table such as { T = neap.dirichlet(1) }", given.scalars)
  if given.density ~= nil then check.positive(given.density, "a body's density") end
  for _, key in ipairs(given.density and {} or ONLY_FREE) do
    if given[key] ~= nil then
      neap.refuse("`%s` is for a free body; give the body a density%s", key, INSTEAD[key] or "")
    end
  end
  local angle = given.angle or 0
  check.that(check.is_finite(angle) or check.is_callable(angle), "angle", "degrees, or a function of time", angle)
  if given.surface and (given.density or spec.is_timed(given.position) or spec.is_timed(given.angle)) then
    neap.refuse "a body with a sliding `surface` stays in its place; it takes no density, and no function of time"
  end
  return setmetatable({ given = given }, Stated)
end

---@param value any
---@return boolean
function spec.is_timed(value) return value ~= nil and not neap.is_vector(value) and check.is_callable(value) end

---@param value any
---@param key string
---@param dim integer
---@return neap.Value With three components.
function spec.vector(value, key, dim)
  local is_valid = neap.is_vector(value) and #value == dim
  for n = 1, is_valid and dim or 0 do
    is_valid = is_valid and check.is_finite(value[n])
  end
  if not is_valid then check.that(false, key, ("%d finite numbers"):format(dim), value) end
  return neap.vec(value[1], value[2], dim == 3 and value[3] or 0)
end

---Parts a flow's `obstacles` into shapes and bodies that move. One with only a shape and scalars is fixed.
---@param given any
---@return any fixed Nil if all move.
---@return table moving
---@return table scalars Each one's.
function spec.part(given)
  if spec.is(given) then given = { given } end
  if type(given) ~= "table" or neap.shapes.is(given) then return given, {}, {} end
  local fixed, moving, scalars = {}, {}, {}
  for name, value in pairs(given) do
    scalars[name] = spec.is(value) and value.given.scalars or nil
    if scalars[name] and #check.names(value.given) == 2 then value = value.given.shape end
    local group = spec.is(value) and moving or fixed
    group[name] = value
  end
  return (next(fixed) or not next(moving)) and fixed or nil, moving, scalars
end

return spec
