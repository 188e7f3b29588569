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

local function relaxed(c, f)
  local rho, u = moments(f)
  return (1 - c.omega) * f + equilibrium(c.omega * rho, u)
end

-- Each population is read at one offset, and its opposite at the opposite one, so Neap streams them in place.
local function streamed(c)
  return vec(9, function(i) return where(eq(c.solid, 1), WEIGHTS[i], c(-vec(DIRECTIONS[i])).f[i]) end)
end

-- Near the disc, a population that would come from a solid cell is the cell's own opposite one, turned back.
local function bounced(c)
  return vec(9, function(i)
    local behind = c(-vec(DIRECTIONS[i]))
    return where(eq(behind.solid, 1), c.f[OPPOSITE[i]], behind.f[i])
  end)
end

local function from_disc(c) return neap.norm(c.position - c.cells * { 0.25, 0.49 }) - c.cells.x / 16 end
local function speed(f) return neap.norm(select(2, moments(f))) end

local fluid = Fluid:on(neap.grid { cells = { opt.n, opt.n }, periodic = true }, {
  omega = 1 / opt.tau,
  f = equilibrium(1, vec(opt.speed, 0)),
  solid = function(c) return where(neap.lt(from_disc(c), 0), 1, 0) end,
  near = function(c) return where(neap.lt(from_disc(c), 2), 1, 0) end,
})
local near = neap.cells(fluid, function(c) return eq(c.near, 1) & eq(c.solid, 0) end, { arrived = neap.components(9) })

local bounce = near:kernel("bounce", function(c) return { arrived = bounced(c) } end)
local collide = Fluid:kernel("collide", function(c) return { f = relaxed(c, streamed(c)) } end)
local collide_near = near:kernel("collide_near", function(c) return { f = relaxed(c, c.arrived) } end)
-- The collision works out this velocity anyway, so its limit costs one comparison.
local fastest = Fluid:max("fastest", function(c) return speed(streamed(c)) end)

local function step()
  bounce(near)
  collide(fluid)
  collide_near(near)
end

return neap.model {
  state = fluid,
  dt = 1,
  fixed_step = true,
  step = step,
  stop = { steps = 4000 },
  limits = { { name = "the speed", value = fastest, at_most = 0.3, remedy = "lower speed, or raise tau" } },
  series = Fluid:sum("mass", function(c) return { mass = where(eq(c.solid, 1), 0, neap.total(c.f)) } end),
  pictures = { speed = function(c) return speed(c.f) end },
  mask = "solid",
}
