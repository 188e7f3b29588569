-- The cells in a line across a face, and the states that are reconstructed on that face from each side.
local Law = require "neap.physics.conservation.law"
local convexity = require "neap.physics.conservation.convexity"
local flattening = require "neap.physics.conservation.flattening"
local neap = require "neap"
local positivity = require "neap.physics.conservation.positivity"

local flatten, where = Law.flatten, neap.where

local SMOOTH = 10 -- With this, WENO5 takes a wave of under 3% of the strongest for smooth.

---Cell 0 is on the face's left, and cell 1 on its right.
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
---@field linear? neap.Value From 0 to 1, where the reconstruction of a weak wave outside is linear.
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
function Line.new(law, face, axis)
  local line = setmetatable({ law = law, face = face, axis = axis, reach = 0 }, Line)
  line.points = on_demand(function(n) return law:point(face:along(axis, n - 0.5)) end)
  line.fluxes = on_demand(function(n) return flatten(law:flux(line.points[n], axis)) end)
  line.variables = on_demand(function(n)
    return line.to and neap.vec(line.to(line.points[n].q)) or flatten(line.points[n].w)
  end)
  local left, right = line.points[0], line.points[1]
  line.mean = law:point(face, Law.unflatten((flatten(left.w) + flatten(right.w)) / 2, left.w))
  line.between = law.is_system and { line.mean } or convexity.states_in_jump(line)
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
    if self.law.outside then
      self.linear = self.linear or self.law.outside:linearity(self)
      value = value + self.linear * ((2 * q(-2) - 13 * q(-1) + 47 * q(0) + 27 * q(1) - 3 * q(2)) / 60 - value)
    end
    return value + self.in_shock * (neap.reconstructions.mc(q) - value)
  end
  return self:state(neap.vec(#variables[n], on_face), self.points[n])
end

---Only the normal part of a vector has a flux at a wall. A mirror image sees to that, and other ghost cells do not.
---@param flux neap.Value
---@return neap.Value
function Line:sealed(flux)
  local named = Law.unflatten(flux, self.mean.U)
  for name, value in pairs(named) do
    named[name] = 0 * value
    if neap.is_vector(value) and #value == self.face.dim then named[name][self.axis] = value[self.axis] end
  end
  return flatten(named)
end

return Line
