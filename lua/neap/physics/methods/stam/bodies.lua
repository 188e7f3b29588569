-- Moving bodies in stable fluids. The centres in a body take its velocity before diffusion, and the faces before the
-- projection. Both count in its load.
local Immersed = require "neap.physics.methods.immersed"
local neap = require "neap"

local MOST_CELLS = 0.5 -- That a body crosses in a step.
local MOST_SPREAD = 0.5 -- viscosity dt / dx^2: a longer step would diffuse through its surface.

---@class neap.StamBodies
---@field immersed neap.Immersed
---@field hold_centres fun()
---@field tighten fun(dt: number) Follows the solve, and passes on to the centres what the faces were given.
---@field longest fun(dt: number): number
---@field finish fun(dt: number)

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
  -- A cell that is covered takes its impulse at once, however short the step. So the load that is measured after a
  -- shortened step is the mean over the length of a whole one.
  local means, span, whole = {}, 0, 0
  function bodies.load_on(body) return means[body.number] or body.load end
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
      local kept = neap.clamp(whole - dt, 0, span)
      span = kept + dt
      for _, body in ipairs(bodies.list) do
        means[body.number] = body.load + kept / span * (bodies.load_on(body) - body.load)
      end
    end,
  }
end
