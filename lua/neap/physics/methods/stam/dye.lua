-- The scalars of stable fluids. The paper traces them back as it does the velocity, which does not keep their totals.
local diffusion = require "neap.physics.methods.stam.diffusion"
local kernels = require "neap.physics.methods.stam.kernels"
local neap = require "neap"
local sources = require "neap.physics.flow.sources"
local transport = require "neap.physics.flow.transport"

local where = neap.where
local LEAST_FLUID = 1e-3 -- Of an interpolation: with less, a cell keeps its value.

---Add the source, advect, diffuse. Solid cells are left out of the interpolation.
---@param flow neap.Flow
---@param options table
---@return fun(t: number, dt: number)
local function paper_form(flow, options)
  local own, spreads, react = {}, {}, sources(flow)
  for n, scalar in ipairs(flow.scalars) do
    own["scalar_in_fluid" .. n] = scalar.field:like { name = scalar.name }
    if scalar.diffuses then
      table.insert(spreads, diffusion.of(flow, options, scalar.field, scalar.diffusivity, "neumann"))
    end
  end
  own.fluid_share = flow.geometry.has_bodies and flow.state.solid:like { name = "fluid" } or nil
  local kind, state = flow:extend(own)
  local mask = kind:kernel("mask_scalars", function(c)
    local new = { fluid_share = own.fluid_share and kernels.fluid(flow, c) }
    for n, scalar in ipairs(flow.scalars) do
      new["scalar_in_fluid" .. n] = kernels.fluid(flow, c) * c[scalar.name]
    end
    return new
  end)
  local advect = kind:kernel("advect_scalars", function(c)
    local new, from = {}, kernels.departure(flow, c, options.version == "game")
    local fluid = own.fluid_share and neap.sample(c, "fluid_share", from) or 1
    for n, scalar in ipairs(flow.scalars) do
      local found = neap.sample(c, "scalar_in_fluid" .. n, from) / neap.max(fluid, LEAST_FLUID)
      new[scalar.name] = where(neap.any(flow.is_solid(c), neap.lt(fluid, LEAST_FLUID)), c[scalar.name], found)
    end
    return new
  end)
  return function(t, dt)
    if react then react(t, dt) end
    neap.set_time(t + dt)
    mask(state)
    advect(state)
    for _, spread in ipairs(spreads) do
      spread(dt)
    end
  end
end

---@param flow neap.Flow
---@param options table
---@param operators neap.StamOperators
---@return (fun(t: number, dt: number))?
return function(flow, options, operators)
  if not flow.scalars[1] then return nil end
  if options.is_paper then return paper_form(flow, options) end
  -- Only a solve to a tolerance leaves faces with no divergence.
  local has_faces = options.version ~= "fourier" and not options.sweeps
  return transport(flow, has_faces and { u = operators.state.u_faces } or nil)
end
