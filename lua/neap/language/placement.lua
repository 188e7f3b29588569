-- Finds where a NetCDF variable lies on a field's grid, from its coordinates.
local errors = require "neap.errors"
local grids = require "neap.language.grid"
local native = require "neap.native"

local placement = {}

---An axis of a variable, with its coordinates, rising, if it has any.
---@class neap.FileAxis
---@field name string
---@field length integer
---@field is_f32 boolean
---@field has_units boolean
---@field [integer] number

---For each axis, where the file's points lie, counted in cells from the grid's first centre.
---@class neap.FilePlacement
---@field matches boolean They are the field's own points.
---@field shape string The file's, as in "16 x 8".
---@field face_axis integer Along which the variable lies on faces, or 0.
---@field [integer] { wraps: boolean?, [integer]: number }

local SAME = 1e-3 -- Of a cell: coordinates that differ by less have only been rounded.
local OVERHANG = 0.75 -- Of the file's last spacing. Half would do if cells were never stretched.

---The points of a field along an axis.
---@class neap.FieldAxis
---@field name string
---@field length integer
---@field first number
---@field spacing number
---@field cells integer
---@field wraps boolean

---@param given neap.FileAxis
---@return boolean
local function is_indices(given)
  for n, value in ipairs(given) do
    if value ~= given[1] + n - 1 then return false end
  end
  return given[1] == 0 or given[1] == 1
end

---@param given neap.FileAxis
---@param own neap.FieldAxis
---@return boolean
function placement.is_same(given, own)
  if given.length ~= own.length then return false end
  if given[1] == given[#given] or is_indices(given) then return true end -- The first: none, one, or never written.
  local rounding = given.is_f32 and 2 ^ -23 * math.max(math.abs(given[1]), math.abs(given[#given])) or 0
  for n, value in ipairs(given) do
    local is_near = math.abs(value - (own.first + (n - 1) * own.spacing)) <= SAME * own.spacing + rounding
    if not is_near then return false end
  end
  return true
end

---Whole numbers from 0 or 1 are positions only if they have units, or span the domain.
---@param given neap.FileAxis
---@param own neap.FieldAxis
---@return boolean
local function has_positions(given, own)
  if given[1] == given[#given] then return false end
  return given.has_units or not is_indices(given) or math.abs(own.cells * own.spacing - (#given - 0.5)) <= 0.5 + SAME
end

---@param given neap.FileAxis
---@param own neap.FieldAxis
---@return boolean? wraps
---@return string? problem
local function cover(given, own)
  local count, period, last = #given, own.cells * own.spacing, own.first + (own.length - 1) * own.spacing
  for n = 2, count do
    local rises = given[n] > given[n - 1] and given[n] - given[n - 1] < math.huge
    if not rises then return nil, ("has coordinates along %s that neither rise nor fall"):format(own.name) end
  end
  local low, high = given[2] - given[1], given[count] - given[count - 1]
  local seam = given[1] + period - given[count]
  local overlaps = given[1] - low < last and given[count] + high > own.first
  if own.wraps and overlaps and seam > SAME * own.spacing and seam <= OVERHANG * (low + high) then return true end
  local covers = given[1] - OVERHANG * low <= own.first and given[count] + OVERHANG * high >= last
  -- A domain within one of many cells means that the two have other units.
  if covers and not (count > 2 and own.cells > 2 and period < (1 + SAME) * math.min(low, high)) then return false end
  return nil,
    ("lies elsewhere: its %s runs from %.9g to %.9g, and the grid's from %.9g to %.9g"):format(
      own.name,
      given[1],
      given[count],
      own.first,
      last
    )
end

---@param axes { name: string, length: integer }[]
---@return string
local function shape_text(axes)
  local parts = {}
  for _, axis in ipairs(axes) do
    table.insert(parts, 1, ("%s = %d"):format(axis.name, axis.length))
  end
  return table.concat(parts, ", ")
end

---Refuses a variable that does not cover the grid.
---@param field neap.Field
---@param component integer
---@param path string
---@param variable string
---@return neap.FilePlacement
function placement.find(field, component, path, variable)
  local grid, owns, counts, lengths = field.grid, {}, {}, {}
  for axis, cells in ipairs(grid.cells) do
    counts[axis] = cells + (field:has_last_face(component, axis) and 1 or 0)
    local origin, spacing = grid:on_map(axis)
    owns[axis] = {
      name = grids.axis_names[axis],
      length = counts[axis],
      first = origin + (field:face_axis(component) == axis and 0 or spacing / 2),
      spacing = spacing,
      cells = cells,
      wraps = grid.periodic[axis],
    }
  end
  local axes, self = native.netcdf_axes(path, variable, counts), { matches = true, face_axis = 0 }
  for axis, given in ipairs(axes) do
    local own, places, inset = owns[axis], {}, field:face_axis(component) == axis and 0.5 or 0
    local matches, problem = placement.is_same(given, own), nil
    if matches then
      places.wraps = own.wraps
    elseif has_positions(given, own) then
      places.wraps, problem = cover(given, own)
    else
      problem = ("has no positions along %s to interpolate by"):format(own.name)
    end
    if problem then
      local shapes = ("it has the shape (%s), and the grid (%s)"):format(shape_text(axes), shape_text(owns))
      errors.refuse("%s: '%s' %s; %s", path, variable, problem, shapes)
    end
    for n = 1, given.length do
      places[n] = (matches and n - 1 or (given[n] - own.first) / own.spacing) - inset
    end
    self[axis], lengths[axis], self.matches = places, given.length, self.matches and matches
    if given.name:find "_face$" then self.face_axis = axis end
  end
  self.shape = table.concat(lengths, " x ")
  return self
end

return placement
