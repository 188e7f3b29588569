-- Names the numbers in the statement of a flow, so that a gradient can be taken by them and a run can be given others.
-- docs/gradients.md lists the names. Whatever is not valid is left for the flow to refuse.
local neap = require "neap"
local sides = require "neap.physics.flow.sides"

local check = neap.check

---@class neap.Namer
---@field taken table<string, any> The names that the script has used.
local Namer = {}
Namer.__index = Namer

---@param given table
---@return table
local function copy(given) return check.merge({}, given) end

-- Each of these gives a value, and whether it has to take the place of the one that was stated.

---@param name string
---@param value any
---@return any
---@return boolean
function Namer:number(name, value)
  if self.taken[name] or not check.is_finite(value) then return value, false end
  local tuned = neap.tunable(name, value)
  return tuned, neap.is_varied(tuned) or tuned ~= value
end

---@param name string
---@param value any[]
---@param fixed? integer An axis that gets no name.
---@return any
---@return boolean
function Namer:vector(name, value, fixed)
  local tuned, is_new = copy(value), false
  for axis, letter in ipairs(neap.axis_names) do
    if axis ~= fixed then
      local part, differs = self:number(name .. "_" .. letter, value[axis])
      tuned[axis], is_new = part, is_new or differs
    end
  end
  return is_new and tuned or value, is_new
end

---A function is named by a factor, which is 1.
---@param name string
---@param fn function
---@return function
---@return boolean
function Namer:scaled(name, fn)
  local scale, is_new = self:number(name .. "_scale", 1)
  if not is_new then return fn, false end
  return function(...)
    local value = fn(...)
    return scale * (neap.is_vector(value) and neap.vec(value) or value)
  end, true
end

---@param name string
---@param value any
---@return any
---@return boolean
function Namer:any(name, value)
  if type(value) == "function" then return self:scaled(name, value) end
  if neap.is_vector(value) then return self:vector(name, value) end
  return self:number(name, value)
end

---@param given neap.Side
---@param side table One of the grid's.
---@param dim integer
---@return any value
---@return boolean
function Namer:side(given, side, dim)
  local kind, value, name = given.kind, given.value, side.name
  if type(value) == "function" then return self:scaled(name, value) end
  if kind == "outlet" then return self:number(name .. "_p", value) end
  if kind == "wall" and value == 0 then value = neap.vec(dim, function() return 0 end) end
  if neap.is_vector(value) then return self:vector(name .. "_u", value, kind == "wall" and side.axis or nil) end
  if kind == "inlet" then return self:number(name .. "_speed", value) end
  return value, false
end

---@param name string
---@param given table
---@param grid neap.Grid
---@return table
function Namer:scalar(name, given, grid)
  local tuned = copy(given)
  for _, key in ipairs { "diffusivity", "dissipation", "source" } do
    tuned[key] = self:any(name .. "_" .. key, given[key] or 0)
  end
  tuned.buoyancy = given.buoyancy and self:any(name .. "_buoyancy", given.buoyancy)
  for _, side in ipairs(grid:sides()) do
    local rule = given[side.name] or given.rest
    if type(rule) == "table" and (rule.kind == "dirichlet" or rule.kind == "neumann") then
      local value, is_new = self:any(side.name .. "_" .. name, rule.value)
      if is_new then tuned[side.name] = neap[rule.kind](value) end
    end
  end
  return tuned
end

---@param spec table
---@return table spec With the values to use.
return function(spec)
  local self, tuned, grid = setmetatable({ taken = {} }, Namer), copy(spec), spec.grid
  for _, key in ipairs { "params", "scalars" } do
    for name in pairs(type(spec[key]) == "table" and spec[key] or {}) do
      self.taken[name] = true
    end
  end
  tuned.viscosity, tuned.force = self:any("viscosity", spec.viscosity), self:any("force", spec.force)
  if not spec.fluids then tuned.density = self:number("density", spec.density or 1) end
  for _, side in ipairs(grid:sides()) do
    local given = spec[side.name] or spec.rest or sides.constructors.wall()
    if sides.is(given) then
      local value, is_new = self:side(given, side, grid.dim)
      if is_new then tuned[side.name] = sides.constructors[given.kind](value, given.fluid) end
    end
  end
  if type(spec.scalars) ~= "table" then return tuned end
  tuned.scalars = copy(spec.scalars)
  for name, given in pairs(spec.scalars) do
    if type(name) == "string" and name:find "^[%a_][%w_]*$" and type(given) == "table" then
      tuned.scalars[name] = self:scalar(name, given, grid)
    end
  end
  return tuned
end
