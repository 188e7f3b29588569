-- The time step of shallow water, and the check that no depth is negative.
local neap = require "neap"

-- Rain, a slope or a side can stir still water within a step. Growing slowly lets that show first.
local GROWTH = 1.2
local STEPS_BETWEEN_SURVEYS = 100

---@param water neap.Water
---@param scheme neap.WaterScheme
---@return fun(): number rate The most cells that a wave crosses in unit time.
local function rate_finder(water, scheme)
  local vars = water.state.vars
  local inside = water.kind
    :max("waves", function(c) return { rate = scheme:crossing_rate(c), deficit = -c.h } end)
    :bind(water.state)
  return function()
    local found = inside()
    vars.h_min = math.min(vars.h_min or math.huge, 0 - found.deficit)
    if found.deficit > 0 then neap.fail("step %d: a depth is negative, at %.3g", water.state.step, -found.deficit) end
    return found.rate
  end
end

---@param water neap.Water
---@param fn fun(c: neap.Cell): neap.Value
---@return any[] reductions For each opening, the greatest value in the ghost cells beyond it.
local function beyond_openings(water, fn)
  local maxima = {}
  for n, side in ipairs(water.openings) do
    local region = { [neap.axis_names[side.axis]] = math.min(-side.outward, 0) }
    local function beyond(c) return fn(c:along(side.axis, side.outward)) end
    maxima[n] = water.kind:max("waves_beyond", beyond, { region = region })
  end
  return maxima
end

---@param water neap.Water
---@param scheme neap.WaterScheme
---@return fun(): number rate Of the waves that the sides send in.
local function side_rate_finder(water, scheme)
  local measures = beyond_openings(water, function(c) return scheme:crossing_rate(c) end)
  return function()
    local rate = 0
    for _, measure in ipairs(measures) do
      rate = math.max(rate, measure(water.state))
    end
    return rate
  end
end

---@param water neap.Water
---@param scheme neap.WaterScheme
---@param rate fun(): number
---@return neap.Limit[]
local function fixed_step_limits(water, scheme, rate)
  local function limit(value, every)
    local remedy = "lower lam, which is dt / dx"
    return { name = "lam (a_x + a_y)", value = value, every = every, at_most = 1, remedy = remedy }
  end
  local limits = {
    -- This one notes the least depth, and refuses a bad start before anything is written.
    limit(function(state) return state.dt * rate() end, STEPS_BETWEEN_SURVEYS),
    limit(water.kind:max("courant", function(c) return scheme:courant(c) end)),
  }
  for _, courant in ipairs(beyond_openings(water, function(c) return c.dt * scheme:crossing_rate(c) end)) do
    table.insert(limits, limit(courant))
  end
  return limits
end

---@param water neap.Water
---@param scheme neap.WaterScheme
---@param cfl number
---@param fixed? number
---@return function? dt Nil for a fixed step.
---@return neap.Limit[]
return function(water, scheme, cfl, fixed)
  local state, rate = water.state, rate_finder(water, scheme)
  if fixed then return nil, fixed_step_limits(water, scheme, rate) end
  local side_rate = side_rate_finder(water, scheme)
  return function()
    local inside, t = rate(), state.t
    local at_rest = cfl * math.sqrt(math.min(table.unpack(water.grid.spacing)) / state.g)
    local dt =
      math.min(cfl / math.max(inside, side_rate()), inside > 0 and GROWTH * (state.vars.last_dt or at_rest) or at_rest)
    neap.set_time(t + dt / 2) -- Where the step will read the sides.
    dt = math.min(dt, cfl / side_rate())
    neap.set_time(t)
    state.vars.last_dt = dt -- As asked for, so a step that is cut short does not slow the next.
    return dt
  end, {}
end
