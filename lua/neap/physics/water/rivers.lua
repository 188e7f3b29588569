-- Rivers at the sides: inflows in m^3/s, and outlets at normal depth. Both follow Manning's law,
--   q = K sqrt(S), with the conveyance K = h^(5/3) / n.
local inputs = require "neap.physics.water.inputs"
local neap = require "neap"

local check, gt, where = neap.check, neap.gt, neap.where
local rivers = {}

local HILLSIDE_FALL, HILLSIDE_SLOPE = 0.5, 0.01 -- Ground that falls by more than both is no place for a river.
local REACH = 10 -- The cells over which an outlet's slope is measured.

---@class neap.Inflow
---@field water neap.Water
---@field side neap.WaterSide
---@field flow neap.WaterInput
---@field label string
---@field span number[] Its ends, in cells from the side's start.
---@field names table<"bottom"|"depth"|"scale", string> Its parameters.
---@field beds { z: number, width: number }[] Of its cells, from the lowest. Widths are in cells.
---@field area fun(): number Of the water in it now.
---@field total fun(): number Its conveyance.
local Inflow = {}
Inflow.__index = Inflow

---@param water neap.Water
---@param c neap.Cell
---@param h neap.Value
---@return neap.Value
local function conveyance(water, c, h)
  local n = water.manning and neap.max(water.manning(c), 1e-4) or 1 -- With no friction, every cell's is alike.
  return neap.max(h, 0) ^ (5 / 3) / n
end

---@param index neap.Value
---@return neap.Value share Of a cell's width that lies in the stretch.
function Inflow:cover(index) return neap.max(neap.min(index + 1, self.span[2]) - neap.max(index, self.span[1]), 0) end

---@param c neap.Cell
---@return neap.Value K Of a cell's part of the stretch, when all of it is filled to one level.
function Inflow:conveyance(c)
  local water, h = self.water, c[self.names.depth]
  if water.has_bed then h = h - (c.bed - c[self.names.bottom]) end
  local share = self:cover(c.index[3 - self.side.axis])
  return where(water.has_mask and gt(c.outside, 0), 0, share * conveyance(water, c, h))
end

---@param water neap.Water
---@param side neap.WaterSide
---@param inward integer
---@return (number|false)[] beds Along a side, or so many cells in from it. False where there is no data.
local function profile(water, side, inward)
  local layer = { [neap.axis_names[side.axis]] = side.outward < 0 and inward or -1 - inward }
  local beds = water.has_bed and water.work.bed:values(layer)
  local outside, found = water.has_mask and water.work.outside:values(layer), {}
  for n = 1, water.grid.cells[3 - side.axis] do
    found[n] = not (outside and outside[n] > 0) and (beds and beds[n] or 0)
  end
  return found
end

---Refuses a dry stretch that the ground falls away from along the side, as it has missed its channel.
---@param beds (number|false)[]
---@param lowest integer
function Inflow:check_channel(beds, lowest)
  local grid, along = self.water.grid, 3 - self.side.axis
  for toward = -1, 1, 2 do
    local foot = lowest
    while beds[foot + toward] and beds[foot + toward] < beds[foot] do
      foot = foot + toward
    end
    local fall = beds[lowest] - beds[foot]
    if fall > math.max(HILLSIDE_FALL, HILLSIDE_SLOPE * math.abs(foot - lowest) * grid.spacing[along]) then
      local origin, spacing = grid:on_map(along)
      neap.refuse(
        "%s is on dry high ground, %.3g m above the channel at %s = %.9g; move `from` and `to` to span that",
        self.label,
        fall,
        neap.axis_names[along],
        origin + (foot - 0.5) * spacing
      )
    end
  end
end

function Inflow:begin()
  local work, beds, lowest = self.water.work, profile(self.water, self.side, 0), nil
  for n, bed in ipairs(beds) do
    if bed and self:cover(n - 1) > 0 then
      table.insert(self.beds, { z = bed, width = self:cover(n - 1) })
      if not lowest or bed < beds[lowest] then lowest = n end
    end
  end
  if not lowest then return neap.refuse("%s is outside the domain: the terrain has no data there", self.label) end
  table.sort(self.beds, function(a, b) return a.z < b.z or a.z == b.z and a.width < b.width end)
  work[self.names.bottom] = beds[lowest]
  local function bound(name, fn) return work:sum(name, fn):bind(work, { region = self.side.layer }) end
  self.area = bound("wetted", function(c) return self:cover(c.index[3 - self.side.axis]) * c.h end)
  self.total = bound("conveyance", function(c) return self:conveyance(c) end)
  if self.area() == 0 then self:check_channel(beds, lowest) end
end

---Fills the section to the level that holds its present water, or to that of critical flow, and shares out the flow.
---@param t number
---@param dt number
function Inflow:update(t, dt)
  local work, beds = self.water.work, self.beds
  local flow = self.flow:over(t, dt) / work.grid.spacing[3 - self.side.axis]
  self.flow:check_least(flow * work.grid.spacing[3 - self.side.axis])
  local area, width, ground, depth = self.area(), 0, 0, 0
  for n, bed in ipairs(beds) do
    width, ground = width + bed.width, ground + bed.width * (bed.z - beds[1].z)
    depth = (math.max(area, (flow ^ 2 * width / work.g) ^ (1 / 3)) + ground) / width
    if beds[n + 1] and depth <= beds[n + 1].z - beds[1].z then break end
  end
  work[self.names.depth] = math.max(depth, work.dry_depth)
  work[self.names.scale] = flow / self.total()
end

---@param water neap.Water
---@param side neap.WaterSide
---@param n integer
---@param own table
---@return neap.Inflow
local function new_inflow(water, side, n, own)
  local given, grid, along = side.given[n], water.grid, 3 - side.axis
  local label = side.given[2] and ("inflow %d on the %s"):format(n, side.name) or "the inflow on the " .. side.name
  local first, spacing = grid:on_map(along)
  local last = first + grid.cells[along] * spacing
  local span = { given.from or first, given.to or last }
  for e, key in ipairs { "from", "to" } do
    check.that(check.is_finite(span[e]), key, "a coordinate along the side", span[e])
    local cells = (span[e] - first) / spacing
    if cells < -1e-6 or cells > grid.cells[along] + 1e-6 then
      local message = "%s is outside the domain: `%s` is %.9g, and %s runs from %.9g to %.9g"
      neap.refuse(message, label, key, span[e], neap.axis_names[along], first, last)
    end
    span[e] = math.abs(cells - (cells + 0.5) // 1) < 1e-6 and (cells + 0.5) // 1 or cells
  end
  if span[1] == span[2] then neap.refuse("%s has no width: `from` and `to` are the same", label) end
  table.sort(span)
  local names = {}
  for _, name in ipairs { "bottom", "depth", "scale" } do
    names[name] = ("inflow_%s_%d_%s"):format(side.name, n, name)
    own[names[name]] = 0
  end
  local inflow = { water = water, side = side, label = label, span = span, names = names, beds = {} }
  inflow.flow = inputs.flow(water, given.value, label)
  return setmetatable(inflow, Inflow)
end

---@param water neap.Water
---@param side neap.WaterSide
---@param own table
---@return neap.Inflow[]
local function attach_inflows(water, side, own)
  local inflows = {}
  for n in ipairs(side.given) do
    inflows[n] = new_inflow(water, side, n, own)
  end
  local function summed(c, factor)
    local sum = 0
    for n, inflow in ipairs(inflows) do
      sum = sum + c[inflow.names.scale] * inflow:conveyance(c) * factor(side.given[n])
    end
    return sum
  end
  function side.value(c)
    return summed(c, function() return 1 end)
  end
  function side.tracer(c)
    local load, q = summed(c, function(given) return given.tracer and given.tracer(c) or 0 end), side.value(c)
    return where(gt(q, 0), load / q, 0)
  end
  return inflows
end

---The fall of the lowest ground over the last few cells.
---@param water neap.Water
---@param side neap.WaterSide
---@return number
local function measured_slope(water, side)
  local function lowest(inward)
    local least = math.huge
    for _, bed in ipairs(profile(water, side, inward)) do
      least = math.min(least, bed or least)
    end
    return least
  end
  local reach = math.min(REACH, water.grid.cells[side.axis] - 1)
  local slope = (lowest(reach) - lowest(0)) / (reach * water.grid.spacing[side.axis])
  if check.is_finite(slope) and slope > 0 then return slope end
  local remedy = "if water does leave there, give neap.normal_depth a slope"
  return neap.refuse("the bed does not fall toward the %s side; %s", side.name, remedy)
end

---@param water neap.Water
---@param side neap.WaterSide
---@param own table
---@return table
local function attach_outlet(water, side, own)
  if not water.manning then neap.refuse("the %s side is at normal depth, which needs `manning`", side.name) end
  local name, slope = ("outlet_%s_slope"):format(side.name), side.given[1].value
  own[name] = 0
  function side.value(c) return conveyance(water, c, c.h) * neap.sqrt(c[name]) end
  return { begin = function() water.work[name] = slope or measured_slope(water, side) end }
end

---Gives each river's side its discharge in m^2/s.
---@param water neap.Water
---@param own table The values of the state that the water is about to make.
---@return { begin: function, update?: function }[]
function rivers.attach(water, own)
  local list = {}
  for _, side in ipairs(water.openings) do
    for _, inflow in ipairs(side.kind == "inflow" and attach_inflows(water, side, own) or {}) do
      table.insert(list, inflow)
    end
    if side.kind == "normal_depth" then table.insert(list, attach_outlet(water, side, own)) end
  end
  return list
end

return rivers
