local suite = require "neap.studies.suite"

---@type neap.Command
return {
  usage = "validate [CASE ...]",
  summary = "hold the models to analytic and published results, with plots and a report",
  flags = { "backend", "device", "threads", "full", "page", "out", "force", "quiet" },
  words = { 0, math.maxinteger },
  run = function(line)
    local spec = { command = "validate", folder = "validation", what = "case", name = "validation" }
    return suite(line, spec, line.flags.full)
  end,
}
