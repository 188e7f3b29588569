-- Gives a sweep's rows their order of convergence and, where the model has no reference, their error.
local check = require "neap.check"
local difference = require "neap.studies.difference"
local functions = require "neap.language.functions"

local convergence = {}

local STEP_OPTIONS = { "dt", "cfl", "lam", "lattice_speed" }

---@param row neap.SweepRow
---@param without string|true|nil
---@return string
local function group_of(row, without)
  local parts = {}
  for name, value in pairs(row.options) do
    parts[#parts + 1] = without ~= true and name ~= without and ("%s=%q"):format(name, value) or nil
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
    local key = row.cells and group_of(row, name) .. #row.cells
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

---Errors against the finest run would bias the order, so it comes from the differences between neighbours.
---@param sweep neap.Sweep
---@param ladder neap.SweepRow[]
local function against_finest(sweep, ladder)
  local field, finest, name, last_gap = sweep.field, ladder[#ladder].stored, sweep.resolution, nil
  if not (field and ladder[2] and ladder[#ladder - 1].stored.variables[field]) then return end
  ---@cast finest neap.Stored
  local are_means = difference.are_means(ladder[#ladder - 1].stored, finest, field)
  sweep.are_means, ladder[#ladder].field = sweep.are_means or are_means, field
  for n = 1, #ladder - 1 do
    local row, finer = ladder[n], ladder[n + 1]
    row.field, row.error = field, difference.between(row.stored, finest, field, are_means)
    local gap = row.error
    if name and finer.stored ~= finest then gap = difference.between(row.stored, finer.stored, field, are_means) end
    if name and n > 1 then
      finer.order = order_of_gaps(last_gap, gap, refinement(row, ladder[n - 1], name), refinement(finer, row, name))
    end
    last_gap = gap
    sweep.times_differ = sweep.times_differ or math.abs(row.stored.time - finest.time) > 1e-9 * finest.time
    for axis, size in ipairs(finest.size) do
      local is_other = row.cells[axis] ~= finest.cells[axis] and math.abs(row.stored.size[axis] / size - 1) > 1e-9
      sweep.sizes_differ = sweep.sizes_differ or is_other
    end
  end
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
  for _, ladder in ipairs(ladders) do
    if sweep.against == "finest" then against_finest(sweep, ladder) end
    for n = 2, sweep.against == "reference" and #ladder or 0 do
      local row, coarser = ladder[n], ladder[n - 1]
      row.order = order(coarser.error, row.error, refinement(row, coarser, sweep.resolution))
    end
  end
end

return convergence
