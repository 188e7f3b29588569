-- A shock tube: two states of an ideal gas meet at x = 0.5. By default it is Sod's (1978).
local neap = require "neap"
local opt =
  neap.options { n = 200, rho_left = 1, u_left = 0, p_left = 1, rho_right = 0.125, u_right = 0, p_right = 0.1 }

local exact = neap.riemann_problem {
  left = { rho = opt.rho_left, u = opt.u_left, p = opt.p_left },
  right = { rho = opt.rho_right, u = opt.u_right, p = opt.p_right },
  at = 0.5,
}

return neap.gas {
  grid = neap.grid { cells = { opt.n }, size = { 1 } },
  rho = exact.rho,
  u = exact.u,
  p = exact.p,
  rest = neap.open(),
  stop = { time = tonumber(("%.2g"):format(0.35 / exact.speed)) }, -- No wave has left. It is 0.2 for Sod's.
  reference = { field = "rho", exact = exact.rho, norm = "l1" },
}
