-- Calls a function under the debug hook that refuses a symbolic value as a Lua condition.
local errors = require "neap.errors"
local native = require "neap.native"

local hook = {}

---@param fn function
---@return any
function hook.call(fn, ...)
  local _ <close> = setmetatable({}, { __close = native.end_trace })
  return native.trace(fn, ...)
end

-- The hook mirrors Lua's private structs, so make sure that it sees what it should.
function hook.test()
  local x = setmetatable({}, { __symbolic = true })
  local must_fail = {
    function() return x and 1 end,
    function() return not x end,
    function() return x == 1 end,
    function() return x == 0.5 end,
    function(y) return x == y end,
    function(y)
      local z = x or y
      return z
    end,
  }
  local works = pcall(hook.call, function(y) return x == nil or x == "x" or y == 1 or not y end, 2)
  for _, fn in ipairs(must_fail) do
    works = works and not pcall(hook.call, fn, 2)
  end
  if not works then errors.fail "this build of Lua is not the stock 5.4, so conditions in kernels cannot be checked" end
end

return hook
