-- Reads a table of numbers as people save it. docs/validation.md lists the forms.
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"
local source = require "neap.running.source"
local table_text = require "neap.running.table_text"

local tables = {}

local MOST_BYTES = 16 << 20
local MISSING = {
  [""] = true,
  ["-"] = true,
  ["\u{2014}"] = true,
  na = true,
  nan = true,
  ["n/a"] = true,
  ["#n/a"] = true,
  null = true,
}

---Whether most rows hold a number in each column.
---@param rows neap.TableRow[]
---@return boolean[]
local function numeric_columns(rows)
  local votes, is_numeric = {}, {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(not row.is_comment and #row > 1 and table_text.count_numbers(row) > 0 and row or {}) do
      votes[column] = (votes[column] or 0) + (MISSING[cell:lower()] and 0 or table_text.is_number(cell) and 1 or -1)
    end
  end
  for column, vote in ipairs(votes) do
    is_numeric[column] = vote >= 0
  end
  return is_numeric
end

---@param row neap.TableRow
---@param is_numeric boolean[]
---@return integer? column The first that should hold a number, and holds text.
local function misfit(row, is_numeric)
  for column, cell in ipairs(row) do
    if is_numeric[column] and not table_text.is_number(cell) and not MISSING[cell:lower()] then return column end
  end
end

---A header cell without its unit or its letter case.
---@param name string
---@return string
local function plain(name) return table_text.trimmed(name:lower():gsub("[%[(].*", "")) end

---How much a line above the numbers looks like their header, and not like a title, a comment or a row of units.
---@param row neap.TableRow
---@param width integer
---@return integer
local function likeness(row, width)
  local has_axis = false
  for _, cell in ipairs(row) do
    has_axis = has_axis or check.find({ "x", "y", "z", "t", "time" }, plain(cell)) ~= nil
  end
  local is_units = row[#row]:find "^[%[(].*[%])]$"
  return (#row == width and 8 or 0) + (has_axis and 4 or 0) + (is_units and 0 or 2) + (row.is_comment and 0 or 1)
end

---@param path string
---@param rows neap.TableRow[]
---@param is_numeric boolean[]
---@return neap.TableRow header
---@return neap.TableRow[] data
local function header_and_data(path, rows, is_numeric)
  local data, header, last = {}, nil, #rows ---@type table, any, integer
  while
    last > 0
    and (
      rows[last].is_comment
      or table_text.count_numbers(rows[last]) == 0
      or #rows[last] == 1 and misfit(rows[last], is_numeric)
    )
  do
    last = last - 1 -- Notes below the table.
  end
  for n = 1, last do
    local row = rows[n]
    local bad = misfit(row, is_numeric)
    local is_typo = header
      and #row == #header
      and not row.is_comment
      and table_text.count_numbers(row) > 0
      and (table_text.is_number(row[1]) or likeness(row, #is_numeric) <= likeness(header, #is_numeric))
    if not data[1] and not is_typo and (row.is_comment or bad or #row < 2 or table_text.count_numbers(row) == 0) then
      if #row > 1 and (not header or likeness(row, #is_numeric) >= likeness(header, #is_numeric)) then header = row end
    elseif bad and not row.is_comment then
      errors.refuse("%s:%d: %s in column %d is not a number", path, row.number, check.show(row[bad]), bad)
    elseif not row.is_comment then
      table.insert(data, row)
    end
  end
  if not data[1] then errors.refuse("%s holds no rows of numbers in two columns or more", path) end
  if not header then
    errors.refuse("%s:%d: the numbers need a header above them that names each column", path, data[1].number)
  end
  return header, data
end

---Finds the decimal mark from the numbers that can be read only one way.
---@param path string
---@param data neap.TableRow[]
---@return string
local function decimal_mark(path, data)
  local proof, either = {}, {}
  for _, row in ipairs(data) do
    for _, cell in ipairs(row) do
      local with_point, with_comma = table_text.to_number(cell, "."), table_text.to_number(cell, ",")
      if with_point ~= with_comma then
        local found = with_point and with_comma and either or proof
        local mark = found == either and cell:match "[.,]" or with_point and "." or ","
        found[mark] = found[mark] or ("'%s' on line %d"):format(cell, row.number)
      end
    end
  end
  if proof["."] and proof[","] then
    errors.refuse("%s has two decimal marks: %s, and %s; use one", path, proof["."], proof[","])
  end
  if either[","] and not next(proof) then
    errors.refuse(
      '%s is ambiguous: in %s the comma could mark decimals or thousands; give decimal = "," or "."',
      path,
      either[","]
    )
  end
  return proof[","] and "," or "."
end

---@param path string
---@param names string[]
---@param lists any[][]
---@return table<string, any[]>
local function by_name(path, names, lists)
  local columns = {}
  for n, name in ipairs(names) do
    if columns[name] then errors.refuse("%s has two columns called %s", path, check.show(name)) end
    columns[name] = name ~= "" and lists[n] or nil
  end
  local function find(_, wanted)
    local found
    for _, name in ipairs(type(wanted) == "string" and names or {}) do
      if name ~= "" and plain(name) == plain(wanted) then
        if found then
          errors.refuse("%s is ambiguous: '%s' could be its '%s' or its '%s'", path, wanted, found, name)
        end
        found = name
      end
    end
    return found and rawget(columns, found)
  end
  return setmetatable(columns, { __index = find })
end

---@param name string
---@return string text
---@return string path
local function contents(name)
  check.that(type(name) == "string", "a table's path", "a string", name)
  local path, shipped = source.beside_caller(name), native.files["validation/reference/" .. name]
  if shipped and (native.path_kind(path) ~= "file" or source.is_caller_shipped()) then return shipped, name end
  local file <close>, problem = io.open(path, "rb")
  if not file or native.path_kind(path) ~= "file" then errors.refuse("cannot read the table %s", problem or path) end
  local text = file and file:read(MOST_BYTES + 1) or ""
  if #text > MOST_BYTES then errors.refuse("%s is larger than the 16 MiB that a table may be", path) end
  return text, path
end

---The columns by name, in any letter case. A missing number is NaN.
---@param name string A path, or the name of a shipped table.
---@param options? { decimal?: string }
---@return table<string, any[]>
function tables.read(name, options)
  options = options or {}
  check.keys(options, { "decimal" }, "neap.table")
  local text, path = contents(name)
  local rows = table_text.read_rows(path, text)
  local is_numeric = numeric_columns(rows)
  local header, data = header_and_data(path, rows, is_numeric)
  for _, row in ipairs(data) do
    if #row > #header then
      errors.refuse(
        "%s:%d: the row has %d cells, but the header on line %d has %d; decimal commas need another separator",
        path,
        row.number,
        #row,
        header.number,
        #header
      )
    end
  end
  local decimal, lists =
    options.decimal and check.choice(options.decimal, { ".", "," }, "decimal mark") or decimal_mark(path, data), {}
  for column in ipairs(header) do
    lists[column] = {}
    for n, row in ipairs(data) do
      local cell = row[column] or ""
      local value = is_numeric[column] == false and cell
        or MISSING[cell:lower()] and 0 / 0
        or table_text.to_number(cell, decimal)
      if not value then
        errors.refuse("%s:%d: '%s' is not a number with the decimal mark '%s'", path, row.number, cell, decimal)
      end
      lists[column][n] = value
    end
  end
  return by_name(path, header, lists)
end

return tables
