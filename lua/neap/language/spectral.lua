-- Multiplies each Fourier mode of a field by a function of its wave vector.
--
-- Every axis has a real transform: sines or cosines between walls, and Hartley's cos + sin on a periodic one. There a
-- factor that is odd in k takes its amplitude from the mode -k. So the function is split into its even and odd parts,
-- and those that do not fold to zero are kept in a field until a parameter changes.
local Binding = require "neap.language.binding"
local Trace = require "neap.language.trace"
local check = require "neap.check"
local errors = require "neap.errors"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local kind = require "neap.language.kind"
local lookup = require "neap.language.lookup"
local recall = require "neap.language.recall"
local state = require "neap.language.state"
local symbol = require "neap.language.symbol"

local where = functions.where

---One factor: it takes component `from` to component `to`, from the mode mirrored along the axes in the bits of `odd`.
---@alias neap.Term { to: integer, from: integer, odd: integer }

local SYMMETRY = { neumann = "even", dirichlet = "odd" }

local spectral = {}

---The number of half waves in the mode at an index, by the basis of its transform.
---@type table<string, fun(index: neap.Value, count: neap.Value): neap.Value>
spectral.half_waves = {
  periodic = function(index, count) return 2 * where(functions.gt(2 * index, count), index - count, index) end,
  ["even even"] = function(index, _) return index end,
  ["even odd"] = function(index, _) return index + 0.5 end,
  ["odd odd"] = function(index, count) return count - index end,
  ["odd even"] = function(index, count) return count - index - 0.5 end,
}

---@param field neap.Field
---@param component integer
---@return string[]
local function bases_of(field, component)
  local bases = {}
  for axis, is_periodic in ipairs(field.grid.periodic) do
    local ends = {}
    for n, outward in ipairs(is_periodic and {} or { -1, 1 }) do
      local rule, is_zero = field:boundary(axis, outward, component)
      ends[n] = is_zero and SYMMETRY[rule]
        or errors.refuse("neap.spectral needs each side of '%s' periodic, dirichlet(0) or neumann(0)", field.name)
    end
    bases[axis] = is_periodic and "periodic" or table.concat(ends, " ")
  end
  return bases
end

---@param c neap.Cell
---@param bases string[]
---@return neap.Value
local function wave_vector(c, bases)
  return symbol.vector(c.dim, function(axis)
    local count = c.cells[axis]
    return math.pi / (count * c.spacing[axis]) * spectral.half_waves[bases[axis]](c.index[axis], count)
  end)
end

---@param vector neap.Value
---@param bits integer The axes to mirror it along.
---@return neap.Value
local function mirrored(vector, bits)
  return symbol.vector(#vector, function(axis) return (1 - 2 * (bits >> (axis - 1) & 1)) * vector[axis] end)
end

---@param a neap.Value
---@param b neap.Value
---@return boolean
local function is_same(a, b)
  if symbol.is_symbol(a) and symbol.is_symbol(b) then return a.id == b.id end
  return rawequal(a, b)
end

---Turns a function's values at each mirror image of k into its parts that are odd along each set of axes.
---@param values neap.Value[] By bits, from 0.
---@param c neap.Cell
local function split_by_symmetry(values, c)
  for axis = 1, c.dim do
    local bit, is_own_mirror = 1 << (axis - 1), functions.eq(2 * c.index[axis], c.cells[axis])
    for bits = 0, (1 << c.dim) - 1 do
      if bits & bit == 0 then
        local a, b = values[bits], values[bits | bit]
        if is_same(a, b) then
          values[bits | bit] = 0
        else
          values[bits], values[bits | bit] = (a + b) / 2, where(is_own_mirror, 0, (a - b) / 2)
          if is_same(a, -b) then values[bits] = 0 end
        end
      end
    end
  end
end

---One entry of what the function gave: a number, a factor for each component, or a matrix.
---@param value any
---@param term neap.Term
---@param rows integer
---@param columns integer
---@return neap.Value
local function entry(value, term, rows, columns)
  if value == nil then return 0 end
  local is_list = symbol.is_list(value)
  local is_matrix = is_list and symbol.is_list(value[1])
  local fits = (not is_list or #value == rows)
    and (is_matrix and #value[term.to] == columns or not is_matrix and rows == columns)
  if not fits then errors.refuse("the function must give a factor, or a list of %d rows of %d", rows, columns) end
  if is_matrix then return value[term.to][term.from] end
  if term.to ~= term.from then return 0 end
  if is_list then return value[term.to] end
  return value
end

---@class neap.Spectral
---@field target neap.Field
---@field source neap.Field
---@field bases { to: string[][], from: string[][] } By component and axis.
---@field terms neap.Term[]
local Spectral = {}
Spectral.__index = Spectral

---Declares the factors that take one component to another.
---@param trace neap.Trace
---@param c neap.Cell
---@param results table[] The function's real and imaginary parts, at each mirror image of k.
---@param pair neap.Term
function Spectral:add_terms(trace, c, results, pair)
  local parts, bases = { {}, {} }, self.bases.to[pair.to]
  for n, values in ipairs(parts) do
    for bits, result in pairs(results) do
      values[bits] = entry(result[n], pair, #self.target.handles, #self.source.handles)
    end
    split_by_symmetry(values, c)
  end
  for odd = 0, (1 << c.dim) - 1 do
    local count = (odd & 1) + (odd >> 1 & 1) + (odd >> 2)
    local factor = parts[count % 2 + 1][odd]
    if not is_same(factor, 0) then
      for axis, basis in ipairs(bases) do
        if basis ~= self.bases.from[pair.from][axis] or odd >> (axis - 1) & 1 == 1 and basis ~= "periodic" then
          errors.refuse "between walls the function must be even in k, and mix only fields with the same boundaries"
        end
      end
      table.insert(self.terms, { to = pair.to, from = pair.from, odd = odd })
      local output = { name = "factor", field = "factor", component = #self.terms }
      trace:output(output, self.target.precision, (count % 3 == 0 and 1 or -1) * factor)
    end
  end
end

---@param fn function
---@param vocabulary neap.Vocabulary
---@return neap.Recipe
function Spectral:recipe(fn, vocabulary)
  local function body(trace, c)
    self.terms = {}
    trace:touch(self.target)
    for to, bases in ipairs(self.bases.to) do
      local k, results = wave_vector(c, bases), {}
      for bits = 0, (1 << c.dim) - 1 do
        results[bits] = { fn(mirrored(k, bits), c) }
      end
      for from in ipairs(self.bases.from) do
        self:add_terms(trace, c, results, { to = to, from = from, odd = 0 })
      end
    end
    if not self.terms[1] then
      errors.refuse_at(errors.definition(fn), "the function gives no real field; for i k, write `return 0, k.x`")
    end
  end
  return {
    name = "spectral_factors",
    label = ("the spectral function (%s)"):format(errors.place_text(errors.definition(fn))),
    vocabulary = vocabulary,
    source = fn,
    body = body,
    form = {},
    check_read = function() errors.refuse "a spectral function depends on the wave vector and parameters alone" end,
  }
end

local Modes = kind.new { fields = { factor = fields.scalar, amplitude = fields.scalar, result = fields.scalar } }

---@param c neap.Cell
---@return table
function Spectral:multiply(c)
  local sums = symbol.vector(#self.target.handles, function() return 0 end)
  for n, term in ipairs(self.terms) do
    local amplitude = c.amplitude
    if term.odd > 0 then amplitude = lookup.fetch(c, "amplitude", mirrored(c.index, term.odd)) end
    sums[term.to] = sums[term.to] + c.factor[n] * functions.vec(amplitude)[term.from]
  end
  if self.target.shape == "scalar" then return { result = sums[1] } end
  return { result = sums }
end

---@param from neap.Field
---@param to neap.Field
---@param bases string[][]
---@param inverse boolean
local function transform(from, to, bases, inverse)
  for n, handle in ipairs(to.handles) do
    for axis, basis in ipairs(bases[n]) do
      to.grid.run.runtime:transform(axis == 1 and from.handles[n] or handle, handle, axis - 1, basis, inverse)
    end
  end
end

---@param trace neap.Trace
---@return function
function Spectral:bind(trace)
  local target, source, runtime = self.target, self.source, self.target.grid.run.runtime
  local scope = { grid = target.grid, params = trace.scope.params, fields = {} }
  local stored = fields.components(#self.terms) { precision = target.precision }
  scope.fields.factor = fields.new("factor", stored, Modes, scope)
  local work = #source.handles == #target.handles and target or source:like { boundaries = false }
  local factors, seen = Binding.new(trace, scope), {}
  local multiply = Modes:kernel("spectral_multiply", function(c) return self:multiply(c) end)
    :bind { factor = scope.fields.factor, amplitude = work, result = target }
  local parameters, is_random = factors:params(scope), trace.is_random
  factors.watched = {} -- It may serve several functions, and each is watched where it is used.
  return function()
    local is_stale = is_random or not seen.once
    for n, handle in ipairs(parameters) do
      local value = runtime:get(handle)
      is_stale, seen[n] = is_stale or not rawequal(value, seen[n]), value
    end
    seen.once = true
    if is_stale then factors:enqueue() end
    source:before_read()
    work:before_write()
    transform(source, work, self.bases.from, false)
    multiply()
    transform(target, target, self.bases.to, true)
    if work ~= target then work:discard() end
  end
end

---@param target neap.Field
---@param source neap.Field
---@return neap.Spectral
local function describe(target, source)
  local self = setmetatable({ target = target, source = source, bases = {} }, Spectral)
  for role, field in pairs { to = target, from = source } do
    local fits = field.grid == target.grid and field.precision == target.precision and not field.on_faces
    if not fits or fields.sizes[field.precision] < 4 then
      errors.refuse "neap.spectral takes fields at the cell centres of one grid, both in f64 or both in f32"
    end
    self.bases[role] = {}
    for component in ipairs(field.handles) do
      -- A source with no boundaries of its own is taken to have the target's.
      local is_bare = not next(field.sides) and #field.handles == #target.handles
      self.bases[role][component] = bases_of(is_bare and target or field, component)
    end
  end
  return self
end

---@param target neap.Field
---@param source neap.Field
---@param fn function
---@param scope neap.Scope?
---@param purpose string
---@return neap.Trace
---@return function
local function prepare(target, source, fn, scope, purpose)
  for _, earlier in ipairs(target.prepared) do
    if earlier.fn == fn and earlier.purpose == purpose then
      earlier.trace:check_captures()
      return earlier.trace, earlier.apply
    end
  end
  local self, vocabulary = describe(target, source), scope and scope.vocabulary or target.vocabulary
  local trace = Trace.record(
    self:recipe(fn, vocabulary),
    { grid = target.grid, fields = {}, params = (scope or target.scope).params }
  )
  local key = { purpose, trace:text() }
  for _, term in ipairs(self.terms) do
    table.insert(key, ("%d %d %d"):format(term.to, term.from, term.odd))
  end
  local text = table.concat(key, "\n")
  target.setters[text] = target.setters[text] or self:bind(trace)
  return trace, target.setters[text]
end

---@param target neap.Field
---@param fn fun(k: neap.Value, c: neap.Cell): neap.Value, neap.Value?
---@param options? { from?: neap.Field, state?: neap.State }
function spectral.multiply(target, fn, options)
  if options == nil then options = {} end
  check.keys(options, { "from", "state" }, "neap.spectral")
  local source, scope = options.from or target, state.scope_of(options.state)
  check.that(fields.is(target) and fields.is(source), "neap.spectral's first argument, and `from`,", "a field", target)
  check.that(type(fn) == "function", "neap.spectral's second argument", "a function of the wave vector", fn)
  check.that(scope or not options.state, "state", "a state", options.state)
  local purpose = ("spectral %p %p"):format(source, scope)
  recall(target.prepared, fn, purpose, function() return prepare(target, source, fn, scope, purpose) end)()
end

return spectral
