-- What a run is held against: an exact solution, a table from a paper, or one published value.
local boundary = require "neap.language.boundary"
local check = require "neap.check"
local errors = require "neap.errors"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local grids = require "neap.language.grid"
local kind = require "neap.language.kind"
local lookup = require "neap.language.lookup"
local planes = require "neap.running.output.planes"
local tables = require "neap.running.tables"

local reference = {}

---@class neap.Reference
---@field field string A field, a component, a column of the series, or a result.
---@field exact? fun(c: neap.Cell): neap.Value
---@field table? table<string, any[]>
---@field value? number
---@field column? string
---@field at? table<string, number>
---@field norm "max"|"l1"|"l2"

---@class neap.Comparison
---@field error number
---@field quantity string What the error is.
---@field panel fun(): neap.Panel

local KEYS = { "field", "exact", "table", "value", "column", "at", "norm", "decimal" }
local NORMS = { max = "largest error", l1 = "relative L1 error", l2 = "relative L2 error" }

---Checks one reference or a list of them, and reads their tables.
---@param given any
---@return neap.Reference[]
function reference.read(given)
  check.that(type(given) == "table", "reference", "a table such as { field = 'u', exact = fn }", given)
  local list = {}
  for n, spec in ipairs(given[1] and given or { given }) do
    check.keys(spec, KEYS, "a reference")
    check.that(type(spec.field) == "string", "field", "the name of what is compared", spec.field)
    local forms = (spec.exact and 1 or 0) + (spec.table and 1 or 0) + (spec.value and 1 or 0)
    if forms ~= 1 then errors.refuse "a reference needs one of `exact`, `table` and `value`" end
    check.that(spec.exact == nil or type(spec.exact) == "function", "exact", "a function of the cell", spec.exact)
    check.that(spec.value == nil or check.is_finite(spec.value), "value", "a number", spec.value)
    check.keys(spec.at or {}, grids.axis_names, "at")
    list[n] = { norm = check.choice(spec.norm or spec.exact and "l2" or "max", check.names(NORMS), "norm") }
    for key, value in pairs(spec) do
      list[n][key] = key == "table" and type(value) ~= "table" and tables.read(value, { decimal = spec.decimal })
        or value
    end
  end
  return list
end

---@param norm string
---@param wrong number
---@param whole number
---@return number
local function ratio(norm, wrong, whole)
  if norm == "max" then return wrong end
  if whole == 0 then
    return wrong == 0 and 0 or errors.fail "the reference is zero, so an error cannot be relative; use norm = 'max'"
  end
  return norm == "l2" and math.sqrt(wrong / whole) or wrong / whole
end

---@param spec neap.Reference
---@param run neap.Result
---@return number, function
local function against_function(spec, run)
  local state, mask = run.state, run.model.mask
  local read, vocabulary = planes.reader(state._scope, spec.field), state._vocabulary
  local function size(c, value)
    local parts = functions.vec(value)
    if spec.norm == "l2" then
      value = functions.dot(parts, parts)
    elseif #parts == 1 then
      value = functions.abs(parts[1])
    else
      value = functions.norm(parts)
    end
    if mask then return functions.where(functions.gt(c[mask], 0), 0, value) end
    return value
  end
  local sums = vocabulary[spec.norm == "max" and "max" or "sum"](vocabulary, "error", function(c)
    local exact = spec.exact(c)
    if functions.is_vector(exact) then exact = functions.vec(exact) end
    return { wrong = size(c, read(c) - exact), whole = size(c, exact) }
  end)(state)
  return ratio(spec.norm, sums.wrong, sums.whole),
    function()
      local ours, axis = planes.line(state, spec.field)
      local exact = planes.line(state, spec.exact)
      ours.label, exact.label, exact.style = "Neap", "exact", "guide"
      return { title = "Across the middle", x = axis, y = spec.field, ours, exact }
    end
end

local Probed =
  kind.new { fields = { value = fields.scalar }, params = { "at_x", "at_y", "at_z" } }
local probe = Probed:sum("probe", function(c)
  return lookup.sample(c, "value", functions.vec(c.dim, function(axis) return c["at_" .. grids.axis_names[axis]] end))
end)

---A function that interpolates a quantity, up to the walls where its field has boundaries.
---@param state neap.State
---@param name string
---@return fun(point: number[]): number
local function sampler(state, name)
  local field, component
  for key, each in pairs(state._scope.fields) do
    for n in ipairs(each.handles) do
      if each:component_name(n, key) == name and #check.names(each.rules) > 0 then
        field, component = each, n
      end
    end
  end
  for axis = 1, field and state.grid.dim or 0 do
    if not (field and field:boundary(axis, -1) and field:boundary(axis, 1)) then field = nil end
  end
  if not field then
    field, component = planes.computed(state, name), 1
    boundary.attach(field, { rest = boundary.neumann(0) })
  end
  local region = { x = 0, y = 0, z = state.grid.dim == 3 and 0 or nil }
  return function(point)
    local value = probe { value = field, region = region, at_x = point[1], at_y = point[2], at_z = point[3] or 0 }
    return functions.vec(value)[component]
  end
end

---@param series table<string, number[]>
---@param name string
---@return fun(point: number[]): number
local function series_sampler(series, name)
  return function(point)
    local times, values, n = series.time, series[name], 2
    if #times == 1 then return values[1] end
    while n < #times and times[n] < point[1] do
      n = n + 1
    end
    return values[n - 1] + (point[1] - times[n - 1]) / (times[n] - times[n - 1]) * (values[n] - values[n - 1])
  end
end

---Where a table's rows lie: for each axis its name, its limits, and a column or a fixed value.
---@param spec neap.Reference
---@param run neap.Result
---@return table[]
local function table_axes(spec, run)
  local grid, columns, axes = run.state.grid, spec.table or {}, {}
  if run.series[spec.field] and not run.state._scope.fields[spec.field] then
    return { { name = "time", low = 0, high = run.time, column = columns.time or columns.t } }
  end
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
---@param run neap.Result
---@return number, function
local function against_table(spec, run)
  local axes, free = table_axes(spec, run), nil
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
  if not free then errors.refuse "`at` fixes every coordinate, so the table has none to give" end
  local sample = free.name == "time" and series_sampler(run.series, spec.field) or sampler(run.state, spec.field)
  local published, ours = { x = {}, y = {}, label = "published", style = "points" }, { x = {}, y = {}, label = "Neap" }
  local function point_at(row, along)
    return functions.vec(
      #axes,
      function(n) return axes[n] == free and along or axes[n].fixed or axes[n].column[row] end
    )
  end
  local wrong, whole = 0, 0
  for row, expected in ipairs(value_column(spec, axes)) do
    local point, is_used = point_at(row), expected == expected
    for n, axis in ipairs(axes) do
      check.that(type(point[n]) == "number" and type(expected) == "number", "the table's columns", "numbers", "text")
      local slack = 1e-6 * (axis.high - axis.low)
      local is_inside = point[n] >= axis.low - slack and point[n] <= axis.high + slack
      if is_used and not is_inside and not (axis.name == "time" and point[n] > 0) then
        errors.refuse(
          "row %d of the table has %s = %s, outside %g to %g",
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
      local power, difference = spec.norm == "l2" and 2 or 1, math.abs(sample(point) - expected)
      wrong, whole =
        spec.norm == "max" and math.max(wrong, difference) or wrong + difference ^ power,
        whole + math.abs(expected) ^ power
      table.insert(published.x, free.column[row])
      table.insert(published.y, expected)
    end
  end
  if not published.x[1] then errors.refuse "the table has no value within the run" end
  return ratio(spec.norm, wrong, whole),
    function()
      for n = 1, 201 do
        ours.x[n] = free.low + (n - 1) / 200 * (free.high - free.low)
        ours.y[n] = sample(point_at(1, ours.x[n]))
      end
      return { x = free.name, y = spec.field, ours, published }
    end
end

---@param spec neap.Reference
---@param run neap.Result
---@return number, function
local function against_value(spec, run)
  local found = run.results[check.choice(spec.field, check.names(run.results), "result")]
  check.that(type(found) == "number", spec.field, "a number", found)
  return math.abs(found - spec.value) / (spec.value == 0 and 1 or math.abs(spec.value)),
    function()
      local series = run.series[spec.field]
      local ours = {
        x = series and run.series.time or { run.time },
        y = series or { found },
        label = "Neap",
        style = series and "line" or "points",
      }
      return {
        x = "time",
        y = spec.field,
        ours,
        { x = { 0, run.time }, y = { spec.value, spec.value }, label = "published", style = "guide" },
      }
    end
end

---@param spec neap.Reference
---@param run neap.Result
---@return neap.Comparison
function reference.compare(spec, run)
  local found, panel = (spec.exact and against_function or spec.table and against_table or against_value)(spec, run)
  return {
    error = found,
    panel = panel,
    quantity = ("%s in %s"):format(spec.value and "relative error" or NORMS[spec.norm], spec.field),
  }
end

return reference
