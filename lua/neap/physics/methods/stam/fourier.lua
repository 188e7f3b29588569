-- Stable fluids on a periodic domain: each mode is divided by 1 + viscosity dt k^2, and loses its part along k.
local neap = require "neap"

local vec = neap.vec

---@param k neap.Value
---@return neap.Value
local function over_square(k) return 1 / neap.max(neap.dot(k, k), 1e-30) end

---@param k neap.Value
---@param c neap.Cell
---@return neap.Value
local function damping(k, c) return 1 / (1 + c.flow_viscosity * c.dt * neap.dot(k, k)) end

local function diffuse_and_project(k, c)
  return vec(#k, function(row)
    return vec(
      #k,
      function(column) return damping(k, c) * ((row == column and 1 or 0) - k[row] * k[column] * over_square(k)) end
    )
  end)
end

local function removed_pressure(k, c)
  local scale = -c.flow_density / c.dt * damping(k, c) * over_square(k)
  return { 0 * k }, { scale * k }
end

---@param flow neap.Flow
---@param state neap.State
return function(flow, state)
  neap.spectral(flow.p, removed_pressure, { from = flow.u, state = state })
  neap.spectral(flow.u, diffuse_and_project, { state = state })
end
