-- Reads a conservation law: its equations, its scheme's options, and its fields.
local Law = require "neap.physics.conservation.law"
local neap = require "neap"
local outside = require "neap.physics.conservation.outside"
local riemann_fluxes = require "neap.physics.conservation.riemann"
local sides = require "neap.physics.conservation.sides"

local check = neap.check

---@param law neap.Law
---@param spec table
local function read_equations(law, spec)
  for _, key in ipairs { "flux", "speeds", "source", "conserved", "primitive", "characteristic", "beyond_wall" } do
    local is_left_out = spec[key] == nil and key ~= "flux" and key ~= "speeds"
    check.that(is_left_out or type(spec[key]) == "function", key, "a function", spec[key])
    law.equations[key] = spec[key]
  end
  if (spec.conserved == nil) ~= (spec.primitive == nil) then
    neap.refuse "give both `conserved` and `primitive`, which undo each other, or neither"
  end
  check.list(law.positive, "positive")
  for _, name in ipairs(law.positive) do
    check.choice(name, law.names, "field")
  end
end

---@param law neap.Law
---@param spec table
local function read_scheme(law, spec)
  local fluxes = check.merge({}, riemann_fluxes, spec.riemann_fluxes)
  local function pluggable(default, known)
    return { default, help = table.concat(check.names(known), ", ") .. ", or a Lua file with your own" }
  end
  local options = neap.options({
    reconstruction = pluggable("weno5", neap.reconstructions),
    riemann = pluggable("hll", fluxes),
    scheme = { "ssp3", help = "of Runge-Kutta: euler, ssp2, ssp3, rk4, or a Lua file with a tableau" },
    cfl = { 0.5, help = "dt (a_x / dx + a_y / dy + ...), at most 1" },
  }, { reconstruction = spec.reconstruction, riemann = spec.riemann, scheme = spec.scheme, cfl = spec.cfl })
  law.reconstruct = neap.plugin(options.reconstruction, neap.reconstructions, "reconstruction")
  law.riemann = neap.plugin(options.riemann, fluxes, "Riemann flux")
  law.scheme = neap.plugin(options.scheme, { euler = "euler", ssp2 = "ssp2", ssp3 = "ssp3", rk4 = "rk4" }, "scheme")
  law.cfl = options.cfl
  check.that(type(law.reconstruct) == "function", "reconstruction", "a name or a function", law.reconstruct)
  check.that(type(law.riemann) == "function", "riemann", "a name or a function", law.riemann)
  check.that(law.cfl > 0 and law.cfl <= 1, "cfl", "above 0 and at most 1, or the run would be unstable", law.cfl)
  if law.scheme == "euler" and options.reconstruction == "weno5" then
    table.insert(law.notes, "Euler's method makes WENO5's short waves grow, however short the step")
  end
end

---A start value, or a table of it and its boundaries, as such a table.
---@param given any
---@return table
local function as_entry(given)
  if type(given) ~= "table" or getmetatable(given) or not check.names(given)[1] then
    local is_type = type(given) == "table" and rawget(given, "shape") and not neap.is_field(given)
    return is_type and { type = given } or { start = given }
  end
  return check.merge({}, given)
end

---@param law neap.Law
---@param spec table
local function make_state(law, spec)
  local values = {}
  for name, given in pairs(spec.fields) do
    values[name] = as_entry(given)
  end
  local has_wall, is_free
  has_wall, law.is_open, law.lets_through, is_free = sides.attach(values, spec)
  for name, given in pairs(spec.params or {}) do
    if values[name] then neap.refuse("'%s' is in both `fields` and `params`", name) end
    local is_shared = type(given) == "number" or neap.is_field(given)
    values[name] = is_shared and given or as_entry(given)
    if type(given) == "number" and next(is_free) then values[name] = neap.parameter(given) end -- For the outside too.
    if not is_shared then values[name].rest = values[name].rest or neap.neumann(0) end
  end
  law.state = neap.state(spec.grid, values)

  local stored, has_vector, total = {}, false, 0
  neap.reads(law.state, function(c)
    for name, value in pairs(law:point(c).U) do
      local count = neap.is_vector(value) and #value
      stored[Law.STORED .. name] = count == c.dim and neap.vector or count and neap.components(count) or neap.scalar
    end
    total = #Law.flatten(law:point(c).U)
    for _, name in ipairs(law.names) do
      has_vector = has_vector or neap.is_vector(c[name]) and #c[name] == c.dim
    end
    for _, name in ipairs(law.positive) do
      check.that(not neap.is_vector(c[name]), "positive", "a list of scalar fields", name)
    end
    return 0
  end)
  if has_wall and not has_vector then
    local remedy = #law.names == 1 and "a scalar law's side takes neap.open() or the state beyond it"
      or "start the velocity as a vector, { u } in 1-D, or if there is none give the state beyond the side"
    neap.refuse("a wall turns vectors back, and no field is one; %s", remedy)
  end
  for n, name in ipairs(check.names(stored)) do
    law.conserved_names[n] = name:sub(#Law.STORED + 1)
  end
  stored.lost_sign, stored.dU_dt = neap.mask, neap.components(total)
  law.is_system = total > 1
  -- A scalar law has one wave, and so none that comes back.
  if law.is_system and next(is_free) then law.outside = outside(law, values, is_free) end
  law.work = neap.state(law.outside and law.outside.state or law.state, stored)
end

---Whether a side, the source or the flux follows the clock. The waves then do not say how fast the state may change.
---@param law neap.Law
---@return boolean
local function is_driven(law)
  local counts = {}
  local reads = neap.reads(law.work, function(c)
    for _, name in ipairs(law.names) do
      counts[name] = #neap.vec(c[name])
    end
    local sum = law.equations.source and Law.flatten(law:source(c)) or 0
    for axis = 1, c.dim do
      sum = sum + Law.flatten(law:flux(law:point(c), axis))
    end
    return sum
  end)
  for _, read in ipairs(reads) do
    if read.kind == "time" then return true end
  end
  for _, side in ipairs(law.state.grid:sides()) do
    for name, count in pairs(counts) do
      for component = 1, count do
        local _, _, varies_with = law.state[name]:boundary(side.axis, side.outward, component)
        if check.find(varies_with, "t") then return true end
      end
    end
  end
  return false
end

---@param spec table
---@return neap.Law
return function(spec)
  check.that(type(spec.grid) == "table" and rawget(spec.grid, "spacing"), "grid", "a grid", spec.grid)
  local names = type(spec.fields) == "table" and check.names(spec.fields) or {}
  check.that(names[1] and not spec.fields[1], "fields", "a table of start values by name", spec.fields)
  if neap.precision() == "f16" then neap.refuse "f16 has too few digits for a conservation law; use --precision f32" end
  local law = { names = names, conserved_names = {}, positive = spec.positive or {}, equations = {}, notes = {} }
  setmetatable(law, Law)
  read_equations(law, spec)
  read_scheme(law, spec)
  make_state(law, spec)
  law.is_driven = is_driven(law)
  return law
end
