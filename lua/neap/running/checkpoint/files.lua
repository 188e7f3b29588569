-- A script's own files. A resumed run may not read its inputs again, so their digests are compared. It does not empty
-- the logs that the script opens with "w" and keeps open, but cuts them back to their length at the checkpoint.
local context = require "neap.language.context"
local errors = require "neap.errors"
local native = require "neap.native"
local ranks = require "neap.running.ranks"
local standard = require "neap.language.standard"

local files = {}

local open = io.open

function files.install()
  rawset(io, "open", function(path, mode)
    local run = context.active()
    if not run or run.is_built or mode ~= "w" and mode ~= "wb" then return open(path, mode) end
    local file, problem, code = open(path, (run.settings.logs or {})[path] and "a" or mode)
    if not file then return nil, problem, code end
    run.logs[path] = file
    return file
  end)
  for name, library in pairs { open = io, lines = io, input = io, loadfile = _G, dofile = _G } do
    standard.precede(library, name, function(path, mode)
      local is_read = type(path) == "string" and not (name == "open" and tostring(mode):find "^[wa]")
      if is_read and not errors.is_library(debug.getinfo(4, "S").source) then context.note_input(path) end
    end)
  end
end

---@param path string
---@return file*? file Nil for what cannot be read twice, such as a pipe.
---@return integer? length
local function measure(path)
  local file = native.path_kind(path) == "file" and open(path, "rb") or nil
  return file, file and file:seek "end"
end

---@param paths table<string, any>
---@return table<string, integer|false>
files.digests = ranks.on_first(function(paths)
  local digests = {}
  for path in pairs(paths) do
    local file <close>, length = measure(path)
    digests[path] = file and length and file:seek "set" and native.hash(file:read(length) or "") or false
  end
  return digests
end)

---@param earlier table<string, integer|false>
---@return string? difference
function files.changed(earlier)
  for path, digest in pairs(files.digests(earlier)) do
    if digest ~= earlier[path] then return ("%s, which the steps read, has changed"):format(path) end
  end
end

---Leaves out the logs that the script has closed already.
---@param run neap.Context Newly built.
function files.settle(run)
  for path, log in pairs(run.logs) do
    if io.type(log) ~= "file" then run.logs[path] = nil end
  end
end

---@param logs table<string, file*>
---@return table<string, integer>
files.lengths = ranks.on_first(function(logs)
  local lengths = {}
  for path, log in pairs(logs) do
    if io.type(log) == "file" then log:flush() end
    local _ <close>, length = measure(path)
    lengths[path] = length
  end
  return lengths
end)

---@param logs table<string, file*>
---@param earlier table<string, integer>
files.cut_back = ranks.on_first(function(logs, earlier)
  for path, length in pairs(files.lengths(logs)) do
    if length > (earlier[path] or length) then native.write_at(path, earlier[path], "") end
  end
end)

return files
