-- Tables as CSV. Numbers keep every bit, and text stays text in a spreadsheet.
local native = require "neap.native"

local csv = {}

---@param value any
---@return string
local function cell(value)
  if value ~= value then return "NaN" end
  if type(value) == "number" then return native.number_text(value) end
  local text = value == nil and "" or native.to_utf8(tostring(value))
  if text:match "^[=+%-@\t\r]" then text = "'" .. text end
  return text:find '[",\r\n]' and '"' .. text:gsub('"', '""') .. '"' or text
end

---@param names string[]
---@param columns table<string, any[]>
---@return string
function csv.format(names, columns)
  local lines, length = {}, 0
  for _, name in ipairs(names) do
    length = math.max(length, #columns[name])
  end
  for row = 0, length do
    local cells = {}
    for n, name in ipairs(names) do
      cells[n] = cell(row == 0 and name or columns[name][row])
    end
    lines[row + 1] = table.concat(cells, ",") .. "\n"
  end
  return table.concat(lines)
end

---@param names string[]
---@param rows table<string, any>[]
---@return string
function csv.format_rows(names, rows)
  local columns = {}
  for _, name in ipairs(names) do
    columns[name] = {}
    for n, row in ipairs(rows) do
      columns[name][n] = row[name] == nil and "" or row[name]
    end
  end
  return csv.format(names, columns)
end

return csv
