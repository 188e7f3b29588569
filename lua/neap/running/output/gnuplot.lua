-- Turns panels of curves into a gnuplot script and its CSV.
local check = require "neap.check"
local csv = require "neap.running.output.csv"
local native = require "neap.native"
local palettes = require "neap.running.output.palettes"

---@class neap.Curve
---@field x number[]
---@field y number[] A NaN breaks a line.
---@field value? number[] Of an image, whose points fill a grid, x fastest.
---@field label? string
---@field style? "line"|"points"|"both"|"guide"|"contour"|"image"

---A list of curves, with these keys.
---@class neap.Panel
---@field title? string
---@field x? string The axis's label.
---@field y? string
---@field log? "x"|"y"|"xy"
---@field colours? number[] The values at the ends of an image's scale.
---@field [integer] neap.Curve

local STYLES = {
  line = "lines lw 2",
  points = "points pt 6 ps 1.2 lw 1.5",
  both = "linespoints pt 7 lw 2",
  guide = "lines lw 1.5 lc rgb '#666666'",
  contour = "lines lw 1 lc rgb '#222222'",
  image = "image",
}
-- Okabe and Ito's colours, which stay distinct to colour-blind readers.
local COLOURS = { "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000" }
local COLUMNS = { "panel", "curve", "x", "y", "value" }
local MOST_TICKS = 8
local AXIS_CHARACTERS = 42 -- That fit side by side under the narrowest panel.

---@param text any
---@return string
local function one_line(text) return (native.to_utf8(tostring(text or "")):gsub("%c", " ")) end

---In single quotes, gnuplot runs no backticks and expands no macros.
---@param text any
---@return string
local function quoted(text)
  -- A typographic apostrophe, because gnuplot misreads a doubled one at either end of a string.
  return "'" .. one_line(text):gsub("'", "\u{2019}") .. "'"
end

---Adds a curve's rows to the data, and gives what plots them.
---@param data table<string, any[]>
---@param panel neap.Panel
---@param curve neap.Curve
---@param dashes integer
---@return string
local function add_curve(data, panel, curve, dashes)
  check.keys(curve, { "x", "y", "value", "label", "style" }, "a curve")
  local is_pair = type(curve.x) == "table" and type(curve.y) == "table" and #curve.x == #curve.y and #curve.x > 0
  check.that(is_pair, "a curve", "lists x and y of one length", curve)
  local style, first = check.choice(curve.style or "line", check.names(STYLES), "style"), #data.x + 1
  -- gnuplot does not read a quotation mark within a quoted cell.
  local title, label = one_line(panel.title):gsub('"', "\u{201d}"), one_line(curve.label):gsub('"', "\u{201d}")
  for n, x in ipairs(curve.x) do
    check.that(type(x) == "number" and type(curve.y[n]) == "number", "a curve", "lists of numbers", curve)
    local row = first + n - 1
    data.panel[row], data.curve[row], data.x[row], data.y[row] = title, label, x, curve.y[n]
    data.value[row] = curve.value and curve.value[n] or ""
  end
  local look = STYLES[style] .. (dashes > 1 and STYLES[style]:find "^lines" and " dt " .. dashes or "")
  local columns = style == "image" and "3:4:5" or "3:4"
  return ("data every ::%d::%d using %s with %s title %s"):format(first, #data.x, columns, look, quoted(curve.label))
end

---@param panel neap.Panel
---@param key "x"|"y"|"value"
---@param is_log? any
---@return number low
---@return number high
local function extent(panel, key, is_log)
  local low, high = math.huge, -math.huge
  for _, curve in ipairs(panel) do
    for _, value in ipairs(curve[key] or {}) do
      if check.is_finite(value) and (value > 0 or not is_log) then
        low, high = value < low and value or low, value > high and value or high
      end
    end
  end
  return low, high
end

---A few sizes on a logarithmic axis are best marked one by one.
---@param panel neap.Panel
---@return string
local function size_ticks(panel)
  local ticks = {}
  for _, curve in ipairs(panel) do
    for _, x in ipairs(curve.x) do
      if #ticks > MOST_TICKS or tonumber(("%.4g"):format(x)) ~= x then return "autofreq" end
      if not check.find(ticks, x) then table.insert(ticks, x) end
    end
  end
  return "(" .. table.concat(ticks, ", ") .. ")"
end

---gnuplot does not look at how long its labels are, and far from the origin they would run into each other.
---@param low number
---@param high number
---@return string ticks
---@return integer? longest Of the labels, if they are long.
local function spaced_ticks(low, high)
  local span = high - low
  local decade = 10.0 ^ math.floor(math.log(span / 10, 10))
  for _, factor in ipairs { 1, 2, 5, 10, 20, 50 } do
    local step, longest = factor * decade, 0
    local first, last = math.floor(low / step), math.ceil(high / step)
    for n = first, last do
      longest = math.max(longest, #("%.12g"):format(n * step))
    end
    if longest <= 4 and last - first <= 10 then break end
    if (last - first) * (longest + 1) <= AXIS_CHARACTERS or step > span / 4 then
      return ("%.12g"):format(step), longest
    end
  end
  return "autofreq"
end

---@param panel neap.Panel
---@param axis "x"|"y"
---@return string
local function axis_commands(panel, axis)
  local is_log = (panel.log or ""):find(axis)
  local low, high = extent(panel, axis, is_log)
  local size, range, ticks = math.max(math.abs(low), math.abs(high)), "*:*", "autofreq"
  local longest
  if low > high then
    range = "0.1:1"
  elseif is_log and axis == "x" then
    range, ticks = ("%.17g:%.17g"):format(low / 1.2, high * 1.2), size_ticks(panel)
  elseif high - low <= 1e-9 * size then
    local margin = size > 0 and 1e-3 * size or 1 -- Round-off is not worth an axis of its own.
    range = ("%.17g:%.17g"):format(low - margin, high + margin)
  elseif axis == "x" and high - low > 1e-300 and high - low < math.huge then
    ticks, longest = spaced_ticks(low, high)
  end
  local commands = ("set %srange [%s]; set %stics %s; set format %s '%%.12g'"):format(axis, range, axis, ticks, axis)
  if axis == "y" then return commands end
  local overhangs = longest and panel[1].style ~= "image" -- The last label is centred on the panel's edge.
  return commands .. (overhangs and "; set rmargin " .. longest // 2 + 2 or "; unset rmargin")
end

---Height over width, for a panel that shows a plane.
---@param panel neap.Panel
---@return number?
local function aspect(panel)
  local style = type(panel[1]) == "table" and panel[1].style
  if style ~= "image" and style ~= "contour" then return nil end
  local left, right = extent(panel, "x")
  local bottom, top = extent(panel, "y")
  return right > left and math.max(1 / 8, math.min(2, (top - bottom) / (right - left))) or 1
end

---@param panel neap.Panel
---@return string
local function shape_commands(panel)
  local ratio = aspect(panel)
  if not ratio then return "set size noratio; set autoscale; set grid" end
  local commands = ("set size ratio %.4g; set autoscale fix; unset grid"):format(ratio)
  local low, high = extent(panel, "value")
  if low > high then return commands end
  local from, to = table.unpack(panel.colours or { palettes.ends(low, high) })
  check.that(check.is_finite(from) and check.is_finite(to), "colours", "two numbers", panel.colours)
  local list = {}
  for n, colour in ipairs(palettes.between(from, to)) do
    list[n] = ("%d '#%06x'"):format(n, colour)
  end
  return ("%s\nset cbrange [%.17g:%.17g]; set palette defined (%s)"):format(
    commands,
    from,
    to,
    table.concat(list, ", ")
  )
end

---@param panel neap.Panel
---@param data table<string, any[]>
---@return string
local function panel_commands(panel, data)
  local keys, curves = { "title", "x", "y", "log", "colours" }, {} ---@type any[], string[]
  check.that(type(panel) == "table" and panel[1], "a plot", "a list of curves", panel)
  local guides = 0
  for n, curve in ipairs(panel) do
    local is_guide = type(curve) == "table" and curve.style == "guide"
    guides = guides + (is_guide and 1 or 0)
    keys[#keys + 1], curves[n] = n, add_curve(data, panel, curve, 1 + (is_guide and guides or (n - 1) // #COLOURS))
  end
  check.keys(panel, keys, "a plot")
  return table.concat({
    ("\nset title %s; set xlabel %s; set ylabel %s"):format(quoted(panel.title), quoted(panel.x), quoted(panel.y)),
    "unset logscale" .. (panel.log and "; set logscale " .. check.choice(panel.log, { "x", "y", "xy" }, "log") or ""),
    shape_commands(panel),
    axis_commands(panel, "x") .. "; " .. axis_commands(panel, "y"),
    "plot " .. table.concat(curves, ", \\\n  "),
  }, "\n")
end

---@param panels neap.Panel[]
---@return integer rows
---@return integer columns
---@return string size In pixels.
local function layout(panels)
  local ratio, most_curves = aspect(panels[1]), 0
  for _, panel in ipairs(panels) do
    most_curves = math.max(most_curves, #panel)
  end
  local columns = ratio and ratio < 0.4 and 1
    or #panels == 1 and 1
    or ratio and (#panels == 3 or #panels > 4) and 3
    or 2
  local rows = (#panels + columns - 1) // columns
  local height = ((#panels == 1 or ratio and #panels == 2 and columns == 2) and 560 or columns == 1 and 300 or 400)
    + 18 * math.max(0, most_curves - 4)
  return rows, columns, ("%d,%d"):format(#panels == 1 and 760 or columns == 3 and 1350 or 1100, rows * height)
end

---@param name string The stem of the files.
---@param data_file string
---@param panels neap.Panel[]
---@return string script
---@return string data
local function compose(name, data_file, panels)
  local data, body = { panel = {}, curve = {}, x = {}, y = {}, value = {} }, {}
  check.that(panels[1], "a plot", "one panel or more", nil)
  for n, panel in ipairs(panels) do
    body[n] = panel_commands(panel, data)
  end
  local rows, columns, size = layout(panels)
  local script = {
    ("# Draws %s.png and %s.svg: gnuplot %s.gp"):format(name, name, name),
    ("data = '%s'; set datafile separator comma; set encoding utf8"):format(data_file),
    "if (exists('as_svg')) {",
    ("  set terminal svg noenhanced size %s font 'sans,14' background 'white'; set output '%s.svg'"):format(size, name),
    "} else {",
    ("  set terminal pngcairo noenhanced size %s font 'sans,11'; set output '%s.png'"):format(size, name),
    "}",
    "set grid lc rgb '#cccccc'; set key below height 1",
  }
  for n, colour in ipairs(COLOURS) do
    script[#script + 1] = ("set linetype %d lc rgb '%s'"):format(n, colour)
  end
  script[#script + 1] = "set linetype cycle " .. #COLOURS
  script[#script + 1] = ("set multiplot layout %d,%d\n%s\n\nunset multiplot"):format(
    rows,
    columns,
    table.concat(body, "\n")
  )
  script[#script + 1] = ("if (!exists('as_svg')) { as_svg = 1; load '%s.gp' }\n"):format(name)
  return table.concat(script, "\n"), csv.format(COLUMNS, data)
end

return compose
