-- Finds the locals that a script's functions use, and names the objects that those hold once the model is built.
-- A checkpoint refers to both by these names.
local errors = require "neap.errors"
local functions = require "neap.language.functions"

---@class neap.Survey
---@field locals table<string, { fn: function, index: integer }>
---@field names table<any, string>
---@field objects table<string, any> The other way round.
---@field count integer
local Survey = { plain = { number = true, string = true, boolean = true } }
Survey.__index = Survey

local VECTOR = getmetatable(functions.vec(0, 0))

---What a table holds besides plain values, in the same order in every process.
---@param value table
---@return any[]
local function members(value)
  local numbers, strings, found = {}, {}, {}
  for key, item in next, value do
    local keys = type(key) == "number" and numbers or type(key) == "string" and strings
    if keys and not Survey.plain[type(item)] then keys[#keys + 1] = key end
  end
  for _, keys in ipairs { numbers, strings } do
    if keys[2] then table.sort(keys) end
    for _, key in ipairs(keys) do
      found[#found + 1] = rawget(value, key)
    end
  end
  found[#found + 1] = getmetatable(value)
  return found
end

---@param fn function
---@return string? file Nil unless a script made it.
function Survey.script_of(fn)
  local about = debug.getinfo(fn, "S")
  return about.what ~= "C" and not errors.is_library(about.source) and about.source:match "[^/@]*$" or nil
end

---Looks through the library's objects too, as they hold the script's functions.
---@param value any
---@param seen table
function Survey:find_locals(value, seen)
  if type(value) ~= "table" and type(value) ~= "function" or seen[value] then return end
  seen[value] = true
  if type(value) == "table" then
    for _, member in ipairs(members(value)) do
      self:find_locals(member, seen)
    end
    return
  end
  local file = Survey.script_of(value)
  for index = 1, debug.getinfo(value, "u").nups do
    local name, item = debug.getupvalue(value, index)
    local id, stem = debug.upvalueid(value, index), file and ("'%s' in %s"):format(name, file)
    if stem and not seen[id] then
      seen[id], seen[stem] = true, (seen[stem] or 0) + 1
      self.locals[seen[stem] > 1 and ("%s (%d)"):format(stem, seen[stem]) or stem] = { fn = value, index = index }
    end
    self:find_locals(item, seen)
  end
end

---Whether a value is saved by its contents; and for an object of the library's, which of its keys are.
---@param value any
---@return boolean
---@return table<string, boolean>?
function Survey:is_open(value)
  if type(value) ~= "table" or self.names[value] then return false end
  local class = getmetatable(value)
  if type(class) ~= "table" or class == VECTOR then return true end
  return not rawget(class, "__neap") or rawget(class, "__lasting") ~= nil, rawget(class, "__lasting")
end

---@param value any
---@param name string
function Survey:give_name(value, name)
  self.names[value], self.objects[name] = name, value
end

---@param value any
---@param seen table
function Survey:name_objects(value, seen)
  if value == nil or Survey.plain[type(value)] or self.names[value] or seen[value] or type(value) == "thread" then
    return
  end
  seen[value] = true
  local has_contents, only = self:is_open(value)
  if not has_contents then
    self.count = self.count + 1
    return self:give_name(value, "object " .. self.count)
  end
  for _, member in ipairs(only and {} or members(value)) do
    self:name_objects(member, seen)
  end
end

---@param run neap.Context
---@param model neap.Model Newly built.
---@return neap.Survey
function Survey.new(run, model)
  local self, seen, named =
    setmetatable({ locals = {}, names = {}, objects = {}, count = 0 }, Survey), { [run] = true }, {}
  for name, module in pairs(package.loaded) do
    if type(module) == "table" and name ~= "_G" then
      seen[module], self.names[module] = true, "a module"
    end
  end
  for name, value in pairs(_G) do
    if type(value) == "function" and not Survey.script_of(value) then self:give_name(value, "Lua's " .. name) end
  end
  self:give_name(VECTOR, "the class of vectors")
  for kind, list in pairs(run.made) do
    for n, object in ipairs(list) do
      self:give_name(object, kind .. " " .. n)
    end
  end
  self:find_locals(model, seen)
  for _, state in ipairs(run.made.state) do
    self:name_objects(state.vars, named)
  end
  for _, slot in pairs(self.locals) do
    self:name_objects(select(2, debug.getupvalue(slot.fn, slot.index)), named)
  end
  return self
end

return Survey
