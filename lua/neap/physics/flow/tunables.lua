-- Names the numbers in the statement of a flow, so that a gradient can be taken by them and a run can be given others.
-- docs/gradients.md lists the names. Whatever is not valid is left for the flow to refuse.
local neap = require "neap"
local sides = require "neap.physics.flow.sides"

local check = neap.check

---@alias neap.Taken table<string, true> The names that the script has used.

---A vector's components are named by their axes, and a function by a factor, which is 1.
---@param taken neap.Taken
---@param name string
---@param value any
---@param fixed? integer An axis that gets no name.
---@return any replacement Nil if the stated value serves.
local function tune(taken, name, value, fixed)
  if type(value) == "function" then
    local scale = tune(taken, name .. "_scale", 1)
    return scale and function(...)
      local result = value(...)
      return scale * (neap.is_vector(result) and neap.vec(result) or result)
    end
  elseif neap.is_vector(value) then
    local parts = {}
    for axis, letter in ipairs(neap.axis_names) do
      if axis ~= fixed then parts[axis] = tune(taken, name .. "_" .. letter, value[axis]) end
    end
    return next(parts) and check.merge({}, value, parts)
  end
  if taken[name] or not check.is_finite(value) then return nil end
  local tuned = neap.tunable(name, value)
  return (neap.is_varied(tuned) or tuned ~= value) and tuned or nil
end

---@param taken neap.Taken
---@param given neap.Side
---@param side table One of the grid's.
---@param dim integer
---@return any replacement Of its value.
local function tune_side(taken, given, side, dim)
  local kind, value, name = given.kind, given.value, side.name
  if type(value) == "function" then return tune(taken, name, value) end
  if kind == "outlet" then return tune(taken, name .. "_p", value) end
  if kind == "wall" and value == 0 then value = neap.vec(dim, function() return 0 end) end
  if neap.is_vector(value) then return tune(taken, name .. "_u", value, kind == "wall" and side.axis or nil) end
  return kind == "inlet" and tune(taken, name .. "_speed", value)
end

---@param taken neap.Taken
---@param name string
---@param given table
---@param grid neap.Grid
---@return table
local function tune_scalar(taken, name, given, grid)
  local new = {}
  for _, key in ipairs { "diffusivity", "dissipation", "source" } do
    new[key] = tune(taken, name .. "_" .. key, given[key] or 0)
  end
  new.buoyancy = tune(taken, name .. "_buoyancy", given.buoyancy)
  for _, side in ipairs(grid:sides()) do
    local rule = given[side.name] or given.rest
    if type(rule) == "table" and (rule.kind == "dirichlet" or rule.kind == "neumann") then
      local value = tune(taken, side.name .. "_" .. name, rule.value)
      new[side.name] = value and neap[rule.kind](value)
    end
  end
  return check.merge({}, given, new)
end

---@param spec table
---@return table spec With the values to use.
return function(spec)
  local taken, new, grid = {}, {}, spec.grid
  for _, key in ipairs { "params", "scalars" } do
    for name in pairs(type(spec[key]) == "table" and spec[key] or {}) do
      taken[name] = true
    end
  end
  new.viscosity, new.force = tune(taken, "viscosity", spec.viscosity), tune(taken, "force", spec.force)
  if not spec.fluids then new.density = tune(taken, "density", spec.density or 1) end
  for _, side in ipairs(grid:sides()) do
    local given = spec[side.name] or spec.rest or sides.constructors.wall()
    local value = sides.is(given) and tune_side(taken, given, side, grid.dim)
    if value then new[side.name] = sides.constructors[given.kind](value, given.fluid) end
  end
  new.scalars = type(spec.scalars) == "table" and {} or nil
  for name, given in pairs(new.scalars and spec.scalars or {}) do
    local is_valid = type(name) == "string" and name:find "^[%a_][%w_]*$" and type(given) == "table"
    new.scalars[name] = is_valid and tune_scalar(taken, name, given, grid) or given
  end
  return check.merge({}, spec, new)
end
