-- Moving bodies in stable fluids. The centres are held to a body before diffusion, and the faces before the projection.
-- Both count in its load. Each is drawn to the body's velocity as the surface nears it, so none is stopped at once.
local Immersed = require "neap.physics.methods.immersed"
local grip = require("neap.physics.methods.immersed.kernels").grip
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
    local share = neap.where(flow.is_solid(c), 0, grip(c, function(at) return at.body_distance end, c.flow_viscosity))
    local change = share * (c.body_u - c.u_centred)
    return { u_centred = c.u_centred + change, body_held = change }
  end)
  local pass_on = near("pass_on_impulse", function(c)
    return { u_rate = c.u_rate + c.body_impulse / c.dt, body_impulse = c.body_impulse + c.body_held }
  end)
  local spreading, last_dt = MOST_SPREAD * bodies.cell ^ 2 / flow.viscosity, 0
  return {
    immersed = immersed,
    hold_centres = hold,
    tighten = function(dt)
      immersed:tighten(dt, { left = Immersed.ROUGHLY }, flow.speed)
      pass_on()
    end,
    longest = function(dt) return bodies:longest(math.min(dt, spreading), MOST_CELLS) end,
    finish = function(dt)
      immersed:finish(dt, dt / last_dt)
      last_dt = dt
    end,
  }
end
