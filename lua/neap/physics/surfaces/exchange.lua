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
-- A record has a value, such as what a body has given in this step of the flow, and what that was before the scalars
-- last moved. A pass changes it, after one of these.
local NOTHING, CLEAR, MARK, REWIND = 0, 1, 2, 3

---@class neap.ExchangePass
---@field condition neap.SurfaceCondition
---@field given neap.Field The record of what the body gives.
---@field due integer What is next done to the records first.
---@field apply function
---@field fill function|false Gives a moving body's cells its value.
---@field carry_over function|false Starts a moving body's record with what was left uncounted.
---@field total function

---@class neap.Exchange
---@field state neap.State
---@field passes neap.ExchangePass[]
---@field start number Of the scalars' own step.
---@field length number
---@field span number The flow's step. It is infinite before the first.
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

---The field that records what a body gives. Bodies that are apart share one.
---@param condition neap.SurfaceCondition
---@return neap.Field
function Exchange:record_for(condition)
  local is_taken = {}
  for _, pass in ipairs(self.passes) do
    is_taken[pass.given] = is_taken[pass.given] or may_overlap(pass.condition.surface, condition.surface)
  end
  for _, pass in ipairs(self.passes) do
    if not is_taken[pass.given] then return pass.given end
  end
  local record = neap.components(2) { precision = condition.scalar.field.precision }
  return neap.state(self.state.grid, { flux = record }).flux
end

---@param c neap.Cell
---@param record neap.Value
---@param cleared neap.Value Its value at the start of a step.
---@return neap.Value now
---@return neap.Value before
local function recalled(c, record, cleared)
  local now = where(neap.eq(c.wall_due, CLEAR), cleared, where(neap.eq(c.wall_due, REWIND), record[2], record[1]))
  return now, where(neap.eq(c.wall_due, NOTHING), record[2], now)
end

---@param c neap.Cell
---@param amount neap.Value
---@return neap.Value record
local function recorded(c, amount)
  local now, before = recalled(c, c.wall_given, 0)
  return neap.vec(now + c.wall_weight * amount, before)
end

---Gives a moving body's cells its value. That counts as given only in those which it has just covered.
---@param state neap.State
---@param condition neap.SurfaceCondition
---@return function
local function filler(state, condition)
  local name = condition.scalar.name
  local function covers(c) return where(neap.eq(c.solid, c.wall_number), 1, 0) end
  local covered = neap.state(state, { wall_covered = state.wall_given:like { name = "covered" } })
  covered:kernel("covered", function(c) return { wall_covered = neap.vec(covers(c), covers(c)) } end)(covered)
  local fill = covered:kernel("fill_body", function(c)
    local change, was, before = change_within(c, condition), recalled(c, c.wall_covered, c.wall_covered[1])
    return {
      [name] = c[name] + change,
      wall_given = recorded(c, (1 - was) * change),
      wall_covered = neap.vec(covers(c), before),
    }
  end, { check_rounding = false })
  return regions.follow(condition.surface.holder, fill, covered)
end

---@param flow neap.Flow
---@return neap.Exchange
function Exchange.new(flow)
  local own = Surface.names(flow)
  own.wall_step, own.wall_weight, own.wall_due = 0, 0, NOTHING
  local cover = flow.moving and flow.moving.cover.names or {}
  own.body_u, own.body_nearest = cover.body_u, cover.body_nearest
  local _, shared = flow:extend(own)
  local self = setmetatable({ state = shared, passes = {}, start = 0, length = 0, span = math.huge }, Exchange)
  for n, condition in ipairs(flow.conditions) do
    local given, surface, name = self:record_for(condition), condition.surface, condition.scalar.name
    local values = { wall_given = given, wall_number = surface.number, wall_value = condition.number or 0 }
    local state, is_filled = neap.state(shared, values), condition.is_value and surface.body ~= false
    local apply = state:kernel("exchange", function(c)
      local change, within, own_part = change_beside(c, condition), 0, 0
      if is_filled then within, own_part = change_within(c, condition) end
      return { [name] = c[name] + (change + within), wall_given = recorded(c, change + within - own_part) }
    end, { check_rounding = false })
    local moves = is_filled and not surface.body.surface
    local function held_back(c) return moves and c.wall_weight * uncounted(c, condition) or 0 end
    local total = state:sum("flux", function(c) return c.wall_given[1] - held_back(c) end)
    local carry_over = moves
      and state:kernel("carry_over", function(c)
        return { wall_given = neap.vec(held_back(c), held_back(c)) }
      end, { check_rounding = false })
    self.passes[n] = {
      condition = condition,
      given = given,
      due = CLEAR,
      apply = regions.follow(surface.holder, apply, state),
      fill = is_filled and filler(state, condition),
      carry_over = carry_over and regions.follow(surface.holder, carry_over, state),
      total = regions.follow(surface.holder, total, state),
    }
  end
  return self
end

---Before a step of the flow.
---@param dt number
function Exchange:begin(dt)
  for _, pass in ipairs(self.passes) do
    pass.due = CLEAR
    if pass.carry_over and self.span < math.huge then
      self:run(pass.carry_over, 0, 1 / dt, NOTHING)
      pass.due = MARK
    end
  end
  self.span = dt
end

---Before the scalars move over that step, or over a part of it.
function Exchange:mark()
  for _, pass in ipairs(self.passes) do
    if pass.due == NOTHING then pass.due = MARK end
  end
end

---Forgets that move.
function Exchange:undo()
  for _, pass in ipairs(self.passes) do
    pass.due = REWIND
  end
end

---Before one of the scalars' steps. It gives the moving bodies' cells their values.
---@param t number
---@param h number
function Exchange:prepare(t, h)
  self.start, self.length = t, h
  neap.set_time(t + h)
  for _, pass in ipairs(self.passes) do
    if pass.fill then
      self:run(pass.fill, 0, 1 / self.span, pass.due)
      pass.due = NOTHING
    end
  end
end

---@param kernel function
---@param step number
---@param weight number Of the change, in the record.
---@param due integer
function Exchange:run(kernel, step, weight, due)
  self.state.wall_step, self.state.wall_weight, self.state.wall_due = step, weight, due
  kernel()
end

---After a stage of Heun's scheme, whose first has half of its change left at the end, and whose second has half a step.
---@param stage integer
function Exchange:after_stage(stage)
  for _, pass in ipairs(self.passes) do
    neap.set_time(self.start + self.length * (pass.condition.is_value and 1 or 0.5))
    self:run(pass.apply, self.length / stage, stage / 2 / self.span, pass.due)
    pass.due = NOTHING
  end
  neap.set_time(self.start + self.length)
end

---The same for a stage that only predicts a scalar.
---@param scalar neap.Scalar
---@param step number
function Exchange:predict(scalar, step)
  for _, pass in ipairs(self.passes) do
    if pass.condition.scalar == scalar then self:run(pass.apply, step, 0, NOTHING) end
  end
end

---@param scalar neap.Scalar
---@param number? integer A body's; nil for all.
---@return number
function Exchange:flux(scalar, number)
  local sum = 0
  self.state.wall_weight = 1 / self.span
  for _, pass in ipairs(self.passes) do
    local is_wanted = pass.condition.scalar == scalar and (number or pass.condition.surface.number)
    if is_wanted == pass.condition.surface.number then sum = sum + pass.total() end
  end
  return sum * self.state.grid.cell_volume
end

return Exchange
