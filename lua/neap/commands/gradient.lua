local arguments = require "neap.commands.arguments"
local errors = require "neap.errors"
local gradient = require "neap.studies.gradient"

---@param test neap.Taylor
---@return string
local function verdict(test)
  local last = #test.steps
  if last == 0 then return "no run finished" end
  if test.is_flat then return "the gradient and the change are both only rounding" end
  local found = test.order and ("order %.2f, "):format(test.order) or ""
  return ("%sremainder %.2g of the change at a step of %.2g"):format(found, test.remainders[last], test.steps[last])
end

---@param of string
---@param result neap.Differentiated
local function report(of, result)
  local heading = "%s: %s = %.10g after %d steps, in %.3g s forward and %.3g s back"
  print(heading:format(result.run.name, of, result.value, result.steps, result.step_seconds, result.gradient_seconds))
  for name, slope in pairs(result.gradient) do
    local text = type(slope) == "number" and ("%.10g"):format(slope) or "in gradient.nc"
    print(("  by %-13s %s"):format(name, text))
  end
  for name, test in pairs(result.taylor or {}) do
    print(("  Taylor test of %s %s: %s"):format(name, test.passed and "passed" or "FAILED", verdict(test)))
  end
end

---@type neap.Command
return {
  usage = "gradient MODEL --of NAME --wrt NAME,... [name=value ...]",
  summary = "run a model, and find how one of its results changes with parameters and start fields",
  flags = arguments.run_flags "of wrt summed verify memory every every-time out force quiet",
  words = { 1, 1 },
  takes_options = true,
  run = function(line)
    local how, names = line.flags, {}
    if not (how.of and how.wrt) then errors.refuse "say what the gradient is of and by, as in --of mean --wrt nu,u" end
    for name in (how.wrt .. ","):gmatch "%s*(.-)%s*," do
      table.insert(names, name)
    end
    how.wrt, how.out = names, how.out or true
    local function print_report(result) report(how.summed and "the sum of " .. how.of or how.of, result) end
    local result <close> = gradient.run(line.words[1], line.options, how, not how.quiet and print_report or nil)
    if not how.quiet then print("Results are in " .. result.folder) end
    for name, test in pairs(result.taylor or {}) do
      if not test.passed then errors.fail("the Taylor test of '%s' failed. %s", name, test.cause) end
    end
  end,
}
