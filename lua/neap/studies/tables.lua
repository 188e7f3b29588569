-- Reads a table of numbers as people save it. docs/validation.md lists the forms.
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"
local source = require "neap.run.source"

local tables = {}

---A line's cells. `number` counts lines from 1.
---@alias neap.TableRow { number: integer, is_comment: boolean, [integer]: string }

local MOST_BYTES, LONGEST_LINE, SAMPLED_LINES = 16 << 20, 1 << 16, 200
local SEPARATORS = { "\t", ";", ",", " " }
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

---@param text string
---@return string
local function trimmed(text) return text:match "^%s*()" > #text and "" or text:match ".*%S":match "%S.*" end

---@param line string
---@param separator string
---@return string[]
local function split(line, separator)
  if separator == " " then line = trimmed(line) end
  local cells, at, gap = {}, 1, separator == " " and "%s+" or separator
  while at <= #line + 1 do
    local _, opening = line:find('^ *"', at)
    local closing = opening
    while closing do
      closing = line:find('"', closing + 1, true)
      if not closing or line:byte(closing + 1) ~= 34 then break end
      closing = closing + 1
    end
    local stop, next_cell = line:find(gap, closing or at)
    local cell = closing and line:sub(opening + 1, closing - 1):gsub('""', '"') or line:sub(at, (stop or 0) - 1)
    local is_unit = separator == " " and cells[1] and cell:find "^[%[(].*[%])]$" and not cells[#cells]:find "^[%[(]"
    if not is_unit then cells[#cells + 1] = trimmed(cell) end
    at = (next_cell or #line + 1) + 1
  end
  while cells[#cells] == "" do
    cells[#cells] = nil
  end
  return cells
end

---@param cell string
---@param decimal string "." or ",".
---@return number?
local function to_number(cell, decimal)
  local grouping = decimal == "." and "," or "%."
  local sign, whole, rest = cell:gsub("\u{2212}", "-"):match("^([+-]?)([%d " .. grouping .. "]*)(.*)$")
  local ungrouped = whole:gsub("[ " .. grouping .. "]%d%d%d%f[%D]", "")
  if whole:find "%D" and not ungrouped:find "^[1-9]%d?%d?$" or rest:find("[^%d" .. decimal .. "eEdD+-]") then
    return nil
  end
  if rest:find "^[dD]" then return nil end -- Fortran's exponent follows a fraction, and 2D-1 is a name.
  local number = tonumber(sign .. whole:gsub("%D", "") .. rest:gsub("[,dD]", { [","] = ".", d = "e", D = "e" }))
  return check.is_finite(number) and number or nil
end

---@param cell string
---@return boolean
local function is_number(cell) return (to_number(cell, ".") or to_number(cell, ",")) ~= nil end

---@param row string[]
---@return integer
local function count_numbers(row)
  local count = 0
  for _, cell in ipairs(row) do
    count = count + (is_number(cell) and 1 or 0)
  end
  return count
end

---The separator that makes the most lines wholly of numbers or, where there is text, the most numbers.
---@param lines { text: string, is_comment: boolean }[]
---@return string
local function choose_separator(lines)
  local best, best_score = ",", 0
  for _, separator in ipairs(SEPARATORS) do
    local whole_lines, partly = 0, 0
    for n = math.max(1, #lines - SAMPLED_LINES), #lines do
      local row = lines[n].is_comment and {} or split(lines[n].text, separator)
      local numbers = #row > 1 and count_numbers(row) or 0
      whole_lines, partly = whole_lines + (numbers > 1 and numbers == #row and 1 or 0), partly + numbers / math.max(1, #row)
    end
    local score = whole_lines > 0 and whole_lines or 1e-3 * partly
    if score > best_score then
      best, best_score = separator, score
    end
  end
  return best
end

---@param path string
---@param text string
---@return neap.TableRow[] rows Those that are not empty.
local function read_rows(path, text)
  if text:find "^\xff\xfe" then text = text:gsub("..", function(unit) return utf8.char((("<I2"):unpack(unit))) end) end
  if text:find "%z" then errors.refuse("%s is not a text file; save the table as CSV", path) end
  local lines, number = {}, 0
  for line in (text:gsub("^\u{feff}", ""):gsub("\r\n?", "\n"):gsub("\u{a0}", " ") .. "\n"):gmatch "([^\n]*)\n" do
    number = number + 1
    if #line > LONGEST_LINE then
      errors.refuse("%s:%d: the line is longer than %d bytes", path, number, LONGEST_LINE)
    end
    local is_sheet_error = line:find "^#[%u/0]+[!?]" or line:find "^#N/A"
    local comment = not is_sheet_error and line:match '^%s*"?[#%%]+(.*)' or line:match "^%s*//(.*)"
    if line:find '[^%s,;"]' then
      table.insert(lines, { number = number, is_comment = comment ~= nil, text = comment or line:gsub("%s#%s.*", "") })
    end
  end
  local rows, separator = {}, choose_separator(lines)
  for n, line in ipairs(lines) do
    rows[n] = split(line.text, separator)
    rows[n].number, rows[n].is_comment = line.number, line.is_comment
  end
  return rows
end

---Whether most rows hold a number in each column.
---@param rows neap.TableRow[]
---@return boolean[]
local function numeric_columns(rows)
  local votes, is_numeric = {}, {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(not row.is_comment and #row > 1 and count_numbers(row) > 0 and row or {}) do
      votes[column] = (votes[column] or 0) + (MISSING[cell:lower()] and 0 or is_number(cell) and 1 or -1)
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
    if is_numeric[column] and not is_number(cell) and not MISSING[cell:lower()] then return column end
  end
end

---A header cell without its unit or its letter case.
---@param name string
---@return string
local function plain(name) return trimmed(name:lower():gsub("[%[(].*", "")) end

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
    and (rows[last].is_comment or count_numbers(rows[last]) == 0 or #rows[last] == 1 and misfit(rows[last], is_numeric))
  do
    last = last - 1 -- Notes below the table.
  end
  for n = 1, last do
    local row = rows[n]
    local bad = misfit(row, is_numeric)
    local is_typo = header
      and #row == #header
      and not row.is_comment
      and count_numbers(row) > 0
      and (is_number(row[1]) or likeness(row, #is_numeric) <= likeness(header, #is_numeric))
    if not data[1] and not is_typo and (row.is_comment or bad or #row < 2 or count_numbers(row) == 0) then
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
      local with_point, with_comma = to_number(cell, "."), to_number(cell, ",")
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
  local rows = read_rows(path, text)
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
      local value = is_numeric[column] == false and cell or MISSING[cell:lower()] and 0 / 0 or to_number(cell, decimal)
      if not value then
        errors.refuse("%s:%d: '%s' is not a number with the decimal mark '%s'", path, row.number, cell, decimal)
      end
      lists[column][n] = value
    end
  end
  return by_name(path, header, lists)
end

return tables
