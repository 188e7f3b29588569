local suite = require "neap.studies.suite"

---@type neap.Command
return {
  usage = "figure [NAME ...]",
  summary = "draw the figures of well-known papers",
  flags = { "backend", "device", "threads", "quick", "out", "force", "quiet" },
  words = { 0, math.maxinteger },
  run = function(line)
    local spec = { command = "figure", folder = "validation/figures", what = "figure", name = "figures" }
    return suite(line, spec, not line.flags.quick)
  end,
}
