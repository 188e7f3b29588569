-- Brings values from one grid to another over the same box, at eighth order, one axis after another. NaN marks a solid
-- cell. No stencil reaches across one, and a value with one beside it becomes NaN too.
local polynomial = require "neap.language.polynomial"

local transfer = {}

local POINTS = 8
local NONE = 0 / 0

---Values on a grid, x fastest. Along `face_axis` they lie on faces, with the last one unless the axis is periodic.
---@class neap.FieldSamples
---@field values number[]
---@field cells integer[]
---@field periodic boolean[]
---@field face_axis? integer

---@param samples neap.FieldSamples
---@param axis integer
---@return integer
function transfer.count(samples, axis)
  return samples.cells[axis] + (samples.face_axis == axis and not samples.periodic[axis] and 1 or 0)
end

---@return fun(line: number[], first: integer, last: integer, place: number): number
local function interpolator()
  local known = {} -- Weights, which every line shares, by their number and the place among them.
  return function(line, first, last, place)
    local count = math.min(POINTS, last - first + 1)
    local from = math.max(first, math.min(math.floor(place) - POINTS // 2 + 1, last - count + 1))
    known[count] = known[count] or {}
    local weights = known[count][place - from]
    if not weights then
      weights = polynomial.weights({ table.unpack({ 0, 1, 2, 3, 4, 5, 6, 7 }, 1, count) }, place - from)
      known[count][place - from] = weights
    end
    local base, sum = line[from], 0
    for n = 2, count do
      sum = sum + weights[n] * (line[from + n - 1] - base)
    end
    return base + sum
  end
end

---Stretches of a line with no NaN, with their running sums if those are wanted, by the index of each of their values.
---@param line number[]
---@param first integer
---@param last integer
---@param with_sums boolean
---@return table<integer, { first: integer, last: integer, sums: number[] }>
local function stretches(line, first, last, with_sums)
  local by_index = {}
  for n = first, last do
    if line[n] == line[n] then
      local stretch = by_index[n - 1] or { first = n, sums = { [n] = 0 } }
      by_index[n], stretch.last = stretch, n
      if with_sums then stretch.sums[n + 1] = stretch.sums[n] + (line[n] - line[stretch.first]) end
    end
  end
  return by_index
end

---@param from neap.FieldSamples
---@param axis integer
---@param cells integer Along that axis, in the result.
---@param are_means boolean
---@return neap.FieldSamples
local function along(from, axis, cells, are_means)
  local to = { values = {}, cells = { table.unpack(from.cells) }, periodic = from.periodic, face_axis = from.face_axis }
  to.cells[axis] = cells
  local count, new_count, stride = transfer.count(from, axis), transfer.count(to, axis), 1
  for earlier = 1, axis - 1 do
    stride = stride * transfer.count(from, earlier)
  end
  local ratio, inset = from.cells[axis] / cells, from.face_axis == axis and 0 or 0.5
  local margin, interpolate, line = from.periodic[axis] and POINTS or 0, interpolator(), {}
  are_means = are_means and inset > 0 -- A mean over a face is a point's value across it.
  for n = 1, #from.values // count * new_count do
    to.values[n] = NONE
  end
  for number = 0, #from.values // count - 1 do
    local inner, outer = number % stride + 1, number // stride * stride
    for n = -margin, count - 1 + margin do
      line[n] = from.values[inner + outer * count + n % count * stride]
    end
    local by_index = stretches(line, -margin, count - 1 + margin, are_means)
    for n = 0, new_count - 1 do
      local place, reach = (n + inset) * ratio - inset, are_means and math.max(ratio - 1, 0) / 2 or 0
      local low = math.max(math.floor(place - reach + 1e-9), -margin)
      local stretch, value = by_index[low], NONE
      if stretch and stretch.last >= math.min(math.ceil(place + reach - 1e-9), count - 1 + margin) then
        local first, last = stretch.first, stretch.last
        if are_means then
          local before = interpolate(stretch.sums, first, last + 1, n * ratio)
          value = line[first] + (interpolate(stretch.sums, first, last + 1, (n + 1) * ratio) - before) / ratio
        else
          value = interpolate(line, first, last, place)
        end
      end
      to.values[inner + outer * new_count + n * stride] = value
    end
  end
  return to
end

---@param from neap.FieldSamples
---@param cells integer[]
---@param are_means boolean Each value is the mean over its cell or face, and not the value at its centre.
---@return number[]
function transfer.onto(from, cells, are_means)
  for axis, count in ipairs(cells) do
    if count ~= from.cells[axis] then from = along(from, axis, count, are_means) end
  end
  return from.values
end

return transfer
