local arguments = require "neap.commands.arguments"
local errors = require "neap.errors"
local build = require "neap.running.build"
local settings = require "neap.running.settings"
local view = require "neap.studies.viewer"

---@type neap.Command
return {
  usage = "view MODEL [name=value ...]",
  summary = "watch a model run in a window",
  flags = arguments.run_flags "quiet",
  words = { 1, 1 },
  takes_options = true,
  run = function(line)
    local run, model = build.prepare(line.words[1], line.options, settings.resolve(line.flags))
    if not model then return errors.refuse("%s is a study, with nothing of its own to show", line.words[1]) end
    local started = run:working_seconds()
    local frames = view(run, model)
    local seconds = run:working_seconds() - started
    if not line.flags.quiet then
      print(("%s: %d steps to t = %.6g, at %.0f frames a second"):format(run.name, run.step, run.t, frames / seconds))
    end
  end,
}
