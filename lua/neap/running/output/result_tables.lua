-- What a model's `series` and `results` give: checked, and laid out in columns where a result is a table.
local check = require "neap.check"
local csv = require "neap.running.output.csv"
local errors = require "neap.errors"
local field = require "neap.language.field"
local grids = require "neap.language.grid"
local symbol = require "neap.language.symbol"

local result_tables = {}

local DEEPEST = 16
local IS_PLAIN = { number = true, string = true, boolean = true }

---@param vector neap.Value
---@param n integer
---@return string|integer
local function component_label(vector, n) return #vector <= 3 and grids.axis_names[n] or n end

---Whether the keys are 1 to n and no others.
---@param value table
---@return boolean
local function is_sequence(value)
  local count = 0
  for _ in next, value do
    count = count + 1
    if rawget(value, count) == nil then return false end
  end
  return true
end

---The first list on the way to a value gives its row. All else on the way makes the name of its column.
---@param model neap.Model
---@param name string
---@param result any
---@return string[] names
---@return table<string, any[]> columns
function result_tables.lay_out(model, name, result)
  local names, columns = {}, {}
  local function refuse(format, ...)
    errors.refuse_at(errors.at_key(model.place, "results"), "the result '%s' %s", name, format:format(...))
  end

  local function column_called(title)
    if not columns[title] then
      table.insert(names, title)
      columns[title] = {}
    end
    return columns[title]
  end

  local function put(value, title, row)
    local column = column_called(title)
    for gap = #column + 1, row - 1 do
      column[gap] = ""
    end
    if column[row] ~= nil and column[row] ~= "" then refuse("has two values that would both be called '%s'", title) end
    column[row] = value
  end

  local function visit(value, title, row, depth)
    if IS_PLAIN[type(value)] then return put(value, title or name, row or 1) end
    local class = getmetatable(value)
    if type(value) ~= "table" or type(class) == "table" and class.__neap then
      local remedy = field.is(value) and "field:values(), or a reduction of it" or "numbers, text, or tables of them"
      refuse("%s %s, which cannot be saved; give %s", depth == 0 and "is" or "holds", check.show(value), remedy)
    end
    if depth == DEEPEST then refuse("holds itself, or tables over %d deep", DEEPEST) end
    local is_vector, is_list = symbol.is_symbolic(value), is_sequence(value)
    if is_list and not is_vector and not row then
      if #value == 0 then column_called(title or name) end
      for n, item in ipairs(value) do
        visit(item, title, n, depth + 1)
      end
      return
    end
    local prefix = title or is_list and name
    for key, item in pairs(value) do
      if not IS_PLAIN[type(key)] then refuse("has %s as a key", check.show(key)) end
      local label = tostring(is_vector and component_label(value, key) or key)
      visit(item, prefix and prefix .. "_" .. label or label, row, depth + 1)
    end
  end

  if type(result) == "table" then
    if name == "series" or name == "reference" and model.reference then
      errors.refuse_at(model.place, "a result that is a table cannot be called '%s'", name)
    end
    check.name(name, "result that is a table")
  end
  visit(result, nil, nil, 0)
  for axis = 3, 1, -1 do
    local n = check.find(names, grids.axis_names[axis])
    if n then table.insert(names, 1, table.remove(names, n)) end
  end
  return names, columns
end

---Splits vectors into their components, and refuses what is not finite or cannot be saved.
---@param model neap.Model
---@param values any
---@param key "series"|"results"
---@return table<string, any>
function result_tables.flatten(model, values, key)
  local flat, run = {}, model.state.grid.run
  local function place() return errors.at_key(model.place, key) end
  if type(values) ~= "table" or rawget(values, 1) ~= nil or (getmetatable(values) or {}).__neap then
    local is_list = type(values) == "table" and rawget(values, 1) ~= nil
    local given = is_list and "a list" or check.show(values)
    errors.refuse_at(place(), "%s must give a table of named values, not %s", key, given)
  end

  local function add(name, value)
    local is_vector = symbol.is_symbolic(value)
    if is_vector or key == "series" and type(value) == "table" and rawget(value, 1) and is_sequence(value) then
      for n, part in ipairs(value) do
        add(name .. "_" .. (is_vector and component_label(value, n) or n), part)
      end
      return
    elseif flat[name] ~= nil then
      errors.refuse_at(place(), "two values in the %s would both be called '%s'", key, name)
    elseif key == "series" and type(value) ~= "number" then
      errors.refuse_at(place(), "'%s' in the series must be a number, not %s", name, check.show(value))
    elseif type(value) == "number" and not check.is_finite(value) then
      local where = errors.place_text(place())
      errors.fail("%s: step %d: '%s' in the %s is %s", where, run.step, name, key, check.show(value))
    elseif run.settings.out and not IS_PLAIN[type(value)] then
      result_tables.lay_out(model, name, value) -- Without a folder the results go to a script, which takes anything.
    end
    flat[name] = value
  end
  for name, value in pairs(values) do
    if not IS_PLAIN[type(name)] then errors.refuse_at(place(), "%s cannot name a value", check.show(name)) end
    add(tostring(name), value)
  end
  return flat
end

---Writes each result that is a table to a CSV of its own.
---@param model neap.Model
---@param results table<string, any>
---@param folder neap.Folder
---@return table<string, any> for_manifest With the name of its file in the place of each table.
function result_tables.write(model, results, folder)
  local saved = {}
  for name, value in pairs(results) do
    saved[name] = value
    if type(value) == "table" then
      saved[name] = name .. ".csv"
      folder:write(saved[name], csv.format(result_tables.lay_out(model, name, value)))
    end
  end
  return saved
end

return result_tables
