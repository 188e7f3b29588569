-- The adjoint of a pass. Where the pass took each cell's value from its neighbours, the adjoint takes each cell's from
-- the cells that read it: the same stencil with its offsets negated. What was read at a computed place, or from a
-- list, cannot be found in that way, and is scattered.
local Kernel = require "neap.running.adjoint.kernel"
local Scatter = require "neap.running.adjoint.scatter"
local boxes = require "neap.running.adjoint.boxes"
local functions = require "neap.language.functions"
local ghosts = require "neap.running.adjoint.ghosts"
local slots = require "neap.running.adjoint.slots"
local stages = require "neap.running.adjoint.stages"

local where = functions.where

-- A heavy stencil is transposed in stages, with a field for each part that they pass on. These are in operations.
local WORTH_A_PART, LARGEST_IN_ONE = 60, 2000
local FAR = 128 -- Further than any kernel reads.
local MOST_POINTS = 6 -- Of a linear stencil whose adjoint is not stored.

---By output: its adjoint in a kernel, and the condition under which that counts, if there is one.
---@alias neap.Seeders table<integer, fun(kernel: neap.AdjointKernel): neap.Value, neap.Value?>

---@class neap.Transpose
---@field plan neap.Plan
---@field pass neap.TapedPass
---@field seeders neap.Seeders
---@field range neap.Range The cells that it has to visit, to do as the pass did.
---@field reads { read: neap.native.Read, output: integer, slot: neap.Slot }[] Of fields, that are wanted.
---@field written table<neap.Slot, integer> The outputs that have adjoints.
---@field params table<integer, boolean> Those that are wanted.
---@field scratch neap.Slot[]
---@field scatter neap.Scatter
---@field touched neap.Slot[] Those whose adjoints it has added to.
local Transpose = {}
Transpose.__index = Transpose

---@param kernel neap.AdjointKernel
---@param span neap.Range The cells at which the kernel takes them.
---@return neap.Seed[]
function Transpose:seeds(kernel, span)
  local seeds, pass = {}, self.pass
  for output, seeder in pairs(self.seeders) do
    local range, adjoint, condition = pass:range_of(output), seeder(kernel)
    table.insert(seeds, {
      of = pass.trace.outputs[output].id,
      adjoint = adjoint,
      where = kernel:is_in(range, span) & (condition or true),
    })
  end
  return seeds
end

---@param op? "load"|"gather"
---@return neap.Wanted
function Transpose:wanted(op)
  local inputs = {}
  for _, each in ipairs(self.reads) do
    inputs[each.read.slot] = (op or each.read.op) == each.read.op or nil
  end
  return { inputs = inputs, params = {} }
end

---What a component's adjoint holds before anything is added. Cells that the pass wrote owe nothing to their old values.
---@param kernel neap.AdjointKernel
---@param slot neap.Slot
---@param box neap.Range
---@return neap.Value
function Transpose:remainder(kernel, slot, box)
  local plan, pass, output = self.plan, self.pass, self.written[slot]
  if output and (pass.list or pass:writes_whole(output)) then return 0 end
  local interior = slots.interior(slot)
  if not slot.is_live and (slot.grid.is_list or not pass.list and boxes.holds(box, interior)) then return 0 end
  plan:require(slot)
  local is_kept = pass.list ~= nil or kernel:is_in(interior, box)
  if output then is_kept = is_kept & ~kernel:is_in(pass:range_of(output), box) end
  return where(is_kept, kernel:load(plan:adjoint(slot)), 0)
end

---Adds the outputs that give the targets their new adjoints.
---@param kernel neap.AdjointKernel
---@param targets neap.Slot[]
---@param reads neap.native.Read[] With their adjoints.
---@param box neap.Range
function Transpose:accumulate(kernel, targets, reads, box)
  local sums = {}
  for _, slot in ipairs(targets) do
    sums[slot] = self:remainder(kernel, slot, box)
  end
  for _, read in ipairs(reads) do
    local slot = self.pass:source_of(read)
    sums[slot] = sums[slot] + kernel:value(read.adjoint)
    slots.add(self.touched, slot)
  end
  for _, slot in ipairs(targets) do
    local adjoint, sum = self.plan:adjoint(slot), sums[slot]
    if type(sum) == "number" or sum.id ~= kernel:load(adjoint).id then kernel:output(adjoint, sum) end
    slot.is_live, self.written[slot] = true, nil
  end
end

---The outputs whose old values partly last, and matter.
---@return neap.Slot[]
function Transpose:lasting()
  local lasting = {}
  for output, slot in ipairs(self.pass.outputs) do
    if slot.is_live and self.plan.active[slot] and not self.pass:writes_whole(output) then slots.add(lasting, slot) end
  end
  return lasting
end

---A component that lasts until the adjoint is done.
---@return neap.Slot
function Transpose:new_part()
  local pass, scratch = self.pass, self.scratch
  scratch[#scratch + 1] = self.plan.tape:new_slot(pass.list or pass.grid, "part_" .. #scratch + 1, pass.trace.real)
  return scratch[#scratch]
end

---@param kernel neap.AdjointKernel
---@param value neap.Value
---@return neap.Slot
function Transpose:store(kernel, value)
  local part = self:new_part()
  kernel:output(part, value)
  return part
end

---The cells that the loads have read, and all else that the stencil of the adjoint must write.
---@return neap.Targets
---@return neap.Fold[]
---@return neap.Range? box Nil if there are none.
function Transpose:survey_loads()
  local pass, targets, box = self.pass, { reaches = {} }, nil
  for _, slot in ipairs(self:lasting()) do
    ghosts.touch(targets, slot, slots.interior(slot))
  end
  for _, each in ipairs(self.reads) do
    if each.read.op == "load" then
      local cells = boxes.moved(pass:range_of(each.output), each.read.at)
      ghosts.touch(targets, each.slot, cells)
      box = boxes.hull(box, cells)
    end
  end
  local folds = ghosts.folds(self.plan, targets)
  for _, slot in ipairs(targets) do
    if self.written[slot] then box = boxes.hull(box, pass:range_of(self.written[slot])) end
  end
  return targets, folds, box and boxes.aligned(ghosts.cover(box, targets, folds))
end

---The transposed stencil, but for any wide linear stencils in it. Their adjoints are among the reads.
---@param kernel neap.AdjointKernel
---@param box neap.Range
---@return neap.native.Read[]
function Transpose:pull_transposed(kernel, box)
  local span, wanted = box, self:wanted "load"
  for _, each in ipairs(self.reads) do
    if each.read.op == "load" then span = boxes.hull(span, boxes.moved(box, each.read.at, -1)) end
  end
  wanted.most_points = MOST_POINTS
  return kernel:pull(self:seeds(kernel, span), wanted, true)
end

---Whether one kernel would repeat too much of what the cells round it work out.
---@param box neap.Range
---@return boolean
function Transpose:is_heavy(box)
  local trial = Kernel.new(self.plan.tape, self.pass, "trial")
  local parts = trial:pull(self:seeds(trial, self.range), self:wanted "load")
  local size = trial:size(parts)
  return size > LARGEST_IN_ONE or trial:size(self:pull_transposed(trial, box)) - size > WORTH_A_PART * #parts
end

---The adjoint of a wide linear stencil is stored first, as it is quicker to load than to remember.
---@param kernel neap.AdjointKernel
---@param box neap.Range
---@return neap.native.Read[] Of the loads.
function Transpose:pull_in_one(kernel, box)
  local reads, seeds, stored, cells = {}, {}, {}, nil
  for _, read in ipairs(self:pull_transposed(kernel, box)) do
    if read.op == "load" then
      table.insert(reads, read)
    else
      stored[read.node] = self:new_part()
      table.insert(seeds, { of = read.id, adjoint = kernel:load(stored[read.node]), where = true })
      for _, point in ipairs(kernel.builder:sources(read.id)) do
        if point.op == "load" then cells = boxes.hull(cells, boxes.moved(box, point.at, -1)) end
      end
    end
  end
  if not cells then return reads end
  local first, dim = Kernel.new(self.plan.tape, self.pass, "stencils"), self.pass.grid.dim
  local far = { FAR, dim > 1 and FAR or 0, dim > 2 and FAR or 0 }
  cells = boxes.aligned(cells)
  for _, read in ipairs(self:pull_transposed(first, boxes.grown(cells, { far, far }))) do
    if stored[read.node] then first:output(stored[read.node], first:value(read.adjoint)) end
  end
  self.plan:run(first, cells)
  for _, read in ipairs(kernel:pull(seeds, self:wanted "load", true)) do
    table.insert(reads, read)
  end
  return reads
end

---Works out in each cell what it passes back to each of its reads. Over a list, what was read in the entry's own cell
---goes straight there. The rest is stored.
---@param kernel neap.AdjointKernel
---@param reads neap.native.Read[]
---@param range neap.Range
---@return neap.Part[] parts Of a grid's loads, and of joints.
function Transpose:store_parts(kernel, reads, range)
  local plan, pass, direct, parts, params, repeated = self.plan, self.pass, {}, {}, {}, {}
  local sums, own = Kernel.new(plan.tape, pass, "parameters"), pass.list and self:lasting() or {}
  for _, read in ipairs(reads) do
    if read.op == "param" and pass.trace.recipe.form.has_repeats then
      table.insert(repeated, { pass.params[read.slot + 1], self:store(kernel, kernel:value(read.adjoint)) })
    elseif read.op == "param" then
      read.adjoint = sums:load(self:store(kernel, kernel:value(read.adjoint))).id
      table.insert(params, read)
    elseif read.op ~= "gather" and not pass.list then
      table.insert(parts, { read = read, slot = self:store(kernel, kernel:value(read.adjoint)), cells = range })
    elseif read.op == "load" and read.at[1] == 0 and read.at[2] == 0 and read.at[3] == 0 then
      table.insert(direct, read)
      slots.add(own, pass:source_of(read))
    else
      self.scatter:add(kernel, read)
    end
  end
  self:accumulate(kernel, own, direct, range)
  if kernel.outputs[1] then plan:run(kernel, range) end
  plan:sum(sums, params, range)
  for _, each in ipairs(repeated) do
    plan:sum_entries(each[1], each[2])
  end
  return parts
end

---@param wanted neap.Wanted
---@return neap.Part[]
function Transpose:pull_cells(wanted)
  local kernel = Kernel.new(self.plan.tape, self.pass, "parts")
  return self:store_parts(kernel, kernel:pull(self:seeds(kernel, self.range), wanted), self.range)
end

function Transpose:pull_grid()
  local plan, pass, params = self.plan, self.pass, self.params
  local targets, folds, box = self:survey_loads()
  local is_heavy = box and self:is_heavy(box)
  local wanted, parts = self:wanted(not is_heavy and "gather" or nil), {}
  if next(wanted.inputs) then
    wanted.params = params
    parts = next(self:wanted("gather").inputs) and self:pull_cells(wanted) or stages.pull(self, wanted)
  elseif next(params) then
    local sums = Kernel.new(plan.tape, pass, "parameters")
    plan:pull_parameters(sums, self:seeds(sums, self.range), self.range)
  end
  if not box then return end
  local kernel = Kernel.new(plan.tape, pass, "adjoint")
  local reads = is_heavy and {} or self:pull_in_one(kernel, box)
  for _, part in ipairs(parts) do
    part.read.adjoint = stages.arrived(kernel, part, box).id
    table.insert(reads, part.read)
  end
  self:accumulate(kernel, targets, reads, box)
  if kernel.outputs[1] then plan:run(kernel, box) end
  ghosts.fold(plan, targets, folds, box)
  if folds[1] then slots.add_all(self.touched, targets) end
end

---@param plan neap.Plan
---@param pass neap.TapedPass
---@param seeders neap.Seeders
---@param is_held? boolean Its outputs are taken to depend on nothing.
return function(plan, pass, seeders, is_held)
  local self = { plan = plan, pass = pass, seeders = seeders, reads = {}, written = {}, touched = {}, scratch = {} }
  self.range = pass.list and boxes.hull(pass.range, boxes.new({}, pass.grid.cells)) or pass:range_of()
  self.params, self.scatter = is_held and {} or plan:active_parameters(pass), Scatter.new(self)
  setmetatable(self, Transpose)
  for output in pairs(seeders) do
    for _, read in ipairs(not is_held and pass:smooth_reads(output) or {}) do
      local slot = pass.inputs[read.slot + 1]
      if read.op ~= "param" and slots.any(slots.sources(slot, pass:reads_ghosts(read.slot + 1)), plan.active) then
        table.insert(self.reads, { read = read, output = output, slot = slot })
      end
    end
    if pass.outputs[output] then self.written[pass.outputs[output]] = output end
  end
  if pass.list and pass.list.relist then
    slots.add_all(plan.needs, pass.list.positions)
    plan:add(pass.list.relist)
  end

  if pass.list then
    self:pull_cells { inputs = self:wanted().inputs, params = self.params }
  else
    self:pull_grid()
  end
  for _, slot in ipairs(pass.outputs) do
    if self.written[slot] then plan:drop(slot) end
  end
  self.scatter:finish()
  for _, slot in ipairs(self.scratch) do
    plan:discard(slot)
  end
  for _, slot in ipairs(self.touched) do
    ghosts.finish(plan, slot)
  end
end
