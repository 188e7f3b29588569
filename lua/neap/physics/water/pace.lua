-- The time step of shallow water, and the check that no depth is negative.
local neap = require "neap"

-- Rain, a slope or a side can stir still water within a step. Growing slowly lets that show first.
local GROWTH = 1.2

---@param water neap.Water
---@param scheme neap.WaterScheme
---@return fun(): number rate The most cells that a wave crosses in unit time, counting those that the sides send in.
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
---@param scheme neap.WaterScheme
---@return fun(): number
local function side_rate_finder(water, scheme)
  local measures = {}
  for _, side in ipairs(water.openings) do
    local region = { [neap.axis_names[side.axis]] = math.min(-side.outward, 0) }
    local function beyond(c) return scheme:crossing_rate(c:along(side.axis, side.outward)) end
    table.insert(measures, water.kind:max("waves_beyond", beyond, { region = region }):bind(water.state))
  end
  return function()
    local rate = 0
    for _, measure in ipairs(measures) do
      rate = math.max(rate, measure())
    end
    return rate
  end
end

---@param water neap.Water
---@param scheme neap.WaterScheme
---@param cfl number
---@param fixed? number
---@return function? dt Nil for a fixed step.
---@return neap.Limit[]
return function(water, scheme, cfl, fixed)
  local state, rate, side_rate = water.state, rate_finder(water, scheme), side_rate_finder(water, scheme)
  if fixed then
    local function courant() return fixed * math.max(rate(), side_rate()) end
    return nil, { { name = "lam (a_x + a_y)", value = courant, at_most = 1, remedy = "lower lam, which is dt / dx" } }
  end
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
