-- An ideal gas with no viscosity, as a conservation law. docs/gas.md describes it.
local conservation_law = require "neap.physics.conservation"
local equations = require "neap.physics.gas.equations"
local hllc = require "neap.physics.gas.hllc"
local neap = require "neap"

local check = neap.check

local OWN = { "rho", "u", "p", "gamma", "force", "source", "params" }
local KEYS = check.words [[
  rho u p gamma force source params grid left right bottom top back front rest reconstruction riemann scheme cfl stop
  average_from averages start after_step series series_every results pictures reference on_drag particles
]]

---@param force any An acceleration.
---@param source? fun(c: neap.Cell): neap.Named
---@return fun(c: neap.Cell): neap.Named
local function with_force(force, source)
  return function(c)
    local acceleration = type(force) == "function" and force(c) or force
    local is_valid = neap.is_vector(acceleration) and #acceleration == c.dim
    check.that(is_valid, "force", ("a vector of %d"):format(c.dim), acceleration)
    local weight = c.rho * neap.vec(acceleration)
    local rates = { momentum = weight, energy = neap.dot(weight, c.u) }
    for name, rate in pairs(source and source(c) or {}) do
      rates[name] = (rates[name] or 0) + (neap.is_vector(rate) and neap.vec(rate) or rate)
    end
    return rates
  end
end

---A mirror image would put a kink in the pressure that bears the gas's weight, and stir the cells at the wall.
---@param gravity neap.Value
---@return fun(c: neap.Cell, wall: table): neap.Named
local function hydrostatic(gravity)
  return function(c, wall)
    local scale_heights = c.rho * (gravity[wall.axis] or 0) * wall.outward * wall.distance / c.p
    return { p = c.p * neap.exp(neap.clamp(scale_heights, -1, 1)) }
  end
end

---@param spec table
---@return neap.Model
return function(spec)
  check.keys(spec, KEYS, "neap.gas")
  local gamma = spec.gamma or 1.4
  check.that(check.is_finite(gamma) and gamma > 1, "gamma", "a number above 1", gamma)
  check.that(spec.source == nil or type(spec.source) == "function", "source", "a function", spec.source)
  if spec.rho == nil or spec.p == nil then neap.refuse "a gas needs the start values `rho` and `p`" end
  local law = { riemann = "hllc", riemann_fluxes = { hllc = hllc }, rest = neap.wall(), params = { gamma = gamma } }
  for _, given in ipairs { equations, spec } do
    for key, value in pairs(given) do
      if not check.find(OWN, key) then law[key] = value end
    end
  end
  for name, value in pairs(spec.params or {}) do
    if name == "gamma" then neap.refuse "give `gamma` beside `params`, not in it" end
    law.params[name] = value
  end
  law.fields = {
    rho = { type = neap.scalar, start = spec.rho },
    u = { type = neap.vector, start = spec.u },
    p = { type = neap.scalar, start = spec.p },
  }
  law.source = spec.force and with_force(spec.force, spec.source) or spec.source
  law.beyond_wall = neap.is_vector(spec.force) and hydrostatic(spec.force) or nil
  law.pictures = spec.pictures or { "rho", "u", "p" }
  return conservation_law(law)
end
