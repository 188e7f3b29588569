-- The shipped cylinder and sphere, against figures for an unbounded stream. The papers are as others quote them.
local neap = require "neap"

local WITHIN = 0.03

return function(case)
  case:describe {
    title = "A hot cylinder and a sphere",
    equation = "u_t + u · ∇u = −∇p + ν ∇²u,  ∇ · u = 0,  T_t + u · ∇T = (ν / Pr) ∇²T",
    citation = "Nusselt: the mean of Bharti et al. (2007) and Paramane and Sharma (2009). Re 100: Williamson (1996), "
      .. "Stojković et al. (2002), and for the sphere Johnson and Patel (1999)",
  }
  local function check(quantity, value, published)
    case:check(quantity, value, { near = published, within = WITHIN * published })
  end
  local hot <close> = neap.run("open_cylinder", { re = 20, n = 8 }, { time = 30 }) -- It is steady by 20.
  check("cylinder, Re 20: Nusselt number", hot.results.nusselt, 2.44)
  local wall = hot.results.surface
  local panels = { { title = "Re 20", x = "length from the front", y = "heat flux", { x = wall.s, y = wall.T_flux } } }
  if case.full then
    local cylinder <close> = neap.run("open_cylinder", { re = 100, n = 12 })
    check("cylinder, Re 100: St", cylinder.results.st, 0.164)
    check("cylinder, Re 100: cd", cylinder.results.cd, 1.3371)
    panels[2] = { title = "Re 100", x = "time", y = "cl", { x = cylinder.series.time, y = cylinder.series.cl } }
    local sphere <close> = neap.run("sphere", { re = 100 })
    check("sphere, Re 100: cd", sphere.results.cd, 1.087)
  end
  case:plot("wakes", table.unpack(panels))
end
