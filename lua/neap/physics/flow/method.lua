-- Starts a flow's method, and keeps it in step with the flow's `u` and `p`. docs/flows.md describes the protocol.
local neap = require "neap"
local viscosity = require "neap.physics.flow.viscosity"

local check = neap.check
local method = {}

---@alias neap.Written { u: boolean, p: boolean, phase: boolean, is_start: boolean }

---@class neap.Solver
---@field dt number|function
---@field load? fun(written?: neap.Written): boolean? Takes up `u` and `p`, at the start and once others write them.
---@field step fun(t: number, dt: number)
---@field force fun(body: neap.Body, gauge?: number|false): neap.Value
---@field torque? fun(body: neap.Body, gauge: number|false, about: neap.Value): neap.Value
---@field staggered? fun(): neap.Field Its own velocity, if that is on faces.
---@field fixed_step? boolean
---@field precision? string The least that it stores the flow in.
---@field limits? neap.Limit[]
---@field notes? string[]
---@field remedy? string
---@field results? table|function
---@field prepare? fun(dt: number) Makes `faces` ready for a step.
---@field faces? { u: neap.Field, open?: neap.Field } The velocity that carries scalars.
---@field carries_scalars? boolean
---@field variable_viscosity? boolean It uses the flow's `viscosity_at`.
---@field eddy_viscosity? boolean
---@field two_fluids? boolean

local ONE_FLUID_ONLY = "this method cannot run two fluids; use method=projection"

---The shipped methods build their solvers and forces on the obstacles as they start.
---@param geometry neap.Geometry
local function refuse_changes(geometry)
  local is_built = false
  geometry:derive(function()
    if is_built then neap.refuse "this method cannot follow an obstacle that is replaced; move it with neap.body" end
    is_built = true
  end)
end

local BUILT_IN = {}
for _, name in ipairs { "lbm", "projection", "stam" } do
  BUILT_IN[name] = function(flow, defaults)
    if flow.fluids and name ~= "projection" then neap.refuse(ONE_FLUID_ONLY) end
    if flow.geometry.has_bodies then refuse_changes(flow.geometry) end
    return require("neap.physics.methods." .. (flow.fluids and "vof" or name))(flow, defaults)
  end
end
local SOLVER_KEYS = check.words [[
  dt load step force fixed_step precision limits notes remedy results prepare faces carries_scalars
  variable_viscosity eddy_viscosity torque staggered two_fluids
]]

---@param spec table The flow's.
---@return fun(flow: neap.Flow): neap.Solver
function method.choose(spec)
  local chosen = neap.options(
    { method = { "projection", help = "projection, stam, lbm, or a Lua file with your own" } },
    { method = spec.method }
  ).method
  local make, defaults = neap.plugin(chosen, BUILT_IN, "method"), BUILT_IN[chosen] and spec[chosen] or {}
  check.that(type(make) == "function", "a method", "a function of the flow", make)
  return function(flow)
    local solver = make(flow, defaults)
    check.keys(solver, SOLVER_KEYS, "what a method returns")
    check.that(check.is_callable(solver.step), "a method's step", "a function", solver.step)
    if flow.fluids and not solver.two_fluids then neap.refuse(ONE_FLUID_ONLY) end
    viscosity.check_method(flow, solver)
    if flow.moving and not flow.moving.cover then neap.refuse "this method cannot run a moving body" end
    return solver
  end
end

---The same solver, whose functions first load what others have written. Its `load` does only that, and says
---whether there was anything.
---@param flow neap.Flow
---@param solver neap.Solver
---@return neap.Solver
function method.following(flow, solver)
  local u, p, phase, load, seen = flow.u, flow.p, flow.phase or { edits = 0 }, solver.load, {}
  local function see()
    seen.u, seen.p, seen.phase = u.edits, p.edits, phase.edits
  end
  local function follow()
    if seen.u == u.edits and seen.p == p.edits and seen.phase == phase.edits then return false end
    if load then
      load { u = seen.u ~= u.edits, p = seen.p ~= p.edits, phase = seen.phase ~= phase.edits, is_start = not seen.u }
    end
    see()
    return true
  end
  local following = {}
  for key, value in pairs(solver) do
    local function after_following(...)
      follow()
      local result = value(...)
      see()
      return result
    end
    following[key] = check.is_callable(value) and after_following or value
  end
  following.load = follow
  return following
end

return method
