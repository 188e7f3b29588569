-- The Lua values that last between steps, as plain data and back: each state's `vars`, and the locals and globals
-- that a script's functions use. Tables are refilled in place, so whatever else holds them sees the values too.
local Survey = require "neap.running.survey"
local errors = require "neap.errors"

local lasting = {}

---A number, string or boolean as it is; a table by its number; anything else by a name.
---@alias neap.Saved number|string|boolean|{ table?: integer, object?: string }

---@class neap.SavedValues
---@field locals table<string, neap.Saved>
---@field vars neap.Saved[]
---@field tables { keys: neap.Saved[], values: neap.Saved[], class?: neap.Saved }[]

local PLAIN, LATE = Survey.plain, "a later object"
local HOLDS_VALUES = { field = true, state = true, parameter = true, ["function"] = true, thread = true }

---A kernel or a solver that was made while stepping can be made again. What holds values cannot.
---@param survey neap.Survey
---@param value any
---@param holder string
---@return string
local function name_of(survey, value, holder)
  if survey.names[value] then return survey.names[value] end
  local class = getmetatable(value)
  local kind = type(class) == "table" and rawget(class, "__name") or type(value)
  if not HOLDS_VALUES[kind] or kind == "function" and not Survey.script_of(value) then return LATE end
  local remedy = kind == "thread" and "keep its values in state.vars" or "make it before `neap.model`"
  return errors.fail("a checkpoint cannot bring back the %s that %s holds; %s", kind, holder, remedy)
end

---@param run neap.Context
---@param survey neap.Survey
---@return neap.SavedValues
function lasting.save(run, survey)
  local saved, numbers = { locals = {}, vars = {}, tables = {} }, {}
  local function save(value, holder)
    if PLAIN[type(value)] or value == nil then return value end
    local has_contents, only = survey:is_open(value)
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
---@param survey neap.Survey
---@param saved neap.SavedValues
function lasting.restore(run, survey, saved)
  local tables, is_taken = {}, {}
  local function find(name, present)
    if name == LATE and survey.names[present] then
      errors.refuse "a local was given a new object while stepping; for checkpoints, make it before `neap.model`"
    end
    return survey.objects[name] or present
  end
  local function restore(value, present)
    if type(value) ~= "table" then return value end
    if value.object then return find(value.object, present) end
    if not value.table or tables[value.table] then return tables[value.table or 0] end
    local entry, has_contents, only = saved.tables[value.table], survey:is_open(present)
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
