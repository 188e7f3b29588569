-- Continuity needs a face's mean velocity, and momentum the one at its centre. They differ where a moving body's
-- surface cuts the face, as the velocity has a kink there. Left out, that difference swings as the surface crosses each
-- cell, and the pressure and the load ripple with it. So between steps u includes it, and the stages take it out.
-- At a distance d from a wall with the vorticity omega, the relative flow has the stream function omega d^2 / 2, and
-- within the body 0. The fluxes come from that on the faces' edges, so they leave no divergence within the body.
local Body = require "neap.physics.bodies.body"
local neap = require "neap"

local abs, lt, max, where = neap.abs, neap.lt, neap.max, neap.where

local UNCHECKED = { check_rounding = false }
local SAMPLES = { { 0, 0.5 }, { 0, 1.5 }, { 1, 0.5 }, { -1, 0.5 } } -- Faces to each side of an edge, in cells.

---@class neap.WetFlux
---@field take_out fun()
---@field put_back fun() Undoes that, and any `renew` since.
---@field renew fun() Finds it for the present u, and adds it.
---@field without fun(): neap.Field u at the faces' centres, until the next step.

---d u_a / d x_b on the wall, from a fit of u - U = slope d to the faces round an edge.
---@param edge neap.Cell
---@param a integer
---@param b integer
---@return neap.Value
local function wall_gradient(edge, a, b)
  local sum, squares = 0, 1e-6 * neap.min(edge.spacing) ^ 2
  for step = -1, 1, 2 do
    for _, offset in ipairs(SAMPLES) do
      local face = edge:along(a, offset[1]):along(b, step * offset[2])
      local d = max(face.body_gap[a], 0)
      sum, squares = sum + d * (face.u[a] - face.body_u[a]), squares + d ^ 2
    end
  end
  return sum / squares * neap.derivative(edge, function(at) return at.body_gap[a] end, b)
end

---A face whose centre is in the fluid has a velocity that stands for the flow continued into the body, so it loses the
---part within. The term that fades keeps the two cases continuous where the wall is curved or omega varies.
---@param face neap.Cell
---@param a integer
---@return neap.Value
local function from_kink(face, a)
  local gap, sum = face.body_gap[a], 0
  for b = 1, face.dim do
    local function stream(edge)
      local d, fade = (edge.body_gap[a] + edge.body_gap[b]) / 2, max(1 - 2 * gap / face.spacing[b], 0)
      local square = where(lt(gap, 0), max(d, 0) ^ 2, fade * (d - gap) ^ 2 - neap.min(d, 0) ^ 2)
      return square / 2 * (wall_gradient(edge, a, b) - wall_gradient(edge, b, a))
    end
    if b ~= a then sum = sum + (stream(face:along(b, 0.5)) - stream(face:along(b, -0.5))) / face.spacing[b] end
  end
  return where(lt(abs(gap), max(face.spacing)), sum, 0)
end

---A mean also exceeds the centre's value by dx^2 u'' / 24, which across a boundary layer adds up to the opposite of the
---kink's part. Without it a layer that is thinner than a cell would give the body a negative mass.
---@param face neap.Cell
---@param a integer
---@return neap.Value
local function from_curvature(face, a)
  local rise = face.spacing * neap.gradient(face, function(at) return at.body_gap[a] end)
  local layer = Body.NEAR * max(face.spacing)
  local spread = where(lt(0, face.body_gap[a]), 6 * max(layer - face.body_gap[a], 0) / layer ^ 3, 0)
  return (rise[a] ^ 2 - neap.dot(rise, rise)) / 24 * spread * (face.u[a] - face.body_u[a])
end

---@param immersed neap.Immersed
---@param open fun(face: neap.Cell): neap.Value
---@return neap.WetFlux
return function(immersed, open)
  local function like_gap() return immersed.state.body_gap:like { name = "wet_flux", boundaries = false } end
  local state = neap.state(immersed.state, { wet_flux = like_gap(), last_wet_flux = like_gap() })
  local function near(name, fn) return immersed.bodies:near(state:kernel(name, fn, UNCHECKED), state) end
  local find = near("find_wet_flux", function(c)
    return { wet_flux = open(c) * neap.vec(c.dim, function(a) return from_kink(c, a) + from_curvature(c, a) end) }
  end)
  local add = near("add_wet_flux", function(c)
    return { u = c.u + c.wet_flux, body_impulse = c.body_impulse + (c.wet_flux - c.last_wet_flux) }
  end)
  local centred = state:kernel("face_centres", function(c) return { last_wet_flux = c.u - c.wet_flux } end, UNCHECKED)
  return {
    take_out = near("take_wet_flux", function(c) return { u = c.u - c.wet_flux, last_wet_flux = c.wet_flux } end),
    put_back = near("undo_wet_flux", function(c) return { u = c.u + c.last_wet_flux, wet_flux = c.last_wet_flux } end),
    renew = function()
      find()
      add()
    end,
    without = function()
      centred(state)
      return state.last_wet_flux
    end,
  }
end
