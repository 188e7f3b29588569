-- Makes a pass that is ready to call from a table of fields, parameters and numbers, with no kind to declare.
local neap = require "neap"
local values = require "neap.language.values"

---Owners that share `kernels` trace a kernel once for each set of names, so it may depend on nothing else of theirs.
---@param owner { grid: neap.Grid, names: table, kernels?: table<string, any> }
---@param operation "kernel"|"sum"|"max"
---@param name string
---@param fn function
---@param extra? table More names, and for a reduction `into`.
---@param options? table
---@return function
return function(owner, operation, name, fn, extra, options)
  local call = neap.check.merge({}, owner.names, extra)
  local all_options = operation == "kernel" and { check_rounding = false } or {} -- A residual judges it.
  neap.check.merge(all_options, options)
  local into, kernels = call.into, owner.kernels or {}
  call.into = nil
  local key = table.concat({ name, table.unpack(neap.check.names(call)) }, " ")
  if not kernels[key] then
    local kind = values.kind(owner.grid, call)
    kernels[key] = kind[operation](kind, name, fn, all_options)
  end
  call.grid, call.into = owner.grid, into
  return kernels[key]:bind(call)
end
