-- Remembers what a field has prepared for a function, so that using it in every step does not trace it in every step.
local Captures = require "neap.language.captures"

---@class neap.Prepared
---@field fn function|string Or a field's name.
---@field purpose string What else it depends on.
---@field trace neap.Trace
---@field apply function

local MOST_KEPT = 16

---What was prepared for this function, or for one like it, while all that it read is as it was.
---@param kept neap.Prepared[]
---@param fn function|string
---@param purpose string
---@param prepare fun(): neap.Trace, function If there is none.
---@return function
return function(kept, fn, purpose, prepare)
  for _, entry in ipairs(kept) do
    if entry.purpose == purpose and Captures.are_alike(entry.fn, fn) and not entry.trace.captured:changed() then
      return entry.apply
    end
  end
  local trace, apply = prepare()
  table.insert(kept, 1, { fn = fn, purpose = purpose, trace = trace, apply = apply })
  kept[MOST_KEPT + 1] = nil
  return apply
end
