-- The sets of points that a model names as its `particles`. They are saved and drawn, and true particles move with it.
local check = require "neap.check"
local errors = require "neap.errors"
local grids = require "neap.language.grid"
local states = require "neap.language.state"

local carried = {}

---What files call each component of a set's own fields: `dust_x` for a position, and `dust_age` for the field `age`.
---@param name string
---@param set neap.State
---@return { name: string, field: neap.Field, component: integer }[]
function carried.columns(name, set)
  local columns = {}
  for own, field in pairs(set._scope.fields) do
    local stem = own == "position" and name or name .. "_" .. own:gsub("^particle_", "")
    for n in ipairs(field.grid == set._scope.line and field.handles or {}) do
      table.insert(columns, { name = field:component_name(n, stem), field = field, component = n })
    end
  end
  return columns
end

---@param state neap.State
---@param sets table<string, neap.State>
local function check_names(state, sets)
  local is_taken = check.merge({ time = true, centred = true }, states.components(state._scope.fields))
  for _, axis in ipairs(grids.axis_names) do
    is_taken[axis], is_taken[axis .. "_face"] = true, true
  end
  for name, set in pairs(sets) do
    for _, column in ipairs { { name = name }, table.unpack(carried.columns(name, set)) } do
      if is_taken[column.name] then
        errors.refuse("files would use '%s' for the particles '%s' and for something else", column.name, name)
      end
      is_taken[column.name] = true
    end
  end
end

---@param model table
---@return table[]
local function movers_of(model)
  local sets, state, movers = model.particles or {}, model.state, {}
  local is_named = type(sets) == "table" and not getmetatable(sets) and not sets[1]
  check.that(is_named, "particles", "a table of sets by name", sets)
  for name, set in pairs(sets) do
    check.name(name, "set of particles")
    local scope = states.scope_of(set)
    check.that(scope and scope.grid.host == state.grid, name, "particles or points on the model's grid", set)
    local mover = set._scope.mover
    if mover and model.mask and not mover.knows_obstacles then
      local message = "the particles '%s' would pass through the model's mask; give them `obstacles`, or set that false"
      errors.refuse(message, name)
    end
    if mover and not check.find(movers, mover) then table.insert(movers, mover) end
  end
  for _, mover in ipairs(state.grid.run.movers) do
    if not check.find(movers, mover) then
      errors.refuse_at(mover.place, "these particles would never move; name them in the model's `particles`")
    end
  end
  return movers
end

---Makes a model start and move its particles.
---@param model table
function carried.attach(model)
  local sets, state, movers = model.particles, model.state, movers_of(model)
  if not sets then return end
  if check.find(state.kind.names, "particles") then
    errors.refuse "a model with particles cannot also call a field or a parameter 'particles'"
  end
  check_names(state, sets)
  rawset(state, "particles", sets)

  local start, step = model.start --[[@as function?]], model.step
  function model.start()
    if start then start(state) end
    for _, mover in ipairs(movers) do
      mover:start()
    end
  end
  function model.step(t, dt)
    step(t, dt)
    for _, mover in ipairs(movers) do
      mover:move()
    end
  end
end

return carried
