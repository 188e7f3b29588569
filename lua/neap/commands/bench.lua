local Bench = require "neap.studies.bench"
local batch = require "neap.studies.batch"
local csv = require "neap.running.output.csv"
local native = require "neap.native"
local page = require "neap.studies.bench_page"

---@param machine { device: string, threads: integer, compiler: string }
---@return string
local function describe(machine)
  return ("Neap %s on %s, %d threads; %s"):format(native.version, machine.device, machine.threads, machine.compiler)
end

---@type neap.Command
return {
  usage = "bench [CASE ...]",
  summary = "measure speed and memory, beside this machine's limits and any peers that are installed",
  flags = { "backend", "device", "threads", "page", "out", "force" },
  words = { 0, math.maxinteger },
  run = function(line)
    local rows, status, page_path = {}, 0, line.flags.page
    local function report(row)
      rows[#rows + 1] = row
      print(
        ("%-12s %-52s %9s %-12s %s"):format(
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
        if page_path then page.around(page_path, script.name) end -- Before minutes of measuring.
        local bench <close> = Bench.new(script.name, how, report)
        if not machine then
          machine = {
            backend = how.backend,
            device = native.runtime(how.backend, nil, how.device):describe().device,
            threads = bench.threads,
            compiler = bench:compiler_version(),
          }
          print(describe(machine) .. ". Each figure is the median of runs taken in turn.\n")
        end
        local first = #rows + 1
        script.build()(bench)
        if page_path then page.write(page_path, script.name, describe(machine), { table.unpack(rows, first) }) end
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
