-- The velocity that carries particles, as two copies on the grid: from the start of the step, and from its end.
local neap = require "neap"

local check = neap.check

---@class neap.ParticleCarrier
---@field copies neap.Field[]
---@field take fun(copy: neap.Field): number Fills one, and gives the most cells that it crosses in unit time.

local fastest = neap
  .kind({ fields = { u = neap.vector } })
  :max("carrier_rate", function(c) return neap.max(neap.abs(c.u) / c.spacing) end)

local extrapolated = neap.boundary(
  function(c, wall) return 2 * c.particle_carrier - c:along(wall.axis, -wall.outward).particle_carrier end
)

---@param field neap.Field
---@return boolean
local function has_all_boundaries(field)
  for _, side in ipairs(field.grid:sides()) do
    if not field:boundary(side.axis, side.outward) then return false end
  end
  return true
end

---@param grid neap.Grid
---@return neap.Field
local function new_field(grid)
  local entry = { type = neap.vector { precision = neap.arithmetic() } }
  for _, side in ipairs(grid:sides()) do
    entry[side.name] = grid.cells[side.axis] > 1 and extrapolated or neap.neumann(0)
  end
  return neap.state(grid, { particle_carrier = entry }).particle_carrier
end

---@param state neap.State
---@param velocity any The name of a field, a vector, or a function of the cell.
---@param needs_centres boolean
---@return neap.ParticleCarrier
return function(state, velocity, needs_centres)
  local dim, wanted = state.grid.dim, "the name of a vector field, a vector, or a function of the cell"
  ---@type any
  local field = type(velocity) == "string" and state[check.choice(velocity, check.names(state.kind.fields), "field")]
  check.that(not field or field.shape == "vector", "velocity", wanted, velocity)
  check.that(field or type(velocity) == "function" or neap.is_vector(velocity), "velocity", wanted, velocity)

  local keeps_form = field and has_all_boundaries(field) and not (needs_centres and field.on_faces)
  local how = { name = "particle_carrier", precision = neap.arithmetic() }
  local first = keeps_form and field:like(how) or new_field(state.grid)
  local kind = neap.kind { extends = state.kind, fields = { particle_carrier = neap.vector } }
  local copy = kind:kernel("particle_carrier", function(c)
    local u = velocity
    if field then u = c[velocity] end
    if type(velocity) == "function" then u = velocity(c) end
    check.that(neap.is_vector(u) and #u == dim, "velocity", ("a vector of %d"):format(dim), u)
    return { particle_carrier = u }
  end)
  return {
    copies = { first, first:like(how) },
    take = function(into)
      copy(state, { particle_carrier = into })
      return fastest { u = into }
    end,
  }
end
