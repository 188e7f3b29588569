-- The adjoint of a heavy stencil, in several kernels. One kernel would work out each face's flux, and the adjoint of
-- that, again for every cell that it reaches. So each stops at the graph's joints and stores its parts of their
-- adjoints, and a later one adds up the parts that arrive from the cells round it, and goes on from there.
local Kernel = require "neap.running.adjoint.kernel"
local boxes = require "neap.running.adjoint.boxes"
local functions = require "neap.language.functions"

---What some cells pass back to one of their reads.
---@class neap.Part
---@field read neap.native.Read
---@field slot neap.Slot
---@field cells neap.Range

local stages = {}

-- A stage goes on past a level of joints while that adds no more than this to its operations, or this share.
local FREE_OPERATIONS, FREE_SHARE = 300, 0.1

---@param kernel neap.AdjointKernel
---@param part neap.Part
---@param box neap.Range The kernel's.
---@return neap.Value What arrives in the kernel's cell.
function stages.arrived(kernel, part, box)
  local at = part.read.at
  local has_arrived = kernel:is_in(boxes.moved(part.cells, at), box)
  return functions.where(has_arrived, kernel:load(part.slot, { -at[1], -at[2], -at[3] }), 0)
end

---@class neap.Stage
---@field kernel neap.AdjointKernel
---@field reads neap.native.Read[]
---@field range neap.Range
---@field size integer
---@field last integer The deepest level that it goes through.

---@param transpose neap.Transpose
---@param wanted neap.Wanted
---@param joints neap.native.Read[] Each with the `parts` that wait for it.
---@param first integer The first level that it starts from. At 0 are the pass's outputs.
---@param last integer
---@return neap.Stage
local function try(transpose, wanted, joints, first, last)
  local kernel, stops, started = Kernel.new(transpose.plan.tape, transpose.pass, "parts"), {}, {}
  local range = first == 0 and transpose.range or nil
  for _, joint in ipairs(joints) do
    stops[joint.node] = joint.level > last
    for _, part in ipairs(joint.level >= first and joint.level <= last and joint.parts or {}) do
      range = boxes.hull(range, boxes.moved(part.cells, part.read.at))
    end
    started[#started + 1] = joint.level >= first and joint.level <= last and joint.parts[1] and joint or nil
  end
  range = range or transpose.range
  local seeds = first == 0 and transpose:seeds(kernel, range) or {}
  for _, joint in ipairs(started) do
    local sum = 0
    for _, part in ipairs(joint.parts) do
      sum = sum + stages.arrived(kernel, part, range)
    end
    table.insert(seeds, { of = joint.id, adjoint = sum, where = functions.ne(sum, 0) })
  end
  local reads = kernel:pull(seeds, { inputs = wanted.inputs, params = wanted.params, stops = stops })
  return { kernel = kernel, reads = reads, range = range, size = kernel:size(reads), last = last }
end

---@param transpose neap.Transpose
---@param wanted neap.Wanted
---@return neap.Part[] Those of the loads.
function stages.pull(transpose, wanted)
  local trace, outputs, by_node, loads, deepest, first = transpose.pass.trace, {}, {}, {}, 0, 0
  for output in pairs(transpose.seeders) do
    table.insert(outputs, trace.outputs[output].id)
  end
  local joints = trace.builder:joints(outputs, wanted)
  for _, joint in ipairs(joints) do
    by_node[joint.node], joint.parts, deepest = joint, {}, math.max(deepest, joint.level)
  end
  while first <= deepest do
    local stage = try(transpose, wanted, joints, first, first)
    local most = stage.size + math.max(FREE_OPERATIONS, FREE_SHARE * stage.size)
    for last = first + 1, deepest do
      local longer = try(transpose, wanted, joints, first, last)
      if longer.size > most then break end
      stage = longer
    end
    for _, part in ipairs(transpose:store_parts(stage.kernel, stage.reads, stage.range)) do
      local joint = by_node[part.read.node]
      for axis, offset in ipairs(joint and joint.at or {}) do
        part.read.at[axis] = part.read.at[axis] - offset
      end
      table.insert(joint and joint.parts or loads, part)
    end
    for _, joint in ipairs(joints) do
      for _, part in ipairs(joint.level >= first and joint.level <= stage.last and joint.parts or {}) do
        transpose.plan:discard(part.slot)
      end
    end
    first = stage.last + 1
  end
  return loads
end

return stages
