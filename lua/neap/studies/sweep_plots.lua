-- The plots that compare a sweep's runs.
local Pictures = require "neap.running.output.pictures"
local check = require "neap.check"
local convergence = require "neap.studies.convergence"
local errors = require "neap.errors"
local palettes = require "neap.running.output.palettes"
local planes = require "neap.running.output.planes"
local plot = require "neap.running.output.plot"

local sweep_plots = {}

local IMAGE_POINTS, MOST_IMAGES, MOST_PANELS, MOST_LINE_POINTS = 128, 24, 12, 2000
local ABSCISSAS = { "x", "y", "z", "t", "time", "iteration" }

---Keeps what the plots need of a run, before its fields are freed.
---@param row neap.SweepRow
---@param run neap.Result
function sweep_plots.keep(row, run)
  local picture = Pictures.new(run.model).list[1]
  if not picture then return end
  if run.state.grid.dim > 1 then
    row.image = planes.image(run.state, picture.quantity, { mask = run.model.mask, points = IMAGE_POINTS })
  end
  local curve, axis = planes.line(run.state, picture.quantity)
  row.line = { curve = curve, axis = axis, name = picture.title }
end

---@param sweep neap.Sweep
---@param row neap.SweepRow
---@param without? string
---@return string
local function label(sweep, row, without)
  local parts = {}
  for _, name in ipairs(sweep.varied) do
    local value = row.options[name]
    parts[#parts + 1] = name ~= without
        and value ~= nil
        and (type(value) == "string" and value or name .. "=" .. check.show(value))
      or nil
  end
  return table.concat(parts, " ")
end

---@param sweep neap.Sweep
---@param panel neap.Panel
---@param abscissa fun(row: neap.SweepRow): number
---@return neap.Panel
---@return table<neap.Curve, number> orders The last that each curve has.
local function error_panel(sweep, panel, abscissa)
  local fields, orders = {}, {}
  for _, row in ipairs(sweep) do
    fields[row.field or "error"] = row.error and true or fields[row.field or "error"]
  end
  local measured = table.concat(check.names(fields), ", ")
  panel.y = sweep.is_estimate and "estimated error in " .. measured
    or sweep.against == "finest" and ("difference in %s from the finest run"):format(measured)
    or measured == "error" and measured
    or "error in " .. measured
  panel.log = "xy"
  for _, ladder in ipairs(convergence.ladders(sweep, sweep.resolution)) do
    local curve = { x = {}, y = {}, label = label(sweep, ladder[1], sweep.resolution), style = "both" }
    for _, row in ipairs(ladder) do
      if row.error and row.error > 0 then
        orders[curve] = row.order or orders[curve]
        curve.x[#curve.x + 1], curve.y[#curve.y + 1] = abscissa(row), row.error
      end
    end
    panel[#panel + 1] = curve.x[1] and curve or nil
  end
  return panel, orders
end

---Adds a line for each whole order, beside the first curve whose measured order rounds to it.
---@param panel neap.Panel
---@param orders table<neap.Curve, number>
---@return neap.Panel
local function with_guides(panel, orders)
  local guides = {}
  for _, curve in ipairs(panel) do
    local last = #curve.x
    local whole = math.floor((orders[curve] or 0) + 0.5) * (curve.x[last] > curve.x[1] and -1 or 1)
    if whole ~= 0 and last > 1 and not guides[whole] then
      local ends = { 0.6 * curve.y[last] * (curve.x[1] / curve.x[last]) ^ whole, 0.6 * curve.y[last] }
      guides[whole] =
        { x = { curve.x[1], curve.x[last] }, y = ends, label = "order " .. math.abs(whole), style = "guide" }
    end
  end
  for _, guide in pairs(guides) do
    table.insert(panel, guide)
  end
  return panel
end

---Panels by key, in the order in which they are first asked for.
---@return neap.Panel[]
---@return fun(spec: neap.Panel, x: number[], y: number[], label: string)
local function overlays()
  local panels, by_key = {}, {}
  return panels,
    function(spec, x, y, name)
      local key, curve = ("%s/%s/%s"):format(spec.title, spec.x, spec.y), { x = {}, y = {}, label = name }
      if type(y) ~= "table" or #x ~= #y or type(x[1]) ~= "number" or type(y[1]) ~= "number" then return end
      for n = 1, #x, (#x - 1) // MOST_LINE_POINTS + 1 do
        curve.x[#curve.x + 1], curve.y[#curve.y + 1] = x[n], y[n]
      end
      curve.style = #x < 4 and "both" or nil
      if not by_key[key] and #panels < MOST_PANELS then
        by_key[key], panels[#panels + 1] = spec, spec
      end
      table.insert(by_key[key] or {}, curve)
    end
end

---@param sweep neap.Sweep
---@return table<string, neap.Panel[]>
local function curves(sweep)
  local profiles, add_profile = overlays()
  local residuals, add_residual = overlays()
  local series, add_series = overlays()
  for _, row in ipairs(sweep) do
    local name = label(sweep, row)
    if row.line then
      add_profile(
        { title = "Across the middle", x = row.line.axis, y = row.line.name },
        row.line.curve.x,
        row.line.curve.y,
        name
      )
    end
    for title, columns in pairs(row.results) do
      for _, axis in ipairs(type(columns) == "table" and ABSCISSAS or {}) do
        for y, values in pairs(type(columns[axis]) == "table" and columns or {}) do
          if y == "residual" then
            local seconds = {}
            for n, done in ipairs(columns[axis]) do
              seconds[n] = row.seconds * done / math.max(1, columns[axis][#values])
            end
            add_residual({ x = axis, y = y, log = "xy" }, columns[axis], values, name)
            add_residual({ x = "seconds", y = y, log = "xy" }, seconds, values, name)
          elseif y ~= axis then
            add_profile({ title = title, x = axis, y = y }, columns[axis], values, name)
          end
        end
      end
    end
    for y, values in pairs(row.series or {}) do
      if y ~= "step" and y ~= "time" then add_series({ x = "time", y = y }, row.series.time, values, name) end
    end
  end
  return { profiles = profiles, residuals = residuals, series = series }
end

---@param sweep neap.Sweep
---@return neap.Panel[]
local function images(sweep)
  local panels, scale = {}, { math.huge, -math.huge }
  for _, row in ipairs(sweep) do
    if row.image and #panels < MOST_IMAGES then
      table.insert(panels, { title = ("%s: %s"):format(row.line.name, label(sweep, row)), colours = scale, row.image })
      for _, value in ipairs(row.image.value) do
        scale[1], scale[2] = value < scale[1] and value or scale[1], value > scale[2] and value or scale[2]
      end
    end
  end
  scale[1], scale[2] = palettes.ends(scale[1], scale[2])
  return panels
end

---@param sweep neap.Sweep
---@param folder neap.Folder
function sweep_plots.write(sweep, folder)
  local plots, lacks_gnuplot = curves(sweep), false
  plots.fields = images(sweep)
  plots.cost =
    { (error_panel(sweep, { title = "Error against cost", x = "seconds" }, function(row) return row.seconds end)) }
  if sweep.resolution then
    local panel = { title = "Error against resolution", x = sweep.resolution }
    plots.error =
      { with_guides(error_panel(sweep, panel, function(row) return row.options[sweep.resolution] or (0 / 0) end)) }
  end
  for name, panels in pairs(plots) do
    if panels[1] and panels[1][1] then lacks_gnuplot = not plot.write(folder, name, panels) end
  end
  if lacks_gnuplot then errors.note("%s", plot.missing) end
end

return sweep_plots
