-- Moving bodies on a lattice. Before each step, a body's cells are given the populations that must come back from its
-- surface, at its velocity in the middle of the step. The pass over the grid then only streams them. A solid cell
-- beside the fluid is treated as one that lies on the surface, so it is ready when the body uncovers it.
local exchange = require "neap.physics.methods.lbm.exchange"
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"
local slip = require "neap.physics.methods.lbm.slip"

local where, lt = neap.where, neap.lt

local LONGEST_LINK = 1.8 -- In cells.
local FREE_CLEARANCE = 2 -- Cells. A single row lets out far too little fluid, and the body would hover on it.
local UNCHECKED = { check_rounding = false }

---@param c neap.Cell
---@param body neap.MovingBody
---@param load neap.Value About the cell.
---@return neap.Value load About the pivot.
local function on_pivot(c, body, load)
  local force, moment = rigid.split(load)
  return rigid.load(body:arm(c), force) + rigid.join(rigid.NONE, moment)
end

---@param lbm neap.Lbm
---@param c neap.Cell
---@return neap.Value populations That a solid cell sends.
local function sent(lbm, c)
  return lbm.lattice:each(function(i, direction) return c(direction).body_f[i] end)
end

---Free bodies need their loads in each step. What they send is then amended for the change in motion that those make.
---@param lbm neap.Lbm
---@param state neap.State
---@return fun(t: number, dt: number)
local function coupled(lbm, state)
  local bodies, exchanges, stores, earlier, means = lbm.flow.moving, {}, {}, {}, {}
  ---@cast bodies neap.Bodies
  for n, body in ipairs(bodies.list) do
    exchanges[n] = body:near(state, "sum", "body_exchange", function(c)
      return where(neap.eq(c.solid, c.body_number), on_pivot(c, body, exchange.load(lbm, c)), 0)
    end)
    stores[n] = body:near(state, "kernel", "fill_body", function(c)
      local change = (body.free and body:velocity(c) or 0 * c.spacing) / c.speed_unit
      local function added(i, direction) return exchange.response(lbm, c, i) * neap.dot(direction, change) end
      return { f = where(neap.eq(c.solid, c.body_number), sent(lbm, c) + lbm.lattice:each(added), c.f) }
    end)
  end
  function bodies.load_on(body) return means[body.number] or body.load end
  return function(t, dt)
    neap.set_time(t + dt)
    bodies:finish(dt, function(n) return exchanges[n]() end)
    for n, body in ipairs(bodies.list) do
      earlier[n], means[body.number] = body.load, (body.load + (earlier[n] or body.load)) / 2 -- It alternates.
      body:set("velocity", (body.pose.velocity - body.placed.velocity) / 2)
      body:set("spin", (body.pose.spin - body.placed.spin) / 2)
      stores[n]()
    end
  end
end

---A sum in each step would keep the steps from being tiled in time. So the cells keep the loads until they are wanted.
---@param lbm neap.Lbm
---@param base neap.State
---@return fun(t: number, dt: number)
local function recorded(lbm, base)
  local bodies, is_flat = lbm.flow.moving, lbm.lattice.dim == 2
  ---@cast bodies neap.Bodies
  local record = neap.components(is_flat and 3 or 6) { precision = neap.arithmetic() }
  local state, totals, steps = neap.state(base, { body_load = record, body_last_load = record }), {}, 0
  local keep = state:kernel("record_exchange", function(c)
    local load = exchange.load(lbm, c)
    if is_flat then load = neap.vec(load[1], load[2], load[6]) end
    return { body_load = where(lt(c.body_distance, 0), load, 0), body_last_load = c.body_load }
  end, UNCHECKED)
  local store = state:kernel("fill_bodies", function(c)
    return { f = where(lt(c.body_distance, 0), sent(lbm, c), c.f) }
  end, UNCHECKED)
  keep, store = bodies:near(keep, state), bodies:near(store, state)
  for _, body in ipairs(bodies.list) do
    totals[body.number] = body:near(state, "sum", "body_exchange", function(c)
      local both = c.body_load + c.body_last_load
      if is_flat then both = neap.vec(both[1], both[2], 0, 0, 0, both[3]) end
      return where(neap.eq(c.body_nearest, c.body_number), on_pivot(c, body, both), 0)
    end)
  end
  function bodies.load_on(body) return totals[body.number]() / math.max(steps, 1) end
  return function(_, dt)
    steps = math.min(steps + 1, 2)
    keep()
    store()
    bodies:finish(dt)
  end
end

---Gives a function that moves the bodies through a step, to be called before the pass over the grid.
---@param lbm neap.Lbm
---@return fun(t: number, dt: number)
return function(lbm)
  local lattice, bodies = lbm.lattice, lbm.flow.moving --[[@as neap.Bodies]]
  local own = {
    body_f = { type = neap.components(lattice.count) { precision = lbm.storage }, rest = neap.ghost(0) },
    body_drho = { type = neap.scalar { precision = neap.arithmetic() }, rest = neap.neumann(0) },
  }
  local has_free = false
  for _, body in ipairs(bodies.list) do
    if body.free then
      has_free, body.clearance = true, FREE_CLEARANCE
    end
  end
  neap.check.merge(own, bodies:attach(false))
  local state = neap.state(lbm.state, own)
  local find = state:kernel("return_from_bodies", function(c)
    local is_near = lt(c.body_distance, LONGEST_LINK * c.dx)
    return { body_f = where(is_near, exchange.returning(lbm, c), 0), body_drho = lattice:moment(c.f) }
  end, UNCHECKED)
  local bounce = slip(lbm, state, bodies:near(find, state))
  local finish = has_free and coupled(lbm, state) or recorded(lbm, state)

  return function(t, dt)
    bodies:place(t, dt, true)
    bounce(dt)
    finish(t, dt)
  end
end
