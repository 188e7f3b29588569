-- A gas's weight, and the pressure that bears it at a wall, where dp/dn = rho g. A mirror image would put a kink in
-- that pressure, and stir the cells at the wall.
local neap = require "neap"

local check = neap.check
local weight = {}

local NEARLY = 0.25 -- Of the weight: a pressure that bears it so nearly is meant to.

---@param source? fun(c: neap.Cell): neap.Named
---@param force any An acceleration.
---@return fun(c: neap.Cell): neap.Named source With the force and its work.
function weight.added_to(source, force)
  return function(c)
    local g = type(force) == "function" and force(c) or force
    check.that(neap.is_vector(g) and #g == c.dim, "force", ("a vector of %d"):format(c.dim), g)
    local rho_g = c.rho * neap.vec(g)
    local rates = { momentum = rho_g, energy = neap.dot(rho_g, c.u) }
    for name, rate in pairs(source and source(c) or {}) do
      rates[name] = (rates[name] or 0) + (neap.is_vector(rate) and neap.vec(rate) or rate)
    end
    return rates
  end
end

---The acceleration that a source would give the gas beside a wall across each axis. Drag and viscosity are left out,
---since they vanish with the motion across that wall, and a mirror image is right for them.
---@param c neap.Cell
---@param source fun(c: neap.Cell): neap.Named
---@return neap.Value
function weight.acceleration(c, source)
  local momentum = source(c).momentum or (0 * c.u)
  return neap.vec(c.dim, function(axis)
    local still = momentum[axis]
    for _, read in ipairs(neap.reads(c, still)) do
      local is_across = read.name == "u" and read.component == axis
      if is_across then still = still - read.value * neap.partial(momentum[axis], read.value) end
    end
    return still / c.rho
  end)
end

---The gas beyond has the temperature of its mirror image, so a source that conducts heat loses none through the wall.
---@param g fun(c: neap.Cell): neap.Value
---@return fun(c: neap.Cell, wall: table): neap.Named
function weight.beyond_wall(g)
  return function(c, wall)
    local scale_heights = c.rho * (g(c)[wall.axis] or 0) * wall.outward * wall.distance / c.p
    local ratio = neap.exp(neap.clamp(scale_heights, -1, 1))
    return { rho = c.rho * ratio, p = c.p * ratio }
  end
end

---An open side continues the last cell, so nothing there bears the weight, and an atmosphere would pour in without end.
---@param state neap.State
---@param law table
function weight.check_open_sides(state, law)
  for _, side in ipairs(state.grid:sides()) do
    local axis = side.axis
    local function imbalance(c)
      local rho_g, most = c.rho * weight.acceleration(c, law.source)[axis], 0
      for n = 0, 1 do
        local rise = c:along(axis, -n * side.outward).p - c:along(axis, -(n + 1) * side.outward).p
        most = neap.max(most, neap.abs(side.outward * rise / c.spacing[axis] - rho_g))
      end
      return neap.where(neap.lt(c.rho * c.u[axis] ^ 2, c.gamma * c.p), most - NEARLY * neap.abs(rho_g), 0)
    end
    local given = law[side.name] or law.rest
    local is_open = type(given) == "table" and rawget(given, "kind") == "open"
    if is_open and state:min("imbalance", imbalance)(state, { region = side.layer }) < 0 then
      local remedy = "make it a wall, or give the state beyond it as a function of the cell"
      neap.refuse("the %s side is open, so it cannot hold up the atmosphere that starts there; %s", side.name, remedy)
    end
  end
end

return weight
