-- Writes the moving bodies into the cells near them: the distance, the nearest body and its velocity.
local Body = require "neap.physics.bodies.body"
local neap = require "neap"

local where, lt = neap.where, neap.lt

---@class neap.Cover
---@field names table<string, neap.Field> `body_distance`, `body_nearest`, `body_u`; on faces `body_gap`, `body_owner`
---@field paint fun() Follows `Body:place`.

---@param flow neap.Flow
---@param bodies neap.MovingBody[]
---@param on_faces boolean The velocity is, with a second distance and number.
---@return neap.Cover
return function(flow, bodies, on_faces)
  local stored, mirror = { precision = neap.arithmetic() }, neap.neumann(0)
  local own = {
    body_distance = { type = neap.scalar(stored), rest = mirror },
    body_nearest = { type = neap.mask, rest = mirror },
    body_u = { type = (on_faces and neap.faces or neap.vector)(stored), rest = mirror },
    body_gap = on_faces and { type = neap.faces(stored), rest = mirror } or nil,
    body_owner = on_faces and { type = neap.faces { precision = "u8" }, rest = mirror } or nil,
  }
  local _, state = flow:extend(own)
  local names = {}
  for name in pairs(own) do
    names[name] = state[name]
  end

  local function far(c) return Body.NEAR * neap.max(c.spacing) end
  local function erased(c)
    local none = 0 * c.spacing
    return {
      solid = where(flow.is_solid(c), c.solid, 0),
      body_distance = far(c),
      body_nearest = 0,
      body_u = none,
      body_gap = on_faces and none + far(c) or nil,
      body_owner = on_faces and none or nil,
    }
  end
  local function painted(c, body, old)
    local distance = body:distance(c)
    local is_nearest = lt(distance, old.body_distance)
    local new = {
      solid = where(lt(distance, 0) & neap.eq(old.solid, 0), c.body_number, old.solid),
      body_distance = neap.min(distance, old.body_distance),
      body_nearest = where(is_nearest, c.body_number, old.body_nearest),
    }
    if on_faces then
      is_nearest = lt(distance, old.body_gap)
      new.body_gap, new.body_owner = neap.min(distance, old.body_gap), where(is_nearest, c.body_number, old.body_owner)
    end
    new.body_u = where(is_nearest, body:velocity(c), old.body_u)
    return new
  end

  state:kernel("erase_body", erased, { check_rounding = false })(state)
  -- A body's region also holds what it covered a step ago. The first erases that as it paints.
  local passes = {}
  for n, body in ipairs(bodies) do
    if n > 1 then table.insert(passes, 1, body:near(state, "kernel", "erase_body", erased)) end
    local function paint(c) return painted(c, body, n == 1 and erased(c) or c) end
    table.insert(passes, body:near(state, "kernel", "paint_body", paint))
  end
  return {
    names = names,
    paint = function()
      for _, pass in ipairs(passes) do
        pass()
      end
    end,
  }
end
