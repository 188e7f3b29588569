-- Moving bodies on a lattice. Before each step, a body's cells are given the populations that must come back from its
-- surface: Bouzidi's interpolation, with the momentum of a moving wall (Lallemand and Luo 2003). The pass over the grid
-- then only streams them. A solid cell beside the fluid is treated as one that lies on the surface, so it is ready
-- when the body uncovers it. The load is the exchange of momentum in the wall's frame (Wen et al. 2014).
local links = require "neap.physics.methods.lbm.links"
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"

local where, lt = neap.where, neap.lt

local LONGEST_LINK = 1.8 -- In cells.

---@param c neap.Cell
---@param direction neap.Value Of a population that arrives from a body.
---@return neap.Value share Of its link that lies before the surface.
---@return neap.Value velocity Of the surface there, on the lattice.
local function wall(c, direction)
  local inside, gap = c(-direction), neap.max(c.body_distance, 0)
  local share = gap / neap.max(gap - inside.body_distance, gap, 1e-6 * c.dx)
  return share, (c.body_u + share * (inside.body_u - c.body_u)) / c.speed_unit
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
local function returning(lbm, c)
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

---@param lbm neap.Lbm
---@param c neap.Cell
---@param body neap.MovingBody
---@return neap.Value
local function exchange(lbm, c, body)
  local lattice, force, moment = lbm.lattice, 0, 0
  for i = 2, lattice.count do
    local direction = lattice.directions[i]
    local leaving, back, share, velocity = c.f[lattice.opposite[i]], c.body_f[i], wall(c, direction)
    -- The link has the pressure at its middle, which is carried on to the surface.
    local rise = where(is_gap(lbm, c, i), 0, c.body_drho - c(direction).body_drho)
    local pressing = leaving + back + lattice.weights[i] * (2 * share - 1) * rise
    local given = -direction * pressing - velocity * (leaving - back)
    given = where(neap.eq(c(-direction).solid, c.body_number), given, 0)
    force, moment = force + given, moment - rigid.cross(rigid.triple(share * c.dx * direction), rigid.triple(given))
  end
  local load = rigid.load(body:arm(c), force) + rigid.join(rigid.NONE, moment)
  return where(neap.eq(c.solid, 0) & lt(c.body_distance, LONGEST_LINK * c.dx), load, 0)
end

---Gives a function that moves the bodies through a step, to be called before the pass over the grid.
---@param lbm neap.Lbm
---@return fun(t: number, dt: number)
return function(lbm)
  local flow, lattice, bodies = lbm.flow, lbm.lattice, lbm.flow.moving --[[@as neap.Bodies]]
  local own = {
    body_f = { type = neap.components(lattice.count) { precision = lbm.storage }, rest = neap.ghost(0) },
    body_drho = { type = neap.scalar { precision = neap.arithmetic() }, rest = neap.ghost(0) },
  }
  for name, field in pairs(bodies:attach(false)) do
    own[name] = field
  end
  local state, unchecked = neap.state(lbm.state, own), { check_rounding = false }
  local find = state:kernel("return_from_bodies", function(c)
    local is_near = lt(c.body_distance, LONGEST_LINK * c.dx)
    return { body_f = where(is_near, returning(lbm, c), 0), body_drho = lattice:moment(c.f) }
  end, unchecked)
  local store = state:kernel("fill_bodies", function(c)
    local sent = lattice:each(function(i, direction) return c(direction).body_f[i] end)
    return { f = where(lt(c.body_distance, 0), sent, c.f) }
  end, unchecked)
  local exchanges, last = {}, {}
  for n, body in ipairs(bodies.list) do
    exchanges[n] = body:near(state, "sum", "body_exchange", function(c) return exchange(lbm, c, body) end)
  end
  find, store = bodies:near(find, state), bodies:near(store, state)

  return function(t, dt)
    local unit = flow.density * flow.grid.dx ^ (flow.grid.dim + 1) / dt ^ 2
    bodies:place(t, dt)
    find()
    store()
    neap.set_time(t + dt)
    bodies:finish(dt, function(n) return unit * exchanges[n]() end)
    for n, body in ipairs(bodies.list) do -- The exchange alternates from step to step.
      last[n], body.load = body.load, (body.load + (last[n] or body.load)) / 2
    end
  end
end
