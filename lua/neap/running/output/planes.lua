-- A plane of a state's values as curves for a plot: an image, contours or a line. A 3-D state is cut halfway along z.
local check = require "neap.check"
local errors = require "neap.errors"
local functions = require "neap.language.functions"
local quantities = require "neap.running.output.quantities"
local recall = require "neap.language.recall"
local state = require "neap.language.state"

local planes = {}

local MOST_POINTS = 320 -- Along an axis.

---The run keeps the kernel and the field, so that a step may plot as often as it likes.
---@param of any
---@param what neap.Quantity
---@return neap.Field
local function computed(of, what)
  local scope = state.scope_of(of)
  return recall(scope and scope.grid.run.plotted or {}, what, ("%p"):format(scope), function()
    local drawn = quantities.new(of, what)
    local binding = drawn.bind(drawn.scratch)
    return binding.trace, function()
      binding:enqueue()
      return drawn.scratch
    end
  end)()
end

---@param of any
---@param what neap.Quantity
---@param most? integer Points along an axis. Beyond that, cells are skipped.
---@return { x: number[], y: number[], [integer]: number[] } By row.
local function plane(of, what, most)
  local field = computed(of, what)
  local grid, result = field.grid, { x = {}, y = {} }
  if grid.dim == 1 then errors.refuse "a 1-D grid has no plane to show; plot field:values() against grid:centres(1)" end
  local xs, ys = grid:centres(1), grid:centres(2)
  local skip_x, skip_y = (#xs - 1) // (most or MOST_POINTS) + 1, (#ys - 1) // (most or MOST_POINTS) + 1
  for j = (skip_y + 1) // 2, #ys, skip_y do
    local values, row = field:values { y = j - 1, z = grid.cells[3] and grid.cells[3] // 2 }, {}
    for i = (skip_x + 1) // 2, #xs, skip_x do
      result.x[#row + 1], row[#row + 1] = xs[i], values[i]
    end
    result.y[#result + 1], result[#result + 1] = ys[j], row
  end
  field:discard()
  return result
end

---@param of any A state or a flow.
---@param what neap.Quantity
---@param options? { mask?: string, points?: integer } Cells where the mask is above zero are left blank.
---@return neap.Curve
function planes.image(of, what, options)
  options = options or {}
  check.keys(options, { "mask", "points" }, "neap.image")
  local rows, mask = plane(of, what, options.points), options.mask and plane(of, options.mask, options.points)
  local curve, spacing = { x = {}, y = {}, value = {}, style = "image" }, of.grid.spacing
  -- An image needs two points along each axis.
  for j = 1, math.max(2, #rows.y) do
    for i = 1, math.max(2, #rows.x) do
      local n, row, column = #curve.x + 1, math.min(j, #rows.y), math.min(i, #rows.x)
      curve.x[n], curve.y[n] = rows.x[i] or rows.x[1] + spacing[1] / 2, rows.y[j] or rows.y[1] + spacing[2] / 2
      curve.value[n] = mask and mask[row][column] > 0 and 0 / 0 or tonumber(("%.6g"):format(rows[row][column]))
    end
  end
  return curve
end

---The values along the grid's longer axis in the plane, through the middle.
---@param of any
---@param what neap.Quantity
---@return neap.Curve
---@return string axis
function planes.line(of, what)
  local drawn, cells = quantities.new(of, what), of.grid.cells
  local axis, other = table.unpack(cells[1] >= (cells[2] or 0) and { "x", "y" } or { "y", "x" })
  local middle = cells[2] and math.min(cells[1], cells[2]) // 2
  local region = { [other] = middle, z = cells[3] and cells[3] // 2 }
  drawn.write(region) -- The rest of the field is never touched, so it takes no memory.
  local values = drawn.scratch:values(region)
  drawn.scratch:discard()
  return { x = of.grid:centres(axis), y = values }, axis
end

---Lines of equal value, by marching squares.
---@param of any A state or a flow.
---@param what neap.Quantity
---@param levels number[]
---@return neap.Curve
function planes.contours(of, what, levels)
  check.that(functions.is_vector(levels), "the levels", "a list of numbers", levels)
  check.list(levels, "the levels")
  local rows = plane(of, what)
  local curve = { x = { rows.x[1] }, y = { 0 / 0 }, style = "contour" }
  for _, level in ipairs(levels) do
    for j = 1, #rows.y - 1 do
      for i = 1, #rows.x - 1 do
        local found = 0
        for edge = 0, 3 do
          -- Round the square, from its lower left corner.
          local i0, j0, i1, j1 =
            i + (edge + 1) // 2 % 2, j + edge // 2, i + (edge + 2) // 2 % 2, j + (edge + 1) // 2 % 2
          local a, b = rows[j0][i0] - level, rows[j1][i1] - level
          if (a < 0) ~= (b < 0) then
            local n, share = #curve.x + 1, a / (a - b)
            curve.x[n], curve.y[n] =
              rows.x[i0] + share * (rows.x[i1] - rows.x[i0]), rows.y[j0] + share * (rows.y[j1] - rows.y[j0])
            found = found + 1
            if found % 2 == 0 then
              curve.x[n + 1], curve.y[n + 1] = curve.x[n], 0 / 0
            end
          end
        end
      end
    end
  end
  return curve
end

return planes
