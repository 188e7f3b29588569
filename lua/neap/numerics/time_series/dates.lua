-- Dates and times of day as gauges and spreadsheets write them, in seconds from 1970.
local errors = require "neap.errors"

local dates = {}

local MONTHS = { jan = 1, feb = 2, mar = 3, apr = 4, may = 5, jun = 6, jul = 7, aug = 8, sep = 9, oct = 10, nov = 11 }
MONTHS.dec = 12
local DAY = 86400

---By the Gregorian calendar, with years that begin in March so that the leap day comes last.
---@param year integer
---@param month integer
---@param day integer
---@return integer
local function days_from_1970(year, month, day)
  year, month = month < 3 and year - 1 or year, (month + 9) % 12
  return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - 719469
end

---@param text string In lower case.
---@param order "dmy"|"mdy"
---@return integer? days
local function read_day(text, order)
  local a, b, c = text:match "^%a*,? ?%f[%w](%w+)[-/. ]+(%w+)[-/., ]+(%d+),?$"
  if not a then return nil end
  local year, month, day = c, b, a
  if a:find "^%d%d%d%d$" then
    year, day = a, c
  elseif a:find "^%a" or order == "mdy" and b:find "^%d" and not text:find "%d%.%d" then
    month, day = a, b
  end
  year = (#year == 2 or #year == 4) and tonumber(year) + (#year == 4 and 0 or year < "69" and 2000 or 1900)
  month, day = MONTHS[month:sub(1, 3)] or tonumber(month:match "^%d%d?$"), tonumber(day:match "^%d%d?$")
  if not (year and month and day and month >= 1 and month <= 12 and day >= 1) then return nil end
  local days = days_from_1970(year, month, day)
  return days < days_from_1970(year + month // 12, month % 12 + 1, 1) and days or nil
end

---@param text string In lower case.
---@return number? seconds From midnight in Greenwich, if it names its zone.
local function read_clock(text)
  local hours, minutes, seconds, rest = text:match "^(%d+):([0-5]%d):?([%d.,]*) ?(.*)$"
  seconds = seconds and tonumber("0" .. seconds:gsub(",", "."))
  if not seconds or seconds >= 61 then return nil end
  local half, zone = rest:match "^([ap])%.?m%.? ?(.*)$"
  hours, zone = half and hours % 12 + (half == "p" and 12 or 0) or tonumber(hours), zone or rest
  zone = zone:gsub("^z$", ""):gsub("^utc ?", ""):gsub("^gmt ?", "")
  local sign, ahead, ahead_minutes = (zone == "" and "+0" or zone):match "^([-+])(%d%d?):?(%d?%d?)$"
  if not sign then return nil end
  local offset = (sign .. "1") * (3600 * ahead + 60 * (tonumber(ahead_minutes) or 0))
  return 3600 * hours + 60 * minutes + seconds - offset
end

---@param text string
---@param order "dmy"|"mdy" Of a date such as 01/02/2024.
---@return number? seconds
---@return boolean? has_day
function dates.read(text, order)
  text = text:lower()
  local day, clock = text:match "^(.-%d,?)[t ]+(%d%d?:%d%d.*)$"
  if not day and text:find ":" then return read_clock(text), false end
  local days, seconds = read_day(day or text, order), not day and 0 or read_clock(clock)
  return days and seconds and DAY * days + seconds, true
end

---@param text any
---@return boolean
function dates.is(text)
  return type(text) == "string" and (dates.read(text, "dmy") or dates.read(text, "mdy")) ~= nil
end

---@param texts string[]
---@param order "dmy"|"mdy"
---@return number[] times As far as they can be read.
local function read_all(texts, order)
  local times, first_has_day = {}, select(2, dates.read(texts[1], order))
  for n, text in ipairs(texts) do
    local time, has_day = dates.read(text, order)
    if not time or has_day ~= first_has_day then break end
    times[n] = time
  end
  return times
end

---@param times number[]
---@return boolean
local function has_daily_gaps(times)
  for n = 2, #times do
    if math.abs(times[n] - times[n - 1]) >= DAY then return true end
  end
  return false
end

---Reads a column. Days and months are told apart by rows that can be read only one way, or that run past midnight.
---@param texts string[]
---@param order? "dmy"|"mdy"
---@param row_name fun(n: integer): string
---@return number[]
function dates.read_column(texts, order, row_name)
  local times = read_all(texts, order or "dmy")
  local other = not order and texts[1]:find "^%d%d?[-/ ]%d" and read_all(texts, "mdy") or times
  if #other == #texts and has_daily_gaps(times) and not has_daily_gaps(other) then return other end
  for n = 1, has_daily_gaps(times) and #other == #texts and #times == #texts and #texts or 0 do
    if other[n] - other[1] ~= times[n] - times[1] then
      errors.refuse(
        "%s: in '%s' either the day or the month could come first; write dates as 2024-01-31, or give dates = %s",
        row_name(n),
        texts[n],
        '"dmy" or "mdy"'
      )
    end
  end
  times = #other > #times and other or times
  if #times < #texts then
    errors.refuse("%s: '%s' is not a time such as 2024-01-31 14:30", row_name(#times + 1), texts[#times + 1])
  end
  return times
end

return dates
