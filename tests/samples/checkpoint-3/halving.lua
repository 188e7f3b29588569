local neap = require "neap"
local state = neap.state(neap.grid { cells = { 4, 2 }, periodic = true }, { u = { start = 1 } })
local halve = state:kernel("halve", function(c) return { u = c.u / 2 } end)
local log = assert(io.open("log.txt", "w"))

return neap.model {
  state = state,
  dt = 1,
  step = function(t)
    halve(state)
    log:write(("%d\n"):format(t))
  end,
  stop = { steps = 3 },
}
