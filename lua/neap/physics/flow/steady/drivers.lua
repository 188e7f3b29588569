-- What drives a flow and can change as it runs: the sides, force, sources and viscosity that read the time or a
-- parameter. Those that read the time are known ahead, so they can be asked when they will have settled.
local neap = require "neap"
local reads = require "neap.physics.flow.reads"

local drivers = {}

local HORIZON = 1e5 -- In the flow's own times.
local SAMPLES, SPREAD = 16, 0.01 -- The future is sampled this often in such a time, or this share of the way there.

---@class neap.Driver
---@field name string For messages.
---@field value fun(c: neap.Cell): neap.Value
---@field like neap.Field Has the shape of its value.
---@field region? table
---@field varies_with table<string, boolean> Parameters, and "t".

---@param flow neap.Flow
---@param name string
---@param value fun(c: neap.Cell): neap.Value
---@param like neap.Field
---@return neap.Driver
local function within(flow, name, value, like)
  local read = reads(flow, value)
  local varies_with = read.parameter
  varies_with.t = read.time
  return { name = name, value = value, like = like, varies_with = varies_with }
end

---@param flow neap.Flow
---@param name string
---@param side neap.Side
---@param key string The name of a field.
---@return neap.Driver
local function on_side(flow, name, side, key)
  local field, varies_with = flow.state[key], {}
  for component = 1, field.shape == "scalar" and 1 or flow.grid.dim do
    for _, read in ipairs((select(3, field:boundary(side.axis, side.outward, component)))) do
      varies_with[read] = true
    end
  end
  local function value(c) return side:face(c)[key] end
  return { name = name, value = value, like = field, region = side.layer, varies_with = varies_with }
end

---@param flow neap.Flow
---@return neap.Driver[]
function drivers.list(flow)
  local list = {}
  local function add(driver) list[#list + 1] = next(driver.varies_with) and driver or nil end
  for _, side in ipairs(flow.sides) do
    add(on_side(flow, ("the %s %s"):format(side.name, side.kind), side, side.kind == "outlet" and "p" or "u"))
    for _, scalar in ipairs(flow.scalars) do
      add(on_side(flow, ("the %s boundary of %s"):format(side.name, scalar.name), side, scalar.name))
    end
  end
  if flow.acceleration then add(within(flow, "the force", flow.acceleration, flow.u)) end
  if flow.viscosity_at then add(within(flow, "the viscosity", flow.viscosity_at, flow.p)) end
  for _, body in ipairs(flow.moving and flow.moving.list or {}) do
    local sliding = body.surface and within(flow, "the surface of " .. body.label, body.surface, flow.u)
    if sliding then
      sliding.region = body.region
      add(sliding)
    end
  end
  for _, scalar in ipairs(flow.scalars) do
    add(within(flow, "the source of " .. scalar.name, scalar.source, scalar.field))
  end
  for _, condition in ipairs(flow.conditions) do
    local name = ("%s on %s"):format(condition.scalar.name, condition.surface.label)
    local driver = within(flow, name, condition.at, condition.scalar.field)
    driver.region = condition.surface.holder.region
    add(driver)
  end
  return list
end

---From the start to the horizon.
---@param t number
---@param interval number
---@return number[]
local function sample_times(t, interval)
  local times, ahead = {}, 0
  for n = 0, SAMPLES - 1 do
    times[1 + n] = t * n / SAMPLES
  end
  while ahead < HORIZON * interval do
    times[#times + 1], ahead = t + ahead, ahead + math.max(interval / SAMPLES, SPREAD * ahead)
  end
  return times
end

---@param t number
---@param times number[]
---@param distances number[] From the last value, at those times.
---@param allowed number
---@return number
local function settling_time(t, times, distances, allowed)
  local n = #times
  while n > 1 and distances[n - 1] <= allowed do
    n = n - 1
  end
  return times[n] > (t + times[#times]) / 2 and math.huge or times[n]
end

---Gives a function that finds the time from which a driver stays within a share of all that it changes, for the fields
---as they are. That is infinite if it never does.
---@param flow neap.Flow
---@param driver neap.Driver
---@return fun(interval: number, tolerance: number): number
function drivers.forecast(flow, driver)
  local last = driver.like:like { name = "driver", boundaries = false }
  local kind, state = flow:extend { driver_last = last }
  local options, rounding = { region = driver.region }, 16 * neap.rounding[last.precision]
  local remember = kind:kernel("driver_remember", function(c) return { driver_last = driver.value(c) } end, options)
  local distance = kind:max("driver_change", function(c)
    return neap.max(neap.vec(neap.abs(driver.value(c) - c.driver_last) - rounding * neap.abs(c.driver_last)))
  end, options)
  last:discard()
  return function(interval, tolerance)
    local t = flow.state.t
    local times, distances = sample_times(t, interval), {}
    last:set(0)
    neap.set_time(times[#times])
    remember(state)
    for n, time in ipairs(times) do
      neap.set_time(time)
      distances[n] = math.max(0, distance(state))
    end
    neap.set_time(t)
    last:discard()
    return settling_time(t, times, distances, tolerance * neap.max(distances))
  end
end

---The same for the velocity of a body on a path.
---@param flow neap.Flow
---@param body neap.MovingBody
---@return fun(interval: number, tolerance: number): number
function drivers.path_forecast(flow, body)
  return function(interval, tolerance)
    local times, motions, distances, dt = sample_times(flow.state.t, interval), {}, {}, interval / SAMPLES
    for n, time in ipairs(times) do
      motions[n] = (body.path:at(time + dt) - body.path:at(time)) / dt
    end
    for n, motion in ipairs(motions) do
      distances[n] = body:sweep(motion - motions[#times])
    end
    local scale = neap.max(distances) + body:sweep(motions[#times])
    return settling_time(flow.state.t, times, distances, math.max(tolerance, 1e-7) * scale)
  end
end

return drivers
