-- A flow's viscosity, which may be a function of the cell, and the eddy viscosity that `les` adds to it.
local locate = require "neap.physics.locate"
local neap = require "neap"

local check, vec = neap.check, neap.vec
local viscosity = {}

local VREMAN = 0.07 -- 2.5 times the square of Smagorinsky's constant.

---Vreman (2004), Phys. Fluids 16, 3670. It is zero in any parallel shear flow, and so on a wall.
---@param gradient neap.Value[] gradient[i][j] is d u_i / d x_j.
---@param c neap.Cell
---@return neap.Value
local function vreman(gradient, c)
  local b, square = 0, 0
  -- The paper's B is the sum of the squares of these minors. In that form, rounding cannot make it negative.
  for i, row in ipairs(gradient) do
    square = square + neap.dot(row, row)
    for k = 1, i - 1 do
      local first, second = c.spacing * row, c.spacing * gradient[k]
      for m = 2, c.dim do
        for n = 1, m - 1 do
          b = b + (first[m] * second[n] - first[n] * second[m]) ^ 2
        end
      end
    end
  end
  return neap.where(neap.gt(square, 0), VREMAN * neap.sqrt(b / square), 0)
end

---@param fn function
---@param key string
---@return fun(...): neap.Value
local function giving_a_number(fn, key)
  return function(...)
    local value = fn(...)
    check.that(value ~= nil and not neap.is_vector(value), ("what `%s` returns"):format(key), "a number", value)
    return value
  end
end

---Sets `viscosity_at` and `eddy_viscosity`, and `viscosity` if that is a number.
---@param flow neap.Flow
---@param spec table
function viscosity.read(flow, spec)
  local given, two = spec.viscosity, flow.fluids
  local is_function = type(given) == "function"
  local is_valid = two or is_function or check.is_finite(given) and given > 0
  check.that(is_valid, "viscosity", "a positive number or a function", given)
  flow.viscosity, flow.viscosity_at = is_function and 0 or given, is_function and giving_a_number(given, "viscosity")
  if two then flow.viscosity = math.max(two[1].mu / two[1].density, two[2].mu / two[2].density) end
  local chosen = neap.options(
    { les = { "none", help = "the eddy viscosity: none, vreman, or a Lua file with your own" } },
    { les = spec.les }
  ).les
  local model = chosen ~= "none" and neap.plugin(chosen, { none = true, vreman = vreman }, "les")
  check.that(chosen == "none" or type(model) == "function", "les", "a function of the velocity's gradient", model)
  if two and model then neap.refuse "two fluids cannot have an eddy viscosity; use les=none" end
  flow.eddy_viscosity = model and giving_a_number(model, "les")
end

---@param c neap.Cell
---@return neap.Value[] gradient
function viscosity.gradient(c)
  return vec(c.dim, function(i)
    return neap.gradient(c, function(at) return at.u[i] end)
  end)
end

---@param flow neap.Flow
---@param c neap.Cell
---@param constant neap.Value The fluid's viscosity, if that is not a function.
---@return neap.Value own
---@return neap.Value eddy
function viscosity.parts(flow, c, constant)
  local eddy = flow.eddy_viscosity and flow.eddy_viscosity(viscosity.gradient(c), c) or 0
  return flow.viscosity_at and flow.viscosity_at(c) or constant, eddy
end

---Stops the run if a viscosity is out of range anywhere in the fluid, and says where.
---@param flow neap.Flow
---@param state neap.State
---@param value fun(c: neap.Cell): neap.Value
---@param key string
function viscosity.check(flow, state, value, key)
  local function is_bad(c)
    local nu = value(c)
    local is_good = neap.all(neap.lt(nu, math.huge), (key == "les" and neap.ge or neap.gt)(nu, 0))
    return neap.none(is_good, flow.geometry:is_solid(c))
  end
  local place = locate(state, is_bad)
  if not place then return end
  neap.fail(
    "at t = %.4g, `%s` is %s or not finite at (%s); bound it with neap.clamp",
    flow.state.t,
    key,
    key == "les" and "negative" or "zero, negative",
    place
  )
end

---Where the viscosity is a function, `flow.viscosity` is its mean at the start, which serves only as a scale.
---@param flow neap.Flow
function viscosity.find_scale(flow)
  local at = flow.viscosity_at
  if not at then return end
  local kind, state = flow:extend {}
  viscosity.check(flow, state, at, "viscosity")
  local function in_fluid(c) return neap.where(flow.geometry:is_solid(c), 0, { at(c), 1 }) end
  local sums = kind:sum("viscosity", in_fluid)(state)
  flow.viscosity = sums[1] / sums[2]
end

---Refuses a method that would leave out part of the viscosity.
---@param flow neap.Flow
---@param solver neap.Solver
function viscosity.check_method(flow, solver)
  if flow.viscosity_at and not solver.variable_viscosity then
    neap.refuse "this method needs a constant viscosity, and the flow's is a function; use method=projection or lbm"
  elseif flow.eddy_viscosity and not solver.eddy_viscosity then
    neap.refuse "this method has no eddy viscosity; use method=projection or lbm, or les=none"
  end
end

return viscosity
