-- Counts the water that a run starts with, gains and loses.
local neap = require "neap"

---@class neap.Budget
---@field water neap.Water
---@field volume fun(): number
---@field rain? fun(): number Its volume in unit time.
---@field spills (fun(): { gained: number, lost: number })[]
local Budget = {}
Budget.__index = Budget

---The cells that touch an opening, in regions that do not overlap.
---@param water neap.Water
---@return table[]
local function edge_regions(water)
  local left, regions = { x = { 0, water.grid.cells[1] - 1 }, y = { 0, water.grid.cells[2] - 1 } }, {}
  for _, side in ipairs(water.openings) do
    if left.x[1] > left.x[2] or left.y[1] > left.y[2] then break end
    local name, which = neap.axis_names[side.axis], side.outward < 0 and 1 or 2
    local region = {} ---@type table
    region.x, region.y = { table.unpack(left.x) }, { table.unpack(left.y) }
    region[name], left[name][which] = left[name][which], left[name][which] - side.outward
    table.insert(regions, region)
  end
  return regions
end

---@param water neap.Water
---@param is_rain_steady boolean
---@return neap.Budget
function Budget.new(water, is_rain_steady)
  local kind, state, area = water.kind, water.state, water.grid.cell_volume
  local depths = kind:sum("volume", function(c)
    if water.carries_rounding then return { c.h, c.h_rounding } end
    return { c.h }
  end)
  local self = setmetatable(
    { water = water, spills = {}, volume = function() return area * neap.total(depths(water.work)) end },
    Budget
  )
  local spill = kind:sum(
    "spill",
    function(c) return { gained = neap.max(-c.spilt, 0), lost = neap.max(c.spilt, 0) } end
  )
  for n, region in ipairs(edge_regions(water)) do
    self.spills[n] = spill:bind(water.work, { region = region })
  end
  if water.rain then
    local falling, known = kind:sum("rain", water.rain):bind(state), nil
    function self.rain()
      known = is_rain_steady and known or area * falling()
      return known
    end
  end
  return self
end

---Adds to a total, and keeps what rounding would lose (Kahan).
---@param total number[]
---@param amount number
local function add(total, amount)
  local corrected = amount + total[2]
  local sum = total[1] + corrected
  total[1], total[2] = sum, corrected - (sum - total[1])
end

---@return table
function Budget:totals()
  local vars = self.water.state.vars
  vars.budget = vars.budget or { start = self.volume(), rain = { 0, 0 }, inflow = { 0, 0 }, outflow = { 0, 0 } }
  return vars.budget
end

---@param dt number
function Budget:before_step(dt)
  local totals = self:totals()
  if self.rain then add(totals.rain, dt * self.rain()) end
end

function Budget:after_step()
  local totals, area = self:totals(), self.water.grid.cell_volume
  for _, spill in ipairs(self.spills) do
    local found = spill()
    add(totals.inflow, area * found.gained)
    add(totals.outflow, area * found.lost)
  end
end

---@return table<string, number>
function Budget:results()
  local totals, volume = self:totals(), self.volume()
  local received = totals.start + totals.rain[1] + totals.inflow[1]
  return {
    volume = volume,
    volume_start = totals.start,
    volume_rain = totals.rain[1],
    volume_inflow = totals.inflow[1],
    volume_outflow = totals.outflow[1],
    budget_error = received > 0 and (volume + totals.outflow[1] - received) / received or 0,
  }
end

return Budget
