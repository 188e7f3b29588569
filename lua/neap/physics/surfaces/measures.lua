-- What can be asked of the surface of an obstacle, a moving body or a side.
local Fit = require "neap.physics.surfaces.fit"
local Patch = require "neap.physics.surfaces.patch"
local Surface = require "neap.physics.surfaces.surface"
local correct_band = require "neap.physics.surfaces.band"
local neap = require "neap"
local outline = require "neap.physics.surfaces.outline"
local rigid = require "neap.physics.bodies.rigid"

local check, dot, vec, AXES = neap.check, neap.dot, neap.vec, neap.axis_names
local methods = {}

local NUDGE = 1e-3 -- Of a cell, for the strain of a surface's own velocity.
local NO_SHEAR = 1e-6 -- Of the stress that the flow's speed would make across a cell.
local ALONG_OUTLINE = { "part", "s", "shear" }

local Edge = neap.kind { fields = { value = neap.scalar, open = neap.faces }, params = { "axis", "outward" } }

---What diffuses into each cell through a side, at unit diffusivity.
---@param opening fun(face: neap.Cell, axis: integer): neap.Value
---@param along? string The side's axis, for a list of its cells in place of their sum.
---@return function
local function outward_slopes(opening, along)
  return Edge:sum("side_flux", function(c)
    local sum = 0
    for n = 0, 2 * c.dim - 1 do
      local axis, step = n // 2 + 1, n % 2 * 2 - 1
      local slope = opening(c:along(axis, step / 2), axis) * (c:along(axis, step).value - c.value) / c.spacing[axis] ^ 2
      sum = sum + neap.where(neap.eq(c.axis, axis) & neap.eq(c.outward, step), slope, 0)
    end
    return sum
  end, { along = along })
end
local function whole() return 1 end
local all_open = outward_slopes(whole)
local by_cell = { outward_slopes(whole, "x"), outward_slopes(whole, "y"), outward_slopes(whole, "z") }
local partly_open = outward_slopes(function(face, axis) return face.open[axis] end)

---The amount of a scalar that the fluid gains in unit time: from one obstacle or all, or by diffusion through a side.
---@param flow neap.Flow
---@param scalar_name string
---@param name? string|integer
---@return number
function methods.flux(flow, scalar_name, name)
  local scalars, open = {}, flow.geometry.open or nil
  for _, scalar in ipairs(flow.scalars) do
    scalars[scalar.name] = scalar
  end
  local scalar = scalars[check.choice(scalar_name, check.names(scalars), "scalar")]
  if name == nil and not (flow.bodies[1] or flow.moving) then neap.refuse "the flow has no obstacles; name a side" end
  local surface = name ~= nil and Surface.named(flow, name) or nil
  local side = surface and surface.side
  if not side then return flow.exchange and flow.exchange:flux(scalar, surface and surface.number or nil) or 0 end
  local call = { value = scalar.field, open = open, axis = side.axis, outward = side.outward, region = side.layer }
  return scalar.diffusivity * flow.grid.cell_volume * (open and partly_open or all_open)(call)
end

---@param patch neap.Patch
---@param position neap.Value
---@return neap.Value velocity The surface's own, continued into the fluid.
local function own_velocity(patch, position)
  local side, body, grid = patch.surface.side, patch.surface.body, patch.grid
  if side then
    local wall = grid.origin[side.axis] + (side.outward + 1) / 2 * grid.size[side.axis]
    local on_wall = vec(grid.dim, function(axis) return axis == side.axis and wall or position[axis] end)
    return side.velocity(Surface.point(patch.constants, on_wall))
  end
  if not body then return 0 * position end
  if body.surface then return body.surface(Surface.point(patch.constants, position)) end
  local arm = rigid.offset(Surface.point(patch.constants, position), body.placed.centre, grid.periodic)
  return rigid.first(body.placed.velocity + rigid.cross(body.placed.spin, arm), grid.dim)
end

---The velocity of a cell, less the surface's own. On a staggered grid it lies between two faces, or between a face and
---the surface: a face that is closed would put the wall in the wrong place.
---@param patch neap.Patch
---@param c any
---@return neap.Value
local function slip(patch, c)
  if not patch.values.u_faces then return c.u - own_velocity(patch, c.position) end
  return vec(c.dim, function(axis)
    local function toward(step)
      local share = patch.surface.fraction(c, axis, step)
      if share <= 1 then return 0, share end
      local face = c.position + step / 2 * c.spacing * rigid.unit(c.dim, axis)
      return patch:on_face("u_faces", c, axis, step) - own_velocity(patch, face)[axis], 0.5
    end
    local low, back = toward(-1)
    local high, forth = toward(1)
    return (low * forth + high * back) / math.max(back + forth, 1e-9)
  end)
end

---The part along the surface of 2 D n, where D is the rate of strain.
---@param patch neap.Patch
---@param link table
---@param fit neap.Fit
---@return neap.Value
local function shear_rate(patch, link, fit)
  local normal, nudge = link.normal, NUDGE * fit.width
  local function change(way)
    return (own_velocity(patch, link.point + nudge * way) - own_velocity(patch, link.point - nudge * way)) / (2 * nudge)
  end
  local function relative(c)
    patch.slips[c.number] = patch.slips[c.number] or slip(patch, c)
    return patch.slips[c.number]
  end
  -- On a side, a staggered method's own stress is that of the first cell, and a curve would add an error to it.
  local is_staggered = patch.values.u_faces ~= nil
  local is_direct = patch.surface.side and is_staggered
  local rate = (is_direct and 2 * relative(link.cell) / fit.width or fit:find("rise", relative, is_staggered))
    + change(normal)
    + vec(#normal, function(axis) return dot(normal, change(rigid.unit(#normal, axis))) end)
  return rate - dot(rate, normal) * normal
end

---A side's boundary says what lies on it, so nothing is fitted, and the fluxes add up to `flow:flux`.
---@param patch neap.Patch
---@param c any
---@param scalar neap.Scalar
---@return number value
---@return number slope Outward.
local function scalar_on_side(patch, c, scalar)
  local side, grid, name = patch.surface.side --[[@as neap.Side]], patch.grid, scalar.name
  patch.gains[name] = patch.gains[name]
    or by_cell[side.axis] { value = scalar.field, axis = side.axis, outward = side.outward, region = side.layer }
  local number, dx = 0, grid.spacing[side.axis]
  for axis = grid.dim, 1, -1 do
    if axis ~= side.axis then number = number * grid.cells[axis] + c.index[axis] end
  end
  local slope = patch.gains[name][number + 1] * dx
  return patch.values[name][c.number] + slope * dx / 2, slope
end

---@param flow neap.Flow
---@param patch neap.Patch
---@param link table
---@param fit neap.Fit
---@param scalar neap.Scalar
---@return number value
---@return number slope Into the body.
local function scalar_on(flow, patch, link, fit, scalar)
  if patch.surface.side then return scalar_on_side(patch, link.cell, scalar) end
  local function read(c) return patch.values[scalar.name][c.number] end
  for _, condition in ipairs(flow.conditions) do
    if condition.scalar == scalar and condition.surface.number == patch.surface.number then
      local function given(position) return condition.at(Surface.point(patch.constants, position)) end
      if not condition.is_value then return fit:find("value", read), given(link.point) end
      local function excess(c, height) return read(c) - given(c.position - height * link.normal) end
      return given(link.point), -fit:find("rise", excess)
    end
  end
  return fit:find("value", read), 0
end

---@param flow neap.Flow
---@param patch neap.Patch
---@param link table Gains its `point`, `normal` and `shear`, and a `row` of the table.
local function measure(flow, patch, link)
  local surface, c = patch.surface, link.cell
  local normal, steepness = surface:normal(c, link.axis, link.step)
  link.point, link.normal = surface:crossing(c, link.axis, link.step), normal
  local fit = Fit.new(patch, c, link.point, normal, steepness)
  link.shear = flow.density * flow.viscosity * shear_rate(patch, link, fit)
  link.row = {
    area = math.abs(normal[link.axis]) * flow.grid.cell_volume / c.spacing[link.axis],
    p = fit:find("value", function(at) return at.p end),
  }
  for axis, coordinate in ipairs(link.point) do
    local name = AXES[axis]
    link.row[name], link.row["normal_" .. name], link.row["shear_" .. name] = coordinate, normal[axis], link.shear[axis]
  end
  for _, scalar in ipairs(flow.scalars) do
    local value, slope = scalar_on(flow, patch, link, fit, scalar)
    local is_taken = link.row[scalar.name] or check.find(ALONG_OUTLINE, scalar.name)
    link.row[scalar.name .. (is_taken and "_value" or "")] = value
    link.row[scalar.name .. "_flux"] = scalar.diffusivity * slope
  end
end

---@param grid neap.Grid
---@param plane? table
---@return table<integer, integer> layer The index of the cells that hold it, by its axis.
---@return integer[]? axes Those within it. Nil for all of a 3-D grid.
local function read_plane(grid, plane)
  if plane == nil then return {}, grid.dim == 2 and { 1, 2 } or nil end
  if grid.dim == 2 then neap.refuse "a 2-D flow takes no plane" end
  check.keys(plane, AXES, "a plane")
  local layer, axes = {}, {}
  for axis, name in ipairs(AXES) do
    local low, size, given = grid.origin[axis], grid.size[axis], plane[name]
    local is_inside = given == nil or check.is_finite(given) and given >= low and given <= low + size
    check.that(is_inside, name, ("from %.14g to %.14g"):format(low, low + size), given)
    layer[axis] = given and math.min(math.floor((given - low) / grid.spacing[axis]), grid.cells[axis] - 1)
    axes[#axes + 1] = not given and axis or nil
  end
  if #axes ~= 2 then neap.refuse "a plane fixes one coordinate, as in { z = 0 }" end
  return layer, axes
end

---@param from table A link.
---@param to table
---@param grid neap.Grid
---@return neap.Value chord By the shortest way round any periodic axis.
local function chord(from, to, grid)
  return rigid.first(rigid.offset(Surface.point(to.cell, to.point), from.point, grid.periodic), grid.dim)
end

---@param flow neap.Flow
---@param name any
---@param plane? table
---@return table[] parts Lists of measured links.
local function survey(flow, name, plane)
  local surface = Surface.named(flow, name)
  if surface.side and surface.side.kind ~= "wall" then
    neap.refuse("%s is not a wall; flow:profile gives the values along it", surface.label)
  elseif flow.fluids then
    neap.refuse "the shear on a surface needs a constant viscosity, and the flow has two fluids"
  elseif flow.viscosity_at then
    neap.refuse "the shear on a surface needs a constant viscosity, and the flow's is a function"
  end
  local layer, axes = read_plane(flow.grid, plane)
  local patch = Patch.new(flow, surface, layer)
  local links = patch:links(next(layer))
  if not links[1] then neap.refuse("%s has no fluid beside it%s", surface.label, plane and " in that plane" or "") end
  if patch.depth then correct_band(flow, patch, links) end
  for _, link in ipairs(links) do
    measure(flow, patch, link)
  end
  if not axes then return { links } end
  local parts, sense = outline(patch, links, axes)
  for number, part in ipairs(parts) do
    for n, link in ipairs(part) do
      local row, last, x, y = link.row, part[n - 1], link.normal[axes[1]], link.normal[axes[2]]
      row.part, row.s = number, last and last.row.s + neap.norm(chord(last, link, flow.grid)) or 0
      row.shear = sense * (link.shear[axes[1]] * y - link.shear[axes[2]] * x) / math.sqrt(x * x + y * y)
      if plane then row.area = nil end
    end
  end
  return parts
end

---Columns of the pressure, the shear and the scalars at points on a surface.
---@param flow neap.Flow
---@param name? string|integer
---@param plane? table<string, number> Of a 3-D flow, as in { z = 0 }.
---@return table<string, number[]>
function methods.surface(flow, name, plane)
  local columns = {}
  for _, part in ipairs(survey(flow, name, plane)) do
    for _, link in ipairs(part) do
      for title, value in pairs(link.row) do
        columns[title] = columns[title] or {}
        table.insert(columns[title], value)
      end
    end
  end
  return columns
end

---The places where the shear along a surface changes sign.
---@param flow neap.Flow
---@param name? string|integer
---@param plane? table<string, number>
---@return table[]
function methods.separation(flow, name, plane)
  local grid, places = flow.grid, {}
  if grid.dim == 3 and not plane then neap.refuse "in 3-D, separation is found in a plane, such as { z = 0 }" end
  local least = NO_SHEAR * flow.density * flow.viscosity * flow.speed / neap.max(grid.spacing)
  for number, part in ipairs(survey(flow, name, plane)) do
    local signed = {}
    for _, link in ipairs(part) do
      signed[#signed + 1] = math.abs(link.row.shear) > least and link or nil
    end
    for n = 1, part.is_loop and #signed or #signed - 1 do
      local before, after = signed[n], signed[n % #signed + 1]
      if before.row.shear * after.row.shear < 0 then
        local way = chord(before, after, grid) * before.row.shear / (before.row.shear - after.row.shear)
        local place = { part = number, s = before.row.s + neap.norm(way) }
        place.kind = before.row.shear > 0 and "separation" or "attachment"
        for axis, coordinate in ipairs(before.point + way) do
          place[AXES[axis]] = coordinate
        end
        table.insert(places, place)
      end
    end
  end
  return places
end

return methods
