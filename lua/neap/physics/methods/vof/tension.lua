-- Surface tension on a face, sigma kappa grad f (Brackbill, Kothe and Zemach 1992). Over an interface that ends on no
-- wall that adds up to zero, but the errors in kappa do not, and a free drop would propel itself. So their sum is
-- taken off again, in proportion to kappa^2 |grad f|: most of it where the grid resolves the interface least.
local heights = require "neap.physics.methods.vof.heights"
local neap = require "neap"
local slopes = require "neap.physics.flow.fluids.slopes"

local tension = {}

local SUMS = { net = "tension_net_%d", weight = "tension_weight_%d", ends = "tension_ends_%d" }
local ONE_END = 0.25 -- An interface that ends on a wall adds more than this to `ends`.

---@param face neap.Cell
---@param axis integer
---@return neap.Value force Over sigma.
---@return neap.Value weight
local function uncorrected(face, axis)
  local kappa, slope = heights.on_face(face, axis, "curvature"), neap.derivative(face, "phase", axis)
  return kappa * slope, (kappa * face.spacing[axis]) ^ 2 * neap.abs(slope)
end

---@param face neap.Cell
---@param axis integer
---@return neap.Value
function tension.force(face, axis)
  local function sum(name) return face[SUMS[name]:format(axis)] end
  local force, weight = uncorrected(face, axis)
  local is_free = neap.max(1 - sum "ends" / ONE_END, 0)
  return face.surface_tension * (force - is_free * sum "net" * (weight / neap.max(sum "weight", 1e-20)))
end

---@param flow neap.Flow
---@param own table Gains the parameters that `force` reads.
function tension.add_parameters(flow, own)
  own.surface_tension = flow.fluids.surface_tension / flow.density
  for axis = 1, flow.grid.dim do
    for _, name in pairs(SUMS) do
      own[name:format(axis)] = 0
    end
  end
end

---@param state neap.State
---@param contact neap.Contact
---@return function # Finds the sums from the curvature.
function tension.summer(state, contact)
  local geometry, into = contact.flow.geometry, {}
  local sum = state:sum("net_tension", function(c)
    local sums, area = {}, neap.norm(neap.vec(c.dim, function(axis) return slopes.central(c, geometry, axis) end))
    for axis = 1, c.dim do
      local face = c:along(axis, -0.5)
      local open, force, weight = geometry:opening(face, axis), uncorrected(face, axis)
      sums[SUMS.net:format(axis)], sums[SUMS.weight:format(axis)] = open * force, open * weight
      sums[SUMS.ends:format(axis)] = neap.where(contact:may_pull(c, axis), area, 0)
    end
    return sums
  end)
  for axis = 1, state.grid.dim do
    for _, name in pairs(SUMS) do
      into[name:format(axis)] = name:format(axis)
    end
  end
  return sum:bind(state, { into = into })
end

return tension
