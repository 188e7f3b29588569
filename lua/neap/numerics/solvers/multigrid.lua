-- Multigrid: one V(2,2) cycle of red-black Gauss-Seidel preconditions each step of conjugate gradients (Tatebe 1993).
-- Residuals are summed onto the coarser grid, and corrections come back as constants. The colours are reversed on the
-- way up, which keeps the cycle symmetric.
local cg = require "neap.numerics.solvers.cg"
local coarsen = require "neap.numerics.solvers.coarsening"
local neap = require "neap"

local where = neap.where
local PATIENCE = 30

---With even cells and no obstacles one diagonal serves for all, as long as it knows the axes with only one cell.
---@param level neap.Problem
---@return number
local function uniform_drain(level)
  local drain = 0
  for axis, count in ipairs(level.grid.cells) do
    local sides = count > 1 and 2 or neap.max(neap.vec(2 - level:reflection(axis, -1) - level:reflection(axis, 1)))
    drain = drain + sides * level.conductances[axis]
  end
  return drain
end

---The passes of one grid, and through `coarser` those of the rest.
---@param level neap.Problem
---@return table
local function passes_for(level)
  local names = { drain = uniform_drain(level), inverse = level.names.open and level:scratch "inverse" or nil }
  local function inverse(c)
    if names.inverse then return c.inverse end
    local diagonal = level.mass * c.cell_volume - c.weight * c.drain
    return where(neap.eq(diagonal, 0), 0, 1 / diagonal)
  end
  local function relax(c) return { phi = c.phi + inverse(c) * (c.b - level:apply(c, "phi")) } end
  local passes = {
    stiffness = names.drain / level.cell_volume,
    invert = names.inverse
      and level:kernel("invert", function(c) return { inverse = level:inverse_diagonal(c) } end, names),
    red = level:kernel("smooth", relax, names, { colour = "red" }),
    black = level:kernel("smooth", relax, names, { colour = "black" }),
    first_red = level:kernel("smooth_from_zero", function(c)
      local half = neap.total(c.index) * 0.5
      return { phi = where(neap.eq(half, neap.floor(half)), inverse(c) * c.b, 0) }
    end, names),
  }
  if level.grid.cell_count == 1 then return passes end

  local coarse, left = coarsen(level), level:scratch "residual"
  passes.residual = level:kernel("remainder", function(c) return { r = c.b - level:apply(c, "phi") } end, { r = left })
  passes.restrict = coarse:kernel("restrict", function(c) return { b = neap.fine(c, "r") } end, { r = left })
  passes.prolong = level:kernel("prolong", function(c)
    if level.has_obstacles then return { phi = c.phi + where(neap.eq(c.volume, 0), 0, neap.coarse(c, "below")) } end
    return { phi = c.phi + neap.coarse(c, "below") }
  end, { below = coarse.phi })
  passes.coarser, passes.left = passes_for(coarse), left
  return passes
end

---@param level table
---@param reach number How far a Helmholtz solve spreads, squared; infinite for Poisson's.
local function cycle(level, reach)
  level.first_red()
  if not level.coarser then return end
  level.black()
  level.red()
  level.black()
  -- Where diffusion spans less than a cell, smoothing is a solve.
  if reach * level.stiffness > 1 then
    level.residual()
    level.restrict()
    level.left:discard()
    cycle(level.coarser, reach)
    level.prolong()
  end
  level.black()
  level.red()
  level.black()
  level.red()
end

---@param problem neap.Problem
---@return neap.Iteration
return function(problem)
  local iteration = cg(problem, function(z, r)
    local finest = passes_for(problem:with { phi = z, b = r, last_widths = { 1, 1, 1 }, kernels = {} })
    local reach
    local prepare = problem:per_weight(function(weight)
      local level = finest
      reach = problem.mass == 0 and math.huge or -weight
      while level do
        if level.invert then level.invert() end
        level = level.coarser
      end
    end)
    return function()
      prepare()
      cycle(finest, reach)
    end
  end)
  iteration.patience = PATIENCE
  return iteration
end
