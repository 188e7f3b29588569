-- The flow passes through the corners of solid cells that lie in the fluid, but scalars must not. So what passes
-- between two faces of such a cell is sent round its edge, through the three fluid cells there, with no divergence.
local neap = require "neap"

local where = neap.where

---@param axis integer
---@param step integer
---@return integer
local function face_number(axis, step) return 2 * axis + (step - 1) // 2 end

---@param c neap.Cell
---@param axis integer
---@param step integer
---@return neap.Value
local function wet(c, axis, step) return c:along(axis, step / 2).open[axis] end

---A potential on a cell's open faces, whose differences between those that share an edge add up to each one's outflow.
---The faces are the corners of part of an octahedron, whose Laplacian has this inverse.
---@param c neap.Cell
---@return neap.Value
local function potential(c)
  local count, psi = 0, {}
  for axis = 1, c.dim do
    count = count + wet(c, axis, -1) + wet(c, axis, 1)
  end
  for axis = 1, c.dim do
    local function outflow(step) return step * wet(c, axis, step) * c:along(axis, step / 2).detour_u[axis] end
    local is_pair = wet(c, axis, -1) * wet(c, axis, 1)
    local odd = is_pair * (outflow(1) - outflow(-1)) / neap.max(count - 2, 1)
    for step = -1, 1, 2 do
      psi[face_number(axis, step)] = (outflow(step) + step * odd) / (neap.max(count, 1) * c.spacing[axis])
    end
  end
  return neap.vec(psi)
end

---What leaves a cell by one face on behalf of the solid cells beside it, over its volume.
---@param c neap.Cell
---@param axis integer
---@param step integer
---@return neap.Value
local function sent(c, axis, step)
  local sum = 0
  for other = 1, c.dim do
    for side = -1, other == axis and -2 or 1, 2 do
      local solid = c:along(other, -side)
      local psi = solid.detour_potential
      local flux = psi[face_number(axis, step)] - psi[face_number(other, side)]
      sum = sum + wet(solid, axis, step) * wet(solid, other, side) * flux
    end
  end
  return sum
end

---Gives a function that changes a velocity so, and closes it in the solid cells.
---@param flow neap.Flow
---@param open neap.Field The method's faces.
---@param u neap.Field
---@return fun()
return function(flow, open, u)
  local geometry = flow.geometry
  local psi = { type = neap.components(2 * flow.grid.dim) { precision = u.precision }, rest = neap.ghost(0) }
  local kind, state = flow:extend { open = open, detour_u = u, detour_potential = psi }
  local find = kind:kernel("detour_potential", function(c)
    return { detour_potential = where(geometry:is_solid(c), potential(c), 0) }
  end, { check_rounding = false })
  local send = kind:kernel("detour", function(face)
    local detour = neap.vec(face.dim, function(axis)
      return sent(face:along(axis, -0.5), axis, 1) - sent(face:along(axis, 0.5), axis, -1)
    end)
    return { detour_u = geometry:opening(face) * (face.detour_u + face.spacing * detour) }
  end, { check_rounding = false })
  state.detour_potential:discard()
  return function()
    find(state)
    send(state)
    state.detour_potential:discard()
  end
end
