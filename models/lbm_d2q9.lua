-- Lattice Boltzmann written out: D2Q9 with the BGK collision, in lattice units. A stream passes a disc and slows.
-- To simulate a flow, use neap.flow instead, as models/cavity.lua does.
local neap = require "neap"
local dot, eq, vec, where = neap.dot, neap.eq, neap.vec, neap.where
local opt = neap.options { n = 256, tau = 0.56, speed = { 0.08, help = "in cells a step" } }
if opt.tau <= 0.5 then neap.refuse "tau must exceed 1/2, as the viscosity is (tau - 1/2) / 3" end

local DIRECTIONS = { { 0, 0 }, { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 }, { 1, 1 }, { -1, 1 }, { -1, -1 }, { 1, -1 } }
local WEIGHTS = { 4 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 36, 1 / 36, 1 / 36, 1 / 36 }
local OPPOSITE = { 1, 4, 5, 2, 3, 8, 9, 6, 7 }
local Fluid =
  neap.kind { fields = { f = neap.components(9), solid = neap.mask, near = neap.mask }, params = { "omega" } }

local function moments(f)
  local rho, momentum = neap.total(f), 0
  for i, direction in ipairs(DIRECTIONS) do
    momentum = momentum + vec(direction) * f[i]
  end
  return rho, momentum / rho
end

local function equilibrium(rho, u)
  return vec(9, function(i)
    local along = dot(DIRECTIONS[i], u)
    return WEIGHTS[i] * rho * (1 - 1.5 * dot(u, u) + 4.5 * along ^ 2 + 3 * along)
  end)
end

-- A population arrives from the cell behind or, if that is solid, is the cell's own opposite one turned back.
local function arriving(c, i)
  local behind = c(-vec(DIRECTIONS[i]))
  local beside_solid = where(eq(c.solid, 1), WEIGHTS[i], where(eq(behind.solid, 1), c.f[OPPOSITE[i]], behind.f[i]))
  return where(eq(c.near, 1), beside_solid, behind.f[i]) -- Lets most cells skip the test of their neighbours.
end

local function streamed(c)
  return vec(9, function(i) return arriving(c, i) end)
end

local collide = Fluid:kernel("collide", function(c)
  local f = streamed(c)
  local rho, u = moments(f)
  return { f = (1 - c.omega) * f + equilibrium(c.omega * rho, u) }
end)

local function from_disc(c) return neap.norm(c.position - c.cells * { 0.25, 0.49 }) - c.cells.x / 16 end
local function speed(f) return neap.norm(select(2, moments(f))) end
-- The collision works out this velocity anyway, so its limit costs one comparison.
local fastest = Fluid:max("fastest", function(c) return speed(streamed(c)) end)

local fluid = Fluid:on(neap.grid { cells = { opt.n, opt.n }, periodic = true }, {
  omega = 1 / opt.tau,
  f = equilibrium(1, vec(opt.speed, 0)),
  solid = function(c) return where(neap.lt(from_disc(c), 0), 1, 0) end,
  near = function(c) return where(neap.lt(from_disc(c), 2), 1, 0) end,
})

return neap.model {
  state = fluid,
  dt = 1,
  fixed_step = true,
  step = function() collide(fluid) end,
  stop = { steps = 4000 },
  limits = { { name = "the speed", value = fastest, at_most = 0.3, remedy = "lower speed, or raise tau" } },
  series = Fluid:sum("mass", function(c) return { mass = where(eq(c.solid, 1), 0, neap.total(c.f)) } end),
  pictures = { speed = function(c) return speed(c.f) end },
  mask = "solid",
}
