-- The time step of shallow water, and the least depth.
local cells = require "neap.physics.water.cells"
local neap = require "neap"

local pace = {}

-- Rain, a slope or a side can stir still water within a step. Growing slowly lets that show first.
local GROWTH = 1.2
local MOST_TURN = 0.2 -- In radians, by the Coriolis force in one step. The period is then within 0.4%.
-- A look at a large pond in every step would cost more than the plainest step, which is tiled in time.
local SMALL_POND, STEPS_BETWEEN_SURVEYS = 128 ^ 2, 100

---@param water neap.Water
---@return function survey Gives the most cells that a wave crosses in unit time, the least depth so far, and the
---greatest Coriolis parameter.
---@return function prefetch
function pace.surveyor(water)
  local can_evaporate = water.rain and water.inputs.rain.can_be_negative
  local inside = water.kind
    :max("waves", function(c)
      local rate = neap.where(neap.gt(c.h, 0), cells.courant(water, c, 1), 0)
      local turn = water.coriolis and neap.abs(water.coriolis(c)) or nil
      local h = c.h
      if can_evaporate and water.carries_rounding then -- What a dry cell owes is then in the rounding.
        h = neap.where(neap.lt(h + c.h_rounding, -c.dry_depth), h + c.h_rounding, h)
      end
      local deficit = neap.where(water.has_mask and neap.gt(c.outside, 0), -math.huge, -h)
      return { rate = rate, deficit = deficit, turn = turn }
    end)
    :bind(water.work)
  local function survey()
    local found = inside()
    if found.deficit > 0 then
      local remedy = can_evaporate and "; give evaporation as `infiltration`" or ""
      neap.fail("step %d: a depth is negative, at %.3g%s", water.state.step, -found.deficit, remedy)
    end
    return found.rate, math.min(water.state.vars.h_min or math.huge, 0 - found.deficit), found.turn
  end
  return survey, function() neap.prefetch(inside) end
end

---@param water neap.Water
---@param dt fun(c: neap.Cell): neap.Value
---@return any[] reductions For each side with a value, the greatest Courant number in the ghost cells beyond it.
local function courants_beyond(water, dt)
  local maxima = {}
  for _, side in ipairs(water.openings) do
    local function beyond(c) return cells.courant(water, c:along(side.axis, side.outward), dt(c)) end
    maxima[#maxima + 1] = side.kind ~= "open" and water.kind:max("waves_beyond", beyond, { region = side.layer }) or nil
  end
  return maxima
end

---@param water neap.Water
---@param survey function
---@return neap.Limit[]
function pace.fixed_step_limits(water, survey)
  local function limit(value, every)
    local remedy = "lower lam, which is dt / dx"
    return { name = "lam (a_x + a_y)", value = value, every = every, at_most = 1, remedy = remedy, state = water.work }
  end
  local function surveyed(state)
    local rate
    rate, water.state.vars.h_min = survey()
    return state.dt * rate
  end
  local is_cheap = water.dries or water.limiter or water.grid.cell_count <= SMALL_POND
  local limits = {
    -- This one notes the least depth, and refuses a bad start before anything is written.
    limit(surveyed, is_cheap and 1 or STEPS_BETWEEN_SURVEYS),
    limit(water.kind:max("courant", function(c) return cells.courant(water, c, c.dt) end)),
  }
  for _, courant in ipairs(courants_beyond(water, function(c) return c.dt end)) do
    table.insert(limits, limit(courant))
  end
  return limits
end

---@param water neap.Water
---@return fun(t: number, dt: number): number rate Of the waves that rain, sources and the sides would raise in a step.
local function incoming_rate(water)
  local beyond, grid, work = courants_beyond(water, function() return 1 end), water.grid, water.work
  return function(t, dt)
    local depth, rate = water.inputs.rain and dt * water.inputs.rain:over(t, dt) or 0, 0
    for _, source in ipairs(water.sources) do
      depth = math.max(depth, dt * source.flow:over(t, dt) / grid.cell_volume)
    end
    for _, axis in ipairs(water.axes) do
      rate = rate + math.sqrt(work.g * math.max(depth, 0)) / grid.spacing[axis]
    end
    water:update_rivers(t, dt)
    for _, time in ipairs(beyond[1] and { t + dt / 2, t } or {}) do
      neap.set_time(time)
      for n = 2, #beyond do
        neap.prefetch(beyond[n], work)
      end
      for _, measure in ipairs(beyond) do
        rate = math.max(rate, measure(work))
      end
    end
    return rate
  end
end

---@param water neap.Water
---@param survey function
---@param cfl number
---@return fun(): number
function pace.automatic(water, survey, cfl)
  local state, incoming = water.state, incoming_rate(water)
  return function()
    local vars, t, rate, h_min, turn = state.vars, state.t, survey()
    vars.h_min = h_min
    local at_rest = cfl * math.sqrt(math.min(table.unpack(water.grid.spacing)) / state.g)
    local dt = rate > 0 and GROWTH * (vars.last_dt or at_rest) or at_rest
    dt = math.min(dt, cfl / math.max(rate, water.sea_rate), MOST_TURN / (turn or 0))
    -- What comes in depends on the step, and a shorter one may hold a pulse's peak.
    local allowed, coming = cfl, incoming(t, dt)
    while dt * coming > allowed do
      dt, allowed = math.max(cfl / coming, dt / 2), 1 + 1e-9
      coming = incoming(t, dt)
    end
    vars.last_dt = dt -- As asked for, so a step that is cut short does not slow the next.
    return dt
  end
end

return pace
