-- Poiseuille flow: a uniform force drives the parabola u = 4 y (1 - y) between walls at y = 0 and 1.
local neap = require "neap"
local opt = neap.options { n = { 32, help = "cells across the channel" }, re = { 1, help = "1 / viscosity" } }

local largest_error = neap
  .kind({ fields = { u = neap.vector } })
  :max("error", function(c) return neap.norm(c.u - { 4 * c.y * (1 - c.y), 0 }) end)

return neap.flow {
  grid = neap.grid { cells = { 4, opt.n }, size = { 4 / opt.n, 1 }, periodic = { "x" } },
  viscosity = 1 / opt.re,
  force = { 8 / opt.re, 0 },
  speed = 1,
  stop = { steady = 1e-10 },
  pictures = { "u" },
  results = function(flow) return { error = largest_error(flow), profile = flow:profile { x = 0 } } end,
}
