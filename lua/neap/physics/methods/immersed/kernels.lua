-- The passes that hold faces to moving bodies. In the iteration `body_slip` is G (u + f) - f / w, `body_search` is its
-- direction, and the gradient of `body_phi` is what G gives for w times that.
local neap = require "neap"

local vec, where, lt = neap.vec, neap.where, neap.lt
local kernels = {}

local NEAREST = 1e-3 -- Of a cell.

---The share of u - U that a step takes out. Beside a body it falls at a rate beyond what a closed face one cell away
---would give. A wall that recedes keeps some of that.
---@param c neap.Cell On a face, or at a centre.
---@param gap fun(c: neap.Cell): neap.Value The distance from the bodies.
---@param nu neap.Value
---@return neap.Value
function kernels.grip(c, gap, nu)
  local own, sum = neap.max(gap(c), NEAREST * neap.min(c.spacing)), 0
  for axis = 1, c.dim do
    local dx = c.spacing[axis]
    for step = -1, 1, 2 do
      local depth = neap.max(-gap(c:along(axis, step)), 0)
      local rate = neap.max(nu / dx ^ 2 - step * c.body_u[axis] / (2 * dx), nu / (2 * dx ^ 2))
      sum = sum + rate * depth / own
    end
  end
  return where(lt(gap(c), 0), 1, c.body_dt * sum / (1 + c.body_dt * sum))
end

---@param c neap.Cell
---@return neap.Value
function kernels.is_enclosed(c)
  local most = -1
  for axis = 1, c.dim do
    most = neap.max(most, c:along(axis, -0.5).body_gap[axis], c:along(axis, 0.5).body_gap[axis])
  end
  return lt(most, 0)
end

---The sum over the faces that go with a cell.
---@param c neap.Cell
---@param value fun(face: neap.Cell, axis: integer): neap.Value
---@return neap.Value
function kernels.over_faces(c, value)
  local sum = 0
  for axis = 1, c.dim do
    sum = sum + value(c:along(axis, -0.5), axis)
  end
  return sum
end

---@param kind neap.Kind
---@param open fun(c: neap.Cell): neap.Value
---@param nu fun(c: neap.Cell): neap.Value
---@return table<string, any>
function kernels.define(kind, open, nu)
  local function image(c) return c.body_search - neap.gradient(c, "body_phi") end
  local function remaining(c) return c.body_slip - c.body_length * image(c) end
  local function weighted(c, a, b)
    return kernels.over_faces(c, function(face, axis) return (face.body_grip * a(face) * b(face))[axis] end)
  end
  local function first_slip(c) return c.body_dt / c.flow_density * neap.gradient(c, "p_change") end
  local passes = {}
  for name, fn in pairs {
    grip = function(c)
      local grip = vec(c.dim, function(axis)
        return kernels.grip(c, function(at) return at.body_gap[axis] end, nu(c))
      end)
      return { body_grip = open(c) * grip, body_impulse = 0 * grip }
    end,
    hold = function(c)
      local grip = c.body_weight * c.body_grip
      local change = grip / (1 - c.body_grip + grip) * (c.body_u - c.u)
      return { u = c.u + change, body_impulse = c.body_impulse + c.body_share * change }
    end,
    -- A sliding surface's velocity may have a divergence within the body.
    spare_interior = function(c)
      local part = neap.clamp(0.5 - c.body_distance / neap.max(c.spacing), 0, 1)
      local share = where(kernels.is_enclosed(c), 1, part)
      return { u_divergence = c.u_divergence - c.flow_density / c.body_dt * share * neap.divergence(c, "body_u") }
    end,
    first_search = function(c) return { body_slip = first_slip(c), body_search = first_slip(c) } end,
    search_divergence = function(c)
      return { body_divergence = neap.divergence(c, function(face) return face.body_grip * face.body_search end) }
    end,
    divergence = function(c)
      return { body_divergence = neap.divergence(c, function(face) return open(face) * face.u end) }
    end,
    descend = function(c)
      local impulse = c.body_length * c.body_grip * c.body_search
      local slip = remaining(c)
      local search = slip + c.body_kept * c.body_search
      return { u = c.u + impulse, body_impulse = c.body_impulse + impulse, body_slip = slip, body_search = search }
    end,
    add_change = function(c)
      return { p_change = c.p_change + c.body_length * c.flow_density / c.body_dt * c.body_phi }
    end,
  } do
    passes[name] = kind:kernel(name, fn, { check_rounding = false })
  end
  local function slip(c) return c.body_slip end
  local function search(c) return c.body_search end
  local function one() return 1 end
  passes.first_sums = kind:sum("slip", function(c) return vec(weighted(c, slip, slip), weighted(c, one, one)) end)
  passes.sums = kind:sum("slip", function(c)
    return vec(weighted(c, search, image), weighted(c, slip, image), weighted(c, image, image))
  end)
  return passes
end

return kernels
