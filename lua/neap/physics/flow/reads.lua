-- What a function of the cell, such as a flow's force, depends on.
local neap = require "neap"

---@param flow neap.Flow
---@param fn (fun(c: neap.Cell): neap.Value)|false
---@return { field: table<string, true>, parameter: table<string, true>, time?: true, random?: true }
return function(flow, fn)
  local found = { field = {}, parameter = {} } ---@type table
  for _, read in ipairs(fn and neap.reads(flow, fn) or {}) do
    if read.name then
      found[read.kind][read.name] = true
    else
      found[read.kind] = true
    end
  end
  return found
end
