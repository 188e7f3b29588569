-- What a script reads of the time while it is built. A resumed run gets the same readings, so that it builds the same
-- model from a start time or a seed. Every rank gets the first one's, so that all do the same.
local context = require "neap.language.context"
local native = require "neap.native"
local ranks = require "neap.running.ranks"

local readings = {}

local randomseed = math.randomseed

---@param read function
---@return any
local function repeatable(read)
  local run = context.active()
  read = ranks.on_first(read)
  if not run or run.is_built then return read() end
  local n = #run.readings + 1
  run.readings[n] = (run.settings.readings or {})[n] or read()
  return run.readings[n]
end

function readings.install()
  local time, clock, date = os.time, os.clock, os.date
  rawset(os, "time", function(given) return given and time(given) or repeatable(time) end)
  rawset(os, "clock", function() return repeatable(clock) end)
  rawset(os, "date", function(format, at) return date(format, at or repeatable(time)) end)
  rawset(math, "randomseed", function(...)
    return randomseed(table.unpack(... and { ... } or repeatable(function() return { randomseed() } end)))
  end)
end

---The state of Lua's random numbers, after setting it if one is given.
---@param state? string
---@return string
function readings.random_state(state) return native.random_state(randomseed, state) end

return readings
