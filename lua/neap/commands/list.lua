local native = require "neap.native"
local source = require "neap.running.source"

local SECTIONS = {
  { "models", "Models (neap run NAME)" },
  { "validation", "Validation cases (neap validate NAME)" },
  { "validation/figures", "Figures (neap figure NAME)" },
  { "validation/bench", "Benchmarks (neap bench NAME)" },
}

---@type neap.Command
return {
  usage = "list",
  summary = "list the shipped models, validation cases and benchmarks",
  flags = {},
  words = { 0, 0 },
  run = function()
    for n, section in ipairs(SECTIONS) do
      print((n > 1 and "\n" or "") .. section[2])
      for _, name in ipairs(source.shipped(section[1])) do
        local first_comment = native.files[("%s/%s.lua"):format(section[1], name)]:match "^%-%- ([^\n]*)"
        print(("  %-16s %s"):format(name, first_comment or ""))
      end
    end
  end,
}
