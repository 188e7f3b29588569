-- Sums that measure the field that a kernel updates, and what its stores will round away.
local Binding = require "neap.language.binding"
local Trace = require "neap.language.trace"
local functions = require "neap.language.functions"

local abs, lt, where = functions.abs, functions.lt, functions.where
local probes = {}

probes.bits = { f64 = 53, f32 = 24, f16 = 11 }
probes.least_normal = { f32 = 2 ^ -126, f16 = 2 ^ -14 }
probes.same_quantity = 0.1 -- A field this close to the source is another stage or time level of it, not a rate.

local HERE = { 0, 0, 0 }

---A kernel's write of `output`, as a change to `source`. The two may be one field.
---@class neap.Update
---@field binding neap.Binding
---@field source string
---@field output string
---@field partners table<neap.Field, boolean> The like fields that it reads, and that the output flows back to.
---@field real string A precision above the field's.

---A value that is not finite is for the kernel itself to report.
---@param value neap.Value
---@return neap.Value
local function finite(value) return where(lt(abs(value), math.huge), value, 0) end

---What rounding takes from a value, by Veltkamp's splitting.
---@param value neap.Value
---@param precision string
---@param real string
---@return neap.Value
local function rounded_away(value, precision, real)
  local splitter, least = 2.0 ^ (probes.bits[real] - probes.bits[precision]) + 1, probes.least_normal[precision]
  local scaled, quantum = value * splitter, least * 2.0 ^ (1 - probes.bits[precision])
  local is_subnormal = lt(abs(scaled), least * splitter)
  return value - where(is_subnormal, quantum * functions.floor(value / quantum + 0.5), scaled - (scaled - value))
end

---@param binding neap.Binding
---@param recipe table With `sums`, which gives a table of values for each component.
---@param scope neap.Scope
---@return fun(): table<string, number>[] means
local function means(binding, recipe, scope)
  local keys = {}
  recipe.label, recipe.vocabulary = binding.trace.recipe.label, binding.trace.vocabulary
  recipe.form = { real = recipe.real, reduce = "sum", axes = { 0, 1, 2 }, reduced_axes = 3 }
  function recipe.body(trace)
    for component, sums in ipairs(recipe.sums(trace)) do
      for key, value in pairs(sums) do
        trace:output({ name = key }, "f64", finite(value))
        keys[#trace.outputs] = { component, key }
      end
    end
  end
  local pass = Binding.new(Trace.record(recipe, scope), scope, binding.range)
  return function()
    pass:queue()
    local found = {}
    for n, list in ipairs(binding.run.runtime:results(#keys)) do
      local component, key = table.unpack(keys[n])
      found[component] = found[component] or {}
      found[component][key] = list[1] / pass.cells
    end
    return found
  end
end

---@param update neap.Update
---@param name string
---@return fun(): { value: number, square: number }[]
function probes.moments(update, name)
  local field = update.binding.scope.fields[name]
  local function sums(trace)
    return functions.vec(#field.handles, function(component)
      local value = trace:load("field", component, HERE)
      return { value = value, square = value * value }
    end)
  end
  local scope = { grid = field.grid, fields = { field = field }, params = {} }
  return means(update.binding, { name = "moments", real = update.real, sums = sums }, scope)
end

---Parabolas near the mode that diffusion damps most slowly: zero on each Dirichlet side, and level at the others.
---@param trace neap.Trace
---@param field neap.Field
---@param component integer
---@param index fun(axis: integer): neap.Value
---@return neap.Value
local function slowest_mode(trace, field, component, index)
  local mode = 1
  for axis = 1, field.grid.dim do
    local low = field:boundary(axis, -1, component) == "dirichlet"
    local high = field:boundary(axis, 1, component) == "dirichlet"
    local along = (index(axis) + (field:face_axis(component) == axis and 0 or 0.5)) / trace:param("cells " .. axis)
    if low then mode = mode * along * (2 - along) end
    if high then mode = mode * (1 - along * along) end
  end
  return mode
end

---A stage's scratch field has no boundaries, and goes by those of a partner.
---@param update neap.Update
---@return neap.Field
local function bounded_field(update)
  local source = update.binding.scope.fields[update.source]
  for _, field in ipairs(next(source.rules) and {} or update.binding.read) do
    if update.partners[field] and next(field.rules) then return field end
  end
  return source
end

---From 0 to 1, with no pattern from cell to cell.
---@param seed integer
---@param dim integer
---@param index fun(axis: integer): neap.Value
---@return neap.Value
local function noise(seed, dim, index)
  local function fraction(value) return value - functions.floor(value) end
  local phase = seed / math.pi ---@type neap.Value
  for axis = 1, dim do
    phase = phase + math.sqrt(axis + 4) * index(axis)
  end
  return fraction(437.5 * fraction(phase) ^ 2)
end

---What the kernel would store in the output, if each value that it reads of the source were first altered.
---@param trace neap.Trace
---@param update neap.Update
---@param alter fun(value: neap.Value, component: integer, index: fun(axis: integer): neap.Value): neap.Value
---@return neap.Value[]
local function outputs_with(trace, update, alter)
  local fields, stored, draws = trace.scope.fields, {}, 0
  local altered = setmetatable({}, { __index = trace })
  local function read(name, component, value, index)
    if not update.partners[fields[name]] then return value end
    if fields[name] == fields[update.source] then return alter(value, component, index) end
    local source = trace:load(update.source, component, HERE)
    return where(lt(abs(value - source), probes.same_quantity * abs(source)), alter(value, component, index), value)
  end
  function altered.load(_, name, component, at)
    return read(name, component, trace:load(name, component, at), function(axis) return trace:index(axis, at[axis]) end)
  end
  function altered.gather(_, name, component, index, corner, margin)
    local value = trace:gather(name, component, index, corner, margin)
    return read(name, component, value, function(axis) return index[axis] + (corner >> (axis - 1) & 1) end)
  end
  function altered.store(_, name, component, value)
    if name == update.output then stored[component] = value end
  end
  -- A true draw would move the run's own numbers on.
  function altered.random(_, stream)
    draws = draws + 1
    return noise(stream or -draws, trace.grid.dim, function(axis) return trace:index(axis, 0) end)
  end
  update.binding.trace.recipe.body(altered)
  return stored
end

---Means for each component: of the exact output, and the size of its change; of what its store loses, with the size
---and square of that, and its product with the field's deviation from the mean. Then how much of a small change one
---call takes away: for the slowest mode, for that deviation, in the cells that lose, and for noise.
---@param update neap.Update
---@return fun(means: number[], nudge: number, stretch: number): table<string, number>[]
function probes.losses(update)
  local binding = update.binding
  local field, params = bounded_field(update), setmetatable({}, { __index = binding.scope.params })
  local function set(name, value)
    params[name] = params[name] or { handle = binding.run.runtime:parameter(0) }
    binding.run.runtime:set(params[name].handle, value)
  end

  local function sums(trace)
    local by, factor = trace:param "probe nudge", trace:param "probe stretch"
    local function deviation(value, component) return value - trace:param("probe mean " .. component) end
    local exact = outputs_with(trace, update, function(value) return value end)
    local nudged = outputs_with(trace, update, function(value, component, index)
      return value + by * slowest_mode(trace, field, component, index)
    end)
    local stretched =
      outputs_with(trace, update, function(value, component) return value + factor * deviation(value, component) end)
    local function jitter(index) return 2 * noise(0, field.grid.dim, index) - 1 end
    local function here(axis) return trace:index(axis, 0) end
    local jittered = outputs_with(trace, update, function(value, _, index) return value + by * jitter(index) end)
    return functions.vec(#field.handles, function(n)
      local loss = rounded_away(exact[n], field.precision, update.real)
      local old, mode = trace:load(update.source, n, HERE), slowest_mode(trace, field, n, here)
      local shape, damped = deviation(old, n), mode - (nudged[n] - exact[n]) / by
      return {
        exact = exact[n],
        change_size = abs(exact[n] - old),
        loss = loss,
        loss_size = abs(loss),
        loss_square = loss * loss,
        shape_loss = shape * loss,
        mode_square = mode * mode,
        mode_damping = mode * damped,
        shape_damping = shape * (shape - (stretched[n] - exact[n]) / factor),
        local_damping = abs(loss) * damped,
        noise_damping = 2 * abs(jitter(here) - (jittered[n] - exact[n]) / by),
      }
    end)
  end
  local scope = setmetatable({ params = params }, { __index = binding.scope })
  local measure
  return function(centres, nudge, stretch)
    set("probe nudge", nudge)
    set("probe stretch", stretch)
    for component, centre in ipairs(centres) do
      set("probe mean " .. component, centre)
    end
    measure = measure or means(binding, { name = "rounding", real = update.real, sums = sums }, scope)
    return measure()
  end
end

return probes
