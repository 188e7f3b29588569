-- What the cells of a reduction get of the adjoints of its results. A sum gives each cell all of it. A least or a
-- greatest value gives it to the cells that have that value, in equal shares.
local Kernel = require "neap.running.adjoint.kernel"
local boxes = require "neap.running.adjoint.boxes"
local functions = require "neap.language.functions"

local LARGEST = { f64 = 1e308, f32 = 1e38 }

---A number for each group of cells that a reduction gives a result for.
---@param plan neap.Plan
---@param pass neap.TapedPass
---@return fun(values: number[]) set
---@return fun(kernel: neap.AdjointKernel): neap.Value read
local function by_group(plan, pass)
  local runtime, form, layer = plan.tape.native, pass.trace.recipe.form, pass.range
  if form.reduced_axes == 3 then
    local handle = runtime:parameter(0)
    return function(values) runtime:set(handle, values[1]) end, function(kernel) return kernel:parameter(handle) end
  end
  -- They are kept in the first cell of each group.
  local slot = plan.tape:new_slot(pass.grid, "groups", pass.trace.real)
  for n = 1, form.reduced_axes do
    local axis = form.axes[n] + 1
    layer = boxes.with(layer, axis, layer.from[axis], layer.from[axis] + 1)
  end
  local function read(kernel)
    local index = {}
    for axis = 1, pass.grid.dim do
      index[axis] =
        functions.clamp(kernel:index(axis), kernel:number(layer.from[axis]), kernel:number(layer.to[axis] - 1))
    end
    return kernel:gather(slot, index)
  end
  return function(values) plan.tape:upload(slot, values, layer) end, read
end

---The values are stored and compared again, as another kernel might round them in another way.
---@param plan neap.Plan
---@param pass neap.TapedPass
---@param output integer
---@param counts { values: number[]? } Gets the number of cells in each group that have its extreme.
---@return fun(kernel: neap.AdjointKernel): neap.Value is_extreme
local function find_extremes(plan, pass, output, counts)
  local tape, form, most = plan.tape, pass.trace.recipe.form, LARGEST[pass.trace.real]
  local values, set, best = tape:new_slot(pass.list or pass.grid, "value", pass.trace.real), by_group(plan, pass)
  local function is_extreme(kernel) return functions.eq(kernel:load(values), best(kernel)) end
  local store, compare, count =
    Kernel.new(tape, pass, "values"), Kernel.new(tape, pass, "best"), Kernel.new(tape, pass, "ties")
  store:output(values, functions.clamp(store:value(pass.trace.outputs[output].id), -most, most))
  plan:run(store, pass.range)
  compare:output(nil, compare:load(values))
  plan:run(compare, pass.range, form)
  plan:add(function() set(tape.native:results(1)[1]) end)
  count:output(nil, functions.where(is_extreme(count), 1, 0))
  plan:run(count, pass.range, { reduce = "sum", axes = form.axes, reduced_axes = form.reduced_axes })
  plan:add(function() counts.values = tape.native:results(1)[1] end)
  return is_extreme
end

---@param plan neap.Plan
---@param pass neap.TapedPass
---@param output integer
---@return fun(kernel: neap.AdjointKernel): neap.Value, neap.Value?
return function(plan, pass, output)
  local counts, set, share = {}, by_group(plan, pass)
  local is_extreme = pass.trace.recipe.form.reduce ~= "sum" and find_extremes(plan, pass, output, counts)
  plan:add(function(argument)
    local shares = {}
    plan.tape.sums:settle()
    for group, result in ipairs(argument.results[output]) do
      shares[group] = (result.adjoint or 0) / math.max(1, counts.values and counts.values[group] or 1)
    end
    set(shares)
  end)
  return function(kernel) return share(kernel), is_extreme and is_extreme(kernel) or nil end
end
