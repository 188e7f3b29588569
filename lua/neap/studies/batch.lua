-- What `neap validate` and `neap bench` share: each runs scripts from a shipped folder, into one output folder.
local Folder = require "neap.running.output.folder"
local context = require "neap.language.context"
local errors = require "neap.errors"
local settings = require "neap.running.settings"
local source = require "neap.running.source"

local batch = {}

---Runs each script that the command line names, or every shipped one. A failure in one does not stop the rest,
---but a signal does.
---@param line neap.CommandLine
---@param spec { folder: string, what: string, name: string }
---@param visit fun(script: neap.Source, folder: neap.Folder, how: neap.Settings)
---@param failed fun(script: neap.Source, message: string)
---@return neap.Folder
function batch.run(line, spec, visit, failed)
  local scripts, flags = {}, line.flags
  for n, name in ipairs(line.words[1] and line.words or source.shipped(spec.folder)) do
    scripts[n] = source.find(name, spec.folder, spec.what)
  end
  -- The scripts' own runs inherit these settings.
  local how =
    settings.resolve { backend = flags.backend, device = flags.device, threads = flags.threads, quiet = flags.quiet }
  local _ <close> = context.new(spec.name, {}, how):enter()
  local folder =
    Folder.open { path = flags.out, name = spec.name, force = flags.force, manifest = spec.name .. ".json" }
  for _, script in ipairs(scripts) do
    local ran, problem = errors.try(visit, script, folder, how)
    if not ran and problem.status > 128 then error(problem) end
    if not ran then failed(script, tostring(problem)) end
  end
  return folder
end

return batch
