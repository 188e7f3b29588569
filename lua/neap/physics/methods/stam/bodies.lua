-- Moving bodies in stable fluids. The centres in a body take its velocity before diffusion, and the faces before the
-- projection. Both count in its load.
local Immersed = require "neap.physics.methods.immersed"
local neap = require "neap"
local rigid = require "neap.physics.bodies.rigid"

local MOST_CELLS = 0.5 -- That a body crosses in a step.
local MOST_SPREAD = 0.5 -- viscosity dt / dx^2: a longer step would diffuse through its surface.
-- Bounds on the time of a mean load: in steps, in cells at the flow's speed, and as a change in the body's velocity.
local MOST_STEPS, MOST_CARRIED, MOST_CHANGE = 8, 2, 0.1

---@class neap.StamBodies
---@field immersed neap.Immersed
---@field hold_centres fun()
---@field tighten fun(dt: number) Follows the solve, and passes on to the centres what the faces were given.
---@field longest fun(dt: number): number
---@field finish fun(dt: number)

---A cell that the staircase covers takes its impulse at once, however short the step. So the load that is measured is
---the mean over the time in which the body has crossed a cell. Older steps are dropped from the history.
---@param body neap.MovingBody
---@param history { dt: number, load: neap.Value, change: neap.Value }[] The last step first, with its change in motion.
---@param least number The length of a whole step.
---@param most number
---@return neap.Value
local function mean_load(body, history, least, most)
  local impulse, span, change, allowed = 0, 0, 0, MOST_CHANGE * body:sweep(rigid.motion(body.pose))
  for n, step in ipairs(history) do
    change = change + step.change
    if body:sweep(change) > allowed then most = least end
    local part = n == 1 and step.dt or neap.clamp(most - span, 0, step.dt)
    impulse, span, history[n] = impulse + part * step.load, span + part, part > 0 and step or nil
  end
  return impulse / span
end

---@param flow neap.Flow
---@param options table
---@param method neap.State
---@return neap.StamBodies
return function(flow, options, method)
  local bodies = flow.moving --[[@as neap.Bodies]]
  if options.version ~= "grid" or options.is_paper then
    neap.refuse "stable fluids takes a moving body only with version=grid and form=balanced"
  end
  for _, body in ipairs(bodies.list) do
    if body.free then neap.refuse("stable fluids cannot run %s, which is free; use projection or lbm", body.label) end
  end
  local _, faces = flow:extend {
    u = method.u_faces,
    p_change = method.p_change,
    u_divergence = method.u_divergence,
    open = flow.geometry.open or nil,
  }
  local immersed = Immersed.new(flow, options, faces)
  local state = neap.state(immersed.state, {
    u_centred = flow.u,
    u_rate = method.u_rate,
    body_held = flow.u:like { name = "u", boundaries = { rest = neap.neumann(0) } },
  })
  local function near(name, fn) return bodies:near(state:kernel(name, fn, { check_rounding = false }), state) end
  local hold = near("hold_centres", function(c)
    local change = neap.where(neap.lt(c.body_distance, 0), c.body_u - c.u_centred, 0)
    return { u_centred = c.u_centred + change, body_held = change }
  end)
  local pass_on = near("pass_on_impulse", function(c)
    return { u_rate = c.u_rate + c.body_impulse / c.dt, body_impulse = c.body_impulse + c.body_held }
  end)
  local histories, whole = {}, 0
  for n in ipairs(bodies.list) do
    histories[n] = {}
  end
  return {
    immersed = immersed,
    hold_centres = hold,
    tighten = function(dt)
      immersed:tighten(dt, { left = Immersed.ROUGHLY }, flow.speed)
      pass_on()
    end,
    longest = function(dt)
      whole = bodies:longest(math.min(dt, MOST_SPREAD * bodies.cell ^ 2 / flow.viscosity), MOST_CELLS)
      return whole
    end,
    finish = function(dt)
      immersed:finish(dt)
      local longest = math.min(MOST_STEPS * whole, MOST_CARRIED * bodies.cell / flow.speed)
      local weight = histories[1][1] and dt / histories[1][1].dt or 1 -- A shortened step may take an impulse early.
      for n, body in ipairs(bodies.list) do
        table.insert(histories[n], 1, { dt = dt, load = body.load, change = dt * body.acceleration })
        local crossing = bodies.cell / body:sweep(rigid.motion(body.pose))
        local mean = mean_load(body, histories[n], whole, math.max(whole, math.min(crossing, longest)))
        body:report(mean, weight)
      end
    end,
  }
end
