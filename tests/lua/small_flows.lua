-- What the tests of flows share.
local neap = require "neap"

local small = {}

-- A flow on a grid that is given as plain data.
function small.run_on(grid, spec, options, settings)
  local function model() return neap.flow(neap.check.merge({}, spec, { grid = neap.grid(grid) })) end
  return neap.run(model, options, settings)
end

-- The same on the unit square, unless the flow's `grid` says otherwise.
function small.run(spec, options, settings)
  return small.run_on(spec.grid or { cells = { 16, 16 }, size = { 1, 1 } }, spec, options, settings)
end

-- The largest size of any component of a function of the cell.
function small.largest(flow, fn)
  return flow.kind:max("largest", function(c) return neap.max(neap.abs(neap.vec(fn(c)))) end)(flow)
end

local Moving = neap.kind { fields = { u = neap.vector } }

function small.largest_error(result, exact)
  return Moving:max("error", function(c) return neap.norm(c.u - exact(c)) end)(result.flow)
end

small.fastest = Moving:max("fastest", function(c) return neap.norm(c.u) end)

return small
