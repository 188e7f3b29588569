-- Names for what Lua and Neap's modules hold. That never changes, so a checkpoint refers to it and does not store it.
local errors = require "neap.errors"
local native = require "neap.native"

---@class neap.Library
---@field names table<any, string>
---@field objects table<string, any>
---@field scanned table<string, boolean>
local Library = {}
Library.__index = Library

local STANDARD = { "_G", "coroutine", "debug", "io", "math", "os", "string", "table", "utf8" }
-- These give no names, as one front end may resume the run of another.
local FRONT_ENDS = { commands = true, hosted = true, studies = true }

---@param value any
---@return boolean
local function is_object(value)
  local kind = type(value)
  return kind == "table" or kind == "function" or kind == "userdata"
end

---@param fn function
---@return boolean
function Library.owns(fn)
  local about = debug.getinfo(fn, "S")
  return about.what == "C" or errors.is_library(about.source)
end

---@param value any
---@param name string
---@return boolean is_new
function Library:add(value, name)
  -- A run's own objects may pass through a module, as the current run does.
  local is_of_a_run = type(value) == "table" and (rawget(value, "runtime") or rawget(value, "id"))
  if not is_object(value) or is_of_a_run or type(value) == "function" and not Library.owns(value) then return false end
  local is_new = not self.names[value] and value ~= _G and value ~= package.loaded.neap
  self.objects[name] = self.objects[name] or value
  if is_new then self.names[value] = name end
  return is_new
end

---Names a value and what it holds, down to the locals of the module's own functions.
---@param value any
---@param name string
---@param module string
function Library:add_deep(value, name, module)
  local pending = { { value, name } }
  local function visit(item, item_name)
    if self:add(item, item_name) then pending[#pending + 1] = { item, item_name } end
  end
  for _, entry in ipairs(pending) do
    local item, item_name = entry[1], entry[2]
    if type(item) == "function" then
      for index = 1, debug.getinfo(item, "u").nups do
        local upvalue, held = debug.getupvalue(item, index)
        local stem = module .. " local " .. upvalue
        visit(held, self.objects[stem] and not rawequal(self.objects[stem], held) and item_name .. " " .. index or stem)
      end
    elseif type(item) == "table" then
      local class, keys = getmetatable(item), {}
      for key, held in next, type(class) == "table" and rawget(class, "__mode") and {} or item do
        if not is_object(key) and is_object(held) then keys[key] = held end
      end
      for key, held in pairs(keys) do
        visit(held, item_name .. " " .. tostring(key))
      end
      visit(class, item_name .. " class")
    end
  end
end

---Takes in the modules that have been loaded since the last call.
function Library:scan()
  local new = {}
  for module, value in pairs(package.loaded) do
    local layer = module:match "^neap%.(%a+)"
    if layer and not FRONT_ENDS[layer] and not self.scanned[module] then
      self.scanned[module], new[module] = true, value
      self:add(value, module)
    end
  end
  for module, value in pairs(new) do
    self:add_deep(value, module, module)
  end
end

---@return neap.Library
function Library.new()
  local self = setmetatable({ names = {}, objects = {}, scanned = {} }, Library)
  self:add(package, "package")
  self:add(ipairs {}, "the iterator of ipairs")
  -- These tables are not named themselves, as a script may add to them.
  for _, module in ipairs { "neap", table.unpack(STANDARD) } do
    for key, value in pairs(package.loaded[module]) do
      local is_stream = module == "io" and io.type(value)
      if type(value) == "function" or is_stream then self:add(value, module .. " " .. tostring(key)) end
    end
  end
  self:scan()
  return self
end

---@param name string
---@return any
function Library:find(name)
  local module = name:match "^neap%.%S+"
  if not self.objects[name] and module and pcall(require, module) then self:scan() end
  return self.objects[name]
end

---A digest of the built-in files whose paths start so.
---@param prefix string
---@return integer
function Library.digest(prefix)
  local digests = {}
  for path, text in pairs(native.files) do
    if path:sub(1, #prefix) == prefix then digests[#digests + 1] = native.hash(text) end
  end
  return native.hash(table.concat(digests, " "))
end

return Library
