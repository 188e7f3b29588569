-- De Vahl Davis's isotherms in the heated cavity, at Ra 1e3 to 1e6.
local neap = require "neap"

return function(case)
  case:describe {
    title = "Isotherms in a heated cavity",
    citation = "de Vahl Davis (1983), Int. J. Numer. Methods Fluids 3, 249",
  }
  local panels = {}
  for power = 3, 6 do
    local run <close> = neap.run("heated_cavity", { ra = 10 ^ power, n = case.full and 96 or 16 })
    table.insert(panels, {
      title = ("Ra 1e%d: Nusselt number %.3f"):format(power, run.results.nusselt),
      neap.image(run.flow, "T"),
      neap.contours(run.flow, "T", neap.vec(9, function(n) return n / 10 end)),
    })
  end
  case:plot("de_vahl_davis", table.unpack(panels))
end
