-- Heat decays as the analytic solution does, at second order, in 2-D and 3-D.
-- With u = 1 on the left and no flux elsewhere, one exact solution is
--   u = 1 - sin(pi x / 2) cos(pi y) cos(2 pi z) exp(-nu pi^2 (1/4 + 1 + 4) t),   less the z terms in 2-D.
local neap = require "neap"

local NU, END, WAVES = 0.01, 2, { 0.5, 1, 2 }

local function exact(c, t)
  local mode = neap.sin(math.pi * WAVES[1] * c.x)
  for axis = 2, c.dim do
    mode = mode * neap.cos(math.pi * WAVES[axis] * c.position[axis])
  end
  for axis = 1, c.dim do
    mode = mode * math.exp(-NU * (math.pi * WAVES[axis]) ^ 2 * t)
  end
  return 1 - mode
end

local Plate = neap.kind { fields = { u = neap.scalar }, params = { "reached" } }
local largest_error = Plate:max("error", function(c) return neap.abs(c.u - exact(c, c.reached)) end)

return function(case)
  case:describe {
    title = "Heat in a plate and a cube",
    equation = "u_t = ν ∇²u",
    citation = "An exact decaying mode",
  }
  local panels = {}
  for dim, sizes in pairs { [2] = { 16, 32, 64, 128 }, [3] = { 8, 16, 32, 64 } } do
    local errors = {}
    for s, n in ipairs(sizes) do
      local run <close> = neap.run(
        "heat",
        { n = n, dim = dim, nu = NU },
        { time = END, start = { u = function(c) return exact(c, 0) end } }
      )
      errors[s] = largest_error(run.state, { reached = run.time })
    end
    panels[dim - 1] = case:convergence {
      label = ("%d-D, largest error"):format(dim),
      sizes = sizes,
      errors = errors,
      order = 2,
      within = 0.1,
    }
  end
  case:plot("heat", table.unpack(panels))
end
