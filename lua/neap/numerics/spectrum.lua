-- A field's energy in shells of wavenumber.
local check = require "neap.check"
local errors = require "neap.errors"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local kind = require "neap.language.kind"
local spectral = require "neap.language.spectral"

local Modes = kind.new { fields = { value = fields.scalar, modes = fields.scalar } }

---Sines at a side where the field is held, and otherwise cosines. Any of them keeps the energy.
---@param field neap.Field
---@param component integer
---@param axis integer
---@return string
local function basis_of(field, component, axis)
  if field.grid.periodic[axis] then return "periodic" end
  local function symmetry(outward)
    local rule, is_zero = field:boundary(axis, outward, component)
    return rule == "dirichlet" and is_zero and "odd" or "even"
  end
  return symmetry(-1) .. " " .. symmetry(1)
end

---@param grid neap.Grid
---@param axis integer
---@param basis string
---@return { square: number, weight: number }[] By mode: k^2, and the mean square that an amplitude of 1 stands for.
local function modes_along(grid, axis, basis)
  local count, modes = grid.cells[axis], {}
  for index = 0, count - 1 do
    local half_waves = spectral.half_waves[basis](index, count)
    local images = (basis == "periodic" or half_waves == 0 or half_waves == count) and 1 or 2
    modes[index + 1] = { square = (math.pi * half_waves / grid.size[axis]) ^ 2, weight = images / count ^ 2 }
  end
  return modes
end

---The least wavenumber that fits along some axis.
---@param grid neap.Grid
---@return number
local function shell_width(grid)
  local width
  for axis, size in ipairs(grid.size) do
    local least = (grid.periodic[axis] and 2 or 1) * math.pi / size
    width = grid.cells[axis] > 1 and math.min(width or least, least) or width
  end
  return width or 1
end

---@param modes neap.Field
---@param along table[] The modes of each axis.
---@param width number
---@param energy number[]
local function add_to_shells(modes, along, width, energy)
  local floor, sqrt, flat = math.floor, math.sqrt, { { square = 0, weight = 1 } }
  for k, z in ipairs(along[3] or flat) do
    local amplitudes, n = modes:values { z = along[3] and k - 1 }, 0
    for _, y in ipairs(along[2] or flat) do
      local square, weight = y.square + z.square, y.weight * z.weight / 2
      for i, x in ipairs(along[1]) do
        local shell = floor(sqrt(square + x.square) / width + 1.5 + 1e-9)
        energy[shell] = (energy[shell] or 0) + weight * x.weight * amplitudes[n + i] ^ 2
      end
      n = n + #along[1]
    end
  end
end

---Each component's scratch and its copier, made once.
---@param field neap.Field
---@return { modes: neap.Field, [integer]: function }
local function prepare(field)
  local grid = field.grid
  local stored = fields.scalar { precision = field.precision == "f64" and "f64" or grid.run.arithmetic }
  local work = { modes = fields.scratch("spectrum", stored, grid) }
  for component in ipairs(field.handles) do
    local axis = field:face_axis(component)
    if axis and not grid.periodic[axis] then errors.refuse "a face field has a spectrum only on a periodic grid" end
    work[component] = Modes:kernel("spectrum", function(c)
      return { modes = functions.vec((axis and c:along(axis, -0.5) or c).value)[component] }
    end):bind { value = field, modes = work.modes }
  end
  return work
end

---@param field neap.Field
---@return { k: number[], energy: number[] } The energies add up to the mean of |field|^2 / 2.
return function(field)
  check.that(fields.is(field), "neap.spectrum's argument", "a field", field)
  field.setters.spectrum = field.setters.spectrum or prepare(field)
  local grid, work, energy = field.grid, field.setters.spectrum, {}
  local width, handle, last = shell_width(grid), work.modes.handles[1], 0
  for component, copy in ipairs(work) do
    copy()
    local along = {}
    for axis = 1, grid.dim do
      local basis = basis_of(field, component, axis)
      grid.run.runtime:transform(handle, handle, axis - 1, basis, false)
      along[axis] = modes_along(grid, axis, basis)
    end
    add_to_shells(work.modes, along, width, energy)
  end
  work.modes:discard()
  for shell in next, energy do
    last = math.max(last, shell)
  end
  local shells = { k = {}, energy = {} }
  for n = 1, last do
    shells.k[n], shells.energy[n] = (n - 1) * width, energy[n] or 0
  end
  return shells
end
