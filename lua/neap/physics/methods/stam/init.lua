-- Stable fluids (Stam 1999; for games, Stam 2003), at cell centres. First order, and stable for any step:
--   add the force;   trace each cell back and take what is there;   solve (1 - viscosity dt lap) u = w;
--   solve lap p = density div u / dt, and subtract dt grad p / density.
local diffusion = require "neap.physics.methods.stam.diffusion"
local fourier = require "neap.physics.methods.stam.fourier"
local neap = require "neap"
local pressure = require "neap.physics.methods.pressure"

local vec, where = neap.vec, neap.where
local GAME = { solver = "gauss_seidel", sweeps = 20 }

---@param flow neap.Flow
---@param defaults table
---@return table
local function read_options(flow, defaults)
  local given = pressure.options({
    cfl = { 1, help = "the cells that the flow's speed crosses in a step" },
    diffusion = { "implicit", choices = { "implicit", "explicit" } },
    version = { type = "string", choices = { "grid", "fourier", "game" }, help = "fourier where it fits, else grid" },
  }, defaults, "stam")
  local options = setmetatable({}, { __index = given })
  local fits = not flow.sides[1]
    and not flow.geometry.has_bodies
    and not (given.solver or given.sweeps)
    and given.diffusion == "implicit"
  options.version = given.version or fits and "fourier" or "grid"
  if options.version == "fourier" and not fits then
    neap.refuse "version=fourier needs a periodic domain with no obstacle, implicit diffusion, and no solver or sweeps"
  elseif options.version == "game" then
    options.solver, options.sweeps = given.solver or GAME.solver, given.sweeps or not given.tol and GAME.sweeps or nil
  end
  return options
end

---@param flow neap.Flow
---@param kind neap.Kind
---@param is_game boolean
---@return table<string, any>
local function define(flow, kind, is_game)
  local function fluid(c) return where(flow.is_solid(c), 0, 1) end
  local function open(c, axis) return flow.geometry:opening(c, axis) end
  local function departure(c)
    if is_game then return c.position - c.dt * c.u end
    return c.position - c.dt * neap.sample(c, "u", c.position - c.dt / 2 * c.u)
  end
  local function across(c, axis, at_face) return at_face(c:along(axis, -0.5)), at_face(c:along(axis, 0.5)) end
  return {
    push = kind:kernel("add_force", function(c)
      if not flow.acceleration then return { u_pushed = fluid(c) * c.u } end
      return { u_pushed = fluid(c) * (c.u + c.dt * flow.acceleration(c)) }
    end),
    advect = kind:kernel(
      "advect",
      function(c) return { u_advected = fluid(c) * neap.sample(c, "u_pushed", departure(c)) } end
    ),
    expansion = kind:kernel("divergence", function(c)
      local sum = 0
      for axis = 1, c.dim do
        sum = sum + neap.derivative(c, function(face) return open(face, axis) * face.u[axis] end, axis)
      end
      return { u_expansion = c.flow_density / c.dt * sum }
    end),
    project = kind:kernel("project", function(c)
      local slope = vec(c.dim, function(axis)
        local low, high = across(c, axis, function(face) return open(face, axis) * neap.derivative(face, "p", axis) end)
        return (low + high) / 2
      end)
      return { u = c.u - c.dt / c.flow_density * slope }
    end),
    empty_solids = kind:kernel("empty_solids", function(c) return { u = fluid(c) * c.u, p = fluid(c) * c.p } end),
    feed = kind:kernel("add_sources", function(c)
      local new = {}
      for n, scalar in ipairs(flow.scalars) do
        new["scalar_fed" .. n] = fluid(c) * (c[scalar.name] + c.dt * scalar.source(c))
      end
      return new
    end),
    carry = kind:kernel("carry", function(c)
      local new, from, wet = {}, departure(c), 1
      if flow.geometry.has_bodies then wet = neap.sample(c, "fluid_share", from) end
      for n, scalar in ipairs(flow.scalars) do
        local found = neap.sample(c, "scalar_fed" .. n, from) / neap.max(wet, 1e-3)
        new[scalar.name] = where(neap.any(flow.is_solid(c), neap.lt(wet, 1e-3)), c[scalar.name], found)
          / (1 + c.dt * scalar.dissipation)
      end
      return new
    end),
    mark_fluid = kind:kernel("mark_fluid", function(c) return { fluid_share = fluid(c) } end),
    exchange = kind:sum("force", function(c)
      local sum = 0
      for axis = 1, c.dim do
        for step = -1, 1, 2 do
          local normal = vec(c.dim, function(d) return d == axis and step or 0 end)
          local stress = c.p * normal + 2 * c.flow_density * c.flow_viscosity / c.spacing[axis] * c.u
          sum = sum + where(neap.eq(c:along(axis, step).solid, c.body_number), stress / c.spacing[axis], 0)
        end
      end
      return fluid(c) * sum
    end),
  }
end

---@param flow neap.Flow
---@param is_game boolean
---@return neap.State
---@return table<string, any> kernels
local function make_state(flow, is_game)
  local own = {
    u_advected = flow.u,
    u_pushed = flow.u:like { name = "u" },
    u_expansion = flow.p:like { name = "divergence", boundaries = false },
    body_number = 0,
  }
  for n, scalar in ipairs(flow.scalars) do
    own["scalar_fed" .. n] = scalar.field:like { name = scalar.name }
  end
  own.fluid_share = flow.geometry.has_bodies and flow.state.solid:like { name = "fluid" } or nil
  local kind, state = flow:extend(own)
  local kernels = define(flow, kind, is_game)
  if own.fluid_share then kernels.mark_fluid(state) end
  return state, kernels
end

---@param flow neap.Flow
---@param options table
---@param state neap.State
---@param kernels table<string, any>
---@return fun(t: number, dt: number)
local function velocity_step(flow, options, state, kernels)
  if options.version == "fourier" then return fourier(flow, state, kernels) end
  local diffuse = diffusion.of(flow, options, flow.u, flow.viscosity, "dirichlet")
  local solve = pressure.solver(
    flow,
    options,
    { phi = flow.p, b = state.u_expansion, open = flow.geometry.open or nil }
  )
  local function project(dt)
    kernels.expansion(state)
    if options.version == "game" then flow.p:set(0) end
    solve(dt)
    kernels.project(state)
  end
  if options.version == "game" then
    return function(t, dt)
      kernels.push(state, { u_pushed = flow.u })
      neap.set_time(t + dt)
      diffuse(dt)
      project(dt)
      kernels.advect(state, { u_pushed = flow.u })
      project(dt)
    end
  end
  return function(t, dt)
    kernels.push(state)
    kernels.advect(state)
    neap.set_time(t + dt)
    diffuse(dt)
    project(dt)
  end
end

---@param flow neap.Flow
---@param defaults table
---@return neap.Solver
return function(flow, defaults)
  local options = read_options(flow, defaults)
  local state, kernels = make_state(flow, options.version == "game")
  local move, spreads = velocity_step(flow, options, state, kernels), {}
  for _, scalar in ipairs(flow.scalars) do
    spreads[#spreads + 1] = scalar.diffusivity > 0
        and diffusion.of(flow, options, scalar.field, scalar.diffusivity, "neumann")
      or nil
  end
  local step = options.dt or options.cfl * math.min(table.unpack(flow.grid.spacing)) / flow.speed
  return {
    carries_scalars = true,
    notes = { ("Stable fluids, %s version: dt = %.4g"):format(options.version, step) },
    limits = { diffusion.limit(flow, options, step) },
    dt = function() return step end,
    start = flow.geometry.has_bodies and function() kernels.empty_solids(state) end or nil,
    step = function(t, dt)
      if flow.scalars[1] then kernels.feed(state) end
      move(t, dt)
      if flow.scalars[1] then kernels.carry(state) end
      for _, spread in ipairs(spreads) do
        spread(dt)
      end
    end,
    force = function(body)
      return flow.grid.cell_volume * kernels.exchange(state, { body_number = body.number, region = body.region })
    end,
  }
end
