-- Holds a field, or a column of the series, to the rows of a table.
local check = require "neap.check"
local errors = require "neap.errors"
local functions = require "neap.language.functions"
local grids = require "neap.language.grid"
local norms = require "neap.running.reference.norms"
local polynomial = require "neap.language.polynomial"
local sampler = require "neap.running.reference.sampler"

local SERIES_ROWS = 5 -- On each side of a time, for interpolation.

---@param series table<string, number[]>
---@param name string
---@return fun(points: number[][]): number[]
local function series_sampler(series, name)
  local after = 1 -- A table's rows are mostly in order, so each search starts from the last.
  local function at(time)
    local times, values = {}, {}
    while after < #series.time and series.time[after] < time or after > 1 and series.time[after - 1] >= time do
      after = after + (series.time[after] < time and 1 or -1)
    end
    local first = math.max(1, math.min(after - SERIES_ROWS, #series.time - 2 * SERIES_ROWS + 1))
    for n = first, math.min(first + 2 * SERIES_ROWS - 1, #series.time) do
      times[#times + 1], values[#values + 1] = series.time[n], { series[name][n] }
    end
    return polynomial.adaptive(times, values, time)[1]
  end
  return function(points) return functions.vec(#points, function(n) return at(points[n][1]) end) end
end

---Where a table's rows lie: for each axis its name, its limits, and a column or a fixed value.
---@param spec neap.Reference
---@param grid neap.Grid
---@return table[]
local function space_axes(spec, grid)
  local columns, axes = spec.table or {}, {}
  for axis = 1, grid.dim do
    local name, low = grids.axis_names[axis], grid.origin[axis]
    local fixed = spec.at and spec.at[name] or not columns[name] and grid.cells[axis] == 1 and low or nil
    axes[axis] =
      { name = name, low = low, high = low + grid.size[axis], fixed = fixed, column = not fixed and columns[name] }
  end
  return axes
end

---@param spec neap.Reference
---@param axes table[]
---@return any[]
local function value_column(spec, axes)
  local columns, others = spec.table or {}, {}
  for name, column in pairs(columns) do
    local is_axis = false
    for _, axis in ipairs(axes) do
      is_axis = is_axis or axis.column == column
    end
    others[#others + 1] = not is_axis and name or nil
  end
  local found = columns[spec.column or spec.field] or not spec.column and #others == 1 and columns[others[1]]
  if not found then
    errors.refuse("the table: %s; name one as `column`", check.unknown("column", spec.column or spec.field, others))
  end
  return found
end

---@param spec neap.Reference
---@param axes table[]
---@return table axis The first that the table gives.
local function free_axis(spec, axes)
  local free
  for _, axis in ipairs(axes) do
    if not (axis.fixed or axis.column) then
      errors.refuse(
        "the table has no column %s, only %s; add one, or fix it as in at = { %s = 0.5 }",
        axis.name,
        table.concat(check.names(spec.table), ", "),
        axis.name
      )
    end
    free = free or axis.column and axis
  end
  return free or errors.refuse "`at` fixes every coordinate, so the table has none to give"
end

---@param axes table[]
---@param row integer
---@return number[]
local function point_of(axes, row)
  return functions.vec(#axes, function(n) return axes[n].fixed or axes[n].column[row] end)
end

---The rows that have a value within the run.
---@param spec neap.Reference
---@param axes table[]
---@return { points: number[][], x: number[], y: number[] }
local function used_rows(spec, axes)
  local free, rows = free_axis(spec, axes), { points = {}, x = {}, y = {} }
  for row, expected in ipairs(value_column(spec, axes)) do
    local point, is_used = point_of(axes, row), expected == expected
    for n, axis in ipairs(axes) do
      check.that(type(point[n]) == "number" and type(expected) == "number", "the table's columns", "numbers", "text")
      local slack = 1e-6 * (axis.high - axis.low)
      local is_inside = point[n] >= axis.low - slack and point[n] <= axis.high + slack
      if is_used and not is_inside and not (axis.name == "time" and point[n] > 0) then
        errors.refuse(
          "row %d of the table has %s = %s, outside %.14g to %.14g",
          row,
          axis.name,
          check.show(point[n]),
          axis.low,
          axis.high
        )
      end
      is_used = is_used and is_inside -- A series may end before its table does.
    end
    if is_used then
      table.insert(rows.points, point)
      table.insert(rows.x, free.column[row])
      table.insert(rows.y, expected)
    end
  end
  if not rows.x[1] then errors.refuse "the table has no value within the run" end
  return rows
end

---@param spec neap.Reference
---@param watched neap.Watched
---@return neap.Judge
return function(spec, watched)
  local state, ending = watched.model.state, watched.ending
  local sample ---@type function
  local function is_series() return watched.series.columns[spec.field] and not state._scope.fields[spec.field] end
  local at_end = ending:follow(function()
    if is_series() then return { 0 } end -- It has its own times.
    sample = sample or sampler(watched.model, spec.field)
    return sample(used_rows(spec, space_axes(spec, state.grid)).points)
  end)
  return function(run)
    local columns, last = spec.table or {}, math.max(run.time, ending:is_missed() and ending.time or 0)
    local axes = is_series() and { { name = "time", low = 0, high = last, column = columns.time or columns.t } }
      or space_axes(spec, state.grid)
    local rows = used_rows(spec, axes)
    if is_series() then sample = series_sampler(run.series, spec.field) end
    local found = is_series() and sample(rows.points) or at_end()
    local wrong = functions.vec(#rows.y, function(n) return found[n] - rows.y[n] end)
    return norms.ratio(spec.norm, norms.total(spec.norm, wrong, #wrong), norms.total(spec.norm, rows.y, #wrong)),
      function()
        local free, x, points = free_axis(spec, axes), {}, {}
        for n = 1, 201 do
          x[n], points[n] = free.low + (n - 1) / 200 * (free.high - free.low), point_of(axes, 1)
          points[n][check.find(axes, free)] = x[n]
        end
        return {
          x = free.name,
          y = spec.field,
          { x = x, y = sample(points), label = "Neap" },
          { x = rows.x, y = rows.y, label = "published", style = "points" },
        }
      end
  end
end
