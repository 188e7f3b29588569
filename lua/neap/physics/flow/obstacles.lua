-- Puts a flow's obstacles on its grid, and refuses those that the grid cannot represent.
local extent = require "neap.physics.flow.extent"
local neap = require "neap"

local check = neap.check

local Counted = neap.kind { fields = { solid = neap.mask, open = neap.faces } }

local fluid_cells = Counted:sum("fluid_cells", function(c) return neap.where(neap.eq(c.solid, 0), 1, 0) end)

---@param geometry neap.Geometry
---@param flow neap.Flow
---@param given any
local function check_open(geometry, flow, given)
  if fluid_cells { solid = geometry.solid } == 0 then
    local only = neap.shapes.is(given) and given or not geometry.bodies[2] and given[geometry.bodies[1].name]
    neap.refuse("the obstacles cover every cell, so there is no fluid%s", only and extent(only, flow.grid) or "")
  end
  for _, side in ipairs(flow.sides) do
    local open_faces = Counted:sum("open_faces", function(c) return side:face(c).open[side.axis] end)
    local is_open = side.kind == "inlet" or side.kind == "outlet"
    if is_open and open_faces { open = geometry.open, region = side.layer } == 0 then
      neap.refuse("the obstacles block the whole %s, on the %s side", side.kind, side.name)
    end
  end
end

---Fills the flow's `solid`.
---@param flow neap.Flow
---@param given any A shape, a table of shapes, or nil.
---@return neap.Geometry
return function(flow, given)
  if not given then return neap.geometry(flow.grid) end
  check.that(type(given) == "table", "obstacles", "a shape, or a table of shapes", given)
  local geometry = neap.geometry(flow.grid, given, flow.state.solid)
  for _, body in ipairs(geometry.bodies) do
    if not geometry:is_seen(body) then
      neap.refuse(
        "the obstacle %s covers no cell: it is empty, outside the domain, or so small that it lies between the lines "
          .. "that join cell centres (%.4g apart)%s",
        check.show(body.name),
        flow.grid.spacing[1],
        extent(neap.shapes.is(given) and given or given[body.name], flow.grid)
      )
    end
  end
  check_open(geometry, flow, given)
  flow.u:accompany(geometry.reach) -- So that a user's own kernels get the right vorticity.
  return geometry
end
