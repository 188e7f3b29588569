local Bench = require "neap.studies.bench"
local batch = require "neap.studies.batch"
local csv = require "neap.running.output.csv"
local native = require "neap.native"
local page = require "neap.studies.page"

---@param figure neap.Figure
---@return string[]
local function cells_of(figure)
  return { figure.quantity, figure.value and ("%.4g"):format(figure.value) or "-", figure.unit, figure.note or "" }
end

---@type neap.Command
return {
  usage = "bench [CASE ...]",
  summary = "measure speed and memory, beside this machine's limits and any peers that are installed",
  flags = { "backend", "device", "threads", "page", "out", "force" },
  words = { 0, math.maxinteger },
  run = function(line)
    local rows, status, page_path = {}, 0, line.flags.page
    local machine, footer, table_rows
    local function report(row)
      table.insert(rows, row)
      table.insert(table_rows, cells_of(row))
      print(("%-12s %-52s %9s %-12s %s"):format(row.case, table.unpack(cells_of(row))))
      io.stdout:flush()
    end

    local folder <close> = batch.run(
      line,
      { folder = "validation/bench", what = "benchmark", name = "bench" },
      function(script, _, how)
        table_rows = { { "Figure", "Value", "Unit", "Range or aim" } }
        if page_path then page.around(page_path, "bench", script.name) end
        local bench <close> = Bench.new(script.name, how, report)
        if not machine then
          local text, device = page.machine(how)
          machine = { backend = how.backend, device = device, threads = bench.threads, compiler = native.compilers().c }
          footer = ("%s, %d threads; %s"):format(text, machine.threads, machine.compiler)
          print(footer .. ". Each figure is the median of runs taken in turn.\n")
        end
        script.build()(bench)
        if page_path then page.write(page_path, "bench", script.name, table_rows, footer) end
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
