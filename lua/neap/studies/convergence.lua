-- Gives a sweep's rows their order of convergence and, where the model has no reference, their error.
local check = require "neap.check"
local difference = require "neap.studies.difference"
local functions = require "neap.language.functions"

local convergence = {}

local STEP_OPTIONS = { "dt", "cfl", "lam", "lattice_speed" }
-- These choose how a problem is solved. Any other option may change the problem.
local SCHEME_OPTIONS = check.words [[
  method scheme reconstruction riemann limiter advection collision lattice solver backend precision threads
]]
local ROUGH_ORDER = 0.75 -- A jump converges at order 1/2 in the L2 norm.

---Equal for runs that have as many axes, and differ only in options that are left out.
---@param row neap.SweepRow
---@param is_left_out fun(name: string): any
---@return string
local function group_of(row, is_left_out)
  local parts = { #row.cells }
  for name, value in pairs(row.options) do
    parts[#parts + 1] = not is_left_out(name) and ("%s=%q"):format(name, value) or nil
  end
  return table.concat(parts, ",")
end

---How many times finer one run is than another: in space, or on one grid in time.
---@param row neap.SweepRow
---@param other neap.SweepRow
---@param name string|true|nil The option that differs.
---@return number
local function refinement(row, other, name)
  local ratios = functions.vec(row.cells) / other.cells
  local ratio = functions.max(ratios) > 1 and functions.max(ratios) or functions.min(ratios)
  if ratio ~= 1 then return ratio end
  if row.dt and other.dt then return other.dt / row.dt end
  local own, others = row.options[name], other.options[name]
  if check.find(STEP_OPTIONS, name) and type(own) == "number" and type(others) == "number" then return others / own end
  return math.max(row.steps, 1) / math.max(other.steps, 1)
end

---The finished runs that differ only in one option, each list from coarse to fine.
---@param sweep neap.Sweep
---@param name string|true|nil True for any option.
---@return neap.SweepRow[][]
function convergence.ladders(sweep, name)
  local list, by_group = {}, {}
  for _, row in ipairs(sweep) do
    local key = row.cells and group_of(row, function(option) return name == true or option == name end)
    if key and not by_group[key] then
      by_group[key] = {}
      table.insert(list, by_group[key])
    end
    local ladder, place = by_group[key] or {}, 1
    while ladder[place] and refinement(row, ladder[place], name) >= 1 do
      place = place + 1
    end
    table.insert(ladder, place, row)
  end
  return list
end

---The swept number that changes the grid or, failing that, the step.
---@param sweep neap.Sweep
---@return string?
local function find_resolution(sweep)
  local by_step
  for _, name in ipairs(sweep.varied) do
    for _, ladder in ipairs(convergence.ladders(sweep, name)) do
      local is_number = ladder[2] and type(ladder[1].options[name]) == "number"
      if is_number and table.concat(ladder[1].cells, " ") ~= table.concat(ladder[#ladder].cells, " ") then
        return name
      end
    end
    by_step = by_step or check.find(STEP_OPTIONS, name) and name
  end
  return by_step or nil
end

---@param coarse_error number?
---@param fine_error number?
---@param ratio number
---@return number?
local function order(coarse_error, fine_error, ratio)
  local value = coarse_error and fine_error and math.log(coarse_error / fine_error) / math.log(ratio)
  return check.is_finite(value) and value or nil
end

---The order p for which errors of h^p give three runs these two differences (Richardson), by bisection.
---@param coarse_gap number?
---@param fine_gap number?
---@param first number How many times finer the second run is than the first.
---@param second number And the third than the second.
---@return number?
local function order_of_gaps(coarse_gap, fine_gap, first, second)
  local observed, low, high = coarse_gap and fine_gap and coarse_gap / fine_gap, -20.5, 50
  if not (check.is_finite(observed) and observed > 0 and first > 1 and second > 1) then return nil end
  for _ = 1, 60 do
    local p = (low + high) / 2
    if (first ^ p - 1) / (1 - second ^ -p) < observed then
      low = p
    else
      high = p
    end
  end
  return low
end

---What a ladder says of itself.
---@class neap.SelfConvergence
---@field rows neap.SweepRow[]
---@field are_means boolean
---@field last_gap? number Between its two finest runs.
---@field left? number The estimate of its finest run's error.
---@field is_rough? boolean Each grid errs in other places, as at a jump. If not, errors have one shape.

---Errors against one run would bias the order, so it comes from the differences between neighbours.
---@param sweep neap.Sweep
---@param rows neap.SweepRow[]
---@return neap.SelfConvergence
local function converge(sweep, rows)
  local field, name = sweep.field --[[@as string]], sweep.resolution
  local own = { rows = rows, are_means = false }
  if rows[2] and rows[#rows - 1].stored.variables[field] then
    own.are_means = difference.are_means(rows[#rows - 1].stored, rows[#rows].stored, field)
  end
  for n = 1, name and #rows - 1 or 0 do
    local row, finer = rows[n], rows[n + 1]
    local gap, ratio = difference.between(row.stored, finer.stored, field, own.are_means), refinement(finer, row, name)
    if n > 1 then finer.order = order_of_gaps(own.last_gap, gap, refinement(row, rows[n - 1], name), ratio) end
    own.last_gap, own.is_rough = gap, finer.order and finer.order < ROUGH_ORDER
    own.left = finer.order and gap / (ratio ^ math.max(finer.order, 0) - (own.is_rough and 0 or 1))
  end
  return own
end

---Equal for runs that solve one problem, and hold the field in the same places.
---@param sweep neap.Sweep
---@param row neap.SweepRow
---@return string
local function problem_of(sweep, row)
  local function is_numerical(name)
    return name == sweep.resolution or check.find(STEP_OPTIONS, name) or check.find(SCHEME_OPTIONS, name)
  end
  return ("%s,%s"):format(row.stored.variables[sweep.field][1].face_axis, group_of(row, is_numerical))
end

---A row's error is its difference from the best run, together with that run's own error.
---@param sweep neap.Sweep
---@param own neap.SelfConvergence
---@param best neap.SelfConvergence
local function against_best(sweep, own, best)
  local field, finest = sweep.field --[[@as string]], best.rows[#best.rows].stored --[[@as neap.Stored]]
  sweep.are_means, sweep.is_estimate = sweep.are_means or own.are_means, sweep.is_estimate or best.left ~= nil
  sweep.lacks_order = sweep.lacks_order or sweep.resolution and not best.left
  for _, row in ipairs(own.rows) do
    row.field, row.error = field, best.left
    if row.stored ~= finest then
      local gap = difference.between(row.stored, finest, field, own.are_means)
      row.error = gap and (best.is_rough and math.sqrt(gap ^ 2 + best.left ^ 2) or gap + (best.left or 0))
    end
    sweep.times_differ = sweep.times_differ or math.abs(row.stored.time - finest.time) > 1e-9 * finest.time
    for axis, size in ipairs(finest.size) do
      local is_other = row.cells[axis] ~= finest.cells[axis] and math.abs(row.stored.size[axis] / size - 1) > 1e-9
      sweep.sizes_differ = sweep.sizes_differ or is_other
    end
  end
end

---A scheme's own finest run shares its faults, and flatters it. So all that solve a problem meet the most accurate run.
---@param sweep neap.Sweep
---@param ladders neap.SweepRow[][]
local function against_finest(sweep, ladders)
  local function doubt(own) return own.left or own.last_gap or math.huge end
  local measured, best = {}, {}
  for _, rows in ipairs(ladders) do
    if rows[#rows].stored.variables[sweep.field] then
      local own, problem = converge(sweep, rows), problem_of(sweep, rows[#rows])
      table.insert(measured, { own, problem })
      if not best[problem] or doubt(own) < doubt(best[problem]) then best[problem] = own end
    end
  end
  for _, pair in ipairs(measured) do
    against_best(sweep, pair[1], best[pair[2]])
  end
  sweep.is_unrefined = not sweep.resolution and sweep[2] ~= nil
end

---The likeliest field that changes in the coarsest run of some ladder, or failing that the likeliest of all.
---@param ladders neap.SweepRow[][]
---@return string? field
---@return boolean? is_still
local function evolving_field(ladders)
  for _, ladder in ipairs(ladders) do
    for _, name in ipairs(ladder[1].stored.names) do
      if difference.evolves(ladder[1].stored, name) then return name, false end
    end
  end
  return ladders[1] and ladders[1][1].stored.names[1], ladders[1] ~= nil
end

---@param sweep neap.Sweep
function convergence.measure(sweep)
  sweep.resolution, sweep.against = find_resolution(sweep), "finest"
  for _, row in ipairs(sweep) do
    if row.error then sweep.against = "reference" end
  end
  local ladders = convergence.ladders(sweep, sweep.resolution or sweep.against == "finest" or nil)
  if sweep.against == "finest" and not sweep.field then
    sweep.field, sweep.is_still = evolving_field(ladders)
  end
  if sweep.against == "finest" then return against_finest(sweep, ladders) end
  for _, ladder in ipairs(ladders) do
    for n = 2, #ladder do
      local row, coarser = ladder[n], ladder[n - 1]
      row.order = order(coarser.error, row.error, refinement(row, coarser, sweep.resolution))
    end
  end
end

return convergence
