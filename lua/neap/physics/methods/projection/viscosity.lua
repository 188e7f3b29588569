-- A viscosity that varies, with any eddy viscosity, kept at cell centres for the stages.
local neap = require "neap"
local viscosity = require "neap.physics.flow.viscosity"

local where = neap.where

---@class neap.CellViscosity
---@field flow neap.Flow
---@field state neap.State
---@field passes function[]
local Viscosity = {}
Viscosity.__index = Viscosity

---The slope of stress against strain, which is what limits the step. It is above nu if shear thickens the fluid, as it
---does for an eddy viscosity. That is -1 where the viscosity is out of range.
---@param c neap.Cell
---@return neap.Value
function Viscosity:tangent(c)
  local own, eddy = viscosity.parts(self.flow, c, c.flow_viscosity)
  local thickening = 0
  for _, read in ipairs(neap.reads(c, own)) do
    if read.name == "u" then thickening = thickening + read.value * neap.partial(own, read.value) end
  end
  local is_good = neap.all(neap.gt(own, 0), neap.ge(eddy, 0), neap.lt(own + eddy, math.huge))
  local tangent = own + where(neap.gt(thickening, 0), thickening, 0) + 2 * eddy
  return where(self.flow.geometry:is_solid(c), 0, where(is_good, tangent, -1))
end

---Stops the run at the first cell where the viscosity is out of range.
function Viscosity:fail()
  for n, key in ipairs { "viscosity", "les" } do
    local function part(c) return (select(n, viscosity.parts(self.flow, c, c.flow_viscosity))) end
    viscosity.check(self.flow, self.state, part, key)
  end
end

function Viscosity:update()
  for _, pass in ipairs(self.passes) do
    pass(self.state)
  end
end

---@param flow neap.Flow
---@param state neap.State With the field `cell_viscosity`.
---@return neap.CellViscosity
return function(flow, state)
  local self, geometry = setmetatable({ flow = flow, state = state }, Viscosity), flow.geometry
  local function evaluate(c)
    local own, eddy = viscosity.parts(flow, c, c.flow_viscosity)
    return { cell_viscosity = where(geometry:is_solid(c), 0, own + eddy) }
  end
  -- The stress on a wall takes the fluid's viscosity.
  local function extend(c)
    local nu = 0
    for axis = 1, c.dim do
      nu = neap.max(nu, c:along(axis, -1).cell_viscosity, c:along(axis, 1).cell_viscosity)
    end
    nu = where(neap.gt(nu, 0), nu, c.flow_viscosity)
    return { cell_viscosity = where(geometry:is_solid(c), nu, c.cell_viscosity) }
  end
  self.passes = { state:kernel("viscosity", evaluate) }
  if geometry.has_bodies then self.passes[2] = state:kernel("into_solid", extend) end
  return self
end
