-- What a gradient adds to its run's folder: gradient.nc, a picture of each field in it, and its part of run.json.
local Pictures = require "neap.running.output.pictures"
local fields_file = require "neap.running.output.fields_file"
local neap = require "neap"

local files = {}

---@param result neap.Differentiated
---@param fields table<string, neap.Field>
---@param of string
---@param folder neap.Folder
local function draw(result, fields, of, folder)
  local model, values, shown = result.model, {}, {}
  for name, field in pairs(fields) do
    values["gradient_" .. name], shown[#shown + 1] = field, "gradient_" .. name
  end
  if model.mask then values[model.mask] = result.state[model.mask] end
  local state = neap.state(result.state.grid, values)
  local pictures = Pictures.new({ state = state, pictures = shown, mask = model.mask } --[[@as any]])
  for _, picture in ipairs(pictures.list) do
    local caption = state[picture.name].shape == "scalar" and "d %s / d %s" or "|d %s / d %s|"
    picture.caption = caption:format(of, picture.name:match "^gradient_(.*)")
  end
  pictures:write(folder)
end

---@param result neap.Differentiated
---@param question neap.Question
---@param recorder neap.Recorder
function files.write(result, question, recorder)
  local fields, numbers, name = {}, {}, type(question.of) == "string" and question.of or nil
  for by, slope in pairs(result.gradient) do
    (type(slope) == "number" and numbers or fields)[by] = slope
  end
  if next(fields) then
    fields_file.write(result.state.grid, fields, recorder.folder:place "gradient.nc")
    draw(result, fields, tostring(name or "result"), recorder.folder)
  end
  recorder.more = {
    of = { name = name, summed = question.summed, value = result.value },
    gradient = numbers,
    taylor = result.taylor,
    gradient_seconds = result.gradient_seconds,
    snapshot_bytes = result.snapshot_bytes,
  }
end

return files
