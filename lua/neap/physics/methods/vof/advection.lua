-- Carries the first fluid's share f of each cell, and momentum with it, in one sweep along each axis.
-- With w = u dt / dx, and c = [f > 1/2] frozen for all the sweeps (Weymouth and Yue 2010), each is
--   f <- f - delta(s w) + c delta(w),
-- where s is the share in the slab that crosses a face, under a plane in the cell that it leaves. The mass
-- M = rho(s) w that crosses carries the velocity of each face, so a heavy fluid keeps its own (Rudman 1998).
local density = require("neap.physics.methods.vof.momentum").density
local neap = require "neap"
local slopes = require "neap.physics.flow.fluids.slopes"

local abs, gt, lt, vec, where = neap.abs, neap.gt, neap.lt, neap.vec, neap.where
local planes = neap.shapes.planes

local MOST_CELLS = 0.5 -- That fluid may cross in a sweep.
local WISP = { f64 = 1e-9, f32 = 1e-6 } -- A cell that is nearer than this to full or empty is made so.
local STEPS_BETWEEN_REPAIRS = 8
local MOST_REPAIR = 0.01 -- Times f (1 - f).

---@class neap.Advection
---@field state neap.State
---@field kernels table<string, any>
---@field count integer Of the steps so far. The order of the axes turns with it.
local Advection = {}
Advection.__index = Advection

---@param time number
---@param crossing number The most cells that fluid crosses along an axis in unit time.
---@param sweeps function[] By axis.
---@param call? table
function Advection:sweep(time, crossing, sweeps, call)
  local state, kernels, dim = self.state, self.kernels, self.state.grid.dim
  local parts = math.max(1, math.ceil(math.abs(time) * crossing / MOST_CELLS))
  state.drift_time = time / parts
  for part = 1, parts do
    kernels.freeze(state, call)
    for n = 1, dim do
      local axis = (self.count + part) % 2 == 0 and n or dim + 1 - n
      kernels.slabs[axis](state, call)
      sweeps[axis](state, call)
    end
  end
end

---Moves the method's own f, and the velocity `carried`.
---@param time number
---@param crossing number
function Advection:advance(time, crossing)
  self:sweep(time, crossing, self.kernels.with_momentum)
  self.count = self.count + 1
  if self.count % STEPS_BETWEEN_REPAIRS > 0 then return end
  self.kernels.totals(self.state, { into = { spill = "all_spill", mixed = "all_mixed" } })
  self.kernels.repair(self.state)
end

---Moves another field of shares, forward or back in time.
---@param phase neap.Field
---@param time number
---@param crossing number
function Advection:move(phase, time, crossing)
  if time ~= 0 then self:sweep(time, crossing, self.kernels.alone, { phase = phase }) end
end

---Youngs' gradient picks the main axis, and centred columns of three cells along it give the rest (Aulisa et al. 2007).
---@param c neap.Cell
---@param geometry neap.Geometry
---@return neap.Value normal Out of the first fluid, in cells.
local function normal(c, geometry)
  local gradient = slopes.youngs(c, geometry)
  local function by_columns(main)
    return vec(c.dim, function(axis)
      if axis == main then return where(gt(gradient[main], 0), -1, 1) end
      local function slope(step) return slopes.central(c:along(main, step), geometry, axis) end
      return -((slope(-1) + slope(1)) + slope(0))
    end)
  end
  local found, steepest = by_columns(1), abs(gradient[1])
  for main = 2, c.dim do
    found = where(gt(abs(gradient[main]), steepest), by_columns(main), found)
    steepest = neap.max(steepest, abs(gradient[main]))
  end
  return found
end

---@param face neap.Cell
---@param axis integer
---@return neap.Value
local function w(face, axis) return face.carrier_u[axis] * (face.drift_time / face.spacing[axis]) end

---@param face neap.Cell
---@param axis integer
---@return neap.Value
local function crossing_share(face, axis)
  return where(gt(w(face, axis), 0), face:along(axis, -0.5).slab_share[2], face:along(axis, 0.5).slab_share[1])
end

---The first fluid's share of the slabs that leave by a cell's low and high faces.
---@param c neap.Cell
---@param contact neap.Contact
---@param axis integer
---@return neap.Value
local function slab_shares(c, contact, axis)
  local n = normal(c, contact.flow.geometry)
  if contact.flow.fluids.surface_tension > 0 and contact:walls(c)[1] then -- Columns would see a right angle at a wall.
    local fitted = c.facet * c.spacing / neap.max(c.spacing)
    n = where(contact:touches(c) & gt(neap.norm(fitted), 0), fitted / neap.max(neap.norm(fitted), 1e-12), n)
  end
  local offset = planes.offset(n, c.phase)
  local shares = vec(2, function(side)
    local step = 2 * side - 3
    local width = abs(w(c:along(axis, step / 2), axis))
    local squeezed = vec(c.dim, function(d) return d == axis and width * n[d] or n[d] end)
    return planes.share(squeezed, offset - n[axis] * step * (1 - width) / 2)
  end)
  return where(gt(c.phase, 0) & lt(c.phase, 1), shares, c.phase)
end

---@param c neap.Cell
---@param axis integer
---@param wisp number
---@return neap.Value f
local function swept(c, axis, wisp)
  local function gain(face) return w(face, axis) * (c.is_full - crossing_share(face, axis)) end
  local f = c.phase + (gain(c:along(axis, 0.5)) - gain(c:along(axis, -0.5)))
  return where(lt(f, wisp), 0, where(gt(f, 1 - wisp), 1, f))
end

---A face's velocity after a sweep. Its mass is half that of each of its cells, and so are the fluxes of that mass.
---What the sweep's dilation adds has the mean of the old and the new velocity, which makes it second order.
---The lighter fluid in a mixed cell slips past the heavier, at the velocity of the next cell on its own side. It takes
---that with it if it leaves (slip > 0), and keeps it if it stays (slip < 0). Otherwise the air that a surface passes
---through would be left with the water's velocity.
---@param c neap.Cell On the face.
---@param geometry neap.Geometry
---@param component integer
---@param axis integer
---@return neap.Value
local function carried(c, geometry, component, axis)
  local function mean(at, fn) return (fn(at:along(component, -0.5)) + fn(at:along(component, 0.5))) / 2 end
  local function u(at) return at.carried[component] end
  local function mass_flux(at)
    return mean(at, function(face) return w(face, axis) * density(c, crossing_share(face, axis)) end)
  end
  local lighter = neap.min(c.density_1, c.density_2)
  local function upwind(at)
    local function from(donor, step)
      local back, forth = u(donor) - u(donor:along(axis, -step)), u(donor:along(axis, step)) - u(donor)
      return vec(u(donor), back, forth, geometry:opening(donor, component), density(c, donor.phase))
    end
    local flux, volume = mass_flux(at), mean(at, function(face) return w(face, axis) end)
    local donor = where(gt(flux, 0), from(at:along(axis, -0.5), 1), from(at:along(axis, 0.5), -1))
    local own, back, forth, open, rho = table.unpack(donor)
    local slip = neap.clamp(lighter * (volume * flux / neap.max(flux ^ 2, 1e-30) - 1 / rho), -1, 1)
    local smooth = neap.limiters.van_leer(back, forth) * neap.max(1 - abs(flux) / rho, 0) / 2
    return own + open * ((1 - abs(slip)) * smooth + abs(slip) * where(gt(slip, 0), forth, back))
  end
  local low, high = c:along(axis, -0.5), c:along(axis, 0.5)
  local dilation = mean(c, function(cell)
    return density(c, cell.is_full) * (w(cell:along(axis, 0.5), axis) - w(cell:along(axis, -0.5), axis))
  end)
  local inflow = neap.max(mass_flux(low), 0) + neap.max(-mass_flux(high), 0)
  local mass = density(c, c.phase) + (mass_flux(low) - mass_flux(high)) + dilation / 2
  local gain = mass_flux(low) * (upwind(low) - u(c)) - mass_flux(high) * (upwind(high) - u(c))
  local behind, ahead = u(c:along(axis, -1)), u(c:along(axis, 1))
  local new = u(c) + gain / neap.max(mass, inflow, lighter / 2)
  return neap.clamp(new, neap.min(behind, u(c), ahead), neap.max(behind, u(c), ahead))
end

---`phase_spill` is what a cell has gained other than through its faces: from the divergence that the solver leaves,
---from rounding, and from wisps. The interface gives back the total, so that those do not add up over a long run.
---@param state neap.State
---@param contact neap.Contact
---@return table<string, any>
local function make_kernels(state, contact)
  local geometry = contact.flow.geometry
  local wisp, unchecked = WISP[state.phase.precision], { check_rounding = false }
  local kernels = { slabs = {}, alone = {}, with_momentum = {} }
  for axis = 1, state.grid.dim do
    local function slabs(c) return { slab_share = slab_shares(c, contact, axis) } end
    local function alone(c) return { phase = swept(c, axis, wisp) } end
    local function with_momentum(c)
      local function flux(step) return w(c:along(axis, step), axis) * crossing_share(c:along(axis, step), axis) end
      local f = swept(c, axis, wisp)
      return {
        phase = f,
        phase_spill = c.phase_spill + ((f - c.phase) + (flux(0.5) - flux(-0.5))),
        carried = geometry:opening(c) * vec(c.dim, function(d) return carried(c, geometry, d, axis) end),
      }
    end
    kernels.slabs[axis] = state:kernel("slab_shares", slabs)
    kernels.alone[axis] = state:kernel("sweep_phase", alone, unchecked)
    kernels.with_momentum[axis] = state:kernel("sweep", with_momentum, unchecked)
  end
  kernels.freeze = state:kernel("freeze", function(c) return { is_full = where(gt(c.phase, 0.5), 1, 0) } end)
  kernels.totals =
    state:sum("spill", function(c) return { spill = c.phase_spill, mixed = c.phase * (1 - c.phase) } end)
  kernels.repair = state:kernel("repair", function(c)
    local share = neap.clamp(c.all_spill / neap.max(c.all_mixed, 1e-20), -MOST_REPAIR, MOST_REPAIR)
    local f = c.phase - share * c.phase * (1 - c.phase)
    return { phase = f, phase_spill = c.phase_spill + (f - c.phase) }
  end, unchecked)
  return kernels
end

---@param fields neap.Staggered
---@param carrier neap.Field
---@param contact neap.Contact
---@return neap.Advection
return function(fields, carrier, contact)
  local flow, stored = fields.flow, { precision = fields.state.phase.precision }
  local own = { drift_time = 0, all_spill = 0, all_mixed = 0, carrier_u = carrier, phase_spill = neap.scalar(stored) }
  own.is_full = { type = neap.mask, rest = neap.neumann(0) }
  own.slab_share = { type = neap.components(2)(stored), rest = neap.neumann(0) }
  for name, share in pairs(flow.fluids.beyond) do
    own.slab_share[name] = neap.ghost(function(c) return vec(share(c), share(c)) end)
  end
  local state = neap.state(fields.state, own)
  return setmetatable({ state = state, kernels = make_kernels(state, contact), count = 0 }, Advection)
end
