-- The diffusion step of stable fluids: implicit, and stable for any step, or explicit, and one pass.
local neap = require "neap"

local diffusion = {}

local Spread =
  neap.kind { fields = { value = neap.scalar, open = neap.faces }, params = { "diffusivity", "reflection" } }

local in_box = Spread:kernel(
  "diffuse",
  function(c) return { value = c.value + c.diffusivity * c.dt * neap.laplacian(c, "value") } end
)

local round_obstacles = Spread:kernel("diffuse", function(c)
  local sum = 0
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      local beside, is_open = c:along(axis, step), neap.gt(c:along(axis, step / 2).open[axis], 0)
      sum = sum
        + (neap.where(is_open, beside.value, c.reflection * c.value) - c.value) / c.spacing[axis] ^ 2
    end
  end
  return { value = c.value + c.diffusivity * c.dt * sum }
end)

---@param flow neap.Flow
---@param options table
---@param field neap.Field
---@param diffusivity number
---@param at_solid "dirichlet"|"neumann"
---@return fun(dt: number)
function diffusion.of(flow, options, field, diffusivity, at_solid)
  local open = flow.geometry.open or nil
  if options.diffusion == "explicit" then
    local reflection = at_solid == "dirichlet" and -1 or 1
    return (open and round_obstacles or in_box):bind {
      value = field,
      open = open,
      diffusivity = diffusivity,
      reflection = reflection,
    }
  end
  local solve = neap.helmholtz {
    phi = field,
    open = open,
    at_solid = at_solid,
    solver = options.solver,
    sweeps = options.sweeps,
    rank = options.rank,
  }
  return function(dt) solve(diffusivity * dt) end
end

---@param flow neap.Flow
---@param options table
---@return neap.Limit?
function diffusion.limit(flow, options)
  if options.diffusion ~= "explicit" then return nil end
  local most = flow.viscosity
  for _, scalar in ipairs(options.is_paper and flow.scalars or {}) do
    most = math.max(most, scalar.diffusivity)
  end
  local rate = most * neap.total(1 / neap.vec(flow.grid.spacing) ^ 2) / flow.grid.dim
  return {
    name = "explicit diffusion's diffusivity dt / dx^2",
    value = function(state) return rate * state.dt end,
    at_most = 1 / (2 * flow.grid.dim),
    remedy = "use diffusion=implicit, or a shorter step",
  }
end

return diffusion
