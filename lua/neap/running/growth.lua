-- Catches the blow-up of a model that declares no limits, if its run ends before a value overflows. Growth alone may be
-- physical. Growth in a train of waves that are too short for the grid is the mark of an unstable scheme.
local errors = require "neap.errors"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local grids = require "neap.language.grid"
local kind = require "neap.language.kind"

local growth = {}

---The greatest magnitude that has been seen in each of the model's fields, up to some step.
---@alias neap.Peaks { step: integer, of: table<string, number> }

local SPACING, KEPT = 1.5, 3 -- From the step of one sample to that of the next. The oldest is then in the first half.
local SUSPECT, REMARKABLE = 1e3, 1e9 -- Growth in the second half of a run.
-- Of the correlation at one cell's distance, or its sum with that at two. Waves of 2 to 4.6 cells are below this, and
-- noise, spikes, jumps and their first two differences are above it.
local SHORT_WAVES = -0.7

local Measured = kind.new { fields = { field = fields.scalar }, params = { "scale" } }

---The stored values, as a mean of two faces would hide the shortest wave.
---@param c neap.Cell
---@param axis integer
---@param cells integer
---@return neap.Value
local function stored(c, axis, cells)
  local trace, at = c._trace, { 0, 0, 0 }
  at[axis] = cells
  return functions.vec(#trace:field("field").handles, function(n) return trace:load("field", n, at) end)
end

local peak = Measured:max("peak", function(c) return functions.max(functions.abs(stored(c, 1, 0))) end)

local products = functions.vec(3, function(axis)
  return Measured:sum("correlation", function(c)
    local here = c.scale * stored(c, axis, 0)
    return functions.vec(3, function(n) return functions.dot(here, c.scale * stored(c, axis, n - 1)) end)
  end)
end)

---@param field neap.Field
---@param size number
---@return boolean
local function has_short_waves(field, size)
  for axis, count in ipairs(field.grid.cells) do
    local region = { [grids.axis_names[axis]] = { 0, -3 } }
    local sums = count > 3 and products[axis] { field = field, scale = 1 / size, region = region }
    if sums and math.min(sums[2], sums[2] + sums[3]) < SHORT_WAVES * sums[1] then return true end
  end
  return false
end

---@param model neap.Model
---@return table<string, number>
local function measure(model)
  local sizes = {}
  for name, field in pairs(model.state._scope.fields) do
    local is_measured = field.precision ~= "u8" and not field.grid.host and not field.deferred and field:has_values()
    sizes[name] = is_measured and peak { field = field } or nil
  end
  return sizes
end

---Adds to the samples, if another is due.
---@param model neap.Model
---@param samples neap.Peaks[]
function growth.sample(model, samples)
  local run, last = model.state.grid.run, samples[#samples]
  if model.has_limits or last and run.step <= SPACING * last.step then return end
  local sizes = measure(model)
  for name, size in pairs(last and last.of or {}) do
    sizes[name] = math.max(sizes[name] or 0, size)
  end
  table.insert(samples, { step = run.step, of = sizes })
  if #samples > KEPT then table.remove(samples, 1) end
end

---A field's greatest size in the first half of the run; or, if it was zero until then, its first size after that.
---@param samples neap.Peaks[]
---@param name string
---@param steps integer
---@return number size
---@return integer step
local function earlier_size(samples, name, steps)
  local size, step = 0, 0
  for _, sample in ipairs(samples) do
    if size > 0 and 2 * sample.step > steps then break end
    size, step = sample.of[name] or 0, sample.step
  end
  return size, step
end

---To be called at the end. Only the largest of the fields that grew is judged, as another may be its rounding error.
---@param model neap.Model
---@param samples neap.Peaks[]
function growth.judge(model, samples)
  local run, worst = model.state.grid.run, nil
  for name, size in pairs(measure(model)) do
    local before, step = earlier_size(samples, name, run.step)
    if before > 0 and size > SUSPECT * before and not (worst and worst.size > size) then
      worst = { name = name, size = size, before = before, step = step }
    end
  end
  if not worst then return end
  local found = "'%s' has grown from %.3g to %.3g since step %d"
  found = found:format(worst.name, worst.before, worst.size, worst.step)
  local remedy = (model.remedy or "shorten dt") .. ". If this growth is meant, give the model `limits = {}`"
  if has_short_waves(model.state[worst.name], worst.size) then
    errors.fail("step %d: %s, in waves of under 5 cells, so the scheme is unstable; %s", run.step, found, remedy)
  elseif worst.size > REMARKABLE * worst.before then
    errors.note("%s, so the scheme may be unstable; %s", found, remedy)
  end
end

return growth
