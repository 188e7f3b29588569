-- The cavity at Re 1000 as Ghia, Ghia and Shin drew it: centreline profiles, and streamlines with the vortex centres.
local neap = require "neap"

local LEVELS = {
  -0.1175,
  -0.115,
  -0.11,
  -0.1,
  -0.09,
  -0.07,
  -0.05,
  -0.03,
  -0.01,
  -1e-4,
  1e-6,
  1e-5,
  5e-5,
  1e-4,
  2.5e-4,
  5e-4,
  1e-3,
  1.5e-3,
}
local Stream = neap.kind { fields = { u = neap.vector, psi = neap.scalar, spin = neap.scalar } }
local spin = Stream:kernel("spin", function(c) return { spin = -neap.vorticity(c) } end)

local function stream_function(flow)
  local state = Stream:on(flow.grid, { u = flow.u, psi = { rest = neap.dirichlet(0) } })
  spin(state)
  neap.poisson { phi = state.psi, b = state.spin }()
  return state
end

-- The extreme of sign * psi in a region, placed by a parabola along each axis.
local function centre(psi, sign, region)
  local best, at = -math.huge, nil
  for j = region.y[1], region.y[2] do
    for i, value in ipairs(psi:values { x = region.x, y = j }) do
      if sign * value > best then
        best, at = sign * value, neap.vec(region.x[1] + i - 1, j)
      end
    end
  end
  return neap.vec(2, function(axis)
    local step = neap.vec(2 - axis, axis - 1)
    local before, after = sign * psi:at(table.unpack(at - step)), sign * psi:at(table.unpack(at + step))
    return (at[axis] + 0.5 + (after - before) / (2 * (2 * best - before - after))) * psi.grid.dx
  end)
end

return function(case)
  case:describe {
    title = "The lid-driven cavity at Re 1000",
    citation = "Ghia, Ghia and Shin (1982), J. Comput. Phys. 48, 387; centres from Botella and Peyret (1998)",
  }
  local n = case.full and 192 or 64
  local run <close> = neap.run("cavity", { re = 1000, n = n }, { time = not case.full and 40 or nil })
  local state, published = stream_function(run.flow), neap.table "botella1998_re1000_vortices.csv"
  local whole, low, high = { 1, n - 2 }, { 1, n // 3 }, { 2 * n // 3, n - 2 }
  local found = { x = {}, y = {}, label = "Neap's centres", style = "points" }
  for row, region in ipairs { { x = whole, y = whole }, { x = high, y = low }, { x = low, y = low } } do
    local at = centre(state.psi, neap.sign(published.psi[row]), region)
    found.x[row], found.y[row] = at.x, at.y
    local distance = neap.norm(at - { published.x[row], published.y[row] })
    case:check(published.vortex[row] .. " vortex: distance from the published centre", distance, { below = 1 / n })
  end
  local u, v = neap.table "ghia1982_u.csv", neap.table "ghia1982_v.csv"
  local vertical, horizontal = run.results.vertical, run.results.horizontal
  case:plot("ghia", { title = "Streamlines", x = "x", y = "y", neap.contours(state, "psi", LEVELS), found }, {
    title = "Centrelines",
    x = "y for u, and x for v",
    { x = vertical.y, y = vertical.u_x, label = "u" },
    { x = horizontal.x, y = horizontal.u_y, label = "v" },
    { x = u.y, y = u.u_re1000, label = "u, Ghia et al.", style = "points" },
    { x = v.x, y = v.v_re1000, label = "v, Ghia et al.", style = "points" },
  })
end
