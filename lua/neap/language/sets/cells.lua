-- Sets of cells: those of a grid where a condition holds.
local check = require "neap.check"
local field = require "neap.language.field"
local functions = require "neap.language.functions"
local kernel = require "neap.language.kernel"
local list = require "neap.language.sets.list"
local members = require "neap.language.sets.members"

---@param on neap.Grid|neap.State
---@param condition fun(c: neap.Cell): neap.Value
---@param given? table<string, any>
---@return neap.State
return function(on, condition, given)
  local state = members.state_of(on, "neap.cells")
  check.that(type(condition) == "function", "the second argument of neap.cells", "a function of the cell", condition)
  local grid, scope = state.grid, members.widen(state._scope, state.kind)
  local line, restarts = list.new(grid), {}
  line.mask = field.scratch("members", field.mask, grid)
  local find = kernel.computing(state, "find_cells", function(c) return functions.where(condition(c), 1, 0) end)

  scope.line, scope.list, scope.restarts = line, line, restarts
  function scope.update(region)
    find(line.mask, region):enqueue()
    list.follow_mask(line, grid:range(region))
    for _, restart in ipairs(restarts) do
      restart()
    end
  end
  scope.update()
  return members.extend(scope, given or {})
end
