-- Moves a flow's scalars for a method that has no stages of its own for them. The fluxes take as many two-stage
-- Runge-Kutta steps as keep each scalar in its range, and the sources act between those (Strang 1968).
local Exchange = require "neap.physics.surfaces.exchange"
local carrier = require "neap.physics.flow.carrier"
local fluxes = require "neap.physics.flow.fluxes"
local neap = require "neap"
local rates = require "neap.physics.flow.rates"
local sources = require "neap.physics.flow.sources"

local MOST_STEPS = 1e6
-- A lattice's velocity is projected again after this many steps, or this angle of the flow's fastest oscillation.
local MOST_HELD_STEPS, MOST_HELD_ANGLE = 8, 0.1

---@param flow neap.Flow
---@param faces { u: neap.Field, open?: neap.Field, trend?: neap.Field }
---@param u? neap.Field The velocity that sources see, if not the flow's.
---@return fun(t: number, dt: number, rate: number, age?: number) advance `age` is the faces' at t.
---@return fun(age?: number): number exchange_rate
---@return neap.Field[] tallies
local function scheme(flow, faces, u)
  local kind, state =
    flow:extend { carrier = faces.u, carrier_trend = faces.trend, carrier_age = 0, open_faces = faces.open }
  local function velocity(face, axis)
    if not faces.trend then return face.carrier[axis] end
    return face.carrier[axis] + face.carrier_age * face.carrier_trend[axis]
  end
  local exchange = flow.conditions[1] and Exchange.new(flow)
  flow.exchange = exchange or false
  local move = neap.runge_kutta {
    name = "transport",
    state = state,
    scheme = "ssp2",
    after_stage = exchange and function(stage) exchange:after_stage(stage) end,
    rate = function(c)
      local all = {}
      for _, scalar in ipairs(flow.scalars) do
        all[scalar.name] = fluxes.rate(flow, scalar, c, velocity)
      end
      return all
    end,
  }
  local react, tallies = sources(flow, u)
  local function advance(t, dt, rate, age)
    local count = neap.hold(math.max(1, math.ceil(dt * rate)))
    if count > MOST_STEPS then
      neap.fail("at t = %.4g the scalars would need %.3g steps of their own in one of the flow's", t, count)
    end
    local h = dt / count
    if react then react(t, h / 2) end
    for n = 1, count do
      if age then state.carrier_age = age + (n - 0.5) * h end
      if exchange then exchange:prepare(t + (n - 1) * h, h) end
      move(t + (n - 1) * h, h)
      if react then react(t + (n - 0.5) * h, n < count and h or h / 2) end
    end
  end
  local largest = kind:max("exchange_rate", function(c) return fluxes.exchange_rate(flow, c, velocity) end)
  local function exchange_rate(age)
    if age then state.carrier_age = age end
    return largest(state)
  end
  if exchange then table.move(exchange.tallies, 1, #exchange.tallies, #tallies + 1, tallies) end
  return advance, exchange_rate, tallies
end

---For a lattice's short, fixed steps. The velocity is projected only now and then, and extrapolated in time between.
---@param flow neap.Flow
---@return fun(t: number, dt: number)
local function extrapolating(flow)
  local faces, meter = carrier(flow, true), rates(flow)
  local advance, exchange_rate = scheme(flow, faces)
  local held, taken, rate, last_dt = 0, 0, 0, 0
  return function(t, dt)
    if taken == held or dt ~= last_dt then
      faces.refresh(taken > 0 and taken * last_dt or nil)
      local found = meter:measure()
      local steps = neap.hold(MOST_HELD_ANGLE / ((found.u + found.coupling) * dt))
      -- The first hold is short, as it has no trend.
      held, taken = math.floor(neap.clamp(steps, 1, math.min(2 * held + 1, MOST_HELD_STEPS))), 0
      rate = math.max(exchange_rate(0), exchange_rate(held * dt))
    end
    advance(t, dt, rate, taken * dt)
    taken, last_dt = taken + 1, dt
  end
end

---Gives a function that moves the scalars over a time, by the velocity as it then is.
---@param flow neap.Flow
---@param faces? { u: neap.Field, open?: neap.Field } With no divergence. By default they are made from `u`.
---@param runs_ahead? boolean It is called once before each of a method's fixed steps.
---@return fun(t: number, dt: number)
---@return neap.Field[]? tallies Of the sources' rounding and the bodies' fluxes. To undo a move, restore these too.
return function(flow, faces, runs_ahead)
  if runs_ahead then return extrapolating(flow) end
  local own = not faces and carrier(flow)
  -- Sources see the method's own velocity, if that has the boundaries that they may read.
  local side = flow.sides[1]
  local is_whole = faces and (not side or faces.u:boundary(side.axis, side.outward))
  local seen = faces and is_whole and faces.u or nil
  local advance, exchange_rate, tallies = scheme(flow, faces or own --[[@as table]], seen)
  local function move(t, dt)
    if own then own.refresh() end
    advance(t, dt, exchange_rate())
  end
  return move, tallies
end
