-- Heat in a plate or a cube that is hot on the left and insulated elsewhere: u_t = nu * laplacian(u).
local neap = require "neap"
local opt = neap.options {
  n = { 128, help = "cells along each side" },
  dim = { 2, help = "dimensions", choices = { 2, 3 } },
  nu = { 0.01, help = "diffusivity" },
}

local Heat = neap.kind { fields = { u = neap.scalar }, params = { "nu" } }

local diffuse = Heat:kernel("diffuse", function(c)
  local around = 0
  for axis = 1, c.dim do
    around = around + (c:along(axis, -1).u + c:along(axis, 1).u)
  end
  return { u = c.u + c.nu * c.dt / c.dx ^ 2 * (around - 2 * c.dim * c.u) }
end)

local function per_axis(value) return { value, value, opt.dim == 3 and value or nil } end

local grid = neap.grid { cells = per_axis(opt.n), size = per_axis(1) }
local plate = Heat:on(grid, {
  nu = opt.nu,
  u = { start = 0, left = neap.dirichlet(1), rest = neap.neumann(0) },
})

local function stability(s) return 2 * opt.dim * s.nu * s.dt / grid.dx ^ 2 end

return neap.model {
  state = plate,
  dt = 0.4 / opt.dim * grid.dx ^ 2 / opt.nu,
  step = function() diffuse(plate) end,
  stop = { time = 10 },
  limits = { { name = "2 dim nu dt / dx^2", value = stability, at_most = 1, remedy = "give nu as the option" } },
  series = Heat:mean("mean", function(c) return { mean = c.u } end),
}
