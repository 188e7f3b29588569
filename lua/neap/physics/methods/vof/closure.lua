-- Our own term. Round a closed interface kappa n sums to zero, so tension cannot move a drop as a whole. On the
-- grid the sum has an error that grows as the drop moves, so a drop at rest would drive itself ever faster.
-- So kappa loses a term in n that cancels the sum. Errors grow steeply with kappa, so the sharpest parts bear it.
local heights = require "neap.physics.methods.vof.heights"
local neap = require "neap"

local vec, where = neap.vec, neap.where

local LEAST_CONTACT = 0.01 -- In cells: a wisp at a wall pulls on nothing.

---@param c neap.Cell
---@return neap.Value
local function is_cut(c) return neap.lt(c.curvature, heights.NONE / 2) end

---@param c neap.Cell
---@return neap.Value # How kappa changes for a unit of the correction along each axis.
local function pattern(c)
  local kappa = where(is_cut(c), c.curvature, 0)
  return (kappa * neap.max(c.spacing)) ^ 4 * c.facet / neap.max(neap.norm(c.facet), 1e-12)
end

---@param c neap.Cell
---@return neap.Value # The force on its faces, for a unit of its kappa and of sigma.
local function unit_pull(c)
  local own = heights.trust(c, "curvature")
  return vec(c.dim, function(axis)
    local function on_face(step)
      local share = own / neap.max(own + heights.trust(c:along(axis, step), "curvature"), 1e-20)
      return share * neap.derivative(c:along(axis, step / 2), "phase", axis)
    end
    return on_face(-1) + on_face(1)
  end)
end

---Whether an interface that ends in this cell may pull along an axis. At a mirror it pulls only along the normal.
---@param c neap.Cell
---@param contact neap.Contact
---@param axis integer
---@return neap.Value
local function may_pull(c, contact, axis)
  local found = contact:touches(c)
  for _, side in ipairs(contact.flow.sides) do
    local is_beside = neap.eq(c.index[side.axis], side.outward < 0 and 0 or c.cells[side.axis] - 1)
    local is_mirror = side.kind == "wall" or side.kind == "slip"
    if side.axis == axis or not is_mirror then found = neap.any(found, is_beside) end
  end
  return found
end

---@param shared neap.State
---@param contact neap.Contact
---@return function
return function(shared, contact)
  local sums, into = {}, {}
  for axis = 1, shared.grid.dim do
    for _, name in ipairs { "net_pull_", "net_pattern_", "contacts_" } do
      sums[name .. axis], into[name .. axis] = 0, name .. axis
    end
  end
  local state = neap.state(shared, sums)
  local measure = state:sum("net_tension", function(c)
    local found, pull = {}, unit_pull(c)
    for axis = 1, c.dim do
      found["net_pull_" .. axis] = c.curvature * pull[axis]
      found["net_pattern_" .. axis] = neap.abs(pattern(c)[axis] * pull[axis])
      found["contacts_" .. axis] = where(may_pull(c, contact, axis), neap.dot(neap.abs(pull), c.spacing), 0)
    end
    for name, value in pairs(found) do
      found[name] = where(is_cut(c), value, 0)
    end
    return found
  end)
  local cancel = state:kernel("cancel_net_tension", function(c)
    local amounts = vec(c.dim, function(axis)
      local amount = c["net_pull_" .. axis] / neap.max(c["net_pattern_" .. axis], 1e-30)
      return where(neap.lt(c["contacts_" .. axis], LEAST_CONTACT), amount, 0)
    end)
    return { curvature = where(is_cut(c), c.curvature + neap.dot(amounts, pattern(c)), c.curvature) }
  end, { check_rounding = false })
  return function()
    measure(state, { into = into })
    cancel(state)
  end
end
