-- Starts the program: finds the built-in modules, then runs one command. Returns the exit status and any message.
local native = require "neap.native"

table.insert(package.searchers, 2, function(name)
  local stem = "bytecode/lua/" .. name:gsub("%.", "/")
  local path = native.files[stem .. ".lua"] and stem .. ".lua" or stem .. "/init.lua"
  return native.files[path] and assert(load(native.files[path], path, "b"))
end)

require "neap.language.standard".install()
require "neap.running.checkpoint.readings".install()
require "neap.running.checkpoint.inputs".install()
require "neap.running.source".install()
return require "neap.commands".main(...)
