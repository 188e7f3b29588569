-- The options of stable fluids, and the version that fits a flow.
local neap = require "neap"
local pressure = require "neap.physics.methods.pressure"

local GAME = { solver = "gauss_seidel", sweeps = 20 }

---@param flow neap.Flow
---@param defaults table
---@return table
return function(flow, defaults)
  local given = pressure.options({
    cfl = { 1, help = "the most cells that fluid crosses in a step" },
    diffusion = { "implicit", choices = { "implicit", "explicit" } },
    form = { "balanced", choices = { "balanced", "paper" }, help = "the paper's loses dye, and stirs layered fluid" },
    version = { type = "string", choices = { "grid", "fourier", "game" }, help = "fourier where it fits, else grid" },
  }, defaults, "stam")
  local options = setmetatable({ is_paper = given.form == "paper" }, { __index = given })
  local fits = not flow.sides[1]
    and not (flow.geometry.has_bodies or flow.moving)
    and not (given.solver or given.sweeps)
    and given.diffusion == "implicit"
  options.version = given.version or fits and "fourier" or "grid"
  if options.version == "fourier" and not fits then
    neap.refuse "version=fourier needs a periodic domain with no obstacle, implicit diffusion, and no solver or sweeps"
  elseif options.version == "game" then
    options.solver, options.sweeps = given.solver or GAME.solver, given.sweeps or not given.tol and GAME.sweeps or nil
  end
  return options
end
