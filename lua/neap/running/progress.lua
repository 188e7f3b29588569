-- A progress bar on standard error, only where that is a terminal. A host is told the line, and shows it as it likes.
local native = require "neap.native"

---@class neap.Progress
---@field name string
---@field visible boolean
---@field started number
---@field drawn? number When it was last drawn.
local Progress = {}
Progress.__index = Progress

local WIDTH, SECONDS_BETWEEN = 24, 0.1

---@param name string
---@param quiet? boolean
---@return neap.Progress
function Progress.new(name, quiet)
  local visible = native.tell ~= nil or not quiet and native.stderr_is_terminal()
  return setmetatable({ name = name:sub(1, 16), visible = visible, started = native.seconds() }, Progress)
end

---@param fraction number?
---@param step integer
---@param t number
function Progress:show(fraction, step, t)
  local now = native.seconds()
  if not self.visible or self.drawn and now - self.drawn < SECONDS_BETWEEN then return end
  self.drawn = now
  local bar, left = "", ""
  if fraction then
    local filled = math.floor(fraction * WIDTH)
    bar = (" [%s%s] %3.0f%%"):format(("#"):rep(filled), ("-"):rep(WIDTH - filled), 100 * fraction)
    if fraction > 0 then left = ("  %.0f s left"):format((now - self.started) * (1 - fraction) / fraction) end
  end
  local line = ("%s%s  step %d  t = %.4g%s"):format(self.name, bar, step, t, left):sub(1, 79)
  if native.tell then return native.tell("progress", line) end
  io.stderr:write("\r\27[K", line)
end

function Progress:__close()
  if self.drawn and not native.tell then io.stderr:write "\r\27[K" end
end

return Progress
