-- What a user states of the scalars on each body: a value, or a slope.
local Surface = require "neap.physics.surfaces.surface"
local neap = require "neap"

local check = neap.check

---@class neap.SurfaceCondition
---@field scalar neap.Scalar
---@field surface neap.Surface
---@field is_value boolean Otherwise it is the slope into the body.
---@field number number|false If it is constant.
---@field at fun(c: any): neap.Value

---@param flow neap.Flow
---@param given any
---@param what string
---@return fun(c: any): neap.Value
local function as_function(flow, given, what)
  if type(given) == "string" then check.choice(given, check.names(flow.params), "parameter") end
  local function at(c)
    local value = type(given) == "function" and given(c) or type(given) == "string" and c[given] or given
    check.that(type(value) ~= "function" and not neap.is_vector(value), what, "a number", value)
    return value
  end
  for _, read in ipairs(neap.reads(flow, at)) do
    if read.kind == "field" or read.kind == "random" then
      neap.refuse("%s can read only position, time and parameters, not '%s'", what, read.name or "random")
    end
  end
  return at
end

---@param flow neap.Flow
---@param stated table<any, table> For each body's name, the boundaries by scalar.
---@return neap.SurfaceCondition[]
return function(flow, stated)
  local list, scalars, surfaces = {}, {}, Surface.all(flow)
  for _, scalar in ipairs(flow.scalars) do
    scalars[scalar.name] = scalar
  end
  for body, rules in pairs(stated) do
    for name, rule in pairs(rules) do
      local scalar, surface = scalars[check.choice(name, check.names(scalars), "scalar")], surfaces[body]
      local what, kind = ("%s on %s"):format(name, surface.label), type(rule) == "table" and rawget(rule, "kind")
      check.that(kind == "dirichlet" or kind == "neumann", what, "neap.dirichlet(value) or neap.neumann(slope)", rule)
      if scalar.diffusivity == 0 then neap.refuse("%s cannot reach the fluid; give %s a diffusivity", what, name) end
      scalar.is_held = scalar.is_held or kind == "dirichlet"
      table.insert(list, {
        scalar = scalar,
        surface = surface,
        is_value = kind == "dirichlet",
        number = type(rule.value) == "number" and rule.value,
        at = as_function(flow, rule.value, what),
      })
    end
  end
  return list
end
