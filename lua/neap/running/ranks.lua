-- Under MPI every rank runs the whole script, and the first alone writes files.
local errors = require "neap.errors"
local native = require "neap.native"
local serial = require "neap.running.serial"

local ranks = {}

local is_alone = native.ranks == 1

---Calls a function on the first rank only, and waits for nothing. It must not touch a field.
---@param fn function
---@return any
function ranks.alone(fn, ...)
  if native.rank > 0 then return end
  local before = is_alone
  local _ <close> = setmetatable({}, { __close = function() is_alone = before end })
  is_alone = true
  return fn(...)
end

---Makes a function run on the first rank only. Every rank must call it, and gets its plain result or its error.
---@generic F: function
---@param fn F
---@return F
function ranks.on_first(fn)
  return function(...)
    if is_alone then return fn(...) end
    local done, result = errors.try(ranks.alone, fn, ...)
    local outcome = serial.decode(native.broadcast(serial.encode { done = done, result = result }))
    if not outcome.done then errors.stop(outcome.result.status, outcome.result.message) end
    if native.rank == 0 then return result end
    return outcome.result
  end
end

---Refuses a grid that has too few rows to go round. One with a single row is a line, which the first rank computes.
---@param grid neap.Grid
function ranks.check_split(grid)
  local rows, what = grid.cells[grid.dim], grid.dim == 2 and "rows along y" or "planes along z"
  if grid.dim == 1 or rows == 1 or rows >= native.ranks then return end
  errors.refuse(
    "%d ranks are more than the grid can hold, with its %d %s; use at most %d",
    native.ranks,
    rows,
    what,
    rows
  )
end

return ranks
