-- Poiseuille flow: the parabola u = 4 y (1 - y) between walls at y = 0 and 1.
local neap = require "neap"
local opt = neap.options {
  n = { 32, help = "cells across the channel" },
  re = { 1, help = "1 / viscosity" },
  drive = { "force", choices = { "force", "inlet" }, help = "a uniform force, or an inlet and an outlet" },
}
local has_inlet = opt.drive == "inlet"
local length = has_inlet and 2 * opt.n or 4

local function parabola(c) return neap.vec(4 * c.y * (1 - c.y), 0) end

return neap.flow {
  grid = neap.grid { cells = { length, opt.n }, size = { length / opt.n, 1 }, periodic = { not has_inlet } },
  viscosity = 1 / opt.re,
  force = not has_inlet and { 8 / opt.re, 0 } or nil,
  left = has_inlet and neap.inlet(parabola) or nil,
  right = has_inlet and neap.outlet(0) or nil,
  speed = 1,
  stop = { steady = has_inlet and 1e-7 or 1e-10 },
  pictures = { "u" },
  reference = { field = "u", exact = parabola, norm = "max" },
  results = function(flow) return { profile = flow:profile { x = has_inlet and 1 or 0 } } end,
}
