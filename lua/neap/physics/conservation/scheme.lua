-- Conservative finite differences (Shu and Osher 1988) with a Riemann flux:
--   dU/dt = -(F(i + 1/2) - F(i - 1/2)) / dx - ... + S,   F = riemann(left, right) + correction.
-- The fields are values at the centres, and `left` and `right` are reconstructed from them along the axis.
local Law = require "neap.physics.conservation.law"
local Line = require "neap.physics.conservation.line"
local convexity = require "neap.physics.conservation.convexity"
local correction = require "neap.physics.conservation.correction"
local neap = require "neap"
local positivity = require "neap.physics.conservation.positivity"

local flatten, where = Law.flatten, neap.where
local scheme = {}

---@param law neap.Law
---@param c neap.Cell
---@return neap.Value dU/dt
function scheme.rate(law, c)
  local rate = law.equations.source and flatten(law:source(law:cell(c))) or 0
  if law.equations.source and law.outside then rate = where(law:is_inside(c), c.dU_dt, rate) end -- See `rate_finder`.
  for axis = 1, c.dim do
    local outflow = scheme.flux(law, c:along(axis, 0.5), axis) - scheme.flux(law, c:along(axis, -0.5), axis)
    rate = rate - outflow / law:cell(c).spacing[axis]
  end
  return rate
end

---@param law neap.Law
---@param face neap.Cell
---@param axis integer
---@return neap.Value
function scheme.flux(law, face, axis)
  local line = Line.new(law, face, axis)
  if law.equations.characteristic then
    line.to, line.from = law.equations.characteristic(line.mean.q, axis)
    neap.check.that(type(line.from) == "function", "what `characteristic` returns", "two functions", line.from)
  end
  local left, right = line:reconstructed(0), line:reconstructed(1)
  local about = { axis = axis, cell = law:cell(face) }
  about.left_flux, about.right_flux = law:flux(left, axis), law:flux(right, axis)
  about.slowest, about.fastest = law:speeds(axis, left, right, table.unpack(line.between))
  local flux = flatten(Law.shaped(law.riemann(left.q, right.q, about), left.U, "riemann"))
  if line.reach > 1 then flux = flux + (1 - (line.in_shock or 0)) * correction(line) end
  if line.reach > 0 and not law.is_system then flux = convexity.limit(line, flux) end
  if law.positive[1] then flux = positivity.limit(line, flux) end
  -- The last cell's state goes on beyond an open side. Only the first ghost cell, its mirror image, says so.
  for n, is_beyond in ipairs { neap.lt(face.index[axis], 0), neap.gt(face.index[axis], face.cells[axis] - 1) } do
    local side = neap.side_names[2 * axis - 2 + n]
    if law.is_open[side] then flux = where(is_beyond, line.lax_friedrichs, flux) end
    if law.equations.beyond_wall and law.lets_through[side] == false then
      flux = where(is_beyond, line:sealed(flux), flux)
    end
  end
  return flux
end

---@param law neap.Law
---@param c neap.Cell
---@return neap.Value The cells that waves cross in unit time.
function scheme.wave_rate(law, c)
  local sum = 0
  for axis = 1, c.dim do
    local low, high = Line.new(law, c:along(axis, -0.5), axis), Line.new(law, c:along(axis, 0.5), axis)
    sum = sum + neap.max(low.speed, high.speed) / law:cell(c).spacing[axis]
  end
  return sum
end

return scheme
