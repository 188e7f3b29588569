-- What a function reads from a point: the point's own fields, and the grid's where the point is.
local cell = require "neap.language.cell"
local check = require "neap.check"
local errors = require "neap.errors"
local grids = require "neap.language.grid"
local lookup = require "neap.language.lookup"
local symbol = require "neap.language.symbol"

-- In a list of the cells round some points, this field says whose each entry is.
local view = { POINT = "list point" }

local ORIGIN = { 0, 0, 0 }

---@param trace neap.Trace
---@return neap.Value
local function number(trace)
  if trace.scope.list then return trace:load(view.POINT, 1, ORIGIN) end
  return trace:index(1, 0)
end

---@param trace neap.Trace
---@param name string
---@return neap.Value
local function read_own(trace, name)
  return cell.shaped(trace:field(name), function(component)
    if trace.scope.list then return trace:gather(name, component, { number(trace) }, 0, 0) end
    return trace:read(trace:input(name, component), ORIGIN)
  end)
end

---A neighbour of a point is the same point, moved by so many cells.
---@param c neap.Cell
---@return neap.Value
local function position(c)
  local trace, stored = c._trace, read_own(c._trace, "position")
  return symbol.vector(#stored, function(axis) return stored[axis] + c._at[axis] * trace:spacing(axis) end)
end

---@param c neap.Cell
---@param name any
---@return neap.Value? Nil for what a point has as a cell does.
function view.read(c, name)
  local trace, axis = c._trace, check.find(grids.axis_names, name)
  if name == "index" then return number(trace) end
  if name == "position" then return position(c) end
  if axis and axis > trace.grid.dim then errors.refuse("a %d-D grid has no %s", trace.grid.dim, name) end
  if axis then return position(c)[axis] end
  if not trace.vocabulary.fields[name] then return nil end
  if trace:field(name).grid == (trace.scope.list and trace.scope.other or trace.grid) then
    return read_own(trace, name)
  end
  if trace.grid.order > 2 then return lookup.interpolate(c, name, position(c), trace.grid.order) end
  return lookup.sample(c, name, position(c))
end

return view
