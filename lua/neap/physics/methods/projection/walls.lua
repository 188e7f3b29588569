-- Obstacles on a staggered grid (Luchini et al. 2025). A closed face holds no velocity. Beside it, the viscous term
-- takes the zero at the true surface, which adds only to its diagonal: a drag on the open face. Two open faces with a
-- thin wall between them each take the other as zero, and have that drag too.
local neap = require "neap"

local where, lt, le, vec = neap.where, neap.lt, neap.le, neap.vec
local NEAREST = 0.02 -- Of a cell: a face any nearer to the surface is closed, or counts as this near.

---@param axis integer
---@param step integer
---@return integer component Of a field of rays along the axes.
local function ray(axis, step) return 2 * axis + (step - 1) // 2 end

---Whether a face of a solid cell lies in the fluid.
---@param c neap.Cell The solid one.
---@param axis integer
---@param step integer
---@return neap.Value
local function is_wet(c, axis, step)
  local beside = c:along(axis, step)
  return neap.eq(beside.solid, 0) & lt(0.5 + NEAREST, beside.reach[ray(axis, -step)])
end

---Whether the wet faces of a solid cell all look into the same side of the wall: open faces join the cells beyond them.
---@param c neap.Cell
---@return neap.Value
local function is_corner(c)
  local is_joined = lt(0, c.solid)
  for a = 1, c.dim do
    local has_bridge = false
    for b = 1, c.dim do
      for step = -1, b == a and -2 or 1, 2 do
        has_bridge = neap.any(has_bridge, is_wet(c, b, step))
        for side = -1, 1, 2 do
          local is_open = lt(1, c:along(a, side).reach[ray(b, step)])
          is_joined = is_joined & (is_open | ~(is_wet(c, a, side) & is_wet(c, b, step)))
        end
      end
    end
    is_joined = is_joined & (has_bridge | ~(is_wet(c, a, -1) & is_wet(c, a, 1)))
  end
  return is_joined
end

---@param c neap.Cell On a face.
---@param component integer
---@param axis integer
---@param step integer
---@return neap.Value share Of the way to the next such face that lies before the surface.
local function share(c, component, axis, step)
  local function stored(offset) return c:along(component, offset)["rays" .. component][ray(axis, step)] end
  -- The rays from a face on a side would graze a solid that lies only beyond it.
  return where(lt(c.index[component], 0) & lt(stored(0.5), NEAREST), stored(1.5), stored(0.5))
end

---@param c neap.Cell On a face.
---@param component integer
---@param has_sheets boolean
---@return neap.Value drag
---@return neap.Value parted A bit for each direction in which a wall parts it from an open face.
---@return neap.Value skirted Likewise where it finds no surface, and so takes the zero at a closed face in the fluid.
local function measure(c, component, has_sheets)
  local sum, parted, skirted = 0, 0, 0
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      local beside, near = c:along(axis, step), share(c, component, axis, step)
      -- A closed face may itself lie in the fluid, with the surface beyond it.
      local far = 1 + share(beside, component, axis, step)
      local theta = where(le(near, 1), neap.max(near, NEAREST), where(le(far, 2), far, 1))
      local is_cut = where(has_sheets and le(near, 1), beside.open[component], 0)
      sum = sum + (1 - beside.open[component] + is_cut) * (1 / theta - 1) / c.spacing[axis] ^ 2
      parted = parted + is_cut * 2 ^ (ray(axis, step) - 1)
      skirted = skirted + where(lt(1, near) & lt(2, far), 1 - beside.open[component], 0) * 2 ^ (ray(axis, step) - 1)
    end
  end
  return c.viscosity * c.open[component] * sum, c.open[component] * parted, skirted
end

local count_sheets = neap.kind({ fields = { solid = neap.mask, open = neap.faces } }):sum("thin_walls", function(c)
  local count = 0
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      count = count + where(neap.eq(c.solid + c:along(axis, step).solid, 0), 1 - c:along(axis, step / 2).open[axis], 0)
    end
  end
  return count
end)

---@param state neap.State
---@param keeps_corners boolean
---@param has_sheets boolean
---@return function[] kernels In order.
local function make_kernels(state, keeps_corners, has_sheets)
  local function opening(c, axis)
    local function is_kept(step)
      local cell = c:along(axis, -step / 2)
      return lt(0, cell.corner) & is_wet(cell, axis, step)
    end
    return where(keeps_corners and is_kept(-1) | is_kept(1), 1, c.open_faces[axis])
  end
  return {
    state:kernel("find_corners", function(c) return { corner = where(is_corner(c), 1, 0) } end),
    state:kernel("close_faces", function(c)
      return { open = vec(c.dim, function(axis) return opening(c, axis) end) }
    end),
    state:kernel("wall_drag", function(c)
      local drag, parted, skirted = {}, {}, {}
      for axis = 1, c.dim do
        drag[axis], parted[axis], skirted[axis] = measure(c, axis, has_sheets)
      end
      return { drag = drag, skirted = skirted, parted = has_sheets and parted or nil }
    end),
  }
end

---@param c neap.Cell On a face, with `parted`.
---@param axis integer
---@param step integer
---@return neap.Value 1 for each component that a thin wall parts from its neighbour that way, and otherwise 0.
local function is_parted(c, axis, step)
  local bit = 2 ^ (ray(axis, step) - 1)
  return neap.floor(c.parted / bit) - 2 * neap.floor(c.parted / (2 * bit))
end

---What to add to u_t, so that viscosity and advection take nothing from beyond a thin wall.
---@param c neap.Cell On a face, with `u` and `parted`.
---@param nu neap.Value
---@return neap.Value
local function across(c, nu)
  local sum = 0
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      local dx = c.spacing[axis]
      local weight = step * c:along(axis, step / 2).u[axis] / (2 * dx) - nu / dx ^ 2
      sum = sum + is_parted(c, axis, step) * weight * c:along(axis, step).u
    end
  end
  return vec(c.dim, function(axis) return where(lt(0, c.parted[axis]), sum[axis], 0) end)
end

---Fills `open`, with 1 or 0, and `drag`, with a rate.
---@param flow neap.Flow
---@param open neap.Field
---@param drag neap.Field
---@param keeps_corners boolean A solid cell keeps the faces that lie in the fluid, which is more accurate.
---@return { parted: neap.Field, across: function, is_parted: function }|false sheets If there are thin walls.
return function(flow, open, drag, keeps_corners)
  local geometry, dim = flow.geometry, flow.grid.dim
  local has_sheets = count_sheets { solid = geometry.solid, open = geometry.open } > 0
  local values = { open = open, drag = drag, viscosity = flow.viscosity }
  values.reach, values.solid = geometry.reach, geometry.solid
  values.open_faces, values.corner = geometry.open, { type = neap.mask, rest = neap.ghost(0) }
  local bits = { type = neap.faces { precision = "u8" }, rest = neap.neumann(0) }
  values.skirted, values.parted = bits, has_sheets and bits or nil
  for axis = 1, dim do
    local rays = { type = neap.components(2 * dim) { precision = "f32" }, rest = neap.neumann(0) } ---@type any
    values["rays" .. axis] = rays
  end
  local state, follow = neap.state(flow.grid, values), geometry:rays()
  local kernels = make_kernels(state, keeps_corners, has_sheets)
  geometry:derive(function(region)
    for axis = 1, dim do
      state["rays" .. axis]:set(2)
      follow(state["rays" .. axis], region, vec(dim, function(d) return d == axis and -0.5 or 0 end))
    end
    for _, kernel in ipairs(kernels) do
      kernel(state, { region = region })
    end
    for axis = 1, dim do
      state["rays" .. axis]:discard()
    end
  end)
  local fields = { open = open, drag = drag, skirted = state.skirted, parted = has_sheets and state.parted or nil }
  flow.wall_faces = { fields = fields, nearest = NEAREST }
  return has_sheets and { parted = state.parted, across = across, is_parted = is_parted }
end
