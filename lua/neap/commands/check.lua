local errors = require "neap.errors"
local runs = require "neap.running.runs"
local settings = require "neap.running.settings"

local LIMITS = { f64 = 1e-13, f32 = 1e-5, f16 = 1e-3 }
local DEFAULT_STEPS = 10

---@type neap.Command
return {
  usage = "check MODEL [name=value ...]",
  summary = "run each pass of a model's first 10 steps on both the CPU and Vulkan, and compare them",
  flags = { "device", "threads", "precision", "steps", "until", "init", "quiet" },
  words = { 1, 1 },
  takes_options = true,
  run = function(line)
    local flags = line.flags
    flags.backend, flags.steps = "twin", flags.steps or not flags.time and DEFAULT_STEPS or nil
    local result <close> = runs.execute(line.words[1], line.options, settings.resolve(flags))
    if not result then return errors.refuse("%s is a study, with no kernels of its own", line.words[1]) end

    local lines, failed = {}, 0
    for n, row in ipairs(result.run.runtime:differences()) do
      local ok = row.difference <= LIMITS[row.precision]
      failed = failed + (ok and 0 or 1)
      lines[n] = ("%-4s  %7d  %10.2g  %7.0e  %s"):format(
        ok and "ok" or "FAIL",
        row.passes,
        row.difference,
        LIMITS[row.precision],
        row.label
      )
    end
    if not flags.quiet or failed > 0 then
      print(
        ("%s: the CPU against Vulkan on %s, %d steps\n"):format(
          result.run.name,
          result.run.runtime:describe().device,
          result.steps
        )
      )
      print(("%-4s  %7s  %10s  %7s\n%s"):format("", "passes", "difference", "limit", table.concat(lines, "\n")))
    end
    if failed > 0 then errors.fail("%d of %d kernels differ between the back ends", failed, #lines) end
    if not flags.quiet then print "\nThe back ends agree." end
  end,
}
