-- Line plots, drawn by gnuplot.
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"

local plot = {}

---@class neap.Curve
---@field x number[]
---@field y number[]
---@field label? string
---@field style? "line"|"points"|"both"|"guide"

---A list of curves, with these keys.
---@class neap.Panel
---@field title? string
---@field x? string The axis's label.
---@field y? string
---@field log? "x"|"y"|"xy"
---@field [integer] neap.Curve

local STYLES = {
  line = "lines lw 2",
  points = "points pt 6 ps 1.2 lw 1.5",
  both = "linespoints pt 7 lw 2",
  guide = "lines dt 2 lc rgb '#666666'",
}
-- Okabe and Ito's colours, which stay distinct to colour-blind readers.
local COLOURS = { "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000" }

plot.missing = "gnuplot was not found, so line plots are left out; install gnuplot-nox"

---In single quotes, gnuplot runs no backticks and expands no macros.
---@param text any
---@return string
local function quoted(text)
  -- A typographic apostrophe, because gnuplot misreads a doubled one at either end of a string.
  return "'" .. tostring(text or ""):gsub("%c", " "):gsub("'", "\u{2019}") .. "'"
end

---@param curve neap.Curve
---@return string
local function data_block(curve)
  check.keys(curve, { "x", "y", "label", "style" }, "a curve")
  check.that(
    type(curve.x) == "table" and type(curve.y) == "table" and #curve.x == #curve.y and #curve.x > 0,
    "a curve",
    "lists x and y of one length",
    curve
  )
  local lines = {}
  for n, x in ipairs(curve.x) do
    check.that(type(x) == "number" and type(curve.y[n]) == "number", "a curve", "lists of numbers", curve)
    lines[n] = native.number_text(x) .. " " .. native.number_text(curve.y[n])
  end
  return table.concat(lines, "\n")
end

---@param panel neap.Panel
---@param axis "x"|"y"
---@return string
local function axis_commands(panel, axis)
  local low, high, is_log = math.huge, -math.huge, (panel.log or ""):find(axis)
  for _, curve in ipairs(panel) do
    for _, value in ipairs(curve[axis]) do
      if value > 0 or not is_log then
        low, high = math.min(low, value), math.max(high, value)
      end
    end
  end
  local size, range, ticks = math.max(math.abs(low), math.abs(high)), "*:*", "autofreq"
  if is_log and low <= high and axis == "x" then
    range = ("%.17g:%.17g"):format(low / 1.2, high * 1.2)
    if #panel[1].x <= 8 then ticks = "(" .. table.concat(panel[1].x, ", ") .. ")" end
  elseif not is_log and high - low <= 1e-9 * size then
    local margin = size > 0 and 1e-3 * size or 1 -- Round-off is not worth an axis of its own.
    range = ("%.17g:%.17g"):format(low - margin, high + margin)
  end
  return ("set %srange [%s]; set %stics %s; set format %s '%%.12g'"):format(axis, range, axis, ticks, axis)
end

---@param panel neap.Panel
---@param script string[]
local function add_panel(panel, script)
  local keys, curves = { "title", "x", "y", "log" }, {} ---@type any[], string[]
  for n, curve in ipairs(panel) do
    keys[#keys + 1] = n
    local name = "$curve" .. #script
    table.insert(script, 1, ("%s << END\n%s\nEND"):format(name, data_block(curve)))
    curves[n] = ("%s with %s title %s"):format(
      name,
      STYLES[check.choice(curve.style or "line", check.names(STYLES), "style")],
      quoted(curve.label)
    )
  end
  check.keys(panel, keys, "a plot")
  check.that(#curves > 0, "a plot", "a list of curves", panel)
  script[#script + 1] = ("set title %s; set xlabel %s; set ylabel %s"):format(
    quoted(panel.title),
    quoted(panel.x),
    quoted(panel.y)
  )
  script[#script + 1] = "unset logscale"
    .. (panel.log and "; set logscale " .. check.choice(panel.log, { "x", "y", "xy" }, "log") or "")
  script[#script + 1] = axis_commands(panel, "x") .. "; " .. axis_commands(panel, "y")
  script[#script + 1] = "plot " .. table.concat(curves, ", ")
end

---@param panels neap.Panel[]
---@return string? png Nil when gnuplot is not installed.
function plot.png(panels)
  local columns = #panels > 1 and 2 or 1
  local rows = (#panels + columns - 1) // columns
  local script = {
    ("set terminal pngcairo noenhanced size %d,%d font 'sans,11'"):format(
      columns == 1 and 760 or 1100,
      rows * (columns == 1 and 520 or 380)
    ),
    "set output 'plot.png'; set grid lc rgb '#cccccc'; set key below height 1",
  }
  for n, colour in ipairs(COLOURS) do
    script[#script + 1] = ("set linetype %d lc rgb '%s'"):format(n, colour)
  end
  script[#script + 1] = ("set multiplot layout %d,%d"):format(rows, columns)
  for _, panel in ipairs(panels) do
    add_panel(panel, script)
  end

  local folder = native.temporary_folder()
  local _ <close> = setmetatable({}, { __close = function() native.remove_tree(folder) end })
  native.write_file(folder .. "/plot.gp", table.concat(script, "\n") .. "\nunset multiplot\n")
  local ran = native.execute({ "gnuplot", "--default-settings", "plot.gp" }, folder)
  if not ran then return nil end
  local file <close> = io.open(folder .. "/plot.png", "rb")
  local png = file and file:read "a" or ""
  if ran.status ~= 0 or not png:find("IEND", -8, true) then
    errors.fail("gnuplot could not draw a plot: %s", ran.output)
  end
  return png
end

---neap.plot(path, panel, ...)
---@param path string
---@param ... neap.Panel
function plot.save(path, ...)
  check.that(type(path) == "string" and path:match "%.png$", "a plot's path", "the name of a .png file", path)
  local png = plot.png { ... }
  if not png then errors.fail "gnuplot was not found; install gnuplot-nox" end
  native.write_file(path, png --[[@as string]])
end

return plot
