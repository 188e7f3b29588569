-- The HLLC flux of a gas (Toro, Spruce and Speares 1994), which keeps contacts and shear layers sharp.
local hll = require "neap.physics.conservation.riemann".hll
local neap = require "neap"

local where = neap.where

---@type neap.RiemannFlux
local function hllc(left, right, face)
  local axis, slowest, fastest = face.axis, face.slowest, face.fastest
  local left_mass, right_mass = left.rho * (slowest - left.u[axis]), right.rho * (fastest - right.u[axis])
  local push = right.p - left.p + (left_mass * left.u[axis] - right_mass * right.u[axis])
  local contact = push / (left_mass - right_mass)
  local is_left = neap.ge(contact, 0)
  local function upwind(name) return where(is_left, left[name], right[name]) end

  local wave, mass, u = where(is_left, slowest, fastest), where(is_left, left_mass, right_mass), upwind "u"
  local rho, lag, star_u = mass / (wave - contact), contact - u[axis], neap.vec(u)
  star_u[axis] = contact
  local energy = upwind "energy" / upwind "rho" + lag * (contact + upwind "p" / mass)
  local star, flux = { rho = rho, momentum = rho * star_u, energy = rho * energy }, {}
  local crossing = where(is_left, neap.min(slowest, 0), neap.max(fastest, 0))
  for name, value in pairs(star) do
    flux[name] = where(is_left, face.left_flux[name], face.right_flux[name]) + crossing * (value - upwind(name))
  end
  return flux
end

---HLLC lets a strong shock that lies along the grid break up, as it does not damp the waves that run along the shock.
---So faces that such a shock crosses get HLL (Quirk 1994).
---@type neap.RiemannFlux
return function(left, right, face)
  local c, jump = face.cell, 0
  for axis = 1, c.dim do
    if axis ~= face.axis then
      local behind, ahead = c:along(axis, -1).p, c:along(axis, 1).p
      jump = neap.max(jump, neap.abs(ahead - behind) / (ahead + behind))
    end
  end
  local flux, share = hllc(left, right, face), neap.clamp(4 * jump - 1, 0, 1) -- From a ratio of 5/3 to one of 3.
  for name, value in pairs(hll(left, right, face)) do
    flux[name] = flux[name] + share * (value - flux[name])
  end
  return flux
end
