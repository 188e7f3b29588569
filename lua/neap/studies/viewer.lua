-- Shows a running model in a window, and passes it the mouse.
local Clock = require "neap.running.clock"
local Painter = require "neap.running.output.painter"
local Pictures = require "neap.running.output.pictures"
local errors = require "neap.errors"
local functions = require "neap.language.functions"
local native = require "neap.native"
local slices = require "neap.running.output.slices"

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
---@field mouse { at?: neap.Value, last?: neap.Value, is_pressed?: boolean, was_clicked?: boolean, x: any, y: any }
---@field taken { key?: string, samples: neap.Samples }
---@field rates { text: string, since: number, steps: integer, frames: integer }
---@field is_over? boolean
local Viewer = {}
Viewer.__index = Viewer

local PIXELS, FOOTER, FRAME, SECONDS_TO_THE_END = 600, 44, 1 / 60, 6
local KEY_TURN, PIXEL_TURN = 15, 0.4 -- Degrees.
local HELP = "space: pause    n: step    f: field    + -: pace    %sq: quit"

---@type table<string, fun(self: neap.Viewer)>
local KEYS = {
  Space = function(self) self.is_paused = not self.is_paused end,
  N = function(self)
    self.is_paused, self.owed = true, self.owed + 1
  end,
  F = function(self)
    self.shown, self.painter, self.mouse = self.shown % #self.pictures.list + 1, false, {}
  end,
  Up = function(self) self:press_arrow(0, 1) end,
  Down = function(self) self:press_arrow(0, -1) end,
  Left = function(self) self:press_arrow(-1, 0) end,
  Right = function(self) self:press_arrow(1, 0) end,
  X = function(self) self:choose_slice(1) end,
  Y = function(self) self:choose_slice(2) end,
  Z = function(self) self:choose_slice(3) end,
  ["+"] = function(self) self.pace = 2 * self.pace end,
  ["-"] = function(self) self.pace = math.max(1, math.min(self.pace, 1 << 12) // 2) end,
  Q = function(self) self.is_over = true end,
}
KEYS["="], KEYS.Escape, KEYS.Tab = KEYS["+"], KEYS.Q, KEYS.F

---@param right integer
---@param up integer
function Viewer:press_arrow(right, up)
  if self:picture().scene then
    self:turn(KEY_TURN * right, KEY_TURN * up)
  elseif right > 0 then
    KEYS.N(self)
  else
    self:move_slice(up)
  end
end

---@return neap.Picture
function Viewer:picture() return self.pictures.list[self.shown] end

---@return neap.Sheet
function Viewer:sheet() return self.pictures:sheet(self:picture(), PIXELS, true) end

---Slices that were the same stay so.
---@param cut neap.Cut
function Viewer:cut_at(cut)
  local old = self:picture().cut
  for _, picture in ipairs(self.pictures.list) do
    if picture.cut.axis == old.axis and picture.cut.index == old.index then picture.cut = cut end
  end
  self.painter = false
end

---@param by integer
function Viewer:move_slice(by)
  local cut = self:picture().cut
  local last = (self.model.state.grid.cells[cut.axis] or 1) - 1
  self:cut_at { axis = cut.axis, index = functions.clamp(cut.index + by, 0, last) }
end

---@param axis integer
function Viewer:choose_slice(axis)
  local grid = self.model.state.grid
  if grid.dim == 3 and not self:picture().scene then self:cut_at { axis = axis, index = grid.cells[axis] // 2 } end
end

---Moves the eye round a scene, by degrees.
---@param turn number
---@param tilt number
function Viewer:turn(turn, tilt)
  local view = self:picture().view
  view.turn, view.tilt, self.painter = view.turn + turn, functions.clamp(view.tilt + tilt, -90, 90), false
end

---@param x integer
---@param y integer
---@return neap.Value # The point of the slice under a pixel.
function Viewer:position(x, y)
  local sheet, cut, at = self:sheet(), self:picture().cut, {}
  local grid, shares = sheet.grid, { Painter.shares(sheet, x, y) }
  for n = 1, math.min(grid.dim, 2) do
    at[sheet.axes[n]] = grid.origin[sheet.axes[n]] + shares[n] * grid.size[sheet.axes[n]]
  end
  if grid.dim == 3 then at[cut.axis] = slices.coordinate(grid, cut) end
  return functions.vec(at)
end

---@param x integer
---@param y integer
---@param is_pressed boolean
function Viewer:move_mouse(x, y, is_pressed)
  local mouse = self.mouse
  if not self:picture().scene then
    mouse.at = (is_pressed or mouse.is_pressed) and self:position(x, y) or mouse.at
    mouse.last = is_pressed and not mouse.is_pressed and mouse.at or mouse.last
    mouse.was_clicked = mouse.was_clicked or is_pressed
  elseif mouse.is_pressed then
    self:turn((mouse.x - x) * PIXEL_TURN, (y - mouse.y) * PIXEL_TURN)
  end
  mouse.x, mouse.y, mouse.is_pressed = x, y, is_pressed
end

---@param window neap.native.Window
function Viewer:read_events(window)
  for event, first, y, is_pressed in window.poll, window do
    if event == "mouse" then
      self:move_mouse(first, y, is_pressed)
    else
      (event == "quit" and KEYS.Q or KEYS[first] or type)(self)
    end
  end
end

function Viewer:pass_mouse()
  local mouse = self.mouse
  if self.model.on_drag and mouse.at and (mouse.is_pressed or mouse.was_clicked) then
    self.model.on_drag(self.model.state, { position = mouse.at, motion = mouse.at - mouse.last })
  end
  mouse.last, mouse.was_clicked = mouse.at, false
end

---Takes this frame's steps, or as many as fit in it.
---@param deadline number
---@param frames integer That it stands for.
function Viewer:advance(deadline, frames)
  local run, count = self.run, self.is_paused and self.owed or self.pace * (frames + 0.0)
  self.owed = 0
  for taken = 1, math.floor(math.min(count, 1 << 53)) do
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
---@param sheet neap.Sheet
---@return neap.Painter
function Viewer:fit_scale(samples, sheet)
  local painter, low, high, span = self.painter, self.range[1], self.range[2], samples.high - samples.low
  if painter and samples.low >= low and samples.high <= high and 2.5 * span >= high - low then return painter end
  self.range = { samples.low - (samples.low < 0 and 0.1 * span or 0), samples.high + 0.1 * span }
  painter = Painter.new(sheet, self.range, self.pictures:look(self:picture(), sheet), FOOTER)
  local keys = sheet.camera and "arrows: turn    " or sheet.grid.dim == 3 and "x y z, up down: slice    " or ""
  painter:draw_footer(2, HELP:format(keys))
  self.painter = painter
  return painter
end

---A scene is costly, so one that stands still is taken once, and only then with smooth edges.
---@param sheet neap.Sheet
---@return neap.Samples
function Viewer:take(sheet)
  local is_hurried = not self.is_paused or self.mouse.is_pressed
  local key = sheet.camera and ("%d %s"):format(self.run.step, is_hurried)
  if not (self.painter and key and key == self.taken.key) then
    self.taken = { key = key, samples = self.pictures:take(self:picture(), sheet, is_hurried) }
  end
  return self.taken.samples
end

---@param window neap.native.Window
function Viewer:draw(window)
  local sheet = self:sheet()
  local samples, status = self:take(sheet), self:status()
  local painter = self:fit_scale(samples, sheet)
  local hint = sheet.camera and "    drag to turn" or self.model.on_drag and "    drag to stir" or ""
  painter:draw_footer(1, status .. hint)
  window:show(painter:draw(samples), ("%s: %s, %s"):format(self.run.name, samples.title, status:gsub("  +", ", ")))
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
  local grid = model.state.grid
  local largest = grid.dim == 3 and { width = PIXELS, height = PIXELS } or slices.sheet(grid, slices.cut(grid), PIXELS)
  local window <close> = native.window(Painter.size(largest, FOOTER))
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
    taken = {},
    rates = { text = "", since = native.seconds(), steps = 0, frames = 0 },
  }, Viewer)
  if not self.pictures.list[1] then errors.refuse "the model has no picture to show" end
  self.clock:choose()
  self.pace =
    math.max(1, math.floor((self.clock:expected_steps() or math.maxinteger) * FRAME / SECONDS_TO_THE_END + 0.5))
  if not (run.settings.steps or run.settings.time) then self.clock.stop = {} end

  local frames, due = 0, native.seconds()
  while not self.is_over do
    local began = native.seconds()
    self:draw(window)
    -- The steps get as long as a scene took to draw.
    local owed = self:picture().scene and math.max(native.seconds() - began, FRAME / 2) or FRAME / 2
    frames, due = frames + 1, math.max(due + FRAME, native.seconds() - FRAME)
    self:read_events(window)
    self:pass_mouse()
    self:advance(math.max(due, native.seconds() + owed), math.ceil(owed / FRAME))
    run.runtime:flush()
    window:wait(due - native.seconds())
  end
  return frames
end
