-- Calls a function under the debug hook that refuses a symbolic value as a Lua condition, and reports what it reads.
local Captures = require "neap.language.captures"
local errors = require "neap.errors"
local native = require "neap.native"

local hook = {}

---@param captured neap.Captures
---@param fn function
function hook.call(captured, fn, ...)
  local _ <close> = setmetatable({}, { __close = native.end_trace })
  native.trace(captured, fn, ...)
end

-- The hook mirrors Lua's private structs, so make sure that it sees what it should.
function hook.test()
  local x, held, captured = setmetatable({}, { __symbolic = true }), { key = 1 }, Captures.new()
  local must_fail = {
    function() return x and 1 end,
    function() return not x end,
    function() return x == 1 end,
    function() return x == 0.5 end,
    function(y) return x == y end,
    function(y)
      if not x then return y end
    end,
  }
  local function must_pass(y, read) return x == nil or x == "x" or y == 1 or not y, x or y, read.key end
  captured:watch(held)
  local works = pcall(hook.call, captured, must_pass, 2, held) and captured:reads_of(held).values.key == 1
  for _, fn in ipairs(must_fail) do
    works = works and not pcall(hook.call, captured, fn, 2)
  end
  if not works then errors.fail "this build of Lua is not the stock 5.4, so conditions in kernels cannot be checked" end
end

return hook
