-- A progress bar on standard error, only where that is a terminal.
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
  return setmetatable(
    { name = name:sub(1, 16), visible = not quiet and native.stderr_is_terminal(), started = native.seconds() },
    Progress
  )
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
  io.stderr:write("\r\27[K", ("%s%s  step %d  t = %.4g%s"):format(self.name, bar, step, t, left):sub(1, 79))
end

function Progress:__close()
  if self.drawn then io.stderr:write "\r\27[K" end
end

return Progress
