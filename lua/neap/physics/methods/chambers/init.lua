-- The parts of the fluid that have no outlet. The equations leave the level of their pressure free, and solvers would
-- let it drift. A real fluid in a rigid chamber keeps its mean pressure, so each of these does.
local find_parts = require "neap.physics.methods.chambers.parts"
local neap = require "neap"

local merge, where = neap.check.merge, neap.where

---@class neap.Chambers
---@field flow neap.Flow
---@field open neap.Field|false
---@field numbers neap.Field|false Of each cell's part, if obstacles divide the fluid.
---@field sealed { number: integer, region: table? }[]
---@field fed integer[] The numbers of those that have an inlet.
local Chambers = {}
Chambers.__index = Chambers

---Gives a function that shifts a pressure in each chamber, so that its mean there is that of another, or else 0.
---@param p neap.Field
---@param like? neap.Field
---@return function
function Chambers:keeper(p, like)
  local fields = { p = p, like = like, open = self.open or nil, part = self.numbers or nil }
  fields.solid = self.flow.geometry.solid or nil
  local state = neap.state(p.grid, merge(fields, { number = 0, drift = 0, count = 1 }))
  local function is_inside(c)
    return neap.all(not self.open or neap.gt(neap.total(c.open), 0), not self.numbers or neap.eq(c.part, c.number))
  end
  local measure = state:sum("pressure_drift", function(c)
    local counts = neap.all(is_inside(c), neap.none(self.flow.geometry:is_solid(c)))
    return { p = where(counts, c.p - (like and c.like or 0), 0), count = where(counts, 1, 0) }
  end)
  local shift = state:kernel("pressure_level", function(c)
    return { p = c.p - where(is_inside(c), c.drift / neap.max(c.count, 1), 0) }
  end, { check_rounding = false })
  local passes = {}
  for _, chamber in ipairs(self.sealed) do
    table.insert(passes, measure:bind(state, merge({ into = { p = "drift", count = "count" } }, chamber)))
    table.insert(passes, shift:bind(state, chamber))
  end
  return function()
    for _, pass in ipairs(passes) do
      pass()
    end
  end
end

---@param flow neap.Flow
---@param open? neap.Field|false The method's open faces, if there are obstacles.
---@return neap.Chambers
return function(flow, open)
  local self, parts = { flow = flow, open = open or false, numbers = false, sealed = {}, fed = {} }, { { number = 0 } }
  if open then
    parts, self.numbers = find_parts(open)
  end
  for _, part in ipairs(parts) do
    local has = {}
    for _, side in ipairs(flow.sides) do
      has[side.kind] = has[side.kind] or not open or part.sides[side.name]
    end
    if not has.outlet then table.insert(self.sealed, { number = part.number, region = part.region }) end
    if has.inlet and not has.outlet then table.insert(self.fed, part.number) end
  end
  return setmetatable(self, Chambers)
end
