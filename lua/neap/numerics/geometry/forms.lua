-- Balls, rods, boxes and meshes: their exact distances, and the exact spans of a link in them.
local native = require "neap.native"
local neap = require "neap"
local placement = require "neap.numerics.geometry.placement"
local spans = require "neap.numerics.geometry.spans"

local vec, dot = neap.vec, neap.dot
local forms = {}

local Sampled = neap.kind { fields = { distance = neap.scalar, spans = spans.type }, params = placement.params }
local PARALLEL = 1e-12 -- A link that crosses an axis more slowly than this runs along it.

---Its functions work in the shape's own coordinates.
---@param name string
---@param half fun(size: neap.Value): neap.Value Of the box round it.
---@param distance fun(point: neap.Value, size: neap.Value): neap.Value
---@param span fun(start: neap.Value, step: neap.Value, size: neap.Value): neap.Value, neap.Value
---@return neap.Form
local function convex(name, half, distance, span)
  local measure = Sampled:kernel(
    name,
    function(c) return { distance = c.scale * distance(placement.start(c), placement.read(c, "size")) - c.margin } end
  )
  local cross = Sampled:kernel(name .. "_spans", function(c)
    local size = placement.read(c, "size") + c.margin / c.scale
    return { spans = spans.single(span(placement.start(c), placement.step(c), size)) }
  end)
  return {
    box = function(leaf) return vec(0, 0, 0), half(leaf.size) end,
    distance = function(leaf, sampler, into, region)
      measure(placement.arguments({ distance = into, region = region }, leaf, sampler))
    end,
    spans = function(leaf, sampler, into, region, ray)
      cross(placement.arguments({ spans = into, region = region }, leaf, sampler, ray))
    end,
  }
end

---@param name string
---@param axes neap.Value 1 for each along which it is round, and 0 where it has no ends.
---@return neap.Form
local function round(name, axes)
  return convex(
    name,
    function(size) return size.x + (1 - axes) * placement.FAR end,
    function(point, size) return neap.norm(axes * point) - size.x end,
    function(start, step, size)
      local square = neap.max(dot(axes * step, step), PARALLEL * dot(step, step))
      local nearest = -dot(axes * start, step) / square
      local miss = neap.norm(axes * (start + nearest * step))
      local half = neap.sqrt(neap.max((size.x - miss) * (size.x + miss), 0) / square)
      local span = spans.only_if(neap.le(miss, size.x), nearest - half, nearest + half)
      return span[1], span[2]
    end
  )
end

forms.ball = round("ball", vec(1, 1, 1))
forms.rod = round("cylinder", vec(1, 1, 0))

forms.box = convex("box", function(half) return half end, function(point, half)
  local beyond = neap.abs(point) - half
  return neap.norm(neap.max(beyond, 0)) + neap.min(neap.max(beyond), 0)
end, function(start, step, half)
  local rate = neap.max(neap.abs(step), PARALLEL * neap.norm(step))
  local ahead = neap.where(neap.lt(step, 0), start, -start)
  return neap.max((ahead - half) / rate), neap.min((ahead + half) / rate)
end)

---@param leaf neap.Solid
---@param sampler neap.Sampler
---@param region table
---@param start neap.Value
---@return table
local function on_grid(leaf, sampler, region, start)
  local stance, range = leaf.stance --[[@as neap.Stance]], sampler.grid:range(region)
  return {
    turn = stance.turn,
    offset = stance.offset - placement.triple(sampler.grid.origin) - sampler.spacing * (start + 0.5),
    scale = stance.scale,
    spacing = sampler.spacing,
    margin = sampler.margin,
    from = range.from,
    to = range.to,
  }
end

---@param path string
---@param area? fun(grid: neap.Grid): number[] For a picture.
---@return neap.Form
function forms.mesh(path, area)
  neap.check.that(type(path) == "string", "a shape's path", "a string", path)
  local form = {}
  local function read(sampler)
    sampler.files[form] = sampler.files[form] or { native.read_mesh(path, area and area(sampler.grid)) }
    return table.unpack(sampler.files[form])
  end
  function form.box(_, sampler)
    local _, low, high = read(sampler)
    if low[1] > high[1] then return vec(0, 0, 0), vec(0, 0, 0) end
    return (vec(low) + high) / 2, (vec(high) - low) / 2
  end
  function form.distance(leaf, sampler, into, region)
    into:before_write()
    native.mesh_distances(into.grid.run.runtime, into.handles, (read(sampler)), on_grid(leaf, sampler, region, 0))
  end
  function form.spans(leaf, sampler, into, region, ray)
    local links = on_grid(leaf, sampler, region, ray.start)
    links.step, links.span = ray.step, spans.LINK
    into:before_write()
    native.mesh_spans(into.grid.run.runtime, into.handles, (read(sampler)), links)
  end
  return form
end

return forms
