-- A Markdown page whose tables `neap bench --page` and `neap validate --page` write. Each lies between two comments.
local errors = require "neap.errors"
local native = require "neap.native"

local page = {}

local CLOSING = "<!-- end -->"

---Refuses a page that has no place for a table, so it is also called before minutes of work.
---@param path string
---@param command string
---@param name string
---@return string before The page up to the table.
---@return string after
function page.around(path, command, name)
  if native.path_kind(path) ~= "file" then errors.refuse("there is no page %s", path) end
  local file <close>, problem = io.open(path, "rb")
  if not file then errors.refuse("cannot read the page %s", problem) end
  local text, opening = assert(file):read "a", ("<!-- neap %s %s -->"):format(command, name)
  local _, first = text:find(opening, 1, true)
  local last = first and text:find("<!--", first, true)
  if not last or text:sub(last, last + #CLOSING - 1) ~= CLOSING then
    errors.refuse("%s has no place for the table of %s: add the lines %s and %s", path, name, opening, CLOSING)
  end
  return text:sub(1, first), text:sub(last)
end

---@param text string
---@return string
local function as_markdown(text) return (text:gsub("%s+", " "):gsub("[\\|<>&*_`%[%]]", "\\%0")) end

---@param path string
---@param command string
---@param name string
---@param rows string[][] The heading first.
---@param footer string
function page.write(path, command, name, rows, footer)
  local before, after = page.around(path, command, name)
  local lines = {}
  for n, row in ipairs(rows) do
    lines[n] = "|"
    for _, cell in ipairs(row) do
      lines[n] = ("%s %s |"):format(lines[n], as_markdown(cell))
    end
  end
  table.insert(lines, 2, ("|---"):rep(#rows[1]) .. "|")
  local parts = { before, table.concat(lines, "\n"), as_markdown(footer) .. ".", after }
  native.write_file(path, table.concat(parts, "\n\n"))
end

---The version and the hardware, for a footer.
---@param how { backend: string, device: integer? }
---@return string text
---@return string device
function page.machine(how)
  local runtime = native.runtime(how.backend, nil, how.device)
  local device = runtime:describe().device
  runtime:close()
  return ("Neap %s on %s"):format(native.version, device), device
end

return page
