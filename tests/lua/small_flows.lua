-- What the tests of scalars, steady states and stable fluids share.
local neap = require "neap"
local t = require "harness"

local small = {}

-- Most of these run for many steps, which stress mode would slow.
function small.test(name, fn) t.test(name, fn, { stress = false }) end

-- A flow on the unit square, unless its `grid`, which is plain data, says otherwise.
function small.run(spec, options, settings)
  return neap.run(function()
    local stated = {}
    for key, value in pairs(spec) do
      stated[key] = value
    end
    stated.grid = neap.grid(spec.grid or { cells = { 16, 16 }, size = { 1, 1 } })
    return neap.flow(stated)
  end, options, settings)
end

function small.sum(values) return neap.total(neap.vec(values)) end

small.fastest = neap.kind({ fields = { u = neap.vector } }):max("fastest", function(c)
  return { speed = neap.norm(c.u) }
end)

return small
