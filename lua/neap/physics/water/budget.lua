-- Counts the water that a run starts with, gains and loses.
local edges = require "neap.physics.water.edges"
local neap = require "neap"
local stencil = require "neap.physics.water.stencil"

-- Each is `volume_NAME` in the results.
local GAINS, LOSSES = { "rain", "inflow", "sources", "added" }, { "outflow", "infiltration", "sinks", "removed" }

---@class neap.Budget
---@field water neap.Water
---@field volume fun(): number
---@field soaked? fun(): number
---@field rim? neap.State The cells that touch an opening.
---@field spill? fun(): { inflow: number, outflow: number }
local Budget = {}
Budget.__index = Budget

---@param water neap.Water
---@return neap.Budget
function Budget.new(water)
  local kind, area = water.kind, water.grid.cell_volume
  local depths = kind:sum("volume", function(c)
    if water.carries_rounding then return { c.h, c.h_rounding } end
    return { c.h }
  end)
  local function volume() return area * neap.total(depths(water.work)) end
  local self = setmetatable({ water = water, volume = volume }, Budget)
  if water.is_open then
    self.rim = neap.cells(water.work, function(c) return edges.touches_opening(stencil.centre(water, c)) end)
    local function spill(c) return { inflow = neap.max(-c.spilt, 0), outflow = neap.max(c.spilt, 0) } end
    self.spill = self.rim:sum("spill", spill):bind(self.rim)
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
  local rates, area = {}, self.water.grid.cell_volume
  if self.soaked then neap.prefetch(self.soaked) end
  for name, depth in pairs(self.spill and self.spill() or {}) do
    self:add(name, area * depth)
    rates[name] = area * depth / dt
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
