-- Stops a flow once it is steady. A small change in one step means little, so states are compared a physical time
-- apart, and the error that remains is estimated from how fast the changes shrink. To tell a slow flow from an unsteady
-- one, the comparisons are grouped in windows, each as long as all before it.
local changes = require "neap.physics.flow.steady.changes"
local drivers = require "neap.physics.flow.steady.drivers"
local neap = require "neap"

-- Rounding can move a flow by up to this share of its speed. Below it, a change that has stopped falling is noise.
local NOISE = { f64 = 1e-12, f32 = 2e-5, f16 = 3e-3 }
local SLOWEST, GROWTH = 0.999, 1.01 -- Ratios of one change to the last.
-- In comparisons: the wait for a change to fall by a tenth, the first window, and the waits for an `after_step` to set
-- a parameter, and to stir a flow in which nothing has happened yet, or to stop steering one.
local PATIENCE = { noise = 10, window = 30, parameter = 60, stir = 900 }
-- For a gradient: the change that makes a start far from steady, and the least tolerance and change, in noises.
local FAR, LEAST_TOLERANCE, LEAST_CHANGE = 0.1, 1e3, 1e5
local STALLS = 2 -- Windows with no progress that make a flow unsteady.

---@class neap.SteadyRule
---@field flow neap.Flow
---@field spec { tolerance: number, after?: number, has_end: boolean, is_steered: boolean }
---@field fields neap.Changes[] The velocity first.
---@field forecasts { name: string, settles: function }[]
---@field parameters table<string, { value: number, low: number, high: number }>
---@field pace number The speed that sets the time between comparisons.
---@field due number The time of the next.
---@field time number That of the last.
---@field history table|false
---@field rates_time number When the rates of change were last measured.
---@field count integer Of all comparisons.
---@field calm integer Those since a parameter changed, or since a flow that `after_step` writes did.
---@field changed string|false The parameter that did so last.
---@field stated number The tolerance that was asked for.
---@field travelled number|false For a gradient, the sum of all changes,
---@field crept number and of those after the first, in which quick transients have died.
---@field has_changed boolean The flow has, between two comparisons.
local Rule = neap.class "rule for a steady state"

---@return table
local function new_history()
  return {
    change = 0,
    ratio = SLOWEST,
    least = math.huge,
    waited = 0, -- Comparisons since the least change fell.
    rises = 0,
    count = 0,
    opened = 0, -- The count at which the window began.
    path = 0, -- The sum of its changes.
    mean = 0, -- Of the last window's changes.
    lowest = math.huge, -- Of those means.
    stalls = 0,
  }
end

---@return number
function Rule:interval() return math.min(self.flow.width / self.pace, self.flow.width ^ 2 / self.flow.viscosity) end

---@param change number
---@return number error What is left if the changes go on shrinking as they have.
function Rule:note(change)
  local history = self.history --[[@as table]]
  local ratio = change < SLOWEST * history.change and change / history.change or SLOWEST
  local rate = math.max(ratio, history.ratio) -- An oscillation can make one ratio look small.
  history.rises = change > GROWTH * history.change and history.rises + 1 or 0
  history.change, history.ratio, history.waited = change, ratio, history.waited + 1
  history.count, history.path = history.count + 1, history.path + change
  if change < 0.9 * history.least then
    history.least, history.waited = change, 0
  end
  return history.rises > 0 and math.huge or change * math.max(1, rate / (1 - rate))
end

---Whether the changes have stopped falling because they are only rounding, or the creep of a pattern.
---@return boolean
function Rule:is_noise()
  local flow, history = self.flow, self.history --[[@as table]]
  if history.waited < PATIENCE.noise or history.rises > 3 then return false end
  local noise = math.max(self:noise(), (1 - SLOWEST) * self.spec.tolerance)
  for n, field in ipairs(self.fields) do
    local allowed = noise * (n == 1 and math.max(1, flow.speed / field.scale) or 1)
    if field.change > allowed and not field:is_creeping(self.fields[1].peak * self:interval()) then return false end
  end
  return true
end

---@return boolean
function Rule:is_being_steered() return self.changed and self.calm < self.count / 2 end

---Ends a window. A flow makes progress if its changes fall, grow, or add up in one direction.
---@return "steady"|"unsteady"|nil
function Rule:close_window()
  local history = self.history --[[@as table]]
  local mean = history.path / (history.count - history.opened)
  local progresses = mean < 0.97 * history.lowest or mean > 1.5 * history.mean
  for _, field in ipairs(self.fields) do
    progresses = progresses or field:displacement() > history.path / 2
  end
  history.lowest, history.mean, history.opened, history.path = math.min(history.lowest, mean), mean, history.count, 0
  history.stalls = progresses and 0 or history.stalls + 1
  if history.stalls < STALLS then return nil end
  return mean <= self.spec.tolerance and "steady" or "unsteady"
end

---Whether a field has changed at one rate while the time doubled twice, as heat does in an insulated box.
---@param t number
---@return boolean
function Rule:is_running_away(t)
  if self.count < PATIENCE.window or t < 2 * self.rates_time then return false end
  self.rates_time = t
  local is_running = false
  for _, field in ipairs(self.fields) do
    is_running = field:count_equal_rates(t - self.time) >= 2 and field.change > self.spec.tolerance or is_running
  end
  return is_running
end

function Rule:watch_parameters()
  self.count, self.calm = self.count + 1, self.calm + 1
  for name, seen in pairs(self.parameters) do
    local value = self.flow.state[name]
    seen.low, seen.high = math.min(seen.low, value), math.max(seen.high, value)
    if math.abs(value - seen.value) > self.spec.tolerance * (seen.high - seen.low) then
      self.calm, self.changed, seen.value = 0, name, value
    end
  end
end

---What an `after_step` will do is not known, so it is given time.
---@return boolean
function Rule:may_be_steered()
  if not self.spec.is_steered then return false end
  if not self.has_changed then return self.calm < PATIENCE.stir end
  return (next(self.parameters) ~= nil or self.flow.state.vars.is_stirred) and self.calm < PATIENCE.parameter
end

---@return number
function Rule:noise() return NOISE[self.flow.solver.precision or self.flow.u.precision] end

---A derivative starts from zero, however near to steady the flow does, and settles at the same rate. So the tolerance
---is a share of how far the flow has come.
---@param change number
function Rule:allow_for_gradient(change)
  self.travelled, self.crept = self.travelled + change, self.crept + (self.count > 0 and change or 0)
  local wanted = math.max(self.stated * self.crept / FAR, LEAST_TOLERANCE * self:noise())
  self.spec.tolerance = math.min(self.stated, wanted)
end

---Compares the flow with its last state.
---@param t number
---@return "steady"|"unsteady"|nil
function Rule:compare(t)
  local change, history, verdict = 0, self.history, nil
  for _, field in ipairs(self.fields) do
    change = math.max(change, field:measure())
  end
  if self.travelled then self:allow_for_gradient(change) end
  self:watch_parameters()
  -- The stated speed is only a hint, so the flow's own takes over if they are far apart.
  local pace = math.max(self.fields[1].peak, self.flow.speed / 10)
  if pace > 2 * self.pace or pace < self.pace / 3 then
    self.pace, history = pace, false
  end
  if history then
    self.has_changed = self.has_changed or change > 0
    local is_settled = self:note(change) <= self.spec.tolerance or self:is_noise()
    if history.count >= history.opened + math.max(history.opened, PATIENCE.window) then
      verdict = self:close_window()
    end
    if not is_settled and self.flow.state.vars.is_stirred then self.calm = 0 end
    verdict = self:is_running_away(t) and "unsteady" or verdict
    if is_settled or verdict == "steady" then
      verdict = not self:may_be_steered() and "steady" or self:is_being_steered() and "unsteady" or nil
    end
    if verdict == "unsteady" and self:is_being_steered() and self.count < PATIENCE.stir then verdict = nil end
  else
    self.history = new_history()
  end
  for _, field in ipairs(self.fields) do
    field:remember(self.history.opened == self.history.count)
  end
  self.time, self.due = t, t + self:interval()
  return verdict
end

---@param cause string
function Rule:give_up(cause)
  if self.spec.has_end then return end
  neap.fail("the flow is not becoming steady: %s. Give it an end time, in `stop` or with --until", cause)
end

---@param t number
---@return string
function Rule:unsteadiness(t)
  if self:is_being_steered() then
    return ("at t = %.4g the parameter '%s' is still being changed"):format(t, self.changed)
  end
  local most = self.fields[1]
  for _, field in ipairs(self.fields) do
    most = field.change > most.change and field or most
  end
  return ("at t = %.4g %s still changes by %.2g of its %s in a time of %.3g, and is not settling"):format(
    t,
    most.name,
    most.change,
    most.name == "u" and "speed" or "range",
    self:interval()
  )
end

---@param state neap.State
---@return boolean
function Rule:is_met(state)
  local t = state.t
  if not self.travelled and self.count == 0 and neap.is_differentiating() then
    self.travelled = 0
    for _, field in ipairs(self.fields) do
      field:remember(false)
    end
  end
  -- An even number of steps apart, as some schemes alternate.
  if t < self.due or state.step % 2 == 1 then return false end
  local verdict = self:compare(t)
  if not verdict then return false end
  for _, forecast in ipairs(self.forecasts) do
    local settles = forecast.settles(self:interval(), self.spec.tolerance)
    if settles == math.huge then self:give_up(forecast.name .. " never stops changing with time") end
    if settles > t - self:interval() then
      self.due, self.history = settles, false
      return false
    end
  end
  if verdict == "unsteady" then self:give_up(self:unsteadiness(t)) end
  if verdict == "steady" and self.travelled and self.travelled < math.min(FAR / 2, LEAST_CHANGE * self:noise()) then
    neap.fail "the flow was steady from the start, so a gradient had no time to settle; start it further away"
  end
  return verdict == "steady" and t > (self.spec.after or 0)
end

---@param flow neap.Flow
---@param spec table `tolerance` is the error that may remain, as a share of the flow's speed.
---@return fun(state: neap.State): boolean
return function(flow, spec)
  local self = { flow = flow, spec = spec, fields = { changes(flow, "u") }, forecasts = {}, parameters = {} }
  self.pace, self.time, self.history, self.rates_time, self.count = flow.speed, 0, false, 0, 0
  self.calm, self.changed, self.has_changed = 0, false, false
  self.stated, self.travelled, self.crept = spec.tolerance, false, 0
  for n, scalar in ipairs(flow.scalars) do
    self.fields[1 + n] = changes(flow, scalar.name)
  end
  if flow.fluids then table.insert(self.fields, changes(flow, "phase")) end
  for _, driver in ipairs(drivers.list(flow)) do
    for name in pairs(driver.varies_with) do
      if name == "t" then
        table.insert(self.forecasts, { name = driver.name, settles = drivers.forecast(flow, driver) })
      else
        self.parameters[name] = { value = flow.state[name], low = flow.state[name], high = flow.state[name] }
      end
    end
  end
  for _, body in ipairs(flow.moving and flow.moving.list or {}) do
    local forecast = { name = "the motion of " .. body.label, settles = drivers.path_forecast(flow, body) }
    self.forecasts[#self.forecasts + 1] = body.path.is_timed and forecast or nil
  end
  self.due = setmetatable(self, Rule):interval()
  return function(state) return self:is_met(state) end
end
