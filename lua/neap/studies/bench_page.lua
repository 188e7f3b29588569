-- A Markdown page whose tables `neap bench --page` writes. Each benchmark's lies between two comments of its own.
local errors = require "neap.errors"
local native = require "neap.native"

local page = {}

local CLOSING = "<!-- end -->"

---@param path string
---@param name string
---@return string before The page up to the benchmark's table.
---@return string after
function page.around(path, name)
  if native.path_kind(path) ~= "file" then errors.refuse("there is no page %s", path) end
  local file <close>, problem = io.open(path, "rb")
  if not file then errors.refuse("cannot read the page %s", problem) end
  local text, opening = assert(file):read "a", ("<!-- neap bench %s -->"):format(name)
  local _, first = text:find(opening, 1, true)
  local last = first and text:find("<!--", first, true)
  if not last or text:sub(last, last + #CLOSING - 1) ~= CLOSING then
    errors.refuse("%s has no place for the table of %s: add the lines %s and %s", path, name, opening, CLOSING)
  end
  return text:sub(1, first), text:sub(last)
end

---@param text string?
---@return string
local function as_markdown(text) return ((text or ""):gsub("%s+", " "):gsub("[\\|<>&*_`%[%]]", "\\%0")) end

---@param path string
---@param name string
---@param machine string
---@param figures neap.Figure[]
function page.write(path, name, machine, figures)
  local before, after = page.around(path, name)
  local lines = { before, "", "| Figure | Value | Unit | Range or aim |", "|---|---|---|---|" }
  for _, figure in ipairs(figures) do
    lines[#lines + 1] = ("| %s | %s | %s | %s |"):format(
      as_markdown(figure.quantity),
      figure.value and ("%.4g"):format(figure.value) or "-",
      as_markdown(figure.unit),
      as_markdown(figure.note)
    )
  end
  native.write_file(path, ("%s\n\n%s.\n\n%s"):format(table.concat(lines, "\n"), as_markdown(machine), after))
end

return page
