-- Puts the cut links of a plane in order along their surface, by following it as one would the wall of a maze.

---@param link { cell: any, axis: integer, step: integer }
---@return integer
local function key_of(link) return 8 * link.cell.number + 2 * link.axis + (link.step - 1) // 2 end

---@param patch neap.Patch
---@param link neap.Link
---@param axes integer[] Of the plane.
---@param sense integer 1 keeps the fluid on the left.
---@return integer? key Of the next link that is not open, whichever surface cuts it.
local function following(patch, link, axes, sense)
  local c, axis, step = link.cell, link.axis, link.step
  local function turn(way)
    axis, step = axes[1] + axes[2] - axis, axis == axes[1] and way * step or -way * step
  end
  turn(sense)
  for _ = 1, 4 do
    if not patch:is_open(c, axis, step) then return key_of { cell = c, axis = axis, step = step } end
    c = c:along(axis, step)
    turn(-sense)
  end
  return nil
end

---A loop starts from its point of least x, and runs clockwise round a body. A side runs along its axis.
---@param patch neap.Patch
---@param links neap.Link[] Each with its `point`.
---@param axes integer[]
---@return { is_loop: boolean, [integer]: neap.Link }[] parts
---@return integer sense
return function(patch, links, axes)
  local side, by_key, after, has_before, is_used, parts = patch.surface.side, {}, {}, {}, {}, {}
  local sense = side and (side.axis == axes[1] and side.outward or -side.outward) or 1
  for _, link in ipairs(links) do
    by_key[key_of(link)] = link
  end
  for _, link in ipairs(links) do
    after[link] = by_key[following(patch, link, axes, sense)]
    has_before[after[link] or false] = true
  end
  local starts = table.move(links, 1, #links, 1, {})
  table.sort(starts, function(a, b)
    if has_before[a] ~= has_before[b] then return not has_before[a] end
    local x, other = a.point[axes[1]], b.point[axes[1]]
    return x < other or x == other and key_of(a) < key_of(b)
  end)
  for _, start in ipairs(starts) do
    local part, link = { is_loop = has_before[start] or false }, start
    while link and not is_used[link] do
      part[#part + 1], is_used[link], link = link, true, after[link]
    end
    parts[#parts + 1] = part[1] and part or nil
  end
  return parts, sense
end
