-- An orthographic view of a box. Places count from the box's centre, in pixels, so a far origin costs no digits.
local functions = require "neap.language.functions"
local grids = require "neap.language.grid"

local dot, vec = functions.dot, functions.vec

---@class neap.Camera
---@field low number[] The box's corner, in the grid's coordinates.
---@field size neap.Value
---@field right neap.Value Unit vectors of the picture.
---@field up neap.Value
---@field forward neap.Value
---@field scale number Pixels for a unit of length.
---@field width integer
---@field height integer
local Camera = {}
Camera.__index = Camera

---In degrees: the eye goes round `up` to the right, and then rises.
---@alias neap.View { turn: number, tilt: number, up: string }

-- By the axis that points up: those that point to the right and at the viewer, before any turn.
local FRAMES = { { 3, 2 }, { 1, 3 }, { 1, -2 } }
local MARGIN, SHORTEST_EDGE = 2, 24 -- Pixels.

---@param axis integer Negative for the opposite way.
---@return neap.Value
local function unit(axis)
  return vec(3, function(n) return n == axis and 1 or n == -axis and -1 or 0 end)
end

---@param box { low: number[], size: number[] }
---@param view neap.View
---@param pixels integer Along the picture's longer side.
---@param any_view? boolean The picture is a square that holds the box however it is turned.
---@return neap.Camera
function Camera.new(box, view, pixels, any_view)
  local turn, tilt = math.rad(view.turn), math.rad(view.tilt)
  local axis, size = grids.axis(view.up, 3), vec(box.size)
  local top, side, front = unit(axis), unit(FRAMES[axis][1]), unit(FRAMES[axis][2])
  local right = math.cos(turn) * side - math.sin(turn) * front
  local level = math.sin(turn) * side + math.cos(turn) * front
  local up = math.cos(tilt) * top - math.sin(tilt) * level
  local spans = any_view and functions.norm(size) * vec(1, 1)
    or vec(dot(functions.abs(right), size), dot(functions.abs(up), size))
  local scale = (pixels - 2 * MARGIN) / functions.max(spans)
  return setmetatable({
    low = box.low,
    size = size,
    right = right,
    up = up,
    forward = -math.sin(tilt) * top - math.cos(tilt) * level,
    scale = scale,
    width = math.floor(scale * spans[1] + 0.5) + 2 * MARGIN,
    height = math.floor(scale * spans[2] + 0.5) + 2 * MARGIN,
  }, Camera)
end

---An edge of the box, in pixels from the lower left of the picture.
---@class neap.BoxEdge
---@field axis integer
---@field low number The coordinates at its ends.
---@field high number
---@field from neap.Value
---@field to neap.Value
---@field length number
---@field outward neap.Value A unit vector across it, away from the box.

---For each axis that is not seen end on, the edge on the outline of the box that is lowest, or else leftmost.
---@return neap.BoxEdge[]
function Camera:outer_edges()
  local sides, edges = {}, {}
  for axis = 1, 3 do
    sides[axis] = self.scale * self.size[axis] * vec(self.right[axis], self.up[axis])
  end
  for axis, side in ipairs(sides) do
    local length = functions.norm(side)
    if length >= SHORTEST_EDGE then
      local outward, middle = vec(side.y, -side.x) / length, vec(self.width, self.height) / 2
      if outward.y + 0.1 * outward.x > 0 then outward = -outward end
      for other = 1, 3 do
        if other ~= axis then middle = middle + (dot(sides[other], outward) > 0 and 0.5 or -0.5) * sides[other] end
      end
      edges[#edges + 1] = {
        axis = axis,
        low = self.low[axis],
        high = self.low[axis] + self.size[axis],
        from = middle - side / 2,
        to = middle + side / 2,
        length = length,
        outward = outward,
      }
    end
  end
  return edges
end

return Camera
