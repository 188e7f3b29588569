-- The terms of the momentum equation, on the face where a cell is.
local neap = require "neap"
local outlets = require "neap.physics.methods.projection.outlets"
local upwind = require "neap.physics.methods.projection.upwind"

local vec = neap.vec
local momentum = {}

---u . grad u. With no divergence this form keeps momentum and energy (Morinishi et al. 1998). div(u u) would do the
---same, but it moves the stages' small divergence twice as fast, which is unstable.
---@param c neap.Cell
---@param axis integer
---@return neap.Value
function momentum.advection(c, axis)
  local function carried(at) return at.u[axis] * (at:along(axis, 0.5).u - at:along(axis, -0.5).u) end
  return (carried(c:along(axis, -0.5)) + carried(c:along(axis, 0.5))) * (0.5 / c.spacing[axis])
end

---1 for each component whose neighbours along an axis can be reached through fluid, and otherwise 0.
---@param c neap.Cell
---@param axis integer
---@return neap.Value
local function is_clear(c, axis)
  local across = neap.floor(c:along(axis, -0.5).open[axis]) * neap.floor(c:along(axis, 0.5).open[axis])
  return across * c:along(axis, -1).open * c.open * c:along(axis, 1).open
end

---The fourth difference by which Leonard's (1979) upwind QUICK damps, |u| dx^3 u_xxxx / 16, less what viscosity already
---does to the shortest wave. So it is third order, and zero below a cell Reynolds number of 4. As a second difference
---of a second difference it keeps momentum and can only lose energy; it stops short of bodies, and so exerts no force.
---@param c neap.Cell
---@param axis integer
---@param fields neap.Staggered
---@param is_blocked? boolean Gives only the part that would reach into a body.
---@return neap.Value
local function dissipation(c, axis, fields, is_blocked)
  local dx = c.spacing[axis]
  local function bend(at)
    local u = at.u
    local rate = neap.max(neap.abs(u[axis]) * (1 / (16 * dx)) - fields:nu(at) * (1 / (4 * dx ^ 2)), 0)
    local damped = rate * ((at:along(axis, -1).u - u) + (at:along(axis, 1).u - u))
    return is_blocked and (1 - is_clear(at, axis)) * damped or damped
  end
  return neap.where(upwind.acts(c, axis), (bend(c:along(axis, -1)) + bend(c:along(axis, 1))) - 2 * bend(c), 0)
end

---div(2 nu D), without the trace that the stages' divergence gives D. On an edge nu is the harmonic mean of four cells,
---which is exact for layers in shear.
---@param c neap.Cell
---@param on_edge? fun(cells: neap.Value): neap.Value Another mean of those four.
---@return neap.Value
function momentum.stress_divergence(c, on_edge)
  local function slope(at, i, j)
    return neap.derivative(at, function(to) return to.u[i] end, j)
  end
  local function stress(at, i, j)
    if i == j then return 2 * at.cell_viscosity * (slope(at, i, i) - neap.divergence(at, "u") / c.dim) end
    local function nu(a, b) return at:along(i, a):along(j, b).cell_viscosity end
    local cells = vec(nu(-0.5, -0.5), nu(0.5, 0.5), nu(-0.5, 0.5), nu(0.5, -0.5))
    local sum = (1 / cells[1] + 1 / cells[2]) + (1 / cells[3] + 1 / cells[4])
    return (on_edge and on_edge(cells) or 4 / sum) * (slope(at, i, j) + slope(at, j, i))
  end
  return vec(c.dim, function(i)
    return neap.total(vec(c.dim, function(j)
      return neap.derivative(c, function(at) return stress(at, i, j) end, j)
    end))
  end)
end

---The acceleration that the fluid gives itself.
---@param c neap.Cell
---@param fields neap.Staggered
---@param p string|function The pressure.
---@return neap.Value
function momentum.internal(c, fields, p)
  local sum = -neap.gradient(c, p) / c.flow_density
  if fields.viscosity then
    sum = sum + momentum.stress_divergence(c)
  else
    sum = sum + c.flow_viscosity * neap.laplacian(c, "u")
  end
  for axis = 1, c.dim do
    sum = sum - momentum.advection(c, axis)
  end
  return sum
end

---u_t as if there were no obstacles.
---@param c neap.Cell
---@param fields neap.Staggered
---@return neap.Value
function momentum.free_rate(c, fields)
  local flow = fields.flow
  local sum = momentum.internal(c, fields, "p") + outlets.rate(c, flow)
  for axis = 1, fields.is_upwind and c.dim or 0 do
    sum = sum - dissipation(c, axis, fields)
  end
  if flow.acceleration then sum = sum + flow.acceleration(c) end
  return sum
end

---What obstacles add to that, but for the drag of their walls.
---@param c neap.Cell
---@param fields neap.Staggered
---@return neap.Value
function momentum.beside_bodies(c, fields)
  local sum = fields.sheets and fields.sheets.across(c, fields:nu(c)) or 0
  for axis = 1, fields.has_obstacles and fields.is_upwind and c.dim or 0 do
    sum = sum + dissipation(c, axis, fields, true)
  end
  return sum
end

---All of u_t but that drag.
---@param c neap.Cell
---@param fields neap.Staggered
---@return neap.Value
function momentum.rate(c, fields) return momentum.free_rate(c, fields) + momentum.beside_bodies(c, fields) end

---The equation as an implicit step takes it.
---@param fields neap.Staggered
---@return neap.StokesTerms
function momentum.implicit_terms(fields)
  return {
    rate = function(c) return fields:open(c) * (momentum.rate(c, fields) - fields:drag(c) * c.u) end,
    viscosity = function(c) return c.flow_density * fields:nu(c) end,
    density = function(c) return c.flow_density end,
    drag = function(c, axis) return fields.has_obstacles and fields:drag(c)[axis] or 0 end,
    is_uniform = not fields.viscosity,
    contrast = fields.viscosity and math.huge or 1,
    update = function() fields:update_viscosity() end,
  }
end

---Whether obstacles can change the rate of any of a cell's low faces.
---@param c neap.Cell At a centre.
---@param fields neap.Staggered
---@return neap.Value
function momentum.feels_bodies(c, fields)
  return neap.lt(0, neap.total(vec(c.dim, function(component)
    local face = c:along(component, -0.5)
    local sum = (1 - face.open) + neap.abs(face.wall_drag) + (fields.sheets and face.parted or 0)
    for axis = 1, fields.is_upwind and c.dim or 0 do
      sum = sum + (1 - is_clear(face:along(axis, -1), axis) * is_clear(face:along(axis, 1), axis))
    end
    return sum[component]
  end)))
end

return momentum
