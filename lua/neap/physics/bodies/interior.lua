-- The fluid that a moving body displaces. A method that keeps it on the grid must take its share out of the load.
local neap = require "neap"
local reads = require "neap.physics.flow.reads"
local rigid = require "neap.physics.bodies.rigid"

local MOST_THROUGH = 0.1 -- Of a sliding surface's speed, along its normal.
local SAMPLES = 12
local LOPSIDED = neap.vec(1.3, 0.9, 0.5)

---@class neap.Interior
---@field begin fun()
---@field align fun() Takes the body's velocity as that which the fluid has.
---@field measure fun() At the end of a step.
---@field pull fun(): neap.Value The integral of the flow's force over the body, with its moment: the step's mean.
---@field load fun(dt: number): neap.Value What the displaced fluid has needed in a step, beyond that force.
---@field survey fun(horizon: number): number The greatest speed of a sliding surface, which must lie along it.
---@field sliding_at? neap.VelocityAt A mean over a sliding surface. There is none if that cannot change.

---@param body neap.MovingBody
---@param c neap.Cell
---@param value neap.Value
---@return neap.Value
local function over_volume(body, c, value)
  local share = neap.clamp(0.5 - body:distance(c) / neap.max(c.spacing), 0, 1)
  return neap.where(neap.lt(0, share), share * rigid.load(body:arm(c), value), 0)
end

---@param flow neap.Flow
---@param body neap.MovingBody
---@return fun(horizon: number): number
local function surveyor(flow, body)
  local measure = body:near(flow.state, "sum", "body_surface", function(c)
    local u, weight = body:velocity(c), neap.max(1 - neap.abs(body:distance(c)) / neap.max(c.spacing), 0)
    local normal = neap.gradient(c, function(at) return body:distance(at) end)
    return neap.where(neap.lt(0, weight), weight * neap.vec(1, neap.dot(u, u), neap.dot(u, normal) ^ 2), 0)
  end)
  return function(horizon)
    local speed, now = 0, flow.state.t
    for sample = 0, SAMPLES do
      neap.set_time(horizon * (sample / SAMPLES) ^ 2)
      local sums = measure()
      if sums[3] > MOST_THROUGH ^ 2 * sums[2] then
        local message = "the surface of %s moves through itself, at %.0f%% of its speed; `surface` must lie along it"
        neap.refuse(message .. ", and `position` or `angle` moves a body", body.label, 100 * (sums[3] / sums[2]) ^ 0.5)
      end
      speed = math.max(speed, math.sqrt(sums[2] / sums[1]))
    end
    neap.set_time(now)
    return speed
  end
end

---The weights are lopsided, so that no turn or wave of the surface cancels out.
---@param flow neap.Flow
---@param body neap.MovingBody
---@return neap.VelocityAt?
local function mean_sliding(flow, body)
  if not reads(flow, body.surface).time then return nil end
  local measure = body:near(flow.state, "sum", "body_sliding", function(c)
    local u, weight = body.surface(c), neap.max(1 - neap.abs(body:distance(c)) / neap.max(c.spacing), 0)
    return neap.where(neap.lt(0, weight), weight * neap.exp(neap.dot(body:arm(c), LOPSIDED) / body.reach) * u, 0)
  end)
  return function(t)
    local now = flow.state.t
    neap.set_time(t)
    local mean = measure()
    neap.set_time(now)
    return mean
  end
end

---@param flow neap.Flow
---@param body neap.MovingBody
---@return neap.Interior
return function(flow, body)
  local volume, none = flow.grid.cell_volume, rigid.join(rigid.NONE, rigid.NONE)
  local pull, last_pull, momentum, motion = none, nil, none, none
  local pulled = flow.acceleration
    and body:near(flow.state, "sum", "body_pull", function(c) return over_volume(body, c, flow.acceleration(c)) end)
  local sliding = body.surface
    and body:near(flow.state, "sum", "body_interior", function(c)
      local u, carried = body:velocity(c), 0
      for axis = 1, c.dim do
        carried = carried + u[axis] * neap.derivative(c, function(at) return body:velocity(at) end, axis)
      end
      return { momentum = over_volume(body, c, u), carried = over_volume(body, c, carried) }
    end)

  local self = { survey = body.surface and surveyor(flow, body) or function() return 0 end }
  self.sliding_at = body.surface and mean_sliding(flow, body) or nil
  function self.pull() return pull end
  function self.measure()
    if not pulled then return end
    local now = volume * pulled()
    pull, last_pull = (now + (last_pull or now)) / 2, now
  end
  function self.begin()
    self.measure()
    motion, momentum = rigid.motion(body.placed), sliding and sliding().momentum or none
  end
  function self.align() motion = rigid.motion(body.placed) end
  function self.load(dt)
    local last_motion, last_momentum = motion, momentum
    if not sliding then
      motion = rigid.motion(body.placed)
      return flow.density * (rigid.effort(body.inertia, body.placed, (motion - last_motion) / dt) - pull)
    end
    local sums = sliding()
    momentum = sums.momentum
    return flow.density * (volume * ((momentum - last_momentum) / dt + sums.carried) - pull)
  end
  return self
end
