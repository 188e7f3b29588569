-- How fast a flow's force and sources answer a change in its fields, from their exact derivatives. M_ij is the largest
-- sum, over the reads of field j, of |d f_i / d read|, where f_i is the force or a source. Carrying a scalar up its own
-- gradient adds sum |d s / d x| to M_su. An explicit step must be short beside M_ii, and beside the coupling: the
-- spectral radius of the rest of M, which for buoyancy is sqrt(M_us M_su), the buoyancy frequency.
local neap = require "neap"

local abs, where = neap.abs, neap.where

local RESOLUTION = 1e-3 -- Of a field's range: a slope that lasts over less than this does not count in full.
local SQUARINGS = 16

---@class neap.Rates
---@field u number M_uu: drag, rotation, or a stress that is written as a force.
---@field rotation number The part of that which turns u and does no work, such as the Coriolis parameter.
---@field scalars table<string, number> M_ss, by name, without the scalar's `dissipation`.
---@field lift table<string, number> M_us, for each scalar that the force reads.
---@field coupling number

---@class neap.RateMeter
---@field flow neap.Flow
---@field names string[] Of the fields: u, and then the scalars.
---@field state neap.State|false Until it is known that there is nothing to measure.
---@field none neap.Rates|false What it gives from then on.
---@field largest function
---@field has_ranges boolean
local Meter = neap.class "meter of a flow's rates"

local ENTRY, RANGE = "m_%d_%d", "rates_range_%d"

---A root, such as a reaction of order 1/2, is infinitely steep at zero, but only over a range that does not matter.
---@param f neap.Value
---@param read neap.Symbol
---@param range neap.Value
---@return neap.Value
local function steepness(f, read, range)
  local slope = neap.partial(f, read)
  local bend = neap.partial(slope, read)
  if type(bend) == "number" then return abs(slope) end
  local lasting = abs(slope) / (1 + RESOLUTION * range * abs(bend / slope))
  return where(neap.gt(lasting, 0), lasting, 0) -- Also where 0 / 0 gave NaN.
end

---@param c neap.Cell
---@param f neap.Value
---@return table<integer, neap.Value> sums By the number of each field that f reads.
function Meter:row(c, f)
  local sums = {}
  for _, read in ipairs(neap.reads(c, f)) do
    local j = read.kind == "field" and neap.check.find(self.names, read.name)
    if j then sums[j] = (sums[j] or 0) + steepness(f, read.value, c[RANGE:format(j)]) end
  end
  return sums
end

---@param c neap.Cell
---@param on_faces boolean
---@return table<integer, neap.Value> row
---@return neap.Value? rotation
function Meter:force_row(c, on_faces)
  local force, largest = self.flow.acceleration, {}
  if not force then return largest end
  local f, spin = force(c), {}
  for _, read in ipairs(neap.reads(c, f)) do
    if read.kind == "random" then on_faces = false end -- Only the cell itself has those.
    for i = 1, read.name == "u" and c.dim or 0 do
      local j = read.component --[[@as integer]]
      if i ~= j then spin[i + j - 2] = (spin[i + j - 2] or 0) + neap.sign(j - i) * neap.partial(f[i], read.value) end
    end
  end
  for axis = 1, c.dim do
    for j, sum in pairs(self:row(c, force(c:along(axis, on_faces and -0.5 or 0))[axis])) do
      largest[j] = neap.max(largest[j] or 0, sum)
    end
  end
  if next(spin) == nil then return largest end
  return largest, neap.norm { spin[1] or 0, spin[2] or 0, spin[3] or 0 } / 2
end

---@param c neap.Cell
---@param name string
---@return neap.Value
function Meter:gradient(c, name)
  local geometry = self.flow.geometry
  return neap.total(neap.vec(c.dim, function(axis)
    local function slope(face) return geometry:opening(face, axis) * abs(neap.derivative(face, name, axis)) end
    return neap.max(slope(c:along(axis, -0.5)), slope(c:along(axis, 0.5)))
  end))
end

---The entries of M that are not zero, and the ends of each field's range.
---@param c neap.Cell
---@param on_faces boolean
---@return table<string, neap.Value>
function Meter:entries(c, on_faces)
  local of_force, rotation = self:force_row(c, on_faces)
  local is_solid = self.flow.geometry:is_solid(c)
  local rows, acts, entries = { of_force }, {}, {}
  -- Before the first step c.dt has no value, and a force may divide by it.
  local function counted(rate)
    return where(is_solid | neap.none(neap.gt(c.dt, 0), neap.lt(rate, math.huge)), 0, rate)
  end
  if rotation ~= nil then entries.rotation = counted(rotation) end
  for n, scalar in ipairs(self.flow.scalars) do
    rows[1 + n] = self:row(c, scalar.source(c))
  end
  for i, row in ipairs(rows) do
    for j in pairs(row) do
      acts[j] = acts[j] or i ~= j
    end
  end
  for i, row in ipairs(rows) do
    if i > 1 and acts[i] then row[1] = (row[1] or 0) + self:gradient(c, self.names[i]) end
    for j, sum in pairs(row) do
      entries[ENTRY:format(i, j)] = counted(sum)
    end
  end
  for j, name in ipairs(self.names) do
    local value = j == 1 and neap.max(abs(c.u)) or c[name]
    entries["high_" .. j] = where(is_solid, -math.huge, value)
    entries["low_" .. j] = where(is_solid, -math.huge, -value)
  end
  return entries
end

---Of a matrix with no negative entry, by Gelfand's formula. Unlike a norm, it does not depend on the fields' units.
---@param m number[][]
---@return number
local function spectral_radius(m)
  if #m == 2 then return math.sqrt(m[1][2] * m[2][1]) end
  local radius = 1
  for squaring = 0, SQUARINGS do
    local norm, square = 0, {}
    for _, row in ipairs(m) do
      norm = math.max(norm, table.unpack(row))
    end
    if norm == 0 then return 0 end
    for i, row in ipairs(m) do
      square[i] = {}
      for j = 1, #m do
        square[i][j] = 0
        for k = 1, #m do
          square[i][j] = square[i][j] + row[k] / norm * (m[k][j] / norm)
        end
      end
    end
    m, radius = square, radius * norm ^ (2 ^ -squaring)
  end
  return radius
end

---@return table<string, number>
function Meter:reduce()
  local found = self.largest(self.state)
  for j = 1, #self.names do
    local high = found["high_" .. j]
    self.state[RANGE:format(j)] = j == 1 and high or high + found["low_" .. j]
  end
  if self.has_ranges then return found end
  self.has_ranges = true
  return self:reduce()
end

---Queues the pass that `measure` takes.
function Meter:prefetch()
  if self.state then neap.prefetch(self.largest, self.state) end
end

---The rates as the fields now are. It takes one pass, or none if the force and the sources read no field.
---@return neap.Rates
function Meter:measure()
  if self.none then return self.none --[[@as neap.Rates]] end
  local found, rates, others = self.state and self:reduce() or {}, { scalars = {}, lift = {} }, {}
  local is_used = false
  for i, name in ipairs(self.names) do
    others[i] = {}
    for j = 1, #self.names do
      local entry = found[ENTRY:format(i, j)]
      others[i][j], is_used = i ~= j and entry or 0, is_used or entry ~= nil
      if entry == math.huge then
        local what = i == 1 and "the force" or ("the source of %s"):format(name)
        neap.fail("at t = %.4g %s changes infinitely fast with %s", self.flow.state.t, what, self.names[j])
      end
    end
    if i > 1 then rates.scalars[name], rates.lift[name] = found[ENTRY:format(i, i)] or 0, found[ENTRY:format(1, i)] end
  end
  rates.u, rates.coupling = found[ENTRY:format(1, 1)] or 0, spectral_radius(others)
  rates.rotation, self.state = found.rotation or 0, is_used and self.state
  self.none = not self.state and rates
  return rates
end

---@param flow neap.Flow
---@param u? neap.Field The method's own velocity, if it is not `flow.u`. It may lie on faces.
---@return neap.RateMeter
return function(flow, u)
  local self = setmetatable({ flow = flow, names = { "u" }, state = false, none = false, has_ranges = false }, Meter)
  for n, scalar in ipairs(flow.scalars) do
    self.names[1 + n] = scalar.name
  end
  if not flow.acceleration and not flow.scalars[1] then return self end
  ---@type table<string, any>, boolean
  local own, on_faces = { u = u }, u ~= nil and u.on_faces and true or false
  for j = 1, #self.names do
    own[RANGE:format(j)] = 0
  end
  local kind, state = flow:extend(own)
  self.state, self.largest = state, kind:max("rates", function(c) return self:entries(c, on_faces) end)
  return self
end
