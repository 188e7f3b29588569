-- Stops a flow once it is steady. A small change in one step means little, so states are compared a physical time
-- apart, and the error that remains is estimated from how fast the changes shrink.
local neap = require "neap"

local Compared = neap.kind { fields = { u = neap.vector, before = neap.vector } }
local largest_change = Compared:max("steady_change", function(c) return neap.max(neap.abs(c.u - c.before)) end)
local extremes = Compared:max("steady_range", function(c) return { c.u, -c.u } end)
local remember = Compared:kernel("steady_remember", function(c) return { before = c.u } end)

-- Rounding can move a flow by up to this share of its speed. Below it, a change that has stopped falling is noise.
local NOISE = { f64 = 1e-12, f32 = 2e-5, f16 = 3e-3 }
local PATIENCE = { noise = 10, unsteady = 60 } -- Comparisons in which the change must fall by a tenth.
local SLOWEST = 0.999

---@param history table
---@param change number
---@return number error What is left if the changes go on shrinking as they have.
local function note(history, change)
  local ratio = change < SLOWEST * history.change and change / history.change or SLOWEST
  local rate = math.max(ratio, history.ratio) -- An oscillation can make one ratio look small.
  history.change, history.ratio, history.waited = change, ratio, history.waited + 1
  if change < 0.9 * history.least then
    history.least, history.waited = change, 0
  end
  return change * math.max(1, rate / (1 - rate))
end

---A nearly uniform scalar counts a thousandth of its size, so that its rounding is not taken for change.
---@param pair table
---@return number
local function range_of(pair)
  local most = extremes(pair)
  return math.max(neap.total(most), 1e-3 * neap.max(neap.abs(most)))
end

---@param flow neap.Flow
---@param tolerance number The error that may remain, as a share of the flow's speed.
---@return fun(state: neap.State): boolean
return function(flow, tolerance)
  local interval = math.min(flow.width / flow.speed, flow.width ^ 2 / flow.viscosity)
  local compared = { { u = flow.u, before = flow.u:like { name = "u_before", boundaries = false } } }
  for n, scalar in ipairs(flow.scalars) do
    compared[n + 1] = { u = scalar.field, before = scalar.field:like { name = "before", boundaries = false } }
  end
  local noise = NOISE[flow.solver.precision or flow.u.precision]
  flow.state.vars.steady = { time = 0, change = 0, ratio = SLOWEST, least = math.huge, waited = 0, ranges = {} }

  return function(state)
    local history = state.vars.steady
    -- An even number of steps apart, as some schemes alternate.
    if state.t < history.time + interval or state.step % 2 == 1 then return false end
    local change, is_first = 0, history.time == 0
    for n, pair in ipairs(compared) do
      -- A scalar is judged against the widest range that it has had.
      local scale = n == 1 and flow.speed or math.max(history.ranges[n - 1] or 0, range_of(pair))
      if n > 1 then history.ranges[n - 1] = scale end
      change = math.max(change, scale > 0 and largest_change(pair) / scale or 0)
      remember(pair)
    end
    history.time = state.t
    if is_first then return false end
    if note(history, change) <= tolerance or change <= noise and history.waited >= PATIENCE.noise then return true end
    if history.waited > PATIENCE.unsteady then
      neap.fail(
        "the flow is not becoming steady: at t = %.4g it still changes by %.2g of its speed in a time of %.3g. It "
          .. "may be unsteady; give it an end time with --until",
        state.t,
        change,
        interval
      )
    end
    return false
  end
end
