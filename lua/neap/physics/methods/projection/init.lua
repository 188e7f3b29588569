-- The projection method on a staggered grid (Harlow and Welch 1965; Chorin 1968), second order in space and time.
-- Three Runge-Kutta stages use the last pressure, and one solve then corrects it (Le and Moin 1991):
--   u_s = u + dt_s (-u . grad u + viscosity lap u + force - grad p / density)_(s-1),   dt_s = dt/3, dt/2, dt;
--   lap q = density div u_3 / dt;   u <- u_3 - dt grad q / density;   p <- p + q.
local neap = require "neap"
local pressure = require "neap.physics.methods.pressure"
local walls = require "neap.physics.methods.projection.walls"

local vec, where = neap.vec, neap.where

local TABLEAU = { a = { {}, { 1 / 3 }, { 0, 1 / 2 } }, b = { 0, 0, 1 } }
-- The stages are stable out to these multiples of 1 / dt: along the imaginary axis, and along the real one.
local ADVECTIVE_LIMIT, VISCOUS_LIMIT = 1.7, 2.5
local MARGIN = 0.9
-- Cells crossed in a step. A steady state does not depend on the step, so there only stability matters.
local CFL = { steady = MARGIN * ADVECTIVE_LIMIT, unsteady = 0.4 }
local COARSE = 25 -- A cell Reynolds number.

---@class neap.Projection
---@field flow neap.Flow
---@field has_obstacles boolean
local Projection = neap.class "projection method"

---@param c neap.Cell
---@return neap.Value
function Projection:open(c)
  if self.has_obstacles then return c.open end
  return 1
end

---A cubic through the four values round a point halfway between two.
---@param c neap.Cell
---@param read fun(c: neap.Cell): neap.Value
---@return neap.Value
local function midpoint(c, read)
  return vec(c.dim, function(axis)
    local function pair(step) return read(c:along(axis, -step))[axis] + read(c:along(axis, step))[axis] end
    return (9 * pair(0.5) - pair(1.5)) / 16
  end)
end

---The acceleration that the fluid gives itself. With no divergence this form of u . grad u keeps momentum and
---energy. div(u u) would do the same, but it moves the stages' small divergence twice as fast, which is unstable.
---@param c neap.Cell
---@param p neap.Value The gradient of pressure.
---@return neap.Value
local function internal(c, p)
  local sum = c.flow_viscosity * neap.laplacian(c, "u") - p / c.flow_density
  for axis = 1, c.dim do
    local function carried(at) return at.u[axis] * (at:along(axis, 0.5).u - at:along(axis, -0.5).u) end
    sum = sum - (carried(c:along(axis, -0.5)) + carried(c:along(axis, 0.5))) * (0.5 / c.spacing[axis])
  end
  return sum
end

---The pressure lags the velocity by half a step, so it is carried on by its last change.
---@param c neap.Cell
---@return neap.Value
local function present_pressure(c) return c.p + c.p_lead * c.p_change end

---What a body takes from the fluid: all that would have gone to its closed faces, and the drag beside them.
---@param c neap.Cell
---@return neap.Value
function Projection:exchange(c)
  local taken = vec(c.dim, function(axis)
    local face = c:along(axis, -0.5)
    local rate = (1 - face.open) * internal(face, neap.gradient(face, present_pressure)) + face.wall_drag * face.u
    return where(neap.eq(c.index[axis], 0) & not self.flow.grid.periodic[axis], 0, rate[axis])
  end)
  return where(neap.eq(c.nearest_body, c.body_number), taken, 0)
end

---The three stages. The drag of an obstacle's wall is implicit.
---@param state neap.State
---@return neap.RungeKutta
function Projection:momentum(state)
  local acceleration = self.flow.acceleration
  local function drag(c, new, dt) return { u = c.open * new.u / (1 + dt * c.wall_drag) } end
  return neap.runge_kutta {
    name = "momentum",
    state = state,
    scheme = TABLEAU,
    rate = function(c)
      local rate = internal(c, neap.gradient(c, "p"))
      if acceleration then rate = rate + acceleration(c) end
      return { u = rate }
    end,
    correct = self.has_obstacles and drag or nil,
  }
end

---@param kind neap.Kind
---@return table<string, any>
function Projection:kernels(kind)
  local flow = self.flow
  local function divergence(c)
    return neap.divergence(c, function(at) return self:open(at) * at.u end)
  end
  local function centred(c)
    return where(flow.is_solid(c), 0, midpoint(c, function(at) return at.u end))
  end
  local function corrected(c) return c.u - c.dt / c.flow_density * self:open(c) * neap.gradient(c, "p_change") end
  return {
    expansion = kind:kernel(
      "divergence",
      function(c) return { u_expansion = c.flow_density / c.dt * divergence(c) } end
    ),
    project = kind:kernel("project", function(c) return { u = corrected(c), p = c.p + c.p_change } end),
    clean = kind:kernel("remove_divergence", function(c) return { u = corrected(c) } end),
    observe = kind:kernel(
      "observe",
      function(c) return { u_centred = centred(c), p_centred = where(flow.is_solid(c), 0, present_pressure(c)) } end
    ),
    begin = kind:kernel("stagger", function(c)
      return { u = self:open(c) * midpoint(c, function(at) return at.u_centred end) }
    end),
    difference = kind:kernel("edit", function(c) return { u_edit = c.u_centred - centred(c) } end),
    amend = kind:kernel("amend", function(c)
      return { u = self:open(c) * (c.u + midpoint(c, function(at) return at.u_edit end)) }
    end),
    take_pressure = kind:kernel(
      "take_pressure",
      function(c) return { p = where(neap.gt(neap.total(vec(self:open(c))), 0), c.p_centred, 0) } end
    ),
    mask = kind:kernel("mask", function(c) return { u_edit = self:open(c) * c.u } end),
    exchange = kind:sum("force", function(c) return self:exchange(c) end),
    crossing = kind:max("crossing_rate", function(c) return neap.total(neap.abs(c.u) / c.spacing) end),
    divergence = kind:mean("divergence_left", function(c) return divergence(c) ^ 2 end),
  }
end

---@return neap.State
---@return table<string, any> kernels
function Projection:make_state()
  local flow = self.flow
  local u = flow.u:like { name = "u", faces = true }
  local own = {
    u = u,
    p = flow.p:like { name = "p" },
    p_change = flow.p:like { name = "p", homogeneous = true },
    u_expansion = flow.p:like { name = "divergence", boundaries = false },
    u_centred = flow.u,
    p_centred = flow.p,
    u_edit = flow.u,
    p_lead = 0,
    body_number = 0,
  }
  if self.has_obstacles then
    own.open = u:like { name = "open", boundaries = { rest = neap.neumann(0) } }
    own.wall_drag, own.nearest_body = u:like { name = "drag", boundaries = false }, flow.nearest
    walls(flow, own.open, own.wall_drag)
  end
  local kind, state = flow:extend(own)
  return state, self:kernels(kind)
end

---@param flow neap.Flow
---@param options table
---@param crossing fun(): number The most cells that the fluid crosses in unit time.
---@return function dt
local function step_rule(flow, options, crossing)
  local spacing = vec(flow.grid.spacing)
  local viscous = VISCOUS_LIMIT / (4 * flow.viscosity * neap.total(1 / spacing ^ 2))
  neap.check.that(options.cfl <= ADVECTIVE_LIMIT, "cfl", "at most 1.7, or the run would be unstable", options.cfl)
  return function()
    local rate = crossing()
    -- The stated speed counts too, as a fluid at rest may be about to move.
    if not options.dt then
      return math.min(MARGIN * viscous, options.cfl / math.max(rate, flow.speed / neap.min(spacing)))
    end
    local limit = math.min(viscous, ADVECTIVE_LIMIT / rate)
    if options.dt <= limit then return options.dt end
    neap.fail(
      "step %d: dt=%g is past the %s stability limit of %.4g, so the run would be unstable; lower dt, or leave it out",
      flow.state.step + 1,
      options.dt,
      limit == viscous and "viscous" or "advective",
      limit
    )
  end
end

---@param flow neap.Flow
---@param defaults table
---@return neap.Solver
return function(flow, defaults)
  local options = pressure.options(
    { cfl = { CFL[flow.is_steady and "steady" or "unsteady"], help = "the most cells that fluid crosses in a step" } },
    defaults,
    "projection"
  )
  local self = setmetatable({ flow = flow, has_obstacles = flow.distance ~= false }, Projection)
  local state, kernels = self:make_state()
  local open = self.has_obstacles and state.open or nil
  local solve = pressure.solver(flow, options, { phi = state.p_change, b = state.u_expansion, open = open })
  local momentum = self:momentum(state)
  local observed, vars = { flow.u, flow.p }, flow.state.vars
  local function observe() kernels.observe(state) end

  -- Divergence that no step made must not go into the pressure.
  local function clean(share)
    kernels.expansion(state)
    state.p_change:set(0)
    solve(state.dt, share)
    kernels.clean(state)
    state.p_change:set(0)
  end

  local edit = flow.u:like { name = "u", homogeneous = true }
  edit:discard()
  local function load(written)
    if written.is_start then
      kernels.begin(state)
    elseif written.u then
      kernels.difference(state, { u_edit = edit })
      kernels.amend(state, { u_edit = edit })
      edit:discard()
    end
    if written.p then
      kernels.take_pressure(state)
      state.p_lead = 0
    end
    vars.needs_cleaning = vars.needs_cleaning or written.u
  end

  local crossing = kernels.crossing:bind(state)
  local dt_rule = step_rule(flow, options, crossing)
  local still = open and state.u:like { name = "u", homogeneous = true }
  local cell_reynolds = flow.speed * math.max(table.unpack(flow.grid.spacing)) / flow.viscosity
  local wanted

  local function prepare(dt)
    if vars.needs_cleaning or dt < wanted / 2 then clean(dt / wanted) end
    vars.needs_cleaning = false
  end

  return {
    faces = { u = state.u, open = open },
    notes = {
      ("Projection: cell Reynolds number %.3g%s"):format(
        cell_reynolds,
        cell_reynolds > COARSE and ", so layers along walls and the smallest eddies are not resolved" or ""
      ),
    },
    remedy = "lower cfl, or use more cells",
    dt = function()
      wanted = dt_rule()
      return wanted
    end,
    load = load,
    prepare = prepare,
    step = function(t, dt)
      neap.defer(observed, observe)
      momentum(t, dt)
      kernels.expansion(state)
      solve(dt, dt / wanted)
      kernels.project(state)
      state.p_lead, vars.last_dt = dt / (dt + (vars.last_dt or math.huge)), dt
    end,
    force = function(body)
      kernels.mask(state, { u_edit = still })
      return flow.density * flow.grid.cell_volume * kernels.exchange(state, { u = still, body_number = body.number })
    end,
    results = function() return { divergence = math.sqrt(kernels.divergence(state)) * flow.width / flow.speed } end,
  }
end
