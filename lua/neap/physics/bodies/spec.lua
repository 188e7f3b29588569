-- `neap.body`: what a user states of an obstacle that moves.
local neap = require "neap"

local check = neap.check
local spec = {}

local Stated = neap.class("body", {})
local KEYS = check.words "shape surface position angle about axis density free gravity spring damping velocity spin"
local ONLY_FREE = check.words "free gravity spring damping velocity spin"

---@param value any
---@return boolean
function spec.is(value) return getmetatable(value) == Stated end

---@param given table
---@return table
function spec.new(given)
  check.keys(given, KEYS, "neap.body")
  check.that(neap.shapes.is(given.shape), "a body's shape", "a shape", given.shape)
  if given.density ~= nil then check.positive(given.density, "a body's density") end
  for _, key in ipairs(given.density and {} or ONLY_FREE) do
    if given[key] ~= nil then neap.refuse("`%s` is for a free body; give the body a density", key) end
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

---Parts a flow's `obstacles` into shapes and bodies.
---@param given any
---@return any fixed Nil if there are only bodies.
---@return table moving
function spec.part(given)
  if spec.is(given) then return nil, { given } end
  if type(given) ~= "table" or neap.shapes.is(given) then return given, {} end
  local fixed, moving = {}, {}
  for name, value in pairs(given) do
    (spec.is(value) and moving or fixed)[name] = value
  end
  return (next(fixed) or not next(moving)) and fixed or nil, moving
end

return spec
