-- The links that a moving body cuts. What comes back along one is Bouzidi's interpolation, with the momentum of a
-- moving wall (Lallemand and Luo 2003). The load is the exchange of momentum in the wall's frame (Wen et al. 2014).
local links = require "neap.physics.methods.lbm.links"
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"

local where, lt = neap.where, neap.lt
local exchange = {}

---@param c neap.Cell
---@param direction neap.Value Of a population that arrives from a body.
---@return neap.Value share Of its link that lies before the surface.
local function share_of(c, direction)
  local gap = neap.max(c.body_distance, 0)
  return gap / neap.max(gap - c(-direction).body_distance, gap, 1e-6 * c.dx)
end

---@param c neap.Cell
---@param direction neap.Value
---@return neap.Value share
---@return neap.Value velocity Of the surface there, on the lattice.
local function wall(c, direction)
  local share = share_of(c, direction)
  return share, (c.body_u + share * (c(-direction).body_u - c.body_u)) / c.speed_unit
end

---Whether there is no fluid next along a direction.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param i integer
---@return neap.Value
local function is_gap(lbm, c, i)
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
    local opposite, share, velocity = lattice.opposite[i], wall(c, direction)
    local leaving, twice = c.f[opposite], 2 * share
    local push = 6 * weight * lbm:rho(drho) * neap.dot(direction, velocity)
    local pushed = 3 * weight * neap.dot(direction, lbm:last_force(c))
    local close = twice * leaving + (1 - twice) * (c(direction).f[opposite] - pushed) + push
    local far = c.f[i] - pushed + (leaving + push - (c.f[i] - pushed)) / neap.max(twice, 1)
    return where(lt(twice, 1), where(is_gap(lbm, c, i), where(is_solid, within[i], leaving + push), close), far)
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
    local leaving, back, share, velocity = fluid.f[lattice.opposite[i]], fluid.body_f[i], wall(fluid, direction)
    -- The link has the pressure at its middle, which is carried on to the surface.
    local rise = where(is_gap(lbm, fluid, i), 0, fluid.body_drho - fluid(direction).body_drho)
    local pressing = leaving + back + lattice.weights[i] * (2 * share - 1) * rise
    local given = where(neap.eq(fluid.solid, 0), -direction * pressing - velocity * (leaving - back), 0)
    load = load + rigid.load((1 - share) * c.dx * direction, given)
  end
  return 3 * c.pressure_unit * c.dx ^ (c.dim - 1) * load
end

---What a solid cell sends along a link for a unit of the wall's velocity in that direction.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param i integer
---@return neap.Value
function exchange.yield(lbm, c, i)
  local direction = lbm.lattice.directions[i]
  local yield = 6 * lbm.lattice.weights[i] / neap.max(2 * share_of(c(direction), direction), 1)
  return where(neap.eq(c(direction).solid, 0), yield, 0)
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
    local given = exchange.yield(lbm, c, i) * along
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
