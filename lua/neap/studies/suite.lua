-- What `neap validate` and `neap figure` share: they run cases, print their checks, and write a report.
local Case = require "neap.studies.case"
local batch = require "neap.studies.batch"
local case_table = require "neap.studies.case_table"
local csv = require "neap.running.output.csv"
local errors = require "neap.errors"
local native = require "neap.native"
local page = require "neap.studies.page"
local plot = require "neap.running.output.plot"
local report = require "neap.studies.report"

---@param word string
---@return string
local function for_shell(word) return word:find "^[%w_./-]+$" and word or "'" .. word:gsub("'", [['\'']]) .. "'" end

---@param name string
---@param script neap.Source
---@param flags table
---@return string
local function command_for(name, script, flags)
  local words = { "neap", name, for_shell(script.path or script.name) }
  for _, flag in ipairs { "full", "quick", "backend", "device" } do
    if flags[flag] then table.insert(words, "--" .. flag .. (flags[flag] == true and "" or " " .. flags[flag])) end
  end
  return table.concat(words, " ")
end

---@param row neap.Check
local function print_check(row)
  local value = row.value and ("%.9g"):format(row.value) or ""
  print(("%-4s  %-15s %-56s %15s  %s"):format(row.passed and "ok" or "FAIL", row.case, row.quantity, value, row.limit))
  io.stdout:flush()
end

---@param line neap.CommandLine
---@param spec { command: string, folder: string, what: string, name: string }
---@param full boolean The slow checks are wanted too.
---@return integer status
return function(line, spec, full)
  local cases, rows, failures, flags = {}, {}, 0, line.flags
  local backend, machine, lacks_plots = flags.backend or "cpu", nil, false
  if flags.page then
    page.around(flags.page, spec.command, backend)
    machine = page.machine { backend = backend, device = flags.device }
  end
  local function on_check(row)
    rows[#rows + 1], failures = row, failures + (row.passed and 0 or 1)
    if not (row.passed and flags.quiet) then print_check(row) end
  end
  local folder <close> = batch.run(line, spec, function(script, folder)
    local case = Case.new {
      name = script.name,
      folder = folder,
      full = full,
      is_named = line.words[1] ~= nil,
      on_check = on_check,
      command = command_for(spec.command, script, flags),
    }
    table.insert(cases, case)
    local run = script.build()
    if type(run) ~= "function" then
      errors.refuse "a case must end with `return neap.case { ... }` or `return function(case) ... end`"
    end
    run(case)
    if case.lacks_plots then lacks_plots = true end
    if not case.checks[1] and spec.command == "validate" then errors.refuse "the case checked nothing" end
  end, function(_, message) cases[#cases]:record { quantity = message, limit = "", passed = false } end)

  local summary = rows[1] and ("%d of %d checks hold"):format(#rows - failures, #rows) or "All drawn"
  folder:write(spec.name .. ".csv", csv.format_rows({ "case", "quantity", "value", "limit", "passed" }, rows))
  folder:write("report.html", report(spec.name, cases, ("%s, on the %s back end."):format(summary, backend)))
  folder:commit { version = native.version, backend = backend, checks = rows }
  if flags.page then
    local footer = ("%s, %s --full: %s"):format(machine, full and "with" or "without", summary)
    page.write(flags.page, spec.command, backend, case_table(cases), footer)
  end
  if lacks_plots then errors.note("%s", plot.missing) end
  if not flags.quiet then
    print(("\n%s. The report is %s/report.html, beside the plots"):format(summary, folder.path))
  end
  return failures > 0 and 1 or 0
end
