-- Makes a grid that is text fit for GDAL, which refuses some of ESRI's headers that people save, reads any word as 0,
-- and does not count the values.
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"

local ascii = {}

local NEEDED = { "ncols", "nrows", "xllcorner", "yllcorner", "cellsize" }
local KEYS = { dx = "cellsize", dy = "dy", nodata = "nodata_value", nodata_value = "nodata_value" }
for _, key in ipairs(NEEDED) do
  KEYS[key], KEYS[key:gsub("corner", "center")], KEYS[key:gsub("corner", "centre")] = key, key, key
end
local LONGEST_HEADER = 1 << 16
-- With the last blank, GDAL does not take a first NaN for a key.
local HEADER = "ncols %d\nnrows %d\nxllcorner %.17g\nyllcorner %.17g\ndx %.17g\ndy %.17g\nNODATA_value %s\n "

---@param path string
---@param start string The file's first bytes.
---@return boolean
function ascii.is(path, start)
  local word = start:gsub("^\u{feff}", ""):match "^%s*([%a_]*)"
  return KEYS[word:lower()] ~= nil or path:lower():find "%.asc$" ~= nil and not start:find "^%a+:"
end

---@param text string
---@param at integer
---@return integer
local function line_at(text, at) return 1 + select(2, text:sub(1, at - 1):gsub("\r\n?", "\n"):gsub("\n", "")) end

---@param path string
---@param line integer
---@param text string
---@param format string Its first %s shows the word that the text starts with.
local function refuse_word(path, line, text, format, ...)
  errors.refuse("%s:%d: " .. format, path, line, (text:match "^%S*":sub(1, 40):gsub("[^!-~]", "?")), ...)
end

---@param path string
---@param text string
---@return table<string, number> values
---@return table<string, boolean> is_centre
---@return integer at Where the numbers begin.
local function read_header(path, text)
  local values, is_centre, at = {}, {}, text:match("^%s*()", text:find "^\u{feff}" and 4 or 1)
  while text:find("^%a", at) and not text:find("^[Nn][Aa][Nn]%s", at) do
    local word, number, after = text:match("^(%S+)[ \t]*(%S*)%s*()", at)
    local key = KEYS[word:lower()]
    local value = key == "nodata_value" and number:lower():find "^%-?nan$" and 0 / 0
      or not number:find "[xX]" and tonumber((number:gsub(",", ".")))
    local problem = not key and "'%s' is neither a number nor a key of an ESRI ASCII grid's header, such as ncols"
      or values[key] and "the header gives '%s' twice"
      or not (check.is_finite(value) or value ~= value) and "'%s' in the header needs a number"
    if problem then refuse_word(path, line_at(text, at), word, problem) end
    values[key], is_centre[key], at = value, word:lower():find "cent" ~= nil, after
  end
  for _, key in ipairs(NEEDED) do
    local value, is_count = values[key], key:find "^n"
    if not value then errors.refuse("%s: the header of this ESRI ASCII grid lacks '%s'", path, key) end
    if is_count and not (value >= 1 and value % 1 == 0) then
      errors.refuse("%s: '%s' in the header must be a whole number from 1, not %g", path, key, value)
    end
  end
  values.dy = values.dy or values.cellsize
  if math.min(values.cellsize, values.dy) <= 0 then errors.refuse("%s: its 'cellsize' must be positive", path) end
  return values, is_centre, at
end

---@param path string
---@param cells integer[]
---@param line integer At which the values begin.
---@param read fun(most: integer): userdata, integer, string?, integer
---@return userdata text
local function checked(path, cells, line, read)
  local columns, rows = table.unpack(cells)
  local text, count, word, breaks = read(columns * rows)
  if word then
    local problem = count < columns * rows and "is not a number" or "comes after the %d x %d values of the grid"
    refuse_word(path, line + breaks, word, "'%s' " .. problem, columns, rows)
  elseif count < columns * rows then
    errors.refuse("%s is cut short: it has %d of its %d x %d values", path, count, columns, rows)
  end
  return text
end

---@param path string Of an ESRI ASCII grid.
---@return userdata text With the plainest header, and only numbers below it.
---@return number[] corner The south-west one, without the rounding of GDAL's sums.
function ascii.tidy(path)
  local file <close> = assert(io.open(path, "rb"))
  local start, size = file:read(LONGEST_HEADER) or "", file:seek "end"
  local values, is_centre, at = read_header(path, start)
  local columns, rows = values.ncols, values.nrows
  if 2.0 * columns * rows > size then
    errors.refuse("%s is cut short, or its header is wrong: %.0f x %.0f cells cannot fit in it", path, columns, rows)
  end
  local west = values.xllcorner - (is_centre.xllcorner and values.cellsize / 2 or 0)
  local south = values.yllcorner - (is_centre.yllcorner and values.dy / 2 or 0)
  local no_data = values.nodata_value or -9999
  local no_data_text = no_data == no_data and ("%.17e"):format(no_data) or "nan"
  local header = HEADER:format(columns, rows, west, south, values.cellsize, values.dy, no_data_text)
  local function read(most) return native.read_numbers(path, header, at - 1, size - at + 1, most) end
  return checked(path, { columns, rows }, line_at(start, at), read), { west, south }
end

---@param source neap.RasterSource
---@param header string
---@param body string
---@param line integer Of the file, at which the body begins.
---@return userdata text
local function joined(source, header, body, line)
  local function read(most) return native.read_numbers(source.path, header .. body, 0, 0, most, #header) end
  return checked(source.path, source.cells, line, read)
end

---The other formats, by GDAL's names. Each checks a described file, and may give the text to read in its place.
---@type table<string, fun(source: neap.RasterSource, text: string): userdata?>
local FORMATS = {}

function FORMATS.GRASSASCIIGrid(source, text)
  local given, at, frame = {}, 1, source.transform
  while text:find("^%a+%s*:", at) do
    local key, value, after = text:match("^(%a+)%s*:%s*(%S*)%s*()", at)
    key = key:lower()
    local is_read = key == "null" or key == "type" or tonumber(value) and (key ~= "multiplier" or tonumber(value) == 1)
    if not is_read then errors.refuse("%s: its '%s' cannot be read; export a GeoTIFF", source.path, key) end
    given[key], at = value, after
  end
  local null, columns, rows = given.null or "*", table.unpack(source.cells)
  local body = tonumber(null) and text:sub(at) or text:sub(at):gsub(null:gsub("%p", "%%%0"), "nan")
  local no_data = ("%.17e"):format(tonumber(null) or -9999)
  local header = HEADER:format(columns, rows, frame[1], frame[4] + rows * frame[6], frame[2], -frame[6], no_data)
  return joined(source, header, body, line_at(text, at))
end

function FORMATS.GSAG(source, text) -- Surfer's.
  local at = text:match("^" .. ("%S+%s+"):rep(9) .. "()") or #text
  return joined(source, text:sub(1, at - 1), text:sub(at):gsub(",", "."), line_at(text, at))
end

function FORMATS.XYZ(source, text)
  local first = text:match "^%s*()[%d.+-]" or text:match "[\r\n]%s*()[%d.+-]" -- Past a row of names, or comments.
  local at = text:find("[^%d%s.,;eE+\26-]", first) or text:find("%-[^%d.]", first) or text:find("%f[^%s,;][eE]", first)
  local remedy = "give -9999 where there is no data"
  if at then errors.refuse("%s:%d: a word here is not a number; %s", source.path, line_at(text, at), remedy) end
  local _, points = text:sub(first):gsub("%S[^\r\n]*", "")
  if points < source.cells[1] * source.cells[2] and not source.has_mask then
    errors.refuse("%s lacks some points, which could not be told from heights of 0; %s", source.path, remedy)
  end
end

---@param source neap.RasterSource
---@return userdata? text
function ascii.tidy_other(source)
  local file <close> = FORMATS[source.format] and assert(io.open(source.path, "rb"))
  return file and FORMATS[source.format](source, file:read "a")
end

return ascii
