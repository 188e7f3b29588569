-- Bounce-back at obstacles. The cells whose links an obstacle cuts are a set, with passes of its own, so the pass over
-- the grid only streams. That pass overwrites what the set reads, so the set collides first, and stores afterward.
-- The set keeps its own populations too. From the grid it then reads only what streams in, as deep time tiles need.
local links = require "neap.physics.methods.lbm.links"
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"

local where, lt, vec = neap.where, neap.lt, neap.vec

local BEFORE_SIDE = 0.495 -- Of a link. A side is half way.

---@param c neap.Cell
---@param i integer
---@return neap.Value
local function is_cut(c, i) return neap.le(c.cut_at[i], 1) end

---What comes back from an obstacle.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param i integer
---@param own neap.Value The cell's populations.
---@return neap.Value
local function reflected(lbm, c, i, own)
  local opposite = lbm.lattice.opposite[i]
  if not lbm.interpolates then return own[opposite] end
  local is_gap = neap.any(is_cut(c, i), links.hits_side(lbm, c, lbm.lattice.directions[i]))
  return links.bouzidi(lbm, c, i, own, { q = c.cut_at[opposite], momentum = 0, is_gap = is_gap })
end

---Whether the population that arrives along a direction comes from an obstacle, which may stand before a side.
---@param lbm neap.Lbm
---@param c neap.Cell
---@param i integer
---@return neap.Value
local function hits_obstacle(lbm, c, i)
  local behind = lbm.lattice.opposite[i]
  local is_first =
    neap.any(neap.none(links.hits_side(lbm, c, lbm.lattice.directions[behind])), lt(c.cut_at[behind], BEFORE_SIDE))
  return neap.all(i > 1, is_cut(c, behind), is_first)
end

---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value
local function arrivals(lbm, c)
  return lbm.lattice:each(function(i)
    return where(hits_obstacle(lbm, c, i), reflected(lbm, c, i, c.own_f), links.past_sides(lbm, c, i, c.own_f))
  end)
end

---The momentum that a cell gives to the obstacle numbered `c.body` in the coming step, beyond that of `c.gauge`. A cut
---link that meets a side first still pushes the obstacle along that side, or part of its face would be left out.
---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value
local function exchange(lbm, c)
  local lattice, total = lbm.lattice, 0
  local drho = c.level + (c.gauge - c.ambient) / c.pressure_unit
  if lbm.flow.chambers.numbers then drho = lattice:moment(c.f) + (c.gauge - c.p) / c.pressure_unit end
  for i = 2, lattice.count do
    local behind, leaving = -lattice.directions[i], c.f[lattice.opposite[i]]
    local along_sides = vec(c.dim, function(axis) return behind[axis] end)
    for _, crossing in ipairs(links.crossings(lbm, c, behind)) do
      along_sides[crossing.side.axis] = where(crossing.crosses, 0, along_sides[crossing.side.axis])
    end
    local is_first = hits_obstacle(lbm, c, i)
    local amount = leaving + where(is_first, reflected(lbm, c, i, c.f), leaving) - 2 * lattice.weights[i] * drho
    local is_its = is_cut(c, lattice.opposite[i]) & neap.eq(lbm.flow.geometry:body(c, behind), c.body)
    total = total + where(is_its, where(is_first, behind, along_sides) * amount, 0)
  end
  return total
end

---@class neap.LbmObstacles
---@field cells neap.State
---@field collide function To call before the pass over the grid.
---@field store function And after it.
---@field load fun(body: neap.Body, gauge: number, about?: neap.Value): neap.Value The force, or its moment.

---@param lbm neap.Lbm
---@param collide fun(lbm: neap.Lbm, c: neap.Cell, f: neap.Value): table
---@return neap.LbmObstacles
return function(lbm, collide)
  local flow, populations = lbm.flow, neap.components(lbm.lattice.count)
  local function is_member(c) return neap.all(links.meets_obstacle(lbm, c), neap.none(flow.geometry:is_solid(c))) end
  local function fractions(c)
    return lbm.lattice:each(function(i) return lbm.links.fraction(c, i) end)
  end
  local cells = neap.cells(lbm.state, is_member, {
    cut_at = { type = populations { precision = "f16" }, start = fractions },
    own_f = populations { precision = lbm.storage },
    new_force = lbm.stores_force and neap.vector { precision = neap.arithmetic() } or nil,
    body = 0,
    gauge = 0,
  })
  local bounce_back = cells:kernel("bounce_back", function(c)
    local new = collide(lbm, c, arrivals(lbm, c))
    return { own_f = new.f, new_force = new.lattice_force }
  end)
  local store = cells:kernel("store_bounced", function(c)
    if lbm.stores_force then return { f = c.own_f, lattice_force = c.new_force } end
    return { f = c.own_f }
  end)
  local load = cells:kernel("load_bounced", function(c) return { own_f = c.f } end)
  -- Each link's momentum lies along it, so it may act at the cell.
  local total = rigid.total(cells, flow.grid.periodic, function(c, effect) return effect(c, exchange(lbm, c)) end)
  local obstacles, stored = { cells = cells }, -1

  function obstacles.collide()
    if lbm.state.f.edits ~= stored then load(cells) end
    bounce_back(cells)
  end

  function obstacles.store()
    store(cells)
    stored = lbm.state.f.edits
  end

  function obstacles.load(body, gauge, about)
    local unit = flow.density * flow.grid.dx ^ (flow.grid.dim + 1) / lbm.dt ^ 2
    return unit * total({ body = body.number, gauge = gauge, region = body.region }, about)
  end

  return obstacles
end
