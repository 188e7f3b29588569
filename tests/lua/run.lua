-- Runs the Lua tests and prints TAP: neap run tests/lua/run.lua [only=NAME,NAME] [skip=NAME,NAME]
local native = require "neap.native"
local neap = require "neap"
local opt = neap.options { only = "", skip = "" }

local names, is_test = {}, {}
for _, file in ipairs(native.list_folder(debug.getinfo(1, "S").source:match "^@(.*/)" or ".")) do
  local name = file:match "^(.*)_test%.lua$"
  if name then names[#names + 1], is_test[name] = name, true end
end

local function set_of(list)
  local set = {}
  for word in list:gmatch "[^,]+" do
    local name = word:gsub("_test$", "")
    set[name] = is_test[name] or neap.fail("there is no %s_test.lua", name)
  end
  return set
end

local t = require "harness"
local only, skipped = opt.only == "" and is_test or set_of(opt.only), set_of(opt.skip)
for _, name in ipairs(names) do
  if only[name] and not skipped[name] then
    t.suite = name .. "_test"
    require(t.suite)
  end
end

if t.failed > 0 or t.passed == 0 then neap.fail("%d tests failed, and %d passed", t.failed, t.passed) end
neap.run("heat", { n = 1 }, { steps = 0 }) -- A script that runs a model is a study, and need not return one.
