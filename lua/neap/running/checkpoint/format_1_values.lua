-- The Lua values of a checkpoint of format 1, which numbers objects in the order of their making or finding.
local Library = require "neap.running.checkpoint.library"
local functions = require "neap.language.functions"
local native = require "neap.native"

local PLAIN = { number = true, string = true, boolean = true }
local VECTOR = getmetatable(functions.vec(0, 0))
local SOLVER_KEYS = { iterations = true, residual = true, history = true }

---What a table holds besides plain values, in the format's order.
---@param value table
---@return any[]
local function members(value)
  local by_key, found = {}, {}
  for key, item in next, value do
    if PLAIN[type(key)] and not PLAIN[type(item)] then by_key[key] = item end
  end
  for _, item in pairs(by_key) do
    found[#found + 1] = item
  end
  found[#found + 1] = getmetatable(value)
  return found
end

---The model as format 1 names it.
---@class neap.Survey
---@field locals table<string, { fn: function, index: integer }>
---@field names table<any, string>
---@field objects table<string, any> The other way round.
---@field held table<any, boolean> The objects that the script holds.
---@field count integer
local Survey = {}
Survey.__index = Survey

---@param value any
---@param seen table
function Survey:find_locals(value, seen)
  if type(value) ~= "table" and type(value) ~= "function" or seen[value] then return end
  seen[value] = true
  for _, member in ipairs(type(value) == "table" and members(value) or {}) do
    self:find_locals(member, seen)
  end
  if type(value) == "table" then return end
  local file = not Library.owns(value) and debug.getinfo(value, "S").source:match "[^/@]*$"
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

---Whether a value was saved by its contents; and for a solver, which of its keys were.
---@param value any
---@return boolean
---@return table<string, boolean>?
function Survey:is_open(value)
  if type(value) ~= "table" or self.names[value] then return false end
  local class = getmetatable(value)
  if type(class) ~= "table" or class == VECTOR or not rawget(class, "__neap") then return true end
  return class.__name == "solver", class.__name == "solver" and SOLVER_KEYS or nil
end

---@param value any
---@param name string
function Survey:give_name(value, name)
  self.names[value], self.objects[name] = name, value
end

---@param value any
---@param seen table
function Survey:name_objects(value, seen)
  if value == nil or PLAIN[type(value)] or seen[value] or type(value) == "thread" then return end
  seen[value] = true
  if self.names[value] then return end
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
---@param model neap.Model
---@return neap.Survey
function Survey.new(run, model)
  local self = setmetatable({ locals = {}, names = {}, objects = {}, held = {}, count = 0 }, Survey)
  local seen = { [run] = true }
  for name, module in pairs(package.loaded) do
    if type(module) == "table" and name ~= "_G" then
      seen[module], self.names[module] = true, "a module"
    end
  end
  for name, value in pairs(_G) do
    if type(value) == "function" and Library.owns(value) then self:give_name(value, "Lua's " .. name) end
  end
  self:give_name(VECTOR, "the class of vectors")
  for kind, list in pairs(run.made) do
    for n, object in ipairs(list) do
      self:give_name(object, kind .. " " .. n)
    end
  end
  self:find_locals(model, seen)
  for _, state in ipairs(run.made.state) do
    self:name_objects(state.vars, self.held)
  end
  for _, slot in pairs(self.locals) do
    self:name_objects(select(2, debug.getupvalue(slot.fn, slot.index)), self.held)
  end
  return self
end

---@param saved table
---@param states table<integer, neap.State> Those whose `vars` come back, by their old numbers.
function Survey:restore(saved, states)
  local tables, is_taken = {}, {}
  local function restore(value, present)
    if type(value) ~= "table" then return value end
    if value.object then return self.objects[value.object] or present end
    if not value.table or tables[value.table] then return tables[value.table or 0] end
    local entry, has_contents, only = saved.tables[value.table], self:is_open(present)
    if not only and entry.class and entry.class.object == "its own" then return present end -- It will be made again.
    local target, kept = has_contents and not is_taken[present] and present or {}, {}
    tables[value.table], is_taken[target] = target, true
    for n, saved_key in ipairs(entry.keys) do
      local key = restore(saved_key)
      if key ~= nil then kept[key] = rawset(target, key, restore(entry.values[n], rawget(target, key))) end
    end
    for key in next, target do
      if PLAIN[type(key)] and not kept[key] and (not only or only[key]) then rawset(target, key, nil) end
    end
    return setmetatable(target, restore(entry.class, getmetatable(target)))
  end
  for n, state in pairs(states) do
    restore(saved.vars[n], state.vars)
  end
  for name, slot in pairs(self.locals) do
    local _, present = debug.getupvalue(slot.fn, slot.index)
    -- A shipped model may have been rewritten, and none kept anything in a local but a solver's figures.
    local is_shipped = native.files[debug.getinfo(slot.fn, "S").source:sub(2)] ~= nil
    local is_wanted = saved.locals[name] ~= nil and (not is_shipped or select(2, self:is_open(present)))
    if is_wanted then debug.setupvalue(slot.fn, slot.index, restore(saved.locals[name], present)) end
  end
end

return Survey
