-- A conservation law's equations, on symbolic values. Each calls the user's function and checks what it gives.
local locate = require "neap.physics.locate"
local neap = require "neap"

local check = neap.check

---Scalars and vectors, by name.
---@alias neap.Named table<string, neap.Value>

---A state at a place.
---@class neap.LawPoint
---@field w neap.Named The primitive variables, which are the fields.
---@field U neap.Named The conserved ones.
---@field q table Both, and all else that the cell has: what the user's functions get.

---@class neap.Law
---@field names string[] Of the primitive variables.
---@field conserved_names string[]
---@field positive string[]
---@field equations table<string, function>
---@field reconstruct neap.Reconstruction
---@field riemann neap.RiemannFlux
---@field scheme string|table
---@field cfl number
---@field is_system boolean It conserves more than one number.
---@field is_driven boolean A side, the source or the flux follows the clock.
---@field notes string[]
---@field is_open table<string, boolean> By side.
---@field lets_through table<string, boolean> By side: it is no wall.
---@field state neap.State
---@field outside? neap.LawOutside Beyond the open sides. `work` is then on its grid.
---@field work neap.State With the conserved variables, `dU_dt`, and `lost_sign`: which of `positive` has failed.
local Law = neap.class "conservation law"

Law.STORED = "conserved_" -- Begins the name of a conserved variable's field.

---A cell of the working state, as the user's functions get it.
---@param c neap.Cell
---@return neap.Cell
function Law:cell(c) return self.outside and self.outside:cell(c) or c end

---@param c neap.Cell Of the working state.
---@return neap.Value condition It is one of the model's own.
function Law:is_inside(c) return neap.eq(self.outside and neap.max(neap.abs(self.outside:beyond(c))) or 0, 0) end

---@param holds fun(c: neap.Cell): neap.Value
---@return string? place Of a cell of the working state, and if possible of one of the model's own.
function Law:locate(holds)
  return locate(self.work, function(c) return neap.all(holds(c), self:is_inside(c)) end) or locate(self.work, holds)
end

---@param law neap.Law
---@param c neap.Cell
---@param hidden string[] The cell's own values of these belong to another state.
---@param ... neap.Named
---@return table
local function over(law, c, hidden, ...)
  local q = check.merge({}, ...)
  return setmetatable(q, {
    __index = function(_, name)
      if check.find(hidden, name) then neap.refuse("`primitive` has only the conserved variables, not '%s'", name) end
      return law:cell(c)[name]
    end,
  })
end

---@param values any
---@param what string The function that gave them.
---@param names? string[]
---@return neap.Named
local function checked(values, what, names)
  local found = type(values) == "table" and not getmetatable(values) and check.names(values) or {}
  check.that(found[1], ("what `%s` returns"):format(what), "a table of values by name", values)
  check.keys(values, names or found, ("what `%s` returns"):format(what))
  local named = {}
  for _, name in ipairs(names or found) do
    if not check.find(found, name) then neap.refuse("`%s` gives no value for '%s'", what, name) end
    named[name] = values[name]
    if neap.is_vector(values[name]) then named[name] = neap.vec(values[name]) end
  end
  return named
end

---As `checked`, where the values must have the shapes of others.
---@param values any
---@param like neap.Named
---@param what string
---@return neap.Named
function Law.shaped(values, like, what)
  local named = checked(values, what, check.names(like))
  for name, value in pairs(named) do
    local found, wanted = neap.is_vector(value) and #value, neap.is_vector(like[name]) and #like[name]
    if found ~= wanted then
      neap.refuse("`%s` must give %s for '%s'", what, wanted and ("a vector of %d"):format(wanted) or "a scalar", name)
    end
  end
  return named
end

---@param c neap.Cell
---@param w? neap.Named By default the cell's own.
---@return neap.LawPoint
function Law:point(c, w)
  if not w then
    w = {}
    for _, name in ipairs(self.names) do
      w[name] = c[name]
    end
  end
  local U = self.equations.conserved and checked(self.equations.conserved(over(self, c, {}, w)), "conserved") or w
  return { w = w, U = U, q = over(self, c, {}, w, U) }
end

---@param c neap.Cell Of the working state.
---@return neap.Named
function Law:stored(c)
  local U = {}
  for _, name in ipairs(self.conserved_names) do
    U[name] = c[Law.STORED .. name]
  end
  return U
end

---@param U neap.Named
---@param values table
---@return table values With U among them, by the names of its fields.
function Law.with_stored(U, values)
  for name, value in pairs(U) do
    values[Law.STORED .. name] = value
  end
  return values
end

---@param c neap.Cell
---@param U neap.Named
---@return neap.Named
function Law:primitive(c, U)
  if not self.equations.primitive then return U end
  return Law.shaped(self.equations.primitive(over(self, c, self.names, U)), self:point(c).w, "primitive")
end

---@param point neap.LawPoint
---@param axis integer
---@return neap.Named
function Law:flux(point, axis) return Law.shaped(self.equations.flux(point.q, axis), point.U, "flux") end

---@param axis integer
---@param ... neap.LawPoint
---@return neap.Value slowest
---@return neap.Value fastest
function Law:speeds(axis, ...)
  local lows, highs = {}, {}
  for _, point in ipairs { ... } do
    local speeds = { self.equations.speeds(point.q, axis) }
    local is_valid = #speeds > 0 and not neap.is_vector(speeds[1])
    check.that(is_valid, "what `speeds` returns", "the slowest and the fastest speed along the axis", speeds[1])
    if #speeds == 1 then speeds[2] = -speeds[1] end
    lows[#lows + 1], highs[#highs + 1] = neap.min(speeds), neap.max(speeds)
  end
  return neap.min(lows), neap.max(highs)
end

---@param c neap.Cell
---@return neap.Named Zero for what has none.
function Law:source(c)
  local given, U, rates = checked(self.equations.source(c), "source"), self:point(c).U, {}
  check.keys(given, self.conserved_names, "what `source` returns")
  for name, value in pairs(U) do
    rates[name] = given[name] or (0 * value)
  end
  return Law.shaped(rates, U, "source")
end

---The components of some values in one list, in the order of their names.
---@param named neap.Named
---@return neap.Value
function Law.flatten(named)
  local list = {}
  for _, value in pairs(named) do
    for _, part in ipairs(neap.is_vector(value) and value or { value }) do
      list[#list + 1] = part
    end
  end
  return neap.vec(list)
end

---@param list neap.Value
---@param like neap.Named
---@return neap.Named
function Law.unflatten(list, like)
  local named, taken = {}, 0
  for name, value in pairs(like) do
    local count = neap.is_vector(value) and #value
    named[name] = list[taken + 1]
    if count then named[name] = neap.vec { table.unpack(list, taken + 1, taken + count) } end
    taken = taken + (count or 1)
  end
  return named
end

return Law
