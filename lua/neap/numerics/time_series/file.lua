-- Finds the times, the values and their units in a table's file.
local check = require "neap.check"
local dates = require "neap.numerics.time_series.dates"
local errors = require "neap.errors"
local tables = require "neap.running.tables"
local units = require "neap.numerics.units"

---@class neap.SeriesColumn
---@field name string
---@field list any[]
---@field unit? string As it is written.

---What a file or a list holds, before any conversion.
---@class neap.SeriesRows
---@field label string
---@field time neap.SeriesColumn Numbers, or the text of dates.
---@field columns neap.SeriesColumn[]
---@field row_name fun(n: integer): string

local TIME_NAMES = check.words "t time elapsed s sec secs seconds min mins minute minutes h hr hrs hour hours day days"
-- At the end of a name these are seldom units, as in "u_in" or "wave_h".
local UNLIKELY = check.words "in c d g h k l n s w 1 -"

---The unit in "rain (mm/h)", "rain [mm/h]", "rain mm/h", "rain_mm_h" or "minutes".
---@param name string
---@param is_time boolean
---@return string?
local function unit_in(name, is_time)
  local bracketed
  for inside in name:gmatch "[%[(]%s*(.-)%s*[%])]" do
    bracketed = bracketed and units.read(bracketed) and bracketed or inside
  end
  if bracketed then return bracketed end
  local text = name:gsub("_per_", "/"):gsub(" in ", " ")
  for at in text:gmatch "%f[^%s_,/\0]()" do
    local ending = text:sub(at --[[@as integer]]):gsub("_(%a+)$", "/%1")
    local unit = units.read(ending)
    local is_likely = unit and (unit.si == "s") == is_time and (is_time or not check.find(UNLIKELY, ending:lower()))
    if is_likely and (at > 1 or is_time or #ending > 1) then return ending end
  end
  return text:match "%S+/%S+$" -- A unit, though not a known one.
end

---@param sheet neap.TableFile
---@param n integer
---@param is_time boolean
---@return neap.SeriesColumn
local function column_of(sheet, n, is_time)
  local name = sheet.names[n]
  local unit = unit_in(name, is_time)
  for _, row in ipairs(sheet.under_header) do
    local cell = (row[n] or ""):gsub("^[%[(](.*)[%])]$", "%1")
    unit = unit or (units.read(cell) and not cell:find "^%d+%a$" or cell:find "%a/%a") and cell or nil
  end
  return { name = name, list = sheet.lists[n], unit = unit }
end

---The column of dates, joined with that of the times of day; or else the one that is named as times are; or the first.
---@param sheet neap.TableFile
---@return neap.SeriesColumn
---@return table<integer, boolean> is_used
local function find_time(sheet)
  local day, clock, named
  for n, list in ipairs(sheet.lists) do
    if dates.is(list[1]) then
      local is_clock = list[1]:find "^%d+:"
      day, clock = day or not is_clock and n, clock or is_clock and n
    end
    named = named or check.find(TIME_NAMES, sheet.names[n]:lower():match "^%a*") and n
  end
  if day and clock and not sheet.lists[day][1]:find ":" then
    local joined = {}
    for n, text in ipairs(sheet.lists[day]) do
      joined[n] = text .. " " .. sheet.lists[clock][n]
    end
    return { name = sheet.names[day], list = joined }, { [day] = true, [clock] = true }
  end
  -- A column called "h" or "s" is the time only if it comes first.
  local is_named = named and (named == 1 or #sheet.names[named]:match "^%a*" > 1 or sheet.names[named]:find "^t")
  local n = day or clock or is_named and named or 1
  return column_of(sheet, n, true), { [n] = true }
end

---@param sheet neap.TableFile
---@param wanted any
---@return integer
local function find_column(sheet, wanted)
  local list = type(wanted) == "string" and sheet.columns[wanted] or sheet.lists[wanted]
  return check.find(sheet.lists, list)
    or errors.refuse("%s: %s", sheet.path, check.unknown("column", wanted, sheet.names))
end

---@param path string
---@param options table
---@return neap.SeriesRows
return function(path, options)
  local sheet = tables.read_sheet(path, options.decimal)
  local time, is_used = find_time(sheet)
  local chosen, names, columns = {}, {}, {}
  for n, wanted in ipairs(type(options.column) == "table" and options.column or { options.column }) do
    chosen[n] = find_column(sheet, wanted)
  end
  for n, list in ipairs(options.column and {} or sheet.lists) do
    local has_number = false
    for row = 1, not is_used[n] and #list or 0 do
      has_number = has_number or check.is_finite(list[row])
    end
    if has_number and sheet.names[n] ~= "" then
      chosen[#chosen + 1], names[#names + 1] = n, check.show(sheet.names[n])
    end
  end
  if #chosen == 0 then errors.refuse("%s has no column of numbers beside its times", sheet.path) end
  if names[2] then
    errors.refuse("%s could mean any of %s; keep one, or give it as `column`", sheet.path, table.concat(names, ", "))
  end
  for n, place in ipairs(chosen) do
    columns[n] = column_of(sheet, place, false)
  end
  local function row_name(n) return ("%s:%d"):format(sheet.path, sheet.lines[n]) end
  return { label = sheet.path, time = time, columns = columns, row_name = row_name }
end
