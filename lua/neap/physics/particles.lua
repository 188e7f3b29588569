-- The `particles` of a flow, of water or of a gas: a description of each set, with the model's own defaults.
local neap = require "neap"

local check = neap.check
local particles = {}

local function is_fluid(c) return neap.lt(c.solid, 0.5) end -- It is interpolated.

---@param state neap.State
---@param given? table<string, table>
---@param defaults table The velocity and the obstacles.
---@param open table<string, boolean> The sides by which fluid passes.
---@param deflector? function|false Keeps heavy ones out of what moves, whose cells the field `solid` marks.
---@return table<string, neap.State>?
function particles.make(state, given, defaults, open, deflector)
  if given == nil then return nil end
  local example = "a table of sets by name, such as { smoke = { count = 1000 } }"
  check.that(type(given) == "table" and not given[1], "particles", example, given)
  local sets = {}
  for name, own in pairs(given) do
    check.that(type(own) == "table" and not getmetatable(own), "particles", example, given)
    local spec = {}
    for side, is_open in pairs(own.rest and {} or open) do
      spec[side] = is_open and "open" or nil
    end
    check.merge(spec, defaults, own)
    if deflector and spec.response_time and own.obstacles == nil then
      spec.deflector = spec.deflector or deflector
      if not (spec.at or spec.from or spec.region) then spec.region = is_fluid end
    end
    sets[name] = neap.particles(state, spec)
  end
  return sets
end

---Moves them before the model's `after_step`, so that it sees them where they are at its time.
---@param sets? table<string, neap.State>
function particles.move(sets)
  for _, set in pairs(sets or {}) do
    set:move()
  end
end

return particles
