-- What a gradient adds to its run's folder: gradient.nc, a picture of each field in it, and its part of run.json.
local Pictures = require "neap.running.output.pictures"
local fields_file = require "neap.running.output.fields_file"
local neap = require "neap"

local files = {}

---@param result neap.Differentiated
---@param fields table<string, neap.Field>
---@param folder neap.Folder
local function draw(result, fields, folder)
  local model, values, types, shown = result.model, {}, {}, {}
  for name, field in pairs(fields) do
    values["gradient_" .. name], shown[#shown + 1] = field, "gradient_" .. name
  end
  if model.mask then values[model.mask] = result.state[model.mask] end
  for name, field in pairs(values) do
    types[name] = field.shape == "components" and neap.components(#field.handles) or neap[field.shape]
  end
  local state = neap.kind({ fields = types }):on(result.state.grid, values)
  Pictures.new({ state = state, pictures = shown, mask = model.mask } --[[@as any]]):write(folder)
end

---@param result neap.Differentiated
---@param question neap.Question
---@param recorder neap.Recorder
function files.write(result, question, recorder)
  local fields, numbers = {}, {}
  for name, slope in pairs(result.gradient) do
    (type(slope) == "number" and numbers or fields)[name] = slope
  end
  if next(fields) then
    fields_file.write(result.state.grid, fields, recorder.folder:place "gradient.nc")
    draw(result, fields, recorder.folder)
  end
  local name = type(question.of) == "string" and question.of or nil
  recorder.more = {
    of = { name = name, summed = question.summed, value = result.value },
    gradient = numbers,
    taylor = result.taylor,
    gradient_seconds = result.gradient_seconds,
    snapshot_bytes = result.snapshot_bytes,
  }
end

return files
