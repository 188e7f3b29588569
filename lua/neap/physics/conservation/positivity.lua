-- Keeps positive what a law says must be so.
--
-- With the flux F through a face and the speed a of its waves, a stage makes each cell a mean of its own state and of
-- U - (F - f(U)) / a for each face, if the Courant number is at most a half. Those states are positive under the
-- Lax-Friedrichs flux. So F moves toward that flux as far as they need (Hu, Adams and Shu 2013; Kuzmin 2020).
local Law = require "neap.physics.conservation.law"
local neap = require "neap"

local flatten, gt, where = Law.flatten, neap.gt, neap.where
local positivity = {}

local MARGIN = 0.1 -- The share of a value that is kept, for rounding and for waves that speed up within a step.
local ROUNDINGS = 8

---@param law neap.Law
---@param w neap.Named
---@return neap.Value condition
function positivity.holds(law, w)
  local holds = true
  for _, name in ipairs(law.positive) do
    holds = neap.all(holds, gt(w[name], 0))
  end
  return holds
end

---@param line neap.LawLine
---@param flux neap.Value
---@return neap.Value
function positivity.limit(line, flux)
  local law, safe, per_speed = line.law, line.lax_friedrichs, 1 / neap.max(line.speed, 1e-30)
  for _, name in ipairs(law.positive) do
    local shares = {}
    for n = 0, 1 do
      local own, outward = line.points[n], 1 - 2 * n
      local function value_under(face_flux)
        local U = flatten(own.U) - outward * per_speed * (face_flux - line.fluxes[n])
        return law:primitive(line.face:along(line.axis, n - 0.5), Law.unflatten(U, own.U))[name]
      end
      local low, high = value_under(safe), value_under(flux)
      local least = MARGIN * neap.min(low, own.w[name])
      local part = (low - least) / (low - high)
      shares[n + 1] = where(neap.ge(high, least), 1, where(gt(low, 0) & gt(part, 0), part, 0))
    end
    local share = neap.min(shares)
    flux = where(neap.lt(share, 1), safe + share * (flux - safe), flux)
  end
  return flux
end

---How far the rounding of the conserved variables can move a primitive one. That can be all of a fast gas's pressure.
---@param value neap.Value
---@param U neap.Named As they are stored.
---@return neap.Value
function positivity.noise(value, U)
  local sum = 0
  for _, part in ipairs(flatten(U)) do
    sum = sum + neap.abs(neap.partial(value, part) * part)
  end
  return ROUNDINGS * neap.rounding[neap.arithmetic()] * sum
end

return positivity
