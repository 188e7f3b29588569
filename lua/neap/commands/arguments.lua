-- Reads a command's flags, plain arguments and name=value options, and prints its help.
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local build = require "neap.running.build"
local settings = require "neap.running.settings"
local source = require "neap.running.source"

local arguments = {}

---@class neap.CommandLine
---@field words string[]
---@field options table<string, string>
---@field option_names string[] In the order given.
---@field flags table<string, any> By the name of the setting.
---@field help? boolean

---@type table<string, { value?: string, help: string }>
local FLAGS = {
  backend = { value = "cpu|vulkan", help = "where to compute (cpu)" },
  device = { value = "N", help = "the Vulkan device, as `neap info` numbers them (the best)" },
  threads = { value = "N", help = "CPU threads (every core)" },
  precision = { value = "f64|f32|f16", help = "of fields that do not name their own (f64)" },
  steps = { value = "N", help = "stop after N steps, instead of by the model's rule" },
  ["until"] = { value = "TIME", help = "stop at this time, instead of by the model's rule" },
  init = { value = "FILE.nc", help = "start fields from the file's variables of the same name" },
  field = { value = "NAME", help = "the field or component to measure (the reference's, or one that evolves)" },
  every = { value = "STEPS", help = "write a NetCDF frame this often" },
  ["every-time"] = { value = "T", help = "write a NetCDF frame at each multiple of T" },
  of = { value = "NAME", help = "a result, or a column of the series at the end" },
  wrt = { value = "NAME,...", help = "parameters, and fields whose start values are meant" },
  summed = { help = "take the sum of that column's rows" },
  verify = { help = "check the gradient by a Taylor test, which takes about four more runs for each name" },
  memory = { value = "GB", help = "for snapshots (8 states for each doubling of the steps)" },
  full = { help = "include the slow checks" },
  page = { value = "FILE.md", help = "write the figures into this page, as Markdown tables" },
  quick = { help = "use coarse grids" },
  out = { value = "DIR", help = "the folder for the results (a new one under runs/)" },
  force = { help = "replace results that are already in that folder" },
  ["checkpoint-every"] = { value = "STEPS", help = "write a checkpoint this often, and at the end" },
  ["checkpoint-seconds"] = {
    value = "S",
    help = "write one this often by the clock (every 1 to 10 minutes), and at the end",
  },
  resume = { help = "go on from the checkpoint in --out, or start there if it has none yet" },
  quiet = { help = "print nothing but errors" },
}
local NUMBERS = { "N", "STEPS", "TIME", "T", "S", "GB" } -- The values above that stand for one.

---The flags of a command that steps a model, and then its own.
---@param own string
---@return string[]
function arguments.run_flags(own) return check.words("backend device threads precision steps until init " .. own) end

---@param line neap.CommandLine
---@param word string
---@param rest string[]
---@param known string[]
local function read_flag(line, word, rest, known)
  local name, value = word:match "^%-%-?([^=]*)=?(.*)$"
  if not check.find(known, name) then
    local spelt = {}
    for n, flag in ipairs(known) do
      spelt[n] = "--" .. flag
    end
    errors.refuse("%s", check.unknown("flag", "--" .. name, spelt))
  end
  local flag = FLAGS[name]
  if not flag.value and value ~= "" then errors.refuse("--%s takes no value", name) end
  if flag.value and not word:find "=" then
    value = rest[1] and rest[1]:sub(1, 2) ~= "--" and table.remove(rest, 1) or ""
  end
  if flag.value and value == "" then errors.refuse("--%s needs a value: --%s %s", name, name, flag.value) end
  local is_number, setting = check.find(NUMBERS, flag.value), name == "until" and "time" or name:gsub("%-", "_")
  if is_number and not tonumber(value) then errors.refuse("--%s needs a number, not '%s'", name, value) end
  line.flags[setting] = not flag.value or is_number and tonumber(value) or value
end

---@param words string[]
---@param command neap.Command
---@return neap.CommandLine
function arguments.parse(words, command)
  local line = { words = {}, options = {}, option_names = {}, flags = {} }
  while words[1] do
    local word = table.remove(words, 1)
    local name, value = word:match "^([%w_]+)=(.*)$"
    if word == "--help" or word == "-h" then
      line.help = true
    elseif word:match "^%-." then
      read_flag(line, word, words, command.flags)
    elseif name and command.takes_options then
      if line.options[name] then errors.refuse("the option %s is given twice", name) end
      line.options[name] = value
      table.insert(line.option_names, name)
    else
      table.insert(line.words, word)
    end
  end
  if line.flags.backend then check.choice(line.flags.backend, { "cpu", "vulkan" }, "back end") end
  return line
end

---@param line neap.CommandLine
local function print_model_options(line)
  local script = source.find(line.words[1], "models", "model")
  local run = context.new(script.name, line.options, settings.resolve {})
  run.only_options = true
  local built, problem = errors.try(build.model, script, run)
  if not built and not next(run.options) then error(problem) end
  print(("\nOptions of %s:%s"):format(script.name, next(run.options) and "" or " none"))
  for name, option in pairs(run.options) do
    local setting = ("%s=%s"):format(name, option.default == nil and option.type:upper() or tostring(option.default))
    local choices = option.choices
        and ((option.help and " " or "") .. "(%s)"):format(table.concat(option.choices, ", "))
      or ""
    print((("  %-28s %s%s"):format(setting, option.help or "", choices):gsub(" +$", "")))
  end
end

---@param command neap.Command
---@param line neap.CommandLine
function arguments.print_help(command, line)
  print(("Usage: neap %s\n\n%s."):format(command.usage, (command.summary:gsub("^%l", string.upper))))
  if command.flags[1] then print "" end
  for _, name in ipairs(command.flags) do
    print(("  %-26s %s"):format("--" .. name .. " " .. (FLAGS[name].value or ""), FLAGS[name].help))
  end
  if command.takes_options and line.words[1] then print_model_options(line) end
end

return arguments
