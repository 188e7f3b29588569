-- The limit that memory sets: bytes read and written a second, far beyond the caches.
local neap = require "neap"

local N, STEPS = 2560, 10

local Arrays = neap.kind { fields = { a = neap.components(8), b = neap.components(8) } }
local copy = Arrays:kernel("copy", function(c) return { b = c.a } end)
local update = Arrays:kernel("update", function(c) return { a = 1 - c.a } end)

local function trial(kernel)
  return function()
    local run <close> = neap.run(function()
      local arrays = Arrays:on(neap.grid { cells = { N, N } }, { a = 1 })
      local function step()
        kernel(arrays)
        arrays.a:at(0, 0) -- Ends the batch, so that no step finds the last one's cells in cache.
      end
      return neap.model { state = arrays, dt = 1, step = step, stop = { steps = STEPS } }
    end)
    return 128 * N ^ 2 * STEPS / run.step_seconds / 1e9
  end
end

return function(bench) bench:race { unit = "GB/s", { "copy", trial(copy) }, { "update in place", trial(update) } } end
