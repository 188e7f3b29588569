-- Plots, drawn by gnuplot from a CSV and a script that both stay readable, so that a plot can be restyled.
local check = require "neap.check"
local compose = require "neap.running.output.gnuplot"
local errors = require "neap.errors"
local native = require "neap.native"
local ranks = require "neap.running.ranks"

local plot = {}

local SPANS = 2000

plot.missing = "gnuplot was not found, so line plots are left out; install gnuplot-nox"

---A column of the series as a curve with a few points for each pixel: the extremes of each short span of time.
---@param times number[]
---@param values number[]
---@return neap.Curve
function plot.history(times, values)
  local curve, span, first, low, high = { x = {}, y = {} }, (times[#times] - times[1]) / SPANS, 1, 1, 1
  for n = 2, #times + 1 do
    if n > #times or times[n] > times[first] + span then
      for _, kept in ipairs { math.min(low, high), low ~= high and math.max(low, high) or nil } do
        curve.x[#curve.x + 1], curve.y[#curve.y + 1] = times[kept], values[kept]
      end
      first, low, high = n, n, n
    else
      low, high = values[n] < values[low] and n or low, values[n] > values[high] and n or high
    end
  end
  return curve
end

---A plot's files by name: its data, its script, and unless gnuplot is missing its PNG and SVG.
---@param name string Letters, digits, - and _.
---@param panels neap.Panel[]
---@param how? { data_file?: string, png_only?: boolean }
---@return table<string, string>
function plot.files(name, panels, how)
  local data_file = how and how.data_file or name .. ".csv"
  local script, data = compose(name, data_file, panels)
  if how and how.png_only then script = script:gsub("[^\n]*\n$", "") end
  local files, folder = { [name .. ".gp"] = script, [data_file] = data }, native.temporary_folder()
  local _ <close> = setmetatable({}, { __close = function() native.remove_tree(folder) end })
  for file, text in pairs(files) do
    native.write_file(folder .. "/" .. file, text)
  end
  local ran = native.execute({ "gnuplot", "--default-settings", "./" .. name .. ".gp" }, folder)
  for _, extension in ipairs(ran and { ".png", ".svg" } or {}) do
    local file <close> = io.open(folder .. "/" .. name .. extension, "rb")
    files[name .. extension] = file and file:read "a"
  end
  if ran and (ran.status ~= 0 or not (files[name .. ".png"] or ""):find("IEND", -8, true)) then
    errors.fail("gnuplot could not draw a plot: %s", ran.output)
  end
  return files
end

---Writes a plot's files into a command's folder.
---@param folder neap.Folder
---@param name string
---@param panels neap.Panel[]
---@return string? svg Nil when gnuplot is not installed.
function plot.write(folder, name, panels)
  local files = plot.files(name, panels)
  for file, bytes in pairs(files) do
    folder:write(file, bytes)
  end
  return files[name .. ".svg"]
end

---neap.plot(path, panel, ...)
---@param path string
---@param ... neap.Panel
function plot.save(path, ...)
  check.that(type(path) == "string" and path:match "%.png$", "a plot's path", "the name of a .png file", path)
  local folder, stem = path:match "^(.-)([^/]*)%.png$"
  local name = stem:gsub("[^%w_-]", "_")
  local files = plot.files(name, { ... }, { data_file = name .. ".plot.csv" }) -- NAME.csv may be the user's own.
  if not files[name .. ".png"] then errors.fail "gnuplot was not found; install gnuplot-nox" end
  for file, bytes in pairs(files) do
    native.write_file(file == name .. ".png" and path or folder .. file, bytes)
  end
end

plot.files, plot.save = ranks.on_first(plot.files), ranks.on_first(plot.save)

return plot
