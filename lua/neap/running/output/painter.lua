-- Draws a plane of values or a lit scene, with its axes and a colour bar; or, for a 1-D grid, a curve.
local check = require "neap.check"
local dots = require "neap.running.output.dots"
local grids = require "neap.language.grid"
local native = require "neap.native"
local palettes = require "neap.running.output.palettes"

---@class neap.Samples
---@field bytes string 16-bit levels from low to high, the bottom row first.
---@field columns integer
---@field rows integer
---@field low number
---@field high number
---@field title? string
---@field dots? neap.Dots[]
---@field mask? neap.Samples Solid where it is above a half.
---@field distance? neap.Samples In the place of a mask: solid where it is below 0, between the cells too.
---@field contour? neap.Samples A line lies where it is 0.
---@field gain? neap.Samples Of a scene: what multiplies each pixel's colour.
---@field grey? neap.Samples And what is then added, from 0 to 1.

---The area of a picture, and what is seen in it.
---@class neap.Sheet
---@field grid neap.Grid
---@field width integer In pixels.
---@field height integer
---@field axes integer[] Of a plane: to the right, and upward.
---@field camera? neap.Camera Of a scene.

---What all the frames of a picture share.
---@class neap.Look
---@field backdrop? neap.Samples Darkness from 0 to 1, under the picture.
---@field mask? neap.Samples For frames that have none of their own.
---@field colours? number[] The values at the ends of the scale.
---@field label? string Of the scale.
---@field is_plain? boolean It has one colour, and no scale.

---@class neap.Painter
---@field look neap.Look
---@field canvas neap.native.Canvas
---@field lit neap.native.Canvas For a scene, in true colour.
---@field sheet neap.Sheet
---@field width integer Of the field's area, in pixels.
---@field height integer
---@field low number
---@field high number
---@field has_font boolean
local Painter = {}
Painter.__index = Painter

local WHITE, GREY, BLACK, GREYS, COLOURS = 0, 14, 31, 32, 224
local INK = GREYS + COLOURS // 8 -- Of a curve: every palette is dark there.
local INKS = { { WHITE, BLACK }, { BLACK, WHITE }, { GREY, BLACK } } -- Of each set's dots, and of their rims.
local LEFT, TOP, RIGHT, BOTTOM, BAR_GAP, BAR_WIDTH, LEAST_BAR = 76, 36, 124, 48, 16, 16, 160
local DIGIT_WIDTH, LINE = 8, 13
local AXES = grids.axis_names

---@param stops integer[]
---@return string
local function palette(stops)
  local bytes = {}
  for grey = 0, GREYS - 1 do
    bytes[#bytes + 1] = string.char(255 - 255 * grey // (GREYS - 1)):rep(3)
  end
  for colour = 0, COLOURS - 1 do
    local position = colour / (COLOURS - 1) * (#stops - 1)
    local first = math.min(math.floor(position), #stops - 2)
    for shift = 16, 0, -8 do
      local from, to = stops[first + 1] >> shift & 255, stops[first + 2] >> shift & 255
      bytes[#bytes + 1] = string.char(math.floor(from + (to - from) * (position - first) + 0.5))
    end
  end
  return table.concat(bytes)
end

---The size in pixels of the whole picture.
---@param area { width: integer, height: integer }
---@param footer? integer Pixels for text below it.
---@return integer width
---@return integer height
function Painter.size(area, footer)
  return LEFT + area.width + RIGHT, TOP + math.max(area.height, LEAST_BAR) + BOTTOM + (footer or 0)
end

---Where a pixel of the picture lies in its area: from 0 to 1, to the right and upward.
---@param area { width: integer, height: integer }
---@param x integer
---@param y integer
---@return number
---@return number
function Painter.shares(area, x, y)
  return (x + 0.5 - LEFT) / area.width, (TOP + area.height - y - 0.5) / area.height
end

---The ends of a curve's axis. A level curve lies in the middle.
---@param low number
---@param high number
---@return number low
---@return number high
local function with_margins(low, high)
  local size = math.max(math.abs(low), math.abs(high))
  local margin = high - low > 1e-13 * size and high / 20 - low / 20 or size > 0 and size / 20 or 1
  return low - margin, high + margin
end

---Draws what stays the same from frame to frame.
---@param sheet neap.Sheet
---@param range number[] The least and the greatest value.
---@param look neap.Look
---@param footer? integer
---@return neap.Painter
function Painter.new(sheet, range, look, footer)
  local grid, width, height = sheet.grid, sheet.width, sheet.height
  local ends = grid.dim == 1 and with_margins or palettes.ends
  local low, high = table.unpack(look.colours or { ends(range[1], range[2]) })
  local stops = look.backdrop and palettes.water
    or look.is_plain and palettes.plain
    or palettes.between(low, high, sheet.camera)
  local whole_width, whole_height = Painter.size(sheet, footer)
  local canvas = native.canvas(whole_width, whole_height, palette(stops))
  local self = {
    canvas = canvas,
    lit = sheet.camera and native.canvas(whole_width, whole_height),
    sheet = sheet,
    width = width,
    height = height,
    low = low,
    high = high,
    look = look,
    has_font = true,
  }
  setmetatable(self, Painter)
  if not sheet.camera then self:draw_axes() end
  if grid.dim > 1 and not look.is_plain then self:draw_bar() end
  return self
end

---Round values between two limits, each with its place from 0 to 1 and its text.
---@param low number
---@param high number
---@param most integer
---@param room? integer Characters. Texts that need more count from a round value nearby.
---@return { at: number, text: string }[]
---@return string base That value, or nothing.
local function ticks(low, high, most, room)
  local rough = high / most - low / most
  local unit = 10 ^ math.floor(math.log(rough, 10))
  local step = unit * (rough <= unit and 1 or rough <= 2 * unit and 2 or rough <= 5 * unit and 5 or 10)
  local digits = math.ceil(math.log(math.max(math.abs(low), math.abs(high)) / unit, 10)) + 1
  local fewest = step >= 1 and 7 or 5 -- Eastings and northings are written out.
  local format, list = ("%%.%dg"):format(math.min(math.max(digits, fewest), 17)), {}
  local first, last, base = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9), 0
  local hundred_units = math.floor(100 * unit / step + 0.5) -- In steps.
  for n = first, last do
    if digits > 4 and #format:format(n * step) > (room or math.huge) then base = first - first % hundred_units end
  end
  for n = first, last do
    local text = (base == 0 and format or "%g"):format((n - base) * step)
    list[#list + 1] = { at = (n * step / most - low / most) / rough, text = text }
  end
  return list, base == 0 and "" or (base > 0 and "+" or "") .. format:format(base * step)
end

---@param x number
---@param y number
---@param text string
---@param anchor number
---@param points? number
function Painter:label(x, y, text, anchor, points)
  self.has_font = self.canvas:text(math.floor(x), math.floor(y), text, points or 9, BLACK, anchor)
end

---Where samples lie on the canvas, and their extremes on a scale that is 0 at one value and 1 at another.
---@param samples neap.Samples
---@param low number
---@param high number
---@return table
function Painter:area(samples, low, high)
  local function place(value) return (value / 2 - low / 2) / (high / 2 - low / 2) end
  return {
    x = LEFT,
    y = TOP,
    width = self.width,
    height = self.height,
    columns = samples.columns,
    rows = samples.rows,
    from = place(samples.low),
    to = place(samples.high),
  }
end

---@param samples neap.Samples
---@param how table The colours and the values at their ends, and the area if it is not the field's.
function Painter:paint(samples, how)
  local area = self:area(samples, how.low or self.low, how.high or self.high)
  self.canvas:paint(samples.bytes, check.merge(area, { first_colour = GREYS, colours = COLOURS }, how))
end

function Painter:draw_axes()
  local grid, axes, canvas, bottom = self.sheet.grid, self.sheet.axes, self.canvas, TOP + self.height
  local function along(axis, most, room)
    if axis > grid.dim then return ticks(self.low, self.high, most, room) end
    local origin, spacing = grid:on_map(axis)
    return ticks(origin, origin + (grid.map and grid.cells[axis] * spacing or grid.size[axis]), most, room)
  end
  canvas:fill(LEFT - 1, TOP - 1, self.width + 2, self.height + 2, BLACK)
  local free_from, is_beside_bar = 0, grid.dim > 1 and (self.height < LEAST_BAR or self.look.label)
  for _, tick in ipairs(along(axes[1], math.max(2, self.width // 70))) do
    local x = LEFT + math.floor(tick.at * (self.width - 1) + 0.5)
    canvas:fill(x, bottom, 1, 5, BLACK)
    if is_beside_bar then x = math.min(x, LEFT + self.width + BAR_GAP - 4 - #tick.text * DIGIT_WIDTH // 2) end
    if x - #tick.text * DIGIT_WIDTH / 2 >= free_from then
      self:label(x, bottom + 19, tick.text, 0.5)
      free_from = x + (#tick.text / 2 + 1) * DIGIT_WIDTH
    end
  end
  local upward, base = along(axes[2], math.max(3, self.height // 50), grid.dim > 1 and 7 or 8)
  for _, tick in ipairs(upward) do
    local y = bottom - 1 - math.floor(tick.at * (self.height - 1) + 0.5)
    canvas:fill(LEFT - 5, y, 5, 1, BLACK)
    self:label(LEFT - 8, y + 4, tick.text, 1)
  end
  if grid.dim > 1 and base ~= "" then base = AXES[axes[2]] .. ": " .. base end
  self:label(2, bottom + 38, base, 0)
  self:label(math.max(LEFT + self.width / 2, (#base + 2) * DIGIT_WIDTH), bottom + 38, AXES[axes[1]], 0.5, 10)
  if grid.dim > 1 then self:label(2, TOP + self.height / 2 + 4, AXES[axes[2]], 0, 10) end
end

function Painter:draw_bar()
  local x, height, ramp = LEFT + self.width + BAR_GAP, math.max(self.height, LEAST_BAR), {}
  for n = 1, COLOURS do
    ramp[n] = string.pack("I2", (2 * n - 1) * 0xffff // (2 * COLOURS))
  end
  self.canvas:fill(x - 1, TOP - 1, BAR_WIDTH + 2, height + 2, BLACK)
  self:paint(
    { bytes = table.concat(ramp), columns = 1, rows = COLOURS, low = self.low, high = self.high },
    { x = x, width = BAR_WIDTH, height = height }
  )
  local marks, base = ticks(self.low, self.high, math.max(5, height // 45), 10)
  self:label(math.min(x, LEFT + self.width + RIGHT - #base * DIGIT_WIDTH), TOP + height + 43, base, 0)
  for _, tick in ipairs(marks) do
    local y = TOP + height - 1 - math.floor(tick.at * (height - 1) + 0.5)
    self.canvas:fill(x + BAR_WIDTH, y, 5, 1, BLACK)
    self:label(x + BAR_WIDTH + 8, y + 4, tick.text, 0)
  end
end

---@param line integer From 1.
---@param text string
function Painter:draw_footer(line, text)
  local top = TOP + math.max(self.height, LEAST_BAR) + BOTTOM + 20 * (line - 1)
  self.canvas:fill(0, top, LEFT + self.width + RIGHT, 20, WHITE)
  self:label(8, top + 14, text, 0, 10)
end

---Joins the values at the cells' centres, with an upright stroke in each column of pixels.
---@param samples neap.Samples
function Painter:draw_curve(samples)
  local per_level, last_x, last_y = samples.high / 0xffff - samples.low / 0xffff, nil, nil
  for n = 1, samples.columns do
    local value = samples.low + string.unpack("I2", samples.bytes, 2 * n - 1) * per_level
    local x = LEFT + (n - 0.5) / samples.columns * self.width
    local below_top = (self.high / 2 - value / 2) / (self.high / 2 - self.low / 2)
    local y = TOP + math.min(math.max(below_top * self.height, 1), self.height - 1) -- Given ends may cut the curve.
    local first, from = last_x or LEFT, last_y or y
    local function height_at(at) return from + (y - from) * math.min(math.max((at - first) / (x - first), 0), 1) end
    for column = math.floor(first), n == samples.columns and LEFT + self.width - 1 or math.floor(x) do
      local a, b = math.floor(height_at(column)), math.floor(height_at(column + 1))
      self.canvas:fill(column, math.min(a, b) - 1, 1, math.abs(a - b) + 2, INK)
    end
    last_x, last_y = x, y
  end
end

---Writes each axis's name and round values beside an outer edge of the box that a camera sees.
---@param camera neap.Camera
function Painter:draw_edges(camera)
  local taken = {}
  local function write(edge, at, gap, text, points)
    local place, half = edge.from + at * (edge.to - edge.from), #text * DIGIT_WIDTH / 2
    local x = LEFT + math.min(place.x + edge.outward.x * (gap + half), self.width + BAR_GAP - 4 - half)
    local y = TOP + self.height - place.y - edge.outward.y * (gap + LINE / 2)
    for _, other in ipairs(taken) do
      if math.abs(x - other.x) < half + other.half + 2 and math.abs(y - other.y) < LINE then return end
    end
    table.insert(taken, { x = x, y = y, half = half })
    self.lit:text(math.floor(x), math.floor(y + 5), text, points, 0x000000, 0.5)
  end
  for _, edge in ipairs(camera:outer_edges()) do
    local widest = 0
    for _, tick in ipairs(ticks(edge.low, edge.high, math.max(2, math.floor(edge.length / 70)))) do
      write(edge, tick.at, 5, tick.text, 9)
      widest = math.max(widest, #tick.text * DIGIT_WIDTH)
    end
    local beyond = widest * edge.outward.x ^ 2 + LINE * edge.outward.y ^ 2
    write(edge, 0.5, 12 + math.min(beyond, LEFT - 26), AXES[edge.axis], 10)
  end
end

---@param samples neap.Samples
function Painter:draw_plane(samples)
  local backdrop, line = self.look.backdrop, samples.contour
  if backdrop then self:paint(backdrop, { low = 0, high = 1, first_colour = WHITE, colours = GREYS }) end
  if self.sheet.grid.dim == 1 then
    self.canvas:fill(LEFT, TOP, self.width, self.height, WHITE)
    self:draw_curve(samples)
  else
    local shows_backdrop = backdrop and samples.low <= 0 or nil
    self:paint(samples, { low = shows_backdrop and 1e-9 * self.high, is_overlay = shows_backdrop })
  end
  if line then self.canvas:contour(line.bytes, self:area(line, 0, 1), BLACK, WHITE) end
  local mask, solid = samples.mask or self.look.mask, backdrop and WHITE or GREY
  if samples.distance then
    self.canvas:cover(samples.distance.bytes, self:area(samples.distance, 0, 1), solid)
  elseif mask then
    self:paint(mask, { low = 0.5, high = 1.5, first_colour = solid, colours = 1, is_overlay = true })
  end
  dots.draw(self.canvas, samples.dots or {}, { x = LEFT, y = TOP, width = self.width, height = self.height }, INKS)
end

---@param samples neap.Samples
---@return neap.native.Canvas
function Painter:draw(samples)
  local camera, gain, grey, label = self.sheet.camera, samples.gain, samples.grey, self.look.label
  self.canvas:fill(0, 0, LEFT + self.width + RIGHT, TOP - 8, WHITE)
  self:label(LEFT, TOP - 14, samples.title, 0, 11)
  if label and self.sheet.grid.dim == 1 then
    self:label(2, TOP - 14, label, 0, 10)
  elseif label and not self.look.is_plain then
    local x, y = LEFT + self.width + BAR_GAP, TOP + math.max(self.height, LEAST_BAR) + 8
    self.canvas:fill(x, y, RIGHT - BAR_GAP, 22, WHITE)
    self:label(x, y + 16, label, 0, 10)
  end
  if not (camera and gain and grey) then
    self:draw_plane(samples)
    return self.canvas
  end
  self:paint(samples, {})
  self.lit:light(self.canvas, gain.bytes, self:area(gain, 0, 1), grey.bytes, self:area(grey, 0, 1))
  self:draw_edges(camera)
  return self.lit
end

return Painter
