-- Natural convection in a square, hot on the left and cold on the right (de Vahl Davis 1983).
-- The unit of time is L^2 / kappa.
local neap = require "neap"
local opt =
  neap.options { ra = { 1e4, help = "the Rayleigh number" }, pr = { 0.71, help = "the Prandtl number" }, n = 96 }

local heat_flux = neap.kind({ fields = { T = neap.scalar } }):mean(
  "heat_flux",
  function(c) return { nusselt = -neap.derivative(c:along("x", -0.5), "T", "x") } end,
  { region = { x = 0 } }
)
local nusselt = opt.pr == 0.71 and ({ [1e3] = 1.118, [1e4] = 2.243, [1e5] = 4.519, [1e6] = 8.8 })[opt.ra]

return neap.flow {
  grid = neap.grid { cells = { opt.n, opt.n }, size = { 1, 1 } },
  viscosity = opt.pr,
  speed = 1 + math.sqrt(opt.ra) / 4,
  scalars = {
    T = {
      start = function(c) return 1 - c.x end,
      left = neap.dirichlet(1),
      right = neap.dirichlet(0),
      diffusivity = 1,
      buoyancy = { 0, opt.ra * opt.pr },
      reference = 0.5,
    },
  },
  stop = { steady = 1e-4 },
  series = heat_flux,
  reference = nusselt and { field = "nusselt", value = nusselt },
  pictures = { "T", "u" },
  results = function(flow)
    local vertical, horizontal = flow:profile { x = 0.5 }, flow:profile { y = 0.5 }
    return {
      nusselt = heat_flux(flow).nusselt,
      u_max = neap.max(vertical.u_x),
      v_max = neap.max(horizontal.u_y),
      vertical = vertical,
      horizontal = horizontal,
    }
  end,
}
