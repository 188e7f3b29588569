local arguments = require "neap.commands.arguments"
local runs = require "neap.running.runs"
local settings = require "neap.running.settings"

---@param result neap.Result
local function report(result)
  local cells = result.state.grid.cell_count
  local rate = result.steps > 0
      and (", %.4g million cell updates a second"):format(cells * result.steps / result.step_seconds / 1e6)
    or ""
  print(
    ("%s: %s cells, %d steps to t = %.6g in %.3g s%s"):format(
      result.run.name,
      table.concat(result.cells, " x "),
      result.steps,
      result.time,
      result.step_seconds,
      rate
    )
  )
  for name, value in pairs(result.results) do
    local text = type(value) == "number" and ("%.10g"):format(value)
      or type(value) == "table" and "in " .. name .. ".csv"
      or tostring(value)
    print(("  %-16s %s"):format(name, text))
  end
end

---@type neap.Command
return {
  usage = "run MODEL [name=value ...]",
  summary = "run a model, shipped or your own, and write its results",
  flags = arguments.run_flags "every every-time out force checkpoint-every checkpoint-seconds resume quiet",
  words = { 1, 1 },
  takes_options = true,
  run = function(line)
    line.flags.out = line.flags.out or true
    local result <close> =
      runs.execute(line.words[1], line.options, settings.resolve(line.flags), not line.flags.quiet and report or nil)
    if result and not line.flags.quiet then print("Results are in " .. result.folder) end
  end,
}
