-- The diffusion step of stable fluids: implicit, and stable for any step, or explicit, and one pass.
local neap = require "neap"

local diffusion = {}

---@param c neap.Cell
---@param geometry neap.Geometry
---@param reflection number Of a cell's value, beyond a closed face.
---@return table
local function explicit(c, geometry, reflection)
  local sum = 0
  for axis = 1, c.dim do
    for step = -1, 1, 2 do
      local is_open = neap.gt(geometry:opening(c:along(axis, step / 2), axis), 0)
      local beside = neap.where(is_open, c:along(axis, step).diffused, reflection * c.diffused)
      sum = sum + (beside - c.diffused) / c.spacing[axis] ^ 2
    end
  end
  return { diffused = c.diffused + c.diffused_by * c.dt * sum }
end

---@param flow neap.Flow
---@param options table
---@param field neap.Field
---@param diffusivity number
---@param at_solid "dirichlet"|"neumann"
---@return fun(dt: number)
function diffusion.of(flow, options, field, diffusivity, at_solid)
  if options.diffusion == "explicit" then
    local kind, state = flow:extend { diffused = field, diffused_by = diffusivity }
    local reflection = at_solid == "dirichlet" and -1 or 1
    return kind:kernel("diffuse", function(c) return explicit(c, flow.geometry, reflection) end):bind(state)
  end
  local solve = neap.helmholtz {
    phi = field,
    open = flow.geometry.open or nil,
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
  local most = math.max(flow.viscosity, options.is_paper and flow.diffusivity or 0)
  local rate = most * neap.total(1 / neap.vec(flow.grid.spacing) ^ 2) / flow.grid.dim
  return {
    name = "explicit diffusion's diffusivity dt / dx^2",
    value = function(state) return rate * state.dt end,
    at_most = 1 / (2 * flow.grid.dim),
    remedy = "use diffusion=implicit, or a shorter step",
  }
end

return diffusion
