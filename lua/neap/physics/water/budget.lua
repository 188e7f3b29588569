-- Counts the water that a run starts with, gains and loses.
local neap = require "neap"

-- Each is `volume_NAME` in the results.
local GAINS, LOSSES = { "rain", "inflow", "sources", "added" }, { "outflow", "infiltration", "sinks", "removed" }

---@class neap.Budget
---@field water neap.Water
---@field volume fun(): number
---@field soaked? fun(): number
---@field spills (fun(): { gained: number, lost: number })[]
local Budget = {}
Budget.__index = Budget

---The cells that touch an opening, in regions that do not overlap.
---@param water neap.Water
---@return table[]
local function edge_regions(water)
  if water.has_open_outline then return { {} } end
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
---@return neap.Budget
function Budget.new(water)
  local kind, area = water.kind, water.grid.cell_volume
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
  if water.infiltration then self.soaked = kind:sum("soaked", function(c) return c.soaked end):bind(water.work) end
  return self
end

---@return table
function Budget:totals()
  local vars = self.water.state.vars
  vars.budget = vars.budget or { start = self.volume(), rain = { 0, 0 }, inflow = { 0, 0 }, outflow = { 0, 0 } }
  return vars.budget
end

---Adds to a total, and keeps what rounding would lose (Kahan).
---@param name string
---@param volume number
function Budget:add(name, volume)
  local totals = self:totals()
  local total = totals[name] or { 0, 0 }
  local corrected = volume + total[2]
  local sum = total[1] + corrected
  totals[name], total[1], total[2] = total, sum, corrected - (sum - total[1])
end

---@param gain string
---@param loss string
---@param volume number
function Budget:add_signed(gain, loss, volume)
  self:add(gain, math.max(volume, 0))
  self:add(loss, math.max(-volume, 0))
end

---Counts what the step's kernel has let out and in.
---@param dt number
function Budget:after_flow(dt)
  local rates = { inflow = 0, outflow = 0 }
  local area = self.water.grid.cell_volume
  for _, spill in ipairs(self.spills) do
    neap.prefetch(spill)
  end
  if self.soaked then neap.prefetch(self.soaked) end
  for _, spill in ipairs(self.spills) do
    local found = spill()
    self:add("inflow", area * found.gained)
    self:add("outflow", area * found.lost)
    rates.inflow, rates.outflow = rates.inflow + area * found.gained / dt, rates.outflow + area * found.lost / dt
  end
  self:totals().rates = rates
  if self.soaked then self:add("infiltration", area * self.soaked()) end
end

---What crossed the open edges in the last step, in unit time.
---@return { inflow?: number, outflow?: number }
function Budget:rates()
  local totals = self.water.state.vars.budget
  return self.water.is_open and (totals and totals.rates or { inflow = 0, outflow = 0 }) or {}
end

---Calls a script's function, and counts what it does to the water.
---@param fn function
function Budget:account_for(fn, ...)
  self:totals()
  local h, before = self.water.state.h, self.volume()
  local edits = h.edits
  fn(...)
  if h.edits ~= edits then self:add_signed("added", "removed", self.volume() - before) end
end

---@return table<string, number>
function Budget:results()
  local totals = self:totals()
  local results = { volume = self.volume(), volume_start = totals.start }
  local function report(names, sum)
    for _, name in ipairs(names) do
      results["volume_" .. name] = totals[name] and totals[name][1]
      sum = sum + (results["volume_" .. name] or 0)
    end
    return sum
  end
  local received, accounted = report(GAINS, totals.start), report(LOSSES, results.volume)
  results.budget_error = received > 0 and (accounted - received) / received or 0
  return results
end

return Budget
