-- An ideal gas with no viscosity, as a conservation law. docs/gas.md describes it.
local conservation_law = require "neap.physics.conservation"
local equations = require "neap.physics.gas.equations"
local hllc = require "neap.physics.gas.hllc"
local neap = require "neap"
local weight = require "neap.physics.gas.weight"

local check = neap.check

local OWN = { "rho", "u", "p", "gamma", "force", "source", "params" }
local KEYS = check.words [[
  rho u p gamma force source params grid left right bottom top back front rest reconstruction riemann scheme cfl stop
  average_from averages start after_step series series_every results pictures reference on_drag particles
]]

---A boundary cannot read the neighbours that a function may, so its acceleration is stored after each step.
---@param law table
---@param spec table
---@return neap.Model
local function with_weight(law, spec)
  local is_stored, store = spec.source or type(spec.force) == "function", nil
  function law.start(state)
    if spec.start then spec.start(state) end
    if store then store() end
    weight.check_open_sides(state, law)
  end
  if is_stored then
    law.params.wall_acceleration = neap.vector
    function law.after_step(...)
      if spec.after_step then spec.after_step(...) end
      if store then store() end
    end
  end
  law.beyond_wall = weight.beyond_wall(function(c) return is_stored and c.wall_acceleration or spec.force end)
  local model = conservation_law(law)
  local function acceleration(c) return { wall_acceleration = weight.acceleration(c, law.source) } end
  store = is_stored and model.state:kernel("wall_acceleration", acceleration):bind(model.state)
  return model
end

---@param spec table
---@return neap.Model
return function(spec)
  check.keys(spec, KEYS, "neap.gas")
  local gamma = spec.gamma or 1.4
  check.that(check.is_finite(gamma) and gamma > 1, "gamma", "a number above 1", gamma)
  for _, key in ipairs { "source", "start", "after_step" } do
    check.that(spec[key] == nil or check.is_callable(spec[key]), key, "a function", spec[key])
  end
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
  law.source = spec.force and weight.added_to(spec.source, spec.force) or spec.source
  law.pictures = spec.pictures or { "rho", "u", "p" }
  local has_sides = type(spec.grid) == "table" and rawget(spec.grid, "spacing") and spec.grid:sides()[1]
  return has_sides and law.source and with_weight(law, spec) or conservation_law(law)
end
