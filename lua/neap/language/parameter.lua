-- A number that kernels read at run time. Changing it never recompiles.
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local grids = require "neap.language.grid"

local parameter = {}

---@class neap.Parameter
---@field run neap.Context
---@field handle lightuserdata
---@field name string
---@field id integer
---@field edits integer Counts the times that it has been set.
local Parameter = check.class "parameter"
Parameter.__newindex = check.sealed("a parameter", "write parameter:set(value)")

---@return number
function Parameter:get()
  if self.run.tracing then
    errors.refuse("in a kernel, read the parameter '%s' from the cell, as in c.%s", self.name, self.name)
  end
  local watcher = self.run.watcher
  if watcher and watcher.on_parameter then watcher:on_parameter(self) end
  return self.run.runtime:get(self.handle)
end

---@param value number
function Parameter:set(value)
  if self.run.tracing then errors.refuse("a kernel cannot set the parameter '%s'; do that in `step`", self.name) end
  check.that(type(value) == "number", self.name, "a number", value)
  if value ~= value then
    errors.fail(
      "%s: step %d: the parameter '%s' was set to NaN",
      errors.place_text(errors.caller()),
      self.run.step,
      self.name
    )
  end
  self.edits = self.edits + 1
  if self.run.tuning then value = self.run.tuning:on_set(self, value) end
  self.run.runtime:set(self.handle, value)
end

---@param run neap.Context
---@param name string
---@param value number
---@return neap.Parameter
function parameter.new(run, name, value)
  local self = setmetatable({ run = run, name = name, handle = run.runtime:parameter(0), id = run:new_id() }, Parameter)
  self.edits = 0
  self:set(value)
  return run:add("parameter", self)
end

---A parameter that belongs to no state, such as one that a solver's kernels share.
---@param value? number
---@param grid? neap.Grid It belongs to this grid's run, and not to the present one.
---@return neap.Parameter
function parameter.standalone(value, grid)
  check.that(grid == nil or grids.is(grid), "the second argument of neap.parameter", "a grid", grid)
  return parameter.new(grid and grid.run or context.current(), "parameter", value or 0)
end

---@param value any
---@param run neap.Context
---@return boolean
function parameter.is(value, run) return getmetatable(value) == Parameter and value.run == run end

return parameter
