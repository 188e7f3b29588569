-- Reads grids that are text. GDAL refuses some of ESRI's headers that people save, reads any word as 0, and does not
-- count the values.
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"

local ascii = {}

local NEEDED = { "ncols", "nrows", "xllcorner", "yllcorner", "cellsize" }
local KEYS = { dx = "cellsize", dy = "dy", nodata = "nodata_value", nodata_value = "nodata_value" }
for _, key in ipairs(NEEDED) do
  KEYS[key], KEYS[key:gsub("corner", "center")], KEYS[key:gsub("corner", "centre")] = key, key, key
end

---@param path string
---@param start string The file's first bytes.
---@return boolean
function ascii.is(path, start)
  local word = start:gsub("^\u{feff}", ""):match "^%s*([%a_]*)"
  return KEYS[word:lower()] ~= nil or path:lower():find "%.asc$" ~= nil and not start:find "^%a+:"
end

---@param path string
---@param text string
---@param at integer
---@param format string Its first %s shows the word there.
local function refuse_word(path, text, at, format, ...)
  local _, breaks = text:sub(1, at - 1):gsub("\r\n?", "\n"):gsub("\n", "")
  local word = text:sub(at, at + 39):match "^%S*":gsub("[^!-~]", "?")
  errors.refuse("%s:%d: " .. format, path, 1 + breaks, word, ...)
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
    if problem then refuse_word(path, text, at, problem) end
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

---@param source neap.RasterSource
---@param text string
---@param at integer Where the values begin.
local function read_values(source, text, at)
  local path, columns, rows = source.path, table.unpack(source.cells)
  if 1.0 * columns * rows > #text then
    errors.refuse("%s is cut short, or its header is wrong: %.0f x %.0f cells cannot fit in it", path, columns, rows)
  end
  local values, count, word = native.read_numbers(text, at, columns * rows)
  if word then
    local problem = count < columns * rows and "is not a number" or "comes after the %d x %d values of the grid"
    refuse_word(path, text, word, "'%s' " .. problem, columns, rows)
  elseif count < columns * rows then
    errors.refuse("%s is cut short: it has %d of its %d x %d values", path, count, columns, rows)
  end
  source.values = values
end

---By GDAL's names. GDAL has described all but ESRI's.
---@type table<string, fun(source: neap.RasterSource, text: string)>
local FORMATS = {}

function FORMATS.AAIGrid(source, text)
  local header, is_centre, at = read_header(source.path, text)
  local west = header.xllcorner - (is_centre.xllcorner and header.cellsize / 2 or 0)
  local south = header.yllcorner - (is_centre.yllcorner and header.dy / 2 or 0)
  source.cells, source.corner = { header.ncols, header.nrows }, { west, south }
  source.transform = { west, header.cellsize, 0, south + header.nrows * header.dy, 0, -header.dy }
  source.no_data = header.nodata_value or -9999
  read_values(source, text, at)
end

function FORMATS.GRASSASCIIGrid(source, text)
  local null, at = "*", 1
  while text:find("^%a+%s*:", at) do
    local key, value, after = text:match("^(%a+)%s*:%s*(%S*)%s*()", at)
    key = key:lower()
    local is_read = key == "null" or key == "type" or tonumber(value) and (key ~= "multiplier" or tonumber(value) == 1)
    if not is_read then errors.refuse("%s: its '%s' cannot be read; export a GeoTIFF", source.path, key) end
    null, at = key == "null" and value or null, after
  end
  if not tonumber(null) then text = text:sub(1, at - 1) .. text:sub(at):gsub(null:gsub("%p", "%%%0"), "nan") end
  source.no_data = tonumber(null) or -9999
  read_values(source, text, at)
end

function FORMATS.GSAG(source, text) -- Surfer's, whose rows run from the south.
  local frame = source.transform
  frame[4], frame[6], source.no_data = frame[4] + source.cells[2] * frame[6], -frame[6], 1.70141e38
  read_values(source, text, text:match("^" .. ("%S+%s+"):rep(9) .. "()") or #text)
end

function FORMATS.XYZ(source, text) -- It is only checked.
  local first = text:match "^%s*()[%d.+-]" or text:match "[\r\n]%s*()[%d.+-]" -- Past a row of names, or comments.
  local at = text:find("[^%d%s.,;eE+\26-]", first) or text:find("%-[^%d.]", first) or text:find("%f[^%s,;][eE]", first)
  local remedy = "give -9999 where there is no data"
  if at then refuse_word(source.path, text, at, "a word here is not a number, at '%s'; %s", remedy) end
  local _, points = text:sub(first):gsub("%S[^\r\n]*", "")
  if points < source.cells[1] * source.cells[2] and not source.has_mask then
    errors.refuse("%s lacks some points, which could not be told from heights of 0; %s", source.path, remedy)
  end
end

---Reads the source's values, if its format is text.
---@param source neap.RasterSource
---@param file file*
function ascii.read(source, file)
  if not FORMATS[source.format] then return end
  local size = file:seek "end"
  file:seek "set"
  FORMATS[source.format](source, file:read(size) or "")
end

return ascii
