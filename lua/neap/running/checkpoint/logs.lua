-- The files that a script opens with "w" and keeps open for its steps. A resumed run does not empty them, but cuts them
-- back to their length at the checkpoint, so that they end as an unbroken run's would.
local context = require "neap.language.context"
local native = require "neap.native"
local ranks = require "neap.running.ranks"

local logs = {}

function logs.install()
  local open = io.open
  rawset(io, "open", function(path, mode)
    local run = context.active()
    if not run or run.is_built or mode ~= "w" and mode ~= "wb" then return open(path, mode) end
    local file, problem, code = open(path, (run.settings.logs or {})[path] and "a" or mode)
    if not file then return nil, problem, code end
    run.logs[path] = file
    return file
  end)
end

---Leaves out those that the script has closed already.
---@param run neap.Context Newly built.
function logs.settle(run)
  for path, file in pairs(run.logs) do
    if io.type(file) ~= "file" then run.logs[path] = nil end
  end
end

---@param path string
---@return integer?
local function length_of(path)
  local file <close> = native.path_kind(path) == "file" and io.open(path) or nil
  return file and file:seek "end"
end

---@param files table<string, file*>
---@return table<string, integer>
logs.lengths = ranks.on_first(function(files)
  local lengths = {}
  for path, file in pairs(files) do
    if io.type(file) == "file" then file:flush() end
    lengths[path] = length_of(path)
  end
  return lengths
end)

---@param files table<string, file*>
---@param earlier table<string, integer>
logs.cut_back = ranks.on_first(function(files, earlier)
  for path, length in pairs(logs.lengths(files)) do
    if length > (earlier[path] or length) then native.write_at(path, earlier[path], "") end
  end
end)

return logs
