-- The heat that convection carries across a square, against de Vahl Davis.
local neap = require "neap"

return function(case)
  case:describe {
    title = "Heated cavity",
    equation = "u_t + u · ∇u = −∇p + Pr ∇²u + Ra Pr T ŷ,  T_t + u · ∇T = ∇²T",
    citation = "de Vahl Davis (1983), Int. J. Numer. Methods Fluids 3, 249",
  }
  local published = case:reference "devahldavis1983.csv"
  local ours = { x = {}, y = {}, label = "projection", style = "both" }
  for row, ra in ipairs(published.ra) do
    if ra > 1e4 and not case.full then break end
    local run <close> = neap.run("heated_cavity", { ra = ra, n = not case.full and 48 or ra == 1e6 and 128 or nil })
    local expected = published.nu_mean[row]
    case:check(
      ("Ra %g: Nusselt number"):format(ra),
      run.results.nusselt,
      { near = expected, within = (ra < 1e6 and 0.01 or 0.02) * expected }
    )
    ours.x[row], ours.y[row] = ra, run.results.nusselt
  end
  case:plot("heated_cavity", {
    title = "Heated cavity",
    x = "Rayleigh number",
    y = "Nusselt number",
    log = "xy",
    ours,
    { x = published.ra, y = published.nu_mean, label = "de Vahl Davis", style = "points" },
  })
end
