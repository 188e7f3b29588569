-- The projection method's options, and what it says of them.
local neap = require "neap"
local pressure = require "neap.physics.methods.pressure"
local problems = require "neap.physics.methods.stokes.problem"

local COARSE = 25 -- A cell Reynolds number.

---@param flow neap.Flow
---@param defaults table
---@param scheme neap.StageScheme
---@return table options
---@return string[] notes
---@return string remedy
return function(flow, defaults, scheme)
  local options = pressure.options({
    cfl = { scheme.cfl, help = "the most cells that fluid crosses in a step" },
    advection = { "upwind", choices = { "upwind", "central" }, help = "central damps nothing, and ripples if coarse" },
    viscous = problems.option(),
  }, defaults, "projection")
  local stable = ("at most %g, or the run would be unstable"):format(scheme.advective)
  neap.check.that(options.cfl <= scheme.advective, "cfl", stable, options.cfl)
  local cell_reynolds = flow.speed * neap.max(flow.grid.spacing) / flow.viscosity
  local note = ("Projection: cell Reynolds number %.3g"):format(cell_reynolds)
  if cell_reynolds > COARSE then note = note .. ", so layers along walls and the smallest eddies are not resolved" end
  local remedy = options.dt and "lower dt, or leave it out" or "lower cfl"
  if options.sweeps then remedy = "raise sweeps, or leave it out; or " .. remedy end
  if options.advection == "central" then remedy = "leave out advection=central; or " .. remedy end
  return options, { note }, remedy
end
