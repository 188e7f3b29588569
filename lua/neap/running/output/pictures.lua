-- A run's pictures: a PNG of each at the end, and a GIF of the first. A 3-D field is cut halfway along z,
-- and a 1-D field is a curve.
local Painter = require "neap.running.output.painter"
local check = require "neap.check"
local derivatives = require "neap.language.derivatives"
local dots = require "neap.running.output.dots"
local errors = require "neap.errors"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local kernel = require "neap.language.kernel"
local native = require "neap.native"

---@class neap.Picture
---@field name string
---@field title string
---@field quantity neap.Quantity
---@field field? neap.Field
---@field compute? neap.Stencil Puts a derived picture into the scratch field.
---@field unasked? neap.Field The field that it shows by default, and so only while that is not discarded.
---@field backdrop? neap.Picture Shown in grey where the picture is not above zero.

---@class neap.Pictures
---@field state neap.State
---@field list neap.Picture[]
---@field particles? table<string, neap.State>
---@field scratch? neap.Field
---@field mask? neap.Picture
---@field film { frames: neap.Samples[], offered: integer, stride: integer } Of frames offered, 1 in `stride` stays.
---@field plane integer The cell along z at which a 3-D field is cut.
local Pictures = {}
Pictures.__index = Pictures

local STILL_PIXELS, MOVING_PIXELS, MOST_FRAMES = 640, 320, 56
local CURVE_POINTS = 4096 -- More than it has pixels, so that short waves show as a band and not as their mean.
local FRAME_DELAY, LAST_DELAY = 8, 100 -- Hundredths of a second.
local SCRATCH = "picture value" -- No user's name has a space.

---@param name string
---@param title string
---@param fn fun(c: neap.Cell): neap.Value
---@return neap.Picture
function Pictures:derived(name, title, fn)
  local own, scope = self.state._vocabulary, self.state._scope
  local vocabulary =
    { fields = { [SCRATCH] = fields.scalar }, params = own.params, names = { SCRATCH, table.unpack(own.names) } }
  for key, field_type in pairs(own.fields) do
    vocabulary.fields[key] = field_type
  end
  self.scratch = self.scratch
    or fields.new(
      name,
      fields.scalar { precision = scope.grid.run.arithmetic },
      vocabulary,
      scope
    )
  local compute = kernel.stencil(vocabulary, "picture_" .. name, function(c) return { [SCRATCH] = fn(c) } end)
  compute.label = ("the picture '%s' (%s)"):format(name, errors.place_text(errors.definition(fn)))
  return { name = name, title = title, compute = compute, quantity = fn }
end

---@param model neap.Model
---@return neap.Pictures
function Pictures.new(model)
  local self =
    setmetatable({ state = model.state, list = {}, film = { frames = {}, offered = 0, stride = 1 } }, Pictures)
  local own = model.state._scope.fields
  self.particles = model.particles
  self.plane = (model.state.grid.cells[3] or 1) // 2
  self.mask = model.mask and { name = model.mask, title = "", field = own[model.mask] }
  for key, picture in pairs(model.pictures or check.names(own)) do
    if type(key) == "string" then
      local layers = type(picture) == "table" and picture or { show = picture } --[[@as table]]
      table.insert(self.list, self:derived(key, key, layers.show))
      self.list[#self.list].backdrop = layers.over and self:derived("backdrop", "", layers.over)
    elseif own[picture].shape == "scalar" then
      table.insert(self.list, { name = picture, title = picture, field = own[picture], quantity = picture })
    elseif own[picture].shape == "vector" and model.state.grid.dim == 1 then
      table.insert(self.list, self:derived(picture, picture, function(c) return c[picture][1] end))
    elseif own[picture].shape == "vector" or model.pictures then
      table.insert(
        self.list,
        self:derived(picture, "|" .. picture .. "|", function(c) return functions.norm(c[picture]) end)
      )
    end
  end
  for _, picture in ipairs(not model.pictures and self.list or {}) do
    picture.unasked = own[picture.name]
  end
  return self
end

---Whether all that a derived picture reads has values. A time average, for one, gets them only later.
---@param picture neap.Picture
---@return boolean
function Pictures:has_values(picture)
  for _, read in ipairs(derivatives.reads(self.state, picture.quantity)) do
    if read.kind == "field" and not self.state[read.name]:has_values() then return false end
  end
  return true
end

---@param picture neap.Picture
---@return neap.Field? mean One that it shows, and that has not begun.
function Pictures:awaited(picture)
  local reads = picture.field and { { kind = "field", name = picture.name } }
  for _, read in ipairs(reads or derivatives.reads(self.state, picture.quantity)) do
    local field = read.kind == "field" and self.state[read.name]
    if field and rawget(field, "mean_from") and not field:has_values() then return field end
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

---@param picture neap.Picture
---@param pixels integer
---@return neap.Samples
function Pictures:sample(picture, pixels)
  local grid = self.state.grid
  local plane, title = self.plane, ("%s at t = %.5g"):format(picture.title, grid.run.t)
  if grid.dim == 3 then title = ("%s, z = %.4g"):format(title, grid.origin[3] + (plane + 0.5) * grid.spacing[3]) end
  local function compute(first, last)
    local region = { y = grid.dim > 1 and { first, last } or nil, z = grid.dim == 3 and plane or nil }
    kernel.enqueue(picture.compute, self.state, { [SCRATCH] = self.scratch, region = region })
  end
  if picture.field then picture.field:before_read() end
  local width, height = Painter.fit(grid, pixels)
  local columns = math.min(grid.dim == 1 and CURVE_POINTS or width, grid.cells[1])
  local rows = math.min(height, grid.cells[2] or 1)
  local handle = (picture.field or self.scratch).handles[1]
  local mask = self.mask and self.mask.field ~= picture.field and self.mask.field
  if mask then mask:before_read() end
  local bytes, low, high =
    native.sample(grid.run.runtime, handle, plane, columns, rows, picture.compute and compute, mask and mask.handles[1])
  if picture.compute then self.scratch:discard() end
  return { bytes = bytes, columns = columns, rows = rows, low = low, high = high, title = title }
end

---A picture's samples, with the particles that lie over it.
---@param picture neap.Picture
---@param pixels integer
---@return neap.Samples
function Pictures:take(picture, pixels)
  local samples = self:sample(picture, pixels)
  samples.dots = self.particles and dots.take(self.particles, Painter.fit(self.state.grid, pixels))
  return samples
end

---What lies under and over a picture. These are taken to stay the same through a run.
---@param picture neap.Picture
---@param pixels integer
---@return neap.Layers
function Pictures:layers(picture, pixels)
  return {
    mask = self.mask and self:sample(self.mask, pixels),
    backdrop = picture.backdrop and self:sample(picture.backdrop, pixels),
  }
end

---Keeps a frame for the animation. When there are too many, every other one goes.
---@param is_last? boolean
function Pictures:snapshot(is_last)
  if not self.list[1] then return end
  local film = self.film
  if film.offered % film.stride == 0 or is_last then
    -- A picture that is not finite for a while, such as a ratio, costs the film a frame and the run nothing.
    local runtime = self.state.grid.run.runtime
    runtime:flush()
    local is_drawn, frame = pcall(self.take, self, self.list[1], MOVING_PIXELS)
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
  local low, high = math.huge, -math.huge
  for _, frame in ipairs(self.film.frames) do
    low, high = math.min(low, frame.low), math.max(high, frame.high)
  end
  local painter = Painter.new(self.state.grid, MOVING_PIXELS, { low, high }, self:layers(self.list[1], MOVING_PIXELS))
  local parts = { painter.canvas:gif_header() }
  for n, frame in ipairs(self.film.frames) do
    painter:draw(frame)
    parts[n + 1] = painter.canvas:gif_frame(n == #self.film.frames and LAST_DELAY or FRAME_DELAY)
  end
  return table.concat(parts) .. painter.canvas:gif_end()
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
    local samples = self:take(picture, STILL_PIXELS)
    local painter =
      Painter.new(self.state.grid, STILL_PIXELS, { samples.low, samples.high }, self:layers(picture, STILL_PIXELS))
    painter:draw(samples)
    folder:write(picture.name .. ".png", painter.canvas:png())
    if picture == self.list[1] and self.film.frames[1] then folder:write(picture.name .. ".gif", self:animation()) end
    if n == 1 and not painter.has_font then
      errors.note "no font was found, so pictures have no labels; install fonts-dejavu-core"
    end
  end
end

return Pictures
