-- The length of a step of stable fluids. Advection and diffusion are stable for any, but the force is explicit, and a
-- step must follow whatever changes.
local neap = require "neap"
local rates = require "neap.physics.flow.rates"
local reads = require "neap.physics.flow.reads"

-- In radians a step: of a force that reads u, of buoyancy, and of a side or a force that reads the time.
local TURN = { force = 0.2, coupling = 0.3, time = 0.2 }
local SPREAD = 10 -- Diffusion counts as a speed of this many times diffusivity / width.
local GROWTH, SHRINKING, FIRST = 1.2, 0.01, 0.1 -- Bounds on a step over the last; the share taken when a force starts.

---Gives a function that measures the frequency of a function of the cell and the time, if it is one: its second
---derivative over the largest first so far.
---@param flow neap.Flow
---@param value fun(c: neap.Cell): neap.Value
---@param region? table
---@return (fun(): number)?
local function frequency_meter(flow, value, region)
  if not reads(flow, value).time then return nil end
  local steepest = 0
  local measure = flow.kind:max("frequency", function(c)
    local function size(vector)
      local most = neap.max(neap.abs(vector))
      return neap.where(neap.lt(most, math.huge), most, 0) -- A root has no slope where it starts.
    end
    local slope = neap.partial(neap.vec(value(c)), c.t)
    return { slope = size(slope), bend = size(neap.partial(slope, c.t)) }
  end, { region = region })
  return function()
    local found = measure(flow)
    steepest = math.max(steepest, found.slope)
    return steepest > 0 and found.bend / steepest or 0
  end
end

---@param flow neap.Flow
---@return (fun(): number)[]
local function frequency_meters(flow)
  local meters = { flow.acceleration and frequency_meter(flow, flow.acceleration) or nil }
  for _, side in ipairs(flow.sides) do
    local function value(c) return side.pressure(side:face(c)) end
    meters[#meters + 1] = frequency_meter(flow, value, side.layer)
  end
  return meters
end

---The fastest fluid or side, or the speed that the acceleration gives within a cell.
---@param c neap.Cell
---@return neap.Value
local function speed(c)
  local most = neap.max(neap.dot(c.u, c.u), neap.norm(c.u_rate) * neap.min(c.spacing))
  for axis = 1, c.dim do
    for step = -0.5, 0.5 do
      most = neap.max(most, neap.dot(c:along(axis, step).u, c:along(axis, step).u))
    end
  end
  return most
end

---@param flow neap.Flow
---@param options table
---@param state neap.State The method's.
---@return fun(): number
return function(flow, options, state)
  local meter, frequencies = flow.acceleration and rates(flow), frequency_meters(flow)
  local fastest, diffusivity = state:max("speed", speed), math.max(flow.viscosity, flow.diffusivity)
  local reach = options.cfl * math.min(table.unpack(flow.grid.spacing))
  local longest = options.dt or reach / math.max(flow.speed, SPREAD * diffusivity / flow.width)
  local last = flow.acceleration and not options.dt and FIRST * longest or longest
  return function()
    local dt, found = math.min(longest, GROWTH * last), meter and meter:measure()
    if found then dt = math.min(dt, TURN.force / found.u, TURN.coupling / found.coupling) end
    if not options.dt then
      local t, least = flow.state.t, SHRINKING * dt
      neap.set_time(t + dt) -- A side may be about to start.
      dt = math.min(dt, reach / math.sqrt(fastest(state)))
      for _, frequency in ipairs(frequencies) do
        dt = math.min(dt, math.max(least, TURN.time / frequency()))
      end
      neap.set_time(t)
    end
    last = dt
    return dt
  end
end
