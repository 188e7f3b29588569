-- Conservative finite differences (Shu and Osher 1988) with a Riemann flux:
--   dU/dt = -(F(i + 1/2) - F(i - 1/2)) / dx - ... + S,   F = riemann(left, right) + correction.
-- The fields are values at the centres, and `left` and `right` are reconstructed from them along the axis.
local Law = require "neap.physics.conservation.law"
local convexity = require "neap.physics.conservation.convexity"
local correction = require "neap.physics.conservation.correction"
local flattening = require "neap.physics.conservation.flattening"
local neap = require "neap"
local positivity = require "neap.physics.conservation.positivity"

local flatten, where = Law.flatten, neap.where
local scheme = {}

local SMOOTH = 10 -- With this, WENO5 takes a wave of under 3% of the strongest for smooth.

---The cells on either side of a face. Cell 0 is on its left, and cell 1 on its right.
---@class neap.LawLine
---@field law neap.Law
---@field face neap.Cell
---@field axis integer
---@field reach integer The furthest that the reconstruction has read from its own cell.
---@field points table<integer, neap.LawPoint>
---@field fluxes table<integer, neap.Value> Of the points.
---@field variables table<integer, neap.Value> Of the points: what is reconstructed.
---@field mean neap.LawPoint Of cells 0 and 1.
---@field between neap.LawPoint[] States between those, which may have faster waves.
---@field speed neap.Value The greatest of any of them.
---@field lax_friedrichs neap.Value The flux of first order between them.
---@field in_shock? neap.Value From 0 to 1, where a limiter can take over.
---@field to? fun(q: table): neap.Value The characteristic variables.
---@field from? fun(values: neap.Value): neap.Named
local Line = neap.class "line of cells"

---@param compute fun(n: integer): any
---@return table<integer, any>
local function on_demand(compute)
  return setmetatable({}, {
    __index = function(known, n)
      rawset(known, n, compute(n))
      return known[n]
    end,
  })
end

---@param law neap.Law
---@param face neap.Cell
---@param axis integer
---@return neap.LawLine
local function line_through(law, face, axis)
  local line = setmetatable({ law = law, face = face, axis = axis, reach = 0 }, Line)
  line.points = on_demand(function(n) return law:point(face:along(axis, n - 0.5)) end)
  line.fluxes = on_demand(function(n) return flatten(law:flux(line.points[n], axis)) end)
  line.variables = on_demand(function(n)
    return line.to and neap.vec(line.to(line.points[n].q)) or flatten(line.points[n].w)
  end)
  local left, right = line.points[0], line.points[1]
  line.mean = law:point(face, Law.unflatten((flatten(left.w) + flatten(right.w)) / 2, left.w))
  line.between = #line.fluxes[0] == 1 and convexity.states_in_jump(line) or { line.mean }
  local slowest, fastest = law:speeds(axis, left, right, table.unpack(line.between))
  line.speed = neap.max(-slowest, fastest)
  line.lax_friedrichs = (line.fluxes[0] + line.fluxes[1] - line.speed * (flatten(right.U) - flatten(left.U))) / 2
  return line
end

---The state on the face that has these variables, or another if that would not be positive.
---@param variables neap.Value
---@param otherwise neap.LawPoint
---@return neap.LawPoint
function Line:state(variables, otherwise)
  local own = otherwise.w
  local w = self.from and Law.shaped(self.from(variables), own, "characteristic") or Law.unflatten(variables, own)
  local holds = positivity.holds(self.law, w)
  return self.law:point(self.face, Law.unflatten(where(holds, flatten(w), flatten(own)), own))
end

---@param n integer 0 or 1.
---@return neap.LawPoint
function Line:reconstructed(n)
  local variables = self.variables
  -- A wave that is all but absent looks rough by its own scale, and would cost WENO its order.
  local strongest = self.to and neap.min(neap.max(neap.abs(variables[1] - variables[0])), 1) or 0
  local function on_face(k)
    local function q(steps)
      self.reach = math.max(self.reach, math.abs(steps))
      return variables[n + (1 - 2 * n) * steps][k]
    end
    local value = self.law.reconstruct(q, SMOOTH * strongest)
    if self.reach < 2 or #variables[n] == 1 then return value end
    self.in_shock = self.in_shock or flattening(self)
    return value + self.in_shock * (neap.reconstructions.mc(q) - value)
  end
  return self:state(neap.vec(#variables[n], on_face), self.points[n])
end

---Only the normal part of a vector has a flux at a wall. A mirror image sees to that, and other ghost cells do not.
---@param line neap.LawLine
---@param flux neap.Value
---@return neap.Value
local function sealed(line, flux)
  local named = Law.unflatten(flux, line.mean.U)
  for name, value in pairs(named) do
    named[name] = 0 * value
    if neap.is_vector(value) and #value == line.face.dim then named[name][line.axis] = value[line.axis] end
  end
  return flatten(named)
end

---@param law neap.Law
---@param face neap.Cell
---@param axis integer
---@return neap.Value
local function face_flux(law, face, axis)
  local line = line_through(law, face, axis)
  if law.equations.characteristic then
    line.to, line.from = law.equations.characteristic(line.mean.q, axis)
    neap.check.that(type(line.from) == "function", "what `characteristic` returns", "two functions", line.from)
  end
  local left, right = line:reconstructed(0), line:reconstructed(1)
  local about = { axis = axis, cell = face, left_flux = law:flux(left, axis), right_flux = law:flux(right, axis) }
  about.slowest, about.fastest = law:speeds(axis, left, right, table.unpack(line.between))
  local flux = flatten(Law.shaped(law.riemann(left.q, right.q, about), left.U, "riemann"))
  if line.reach > 1 then flux = flux + (1 - (line.in_shock or 0)) * correction(line) end
  if line.reach > 0 and #flux == 1 then flux = convexity.limit(line, flux) end
  if law.positive[1] then flux = positivity.limit(line, flux) end
  -- The last cell's state goes on beyond an open side. Only the first ghost cell, its mirror image, says so.
  for n, is_beyond in ipairs { neap.lt(face.index[axis], 0), neap.gt(face.index[axis], face.cells[axis] - 1) } do
    local side = neap.side_names[2 * axis - 2 + n]
    if law.is_open[side] then flux = where(is_beyond, line.lax_friedrichs, flux) end
    if law.equations.beyond_wall and law.lets_through[side] == false then
      flux = where(is_beyond, sealed(line, flux), flux)
    end
  end
  return flux
end

---@param law neap.Law
---@param c neap.Cell
---@return neap.Named dU/dt
function scheme.rate(law, c)
  local rate = law.equations.source and flatten(law:source(c)) or 0
  for axis = 1, c.dim do
    local outflow = face_flux(law, c:along(axis, 0.5), axis) - face_flux(law, c:along(axis, -0.5), axis)
    rate = rate - outflow / c.spacing[axis]
  end
  return Law.unflatten(rate, law:stored(c))
end

---@param law neap.Law
---@param c neap.Cell
---@return neap.Value The cells that waves cross in unit time.
function scheme.wave_rate(law, c)
  local sum = 0
  for axis = 1, c.dim do
    local low, high = line_through(law, c:along(axis, -0.5), axis), line_through(law, c:along(axis, 0.5), axis)
    sum = sum + neap.max(low.speed, high.speed) / c.spacing[axis]
  end
  return sum
end

return scheme
