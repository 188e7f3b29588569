-- Reads a table of numbers as people save it. docs/validation.md lists the forms.
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"
local source = require "neap.running.source"
local table_header = require "neap.running.tables.header"
local table_layout = require "neap.running.tables.layout"
local table_text = require "neap.running.tables.text"

local tables = {}

---A table's file as it was read.
---@class neap.TableFile
---@field path string
---@field names string[]
---@field lists any[][] The columns, in order.
---@field columns table<string, any[]> The same by name, in any letter case.
---@field lines integer[] Of each row.
---@field under_header neap.TableRow[] Those between the names and the numbers, which may hold units.

local MOST_BYTES = 16 << 20

---Whether most rows hold a number in each column.
---@param rows neap.TableRow[]
---@return boolean[]
local function numeric_columns(rows)
  local votes, is_numeric = {}, {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(not row.is_comment and #row > 1 and table_text.count_numbers(row) > 0 and row or {}) do
      local vote = table_text.is_missing(cell) and 0 or table_text.is_number(cell) and 1 or -1
      votes[column] = (votes[column] or 0) + vote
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
    if is_numeric[column] and not table_text.is_number(cell) and not table_text.is_missing(cell) then return column end
  end
end

---The first and the last row of numbers, between any titles and notes.
---@param path string
---@param rows neap.TableRow[]
---@return integer first
---@return integer last
local function extent(path, rows)
  local is_numeric, first, last = numeric_columns(rows), 1, #rows
  local function has_numbers(row) return not row.is_comment and table_text.count_numbers(row) > 0 end
  while last > 0 and (not has_numbers(rows[last]) or #rows[last] == 1 and misfit(rows[last], is_numeric)) do
    last = last - 1
  end
  while first <= last and (not has_numbers(rows[first]) or #rows[first] < 2 or misfit(rows[first], is_numeric)) do
    first = first + 1
  end
  if first > last then errors.refuse("%s holds no rows of numbers in two columns or more", path) end
  while first > 2 and table_text.is_dated(rows[first - 1]) and not rows[first - 1].is_comment do
    first = first - 1
  end
  return first, last
end

---The columns' names, and the rows with each cell in its column.
---@param path string
---@param text string
---@return string[] names
---@return neap.TableRow[] data
---@return neap.TableRow[] under_header
local function names_and_data(path, text)
  local rows, separator = table_text.read_rows(path, text)
  local first, last = extent(path, rows)
  local data = {}
  for n = first, last do
    data[#data + 1] = not rows[n].is_comment and rows[n] or nil
  end
  local layout = table_layout.new(path, data, separator)
  local names, at = table_header.find(layout, table.move(rows, 1, first - 1, 1, {}))
  for n = at + 1, last do
    local row = rows[n]
    if row.is_comment then
      if n > first then table_header.check_unchanged(layout, names, row) end
    elseif n < first and #row > 1 and table_text.count_numbers(row) > 0 then
      -- A first row with a typing mistake must not pass for a title.
      if #row == #names or table_text.is_number(row[1]) then table.insert(data, 1, row) end
    end
  end
  layout:arrange(names, rows[at])
  return names, data, table.move(rows, at + 1, first - 1, 1, {})
end

---Finds the decimal mark from the numbers that can be read only one way.
---@param path string
---@param data neap.TableRow[]
---@return string
local function decimal_mark(path, data)
  local proof, either = {}, {}
  for _, row in ipairs(data) do
    for _, cell in ipairs(row) do
      local may_tell = cell:find(proof["."] and "," or "[.,]")
      local with_point = may_tell and table_text.to_number(cell, ".")
      local with_comma = may_tell and table_text.to_number(cell, ",")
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
      if name ~= "" and table_header.plain(name) == table_header.plain(native.to_utf8(wanted)) then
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
  local caller = errors.caller()
  local is_caller_shipped = not caller or native.files[caller.file] and not native.path_kind(caller.file)
  if shipped and (native.path_kind(path) ~= "file" or is_caller_shipped) then return shipped, name end
  local file <close>, problem = io.open(path, "rb")
  if not file or native.path_kind(path) ~= "file" then errors.refuse("cannot read the table %s", problem or path) end
  local text = file and file:read(MOST_BYTES + 1) or ""
  if #text > MOST_BYTES then errors.refuse("%s is larger than the 16 MiB that a table may be", path) end
  return text, path
end

---@param name string A path, or the name of a shipped table.
---@param mark? string The decimal mark.
---@return neap.TableFile
function tables.read_sheet(name, mark)
  local text, path = contents(name)
  local header, data, under_header = names_and_data(path, text)
  local is_numeric, lines = numeric_columns(data), {}
  for n, row in ipairs(data) do
    lines[n] = row.number
    local bad = misfit(row, is_numeric)
    if bad then
      local is_header = table_text.count_numbers(row) == 0 and not table_text.is_dated(row)
      local more = is_header and "; a file can hold only one table" or ""
      errors.refuse("%s:%d: %s in column %d is not a number%s", path, row.number, check.show(row[bad]), bad, more)
    end
  end
  local decimal, lists = mark and check.choice(mark, { ".", "," }, "decimal mark") or decimal_mark(path, data), {}
  for column in ipairs(header) do
    lists[column] = {}
    for n, row in ipairs(data) do
      local cell = row[column] or ""
      local value = is_numeric[column] == false and cell
        or table_text.is_missing(cell) and 0 / 0
        or table_text.to_number(cell, decimal)
      if not value then
        errors.refuse("%s:%d: '%s' is not a number with the decimal mark '%s'", path, row.number, cell, decimal)
      end
      lists[column][n] = value
    end
  end
  local columns = by_name(path, header, lists)
  return { path = path, names = header, lists = lists, columns = columns, lines = lines, under_header = under_header }
end

---The columns by name, in any letter case. A missing number is NaN.
---@param name string
---@param options? { decimal?: string }
---@return table<string, any[]>
function tables.read(name, options)
  options = options or {}
  check.keys(options, { "decimal" }, "neap.table")
  return tables.read_sheet(name, options.decimal).columns
end

return tables
