-- The adjoints of reads at computed places, and of a list's reads of other cells. A kernel stores each read's adjoint
-- and where it was read, and the runtime adds them there in one order.
local boxes = require "neap.running.adjoint.boxes"
local functions = require "neap.language.functions"
local ghosts = require "neap.running.adjoint.ghosts"
local slots = require "neap.running.adjoint.slots"

---@class neap.Scatter
---@field transpose neap.Transpose
---@field by_grid table<neap.TapedGrid, neap.Targets>
---@field parts table<neap.Slot, table[]> As runtime:scatter takes them.
---@field stored table<integer, neap.Slot> Indices, by their values in the kernel.
local Scatter = {}
Scatter.__index = Scatter

---@param transpose neap.Transpose
---@return neap.Scatter
function Scatter.new(transpose)
  return setmetatable({ transpose = transpose, by_grid = {}, parts = {}, stored = {} }, Scatter)
end

---@param kernel neap.AdjointKernel
---@param id integer
---@return neap.Slot
function Scatter:store_index(kernel, id)
  local index = kernel:value(id)
  self.stored[id] = self.stored[id]
    or self.transpose:store(kernel, functions.where(functions.eq(index, index), index, 0))
  return self.stored[id]
end

---@param kernel neap.AdjointKernel
---@param read neap.native.Read
function Scatter:add(kernel, read)
  local transpose, pass = self.transpose, self.transpose.pass
  local slot, part =
    pass.inputs[read.slot + 1], { transpose:store(kernel, kernel:value(read.adjoint)).handle, at = read.at }
  for axis = 1, slot.grid.dim do
    part[axis + 1] = (read.indices and self:store_index(kernel, read.indices[axis]) or pass.inputs[axis]).handle
  end
  local cells = read.indices and boxes.grown(slots.interior(slot), pass.reaches[read.slot + 1])
  self.by_grid[slot.grid], self.parts[slot] = self.by_grid[slot.grid] or { reaches = {} }, self.parts[slot] or {}
  ghosts.touch(self.by_grid[slot.grid], slot, cells or boxes.moved(transpose.range, read.at))
  table.insert(self.parts[slot], part)
end

---@param targets neap.Targets On one grid.
function Scatter:add_to(targets)
  local transpose, plan = self.transpose, self.transpose.plan
  local folds, first = ghosts.folds(plan, targets), transpose.scratch[1]
  local box = ghosts.cover(boxes.new({}, targets[1].grid.cells), targets, folds)
  local range = transpose.pass.list and function() return plan.tape:interior(first) end
  for _, slot in ipairs(targets) do
    plan:require(slot)
    slots.add(transpose.touched, slot)
  end
  if folds[1] then ghosts.clear(plan, targets, box) end
  for _, slot in ipairs(targets) do
    local adjoint, parts = plan:adjoint(slot), self.parts[slot] or {}
    plan:add(function()
      local cells = range and range() or transpose.range
      plan.tape.native:scatter(adjoint.handle, parts, cells.from, cells.to)
    end)
  end
  ghosts.fold(plan, targets, folds, box)
end

function Scatter:finish()
  local pass = self.transpose.pass
  for _, grid in ipairs { pass.grid, pass.other ~= pass.grid and pass.other or nil } do
    if self.by_grid[grid] then self:add_to(self.by_grid[grid]) end
  end
end

return Scatter
