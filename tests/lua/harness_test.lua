-- The assertions that every other test relies on must be able to fail.
local t = require "harness"

local NAN, INFINITY = 0 / 0, math.huge

t.test("near accepts what agrees", function()
  t.near(1.05, 1, 0.1)
  t.near({ 1, { x = 2.05, name = "a", off = false } }, { 1, { x = 2, name = "a", off = false } }, 0.1)
  t.equal({ NAN, INFINITY, -INFINITY }, { NAN, INFINITY, -INFINITY })
end)

t.test("near refuses what differs, and says where", function()
  for _, case in ipairs {
    { 1.2, 1, "the value is 1.2, not 1" },
    { 1, NAN, "the value is 1, not " },
    { NAN, 1, "nan, not 1" },
    { INFINITY, -INFINITY, "is inf, not -inf" },
    { "1", 1, "is 1, not 1" },
    { nil, 1, "is nil, not 1" },
    { 1, {}, "is 1, not table" },
    { { 1, 2 }, { 1 }, "has 2 values, not 1" },
    { { 1, { 2 } }, { 1, { NAN } }, "[2][1] is 2, not " },
    { { x = 1 }, { x = 2 }, "[x] is 1, not 2" },
    { {}, { x = false }, "[x] is nil, not false" },
    { { x = 1, y = 2 }, { x = 1 }, "[y] is 2, not nil" },
    { { [0] = 1 }, { [0] = 2 }, "[0] is 1, not 2" },
  } do
    local ok, message = pcall(function() t.near(case[1], case[2], 0.1) end)
    assert(not ok, "it passed: " .. case[3])
    assert(message:find(case[3], 1, true) and message:find "harness_test%.lua:%d+:", message)
  end
  assert(not pcall(t.near, 1, 2, NAN), "a tolerance of NaN let anything pass")
  assert(not pcall(t.equal, 1, 1 + 2 ^ -52), "equal has a tolerance")
end)

t.test("fails needs a failure, its words and its status", function()
  local function refuse() require("neap.errors").refuse "too cold" end
  t.fails(2, refuse, "too", "cold")
  assert(not pcall(t.fails, 2, function() end))
  assert(not pcall(t.fails, 2, refuse, "too", "hot"))
  assert(not pcall(t.fails, 1, refuse, "cold"))
end)
