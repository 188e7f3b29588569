-- Reads what a script says of its particles' weight and drag, as functions of the particle.
local neap = require "neap"

local check, vec = neap.check, neap.vec

---@class neap.ParticleRules
---@field domain neap.ParticleDomain
---@field walls neap.ParticleWalls|false
---@field response_time (fun(c: neap.Cell): neap.Value)|false
---@field density_ratio (fun(c: neap.Cell): neap.Value)|false
---@field gravity fun(c: neap.Cell): neap.Value

---@param spec table
---@param key string
---@param hidden table<string, any>
---@return (fun(c: neap.Cell): neap.Value)|false
local function positive(spec, key, hidden)
  if spec[key] == nil or type(spec[key]) == "function" then return spec[key] or false end
  hidden["particle_" .. key] = check.positive(spec[key], key)
  return function(c) return c["particle_" .. key] end
end

---@param gravity any
---@param dim integer
---@param hidden table<string, any>
---@return fun(c: neap.Cell): neap.Value
local function acceleration(gravity, dim, hidden)
  local function checked(value)
    check.that(neap.is_vector(value) and #value == dim, "gravity", ("a vector of %d"):format(dim), value)
    return vec(value)
  end
  if type(gravity) == "function" then
    return function(c) return checked(gravity(c)) end
  end
  for axis = 1, dim do
    local component = gravity == nil and 0 or checked(gravity)[axis]
    check.that(check.is_finite(component), "gravity", "a vector of numbers", gravity)
    hidden["particle_gravity_" .. axis] = component
  end
  return function(c)
    return vec(dim, function(axis) return c["particle_gravity_" .. axis] end)
  end
end

---@param spec table
---@param dim integer
---@param hidden table<string, any> Gets the parameters that the rules read.
---@return table rules All but the domain and the walls.
return function(spec, dim, hidden)
  if (spec.gravity or spec.density_ratio) and not spec.response_time then
    neap.refuse "a tracer only follows the fluid; `gravity` and `density_ratio` need a `response_time`"
  end
  return {
    response_time = positive(spec, "response_time", hidden),
    density_ratio = positive(spec, "density_ratio", hidden),
    gravity = acceleration(spec.gravity, dim, hidden),
  }
end
