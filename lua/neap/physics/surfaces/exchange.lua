-- What scalars gain from the bodies that hold a value or a slope. Nothing else diffuses across a link that is cut.
-- A value g at a share theta of the link gives the cell diffusivity (g - s) / (theta dx^2), which is second order
-- (Gibou et al. 2002). That has no bound, so it is implicit, after each stage. A slope q gives diffusivity q |n| / dx,
-- where n is the normal's part along the link: those parts add up to the true area.
local Surface = require "neap.physics.surfaces.surface"
local neap = require "neap"
local regions = require "neap.physics.bodies.regions"

local where = neap.where
local NEAREST = 1e-6 -- Of a cell.
-- A record has what the body has given in this step of the flow, and what that was before the scalars last moved. A
-- pass adds to it, after one of these.
local NOTHING, CLEAR, MARK, REWIND = 0, 1, 2, 3

---@class neap.Exchange
---@field state neap.State
---@field passes { condition: neap.SurfaceCondition, given: neap.Field, apply: function, total: function }[]
---@field start number Of the scalars' own step.
---@field length number
---@field span number The flow's step.
---@field due integer What the next stage does to the records first.
local Exchange = neap.class "exchange with bodies"

---@param c neap.Cell
---@param condition neap.SurfaceCondition
---@return neap.Value change In the scalar, over `wall_step`.
local function change_in(c, condition)
  local surface, name = condition.surface, condition.scalar.name
  local function given(at) return condition.number and c.wall_value or condition.at(at) end
  local gain, rate, is_beside = 0, 0, false
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      local is_cut, dx = surface:cuts(c, axis, step), c.spacing[axis]
      local value = given(Surface.point(c, surface:crossing(c, axis, step)))
      if condition.is_value then
        local conductance = 1 / (neap.max(surface.fraction(c, axis, step), NEAREST) * dx ^ 2)
        gain, rate = gain + where(is_cut, conductance * (value - c[name]), 0), rate + where(is_cut, conductance, 0)
      else
        gain = gain + where(is_cut, value * neap.abs(surface:normal(c, axis, step)[axis]) / dx, 0)
      end
      is_beside = neap.any(is_beside, is_cut)
    end
  end
  local spread = c.wall_step * c["flow_diffusivity_" .. name]
  -- The flow passes through the cells of a moving body. They keep its value, and what that takes counts too.
  local within = surface.body and condition.is_value and where(neap.eq(c.solid, c.wall_number), given(c) - c[name], 0)
  return where(is_beside, spread * gain / (1 + spread * rate), within or 0)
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
---@param change neap.Value
---@return neap.Value record
local function recorded(c, change)
  local now, before = c.wall_given[1], c.wall_given[2]
  now = where(neap.eq(c.wall_due, CLEAR), 0, where(neap.eq(c.wall_due, REWIND), before, now))
  return neap.vec(now + c.wall_weight * change, where(neap.eq(c.wall_due, NOTHING), before, now))
end

---@param flow neap.Flow
---@return neap.Exchange
function Exchange.new(flow)
  local own = Surface.names(flow)
  own.wall_step, own.wall_weight, own.wall_due = 0, 0, NOTHING
  local _, shared = flow:extend(own)
  local self = setmetatable({ state = shared, passes = {}, start = 0, length = 0, span = 1, due = CLEAR }, Exchange)
  for n, condition in ipairs(flow.conditions) do
    local given, surface, name = self:record_for(condition), condition.surface, condition.scalar.name
    local values = { wall_given = given, wall_number = surface.number, wall_value = condition.number or 0 }
    local state = neap.state(shared, values)
    local apply = state:kernel("exchange", function(c)
      local change = change_in(c, condition)
      return { [name] = c[name] + change, wall_given = recorded(c, change) }
    end, { check_rounding = false })
    local total = state:sum("flux", function(c) return c.wall_given[1] end)
    apply, total = regions.follow(surface.holder, apply, state), regions.follow(surface.holder, total, state)
    self.passes[n] = { condition = condition, given = given, apply = apply, total = total }
  end
  return self
end

---Before a step of the flow.
---@param dt number
function Exchange:begin(dt)
  self.span, self.due = dt, CLEAR
end

---Before the scalars move over that step, or over a part of it.
function Exchange:mark()
  if self.due == NOTHING then self.due = MARK end
end

---Forgets that move.
function Exchange:undo() self.due = REWIND end

---Before one of the scalars' steps. It gives the moving bodies' cells their values.
---@param t number
---@param h number
function Exchange:prepare(t, h)
  self.start, self.length = t, h
  neap.set_time(t + h)
  for _, pass in ipairs(self.passes) do
    if pass.condition.is_value and pass.condition.surface.body then self:apply(pass, 0, 0, NOTHING) end
  end
end

---@param pass table
---@param step number
---@param weight number Of the change, in the record.
---@param due integer
function Exchange:apply(pass, step, weight, due)
  self.state.wall_step, self.state.wall_weight, self.state.wall_due = step, weight, due
  pass.apply()
end

---After a stage of Heun's scheme, whose first has half of its change left at the end, and whose second has half a step.
---@param stage integer
function Exchange:after_stage(stage)
  for _, pass in ipairs(self.passes) do
    neap.set_time(self.start + self.length * (pass.condition.is_value and 1 or 0.5))
    self:apply(pass, self.length / stage, stage / 2 / self.span, self.due)
  end
  self.due = NOTHING
  neap.set_time(self.start + self.length)
end

---The same for a stage that only predicts a scalar.
---@param scalar neap.Scalar
---@param step number
function Exchange:predict(scalar, step)
  for _, pass in ipairs(self.passes) do
    if pass.condition.scalar == scalar then self:apply(pass, step, 0, NOTHING) end
  end
end

---@param scalar neap.Scalar
---@param number? integer A body's; nil for all.
---@return number
function Exchange:flux(scalar, number)
  local sum = 0
  for _, pass in ipairs(self.passes) do
    local is_wanted = pass.condition.scalar == scalar and (number or pass.condition.surface.number)
    if is_wanted == pass.condition.surface.number then sum = sum + pass.total() end
  end
  return sum * self.state.grid.cell_volume
end

return Exchange
