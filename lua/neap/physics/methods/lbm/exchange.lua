-- The links that a moving body cuts. What comes back along one is Bouzidi's interpolation, with the momentum of a
-- moving wall (Lallemand and Luo 2003). The load is the exchange of momentum in the wall's frame (Wen et al. 2014).
local links = require "neap.physics.methods.lbm.links"
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"

local where, lt = neap.where, neap.lt
local exchange = {}

---@param c neap.Cell
---@param direction neap.Value Of a population that arrives from a body.
---@return neap.Value q The share of its link that lies before the surface.
local function fraction(c, direction)
  local gap = neap.max(c.body_distance, 0)
  return gap / neap.max(gap - c(-direction).body_distance, gap, 1e-6 * c.dx)
end

---@param c neap.Cell
---@param direction neap.Value
---@return neap.Value q
---@return neap.Value velocity Of the surface there, on the lattice.
local function wall(c, direction)
  local q = fraction(c, direction)
  return q, (c.body_u + q * (c(-direction).body_u - c.body_u)) / c.speed_unit
end

---Whether there is no fluid next along a direction.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param i integer
---@return neap.Value
function exchange.is_gap(lbm, c, i)
  local direction = lbm.lattice.directions[i]
  return neap.any(lt(0, c(direction).solid), links.hits_side(lbm, c, direction), lbm.links.is_cut(c, i))
end

---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value populations That a cell must get, wherever a body lies behind it.
function exchange.returning(lbm, c)
  local lattice, is_solid = lbm.lattice, lt(c.body_distance, 0)
  local drho = lattice:moment(c.f)
  local within = lbm:feq(drho, c.body_u / c.speed_unit)
  return lattice:each(function(i, direction, weight)
    if i == 1 then return within[i] end
    local q, velocity = wall(c, direction)
    local momentum, is_gap = 6 * weight * lbm:rho(drho) * neap.dot(direction, velocity), exchange.is_gap(lbm, c, i)
    local back = links.bouzidi(lbm, c, i, c.f, { q = q, momentum = momentum, is_gap = is_gap })
    return where(is_solid & is_gap, within[i], back)
  end)
end

---The load on a solid cell's links, about its centre.
---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value
function exchange.load(lbm, c)
  local lattice, load = lbm.lattice, 0
  for i = 2, lattice.count do
    local direction = lattice.directions[i]
    local fluid = c(direction)
    local leaving, back, q, velocity = fluid.f[lattice.opposite[i]], fluid.body_f[i], wall(fluid, direction)
    -- The link has the pressure at its middle, which is carried on to the surface.
    local rise = where(exchange.is_gap(lbm, fluid, i), 0, fluid.body_drho - fluid(direction).body_drho)
    local pressing = leaving + back + lattice.weights[i] * (2 * q - 1) * rise
    local given = where(neap.eq(fluid.solid, 0), -direction * pressing - velocity * (leaving - back), 0)
    load = load + rigid.load((1 - q) * c.dx * direction, given)
  end
  return 3 * c.pressure_unit * c.dx ^ (c.dim - 1) * load
end

---What a solid cell sends along a link for a unit of the wall's velocity in that direction.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param i integer
---@return neap.Value
function exchange.response(lbm, c, i)
  local direction = lbm.lattice.directions[i]
  local response = 6 * lbm.lattice.weights[i] / neap.max(2 * fraction(c(direction), direction), 1)
  return where(neap.eq(c(direction).solid, 0), response, 0)
end

---The part of the load which answers a body's own motion at once: the momentum that it gives its links in one step.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param body neap.MovingBody
---@return neap.Value matrix Six by six, row after row.
local function resistance(lbm, c, body)
  local sum = 0
  for i, direction in ipairs(lbm.lattice.directions) do
    local along = rigid.load(body:arm(c), direction)
    local given = exchange.response(lbm, c, i) * along
    sum = sum + neap.vec(36, function(n) return given[(n - 1) // 6 + 1] * along[(n - 1) % 6 + 1] end)
  end
  return where(neap.eq(c.solid, c.body_number), sum, 0)
end

---@param lbm neap.Lbm
---@return neap.Value[][] matrices For each free body, at unit density.
function exchange.resistances(lbm)
  local flow, matrices = lbm.flow, {}
  local _, state = flow:extend { body_distance = flow.moving.cover.names.body_distance }
  for n, body in ipairs(flow.moving.list) do
    local sums = body.free and body:near(state, "sum", "resistance", function(c) return resistance(lbm, c, body) end)()
    matrices[n] = {}
    for row = 1, sums and 6 or 0 do
      matrices[n][row] = flow.grid.cell_volume * neap.vec(table.unpack(sums --[[@as table]], 6 * row - 5, 6 * row))
    end
  end
  return matrices
end

return exchange
