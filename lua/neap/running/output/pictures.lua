-- A run's pictures: a PNG of each at the end, and a GIF of the first.
local Camera = require "neap.running.output.scene.camera"
local Painter = require "neap.running.output.painter"
local Scene = require "neap.running.output.scene"
local check = require "neap.check"
local derivatives = require "neap.language.derivatives"
local dots = require "neap.running.output.dots"
local errors = require "neap.errors"
local functions = require "neap.language.functions"
local quantities = require "neap.running.output.quantities"
local slices = require "neap.running.output.slices"
local states = require "neap.language.state"

---@class neap.Picture
---@field name string
---@field title string
---@field caption? string In place of the title and the time.
---@field spec neap.PictureSpec
---@field identity table All that decides how it looks.
---@field quantity neap.Quantity
---@field parts table<string, neap.Drawn> By the keys `show`, `over`, `contour` and `surface`.
---@field unasked? neap.Field The field that it shows by default, and so only while that is not discarded.
---@field cut neap.Cut
---@field view neap.View
---@field scene? neap.Scene

---@class neap.Pictures
---@field model neap.Model
---@field grid neap.Grid
---@field scratch neap.Field
---@field list neap.Picture[]
---@field mask? neap.Drawn
---@field images table<string, neap.Image>
---@field film { frames: neap.Samples[], offered: integer, stride: integer } Of frames offered, 1 in `stride` stays.
local Pictures = {}
Pictures.__index = Pictures

local STILL_PIXELS, MOVING_PIXELS, MOST_FRAMES = 640, 320, 56
local FRAME_DELAY, LAST_DELAY = 8, 100 -- Hundredths of a second.
local RAYS_ACROSS = 2 -- A pixel.
local TURN, TILT = -30, 22 -- Degrees.

---@param name string Of the picture that shows it.
---@param what neap.Quantity
---@param less? number
---@return neap.Drawn
function Pictures:quantity(name, what, less)
  local state, outputs = self.model.state, self.model.outputs or {}
  local drawn = quantities.new(state, what, { name = name, scratch = self.scratch, less = less })
  drawn.units = type(what) == "string" and (outputs[states.find_field(state._scope, what)] or {}).units or nil
  return drawn
end

---@param name string
---@param spec neap.PictureSpec
---@param is_listed? boolean It was asked for by a field's name.
---@return neap.Picture
function Pictures:add(name, spec, is_listed)
  local contour, view = spec.contour, spec.view or {}
  if contour == nil and not spec.surface then contour = self.model.contour end
  local parts = {
    show = spec.show and self:quantity(name, spec.show),
    over = spec.over and self:quantity(name, spec.over),
    surface = spec.surface and self:quantity(name, spec.surface),
    contour = contour and self:quantity(name, contour.of, contour.level) or nil,
  }
  local main = parts.show or parts.surface --[[@as neap.Drawn]]
  local title = is_listed and main.title or name
  local picture = {
    name = name,
    title = title,
    spec = spec,
    identity = { title, spec, contour or nil },
    quantity = main.read,
    parts = parts,
    cut = slices.cut(self.grid, spec.slice),
    view = { turn = view.turn or TURN, tilt = view.tilt or TILT, up = view.up or "y" },
  }
  table.insert(self.list, picture)
  return picture
end

---@param model neap.Model
---@return neap.Pictures
function Pictures.new(model)
  local own, film = model.state._scope.fields, { frames = {}, offered = 0, stride = 1 }
  local self = { model = model, grid = model.state.grid, list = {}, film = film, images = {} }
  self.scratch = quantities.scratch(self.grid, "picture")
  setmetatable(self, Pictures)
  self.mask = model.mask and self:quantity(model.mask, model.mask)
  for key, picture in pairs(model.pictures or check.names(own)) do
    if type(key) == "string" then
      self:add(key, type(picture) == "table" and picture or { show = picture })
    elseif model.pictures or own[picture].shape ~= "components" then
      self:add(picture, { show = picture }, true).unasked = not model.pictures and own[picture] or nil
    end
  end
  return self
end

---@param picture neap.Picture
---@return neap.Field[] # Those that it reads, and that have no values. A time average, for one, gets them only later.
function Pictures:lacking(picture)
  local lacking = {}
  for _, part in pairs(picture.parts) do
    for _, read in ipairs(derivatives.reads(self.model.state, part.read)) do
      local field = read.kind == "field" and self.model.state[read.name]
      lacking[#lacking + 1] = field and not field:has_values() and field or nil
    end
  end
  return lacking
end

---@param picture neap.Picture
---@return neap.Field? mean One that it shows, and that has not begun.
function Pictures:awaited(picture)
  for _, field in ipairs(self:lacking(picture)) do
    if rawget(field, "mean_from") then return field end
  end
end

---@return neap.Picture[] # Those that are to be drawn now.
function Pictures:due()
  local due = {}
  for _, picture in ipairs(self.list) do
    if not picture.unasked or picture.unasked:has_values() then table.insert(due, picture) end
  end
  return due
end

---A mistake in a picture should show at the start, and not after the run.
function Pictures:rehearse()
  for _, picture in ipairs(self:due()) do
    for _, part in pairs(self:lacking(picture)[1] and {} or picture.parts) do
      if not part.field then slices.sample(part, slices.sheet(self.grid, picture.cut, 8), picture.cut, self.mask) end
    end
  end
end

---@param picture neap.Picture
---@return neap.Scene
function Pictures:scene(picture)
  local model, parts, half = self.model, picture.parts, functions.max(self.grid.spacing) / 2
  -- A mask alone is taken to end halfway between its cells and the others.
  local function from_mask(c) return functions.where(functions.gt(c[model.mask], 0), -half, half) end
  picture.scene = picture.scene
    or Scene.new({
      scratch = self.scratch,
      surface = parts.surface.write,
      show = parts.show and parts.show.write,
      distance = model.distance and function() model.distance(self.scratch) end
        or model.mask and self:quantity(model.mask, from_mask).write,
      mask = self.mask and self.mask.field,
      images = self.images,
    }, picture.spec)
  return picture.scene
end

---@param picture neap.Picture
---@param pixels integer
---@param any_view? boolean A scene keeps its size and scale as it is turned.
---@return neap.Sheet
function Pictures:sheet(picture, pixels, any_view)
  if not picture.parts.surface then return slices.sheet(self.grid, picture.cut, pixels) end
  local camera = Camera.new(self:scene(picture).volume.box, picture.view, pixels, any_view)
  return { grid = self.grid, width = camera.width, height = camera.height, axes = {}, camera = camera }
end

---@param picture neap.Picture
---@param sheet neap.Sheet
---@param is_hurried? boolean A scene's edges are not smoothed.
---@return neap.Samples
function Pictures:take(picture, sheet, is_hurried)
  local grid, parts, cut = self.grid, picture.parts, picture.cut
  local title = picture.caption or ("%s at t = %.5g"):format(picture.title, grid.run.t)
  if sheet.camera then
    local samples, level = self:scene(picture):take(sheet.camera, is_hurried and 1 or RAYS_ACROSS)
    samples.title = ("%s, level %.12g"):format(title, level)
    return samples
  end
  local samples = slices.sample(parts.show, sheet, cut, self.mask)
  samples.title = grid.dim < 3 and title or title .. ", " .. slices.describe(grid, cut)
  samples.contour = parts.contour and slices.sample(parts.contour, sheet, cut)
  local distance = self.model.distance
  if distance and grid.dim > 1 and (samples.columns < sheet.width or samples.rows < sheet.height) then
    local function write(region) distance(self.scratch, region) end
    local drawn = { write = write, scratch = self.scratch } --[[@as any]]
    samples.distance = slices.sample(drawn, sheet, cut)
  else
    samples.mask = self.mask and slices.sample(self.mask, sheet, cut)
  end
  samples.dots = self.model.particles and dots.take(self.model.particles, sheet)
  return samples
end

---What lies under a picture is taken to stay the same through a run.
---@param picture neap.Picture
---@param sheet neap.Sheet
---@return neap.Look
function Pictures:look(picture, sheet)
  local spec, parts, is_slice = picture.spec, picture.parts, not sheet.camera
  local show = parts.show or {}
  local name = not is_slice and type(spec.show) == "string" and show.title
  return {
    backdrop = parts.over and slices.sample(parts.over, sheet, picture.cut, self.mask),
    mask = is_slice and self.mask and slices.sample(self.mask, sheet, picture.cut) or nil,
    colours = spec.colours,
    label = spec.label or name and show.units and ("%s (%s)"):format(name, show.units) or name or show.units,
    is_plain = not parts.show,
  }
end

---Keeps a frame for the animation. When there are too many, every other one goes.
---@param is_last? boolean
function Pictures:snapshot(is_last)
  local film, picture = self.film, self.list[1]
  if not picture then return end
  if film.offered % film.stride == 0 or is_last then
    -- A picture that is not finite for a while, such as a ratio, costs the film a frame and the run nothing.
    local runtime = self.grid.run.runtime
    runtime:flush()
    local is_drawn, frame = pcall(self.take, self, picture, self:sheet(picture, MOVING_PIXELS))
    film.frames[#film.frames + 1] = is_drawn and frame or nil
    if not is_drawn then runtime:recover() end
  end
  film.offered = film.offered + 1
  if #film.frames <= MOST_FRAMES or is_last then return end
  local kept = {}
  for n = 1, #film.frames, 2 do
    kept[#kept + 1] = film.frames[n]
  end
  film.frames, film.stride = kept, 2 * film.stride
end

---@return string
function Pictures:animation()
  local frames, low, high = self.film.frames, math.huge, -math.huge
  for _, frame in ipairs(frames) do
    if not frame.gain or frame.gain.high > 0 then
      low, high = math.min(low, frame.low), math.max(high, frame.high)
    end
  end
  local sheet, parts, canvas = self:sheet(self.list[1], MOVING_PIXELS), {}, nil
  local painter = Painter.new(sheet, low <= high and { low, high } or { 0, 0 }, self:look(self.list[1], sheet))
  for n, frame in ipairs(frames) do
    canvas = painter:draw(frame)
    parts[n] = canvas:gif_frame(n == #frames and LAST_DELAY or FRAME_DELAY)
  end
  return canvas:gif_header() .. table.concat(parts) .. canvas:gif_end()
end

---@param picture neap.Picture
---@param pixels? integer
---@return string png
---@return boolean has_font
function Pictures:still(picture, pixels)
  local sheet = self:sheet(picture, pixels or STILL_PIXELS)
  local samples = self:take(picture, sheet)
  local painter = Painter.new(sheet, { samples.low, samples.high }, self:look(picture, sheet))
  return painter:draw(samples):png(), painter.has_font
end

---@param folder neap.Folder
function Pictures:write(folder)
  local ready = {}
  for _, picture in ipairs(self:due()) do
    local mean = self:awaited(picture)
    ready[#ready + 1] = not mean and picture or nil
    if mean then
      errors.note("the picture '%s' is left out, as '%s' begins at t = %g", picture.name, mean.name, mean.mean_from)
    end
  end
  for n, picture in ipairs(ready) do
    if picture == self.list[1] and self.film.frames[1] then
      folder:write(picture.name .. ".gif", self:animation())
      self.film.frames = {}
      collectgarbage() -- The stills then take the frames' memory.
    end
    local png, has_font = self:still(picture)
    folder:write(picture.name .. ".png", png)
    if n == 1 and not has_font then
      errors.note "no font was found, so pictures have no labels; install fonts-dejavu-core"
    end
  end
end

return Pictures
