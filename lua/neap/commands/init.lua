-- The command line: picks a command, and turns its errors into a message and an exit status.
local arguments = require "neap.commands.arguments"
local check = require "neap.check"
local errors = require "neap.errors"
local native = require "neap.native"

local commands = {}

---@class neap.Command
---@field usage string
---@field summary string
---@field flags string[]
---@field words integer[] The least and the most plain arguments.
---@field takes_options? boolean
---@field run fun(line: neap.CommandLine): integer?

local NAMES =
  { "run", "view", "compare", "gradient", "emit", "check", "validate", "figure", "bench", "list", "new", "info" }

local function print_overview()
  print("Neap " .. native.version .. ": fluid simulation from short Lua scripts.\n\nUsage: neap COMMAND ...\n")
  for _, name in ipairs(NAMES) do
    print(("  %-10s %s"):format(name, require("neap.commands." .. name).summary))
  end
  print "\n`neap COMMAND --help` says more. To begin: neap run mound"
end

---@param words string[]
---@return integer?
local function dispatch(words)
  local name = table.remove(words, 1)
  if name == "help" and words[1] then
    name, words = words[1], { "--help" }
  end
  if name == "--version" then return print("neap " .. native.version) end
  if name == nil or name == "--help" or name == "-h" or name == "help" then
    print_overview()
    return name and 0 or 2
  end
  local command = require("neap.commands." .. check.choice(name, NAMES, "command"))
  local line = arguments.parse(words, command)
  if line.help then return arguments.print_help(command, line) end
  if #line.words < command.words[1] or #line.words > command.words[2] then
    local problem = #line.words < command.words[1] and "an argument is missing"
      or ("unexpected argument '%s'"):format(line.words[command.words[2] + 1])
    errors.refuse("%s; usage: neap %s", problem, command.usage)
  end
  if native.ranks > 1 and name ~= "run" then
    errors.refuse("only `neap run` works over several ranks; run `neap %s` on its own", name)
  end
  return command.run(line)
end

---@param words string[]
---@return integer status
---@return string? message
function commands.main(words)
  local ok, outcome = errors.try(dispatch, words)
  if ok then return outcome or 0 end
  return outcome.status, outcome.message
end

return commands
