-- The transposes of boundaries. An adjoint has values in the ghost cells that its pass read, and these are folded back
-- onto what each was filled from: the last axis first, and the deepest layer first.
local Kernel = require "neap.running.adjoint.kernel"
local Pass = require "neap.running.adjoint.pass"
local boxes = require "neap.running.adjoint.boxes"
local functions = require "neap.language.functions"
local slots = require "neap.running.adjoint.slots"

---The components whose adjoints a pass adds to, as an ordered set, with the ghost cells of each that it touches.
---@class neap.Targets
---@field reaches table<neap.Slot, neap.Depths>
---@field [integer] neap.Slot

local ghosts = {}

local ORIGIN = { 0, 0, 0 }

---@param targets neap.Targets
---@param slot neap.Slot
---@param box neap.Range
function ghosts.touch(targets, slot, box)
  slots.add(targets, slot)
  targets.reaches[slot] = boxes.beyond(box, slots.interior(slot), targets.reaches[slot])
end

---A periodic side's boundary is a copy.
---@param slot neap.Slot
---@return neap.TapedPass
local function copier(slot)
  local rule = setmetatable(Kernel.blank(slot, true), Pass)
  local builder = rule.trace.builder
  local value = builder:leaf("load", builder:add_input("field", slot.precision), ORIGIN)
  rule.trace.outputs = { { id = value, name = "ghost", precision = slot.precision } }
  rule.inputs, rule.smooth = { slot }, {}
  return rule
end

---@class neap.Fold
---@field slot neap.Slot
---@field axis integer
---@field side integer 1 or 2.
---@field rule neap.TapedPass
---@field reads neap.native.Read[] The rule's loads that are wanted.
---@field depth integer How many cells from the wall it adds to.

---@param plan neap.Plan
---@param slot neap.Slot
---@param axis integer
---@param side integer
---@return neap.Fold? Nil if those ghost cells have no boundary, and so no use.
local function fold_of(plan, slot, axis, side)
  local rule = slot.grid.periodic[axis] and copier(slot) or slot.rules[2 * axis - 2 + side]
  if not rule then return nil end
  local fold = { slot = slot, axis = axis, side = side, rule = rule, reads = {}, depth = 1 }
  for _, read in ipairs(rule:smooth_reads(1)) do
    if read.op == "load" and slots.any(slots.sources(rule.inputs[read.slot + 1], true), plan.active) then
      fold.reads[#fold.reads + 1], fold.depth = read, math.max(fold.depth, 1 + math.abs(read.at[axis]))
    end
  end
  return fold
end

---Adds to the targets what one boundary reads: the same corners, and in a halo wider than the grid the far side's
---ghosts.
---@param targets neap.Targets
---@param fold neap.Fold
---@return boolean has_grown
local function spread(targets, fold)
  local axis, reach, interior = fold.axis, targets.reaches[fold.slot], slots.interior(fold.slot)
  local layers, count, has_grown = reach[fold.side][axis], interior.to[axis], false
  local box = boxes.grown(interior, reach)
  for later = axis, 3 do
    box = boxes.with(box, later, 0, 1)
  end
  local is_face = fold.slot.face == axis and not fold.slot.grid.periodic[axis]
  local past = layers + fold.depth - (is_face and 0 or 1) - count
  if past > 0 then box = boxes.with(box, axis, -past, count + past) end
  for _, read in ipairs(fold.reads) do
    local slot = fold.rule.inputs[read.slot + 1]
    has_grown = has_grown
      or not (targets[slot] and boxes.holds(boxes.grown(slots.interior(slot), targets.reaches[slot]), box))
    ghosts.touch(targets, slot, box)
  end
  return has_grown
end

---Completes the targets, and lists the folds that they need.
---@param plan neap.Plan
---@param targets neap.Targets
---@return neap.Fold[]
function ghosts.folds(plan, targets)
  local folds, has_grown = {}, false
  for axis = 3, 1, -1 do
    for _, slot in ipairs(targets) do
      for side = 1, 2 do
        local fold = targets.reaches[slot][side][axis] > 0 and fold_of(plan, slot, axis, side)
        if fold then
          folds[#folds + 1], has_grown = fold, spread(targets, fold) or has_grown
        end
      end
    end
  end
  return has_grown and ghosts.folds(plan, targets) or folds
end

---Widens a box to hold every cell that the folds read or add to.
---@param box neap.Range
---@param targets neap.Targets
---@param folds neap.Fold[]
---@return neap.Range
function ghosts.cover(box, targets, folds)
  for _, fold in ipairs(folds) do
    local axis, count = fold.axis, slots.interior(fold.slot).to[fold.axis]
    local layers = targets.reaches[fold.slot][fold.side][axis]
    local depth = fold.slot.grid.periodic[axis] and count or math.min(count, layers + fold.depth)
    local from, to = -layers, depth
    if fold.side == 2 then
      from, to = count - depth, count + layers
    end
    box = boxes.hull(box, boxes.with(box, axis, from, to))
  end
  for _, slot in ipairs(targets) do
    local interior, reach = slots.interior(slot), targets.reaches[slot]
    for axis = 1, 3 do
      local from = reach[1][axis] > 0 and -reach[1][axis] or box.from[axis]
      -- The last face goes with the last cell.
      local is_at_end = reach[2][axis] > 0 or box.to[axis] >= slot.grid.cells[axis]
      box =
        boxes.hull(box, boxes.with(box, axis, from, is_at_end and interior.to[axis] + reach[2][axis] or box.to[axis]))
    end
  end
  return box
end

---The cells that some layers of ghosts are filled from, and a ghost's index as start + sign * that cell's.
---@param fold neap.Fold
---@param box neap.Range
---@param first integer
---@param last integer
---@return neap.Range mirrors
---@return integer start
---@return integer sign
local function mirrors_of(fold, box, first, last)
  local slot, axis, interior = fold.slot, fold.axis, slots.interior(fold.slot)
  local count, is_periodic = interior.to[axis], slot.grid.periodic[axis]
  local face = slot.face == axis and not is_periodic and 1 or 0
  for later = axis + 1, 3 do
    box = boxes.with(box, later, math.max(box.from[later], 0), math.min(box.to[later], interior.to[later]))
  end
  local mirrors = boxes.with(box, axis, first - 1 + face, last + face)
  if (fold.side == 2) ~= is_periodic then
    mirrors = boxes.with(box, axis, count - last - face, count - first - face + 1)
  end
  if is_periodic then return mirrors, fold.side == 1 and -count or count, 1 end
  return mirrors, fold.side == 1 and face - 1 or 2 * count - 1 - face, -1
end

---@param plan neap.Plan
---@param fold neap.Fold
---@param box neap.Range
---@param first integer
---@param last integer
local function fold_layers(plan, fold, box, first, last)
  local rule, axis, mirrors, start, sign = fold.rule, fold.axis, mirrors_of(fold, box, first, last)
  local range, span, wanted, reaches = nil, mirrors, {}, {}
  for _, read in ipairs(fold.reads) do
    range, wanted[read.slot] = boxes.hull(range, boxes.moved(mirrors, read.at)), true
  end
  for _, read in ipairs(fold.reads) do
    span = boxes.hull(span, boxes.moved(range --[[@as neap.Range]], read.at, -1))
  end
  for n, slot in ipairs(rule.inputs) do
    reaches[n] = boxes.beyond(range and boxes.hull(range, mirrors) or mirrors, slots.interior(slot))
  end

  local function seeds(kernel, among)
    local index, own = { kernel:index(1), kernel:index(2), kernel:index(3) }, kernel:index(axis)
    local mirror = boxes.holds(mirrors, among) and own
      or functions.clamp(own, kernel:number(mirrors.from[axis]), kernel:number(mirrors.to[axis] - 1))
    index[axis] = kernel:number(start) + sign * mirror
    local adjoint = kernel:gather(plan:adjoint(fold.slot), index)
    local value = kernel.builder:substitute(rule.trace.outputs[1].id, own.id, index[axis].id)
    return { { of = value, adjoint = adjoint, where = kernel:is_in(mirrors, among) & functions.ne(adjoint, 0) } }
  end

  if slots.any(rule.params, plan.active) then
    local kernel = Kernel.new(plan.tape, rule, "parameters")
    plan:pull_parameters(kernel, seeds(kernel, mirrors), mirrors, reaches)
  end
  local kernel, sums, order = Kernel.new(plan.tape, rule, "adjoint"), {}, {}
  for _, read in ipairs(range and kernel:pull(seeds(kernel, span), { inputs = wanted, params = {} }, true) or {}) do
    local adjoint = plan:adjoint(rule.inputs[read.slot + 1])
    sums[adjoint] = (sums[adjoint] or kernel:load(adjoint)) + kernel:value(read.adjoint)
    slots.add(order, adjoint)
  end
  for _, adjoint in ipairs(order) do
    kernel:output(adjoint, sums[adjoint])
  end
  if order[1] then
    plan:run(kernel, range --[[@as neap.Range]], nil, reaches)
  end
end

---@param plan neap.Plan
---@param targets neap.Targets Their adjoints have values in all of the box.
---@param folds neap.Fold[]
---@param box neap.Range
function ghosts.fold(plan, targets, folds, box)
  for axis = 3, 1, -1 do
    local along, deepest, is_narrow = {}, 0, false
    for _, fold in ipairs(folds) do
      if fold.axis == axis then
        local layers = targets.reaches[fold.slot][fold.side][axis]
        along[#along + 1], deepest = { fold, layers }, math.max(deepest, layers)
        is_narrow = is_narrow or layers + fold.depth - 1 > fold.slot.grid.cells[axis]
      end
    end
    -- In a halo wider than the grid, a layer is filled from a shallower one of the far side.
    for first = is_narrow and deepest or 1, 1, -1 do
      for _, each in ipairs(along) do
        if first <= each[2] then fold_layers(plan, each[1], box, first, is_narrow and first or each[2]) end
      end
    end
  end
end

---Sets the targets' adjoints to zero in the ghost cells of a box.
---@param plan neap.Plan
---@param targets neap.Targets
---@param box neap.Range
function ghosts.clear(plan, targets, box)
  for _, slot in ipairs(targets) do
    local interior = slots.interior(slot)
    for axis = 1, 3 do
      if box.from[axis] < 0 then plan:write(plan:adjoint(slot), nil, boxes.with(box, axis, box.from[axis], 0)) end
      if box.to[axis] > interior.to[axis] then
        plan:write(plan:adjoint(slot), nil, boxes.with(box, axis, interior.to[axis], box.to[axis]))
      end
    end
  end
end

---Ends a read of a component. Its faces on a wall were the boundary's, and the rest may have been of no interest.
---@param plan neap.Plan
---@param slot neap.Slot
function ghosts.finish(plan, slot)
  for side, rule in pairs(slot.is_live and slot.walls or {}) do
    local interior, axis = slots.interior(slot), slot.face --[[@as integer]]
    local index = side == 1 and 0 or interior.to[axis] - 1
    local wall, kernel = boxes.with(interior, axis, index, index + 1), Kernel.new(plan.tape, rule, "parameters")
    plan:pull_parameters(
      kernel,
      { { of = rule.trace.outputs[1].id, adjoint = kernel:load(plan:adjoint(slot)), where = true } },
      wall
    )
    if plan.active[slot] then plan:write(plan:adjoint(slot), nil, wall) end
  end
  if not plan.active[slot] then plan:drop(slot) end
end

return ghosts
