-- The edges of the water, as a step sees them: the domain's sides, and the borders of cells with no data.
-- A function of a site and an axis is about the face between that cell and the next.
local cells = require "neap.physics.water.cells"
local neap = require "neap"
local once = require "neap.physics.water.stencil".once

local any, gt, where = neap.any, neap.gt, neap.where
local edges = { RUNS_OFF = { "runs_off_x", "runs_off_y" } }

---@param at neap.Site
---@param side neap.WaterSide
---@param offset integer 0 for the cell inside the side, or its `outward` for the ghost.
---@return neap.Value condition
function edges.is_in_layer(at, side, offset)
  return neap.eq(at.c.index[side.axis], (side.outward > 0 and at.c.cells[side.axis] - 1 or 0) + offset)
end

---@param at neap.Site
---@param side neap.WaterSide
---@return neap.Value condition The face after the cell lies on the side.
local function is_on(at, side) return edges.is_in_layer(at, side, math.min(side.outward, 0)) end

---@generic T
---@param list T[]
---@param test fun(item: T): neap.Value
---@return neap.Value condition
local function for_any(list, test)
  local holds = false
  for _, item in ipairs(list) do
    holds = any(holds, test(item))
  end
  return holds
end

---@param at neap.Site
---@return neap.Value condition
function edges.has_no_data(at) return at.water.has_mask and gt(at.c.outside, 0) end

---@param at neap.Site
---@return neap.Value condition It has no data, and lies round the catchment and not in a hole.
local function is_surrounding(at) return at.water.has_open_outline and gt(at.c.surrounding, 0) end

---@param water neap.Water
---@param axis integer
---@return boolean
function edges.has_any(water, axis) return water.has_mask or not water.grid.periodic[axis] end

-- A side with a level is left out, since its ghost cell gives a slope.
edges.is_edge = once(function(at, axis)
  local function holds(side) return side.axis == axis and side.kind ~= "level" and is_on(at, side) end
  return any(for_any(at.water.sides, holds), at.water.has_mask and neap.ne(at.c.outside, at:along(axis, 1).c.outside))
end)

-- Whether water may cross it from the outside, or to it.
edges.is_opening = once(function(at, axis)
  local function holds(side) return side.axis == axis and is_on(at, side) end
  return any(for_any(at.water.openings, holds), is_surrounding(at), is_surrounding(at:along(axis, 1)))
end)

---@param at neap.Site
---@return neap.Value condition
function edges.touches_opening(at)
  local function holds(axis) return any(edges.is_opening(at, axis), edges.is_opening(at:along(axis, -1), axis)) end
  return neap.all(for_any(at.water.axes, holds), neap.none(edges.has_no_data(at)))
end

---@param at neap.Site
---@return neap.Value condition The cell stands for the water beyond an opening, which never runs out.
function edges.is_source(at)
  local function holds(side) return edges.is_in_layer(at, side, side.outward) end
  return any(for_any(at.water.openings, holds), is_surrounding(at))
end

---@param at neap.Site
---@return neap.Value condition Water may reach the cell from the outside.
function edges.can_be_fed(at)
  local function holds(side) return side.kind ~= "open" and edges.is_in_layer(at, side, 0) end
  return any(for_any(at.water.openings, holds), at.water.has_sea and gt(at.c.first_state[1], 0))
end

---@param at neap.Site
---@param axis integer
---@return neap.Value condition The cell is at an open edge, beyond which its slope goes on. See open.lua.
function edges.runs_off(at, axis)
  return at.water.has_sea and at.water.has_bed and gt(at.c[edges.RUNS_OFF[axis]], 0)
end

---@param at neap.Site
---@param axis integer
---@param kind string
---@return neap.Value condition The cell is beside such a side.
function edges.is_at(at, axis, kind)
  local function holds(side) return side.axis == axis and side.kind == kind and edges.is_in_layer(at, side, 0) end
  return for_any(at.water.openings, holds)
end

---@param condition neap.Value
---@param a neap.FaceSide
---@param b neap.FaceSide
---@return neap.FaceSide
local function choose(condition, a, b)
  return { h = where(condition, a.h, b.h), u = where(condition, a.u, b.u), v = where(condition, a.v, b.v) }
end

---An edge, from within.
---@alias neap.Edge { inside: neap.Site, ghost: neap.Site, axis: integer, outward: integer }

---@param edge neap.Edge
---@return neap.FaceSide
local function in_ghost(edge)
  local u = cells.velocity(edge.ghost.water, edge.ghost.c)
  return { h = edge.ghost.c.h, u = u[edge.axis], v = u[3 - edge.axis] }
end

---The water outside each kind of edge, given that inside.
---@type table<string, fun(edge: neap.Edge, inner: neap.FaceSide): neap.FaceSide>
local OUTER = { discharge = in_ghost, level = in_ghost }

function OUTER.wall(_, inner) return { h = inner.h, u = -inner.u, v = inner.v } end

function OUTER.open(edge, inner)
  local first = edge.inside.c.first_state
  local sea = { h = first[1], u = first[1 + edge.axis], v = first[4 - edge.axis] }
  local stream = { h = inner.h, u = edge.outward * neap.abs(inner.u), v = inner.v }
  return choose(edges.runs_off(edge.inside, edge.axis), stream, sea)
end

function OUTER.inflow(edge, inner)
  local entering = in_ghost(edge)
  return choose(neap.ne(entering.u, 0), entering, OUTER.wall(edge, inner))
end

function OUTER.normal_depth(edge, inner) return { h = inner.h, u = in_ghost(edge).u, v = inner.v } end

---Puts the outer water on whichever side of a face lies beyond an edge. A wall at a side has its mirror image already,
---unless the Coriolis force has turned both the same way.
---@param at neap.Site
---@param axis integer
---@param left neap.FaceSide
---@param right neap.FaceSide
---@return neap.FaceSide left
---@return neap.FaceSide right
function edges.beyond(at, axis, left, right)
  local water, after = at.water, at:along(axis, 1)
  local function outer(edge, inner, present)
    if water.has_mask then present = choose(edges.has_no_data(edge.ghost), OUTER.wall(edge, inner), present) end
    local is_open = is_surrounding(edge.ghost)
    for _, side in ipairs(water.coriolis and water.sides or water.openings) do
      if side.axis == axis and side.outward == edge.outward then
        local is_here = is_on(at, side)
        if side.kind == "open" then
          is_open = any(is_open, is_here)
        else
          present = choose(is_here, OUTER[side.kind](edge, inner), present)
        end
      end
    end
    return water.has_sea and choose(is_open, OUTER.open(edge, inner), present) or present
  end
  return outer({ inside = after, ghost = at, axis = axis, outward = -1 }, right, left),
    outer({ inside = at, ghost = after, axis = axis, outward = 1 }, left, right)
end

---The flux of mass across a face, where an edge sets it.
---@param at neap.Site
---@param axis integer
---@param mass neap.Value As the Riemann solver gives it.
---@return neap.Value
function edges.given_mass(at, axis, mass)
  local after = at:along(axis, 1)
  for _, side in ipairs(at.water.openings) do
    if side.axis == axis and side.kind == "discharge" then
      mass = where(is_on(at, side), -side.outward * side.value(at.c:along(axis, 0.5)), mass)
    elseif side.axis == axis and side.kind == "inflow" then
      mass = where(is_on(at, side), (side.outward > 0 and after or at).c[axis == 1 and "hu" or "hv"], mass)
    end
  end
  local function is_solid(site) return neap.all(edges.has_no_data(site), neap.none(is_surrounding(site))) end
  local is_void = neap.all(edges.has_no_data(at), edges.has_no_data(after))
  return where(any(is_solid(at), is_solid(after), is_void), 0, mass)
end

---The tracer on one side of a face, which may lie beyond an opening.
---@param at neap.Site
---@param axis integer
---@param outward integer -1 for the left.
---@param inner neap.Value What it is otherwise.
---@return neap.Value
function edges.tracer_beyond(at, axis, outward, inner)
  local inside, ghost = at, at:along(axis, 1)
  if outward < 0 then
    inside, ghost = ghost, inside
  end
  local function of_sea() return inside.c.first_state[4] end
  if at.water.has_open_outline then inner = where(is_surrounding(ghost), of_sea(), inner) end
  for _, side in ipairs(at.water.openings) do
    if side.axis == axis and side.outward == outward then
      inner = where(is_on(at, side), side.kind == "open" and of_sea() or ghost.c.tracer, inner)
    end
  end
  return inner
end

return edges
