-- Poisson's equation, div(k grad phi) = b, on square cells in a box of width 1. Each step is one solve.
local neap = require "neap"
local opt = neap.options {
  n = { 128, help = "cells along each side" },
  nx = { type = "number", help = "instead of n" },
  ny = { type = "number", help = "instead of n" },
  dim = { 2, choices = { 2, 3 } },
  boundary = { "dirichlet", choices = { "dirichlet", "neumann", "periodic" } },
  disc = { false, help = "an insulating disc in the middle" },
  bubbles = { type = "number", help = "k in a lattice of bubbles, 7 along each side; elsewhere it is 1" },
  solver = {
    type = "string",
    help = "jacobi, gauss_seidel, cg, multigrid, fft, filter or a Lua file; else the fastest",
  },
  tol = { type = "number", help = "of the residual, relative to b; 1e-8, or what the precision allows" },
  sweeps = { type = "number", help = "a fixed number of iterations, instead of a tolerance" },
  rank = { type = "number", help = "of a filter" },
  omega = { type = "number", help = "the relaxation of jacobi, gauss_seidel or filter" },
}

local cells = neap.vec(opt.dim, function(axis) return ({ opt.nx, opt.ny })[axis] or opt.n end)
local grid = neap.grid { cells = cells, size = cells / cells[1], periodic = opt.boundary == "periodic" }
local size = neap.vec(grid.size)

local function in_disc(c) return neap.all(opt.disc, neap.lt(neap.norm(c.position - size / 2), neap.min(size) / 5)) end

-- Two bumps of opposite sign, which face each other across the middle, so that b sums to zero.
local function bumps(c)
  local function bump(side)
    return neap.exp(
      -150 * neap.total((c.position / size - 0.5 - side * neap.vec(c.dim, function(d) return 0.3 / d end)) ^ 2)
    )
  end
  return neap.where(in_disc(c), 0, bump(1) - bump(-1))
end

local function coefficient(c)
  local place = 7 * c.position / size
  return neap.where(neap.lt(neap.norm(place - neap.floor(place) - 0.5), 0.3), opt.bubbles, 1)
end

local fields =
  { phi = neap.scalar, b = neap.scalar, k = opt.bubbles and neap.scalar, solid = opt.disc and neap.mask or nil }
local state = neap.kind({ fields = fields }):on(grid, {
  phi = { rest = opt.boundary ~= "periodic" and neap[opt.boundary](0) or nil },
  b = bumps,
  k = opt.bubbles and coefficient,
  solid = opt.disc and function(c) return neap.where(in_disc(c), 1, 0) end or nil,
})
neap.own_state(state, { mask = opt.disc and "solid" or nil }) -- The solver's set-up reads the disc.

local solve = neap.poisson {
  phi = state.phi,
  b = state.b,
  coefficient = opt.bubbles and state.k,
  solid = opt.disc and state.solid or nil,
  solver = opt.solver,
  tolerance = opt.tol,
  sweeps = opt.sweeps,
  rank = opt.rank,
  omega = opt.omega,
}

return neap.model {
  state = state,
  dt = 1,
  step = function() solve() end,
  stop = { steps = 1 },
  mask = opt.disc and "solid" or nil,
  pictures = { "phi", "b" },
  results = function() return { iterations = solve.iterations, residual = solve.residual, history = solve.history } end,
}
