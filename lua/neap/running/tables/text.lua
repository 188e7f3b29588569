-- Splits the text of a table into rows of cells, and reads the numbers in those.
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"
local without_dialects = require "neap.running.tables.dialects"

---@class neap.TableLine
---@field number integer From 1.
---@field text string With blanks in the place of a comment's mark.
---@field is_comment boolean

---A line's cells, up to the last that is not empty.
---@class neap.TableRow: neap.TableLine
---@field count integer Of all its cells.
---@field [integer] string

local LONGEST_LINE, SAMPLED_LINES = 1 << 16, 200
local SEPARATORS = { "\t", ";", ",", " " }
local MISSING = {
  [""] = true,
  ["-"] = true,
  ["\u{2014}"] = true,
  na = true,
  nan = true,
  ["-nan"] = true,
  ["n/a"] = true,
  ["#n/a"] = true,
  null = true,
}

---@param cell string
---@return boolean
local function is_missing(cell) return MISSING[cell:lower()] == true end

---@param text string
---@return string
local function trimmed(text) return text:match "^%s*()" > #text and "" or text:match ".*%S":match "%S.*" end

---@param line string
---@param separator string
---@param cells? table To hold them.
---@return string[] cells Without the empty ones at the end.
---@return integer count With those.
local function split(line, separator, cells)
  if separator == " " then line = trimmed(line) end
  cells = cells or {}
  local at, gap = 1, separator == " " and "%s+" or separator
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
    cells[#cells + 1] = trimmed(cell)
    at = (next_cell or #line + 1) + 1
  end
  local count = #cells
  while cells[#cells] == "" do
    cells[#cells] = nil
  end
  return cells, count
end

---@param cells string[]
---@return string[]
local function without_empty(cells)
  local kept = {}
  for _, cell in ipairs(cells) do
    kept[#kept + 1] = cell ~= "" and cell or nil
  end
  return kept
end

---@param cell string
---@param decimal string "." or ",".
---@return number?
local function to_number(cell, decimal)
  if decimal == "." and not cell:find "[^-+.%deE]" then -- The usual case, quickly.
    local number = tonumber(cell)
    return check.is_finite(number) and number or nil
  end
  if cell:find "[:/%a]" and not cell:find "^[^:/%a]*[eEdD]%A*$" then return nil end -- Likewise a date or a word.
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

---Whether a row starts with what may be a date or a time of day. Such a row is data, though that cell is no number.
---@param row neap.TableRow|string[]
---@return boolean
local function is_dated(row)
  local cell = (row.count or #row) > 1 and row[1] or ""
  return cell:find "^%d+[-/.: ]%w+[-/.: ]%d[^,;\t]*$" ~= nil or cell:find "^%d+:%d%d$" ~= nil
end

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
---@param lines neap.TableLine[]
---@return string
local function choose_separator(lines)
  local best, best_score = ",", 0
  for _, separator in ipairs(SEPARATORS) do
    local whole_lines, partly = 0, 0
    for n = math.max(1, #lines - SAMPLED_LINES), #lines do
      local row = lines[n].is_comment and {} or split(lines[n].text, separator)
      row = without_empty(row)
      local numbers = #row > 1 and count_numbers(row) or 0
      whole_lines = whole_lines + (numbers > 1 and numbers == #row and 1 or 0)
      partly = partly + (numbers + (is_dated(row) and 1 or 0)) / math.max(1, #row)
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
---@return string separator
local function read_rows(path, text)
  if text:find "^\xff\xfe" then text = text:gsub("..", function(unit) return utf8.char((("<I2"):unpack(unit))) end) end
  if text:find "%z" then errors.refuse("%s is not a text file; save the table as CSV", path) end
  text = native.to_utf8(text):gsub("^\u{feff}", ""):gsub("\r\n?", "\n"):gsub("\u{a0}", " ")
  local lines, number = {}, 0 ---@type any[], integer
  for line in (text .. "\n"):gmatch "([^\n]*)\n" do
    number = number + 1
    if #line > LONGEST_LINE then
      errors.refuse("%s:%d: the line is longer than %d bytes", path, number, LONGEST_LINE)
    end
    local is_sheet_error = line:find "^#[%u/0]+[!?]" or line:find "^#N/A"
    local comment = not is_sheet_error and line:match '^%s*"?[#%%]+(.*)' or line:match "^%s*//(.*)"
    if line:find '[^%s,;"]' then
      local kept = comment and (" "):rep(#line - #comment) .. comment or line:gsub("%s#%s.*", "")
      table.insert(lines, { number = number, is_comment = comment ~= nil, text = kept })
    end
  end
  lines = without_dialects(path, lines)
  local separator = choose_separator(lines)
  for _, row in ipairs(lines) do
    ---@cast row neap.TableRow
    row.count = select(2, split(row.text, separator, row))
  end
  return lines, separator
end

return {
  read_rows = read_rows,
  split = split,
  without_empty = without_empty,
  trimmed = trimmed,
  is_missing = is_missing,
  to_number = to_number,
  is_number = is_number,
  is_dated = is_dated,
  count_numbers = count_numbers,
}
