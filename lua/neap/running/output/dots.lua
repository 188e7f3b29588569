-- Particles in a picture. In 3-D all are seen through the slice, and in 1-D they lie along the foot of the curve.
local native = require "neap.native"

local dots = {}

-- More dots than one for so many pixels would hide the picture, so an even share of them is drawn.
local PIXELS_FOR_A_DOT, PIXELS_FOR_A_LARGE_DOT = 12, 400
local FOOT = 4

---One set's dots: the column and the row of each, in 16 bits, from the top left of the field's area.
---@alias neap.Dots { places: string, is_large: boolean }

---@param field neap.Field
---@param component integer
---@param every integer
---@return number[]
local function read(field, component, every)
  field:before_read()
  return native.read_values(field.grid.run.runtime, field.handles[component], { 0 }, field.grid.cells, every)
end

---@param set neap.State
---@param axis integer
---@param pixels integer
---@return fun(coordinate: number): integer
local function scale(set, axis, pixels)
  local origin, size = set.grid.origin[axis], set.grid.size[axis]
  local is_periodic = set.grid.periodic[axis]
  return function(coordinate)
    local share = (coordinate - origin) / size
    return math.floor(math.max(0, math.min((is_periodic and share % 1 or share) * pixels, pixels - 1)))
  end
end

---@param sets table<string, neap.State>
---@param sheet neap.Sheet
---@return neap.Dots[]
function dots.take(sets, sheet)
  local taken, width, height, across, up = {}, sheet.width, sheet.height, sheet.axes[1], sheet.axes[2]
  for _, set in pairs(sets) do
    local every, is_flat = (#set * PIXELS_FOR_A_DOT - 1) // (width * height) + 1, set.grid.dim == 1
    local xs, ys = read(set.position, across, every), not is_flat and read(set.position, up, every)
    local has_left = set._scope.mover and read(set.has_left, 1, every)
    local column, row, places = scale(set, across, width), not is_flat and scale(set, up, height), {}
    for n, x in ipairs(xs) do
      if not has_left or has_left[n] == 0 then
        places[#places + 1] = string.pack("I2I2", column(x), height - 1 - (row and ys and row(ys[n]) or FOOT))
      end
    end
    table.insert(taken, { places = table.concat(places), is_large = #set * PIXELS_FOR_A_LARGE_DOT <= width * height })
  end
  return taken
end

---@param canvas neap.native.Canvas
---@param sets neap.Dots[]
---@param area { x: integer, y: integer, width: integer, height: integer }
---@param inks integer[][] For each set in turn, the colours of a dot and of its rim.
function dots.draw(canvas, sets, area, inks)
  local function squares(places, before, after, colour)
    for at = 1, #places, 4 do
      local column, row = string.unpack("I2I2", places, at)
      local left, top = math.max(column - before, 0), math.max(row - before, 0)
      local right, bottom = math.min(column + after, area.width - 1), math.min(row + after, area.height - 1)
      canvas:fill(area.x + left, area.y + top, right - left + 1, bottom - top + 1, colour)
    end
  end
  for n, set in ipairs(sets) do
    local ink, rim = table.unpack(inks[(n - 1) % #inks + 1])
    local reach = set.is_large and 1 or 0
    squares(set.places, 2 * reach, reach + 1, rim)
    squares(set.places, reach, reach, ink)
  end
end

return dots
