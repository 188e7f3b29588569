-- One step of the shallow-water equations over a bed z, by finite volumes:
--   h_t + div(h u) = rain,   (h u)_t + div(h u u) + g h grad(h + z) = -g n^2 |u| u / h^(1/3).
-- Second order is MUSCL-Hancock (van Leer 1984): limited slopes, moved on half a step, meet at the faces. There the
-- depths are cut to the higher bed (Audusse et al. 2004), which keeps a lake at rest. No cell gives away more than it
-- holds (Bollermann et al. 2011). Heights enter only as differences, so the datum does not matter.
local limiters = require "neap.physics.water.limiters"
local neap = require "neap"

local abs, gt, max, min, vec, where = neap.abs, neap.gt, neap.max, neap.min, neap.vec, neap.where
local WALL = 1e30 -- The height of a cell outside the domain.

---@class neap.WaterScheme
---@field water neap.Water
---@field axes integer[] Those along which anything can vary.
---@field flux function
---@field limiter function|false False at first order.
---@field known table<string, any> In a trace: what has been worked out, by name and cell.
local Scheme = neap.class "scheme"

---A cell, with its offset, so that what neighbours share is traced once.
---@alias neap.WaterCell { c: neap.Cell, [1]: integer, [2]: integer }

---@param at neap.WaterCell
---@param axis integer
---@param steps integer
---@return neap.WaterCell
local function beside(at, axis, steps)
  return { c = at.c:along(axis, steps), at[1] + (axis == 1 and steps or 0), at[2] + (axis == 2 and steps or 0) }
end

---Defines a method that runs once for each cell and axis.
---@param name string
---@param fn fun(self: neap.WaterScheme, at: neap.WaterCell, axis: integer): table
---@return function
local function once(name, fn)
  return function(self, at, axis)
    local key = ("%s %d %d %d"):format(name, at[1], at[2], axis or 0)
    self.known[key] = self.known[key] or fn(self, at, axis)
    return self.known[key]
  end
end

---@param c neap.Cell
---@param h neap.Value
---@return neap.Value
function Scheme:is_wet(c, h)
  if self.water.dries then return gt(h, c.dry_depth) end
  return true
end

---@param c neap.Cell
---@return neap.Value
function Scheme:velocity(c) return vec(c.hu, c.hv) * where(self:is_wet(c, c.h), 1 / c.h, 0) end

---What is left of a velocity after Manning's friction, taken implicitly.
---@param c neap.Cell
---@param u neap.Value
---@param h neap.Value
---@param dt neap.Value
---@return neap.Value
function Scheme:slowing(c, u, h, dt)
  if not self.water.manning then return 1 end
  local resistance = c.g * self.water.manning(c) ^ 2 * neap.exp(-4 / 3 * neap.log(max(h, c.dry_depth)))
  return 2 / (1 + neap.sqrt(1 + 4 * dt * resistance * neap.norm(u)))
end

Scheme.centre = once("centre", function(self, at)
  local c = at.c
  return { h = c.h, u = self:velocity(c), c = neap.sqrt(c.g * c.h), is_wet = self:is_wet(c, c.h) }
end)

-- From a cell to the next along an axis.
Scheme.jump = once("jump", function(self, at, axis)
  local next_cell = beside(at, axis, 1)
  local here, there = self:centre(at), self:centre(next_cell)
  local jump = { h = there.h - here.h, u = there.u - here.u, bed = 0 }
  if self.water.has_bed then jump.bed = next_cell.c.bed - at.c.bed end
  jump.level = jump.h + jump.bed
  for _, name in ipairs(self.water.has_mask and { "h", "u", "level" } or {}) do
    jump[name] = where(gt(at.c.outside + next_cell.c.outside, 0), 0, jump[name])
  end
  if self.water.has_mask then jump.bed = jump.bed + WALL * (next_cell.c.outside - at.c.outside) end
  return jump
end)

Scheme.slopes = once("slopes", function(self, at, axis)
  if not self.limiter then return { h = 0, u = vec(0, 0), level = 0 } end
  local before = beside(at, axis, -1)
  local behind, ahead = self:jump(before, axis), self:jump(at, axis)
  -- At a shore, a steeper slope could bring a dry cell's edge down to the lake, and stir it.
  local is_deep = neap.all(self:centre(before).is_wet, self:centre(at).is_wet, self:centre(beside(at, axis, 1)).is_wet)
  local function limited(a, b) return where(is_deep, self.limiter(a, b), limiters.minmod(a, b)) end
  return {
    h = limited(behind.h, ahead.h),
    level = limited(behind.level, ahead.level),
    u = vec(2, function(d) return limited(behind.u[d], ahead.u[d]) end),
  }
end)

Scheme.halfway = once("halfway", function(self, at)
  local c, now = at.c, self:centre(at)
  if not self.limiter then return now end
  local fall, slowing = 0, vec(0, 0)
  for _, axis in ipairs(self.axes) do
    local slopes, share = self:slopes(at, axis), c.dt / 2 / c.spacing[axis]
    local change = now.u[axis] * slopes.u
    change[axis] = change[axis] + c.g * slopes.level
    fall, slowing = fall + share * (now.u[axis] * slopes.h + now.h * slopes.u[axis]), slowing + share * change
  end
  local u = where(now.is_wet, now.u - slowing, 0)
  local h = now.h - fall
  if self.water.rain then h = h + c.dt / 2 * self.water.rain(c) end
  return { h = h, u = u * self:slowing(c, u, now.h, c.dt / 2), c = now.c }
end)

-- The face between a cell and the next: its flux along x and y, and each side's depth and velocity.
Scheme.face = once("face", function(self, at, axis)
  local cells, sides, step = { at, beside(at, axis, 1) }, {}, self:jump(at, axis).bed
  if self.water.has_bed then
    local function bed_slope(n) return self:slopes(cells[n], axis).level - self:slopes(cells[n], axis).h end
    step = step - (bed_slope(1) + bed_slope(2)) * 0.5
  end
  for n, toward in ipairs { 1, -1 } do
    local middle, slopes = self:halfway(cells[n]), self:slopes(cells[n], axis)
    local h, u = middle.h + toward * (0.5 * slopes.h), middle.u + toward * (0.5 * slopes.u)
    if self.water.dries then h = max(h, 0) end
    local blocked = 0
    if self.water.has_bed then blocked = min(h, max(toward * step, 0)) end
    sides[n] = { h = h - blocked, u = u[axis], v = u[3 - axis], c = middle.c, velocity = u }
    -- Water that slopes down to a step that it cannot cross would gain speed for ever, so the step pushes back.
    local trapped = where(neap.lt(toward * slopes.level, 0), max(2 * blocked - h, 0), 0)
    sides[n].push = toward * trapped * u[axis] * (abs(u[axis]) + middle.c) - at.c.g * sides[n].h ^ 2
  end
  local flux = self.flux(sides[1], sides[2], at.c.g)
  neap.check.that(neap.is_vector(flux) and #flux == 3, "what a flux returns", "a vector of 3", flux)
  local mass = flux[1]
  for _, side in ipairs(self.water.sides) do
    if side.kind == "discharge" and side.axis == axis then
      local wall = at.c:along(axis, 0.5)
      mass = where(side.is_at(wall), -side.outward * side.value(wall), mass)
    end
  end
  return { mass = mass, momentum = vec(flux[1 + axis], flux[4 - axis]), left = sides[1], right = sides[2] }
end)

-- The share of its outflow that a cell can supply.
Scheme.supply = once("supply", function(self, at)
  local c, leaving = at.c, 0
  for _, axis in ipairs(self.axes) do
    local low, high = self:face(beside(at, axis, -1), axis), self:face(at, axis)
    leaving = leaving + c.dt / c.spacing[axis] * (max(high.mass, 0) + max(-low.mass, 0))
  end
  local held = where(self:centre(at).is_wet, (1 - 32 * neap.rounding[self.water.precision]) * c.h, 0)
  return { share = where(gt(leaving, held), held / leaving, 1) }
end)

Scheme.crossing = once("crossing", function(self, at, axis)
  local face = self:face(at, axis)
  if not self.water.dries then return face end
  local is_forward = gt(face.mass, 0)
  local mass = face.mass * where(is_forward, self:supply(at).share, self:supply(beside(at, axis, 1)).share)
  return {
    mass = mass,
    momentum = face.momentum - (face.mass - mass) * where(is_forward, face.left.velocity, face.right.velocity),
  }
end)

---What a cell loses along one axis, in depth and in momentum.
---@param at neap.WaterCell
---@param axis integer
---@return neap.Value depth
---@return neap.Value momentum
function Scheme:loss(at, axis)
  local c, before = at.c, beside(at, axis, -1)
  local low, high = self:crossing(before, axis), self:crossing(at, axis)
  local momentum = high.momentum - low.momentum
  if self.water.has_bed then
    local pushes = self:face(at, axis).left.push - self:face(before, axis).right.push
    momentum[axis] = momentum[axis] + (c.g * self:halfway(at).h * self:slopes(at, axis).level + pushes * 0.5)
  end
  return c.dt / c.spacing[axis] * (high.mass - low.mass), c.dt / c.spacing[axis] * momentum
end

---The depth that leaves a cell through the domain's sides.
---@param at neap.WaterCell
---@return neap.Value
function Scheme:spilt(at)
  local c, sum = at.c, 0
  for _, side in ipairs(self.water.openings) do
    local mass = self:crossing(beside(at, side.axis, math.min(side.outward, 0)), side.axis).mass
    sum = sum
      + where(side.is_at(c:along(side.axis, side.outward / 2)), side.outward * c.dt / c.spacing[side.axis] * mass, 0)
  end
  return sum
end

---A cell that all but empties is left with momentum that is mostly error. No wave could give it more speed than this.
---@param at neap.WaterCell
---@return neap.Value
function Scheme:speed_bound(at)
  local function reach(cell)
    local middle = self:halfway(cell)
    return (abs(middle.u[1]) + abs(middle.u[2])) + 2 * middle.c
  end
  local bound = reach(at)
  for _, axis in ipairs(self.axes) do
    bound = max(bound, max(reach(beside(at, axis, -1)), reach(beside(at, axis, 1))))
  end
  return bound + neap.total(abs(self:halfway(at).u - self:centre(at).u))
end

---@param c neap.Cell
---@return table new
function Scheme:advance(c)
  self.known = {}
  local water, at, depth_lost, momentum_lost = self.water, { c = c, 0, 0 }, 0, 0
  for _, axis in ipairs(self.axes) do
    local depth, momentum = self:loss(at, axis)
    depth_lost, momentum_lost = depth_lost + depth, momentum_lost + momentum
  end
  local gain = -depth_lost
  if water.rain then gain = gain + c.dt * water.rain(c) end
  local new, momentum = { h = c.h + gain }, vec(c.hu, c.hv) - momentum_lost
  if water.carries_rounding then
    new.h = max(c.h + (gain + c.h_rounding), 0)
    new.h_rounding = (gain + c.h_rounding) - (new.h - c.h)
  end
  if water.dries then
    local most = new.h * self:speed_bound(at)
    momentum = min(max(momentum, -most), most)
  end
  if water.manning then momentum = momentum * self:slowing(c, momentum / new.h, new.h, c.dt) end
  new.hu, new.hv = table.unpack(where(self:is_wet(c, new.h), momentum, 0))
  if water.openings[1] then new.spilt = self:spilt(at) end
  if water.has_maps then
    new.h_max = max(c.h_max, new.h)
    new.arrival = where(neap.lt(c.arrival, 0) & gt(new.h, c.wet_depth), c.t + c.dt / 2, c.arrival)
  end
  return new
end

---How many cells a wave crosses in unit time, over all the axes.
---@param c neap.Cell
---@return neap.Value
function Scheme:crossing_rate(c)
  local u, rate = self:velocity(c), 0
  for _, axis in ipairs(self.axes) do
    rate = rate + (abs(u[axis]) + neap.sqrt(c.g * max(c.h, 0))) / c.spacing[axis]
  end
  return rate
end

---The same in a step, from values that the step works out anyway.
---@param c neap.Cell
---@return neap.Value
function Scheme:courant(c)
  local u, sum = self:velocity(c), 0
  for _, axis in ipairs(self.axes) do
    sum = sum + c.dt / c.spacing[axis] * (abs(u[axis]) + neap.sqrt(c.g * c.h))
  end
  return sum
end

---@param water neap.Water
---@param flux function
---@param limiter function|false
---@return neap.WaterScheme
function Scheme.new(water, flux, limiter)
  local axes = {}
  for axis, count in ipairs(water.grid.cells) do
    if count > 1 or not water.grid.periodic[axis] or axis == 2 and not axes[1] then table.insert(axes, axis) end
  end
  return setmetatable({ water = water, flux = flux, limiter = limiter, axes = axes }, Scheme)
end

return Scheme
