-- What scalars gain from the bodies that hold a value or a slope. Nothing else diffuses across a link that is cut.
-- A value g at a share theta of the link gives the cell diffusivity (g - s) / (theta dx^2), which is second order
-- (Gibou et al. 2002). That has no bound, so it is implicit, after each stage. A slope q gives diffusivity q |n| / dx,
-- where n is the normal's part along the link: those parts add up to the true area.
-- The flow passes through the cells of a moving body. If they hold a value, the body also gives what it takes to bring
-- the fluid that it covers or takes in to that value, so that the flux adds up to what the fluid has gained.
-- The sum over the cells misjudges that gain by an amount which swings as the surface crosses each cell. So the cells
-- near the surface count by a smooth share, which is 0 on it.
local Body = require "neap.physics.bodies.body"
local Surface = require "neap.physics.surfaces.surface"
local neap = require "neap"
local regions = require "neap.physics.bodies.regions"

local where = neap.where
local NEAREST = 1e-6 -- Of a cell.
local UNCHECKED = { check_rounding = false }

---@alias neap.EasedFlux { own: number, owed: number, flux: number } `own` is the flux without what was owed.

---@class neap.ExchangePass
---@field condition neap.SurfaceCondition
---@field record table<string, neap.Field> `wall_given` so far in this step of the flow, and the last one's `wall_flux`.
---@field apply function
---@field fill function|false Gives a moving body's cells its value.
---@field close function
---@field total function
---@field eased neap.EasedFlux|false For a value on a body that leaves its place.

---@class neap.Exchange
---@field state neap.State
---@field bodies neap.Bodies|false
---@field last_dt number
---@field passes neap.ExchangePass[]
---@field tallies neap.Field[] What a move of the scalars changes beside them.
---@field start number Of the scalars' own step.
---@field length number
local Exchange = neap.class "exchange with bodies"

---@param c neap.Cell
---@param condition neap.SurfaceCondition
---@return neap.Value
local function given_at(c, condition) return condition.number and c.wall_value or condition.at(c) end

---@param c neap.Cell
---@param condition neap.SurfaceCondition
---@return neap.Value change In a scalar beside the surface, over `wall_step`.
local function change_beside(c, condition)
  local surface, name = condition.surface, condition.scalar.name
  local gain, rate = 0, 0
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      local is_cut, dx = surface:cuts(c, axis, step), c.spacing[axis]
      local value = given_at(Surface.point(c, surface:crossing(c, axis, step)), condition)
      if condition.is_value then
        local conductance = 1 / (neap.max(surface.fraction(c, axis, step), NEAREST) * dx ^ 2)
        gain, rate = gain + where(is_cut, conductance * (value - c[name]), 0), rate + where(is_cut, conductance, 0)
      else
        gain = gain + where(is_cut, value * neap.abs(surface:normal(c, axis, step)[axis]) / dx, 0)
      end
    end
  end
  local spread = c.wall_step * c["flow_diffusivity_" .. name]
  return spread * gain / (1 + spread * rate)
end

---@param c neap.Cell
---@param condition neap.SurfaceCondition
---@return neap.Value change In a scalar within a moving body, to give it the body's value.
---@return neap.Value own The part of that which only moves the body's own pattern, over `wall_step`.
local function change_within(c, condition)
  local is_within = neap.eq(c.solid, c.wall_number)
  local carried = condition.number and 0 or neap.dot(c.body_u, neap.gradient(c, condition.at))
  return where(is_within, given_at(c, condition) - c[condition.scalar.name], 0),
    where(is_within, c.wall_step * carried, 0)
end

---What a cell near a moving body holds beyond its share. The weight is 1 on the surface and has no first moment, so
---these add up to nothing where the scalar has an even slope.
---@param c neap.Cell
---@param condition neap.SurfaceCondition
---@return neap.Value
local function uncounted(c, condition)
  local x = neap.clamp(c.body_distance / (Body.NEAR * neap.max(c.spacing)), 0, 1)
  local excess = c[condition.scalar.name] - given_at(c, condition)
  local is_own = neap.eq(where(neap.gt(c.solid, 0), c.solid, c.body_nearest), c.wall_number)
  local has_value = neap.lt(neap.abs(excess), math.huge) -- A function need have none outside the body.
  return where(is_own & has_value, (1 - x) ^ 2 * (1 - 2.5 * x) * excess, 0)
end

---@param a neap.Surface
---@param b neap.Surface
---@return boolean
local function may_overlap(a, b)
  for name, limits in pairs(a.holder.region) do
    local other = b.holder.region[name]
    if not (a.body or b.body) and (limits[1] > other[2] or other[1] > limits[2]) then return false end
  end
  return true
end

---Bodies that are apart share a record.
---@param condition neap.SurfaceCondition
---@return table<string, neap.Field>
function Exchange:record_for(condition)
  local is_taken, field = {}, condition.scalar.field
  for _, pass in ipairs(self.passes) do
    is_taken[pass.record] = is_taken[pass.record] or may_overlap(pass.condition.surface, condition.surface)
  end
  for _, pass in ipairs(self.passes) do
    if not is_taken[pass.record] then return pass.record end
  end
  local given = field:like { name = "flux", boundaries = false }
  table.insert(self.tallies, given)
  return { wall_given = given, wall_flux = given:like { name = "flux" } }
end

---Gives a moving body's cells its value. That counts as given only in those which it has just covered.
---@param shared neap.State
---@param condition neap.SurfaceCondition
---@return function
function Exchange:filler(shared, condition)
  local name, state = condition.scalar.name, neap.state(shared, { wall_covered = neap.mask })
  local function covers(c) return where(neap.eq(c.solid, c.wall_number), 1, 0) end
  state:kernel("covered", function(c) return { wall_covered = covers(c) } end)(state)
  table.insert(self.tallies, state.wall_covered)
  local fill = state:kernel("fill_body", function(c)
    local change = change_within(c, condition)
    local given = c.wall_given + (1 - c.wall_covered) * change
    return { [name] = c[name] + change, wall_given = given, wall_covered = covers(c) }
  end, UNCHECKED)
  return regions.follow(condition.surface.holder, fill, state)
end

---@param flow neap.Flow
---@return neap.Exchange
function Exchange.new(flow)
  local own, cover = Surface.names(flow), flow.moving and flow.moving.cover.names or {}
  own.wall_step, own.wall_weight, own.body_u, own.body_nearest = 0, 0, cover.body_u, cover.body_nearest
  local _, shared = flow:extend(own)
  local self = setmetatable({ state = shared, passes = {}, tallies = {}, start = 0, length = 0 }, Exchange)
  self.bodies, self.last_dt = flow.moving, 0
  for n, condition in ipairs(flow.conditions) do
    local record, surface, name = self:record_for(condition), condition.surface, condition.scalar.name
    local values = neap.check.merge({ wall_number = surface.number, wall_value = condition.number or 0 }, record)
    local state, is_filled = neap.state(shared, values), condition.is_value and surface.body ~= false
    local apply = state:kernel("exchange", function(c)
      local change, within, own_part = change_beside(c, condition), 0, 0
      if is_filled then within, own_part = change_within(c, condition) end
      local given = c.wall_given + c.wall_weight * (change + within - own_part)
      return { [name] = c[name] + (change + within), wall_given = given }
    end, UNCHECKED)
    local moves = is_filled and not surface.body.surface
    local close = state:kernel("close_exchange", function(c)
      local held_over = moves and uncounted(c, condition) or 0
      return { wall_flux = (c.wall_given - held_over) / c.dt, wall_given = held_over }
    end, UNCHECKED)
    self.passes[n] = {
      condition = condition,
      record = record,
      apply = regions.follow(surface.holder, apply, state),
      fill = is_filled and self:filler(state, condition),
      close = regions.follow(surface.holder, close, state),
      total = regions.follow(surface.holder, state:sum("flux", function(c) return c.wall_flux end), state),
      eased = moves and { own = 0, owed = 0, flux = 0 },
    }
  end
  return self
end

---A body makes its whole move at the start of a step, so it gives most then and least at the end. A step that is cut
---short has only the lean part, and the next makes up for it. So it counts in proportion to its length, and what the
---flux has said amiss is owed to the steps that follow.
---@param eased neap.EasedFlux
---@param given number The step's own mean.
---@param dt number
function Exchange:ease(eased, given, dt)
  local whole = math.max(dt, self.bodies.allowed)
  local kept = math.max(0, 1 - dt / math.min(whole, self.last_dt))
  eased.own = given + kept * (eased.own - given)
  eased.flux = eased.own + eased.owed / whole
  eased.owed = eased.owed + dt * (given - eased.flux)
end

---Ends a step of the flow. What is not yet counted goes into the next.
---@param dt number
function Exchange:close(dt)
  for _, pass in ipairs(self.passes) do
    pass.close()
    if pass.eased then self:ease(pass.eased, pass.total(), dt) end
  end
  self.last_dt = dt
end

---Before one of the scalars' steps. It gives the moving bodies' cells their values.
---@param t number
---@param h number
function Exchange:prepare(t, h)
  self.start, self.length = t, h
  neap.set_time(t + h)
  for _, pass in ipairs(self.passes) do
    if pass.fill then pass.fill() end
  end
end

---After a stage of Heun's scheme, whose first has half of its change left at the end, and whose second has half a step.
---@param stage integer
function Exchange:after_stage(stage)
  self.state.wall_step, self.state.wall_weight = self.length / stage, stage / 2
  for _, pass in ipairs(self.passes) do
    neap.set_time(self.start + self.length * (pass.condition.is_value and 1 or 0.5))
    pass.apply()
  end
  neap.set_time(self.start + self.length)
end

---The same for a stage that only predicts a scalar.
---@param scalar neap.Scalar
---@param step number
function Exchange:predict(scalar, step)
  self.state.wall_step, self.state.wall_weight = step, 0
  for _, pass in ipairs(self.passes) do
    if pass.condition.scalar == scalar then pass.apply() end
  end
end

---@param scalar neap.Scalar
---@param number? integer A body's; nil for all.
---@return number
function Exchange:flux(scalar, number)
  local sum = 0
  for _, pass in ipairs(self.passes) do
    local is_wanted = pass.condition.scalar == scalar and (number or pass.condition.surface.number)
    if is_wanted == pass.condition.surface.number then sum = sum + (pass.eased and pass.eased.flux or pass.total()) end
  end
  return sum * self.state.grid.cell_volume
end

return Exchange
