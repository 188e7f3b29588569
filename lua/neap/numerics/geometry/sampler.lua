-- Samples a shape's tree on a grid: its distance, or the spans of a link from each cell.
local neap = require "neap"
local placement = require "neap.numerics.geometry.placement"
local spans = require "neap.numerics.geometry.spans"

local vec = neap.vec
local AXES = neap.axis_names

---@class neap.Sampler
---@field grid neap.Grid
---@field precision string
---@field spacing neap.Value Along three axes.
---@field margin number Every leaf is grown by this length, so that rounding opens no seam between two that touch.
---@field fields table<string, neap.Field>
---@field files table<neap.Form, table>
local Sampler = neap.class "sampler of shapes"

local Joined = neap.kind {
  fields = { distance = neap.scalar, other = neap.scalar, spans = spans.type, more = spans.type },
  params = { "within" },
}
local DISTANCES = { union = neap.min, intersection = neap.max, difference = function(a, b) return neap.max(a, -b) end }
local join_distances, join_spans = {}, {}
for name, join in pairs(DISTANCES) do
  join_distances[name] = Joined:kernel(name, function(c) return { distance = join(c.distance, c.other) } end)
  join_spans[name] =
    Joined:kernel(name .. "_spans", function(c) return { spans = spans.operations[name](c.spans, c.more) } end)
end
local clear_spans = Joined:kernel("no_spans", function() return { spans = spans.single(1, 0) } end)

local extent = Joined:max("shape_extent", function(c)
  local is_near = neap.lt(c.distance, c.within)
  return { low = neap.where(is_near, -c.index, -math.huge), high = neap.where(is_near, c.index, -1) }
end)

---@param grid neap.Grid
---@param precision string
---@param margin number
---@return neap.Sampler
function Sampler.new(grid, precision, margin)
  if grid.dim == 1 then neap.refuse "a shape needs a 2-D or 3-D grid" end
  local spacing = vec(grid.spacing[1], grid.spacing[2], grid.spacing[3] or grid.spacing[1])
  return setmetatable(
    { grid = grid, precision = precision, spacing = spacing, margin = margin, fields = {}, files = {} },
    Sampler
  )
end

---@param name string
---@param count integer Of components.
---@return neap.Field
function Sampler:scratch(name, count)
  local field = self.fields[name]
  if not field then
    local shape = count == 1 and neap.scalar or neap.components(count)
    self.fields[name] = neap.state(self.grid, { [name] = shape { precision = self.precision } })[name]
  elseif not field:has_values() then
    field:set(0)
  end
  return self.fields[name]
end

---Gives back the memory of its fields and meshes.
function Sampler:release()
  for _, field in pairs(self.fields) do
    field:discard()
  end
  self.files = {}
end

---@param solid neap.Solid
---@return neap.Value low
---@return neap.Value high The corners of a box that holds it.
function Sampler:bounds(solid)
  local stance = solid.stance
  if stance then
    local centre, half = solid.form.box(solid, self)
    centre = stance.offset + stance.scale * placement.times(stance.turn, centre)
    half = stance.scale * vec(3, function(row) return neap.dot(neap.abs(vec(stance.turn[row])), half) end)
    return centre - half, centre + half
  end
  local low, high = self:bounds(solid.parts[1])
  for n = 2, solid.operation == "difference" and 0 or #solid.parts do
    local from, to = self:bounds(solid.parts[n])
    if solid.operation == "union" then
      low, high = neap.min(low, from), neap.max(high, to)
    else
      low, high = neap.max(low, from), neap.min(high, to)
    end
  end
  return low, high
end

---The cells that two regions share, or with `both` a region that holds them all.
---@param a table?
---@param b table?
---@param both? boolean
---@return table?
function Sampler.overlap(a, b, both)
  if not (a and b) then return both and (a or b) or nil end
  local region, inner, outer = {}, both and math.min or math.max, both and math.max or math.min
  for name, limits in pairs(a) do
    region[name] = { inner(limits[1], b[name][1]), outer(limits[2], b[name][2]) }
    if region[name][1] > region[name][2] then return nil end
  end
  return region
end

---The cells within some cells of a solid's bounds, or all of them without one.
---@param solid? neap.Solid
---@param cells? number
---@return table? region
function Sampler:around(solid, cells)
  local grid, region = self.grid, {}
  local low, high = -placement.FAR * self.spacing, placement.FAR * self.spacing
  if solid then
    low, high = self:bounds(solid)
  end
  for axis, count in ipairs(grid.cells) do
    local function index(coordinate) return (coordinate - grid.origin[axis]) / grid.spacing[axis] - 0.5 end
    local first = math.max(index(low[axis]) - (cells or 0), 0)
    local last = math.min(index(high[axis]) + (cells or 0), count - 1)
    if math.ceil(first) > last then return nil end
    region[AXES[axis]] = { math.ceil(first), math.floor(last) }
  end
  return region
end

---The region of the cells whose distance is under a length.
---@param distance neap.Field
---@param within number
---@param region? table
---@return table?
function Sampler:extent(distance, within, region)
  local box, found = extent { distance = distance, within = within, region = region }, {}
  if box.high[1] < 0 then return nil end
  for axis = 1, self.grid.dim do
    found[AXES[axis]] = { math.tointeger(-box.low[axis]), math.tointeger(box.high[axis]) }
  end
  return found
end

---@param solid neap.Solid
---@param into neap.Field
---@param region? table
---@param depth? integer
function Sampler:distance(solid, into, region, depth)
  if solid.form then
    if not neap.is_varied(solid.stance) then solid.form.distance(solid, self, into, region) end
    if neap.is_varied { solid.stance, into } then
      neap.refuse "a gradient cannot follow an obstacle's shape or place; state it as a drag in `force` instead"
    end
    return
  end
  depth = depth or 1
  self:distance(solid.parts[1], into, region, depth)
  for n = 2, #solid.parts do
    local other = self:scratch("distance" .. depth, 1)
    self:distance(solid.parts[n], other, region, depth + 1)
    join_distances[solid.operation] { distance = into, other = other, region = region }
  end
end

---@param solid neap.Solid
---@param into neap.Field
---@param region table
---@param ray neap.Ray
---@param depth? integer
function Sampler:spans(solid, into, region, ray, depth)
  if solid.form then return solid.form.spans(solid, self, into, region, ray) end
  depth = depth or 1
  local is_union = solid.operation == "union"
  if is_union then
    clear_spans { spans = into, region = region }
  else
    self:spans(solid.parts[1], into, region, ray, depth)
  end
  for n = is_union and 1 or 2, #solid.parts do
    local near = solid.operation == "intersection" and region or self.overlap(region, self:around(solid.parts[n], 2))
    if near then
      local more = self:scratch("spans" .. depth, 4)
      self:spans(solid.parts[n], more, near, ray, depth + 1)
      join_spans[solid.operation] { spans = into, more = more, region = near }
    end
  end
end

return Sampler
