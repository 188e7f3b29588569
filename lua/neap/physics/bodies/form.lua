-- What a body's shape gives it: its distances, its size and its moments.
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"

local vec, where = neap.vec, neap.where

---@class neap.BodyForm
---@field distance neap.Field On a grid of its own, where the body stands at the start.
---@field middle neap.Value Of that grid.
---@field half neap.Value From there, the half sizes of a box that holds the body.
---@field radius number And the radius of a ball that does.
---@field endless boolean[] The periodic axes that it fills.
---@field volume number
---@field thickened number The share of that which its thin parts have gained.
---@field centroid neap.Value
---@field inertia fun(pivot: neap.Value): neap.Value[] At unit density: six by six.
---@field shell fun(pivot: neap.Value): neap.Value[] The same for a layer one cell thick on its surface.

local Form = neap.kind { fields = { distance = neap.scalar }, params = { "middle1", "middle2", "middle3" } }

---@param c neap.Cell
---@return neap.Value
local function offset(c) return rigid.triple(c.position) - vec(c.middle1, c.middle2, c.middle3) end

local moments = Form:sum("body_moments", function(c)
  local r, depth, sums = offset(c), -c.distance / c.spacing.x, {}
  local shares = { solid = neap.clamp(0.5 + depth, 0, 1), shell = neap.max(1 - neap.abs(depth), 0) }
  for name, share in pairs(shares) do
    sums[name] = share * vec(1, r.x, r.y, r.z, r.x * r.x, r.y * r.y, r.z * r.z, r.y * r.z, r.z * r.x, r.x * r.y)
  end
  return sums
end)

local extent = Form:max("body_extent", function(c)
  local r, dx = offset(c), c.spacing.x
  local found = vec(neap.abs(r.x), neap.abs(r.y), neap.abs(r.z), neap.norm(r)) + dx / 2 - neap.max(c.distance, 0)
  return where(neap.lt(c.distance, dx), found, 0)
end)

---@param sums neap.Value Of 1, r and the products of its components.
---@param shift neap.Value From the pivot to where r is 0.
---@return neap.Value[]
local function inertia_matrix(sums, shift)
  local volume, first = sums[1], vec(sums[2], sums[3], sums[4])
  local second = { vec(sums[5], sums[10], sums[9]), vec(sums[10], sums[6], sums[8]), vec(sums[9], sums[8], sums[7]) }
  local moment, rows = first + volume * shift, {}
  for n = 1, 3 do
    second[n] = second[n] + first[n] * shift + shift[n] * moment
  end
  for n = 1, 3 do
    local unit = rigid.unit(3, n)
    rows[n] = rigid.join(volume * unit, rigid.cross(moment, unit))
    rows[n + 3] = rigid.join(rigid.cross(unit, moment), (second[1].x + second[2].y + second[3].z) * unit - second[n])
  end
  return rows
end

---@param shape neap.Shape
---@param grid neap.Grid
---@return neap.BodyForm? form Nil if it covers nothing.
return function(shape, grid)
  local distance, added = shape:distances(grid)
  if not distance then return nil end
  local own = distance.grid
  local middle = rigid.triple(vec(own.origin) + vec(own.size) / 2)
  local call = { distance = distance, middle1 = middle.x, middle2 = middle.y, middle3 = middle.z }
  local sums, most = moments(call), extent(call)
  local solid, shell = own.cell_volume * sums.solid, own.cell_volume * sums.shell
  if solid[1] == 0 or most[4] < 1.4 * neap.max(grid.spacing) then return nil end
  return {
    distance = distance,
    middle = middle,
    half = vec(most[1], most[2], most[3]),
    radius = most[4],
    endless = own.periodic,
    volume = solid[1],
    thickened = added,
    centroid = middle + vec(solid[2], solid[3], solid[4]) / solid[1],
    inertia = function(pivot) return inertia_matrix(solid, middle - pivot) end,
    shell = function(pivot) return inertia_matrix(shell, middle - pivot) end,
  }
end
