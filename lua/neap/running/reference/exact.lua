-- Holds a field to a function of the cell.
local derivatives = require "neap.language.derivatives"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local kernel = require "neap.language.kernel"
local norms = require "neap.running.reference.norms"
local planes = require "neap.running.output.planes"
local quantities = require "neap.running.output.quantities"
local states = require "neap.language.state"

---The axis of the faces that each component lies on. A mean of two would be only of second order.
---@param scope neap.Scope
---@param name string A field or a component.
---@return integer[]?
local function face_axes(scope, name)
  local whole, axis = states.find_field(scope, name)
  if scope.fields[whole].on_faces then return axis and { axis } or { table.unpack({ 1, 2, 3 }, 1, scope.grid.dim) } end
end

---@param spec neap.Reference
---@param model neap.Model
---@return fun(c: neap.Cell): neap.Value, neap.Value differences Vectors of the error and of the exact value.
local function differences(spec, model)
  local scope = model.state._scope
  local read, faces = quantities.reader(scope, spec.field), face_axes(scope, spec.field)
  local function at(c)
    local exact = spec.exact(c)
    if functions.is_vector(exact) then exact = functions.vec(exact) end
    local wrong = functions.vec(read(c) - exact)
    return wrong, faces and 0 * wrong + exact or functions.vec(exact)
  end
  return function(c)
    local wrong, exact = functions.vec {}, functions.vec {}
    for n, axis in ipairs(faces or {}) do
      local on_face, exact_on_face = at(c:along(axis, -0.5))
      wrong[n], exact[n] = on_face[n], exact_on_face[n]
    end
    if not faces then
      wrong, exact = at(c)
    end
    if not model.mask then return wrong, exact end
    local is_masked = functions.gt(c[model.mask], 0)
    return functions.where(is_masked, 0, wrong), functions.where(is_masked, 0, exact)
  end
end

---@param norm string
---@param parts neap.Value
---@return neap.Value
local function size(norm, parts)
  if norm == "l2" then return functions.dot(parts, parts) end
  if #parts == 1 then return functions.abs(parts[1]) end
  return functions.norm(parts)
end

---@param state neap.State
---@param fn fun(c: neap.Cell): neap.Value
---@param count integer Of its components.
---@return fun(): number[] Each component's values in turn.
local function lister(state, fn, count)
  local field = fields.scratch("error", fields.components(count) { precision = state.grid.run.arithmetic }, state.grid)
  local compute = kernel.computing(state, "error", fn)(field)
  return function()
    compute:enqueue()
    local all = {}
    for _, values in ipairs(field:values()) do
      table.move(values, 1, #values, #all + 1, all)
    end
    field:discard()
    return all
  end
end

---@param spec neap.Reference
---@param watched neap.Watched
---@return neap.Judge
return function(spec, watched)
  local model, ending = watched.model, watched.ending
  local state, vocabulary = model.state, model.state._vocabulary
  local components, whole, list
  local sums = vocabulary[spec.norm == "max" and "max" or "sum"](vocabulary, "error", function(c)
    local wrong, exact = differences(spec, model)(c)
    components = #wrong
    return { wrong = size(spec.norm, wrong), whole = size(spec.norm, exact) }
  end)
  local function error_now()
    local found = sums(state)
    whole = found.whole
    return norms.ratio(spec.norm, found.wrong, found.whole)
  end

  -- A function that does not read the clock is the solution at the asked time, so the field must be brought there.
  local follows_clock
  local function measure()
    if follows_clock == nil and ending:steps_left() then
      follows_clock = false
      for _, read in ipairs(derivatives.reads(state, spec.exact)) do
        follows_clock = follows_clock or read.kind == "time"
      end
      error_now() -- Finds `components` and `whole`.
      list = not follows_clock and lister(state, differences(spec, model), components)
    end
    return list and list() or { watched.is_swept and error_now() or 0 }
  end
  local at_end = ending:follow(measure)

  local function panel()
    local ours, axis = planes.line(state, spec.field)
    local exact = planes.line(state, spec.exact)
    ours.label, exact.label, exact.style = "Neap", "exact", "guide"
    return { title = "Across the middle", x = axis, y = spec.field, ours, exact }
  end
  return function()
    if not ending:is_missed() then return error_now(), panel end
    ending:note()
    if follows_clock and not ending.is_passed then return error_now(), panel end
    local values = at_end()
    if follows_clock then return math.max(values[1], 0), panel end
    return norms.ratio(spec.norm, norms.total(spec.norm, values, state.grid.cell_count), whole), panel
  end
end
