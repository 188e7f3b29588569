-- How a run is carried out, as against the model's own options.
local check = require "neap.check"
local errors = require "neap.errors"

local settings = {}

---@class neap.Settings
---@field backend string
---@field precision string
---@field device? integer
---@field threads? integer
---@field stress? boolean Splits every pass, and fills new slabs with NaN. For tests.
---@field steps? integer
---@field time? number
---@field init? string
---@field start? table<string, any>
---@field every? integer
---@field every_time? number
---@field out? string|true True for a new folder under runs/.
---@field force? boolean
---@field checkpoint_every? integer
---@field checkpoint_seconds? number
---@field readings? any[] What the script read of the time in the attempt that is resumed.
---@field logs? table<string, integer> By path, the lengths of the files that that attempt was writing.
---@field resume? boolean
---@field quiet? boolean
---@field wrt? string[] What a gradient is taken by. This and the rest are not a user's to give.
---@field new_tape? fun(runtime: neap.native.Runtime): neap.Tape
---@field keeps_starts? boolean The tape keeps the start values of those.
---@field keeps_reference? boolean Though `start` is given, as in the runs of a Taylor test.
---@field held? table<string, any[]> By kind, the values that the recorded run has held.
---@field finish? fun(result: neap.Result, recorder?: neap.Recorder) Comes before the final files are written.

local INHERITED = { "backend", "precision", "device", "threads", "stress" }
local KEYS = check.words [[
  steps time init start every every_time out force checkpoint_every checkpoint_seconds resume quiet
  backend precision device threads stress
]]
local WHOLE = {
  device = { 0, 1000 },
  threads = { 1, 1024 },
  steps = { 0, math.maxinteger },
  every = { 1, math.maxinteger },
  checkpoint_every = { 1, math.maxinteger },
}

---@param given table
---@param outer? neap.Settings Those of the run whose script starts this one.
---@return neap.Settings
function settings.resolve(given, outer)
  check.keys(given, KEYS, "a run's settings")
  local self = { backend = "cpu", precision = "f64" } ---@type table
  for _, key in ipairs(outer and INHERITED or {}) do
    self[key] = (outer or {})[key]
  end
  if given.backend and given.backend ~= self.backend then self.device = nil end
  check.merge(self, given)

  if self.backend ~= "twin" then check.choice(self.backend, { "cpu", "vulkan" }, "back end") end
  check.choice(self.precision, { "f64", "f32", "f16" }, "precision")
  for key, range in pairs(WHOLE) do
    local value = check.integer(self[key])
    local wanted = ("a whole number from %d%s"):format(
      range[1],
      range[2] < math.maxinteger and " to " .. range[2] or ""
    )
    check.that(self[key] == nil or value and value >= range[1] and value <= range[2], key, wanted, self[key])
    rawset(self, key, value)
  end
  check.that(
    self.time == nil or check.is_finite(self.time) and self.time >= 0,
    "the end time",
    "a number from 0",
    self.time
  )
  if self.every_time ~= nil then check.positive(self.every_time, "the time between frames") end
  if self.steps and self.time then errors.refuse "give either a number of steps or an end time, not both" end
  if self.every and self.every_time then errors.refuse "give either steps or a time between frames, not both" end
  if self.resume and type(self.out) ~= "string" then errors.refuse "to resume, name the run's folder with --out" end
  if self.checkpoint_seconds then check.positive(self.checkpoint_seconds, "the seconds between checkpoints") end
  if (self.checkpoint_every or self.checkpoint_seconds) and not self.out then
    errors.refuse "checkpoints need a folder; give `out`"
  end
  if self.device and self.backend == "cpu" then errors.refuse "a device is for Vulkan; add --backend vulkan" end
  return self
end

return settings
