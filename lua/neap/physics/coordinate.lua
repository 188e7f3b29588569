-- A coordinate, for a message. It has six digits of the domain's size, however far that is from the origin.

---@param grid neap.Grid
---@param axis integer
---@param value number
---@return string
return function(grid, axis, value)
  local more = math.floor(math.log(math.max(math.abs(grid.origin[axis]) / grid.size[axis], 1), 10))
  return ("%%.%dg"):format(math.min(6 + more, 15)):format(value)
end
