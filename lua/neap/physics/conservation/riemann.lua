-- The Riemann fluxes that serve any conservation law.
local neap = require "neap"

---What a Riemann flux knows of a face, beside the states on its two sides.
---@class neap.Face
---@field axis integer
---@field cell neap.Cell
---@field slowest neap.Value
---@field fastest neap.Value
---@field left_flux neap.Named
---@field right_flux neap.Named

---@alias neap.RiemannFlux fun(left: table, right: table, face: neap.Face): neap.Named

---@type table<string, neap.RiemannFlux>
local fluxes = {}

---Rusanov (1961), or local Lax-Friedrichs.
function fluxes.rusanov(left, right, face)
  local speed, flux = neap.max(-face.slowest, face.fastest), {}
  for name, left_flux in pairs(face.left_flux) do
    flux[name] = (left_flux + face.right_flux[name] - speed * (right[name] - left[name])) / 2
  end
  return flux
end

---Harten, Lax and van Leer (1983).
function fluxes.hll(left, right, face)
  local slowest, fastest, flux = neap.min(face.slowest, 0), neap.max(face.fastest, 0), {}
  local share = fastest / neap.max(fastest - slowest, 1e-30)
  for name, left_flux in pairs(face.left_flux) do
    local right_flux = face.right_flux[name]
    flux[name] = share * (left_flux + slowest * (right[name] - left[name])) + (1 - share) * right_flux
  end
  return flux
end

return fluxes
