-- The Lua values that last between steps, as plain data and back: each state's `vars`, and the locals and globals
-- that a script's functions use. Tables are refilled in place, so whatever else holds them sees the values too.
local errors = require "neap.errors"
local functions = require "neap.language.functions"

local lasting = {}

---A number, string or boolean as it is; a table by its number; anything else by a name.
---@alias neap.Saved number|string|boolean|{ table?: integer, object?: string }

---@class neap.SavedValues
---@field locals table<string, neap.Saved>
---@field vars neap.Saved[]
---@field tables { keys: neap.Saved[], values: neap.Saved[], class?: neap.Saved }[]

---@class neap.Survey
---@field locals table<string, { fn: function, index: integer }>
---@field names table<any, string>
---@field objects table<string, any> The other way round.

local PLAIN = { number = true, string = true, boolean = true }
local HOLDS_VALUES = { field = true, state = true, parameter = true }

---@param fn function
---@return string? file Nil unless a script made it.
---@return table about
local function maker(fn)
  local about = debug.getinfo(fn, "Su")
  return about.what ~= "C" and not errors.is_library(about.source) and about.source:match "[^/@]*$" or nil, about
end

---@param survey neap.Survey
---@param value any
---@param name string
local function give_name(survey, value, name)
  survey.names[value], survey.objects[name] = name, survey.objects[name] or value
end

---Finds the script's functions, wherever the library keeps them.
---@param survey neap.Survey
---@param value any
---@param seen table
local function explore(survey, value, seen)
  if type(value) ~= "table" and type(value) ~= "function" or seen[value] then return end
  seen[value] = true
  if type(value) == "table" then
    local keys = {}
    for key, item in next, value do
      keys[#keys + 1] = PLAIN[type(key)] and not PLAIN[type(item)] and key or nil
    end
    table.sort(keys, function(a, b) return tostring(a) < tostring(b) end)
    for _, key in ipairs(keys) do
      explore(survey, rawget(value, key), seen)
    end
    return explore(survey, getmetatable(value), seen)
  end
  local file, about = maker(value)
  if file then give_name(survey, value, ("the function at %s:%d"):format(file, about.linedefined)) end
  for index = 1, about.nups do
    local name, item = debug.getupvalue(value, index)
    local id = debug.upvalueid(value, index)
    if file and not seen[id] then
      local stem = ("'%s' in %s"):format(name, file)
      seen[id], seen[stem] = true, (seen[stem] or 0) + 1
      survey.locals[seen[stem] > 1 and ("%s (%d)"):format(stem, seen[stem]) or stem] = { fn = value, index = index }
    end
    explore(survey, item, seen)
  end
end

---@param run neap.Context
---@param model neap.Model
---@return neap.Survey
local function take_survey(run, model)
  local survey, seen = { locals = {}, names = {}, objects = {} }, { [run] = true }
  for name, module in next, package.loaded do
    if type(module) == "table" and name ~= "_G" then survey.names[module], seen[module] = "a module", true end
  end
  give_name(survey, getmetatable(functions.vec(0, 0)), "the class of vectors")
  for kind, list in next, run.made do
    for n, object in ipairs(list) do
      give_name(survey, object, kind .. " " .. n)
    end
  end
  explore(survey, model, seen)
  return survey
end

---Whether a value is saved by its contents; and for an object of the library's, which of its keys are.
---@param survey neap.Survey
---@param value any
---@return boolean
---@return table<string, boolean>?
local function is_open(survey, value)
  if type(value) ~= "table" or survey.names[value] then return false end
  local class = getmetatable(value)
  if type(class) ~= "table" or class == survey.objects["the class of vectors"] then return true end
  return not rawget(class, "__neap") or rawget(class, "__lasting") ~= nil, rawget(class, "__lasting")
end

---@param survey neap.Survey
---@param value any
---@param holder string
---@return string
local function name_of(survey, value, holder)
  local class = getmetatable(value)
  local kind = type(class) == "table" and rawget(class, "__name")
  if survey.names[value] then return survey.names[value] end
  if type(value) == "thread" then errors.fail("a checkpoint cannot hold the coroutine that %s has", holder) end
  if HOLDS_VALUES[kind] then
    errors.fail("a checkpoint cannot hold %s, whose %s was made after the model; make it before `neap.model`", holder, kind)
  end
  return "an object"
end

---@param run neap.Context
---@param model neap.Model
---@return neap.SavedValues
function lasting.save(run, model)
  local survey, saved, numbers = take_survey(run, model), { locals = {}, vars = {}, tables = {} }, {}
  local function save(value, holder)
    if PLAIN[type(value)] or value == nil then return value end
    local has_contents, only = is_open(survey, value)
    if not has_contents then return { object = name_of(survey, value, holder) } end
    if numbers[value] then return { table = numbers[value] } end
    local entry = { keys = {}, values = {} }
    table.insert(saved.tables, entry)
    numbers[value] = #saved.tables
    for key, item in next, value do
      if not only or only[key] then
        table.insert(entry.keys, save(key, holder))
        table.insert(entry.values, save(item, holder))
      end
    end
    entry.class = only and { object = "its own" } or save(getmetatable(value), holder)
    return { table = numbers[value] }
  end
  for n, state in ipairs(run.made.state) do
    saved.vars[n] = save(state.vars, "state.vars")
  end
  for name, slot in pairs(survey.locals) do
    local value = save(select(2, debug.getupvalue(slot.fn, slot.index)), name)
    saved.locals[name] = value == nil and {} or value
  end
  return saved
end

---@param run neap.Context
---@param model neap.Model
---@param saved neap.SavedValues
function lasting.restore(run, model, saved)
  local survey, tables, is_taken = take_survey(run, model), {}, {}
  local function find(name, present)
    if survey.names[present] == name then return present end
    if survey.objects[name] or present ~= nil or not name:find "^the function" then return survey.objects[name] or present end
    errors.refuse("a checkpoint cannot bring back %s, which was made after the model; keep its values in state.vars", name)
  end
  local function restore(value, present)
    if type(value) ~= "table" then return value end
    if value.object then return find(value.object, present) end
    if not value.table or tables[value.table] then return tables[value.table or 0] end
    local entry, has_contents, only = saved.tables[value.table], is_open(survey, present)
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
  for n, state in ipairs(run.made.state) do
    restore(saved.vars[n], state.vars)
  end
  for name, slot in pairs(survey.locals) do
    local _, present = debug.getupvalue(slot.fn, slot.index)
    if saved.locals[name] ~= nil then debug.setupvalue(slot.fn, slot.index, restore(saved.locals[name], present)) end
  end
end

return lasting
