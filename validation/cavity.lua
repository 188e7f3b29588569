-- The lid-driven cavity's centrelines, against Ghia et al. at Re 100 and Botella and Peyret at Re 1000.
local neap = require "neap"

local mean_pressure = neap.kind({ fields = { p = neap.scalar } }):mean("mean", function(c) return c.p end)

-- Each centreline as the coordinate that runs along it, and the component of u that crosses it.
local LINES = {
  { along = "y", component = "x", name = "u", result = "vertical" },
  { along = "x", component = "y", name = "v", result = "horizontal" },
}

local function compare(case, run, label, tables, suffix, limit, panels)
  for n, line in ipairs(LINES) do
    local published = case:reference(tables:format(line.name))
    local places, expected, worst = published[line.along], published[line.name .. suffix], 0
    for row = 2, #places - 1 do -- The ends are on the walls.
      local point = line.along == "y" and { 0.5, places[row] } or { places[row], 0.5 }
      worst = math.max(worst, math.abs(run.flow:probe(point).u[line.component] - expected[row]))
    end
    case:check(("%s: largest error in %s"):format(label, line.name), worst, { below = limit })
    panels[n] = panels[n]
      or {
        title = label:match "[^,]*",
        x = line.along,
        y = line.name,
        { x = places, y = expected, label = "published", style = "points" },
      }
    local profile = run.results[line.result]
    table.insert(panels[n], { x = profile[line.along], y = profile["u_" .. line.component], label = label })
  end
end

return function(case)
  case:describe {
    title = "Lid-driven cavity",
    equation = "u_t + u · ∇u = −∇p + ν ∇²u,  ∇ · u = 0",
    citation = "Ghia, Ghia and Shin (1982), J. Comput. Phys. 48, 387; Botella and Peyret "
      .. "(1998), Comput. Fluids 27, 421",
  }
  local slow, fast = {}, {}
  for _, precision in ipairs { "f64", "f32", "f16" } do
    local run <close> = neap.run("cavity", { re = 100, n = 64, method = "lbm" }, { precision = precision })
    compare(case, run, "Re 100, lbm in " .. precision, "ghia1982_%s.csv", "_re100", 0.012, slow)
  end
  do
    local run <close> = neap.run("cavity", { re = 100, n = 64, method = "projection" })
    compare(case, run, "Re 100, projection", "ghia1982_%s.csv", "_re100", 0.012, slow)
  end
  do
    local run <close> = neap.run("cavity", { re = 1000, n = 48, method = "lbm" })
    compare(case, run, "Re 1000, lbm, n = 48", "botella1998_re1000_%s.csv", "", 0.03, fast)
  end
  if case.full then
    local projected <close> = neap.run("cavity", { re = 1000, n = 128, method = "projection" })
    compare(case, projected, "Re 1000, projection", "botella1998_re1000_%s.csv", "", 0.01, fast)
    local run <close> = neap.run("cavity", { re = 1000, n = 128, method = "lbm" })
    compare(case, run, "Re 1000, lbm", "botella1998_re1000_%s.csv", "", 0.006, fast)
    -- The lattice density is 1 + mach^2 p, as the lid's speed is 1.
    case:check(
      "Re 1000, lbm: relative change in mass",
      math.abs(mean_pressure(run.flow)) * run.results.mach ^ 2,
      { below = 1e-12 }
    )
  end
  case:plot("cavity", slow[1], slow[2], table.unpack(fast))
end
