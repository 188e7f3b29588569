-- Stam's smoke: warm dye rises from a source on the floor of a closed box.
local neap = require "neap"
local opt = neap.options {
  n = { type = "number", help = "cells along each side; 200, or 48 in 3-D" },
  dim = { 2, choices = { 2, 3 } },
  obstacle = { false, help = "a ball in the way" },
  movable = { false, help = "a ball that the mouse drags, in neap view" },
  viscosity = 1e-4,
}

local n = opt.n or opt.dim == 2 and 200 or 48
local function per_axis(x, y) return { x, y, opt.dim == 3 and x or nil } end

-- Fills a spot with dye, a little off centre, so that the plume does not stay symmetric.
local function source(c)
  local spot = neap.exp(-(neap.norm(c.position - per_axis(0.49, 0.1)) / 0.04) ^ 4)
  return 8 * spot * (1 - c.dye)
end

-- In `neap view`, the mouse drags the fluid along and leaves dye.
local Brush =
  neap.kind { fields = { u = neap.vector, dye = neap.scalar }, params = { "at_x", "at_y", "at_z", "push_x", "push_y" } }
local brush = Brush:kernel("brush", function(c)
  local offset = c.position - { table.unpack({ c.at_x, c.at_y, c.at_z }, 1, c.dim) }
  local spot = neap.exp(-neap.dot(offset, offset) / 0.025 ^ 2)
  return { u = c.u + spot * neap.vec(table.unpack({ c.push_x, c.push_y, 0 }, 1, c.dim)), dye = neap.max(c.dye, spot) }
end)

local function stir(flow, drag)
  local at, push = drag.position, neap.clamp(20 * drag.motion, -1, 1)
  if opt.movable then return flow:steer("ball", at) end
  brush(flow, { at_x = at.x, at_y = at.y, at_z = at[3] or 0, push_x = push.x, push_y = push.y })
end

local ball = neap.shapes[opt.dim == 2 and "circle" or "sphere"] { centre = per_axis(0.5, 0.5), radius = 0.08 }

return neap.flow {
  method = "stam",
  grid = neap.grid { cells = per_axis(n, n), size = per_axis(1, 1) },
  viscosity = opt.viscosity,
  speed = 0.6,
  rest = neap.slip(),
  obstacles = opt.movable and { ball = neap.body { shape = ball } } or opt.obstacle and ball or nil,
  scalars = { dye = { source = source, dissipation = 0.1, buoyancy = per_axis(0, 0.5) } },
  stam = { dt = 1 / 60 },
  stop = { time = 6 },
  on_drag = stir,
  pictures = { "dye", "u" },
}
