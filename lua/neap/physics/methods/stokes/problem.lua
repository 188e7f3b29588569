-- The equation that an implicit step solves, for a fluid on `neap.Staggered` fields, and when it may be used.
local neap = require "neap"
local pressure = require "neap.physics.methods.pressure"
local reads = require "neap.physics.flow.reads"

local problems = {}

---Each function of a face and a component gives that component's value.
---@class neap.StokesTerms
---@field rate fun(face: neap.Cell): neap.Value All of u_t, with the pressure's part.
---@field viscosity fun(centre: neap.Cell): neap.Value The dynamic one, which is positive in solids too.
---@field density fun(face: neap.Cell, component: integer): neap.Value
---@field drag fun(face: neap.Cell, component: integer): neap.Value The part of the rate that is -drag u.
---@field is_uniform boolean The viscosity and the density are constants.
---@field contrast number The most that the viscosity could differ, as a ratio.
---@field slack? number Times the pressure's tolerance.
---@field update function Called when u or the time has changed, before the rate is taken.

---@class neap.StokesProblem: neap.StokesTerms
---@field flow neap.Flow
---@field chambers neap.Chambers
---@field open fun(face: neap.Cell, component: integer): neap.Value
---@field parted? fun(face: neap.Cell, component: integer, axis: integer, step: integer): neap.Value By a thin wall.
---@field stirring number The speed that explicit steps may leave in a fluid at rest.
---@field project fun(h: number, goal: number) Takes h grad q / rho from u, and adds q to p. `goal` is u's error.

---@param fields neap.Staggered
---@param terms neap.StokesTerms
---@return neap.StokesProblem
function problems.new(fields, terms)
  local problem, sheets = { flow = fields.flow, chambers = fields.chambers }, fields.sheets
  problem.stirring = math.max(fields.tolerance, pressure.TOLERANCE) * fields.flow.speed
  function problem.open(face, component) return fields.has_obstacles and face.open[component] or 1 end
  if sheets then
    function problem.parted(face, component, axis, step) return sheets.is_parted(face, axis, step)[component] end
  end
  function problem.project(h, goal)
    fields.state.try_dt = h
    fields.state.p_change:set(0)
    fields:find_divergence(h)
    -- Among narrow pores, passes cannot take u closer than their projections do.
    fields.poisson(h, terms.slack or 1, math.min(fields.speed, goal / fields.tolerance))
    fields.correct()
    if fields.guess then fields.guess:forget() end
  end
  return neap.check.merge(problem, terms)
end

---@return table The specification of the option `viscous`.
function problems.option()
  local help = "how viscosity is stepped; auto is implicit where that is quicker"
  return { "auto", choices = { "auto", "explicit", "implicit" }, help = help }
end

---@param flow neap.Flow
---@param options table
---@return string? Why the viscosity must stay explicit.
local function hindrance(flow, options)
  if flow.moving then return "a body moves" end
  if neap.is_differentiating() then return "a gradient cannot follow it" end
  if options.sweeps then return "`sweeps` leaves the pressure unsolved" end
  if flow.viscosity == 0 then return "the fluids have no viscosity" end
  if reads(flow, flow.acceleration).random then return "the force is random" end
  if reads(flow, flow.viscosity_at).random then return "the viscosity is random" end
end

---@param flow neap.Flow
---@param options table
---@return boolean
function problems.is_allowed(flow, options)
  local why_not = options.viscous ~= "explicit" and hindrance(flow, options)
  if why_not and options.viscous == "implicit" then
    neap.refuse("viscous=implicit cannot be used, as %s; leave it out", why_not)
  end
  return not why_not and options.viscous ~= "explicit"
end

return problems
