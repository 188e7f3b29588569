local Case = require "neap.studies.case"
local batch = require "neap.studies.batch"
local csv = require "neap.output.csv"
local errors = require "neap.errors"
local native = require "neap.native"
local plot = require "neap.output.plot"

---@type neap.Command
return {
  usage = "validate [CASE ...]",
  summary = "hold the models to analytic and published results, with plots",
  flags = { "backend", "device", "threads", "full", "out", "force", "quiet" },
  words = { 0, math.maxinteger },
  run = function(line)
    local rows, failures, lacks_plots = {}, 0, false
    local function report(row)
      rows[#rows + 1], failures = row, failures + (row.passed and 0 or 1)
      if row.passed and line.flags.quiet then return end
      local value = row.value and ("%.9g"):format(row.value) or ""
      print(
        ("%-4s  %-14s %-52s %15s  %s"):format(row.passed and "ok" or "FAIL", row.case, row.quantity, value, row.limit)
      )
      io.stdout:flush()
    end

    local folder <close> = batch.run(
      line,
      { folder = "validation", what = "case", name = "validation" },
      function(script, folder)
        local case, before, run = Case.new(script.name, folder, line.flags.full, report), #rows, script.build()
        if type(run) ~= "function" then errors.refuse "a case must end with `return function(case) ... end`" end
        run(case)
        if #rows == before then errors.refuse "the case checked nothing" end
        lacks_plots = lacks_plots or case.lacks_plots or false
      end,
      function(script, message) report { case = script.name, quantity = message, limit = "", passed = false } end
    )

    folder:write("validation.csv", csv.format_rows({ "case", "quantity", "value", "limit", "passed" }, rows))
    folder:commit { version = native.version, backend = line.flags.backend or "cpu", checks = rows }
    if lacks_plots then errors.note("%s", plot.missing) end
    if not line.flags.quiet then
      print(("\n%d of %d checks hold. The table and plots are in %s"):format(#rows - failures, #rows, folder.path))
    end
    return failures > 0 and 1 or 0
  end,
}
