-- Finds a table's header among the lines above its numbers. A line counts only if it gives each column one name.
local check = require "neap.check"
local errors = require "neap.errors"
local table_text = require "neap.running.tables.text"

local table_header = {}

local AXES = " x y z t time "
local LABELS = " cols columns fields header labels names variables vars "
local PROSE = " = against along and at by for from in of on the versus vs with "
local UNITS = " - m mm cm km ft s sec min h hr kg g K C N Pa kPa J W Hz deg rad "

---@param list string
---@param word string
---@return boolean
local function is_among(list, word) return not word:find "%s" and list:find(" " .. word .. " ", 1, true) ~= nil end

---A name without its unit or its letter case.
---@param name string
---@return string
function table_header.plain(name) return table_text.trimmed(name:lower():gsub("[%[(].*", "")) end

---Takes off a label such as "columns:". Any other than those that announce a header makes the line a less likely one.
---@param row neap.TableRow
---@return string text
---@return integer merit
local function without_label(row)
  local word, rest = row.text:match "^%s*(%a+)%s*[:=](.*)"
  if word and is_among(LABELS, word:lower()) then return rest, 8 end
  rest = row.is_comment and row.text:match '^[^:,;"%[(]*:(%s[^:]*)$'
  return rest or row.text, rest and -3 or 0
end

---The names in "1:t 2:u" or "[1] t [2] u".
---@param text string
---@return string[]
local function numbered(text)
  local names, rest = {}, text:match "^%s*[%[(]?1[%]):](.*)"
  while rest do
    local from, to = rest:find("%s[%[(]?" .. #names + 2 .. "[%]):]")
    table.insert(names, table_text.trimmed((rest:sub(1, (from or 0) - 1):gsub("[,;]$", ""))))
    rest = to and rest:sub(to + 1)
  end
  return names
end

---Names between blanks, each with the unit in brackets that follows it.
---@param text string
---@return string[]
local function words(text)
  local function glue(unit) return (unit:gsub("%s", "\0")) end
  local names = {}
  for _, word in ipairs((table_text.split(text:gsub("%b[]", glue):gsub("%b()", glue), " "))) do
    local is_unit = names[1] and word:find "^[%[(].*[%])]$" and not names[#names]:find "[%])]$"
    names[#names + (is_unit and 0 or 1)] = (is_unit and names[#names] .. " " or "") .. word:gsub("%z", " ")
  end
  return names
end

---The ways to read a line as names, the likeliest first. A header need not have the separator of the numbers.
---@param text string
---@param separator string
---@return string[][]
local function readings(text, separator)
  local found, fluent_list = {}, text:match '^%s*%([^"]*(".*")'
  local function add(names) found[#found + 1] = names[2] and names or nil end
  add(fluent_list and table_text.split(fluent_list, " ") or numbered(text))
  if found[1] or fluent_list then return found end
  local function between(mark, marked) return table_text.without_empty((table_text.split(marked or text, mark))) end
  -- Several tabs between two names only line them up.
  if separator == "\t" and text:find "%S *\t *\t%s*%S" then add(between "\t") end
  if separator ~= " " then add((table_text.split(text, separator))) end
  local bare = text:gsub('%b""', ""):gsub("%b[]", ""):gsub("%b()", "")
  local mark = bare:match ";" or bare:match "," or bare:match "|"
  if mark then
    add(between(mark))
    return found
  end
  add(between("\t", (text:gsub("%s%s+", "\t"))))
  add(words(text))
  -- OpenFOAM's "Time (total_x total_y total_z)".
  if text:find "%([%w_]+x [%w_]+y [%w_]+z%)" then add(words((text:gsub("%f[%S]%(([%w_ ]+)%)", "%1")))) end
  return found
end

---How much names look like a header, and not like a title, a note, a row of units or a row of numbers.
---@param names string[]
---@param row neap.TableRow
---@return number
local function likeness(names, row)
  local has_axis, is_prose, units = false, names[1]:find "=" ~= nil, 0
  for _, name in ipairs(names) do
    has_axis = has_axis or is_among(AXES, table_header.plain(name))
    is_prose = is_prose or is_among(PROSE, name)
    units = units + ((name:find "^[%[(].*[%])]$" or is_among(UNITS, name:match "^[^/^%d]*")) and 1 or 0)
  end
  local may_be_title = row.text:find "^[%a ]*%a%a%a%a %a%a%a%a[%a ]*$" -- As "Time history" is.
  local penalty = (is_prose and 5 or 0) + (2 * units > #names and 2 or 0) + (row.is_comment and 1 or 0)
  return (has_axis and not may_be_title and 4 or 0) - penalty - table_text.count_numbers(names) / #names
end

---@param layout neap.TableLayout
---@param row neap.TableRow
---@return { names: string[], fits: boolean, merit: number }?
local function read(layout, row)
  local text, merit = without_label(row)
  local found = readings(text, layout.separator)
  merit = merit + (layout.separator ~= " " and row[2] and 5 or 0) -- It has the numbers' own separator.
  for _, names in ipairs(found) do
    if layout:fits(names, row) then return { names = names, fits = true, merit = merit + likeness(names, row) } end
  end
  local names = found[layout.separator == " " and #found or 1]
  return names and { names = names, fits = false, merit = merit + likeness(names, row) }
end

---@param layout neap.TableLayout
---@param above neap.TableRow[]
---@return string[] names
---@return integer place Of their line, in `above`.
function table_header.find(layout, above)
  local best, place
  for n, row in ipairs(above) do
    local line = read(layout, row)
    -- A line that fits beats one that does not, unless that comes later and is plainly the header.
    local lead = line and best and (line.fits == best.fits and 0 or line.fits and math.huge or -3)
    if line and (not best or line.merit + lead >= best.merit) then
      best, place = line, n
    end
  end
  if not best then
    local first = layout.data[1].number
    errors.refuse("%s:%d: the numbers need a header above them that names each column", layout.path, first)
  end
  if not best.fits then layout:refuse(above[place], #best.names) end
  return best.names, place
end

---Refuses a comment among the numbers that gives the columns below it other names.
---@param layout neap.TableLayout
---@param names string[]
---@param row neap.TableRow
function table_header.check_unchanged(layout, names, row)
  for _, other in ipairs(readings(without_label(row), layout.separator)) do
    local shared, same = 0, 0
    for n, name in ipairs(other) do
      shared, same = shared + (check.find(names, name) and 1 or 0), same + (names[n] == name and 1 or 0)
    end
    if #other == #names and 2 * shared >= #names and same < #names and likeness(other, row) > -2 then
      errors.refuse("%s:%d: this header names other columns; a file can hold only one table", layout.path, row.number)
    end
  end
end

return table_header
