-- Starts the program: finds the built-in modules, then runs one command. Returns the exit status and any message.
-- In the library it returns the function that answers a host's requests.
local native = require "neap.native"

table.insert(package.searchers, 2, function(name)
  local stem = "bytecode/lua/" .. name:gsub("%.", "/")
  local path = native.files[stem .. ".lua"] and stem .. ".lua" or stem .. "/init.lua"
  return native.files[path] and assert(load(native.files[path], path, "b"))
end)

require "neap.language.standard".install()
require "neap.running.checkpoint.readings".install()
require "neap.running.checkpoint.files".install()
require "neap.running.source".install()
if native.tell then return require "neap.hosted".start() end
return require "neap.commands".main(...)
