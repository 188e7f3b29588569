-- Turns the rows of a file or a list into checked times and values, in seconds and SI.
local check = require "neap.check"
local context = require "neap.language.context"
local dates = require "neap.numerics.time_series.dates"
local errors = require "neap.errors"
local units = require "neap.numerics.units"

local rows = {}

local NO_DATA = { [-999] = true, [-999.9] = true, [-999.99] = true, [-9999] = true, [-99999] = true, [-999999] = true }

---@param list any Rows such as { time, value }.
---@return neap.SeriesRows
function rows.of_list(list)
  local what, shape = "a time series", "a file's path, or a list of rows such as { time, value }"
  check.that(type(list) == "table" and type(list[1]) == "table" and #list[1] >= 2, what, shape, list)
  check.list(list, what)
  local columns = {}
  for column = 1, #list[1] do
    columns[column] = { name = column == 1 and "the time" or "the value", list = {} }
  end
  local function row_name(n) return ("row %d of the time series"):format(n) end
  for n, row in ipairs(list) do
    check.list(row, row_name(n), #columns)
    for column, into in ipairs(columns) do
      into.list[n] = row[column] or (0 / 0)
    end
  end
  return { label = "the time series", time = table.remove(columns, 1), columns = columns, row_name = row_name }
end

---@param from neap.SeriesRows
---@param column neap.SeriesColumn
---@param given any
---@param key string
---@return neap.Unit?
local function unit_of(from, column, given, key)
  local written = column.unit and units.read(column.unit)
  local unit = type(given) == "string" and units.read(given)
  check.that(given == nil or unit, key, 'a known unit, such as "min" or "mm/h"', given)
  if unit and written and (unit.si ~= written.si or math.abs(unit.size / written.size - 1) > 1e-12) then
    errors.refuse("%s gives '%s' in %s, but %s is '%s'", from.label, column.name, column.unit, key, given)
  elseif column.unit and not (written or unit) then
    errors.refuse(
      "%s: the unit '%s' of '%s' is not known; write it another way, or give %s",
      from.label,
      column.unit,
      column.name,
      key
    )
  end
  return unit or written or nil
end

---@param from neap.SeriesRows
---@param column neap.SeriesColumn
---@param size number
---@return number[]
local function numbers(from, column, size)
  local list = {}
  for n, value in ipairs(column.list) do
    if not check.is_finite(value) or NO_DATA[value] and column ~= from.time then
      local found = (value ~= value or NO_DATA[value]) and "missing" or check.show(value)
      errors.refuse("%s: %s is %s; give a number, or leave the row out", from.row_name(n), column.name, found)
    end
    list[n] = value * size
  end
  return list
end

---Dated series share one t = 0 in a run, so that they keep in step with each other.
---@param from neap.SeriesRows
---@param options table
---@return number[] times
---@return number zero
local function dated(from, options)
  local texts, start = {}, options.start
  for n, text in ipairs(from.time.list) do
    texts[n] = tostring(text)
  end
  local times = dates.read_column(texts, options.dates, from.row_name)
  local has_days = not texts[1]:find "^%d+:"
  local zero, start_has_day = dates.read(type(start) == "string" and start or "", options.dates or "dmy")
  check.that(not start or zero and start_has_day == has_days, "start", ("a time like '%s'"):format(texts[1]), start)
  local epochs = (context.active() or { epochs = {} }).epochs
  local begins_earlier = options.amounts == "preceding" and from.columns[1].list[1] ~= 0
  local lead = begins_earlier and times[2] and times[2] - times[1] or 0
  zero = zero or epochs[has_days] or times[1] - lead
  epochs[has_days] = epochs[has_days] or zero
  if not start and zero ~= times[1] then
    errors.note("%s: its first row, %s, is at t = %.9g", from.label, texts[1], times[1] - zero)
  end
  return times, zero
end

---@param from neap.SeriesRows
---@param options table
---@return number[] times
---@return number zero
local function numbered(from, options)
  local unit = unit_of(from, from.time, options.time_unit, "time_unit") or { size = 1, si = "s" }
  if unit.si ~= "s" and unit.si ~= "1" then
    errors.refuse("%s: its times, '%s', are in %s, which is no unit of time", from.label, from.time.name, unit.si)
  end
  check.that(check.is_finite(options.start or 0), "start", "a number, as the times are", options.start)
  return numbers(from, from.time, unit.size), (options.start or 0) * unit.size
end

---@param from neap.SeriesRows
---@param options table
---@return number[]
function rows.times(from, options)
  local written = from.time.list
  local times, zero = (type(written[1]) == "string" and dated or numbered)(from, options)
  for n, time in ipairs(times) do
    times[n] = time - zero
    if n > 1 and times[n] < times[n - 1] then
      local now, before = check.show(written[n]), check.show(written[n - 1])
      errors.refuse("%s: the time runs backward, from %s to %s; sort the rows", from.row_name(n), before, now)
    elseif times[n] == times[n - 2] then
      errors.refuse("%s: three rows have the time %s; a jump takes two", from.row_name(n), check.show(written[n]))
    end
  end
  if times[#times] == times[1] then errors.refuse("%s needs rows at two times or more", from.label) end
  return times
end

---@param from neap.SeriesRows
---@param column neap.SeriesColumn
---@param options table
---@return number[]
---@return neap.Unit?
function rows.values(from, column, options)
  local unit = unit_of(from, column, options.unit, "unit")
  return numbers(from, column, unit and unit.size or 1), unit
end

---What a column of depths stands for, where a rate is wanted.
---@param from neap.SeriesRows
---@param options table
---@return "preceding"|"following"|"cumulative"|nil
function rows.kind_of_amounts(from, options)
  local column = from.columns[1]
  local amounts, unit = rows.values(from, column, options)
  if not (unit and unit.si .. "/s" == options.measures) then return nil end
  if column.name:lower():find "cum" then return "cumulative" end
  local never_falls = #amounts > 2 and amounts[#amounts] > amounts[1]
  for n = 2, #amounts do
    never_falls = never_falls and amounts[n] >= amounts[n - 1]
  end
  if never_falls then
    local remedy = "give amounts=cumulative or amounts=preceding"
    errors.refuse("%s: '%s' never falls, so it may be a running total; %s", from.label, column.name, remedy)
  end
  return from.time.list[1] == 0 and amounts[1] ~= 0 and "following" or "preceding"
end

---The steady rates that would give a gauge's amounts, each from its own row to the next.
---@param from neap.SeriesRows
---@param times number[]
---@param amounts number[]
---@param kind "preceding"|"following"|"cumulative"
---@return number[] times
---@return number[] rates
function rows.rates(from, times, amounts, kind)
  local count, rates, edges = #times, {}, table.move(times, 1, #times, 1, {})
  -- The interval that has only one end is as long as its neighbour.
  if kind == "preceding" then table.insert(edges, 1, 2 * times[1] - times[2]) end
  if kind == "following" then table.insert(edges, 2 * times[count] - times[count - 1]) end
  for n = 1, #edges - 1 do
    local amount = kind == "cumulative" and amounts[n + 1] - amounts[n] or amounts[n]
    local row = from.row_name(math.min(kind == "preceding" and n or n + 1, count))
    if edges[n + 1] == edges[n] then errors.refuse("%s: two amounts have one time", row) end
    if kind == "cumulative" and amount < 0 then errors.refuse("%s: the cumulative amount falls", row) end
    rates[n] = amount / (edges[n + 1] - edges[n])
  end
  rates[#edges] = rates[#edges - 1]
  return edges, rates
end

return rows
