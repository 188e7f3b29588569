-- Steps a conservation law by Runge-Kutta. After each stage the fields are recovered from the conserved variables.
-- A step in which waves speed up too much, or something loses its sign, is taken again in halves.
local Law = require "neap.physics.conservation.law"
local locate = require "neap.physics.locate"
local neap = require "neap"
local positivity = require "neap.physics.conservation.positivity"
local scheme = require "neap.physics.conservation.scheme"

local abs, flatten, gt, where = neap.abs, Law.flatten, neap.gt, neap.where

local MOST_SPEED_UP, MOST_HALVINGS = 1.25, 24
local UNCHECKED = { check_rounding = false } -- For kernels that accumulate nothing.

---@class neap.LawStepper
---@field law neap.Law
---@field advance neap.RungeKutta
---@field conserve function
---@field recover function
---@field find_rates function
---@field least neap.Reduction Of each of `positive`.
---@field survey function
---@field rate number A step of `cfl` over this is allowed.
---@field known_edits integer|false Of the fields, when they last agreed with the conserved variables.
local Stepper = neap.class "stepper of a conservation law"

---@param t number
---@param dt number
function Stepper:step(t, dt)
  -- As when another version's checkpoint is resumed.
  if self.known_edits and self:edits() ~= self.known_edits then self:refresh() end
  self:take(t, dt, 0)
  if self.law.outside then self.law.outside.give_fields() end
  self.known_edits = self:edits()
end

---@param t number
---@param dt number
---@param halvings integer
function Stepper:take(t, dt, halvings)
  local law, work = self.law, self.law.work
  neap.set_time(t)
  self.find_rates()
  self.advance(t, dt)
  local found = self.survey()
  self.rate = found.rate
  if found.lost == 0 and dt * found.rate <= MOST_SPEED_UP * law.cfl then
    for stage = 0, #self.advance.stages - 1 do
      for _, field in pairs(self.advance.stages[stage]) do
        field:discard()
      end
    end
    return
  elseif halvings == MOST_HALVINGS and found.lost > 0 then
    local place = law:locate(function(c) return neap.eq(c.lost_sign, found.lost) end)
    local message = "step %d: '%s' falls to zero at (%s) and t = %.6g, however short the step; does a source drain it?"
    neap.fail(message, work.step, law.positive[found.lost], place, t)
  elseif halvings == MOST_HALVINGS then
    neap.fail("step %d: the waves or the source speed up without limit at t = %.6g", work.step, t)
  end
  self.advance:undo()
  work.lost_sign:set(0)
  self.recover(work)
  self:take(t, dt / 2, halvings + 1)
  self:take(t + dt / 2, dt / 2, halvings + 1)
end

---Where a sign is lost, the fields keep their values, so that the later stages stay finite.
---@param law neap.Law
---@param c neap.Cell
---@return table
local function recovered(law, c)
  local U = law:stored(c)
  local w = law:primitive(c, U)
  if not law.positive[1] then return w end
  local lost, is_raised = c.lost_sign, false
  for n, name in ipairs(law.positive) do
    local noise = positivity.noise(w[name], U)
    lost = where(gt(lost, 0) | gt(w[name], -noise), lost, n)
    is_raised, w[name] = neap.any(is_raised, neap.lt(w[name], noise / 2)), neap.max(w[name], noise / 2)
  end
  local new = Law.unflatten(where(gt(lost, 0), flatten(law:point(c).w), flatten(w)), w)
  new.lost_sign = lost
  local is_mended = is_raised & neap.eq(lost, 0)
  return Law.with_stored(Law.unflatten(where(is_mended, flatten(law:point(c, w).U), flatten(U)), U), new)
end

---About the largest eigenvalue of dS/dU, from its diagonal and its pairs, whose products have no units but time's.
---@param law neap.Law
---@param c neap.Cell
---@return neap.Value
local function stiffness(law, c)
  local stored = law:stored(c)
  local U, w, jacobian = flatten(stored), law:primitive(c, stored), {}
  for i, rate in ipairs(flatten(law:source(law:cell(c)))) do
    jacobian[i] = neap.vec(#U, function() return 0 end)
    for _, read in ipairs(neap.reads(c, rate)) do
      if read.kind == "field" and neap.check.find(law.names, read.name) then
        local variable, slope = neap.vec(w[read.name])[read.component], neap.partial(rate, read.value)
        jacobian[i] = jacobian[i] + neap.vec(#U, function(j) return abs(slope * neap.partial(variable, U[j])) end)
      end
    end
  end
  return neap.sqrt(neap.max(neap.vec(#U, function(i)
    return neap.total(neap.vec(#U, function(j) return jacobian[i][j] * jacobian[j][i] end))
  end)))
end

---Takes up the fields, after anything else has written them.
function Stepper:load()
  local law = self.law
  self.known_edits = false -- If they are refused, whoever wrote them puts the old ones back.
  for n, least in ipairs(law.positive[1] and self.least(law.state) or {}) do
    local name = law.positive[n]
    local place = least <= 0 and locate(law.state, function(c) return neap.le(c[name], least) end)
    if place then neap.refuse("'%s' must be above 0 everywhere, and at (%s) it is %.6g", name, place, least) end
  end
  if law.outside then law.outside.take_fields() end
  self.conserve()
  self.rate, self.known_edits = self.survey().rate, self:edits()
end

---Refuses a `primitive` that does not undo `conserved`, for the present fields.
function Stepper:check_inverse()
  local law = self.law
  local found = law.equations.primitive and law.work:max("inverse", function(c)
    local U, given, sizes = law:stored(c), law:point(c).w, {}
    for name, value in pairs(law:primitive(c, U)) do
      local noise = neap.vec(#neap.vec(value), function(n) return positivity.noise(neap.vec(value)[n], U) end)
      sizes[name] = { neap.max(abs(neap.vec(value - given[name])) - 16 * noise), neap.max(abs(neap.vec(given[name]))) }
    end
    return sizes
  end)(law.work)
  for name, size in pairs(found or {}) do
    if size[1] > 1e-4 * size[2] then
      neap.refuse("`primitive` does not undo `conserved`: it changes '%s' by up to %.3g", name, size[1])
    end
  end
end

---@return integer
function Stepper:edits()
  local edits = 0
  for _, name in ipairs(self.law.names) do
    edits = edits + self.law.state[name].edits
  end
  return edits
end

---Takes up whatever has changed in the fields and parameters.
function Stepper:refresh()
  if self.law.outside then self.law.outside.take_params() end
  if self:edits() ~= self.known_edits then return self:load() end
  self.rate = self.survey().rate
end

---Calls a function that may change fields or parameters.
---@param fn function
function Stepper:load_after(fn, ...)
  fn(...)
  self:refresh()
end

---Apart from the stages, the large kernel is compiled once, and the checks of their rounding need no copies of it.
---@param law neap.Law
---@return function
local function rate_finder(law)
  local work, outside = law.work, law.outside
  local fluxes = work:kernel("fluxes", function(c) return { dU_dt = scheme.rate(law, c) } end, UNCHECKED)
  if not (outside and law.equations.source) then return function() fluxes(work) end end
  -- A source may fetch cells by their indices, so the model's own cells get theirs on its own grid.
  local own = neap.state(law.state, neap.check.merge({ dU_dt = work.kind.fields.dU_dt }, outside.depths))
  local source = own:kernel("source", function(c) return { dU_dt = flatten(law:source(c)) } end, UNCHECKED)
  local take_source = outside:copier(work, own, { "dU_dt" })
  return function()
    outside.give_fields()
    source(own)
    take_source()
    fluxes(work)
  end
end

---@param law neap.Law
---@return neap.LawStepper
return function(law)
  local work = law.work
  local self = setmetatable({ law = law, rate = 0, known_edits = 0 }, Stepper)
  self.conserve = work:kernel("conserve", function(c) return Law.with_stored(law:point(c).U, {}) end):bind(work)
  self.recover = work:kernel("recover", function(c) return recovered(law, c) end, UNCHECKED)
  self.find_rates = rate_finder(law)
  self.least = law.state:min("least", function(c)
    return neap.vec(#law.positive, function(n) return c[law.positive[n]] end)
  end)
  self.survey = work
    :max("waves", function(c)
      local rate = scheme.wave_rate(law, c) + (law.equations.source and stiffness(law, c) or 0)
      return { rate = rate, lost = c.lost_sign }
    end)
    :bind(work)
  self.advance = neap.runge_kutta {
    state = work,
    scheme = law.scheme,
    rate = function(c) return Law.with_stored(Law.unflatten(c.dU_dt, law:stored(c)), {}) end,
    after_stage = function(stage)
      self.recover(work)
      if stage < #self.advance.stages then self.find_rates() end
    end,
    keep_stages = true,
  }
  return self
end
