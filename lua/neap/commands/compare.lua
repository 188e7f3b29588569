local arguments = require "neap.commands.arguments"
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"
local sweeps = require "neap.studies.sweep"

local FORMATS = { error = "%.3e", order = "%.2f", seconds = "%.3g" }
local REMARKS = {
  are_means = "The values fit means over cells, and were compared as such.",
  is_missed = "Errors are at the end time that was asked for; results are at each run's end_time, its nearest step.",
  is_still = "No field changes in these runs.",
  is_unrefined = "No resolution is swept, so these are differences from one run, and do not rank the runs.",
  lacks_order = "With fewer than three resolutions the finest run's own error is unknown, so errors are too low.",
  sizes_differ = "The domains differ in size, and each was scaled to the same box.",
  times_differ = "The runs end at different times, so unless they are steady, that is part of the error.",
}

---@param line neap.CommandLine
---@return { name: string, values: string[] }[]
local function option_lists(line)
  local lists = {}
  for n, name in ipairs(line.option_names) do
    lists[n] = { name = name, values = {} }
    for value in (line.options[name] .. ","):gmatch "%s*([^,]-)%s*," do
      if value == "" then
        errors.refuse("%s=%s has an empty value; write name=a,b,c with no spaces", name, line.options[name])
      end
      table.insert(lists[n].values, value)
    end
  end
  return lists
end

---@param sweep neap.Sweep
local function print_table(sweep)
  local names, rows = sweep:flattened()
  local lines, notes = {}, {}
  for _, name in ipairs(names) do
    local cells, width = { [0] = name }, #name
    for n, row in ipairs(rows) do
      local value = row[name]
      if name == "status" and value ~= "ok" then
        notes[#notes + 1], value =
          ("[%d] %s"):format(#notes + 1, value:sub(#"failed: " + 1)), ("failed [%d]"):format(#notes + 1)
      end
      cells[n] = value == nil and "-"
        or math.type(value) == "float" and (FORMATS[name] or "%.6g"):format(value)
        or tostring(value)
      width = math.max(width, #cells[n])
    end
    for n = 0, #rows do
      lines[n + 1] = (lines[n + 1] or "") .. cells[n] .. (" "):rep(width + 2 - #cells[n])
    end
  end
  print((table.concat(lines, "\n"):gsub(" +\n", "\n"):gsub(" +$", "")))
  if notes[1] then print("\n" .. table.concat(notes, "\n")) end
  print(("\nThe error is %s. --field measures another field."):format(sweep:measure_text()))
  for key, remark in pairs(REMARKS) do
    if sweep[key] then print(remark) end
  end
  print("The table and plots are in " .. sweep.folder)
end

---@param sweep neap.Sweep
---@param count integer
local function show_progress(sweep, count)
  if native.stderr_is_terminal() then
    io.stderr:write("\r\27[K", #sweep < count and ("%d of %d runs done"):format(#sweep, count) or "")
  end
end

---@type neap.Command
return {
  usage = "compare MODEL name=a,b,c ...",
  summary = "run every combination of options, and show error, order and cost as a table and plots",
  flags = arguments.run_flags "field out force quiet",
  words = { 1, 1 },
  takes_options = true,
  run = function(line)
    local flags = line.flags
    flags.out = flags.out or true
    check.that(line.option_names[1], "what to compare", "given as name=a,b,c", nil)
    local sweep =
      sweeps.run_all(line.words[1], option_lists(line), flags, nil, not flags.quiet and show_progress or nil)
    if not flags.quiet then print_table(sweep) end
    for _, row in ipairs(sweep) do
      if row.status == "ok" then return 0 end
    end
    errors.fail("no run finished; the first %s", sweep[1].status)
  end,
}
