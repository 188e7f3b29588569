-- Ranges along all three axes, which may take in ghost cells.
local boxes = {}

local LANES = 8

---How many layers lie beyond the low sides, and beyond the high ones, along each axis.
---@alias neap.Depths integer[][]

---@param from integer[]
---@param to integer[]
---@return neap.Range
function boxes.new(from, to)
  return { from = { from[1] or 0, from[2] or 0, from[3] or 0 }, to = { to[1] or 1, to[2] or 1, to[3] or 1 } }
end

---@param box neap.Range
---@param axis integer
---@param from integer
---@param to integer
---@return neap.Range
function boxes.with(box, axis, from, to)
  box = boxes.new(box.from, box.to)
  box.from[axis], box.to[axis] = from, to
  return box
end

---@param box neap.Range
---@param by integer[]
---@param sign? integer
---@return neap.Range
function boxes.moved(box, by, sign)
  for axis = 1, 3 do
    box = boxes.with(box, axis, box.from[axis] + (sign or 1) * by[axis], box.to[axis] + (sign or 1) * by[axis])
  end
  return box
end

---@param box neap.Range?
---@param other neap.Range
---@return neap.Range
function boxes.hull(box, other)
  if not box then return other end
  for axis = 1, 3 do
    box = boxes.with(box, axis, math.min(box.from[axis], other.from[axis]), math.max(box.to[axis], other.to[axis]))
  end
  return box
end

---How far a box sticks out of another, or as far as an earlier reach.
---@param box neap.Range
---@param inner neap.Range
---@param earlier? neap.Depths
---@return neap.Depths
function boxes.beyond(box, inner, earlier)
  local reach = { {}, {} }
  for axis = 1, 3 do
    reach[1][axis] = math.max(earlier and earlier[1][axis] or 0, inner.from[axis] - box.from[axis])
    reach[2][axis] = math.max(earlier and earlier[2][axis] or 0, box.to[axis] - inner.to[axis])
  end
  return reach
end

---@param box neap.Range
---@param reach neap.Depths
---@return neap.Range
function boxes.grown(box, reach)
  return { from = boxes.moved(box, reach[1], -1).from, to = boxes.moved(box, reach[2]).to }
end

---Starts rows that begin among the ghost cells on a whole vector.
---@param box neap.Range
---@return neap.Range
function boxes.aligned(box)
  local first = box.from[1]
  return first < 0 and boxes.with(box, 1, first - first % LANES, box.to[1]) or box
end

---@param reach neap.Depths
---@return boolean
function boxes.is_none(reach) return math.max(table.unpack(reach[1])) + math.max(table.unpack(reach[2])) == 0 end

---@param box neap.Range
---@param other neap.Range
---@return boolean
function boxes.holds(box, other) return boxes.is_none(boxes.beyond(other, box)) end

return boxes
