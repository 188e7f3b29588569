-- Keeps a scalar law whose flux is not convex to its entropy solution.
--
-- A sharp reconstruction can hold a jump across an inflection that should break into a shock and a fan (Kurganov,
-- Petrova and Popov 2007). A monotone flux cannot, so such a jump gets that of Lax and Friedrichs (Qiu and Shu 2008).
local Law = require "neap.physics.conservation.law"
local neap = require "neap"

local abs, flatten = neap.abs, Law.flatten
local convexity = {}

local PARTS = 8 -- Of a range of states, at whose ends the flux is sampled.
local ROUGH = 0.05 -- The third difference over the sum of the first ones. It is 1 or more at a jump.
local ROUNDINGS = 64

---@param line neap.LawLine
---@param from neap.Value
---@param to neap.Value
---@return neap.LawPoint[] Evenly spaced in the conserved variable, on the face.
local function states_between(line, from, to)
  local law, points = line.law, {}
  for n = 0, PARTS do
    local U = Law.unflatten({ from + (to - from) * (n / PARTS) }, line.mean.U)
    points[n + 1] = law:point(line.face, law:primitive(line.face, U))
  end
  return points
end

---@param line neap.LawLine
---@param n integer
---@return neap.Value
local function value(line, n) return flatten(line.points[n].U)[1] end

---The states whose waves can start at a face. The fastest need not be at either end.
---@param line neap.LawLine
---@return neap.LawPoint[]
function convexity.states_in_jump(line) return states_between(line, value(line, 0), value(line, 1)) end

---@param line neap.LawLine
---@param flux neap.Value
---@return neap.Value
function convexity.limit(line, flux)
  local U = neap.vec(4, function(n) return value(line, n - 2) end)
  local points = states_between(line, neap.min(U), neap.max(U))
  local f = neap.vec(#points, function(n) return flatten(line.law:flux(points[n], line.axis))[1] end)
  local bends = neap.vec(#f - 2, function(n) return f[n] - 2 * f[n + 1] + f[n + 2] end)
  local noise = ROUNDINGS * neap.rounding[neap.arithmetic()] * (neap.max(abs(f)) + line.speed * neap.max(abs(U)))
  local has_inflection = neap.gt(neap.min(neap.max(bends), -neap.min(bends)), noise)

  local steps = neap.vec(3, function(n) return U[n + 1] - U[n] end)
  local roughness = abs(steps[1] - 2 * steps[2] + steps[3]) / (neap.total(abs(steps)) + 1e-37)
  local kept = 1 / (1 + (roughness / ROUGH) ^ 4)
  return neap.where(has_inflection, line.lax_friedrichs + kept * (flux - line.lax_friedrichs), flux)
end

return convexity
