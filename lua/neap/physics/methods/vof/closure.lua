-- Our own term. Round a closed interface kappa n has no sum and no moment, so tension can neither move a drop nor turn
-- it. On the grid both have errors that grow as the drop moves, so a drop at rest would drive itself ever faster.
-- So on each piece of the interface they are cancelled. With g the force and the moment of a unit of a cell's kappa,
--   kappa <- kappa - h . lambda,   (sum g h^T) lambda = sum kappa g.
-- Errors grow steeply with kappa, so the pattern h is g times kappa^4. But g's direction is rough, and would set a thin
-- liquid trembling. So h takes the facet's normal, except at a sharp neck, where that could make the matrix singular.
local Pieces = require "neap.physics.methods.vof.pieces"
local eliminate = require "neap.physics.elimination"
local heights = require "neap.physics.methods.vof.heights"
local neap = require "neap"

local vec, where = neap.vec, neap.where

local LEAST_CONTACT = 0.01 -- In cells: a wisp at a wall pulls on nothing.
local SHARP = 0.3 -- Radians in a cell. From twice this, h is all along g.
local MOST_CHANGE = 4 -- In kappa dx.
local RIDGE = 1e-6 -- Of the matrix. A circle has no moment to cancel with, nor a level surface a force along it.
local MOTIONS = { -- The axis of each translation, and the plane of each rotation.
  [2] = { { 1 }, { 2 }, { 1, 2 } },
  [3] = { { 1 }, { 2 }, { 3 }, { 1, 2 }, { 2, 3 }, { 3, 1 } },
}

---@param c neap.Cell
---@return neap.Value g
---@return neap.Value h
local function effect(c)
  local pull, arm, motions = heights.unit_pull(c), Pieces.arm(c), MOTIONS[c.dim]
  local g = vec(#motions, function(n)
    local a, b = table.unpack(motions[n])
    return b and arm[a] * pull[b] - arm[b] * pull[a] or pull[a]
  end)
  local inward = -c.facet / neap.max(neap.norm(c.facet), 1e-12)
  local turn = neap.abs(c.curvature) * neap.max(c.spacing)
  local smooth = vec(#g, function(n) return n <= c.dim and inward[n] or g[n] end)
  local sharpness = neap.clamp(turn / ((c.dim - 1) * SHARP) - 1, 0, 1)
  return g, turn ^ 4 * (smooth + sharpness * (g - smooth))
end

---Whether an interface that ends in this cell may pull along an axis. At a mirror it pulls only along the normal.
---@param c neap.Cell
---@param contact neap.Contact
---@param axis integer
---@return neap.Value
local function may_pull(c, contact, axis)
  local found = contact:touches(c)
  for _, side in ipairs(contact.flow.sides) do
    local is_mirror = side.kind == "wall" or side.kind == "slip"
    if side.axis == axis or not is_mirror then found = neap.any(found, side:borders(c)) end
  end
  return found
end

---@param i integer
---@param j integer
---@return string
local function entry(i, j) return ("closure_%d_%d"):format(i, j) end

---@param c neap.Cell
---@param contact neap.Contact
---@return table<string, neap.Value>
local function terms(c, contact)
  local found, g, h = {}, effect(c)
  for i = 1, #g do
    found["net_pull_" .. i] = c.curvature * g[i]
    for j = 1, #g do
      found[entry(i, j)] = g[i] * h[j]
    end
  end
  for axis = 1, c.dim do
    found["contacts_" .. axis] = where(may_pull(c, contact, axis), neap.total(neap.abs(heights.unit_pull(c))), 0)
  end
  for name, value in pairs(found) do
    found[name] = where(Pieces.holds(c), value, 0)
  end
  return found
end

---A motion in which a wall may pull, or a rotation of a piece that has no end, is left out.
---@param c neap.Cell
---@return neap.Value lambda
local function multipliers(c)
  local motions, rows, ridge = MOTIONS[c.dim], {}, 1e-30
  local free = vec(#motions, function(n)
    local is_free = true
    for _, axis in ipairs(motions[n]) do
      local has_ends = not motions[n][2] or neap.gt(c["piece_ends_" .. axis], 0)
      is_free = neap.all(is_free, has_ends, neap.lt(c["contacts_" .. axis], LEAST_CONTACT))
    end
    return where(is_free, 1, 0)
  end)
  for axis = 1, c.dim do
    ridge = ridge + RIDGE * neap.abs(c[entry(axis, axis)])
  end
  for i = 1, #motions do
    rows[i] = vec(#motions, function(j) return free[i] * free[j] * c[entry(i, j)] + (i == j and ridge or 0) end)
  end
  return eliminate(rows, free * vec(#motions, function(i) return c["net_pull_" .. i] end))
end

---@param shared neap.State
---@param contact neap.Contact
---@return fun(cells: number) # Takes how far the interface may have moved since the last call.
return function(shared, contact)
  local pieces, sums, into = Pieces.new(shared), {}, {}
  local function add(name)
    sums[name], into[name] = 0, name
  end
  for i = 1, #MOTIONS[shared.grid.dim] do
    add("net_pull_" .. i)
    if i <= shared.grid.dim then add("contacts_" .. i) end
    for j = 1, #MOTIONS[shared.grid.dim] do
      add(entry(i, j))
    end
  end
  local state = neap.state(pieces.state, sums)
  local measure = state:sum("net_tension", function(c) return terms(c, contact) end)
  local cancel = state:kernel("cancel_net_tension", function(c)
    local most = MOST_CHANGE / neap.max(c.spacing)
    local change = neap.clamp(neap.dot(multipliers(c), select(2, effect(c))), -most, most)
    return { curvature = where(Pieces.holds(c), c.curvature - change, c.curvature) }
  end, { check_rounding = false })
  local moved, passes = math.huge, {}
  return function(cells)
    moved = moved + cells
    if moved > 1 then
      moved, passes = 0, {}
      for _, call in ipairs(pieces:find()) do
        table.insert(passes, measure:bind(state, neap.check.merge({ into = into }, call)))
        table.insert(passes, cancel:bind(state, call))
      end
    end
    for _, pass in ipairs(passes) do
      pass()
    end
  end
end
