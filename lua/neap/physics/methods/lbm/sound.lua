-- Measures the error that sound makes. An incompressible fluid carries the same flux through every plane at once, but
-- the lattice stores some in its density. That matters where the drive changes in about the time that sound takes to
-- cross the domain.
local neap = require "neap"

---@class neap.SoundSurvey
---@field t number
---@field planes number[][] The sums of p over them, along each axis.
---@field flux number[] The greatest so far along each axis, as a sum of speeds over a plane.
---@field error number Since the survey before.
---@field recent number The largest error of about the last crossing.
---@field crossings number Since the survey before.

---@class neap.Sound
---@field lbm neap.Lbm
---@field on_planes function[] For each axis; none if the drive cannot change.
---@field last? neap.SoundSurvey
---@field window table The present span of some crossings.
---@field errors number[] Of the latest windows, for as long as the drive has been changing.
---@field was_driven? boolean In the window before.
local Sound = neap.class "measure of sound"

local MOST_ERROR, MOST_MENDED, AIM = 0.012, 0.05, 0.005
local MOST_AT_END = 0.025 -- Where no shorter step can mend it.
local LEAST_SWING = 0.02 -- Of a drive that counts as changing.
local FORGETTING = 2 -- Of an error, in each crossing.
local CROSSINGS, WINDOWS, FADING = 4, 3, 0.6 -- After a sudden change, the ringing fades within so many windows.

---@return table
local function new_window() return { error = 0, high = {}, low = {}, crossings = 0 } end

---@param lbm neap.Lbm
---@return neap.Sound
function Sound.new(lbm)
  local flow, reads = lbm.flow, lbm.drive.reads
  local self = { lbm = lbm, on_planes = {}, window = new_window(), errors = {} }
  for axis = 1, not flow.is_steady and (reads.time or reads.parameter) and flow.grid.dim or 0 do
    local others = { table.unpack(neap.axis_names, 1, flow.grid.dim) }
    table.remove(others, axis)
    self.on_planes[axis] = flow.kind:sum("planes", function(c)
      return neap.where(flow.is_solid(c), 0, neap.vec(c.p, neap.norm(c.u), 1))
    end, { along = others })
  end
  return setmetatable(self, Sound)
end

---The flux that has gone into the density since the last survey, as a share of the greatest.
---@param speed number The flow's scale, which serves where the fluid ought to be at rest.
---@return neap.SoundSurvey
function Sound:measure(speed)
  local flow, last = self.lbm.flow, self.last
  local now = { t = self.lbm.state.t, planes = {}, flux = {}, error = 0 }
  for axis, on_planes in ipairs(self.on_planes) do
    local p, speeds, cells = table.unpack(on_planes(flow))
    local stored, least, most, flux = 0, 0, 0, last and last.flux[axis] or 0
    for n = 1, #p do
      stored = stored + (last and p[n] - last.planes[axis][n] or 0)
      least, most = math.min(least, stored), math.max(most, stored)
      flux = math.max(flux, speeds[n], speed * cells[n] / 10)
    end
    now.planes[axis], now.flux[axis] = p, flux
    if last and now.t > last.t then
      local lost = (most - least) / self.lbm.state.pressure_unit * flow.grid.dx / (now.t - last.t)
      now.error = math.max(now.error, lost / flux)
    end
  end
  now.crossings = (last and now.t - last.t or 0) / (self.lbm:crossing() * self.lbm.dt)
  now.recent = math.max(now.error, (last and last.recent or 0) * math.exp(-FORGETTING * now.crossings))
  return now
end

---@param extremes neap.Value[] Of each part of the drive.
function Sound:note_drive(extremes)
  local window = self.window
  for n, values in ipairs(extremes) do
    window.high[n] = neap.max(window.high[n] or values, values)
    window.low[n] = neap.min(window.low[n] or values, values)
    local size = neap.max(neap.abs(window.high[n]))
    window.is_driven = window.is_driven or neap.max(window.high[n] - window.low[n]) > LEAST_SWING * size
  end
end

---@param share number
function Sound:fail(share)
  local lbm = self.lbm
  neap.fail(
    "at t = %.4g sound spoils the answer: the flux, which should be the same all along the domain, differs by %.2g%% "
      .. "of its peak. The lattice's sound takes %.3g to cross the domain, which is too slow for what drives this "
      .. "flow. Use method=projection",
    lbm.state.t,
    100 * share,
    lbm:crossing() * lbm.dt
  )
end

---Ringing may fade, but not after the run has ended in it.
---@param speed number
---@return number? error
function Sound:judge_end(speed)
  if not self.on_planes[1] then return nil end
  local recent = self:measure(speed).recent
  if (self.window.is_driven or self.was_driven) and recent > MOST_AT_END then self:fail(recent) end
  return recent
end

---Stops the run if the error lasts, unless a somewhat shorter step will mend it.
---@param survey neap.FlowSurvey
---@return number? dt That step.
function Sound:watch(survey)
  if not self.on_planes[1] then return nil end
  self.last = self:measure(survey.scale)
  self:note_drive(survey.extremes)
  local window, lbm = self.window, self.lbm
  window.error, window.crossings = math.max(window.error, self.last.error), window.crossings + self.last.crossings
  if window.crossings < CROSSINGS then return nil end
  local errors = window.is_driven and window.error > MOST_ERROR and self.errors or {}
  self.window, self.was_driven, self.errors = new_window(), window.is_driven, errors
  self:note_drive(survey.extremes)
  table.insert(errors, window.error)
  if #errors <= WINDOWS or window.error < FADING * errors[#errors - WINDOWS + 1] then return nil end
  self.errors = {}
  if window.error > MOST_MENDED or lbm.lattice_speed then self:fail(window.error) end
  return lbm.dt * math.sqrt(AIM / window.error)
end

return Sound
