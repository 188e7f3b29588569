-- The validation report: one HTML page that needs no other file.
local native = require "neap.native"

local STYLE = [[
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
section { border-top: 1px solid #ccc; margin-top: 2rem }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { text-align: left; padding: 0.2rem 1.2rem 0.2rem 0; border-bottom: 1px solid #e4e4e4 }
td:not(:first-child) { font-variant-numeric: tabular-nums; white-space: nowrap }
img { max-width: 100% }
code { background: #f3f3f3; padding: 0.15rem 0.4rem; overflow-wrap: anywhere }
.equation { font: italic 1.1rem Georgia, serif }
.holds { color: #00693e }
.fails { color: #b3001b; font-weight: bold }
]]
local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }

---Fills a template with values that all stay text.
---@param template string
---@return string
local function html(template, ...)
  local values = table.pack(...)
  for n = 1, values.n do
    values[n] = native.to_utf8(tostring(values[n] or "")):gsub("[&<>\"']", ENTITIES)
  end
  return template:format(table.unpack(values, 1, values.n))
end

---@param passed boolean
---@return string
local function verdict(passed) return passed and '<td class="holds">holds</td>' or '<td class="fails">FAILS</td>' end

---@param text string
---@param format string
---@param bytes string
---@return string
local function image(text, format, bytes)
  local encoded = bytes:gsub("[^%w ./:=,()+-]", function(byte) return ("%%%02X"):format(byte:byte()) end)
  return html('<p><img alt="%s" src="data:image/%s,%s"></p>', text, format, encoded)
end

---@param case neap.Case
---@return integer
local function count_held(case)
  local held = 0
  for _, row in ipairs(case.checks) do
    held = held + (row.passed and 1 or 0)
  end
  return held
end

---@param page string[]
---@param number integer
---@param case neap.Case
local function add_section(page, number, case)
  local about = case.about
  table.insert(page, html('<section id="case-%s"><h2>%s</h2>', number, about.title or case.name))
  if about.equation then table.insert(page, html('<p class="equation">%s</p>', about.equation)) end
  if about.citation then table.insert(page, html("<p>Reference: <cite>%s</cite></p>", about.citation)) end
  if case.checks[1] then table.insert(page, "<table><tr><th>Quantity<th>Neap<th>Reference<th>Limit<th>Verdict</tr>") end
  for _, row in ipairs(case.checks) do
    local function shown(value) return value and ("%.7g"):format(value) or "\u{2013}" end
    local cells = html("<td>%s<td>%s<td>%s<td>%s", row.quantity, shown(row.value), shown(row.reference), row.allowed)
    table.insert(page, "<tr>" .. cells .. verdict(row.passed) .. "</tr>")
  end
  if case.checks[1] then table.insert(page, "</table>") end
  for name, png in pairs(case.pictures) do
    table.insert(page, image("The picture " .. name, "png", png))
  end
  for name, svg in pairs(case.plots) do
    table.insert(page, image("The plot " .. name, "svg+xml", (svg:gsub("%s+", " "))))
  end
  table.insert(page, html("<p>To repeat it: <code>%s</code></p></section>", case.command))
end

---@param name string
---@param cases neap.Case[]
---@param summary string
---@return string
return function(name, cases, summary)
  local title = name:gsub("^%l", string.upper)
  local page = {
    '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
    html("<title>%s</title>", title) .. "<style>\n" .. STYLE .. "</style></head><body>",
    html("<h1>%s</h1><p>Neap %s. %s</p>", title, native.version, summary),
    "<table><tr><th>Case<th>Checks that hold<th>Verdict</tr>",
  }
  for n, case in ipairs(cases) do
    local held = count_held(case)
    local cells =
      html('<td><a href="#case-%s">%s</a><td>%s of %s', n, case.about.title or case.name, held, #case.checks)
    table.insert(page, "<tr>" .. cells .. verdict(held == #case.checks) .. "</tr>")
  end
  table.insert(page, "</table>")
  for n, case in ipairs(cases) do
    add_section(page, n, case)
  end
  return table.concat(page, "\n") .. "\n</body></html>\n"
end
