-- Runs the Lua tests and prints TAP: neap run tests/lua/run.lua [only=NAME,NAME] [skip=NAME,NAME]
local native = require "neap.native"
local neap = require "neap"
local opt = neap.options { only = "", skip = "" }

local skipped = {}
for name in opt.skip:gmatch "[^,]+" do
  skipped[name .. "_test"] = true
end

local function is_wanted(name)
  for part in (opt.only .. ","):gmatch "([^,]*)," do
    if name:find(part, 1, true) then return not skipped[name] end
  end
end

local t = require "harness"
for _, file in ipairs(native.list_folder(debug.getinfo(1, "S").source:match "^@(.*/)" or ".")) do
  local name = file:match "^(.*_test)%.lua$"
  if name and is_wanted(name) then
    t.suite = name
    require(name)
  end
end

if t.failed > 0 or t.passed == 0 then neap.fail("%d tests failed, and %d passed", t.failed, t.passed) end
neap.run("heat", { n = 1 }, { steps = 0 }) -- A script that runs a model is a study, and need not return one.
