-- How far apart two runs' fields are, and which field is worth asking about.
local rounding = require "neap.language".rounding
local transfer = require "neap.studies.transfer"

local difference = {}

local NOISE = 100 -- Roundings: a field that changes by less does not evolve.
local DECISIVE = 10 -- The factor by which one reading of the values must fit better than the other.

---The relative L2 difference, over the cells that are solid in neither.
---@param a neap.Stored
---@param b neap.Stored It is laid on the other's grid.
---@param name string Of the field.
---@param are_means boolean
---@param moments? string[] At which each is read: both at the asked end by default.
---@return number? Nil if they cannot be compared.
function difference.between(a, b, name, are_means, moments)
  local own, other = table.unpack(moments or { "asked", "asked" })
  if not (a:holds(own, name) and b:holds(other, name)) then return nil end
  if #a.cells ~= #b.cells or #a.variables[name] ~= #b.variables[name] then return nil end
  local gap, whole = 0, 0
  for n, variable in ipairs(a.variables[name]) do
    local ours, theirs = a:samples(own, variable).values, b:samples(other, b.variables[name][n])
    local moved = transfer.onto(theirs, a.cells, are_means)
    if variable.face_axis ~= theirs.face_axis or #moved ~= #ours then return nil end
    for k, value in ipairs(moved) do
      local square = (ours[k] - value) ^ 2
      if square == square then
        gap, whole = gap + square, whole + value ^ 2
      end
    end
  end
  return whole > 0 and math.sqrt(gap / whole) or nil
end

---@param run neap.Stored
---@param field string
---@return boolean
function difference.evolves(run, field)
  if not run:holds("final", field) then return false end
  local change = difference.between(run, run, field, false, { "start", "final" })
  if not change then return difference.between(run, run, field, false, { "final", "start" }) ~= nil end
  return change > NOISE * rounding[run.variables[field][1].precision]
end

---Whether a model's values are means over cells, as in finite volumes. Those differ at second order from the values at
---the centres, so the wrong reading would cap the order. The start values tell, unless they are flat or rough.
---@param coarse neap.Stored
---@param fine neap.Stored
---@param field string
---@return boolean
function difference.are_means(coarse, fine, field)
  if table.concat(coarse.cells, " ") == table.concat(fine.cells, " ") then return false end
  for _, moment in ipairs { "start", "asked" } do
    local as_points = difference.between(coarse, fine, field, false, { moment, moment }) or 0
    local as_means = difference.between(coarse, fine, field, true, { moment, moment }) or 0
    local is_flat = math.max(as_points, as_means) < NOISE * rounding[coarse.variables[field][1].precision]
    if not is_flat and DECISIVE * as_means < as_points then return true end
    if not is_flat and DECISIVE * as_points < as_means then return false end
  end
  return false
end

return difference
