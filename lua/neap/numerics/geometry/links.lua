-- Which links bodies cut, and where. A field holds the share of each link that lies before the surface, or UNCUT.
local neap = require "neap"
local spans = require "neap.numerics.geometry.spans"

local vec, where, lt, le = neap.vec, neap.where, neap.lt, neap.le
local links = { UNCUT = 1000 }

local UNCUT = links.UNCUT

---Directions count in the order -x, x, -y, y, -z, z.
---@param axis integer
---@param step integer -1 or 1.
---@return integer
function links.index(axis, step) return 2 * axis + (step - 1) // 2 end

---@param dim integer
---@return neap.Value[]
function links.along_axes(dim)
  local directions = {}
  for n = 1, 2 * dim do
    directions[n] = vec(dim, function(axis) return axis == (n + 1) // 2 and 1 - n % 2 * 2 or 0 end)
  end
  return directions
end

---@param count integer Of directions.
---@return neap.Kind
local function kind_for(count)
  return neap.kind {
    fields = {
      shares = neap.components(count),
      spans = spans.type,
      open = neap.faces,
      solid = neap.mask,
      distance = neap.scalar,
    },
    params = { "which", "start1", "start2", "start3", "step1", "step2", "step3" },
  }
end

---Where a ray first meets a piece. What lies beyond a side of the domain does not count.
---@param c neap.Cell
---@param periodic boolean[]
---@return neap.Value
local function entry(c, periodic)
  local limit = 1
  for axis = 1, c.dim do
    local step, from = c["step" .. axis], c.index[axis] + 0.5 + c["start" .. axis]
    local room = where(lt(step, 0), from, c.cells[axis] - from) - spans.SLIVER
    if not periodic[axis] then limit = where(neap.eq(step, 0), limit, neap.min(limit, room)) end
  end
  return spans.entry(c.spans, limit, UNCUT)
end

---@param grid neap.Grid
---@param count integer Of directions.
---@return function record Keeps a piece's entry along the direction `which`, if it is the nearest so far.
---@return function nearest The least entry of all.
function links.recorder(grid, count)
  local kind, periodic = kind_for(count), grid.periodic
  return kind:kernel("record_cuts", function(c)
    local found = entry(c, periodic)
    local function share(n) return where(neap.eq(c.which, n), neap.min(c.shares[n], found), c.shares[n]) end
    return { shares = vec(count, share) }
  end), kind:min("nearest_cut", function(c) return entry(c, periodic) end)
end

---@param c neap.Cell
---@return neap.Value
local function is_solid(c) return neap.gt(c.solid, 0) end

---For a link that is cut though its ray met nothing, as at a side: where the distance changes sign, or half way.
---@param c neap.Cell
---@param direction neap.Value
---@param share neap.Value
---@return neap.Value
local function known(c, direction, share)
  local far = c(direction)
  local guess = where(is_solid(far), c.distance / neap.max(c.distance - far.distance, 1e-30), 0.5)
  return where(is_solid(c), 0, where(le(share, 1), share, neap.clamp(guess, 0, 1)))
end

---@param dim integer
---@return function close Writes `open` from the rays along the axes, in `shares`.
---@return function settle Then makes those agree with it.
function links.face_kernels(dim)
  local kind, directions = kind_for(2 * dim), links.along_axes(dim)
  local function opening(c, axis)
    local below, above = c:along(axis, -0.5), c:along(axis, 0.5)
    local nearest = neap.min(below.shares[links.index(axis, 1)], above.shares[links.index(axis, -1)])
    return where(le(nearest, 1) | is_solid(below) | is_solid(above), 0, 1)
  end
  local function share(c, n)
    return where(lt(0, c(directions[n] / 2).open[(n + 1) // 2]), UNCUT, known(c, directions[n], c.shares[n]))
  end
  return kind:kernel("close_faces", function(c)
    return { open = vec(dim, function(axis) return opening(c, axis) end) }
  end), kind:kernel("settle_cuts", function(c)
    return { shares = vec(2 * dim, function(n) return share(c, n) end) }
  end)
end

---@param c neap.Cell
---@param direction neap.Value
---@return neap.Value has_path Along the axes, through open faces, to the link's far end.
---@return neap.Value has_wall Some such path meets a wall with fluid on both sides.
local function paths(c, direction)
  if neap.dot(direction, direction) == 0 then return true, false end
  local has_path, has_wall = false, false
  for axis = 1, c.dim do
    if direction[axis] ~= 0 then
      local step = vec(c.dim, function(d) return d == axis and direction[d] or 0 end)
      local is_open = lt(0, c(step / 2).open[axis])
      local path, wall = paths(c(step), direction - step)
      has_path = neap.any(has_path, neap.all(is_open, path))
      has_wall = neap.any(has_wall, wall, neap.none(is_open, is_solid(c), is_solid(c(step))))
    end
  end
  return has_path, has_wall
end

---A diagonal link is cut unless open faces join its ends, so no method has a leak that another lacks. It may graze
---the corner of a thick body, as in plain bounce-back, but not the tip of a thin one.
---@param directions neap.Value[]
---@return function
function links.settler(directions)
  return kind_for(#directions):kernel("settle_links", function(c)
    local function share(n)
      local has_path, has_wall = paths(c, directions[n])
      local is_cut = neap.any(neap.none(has_path), neap.all(has_wall, le(c.shares[n], 1)))
      return where(is_cut, known(c, directions[n], c.shares[n]), UNCUT)
    end
    return { shares = vec(#directions, share) }
  end)
end

return links
