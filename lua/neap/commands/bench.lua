local Bench = require "neap.studies.bench"
local batch = require "neap.studies.batch"
local csv = require "neap.running.output.csv"
local native = require "neap.native"

---@type neap.Command
return {
  usage = "bench [CASE ...]",
  summary = "measure speed and memory, beside this machine's limits and any peers that are installed",
  flags = { "backend", "device", "threads", "out", "force" },
  words = { 0, math.maxinteger },
  run = function(line)
    local rows, status = {}, 0
    local function report(row)
      rows[#rows + 1] = row
      print(
        ("%-12s %-44s %9s %-12s %s"):format(
          row.case,
          row.quantity,
          row.value and ("%.4g"):format(row.value) or "-",
          row.unit,
          row.note or ""
        )
      )
      io.stdout:flush()
    end

    local machine
    local folder <close> = batch.run(
      line,
      { folder = "validation/bench", what = "benchmark", name = "bench" },
      function(script, _, how)
        local bench <close> = Bench.new(script.name, how, report)
        if not machine then
          machine = {
            backend = how.backend,
            device = native.runtime(how.backend, nil, how.device):describe().device,
            threads = bench.threads,
          }
          print(
            ("%s; %d threads. Each figure is the median of runs taken in turn.\n"):format(
              machine.device,
              machine.threads
            )
          )
        end
        script.build()(bench)
      end,
      function(script, message)
        status = 1
        report { case = script.name, quantity = "FAILED", unit = "", note = message }
      end
    )

    folder:write("bench.csv", csv.format_rows({ "case", "quantity", "value", "unit", "note" }, rows))
    folder:commit { version = native.version, machine = machine, figures = rows }
    print("\nThe table is in " .. folder.path)
    return status
  end,
}
