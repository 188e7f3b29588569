-- Scalars that a flow carries, such as dye or temperature:
--   s_t + u . grad s = diffusivity lap s + source - dissipation s.
local neap = require "neap"
local sides = require "neap.physics.flow.sides"

local check = neap.check
local scalars = {}

---@class neap.Scalar
---@field name string
---@field field neap.Field
---@field diffusivity number
---@field dissipation number
---@field source fun(c: any): neap.Value
---@field has_source boolean
---@field diffuses boolean
---@field is_held? boolean To a value, by some body.
---@field buoyancy? neap.Value The acceleration for each unit above `reference`.
---@field reference number
---@field entry table Its start value and boundaries.

local KEYS =
  { "start", "diffusivity", "dissipation", "source", "buoyancy", "reference", "rest", table.unpack(neap.side_names) }

---Sides that are not named are insulated, but an inlet brings in the start value.
---@param spec table
---@param flow_sides neap.Side[]
---@return table
local function field_entry(spec, flow_sides)
  local entry = { start = spec.start, rest = spec.rest or neap.neumann(0) }
  for _, name in ipairs(neap.side_names) do
    entry[name] = spec[name]
  end
  for _, side in ipairs(flow_sides) do
    if side.kind == "inlet" and not (spec[side.name] or spec.rest) then
      local start = spec.start or 0
      check.that(type(start) ~= "table", side.name, "a boundary, to say what the inlet brings", nil)
      entry[side.name] = neap.dirichlet(start)
    end
  end
  return entry
end

---@param given any
---@param flow neap.Flow
---@return neap.Scalar[]
---@return number diffusivity The greatest.
function scalars.read(given, flow)
  check.that(type(given) == "table" and not given[1], "scalars", "a table such as { dye = {} }", given)
  local list, most = {}, 0
  for name, spec in pairs(given) do
    check.keys(spec, KEYS, ("the scalar %s"):format(check.show(name)))
    check.that(not check.find({ "u", "p", "solid", "u_mean", "p_mean" }, name), "a scalar's name", "new", name)
    local scalar = { name = name, source = sides.as_function(spec.source or 0), entry = field_entry(spec, flow.sides) }
    for _, key in ipairs { "diffusivity", "dissipation", "reference" } do
      scalar[key] = spec[key] or 0
      local is_signed = key == "reference"
      check.that(
        check.is_finite(scalar[key]) and (is_signed or scalar[key] >= 0),
        key,
        is_signed and "a number" or "a number from 0",
        scalar[key]
      )
    end
    -- A term that is zero may still have a derivative.
    scalar.has_source = neap.is_varied { spec.source, spec.dissipation } or (spec.source or 0) ~= 0
    scalar.diffuses = neap.is_varied(scalar.diffusivity) or scalar.diffusivity > 0
    local lift = spec.buoyancy
    check.that(
      lift == nil or neap.is_vector(lift) and #lift == flow.grid.dim,
      "buoyancy",
      ("a vector of %d"):format(flow.grid.dim),
      lift
    )
    scalar.buoyancy, most = lift and neap.vec(lift), math.max(most, scalar.diffusivity)
    table.insert(list, scalar)
  end
  return list, most
end

---The source less the dissipation. A solid has neither.
---@param flow neap.Flow
---@param scalar neap.Scalar
---@param c neap.Cell
---@return neap.Value
function scalars.gain(flow, scalar, c)
  return neap.where(flow.is_solid(c), 0, scalar.source(c) - scalar.dissipation * c[scalar.name])
end

---Adds Boussinesq buoyancy to a force.
---@param list neap.Scalar[]
---@param force (fun(c: any): neap.Value)|false
---@return (fun(c: any): neap.Value)|false
function scalars.with_buoyancy(list, force)
  for _, scalar in ipairs(list) do
    local others = force or sides.as_function(0)
    if scalar.buoyancy then
      force = function(c) return others(c) + scalar.buoyancy * (c[scalar.name] - scalar.reference) end
    end
  end
  return force
end

return scalars
