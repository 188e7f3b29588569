-- What lies beyond the open sides of two fluids. An inlet says so. Beyond an outlet the fluids are at rest, layered as
-- they start along that side, and their weight adds to its pressure: or even the air would fall out of it.
local neap = require "neap"

local check, vec, where = neap.check, neap.vec, neap.where
local fluid_sides = {}

---@param fluids neap.Fluids
---@param wanted any A name or a number.
---@param what string
---@return integer
function fluid_sides.number(fluids, wanted, what)
  for number, fluid in ipairs(fluids) do
    if wanted == number or wanted == fluid.name then return number end
  end
  local names = ("%s or %s"):format(check.show(fluids[1].name), check.show(fluids[2].name))
  return check.that(false, what, names, wanted)
end

---@param fluids neap.Fluids
---@param side neap.Side
---@return fun(c?: neap.Cell): neap.Value share Of the first fluid.
local function stated(fluids, side)
  local given, what = side.fluid, ("the fluid of the %s %s"):format(side.name, side.kind)
  if given == false then
    neap.refuse("the %s inlet must say which fluid enters, as in neap.inlet(speed, 1)", side.name)
  elseif type(given) == "function" and side.kind == "inlet" then
    return function(c)
      local share = given(c)
      check.that(share ~= nil and not neap.is_vector(share), what, "the first fluid's share", share)
      return neap.clamp(share, 0, 1)
    end
  end
  local share = 2 - fluid_sides.number(fluids, given, what)
  return function() return share end
end

---The highest corner of any outlet.
---@param gravity neap.Value
---@param flow_sides neap.Side[]
---@param grid neap.Grid
---@return neap.Value
local function summit(gravity, flow_sides, grid)
  local highest
  for _, side in ipairs(flow_sides) do
    local corner = vec(grid.dim, function(axis)
      local is_far = axis == side.axis and side.outward > 0 or axis ~= side.axis and gravity[axis] < 0
      return grid.origin[axis] + (is_far and grid.size[axis] or 0)
    end)
    if side.kind == "outlet" and (not highest or neap.dot(gravity, corner - highest) < 0) then highest = corner end
  end
  return highest
end

---@param gravity neap.Value
---@param side neap.Side
---@return integer? axis The one along the side on which gravity is strongest.
local function upright(gravity, side)
  local found
  for axis = 1, #gravity do
    if axis ~= side.axis and math.abs(gravity[axis]) > (found and math.abs(gravity[found]) or 0) then found = axis end
  end
  return found
end

---@param fluids neap.Fluids
---@param side neap.Side An outlet.
---@param phase neap.Field
---@param gravity neap.Value Without its parts along periodic axes, which no pressure bears.
---@return fun(c: neap.Cell): neap.Value share Of the first fluid.
---@return fun(c: neap.Cell): neap.Value weight What the heavier adds to the pressure of the lighter.
local function layers(fluids, side, phase, gravity)
  local grid, axis = phase.grid, upright(gravity, side)
  local state, heavy = neap.state(grid, { phase = phase }), fluids[1].density >= fluids[2].density and 1 or 2
  local named = side.fluid and stated(fluids, side)(nil)
  if not axis then
    local mean = state:mean("outlet_fluid", function(c) return c.phase end, { region = side.layer })
    local share = named or mean(state) > 0.5 and 1 or 0
    return function() return share end, function() return 0 end
  end
  local function swapped(share) return heavy == 1 and share or 1 - share end
  local function floor(c) return gravity[axis] < 0 and c.index[axis] or c.cells[axis] - 1 - c.index[axis] end
  local function top(c) return where(neap.gt(swapped(c.phase), 0), floor(c) + swapped(c.phase), 0) end
  -- In cells from the lowest.
  local level = named and swapped(named) * grid.cells[axis] or state:max("level", top, { region = side.layer })(state)
  local for_each_cell = math.abs((fluids[1].density - fluids[2].density) * gravity[axis]) * grid.spacing[axis]
  return function(c) return swapped(neap.clamp(level - floor(c), 0, 1)) end,
    function(c) return for_each_cell * (neap.max(level - floor(c), 0) + neap.max(level - floor(c) - 1, 0)) / 2 end
end

---@param fluids neap.Fluids
---@param flow_sides neap.Side[]
---@param phase neap.Field At the start.
---@return table<string, fun(c: neap.Cell): neap.Value> beyond
---@return table boundaries Of `phase`.
function fluid_sides.read(fluids, flow_sides, phase)
  local grid, beyond, boundaries = phase.grid, {}, { rest = neap.neumann(0) }
  local gravity = vec(grid.dim, function(axis) return grid.periodic[axis] and 0 or fluids.gravity[axis] end)
  local top, light = summit(gravity, flow_sides, grid), math.min(fluids[1].density, fluids[2].density)
  for _, side in ipairs(flow_sides) do
    if side.kind == "inlet" then
      beyond[side.name] = stated(fluids, side)
      boundaries[side.name] = neap.ghost(function(c) -- Where nothing enters, the side is a wall.
        return where(neap.lt(side.outward * side.velocity(c)[side.axis], 0), beyond[side.name](c), c.phase)
      end)
    elseif side.kind == "outlet" then
      local weight
      beyond[side.name], weight = layers(fluids, side, phase, gravity)
      if type(side.value) ~= "function" then
        side.pressure = function(c) return side.value + light * neap.dot(gravity, c.position - top) + weight(c) end
      end
    end
  end
  return beyond, boundaries
end

return fluid_sides
