-- Whether a function that watches a run, such as its stopping rule, might also change what the steps use.
local Library = require "neap.running.checkpoint.library"
local kinds = require "neap.running.checkpoint.kinds"
local native = require "neap.native"

-- A script's function that has one of these words may write through a call.
local WRITERS = "set set_time into defer discard spectral random randomseed load dofile require"
local TABLE_WRITERS = "insert remove move sort rawset"
local WRITING_CLASSES = { kernel = true, solver = true }

---@class neap.EffectSearch
---@field stepping neap.Reach
---@field seen table<any, boolean>
local Search = {}
Search.__index = Search

---@param prototype neap.Prototype
---@param words string
---@return boolean
local function has_any(prototype, words)
  for word in words:gmatch "%S+" do
    if prototype.words[word] then return true end
  end
  return false
end

---@param fn function
---@param index integer
---@param use neap.UpvalueUse
---@param may_fill boolean The function may pass it to one that writes tables.
---@return boolean
function Search:assigns_shared(fn, index, use, may_fill)
  local nodes = self.stepping.nodes
  local holder = nodes[select(2, debug.getupvalue(fn, index)) or false]
  local is_list = holder and holder.value ~= _G and not getmetatable(holder.value)
  if holder and use.is_filled or may_fill and is_list then return true end
  for key, is_assigned in next, use.keys do
    local is_shared = holder and (holder.is_open or holder.entries and holder.entries[key])
    if is_shared and (is_assigned or may_fill and holder.value == _G and not package.loaded[key]) then return true end
  end
  return use.is_assigned == true and nodes[debug.upvalueid(fn, index)] ~= nil
end

---@param fn function
---@param is_called_by_script boolean
---@return boolean
function Search:in_function(fn, is_called_by_script)
  if debug.getinfo(fn, "S").what == "C" then return false end
  local prototype, is_scripts = self.stepping:prototype(fn), not Library.owns(fn)
  local may_fill = has_any(prototype, TABLE_WRITERS)
  if is_scripts and (prototype.writes_tables or has_any(prototype, may_fill and WRITERS .. " vars" or WRITERS)) then
    return true
  end
  for index, use in ipairs(prototype.uses) do
    if is_scripts and self:assigns_shared(fn, index, use, may_fill) then return true end
    local _, value = debug.getupvalue(fn, index)
    local used = { value }
    if not use.is_whole and kinds.has_plain_keys(value) then
      for key in next, use.keys do
        used[key], used[1] = rawget(value, key), nil
      end
    end
    if self:in_value(used, is_scripts or is_called_by_script) then return true end
  end
  return false
end

---@param value any
---@param is_called_by_script boolean The library's own rules leave the steps alone, though they may run kernels.
---@return boolean
function Search:in_value(value, is_called_by_script)
  local kind = type(value)
  if kind ~= "table" and kind ~= "function" then return false end
  if self.seen[value] or self.stepping.library.names[value] then return false end
  self.seen[value] = true
  if kind == "function" then return self:in_function(native.unframed(value) or value, is_called_by_script) end
  local class = debug.getmetatable(value)
  if kinds.of(value, self.stepping.library) == "call" then return self:in_value(value.call, is_called_by_script) end
  if class and rawget(class, "__neap") then return is_called_by_script and WRITING_CLASSES[class.__name] == true end
  for _, item in next, value do
    if self:in_value(item, is_called_by_script) then return true end
  end
  return self:in_value(class, is_called_by_script)
end

---@param watcher any
---@param stepping neap.Reach
---@return boolean
return function(watcher, stepping)
  return setmetatable({ stepping = stepping, seen = {} }, Search):in_value(watcher, false)
end
