-- The mound with its scheme written out: finite volumes with the Rusanov flux, first order.
--   h_t + (hu)_x + (hv)_y = 0,   (hu)_t + (hu u + g h^2/2)_x + (hu v)_y = 0,   and likewise for hv.
local neap = require "neap"
local abs, max, sqrt, vec = neap.abs, neap.max, neap.sqrt, neap.vec

local n = neap.options({ n = 64 }).n

local Water = neap.kind { fields = { h = neap.scalar, hu = neap.scalar, hv = neap.scalar }, params = { "g" } }

local function conserved(c) return vec(c.h, c.hu, c.hv) end
local function velocity(c, axis) return conserved(c)[1 + axis] / c.h end
local function wave_speed(c, axis) return abs(velocity(c, axis)) + sqrt(c.g * c.h) end

local function flux(c, axis)
  local carried = conserved(c) * velocity(c, axis)
  carried[1] = conserved(c)[1 + axis]
  carried[1 + axis] = carried[1 + axis] + c.g / 2 * c.h ^ 2
  return carried
end

-- Twice the flux through the face between c and the next cell along an axis.
local function rusanov(c, axis)
  local beyond = c:along(axis, 1)
  local speed = max(wave_speed(c, axis), wave_speed(beyond, axis))
  return flux(c, axis) + flux(beyond, axis) - speed * (conserved(beyond) - conserved(c))
end

local flow = Water:kernel("flow", function(c)
  local outflow = (rusanov(c, 1) - rusanov(c(-1, 0), 1)) + (rusanov(c, 2) - rusanov(c(0, -1), 2))
  local new = conserved(c) - c.dt / c.dx / 2 * outflow
  return { h = new[1], hu = new[2], hv = new[3] }
end)

local stability = Water:max("stability", function(c) return c.dt / c.dx * (wave_speed(c, 1) + wave_speed(c, 2)) end)

local pond = Water:on(neap.grid { cells = { n, n }, periodic = true }, {
  g = 1,
  h = function(c)
    local from_centre = (c.index - n / 2) / (n / 6)
    return 1 + 0.4 * neap.exp(-neap.dot(from_centre, from_centre))
  end,
})

return neap.model {
  state = pond,
  dt = 0.35 * pond.grid.dx,
  step = function() flow(pond) end,
  stop = { steps = 117 },
  limits = { { name = "dt / dx (a_x + a_y)", value = stability, at_most = 1, remedy = "shorten dt" } },
  series = Water:sum("volume", function(c) return { volume = c.h } end),
}
