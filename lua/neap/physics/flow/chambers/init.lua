-- The parts of the fluid that have no outlet. The equations leave the level of their pressure free, and solvers would
-- let it drift. A real fluid in a rigid chamber keeps its mean pressure, so each of these does.
local find_parts = require "neap.physics.flow.chambers.parts"
local neap = require "neap"

local merge, where = neap.check.merge, neap.where

local LEAST_IMBALANCE, MOST_IMBALANCE = 1e-6, 0.01 -- That is allowed, of the inlets' flux.

---@class neap.Chambers
---@field flow neap.Flow
---@field open neap.Field|false
---@field numbers neap.Field|false Of each cell's part, if obstacles divide the fluid.
---@field sealed { number: integer, region: table? }[]
---@field fed neap.FluidPart[] Those that have an inlet.
---@field main integer The number of the largest part, of those with an outlet if there are any.
local Chambers = {}
Chambers.__index = Chambers

---Gives a function that shifts a pressure in each chamber, so that its mean there is that of another, or else 0.
---@param p neap.Field
---@param like? neap.Field|neap.Parameter
---@return function
function Chambers:keeper(p, like)
  local fields = { p = p, like = like, open = self.open or nil, part = self.numbers or nil }
  fields.solid = self.flow.geometry.solid or nil
  local state = neap.state(p.grid, merge(fields, { number = 0, drift = 0, count = 1 }))
  local function is_inside(c)
    return neap.all(not self.open or neap.gt(neap.total(c.open), 0), not self.numbers or neap.eq(c.part, c.number))
  end
  local measure = state:sum("pressure_drift", function(c)
    local counts = neap.all(is_inside(c), neap.none(self.flow.geometry:is_solid(c)))
    return { p = where(counts, c.p - (like and c.like or 0), 0), count = where(counts, 1, 0) }
  end)
  local shift = state:kernel("pressure_level", function(c)
    return { p = c.p - where(is_inside(c), c.drift / neap.max(c.count, 1), 0) }
  end, { check_rounding = false })
  local passes = {}
  for _, chamber in ipairs(self.sealed) do
    table.insert(passes, measure:bind(state, merge({ into = { p = "drift", count = "count" } }, chamber)))
    table.insert(passes, shift:bind(state, chamber))
  end
  return function()
    for _, pass in ipairs(passes) do
      pass()
    end
  end
end

---@param c neap.Cell Of a state with the geometry's names, and `numbers` as `chamber_of_cell`.
---@return neap.Value
function Chambers:is_main(c)
  local is_wet = not self.open or neap.gt(neap.total(c.open_faces), 0)
  return neap.all(is_wet, not self.numbers or neap.eq(c.chamber_of_cell, self.main))
end

---Gives a function that stops the run if a chamber's inlets do not balance. Sampling a profile at n faces across may
---miss its flux by 1 / n^2.
---@return function
function Chambers:inlets_check()
  local flow, inflows, most = self.flow, {}, {}
  local _, state = flow:extend { chamber_of_cell = self.numbers or nil, chamber_number = 0 }
  for _, side in ipairs(self.fed[1] and flow.sides or {}) do
    local function fluxes(c)
      local face, is_inside = side:face(c), not self.numbers or neap.eq(c.chamber_of_cell, c.chamber_number)
      local inward = -side.outward * flow.geometry:opening(face, side.axis) * side.velocity(face)[side.axis]
      local flux = inward / c.spacing[side.axis]
      return where(is_inside, neap.vec(flux, neap.abs(flux), flux ^ 2), 0)
    end
    inflows[#inflows + 1] = side.kind == "inlet" and state:sum("inflow", fluxes, { region = side.layer }) or nil
  end
  return function()
    for n, part in ipairs(self.fed) do
      local net, slack = 0, 0
      for _, inflow in ipairs(inflows) do
        local sums = inflow(state, { chamber_number = part.number })
        local faces = sums[3] > 0 and sums[2] ^ 2 / sums[3] or 1 -- Those that carry the flux.
        local share = neap.clamp(faces ^ (-2 / (flow.grid.dim - 1)), LEAST_IMBALANCE, MOST_IMBALANCE)
        net, slack = net + sums[1], slack + share * sums[2]
      end
      most[n] = math.max(most[n] or 0, slack)
      if math.abs(net) > most[n] then
        local way = net > 0 and "inflow into" or "outflow from"
        local message = "at t = %.4g there is a net %s a sealed box, of %.3g in volume a unit of time%s"
        neap.fail(message, flow.state.t, way, math.abs(net) * flow.grid.cell_volume, self:remedy(part))
      end
    end
  end
end

---@param part neap.FluidPart
---@return string
function Chambers:remedy(part)
  if not self.numbers then return "; balance the inlets, or add neap.outlet()" end
  local grid, spans = self.flow.grid, {}
  for axis, dx in ipairs(grid.spacing) do
    local name, origin = neap.axis_names[axis], grid.origin[axis]
    local first, last = table.unpack(part.region[name])
    spans[axis] = ("%s = %.9g to %.9g"):format(name, origin + first * dx, origin + (last + 1) * dx)
  end
  local place = ", as obstacles seal off a chamber at " .. table.concat(spans, ", ")
  return place .. "; leave it a way from the inlet to the outlet, or make it solid"
end

---@param flow neap.Flow
---@param open? neap.Field|false The open faces, if there are obstacles.
---@return neap.Chambers
function Chambers.find(flow, open)
  local self = { flow = flow, open = open or false, numbers = false, sealed = {}, fed = {}, main = 0 }
  local parts, largest = { { number = 0, cells = 1 } }, 0
  if open then
    parts, self.numbers = find_parts(open)
  end
  for _, part in ipairs(parts) do
    local has = {}
    for _, side in ipairs(flow.sides) do
      has[side.kind] = has[side.kind] or not open or part.sides[side.name]
    end
    if not has.outlet then table.insert(self.sealed, { number = part.number, region = part.region }) end
    if has.inlet and not has.outlet then table.insert(self.fed, part) end
    local size = part.cells + (has.outlet and flow.grid.cell_count or 0)
    if size > largest then self.main, largest = part.number, size end
  end
  return setmetatable(self, Chambers)
end

---The same for a method that also opens faces of solid cells. Those add cells to the parts, and join none.
---@param open? neap.Field
---@return neap.Chambers
function Chambers:through(open)
  if not open or open == self.open then return self end
  if self.numbers then return Chambers.find(self.flow, open) end
  return setmetatable(merge({}, self, { open = open, sealed = { self.sealed[1] and { number = 0 } } }), Chambers)
end

return Chambers
