-- The files that a model reads while it steps. A resumed run may not read them again, so their digests are compared.
local context = require "neap.language.context"
local errors = require "neap.errors"
local native = require "neap.native"
local ranks = require "neap.running.ranks"

local inputs = {}

local open = io.open

---@param library table
---@param name string Of a function whose first argument may be a path.
local function watch(library, name)
  local plain = library[name]
  local function watched(...)
    local path, mode = ...
    local is_read = type(path) == "string" and not (name == "open" and tostring(mode):find "^[wa]")
    if is_read and not errors.is_library(debug.getinfo(3, "S").source) then context.note_input(path) end
    return plain(...)
  end
  rawset(library, name, native.framed(watched))
end

function inputs.install()
  for name, library in pairs { open = io, lines = io, input = io, loadfile = _G, dofile = _G } do
    watch(library, name)
  end
end

---@param paths table<string, any>
---@return table<string, integer|false> digests False for what is no file that can be read twice.
inputs.digests = ranks.on_first(function(paths)
  local digests = {}
  for path in pairs(paths) do
    local file <close> = native.path_kind(path) == "file" and open(path, "rb") or nil
    local size = file and file:seek "end"
    digests[path] = file and size and file:seek "set" and native.hash(file:read(size) or "") or false
  end
  return digests
end)

---@param earlier table<string, integer|false>
---@return string? difference
function inputs.changed(earlier)
  for path, digest in pairs(inputs.digests(earlier)) do
    if digest ~= earlier[path] then return ("%s, which the steps read, has changed"):format(path) end
  end
end

return inputs
