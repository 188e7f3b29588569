-- Shows a running model in a window, and passes it the mouse.
local Clock = require "neap.running.clock"
local Painter = require "neap.running.output.painter"
local Pictures = require "neap.running.output.pictures"
local errors = require "neap.errors"
local functions = require "neap.language.functions"
local native = require "neap.native"

---@class neap.Viewer
---@field run neap.Context
---@field model neap.Model
---@field clock neap.Clock
---@field pictures neap.Pictures
---@field shown integer The picture.
---@field painter neap.Painter|false
---@field range number[] The values that the painter was made for.
---@field is_paused boolean
---@field owed integer Single steps that were asked for.
---@field pace number The most steps in a frame.
---@field mouse { at?: neap.Value, last?: neap.Value, is_pressed?: boolean, was_clicked?: boolean }
---@field rates { text: string, since: number, steps: integer, frames: integer }
---@field is_over? boolean
local Viewer = {}
Viewer.__index = Viewer

local PIXELS, FOOTER, FRAME, SECONDS_TO_THE_END = 600, 44, 1 / 60, 6
local HELP = "space: pause    n: step    f: field    + -: pace    %sq: quit"

---@type table<string, fun(self: neap.Viewer)>
local KEYS = {
  Space = function(self) self.is_paused = not self.is_paused end,
  N = function(self)
    self.is_paused, self.owed = true, self.owed + 1
  end,
  F = function(self)
    self.shown, self.painter = self.shown % #self.pictures.list + 1, false
  end,
  Up = function(self) self:move_slice(1) end,
  Down = function(self) self:move_slice(-1) end,
  ["+"] = function(self) self.pace = 2 * self.pace end,
  ["-"] = function(self) self.pace = math.max(1, math.min(self.pace, 1 << 12) // 2) end,
  Q = function(self) self.is_over = true end,
}
KEYS["="], KEYS.Escape, KEYS.Right, KEYS.Tab = KEYS["+"], KEYS.Q, KEYS.N, KEYS.F

---@param by integer
function Viewer:move_slice(by)
  self.pictures.plane, self.painter =
    functions.clamp(self.pictures.plane + by, 0, (self.model.state.grid.cells[3] or 1) - 1), false
end

---@param window neap.native.Window
function Viewer:read_events(window)
  for event, first, y, is_pressed in window.poll, window do
    if event == "mouse" then
      local grid, mouse = self.model.state.grid, self.mouse
      local at = Painter.position(grid, PIXELS, first, y)
      at[3] = grid.cells[3] and grid.origin[3] + (self.pictures.plane + 0.5) * grid.spacing[3]
      mouse.at = (is_pressed or mouse.is_pressed) and functions.vec(at) or mouse.at
      mouse.last = is_pressed and not mouse.is_pressed and mouse.at or mouse.last
      mouse.is_pressed, mouse.was_clicked = is_pressed, mouse.was_clicked or is_pressed
    else
      (event == "quit" and KEYS.Q or KEYS[first] or type)(self)
    end
  end
end

function Viewer:pass_mouse()
  local mouse = self.mouse
  if self.model.on_drag and (mouse.is_pressed or mouse.was_clicked) then
    self.model.on_drag(self.model.state, { position = mouse.at, motion = mouse.at - mouse.last })
  end
  mouse.last, mouse.was_clicked = mouse.at, false
end

---Takes this frame's steps, or as many as fit in it.
---@param deadline number
function Viewer:advance(deadline)
  local run, count = self.run, self.is_paused and self.owed or self.pace
  self.owed = 0
  for taken = 1, count do
    self.is_over = self.is_over or (run.settings.steps or run.settings.time) and self.clock:is_done()
    if self.is_over then return end
    self.clock:advance()
    self.clock:choose()
    if taken & (taken - 1) == 0 or taken % 16 == 0 then run.runtime:flush() end
    if native.seconds() > deadline and not self.is_paused then return end
  end
end

---@return string
function Viewer:status()
  local rates, now = self.rates, native.seconds()
  rates.frames = rates.frames + 1
  if now - rates.since >= 0.5 then
    local seconds = now - rates.since
    rates.text = ("%.0f steps/s, %.0f frames/s"):format((self.run.step - rates.steps) / seconds, rates.frames / seconds)
    rates.since, rates.steps, rates.frames = now, self.run.step, 0
  end
  return ("step %d    %s"):format(self.run.step, self.is_paused and "paused" or rates.text)
end

---The scale changes only when the values leave it or shrink to a part of it, so that it does not flicker.
---@param samples neap.Samples
function Viewer:fit_scale(samples)
  local low, high, span = self.range[1], self.range[2], samples.high - samples.low
  if self.painter and samples.low >= low and samples.high <= high and 2.5 * span >= high - low then return end
  self.range = { samples.low - (samples.low < 0 and 0.1 * span or 0), samples.high + 0.1 * span }
  local layers = self.pictures:layers(self.pictures.list[self.shown], PIXELS)
  self.painter = Painter.new(self.model.state.grid, PIXELS, self.range, layers, FOOTER)
  self.painter:draw_footer(2, HELP:format(self.model.state.grid.dim == 3 and "up down: slice    " or ""))
end

---@param window neap.native.Window
function Viewer:draw(window)
  local pictures = self.pictures
  local samples, status = pictures:take(pictures.list[self.shown], PIXELS), self:status()
  self:fit_scale(samples)
  local painter = self.painter --[[@as neap.Painter]]
  painter:draw(samples)
  painter:draw_footer(1, status .. (self.model.on_drag and "    drag to stir" or ""))
  window:show(painter.canvas, ("%s: %s, %s"):format(self.run.name, samples.title, status:gsub("  +", ", ")))
end

---Runs until the window closes, or until --steps or --until say so. The model's own stopping rule is ignored.
---@param run neap.Context
---@param model neap.Model
---@return integer frames
return function(run, model)
  if not native.window then
    errors.fail "this build has no SDL2, which a window needs; `neap run` writes pictures and a GIF"
  end
  local _ <close> = run:enter()
  local window <close> = native.window(Painter.size(model.state.grid, PIXELS, FOOTER))
  local self = setmetatable({
    run = run,
    model = model,
    clock = Clock.new(run, model),
    pictures = Pictures.new(model),
    shown = 1,
    painter = false,
    range = {},
    is_paused = false,
    owed = 0,
    mouse = {},
    rates = { text = "", since = native.seconds(), steps = 0, frames = 0 },
  }, Viewer)
  if not self.pictures.list[1] then errors.refuse "the model has no picture to show" end
  self.clock:choose()
  self.pace =
    math.max(1, math.floor((self.clock:expected_steps() or math.maxinteger) * FRAME / SECONDS_TO_THE_END + 0.5))
  if not (run.settings.steps or run.settings.time) then self.clock.stop = {} end

  local frames, due = 0, native.seconds()
  while not self.is_over do
    self:draw(window)
    frames, due = frames + 1, math.max(due + FRAME, native.seconds() - FRAME)
    self:read_events(window)
    self:pass_mouse()
    self:advance(math.max(due, native.seconds() + FRAME / 2))
    run.runtime:flush()
    window:wait(due - native.seconds())
  end
  return frames
end
