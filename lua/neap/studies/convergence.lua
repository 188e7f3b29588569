-- Gives a sweep's rows their order of convergence and, where the model has no reference, their error.
local check = require "neap.check"
local context = require "neap.language.context"
local fields = require "neap.language.field"
local functions = require "neap.language.functions"
local grids = require "neap.language.grid"
local kind = require "neap.language.kind"
local lookup = require "neap.language.lookup"
local neumann = require "neap.language.boundary".neumann
local settings = require "neap.running.settings"
local start = require "neap.language.start"

local convergence = {}

local STEP_OPTIONS = { "dt", "cfl", "lam", "lattice_speed" }

---What runs are compared by: a flow's velocity, or else the first field that is pictured.
---@param model neap.Model
---@return { name: string, type: neap.FieldType, periodic: boolean[] }?
function convergence.layout(model)
  local own = model.state._scope.fields
  for _, names in ipairs { { model.flow and "u" }, model.pictures or {}, check.names(own) } do
    for _, name in ipairs(names) do
      local field = own[name]
      local field_type = field.on_faces and fields.faces or fields[field.shape == "vector" and "vector" or "scalar"]
      if field.shape == "components" then field_type = fields.components(#field.handles) end
      if field.precision ~= "u8" then
        return { name = name, type = field_type, periodic = model.state.grid.periodic }
      end
    end
  end
end

local Pair = kind.new { fields = { own = fields.scalar, finer = fields.scalar } }
local squares = Pair:sum("difference", function(c)
  local finer = functions.vec(lookup.sample(c, "finer", c.position))
  local gap = functions.vec(c.own) - finer
  return { gap = functions.dot(gap, gap), whole = functions.dot(finer, finer) }
end)

---The relative L2 difference between two runs' final fields, each laid on a unit box.
---@param row neap.SweepRow
---@param finer neap.SweepRow
---@return number?
local function difference(row, finer)
  if not (row.layout and finer.layout) or #row.cells ~= #finer.cells then return nil end
  local run = context.new("difference", {}, settings.resolve {})
  local _ <close> = run:enter()
  local _ <close> = setmetatable({}, { __close = function() run.runtime:close() end })
  local function load(of)
    local grid =
      grids.new { cells = of.cells, size = { table.unpack({ 1, 1, 1 }, 1, #of.cells) }, periodic = of.layout.periodic }
    local values = { start = start.file(of.file, of.layout.name), rest = neumann(0) }
    return kind.new({ fields = { values = of.layout.type } }):on(grid, { values = values }).values
  end
  local own = load(row)
  local sums = squares { grid = own.grid, own = own, finer = load(finer) }
  return sums.whole > 0 and math.sqrt(sums.gap / sums.whole) or nil
end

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
---@return number
local function refinement(row, other)
  local ratios = functions.vec(row.cells) / other.cells
  local ratio = functions.max(ratios) > 1 and functions.max(ratios) or functions.min(ratios)
  return ratio ~= 1 and ratio or math.max(row.steps, 1) / math.max(other.steps, 1)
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
    while ladder[place] and refinement(row, ladder[place]) >= 1 do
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

---Errors against the finest run would bias the order, so it comes from the differences between neighbours (Richardson).
---@param ladder neap.SweepRow[]
---@param has_order boolean
local function against_finest(ladder, has_order)
  local last_gap
  for n = 1, #ladder - 1 do
    ladder[n].error = difference(ladder[n], ladder[#ladder])
    local gap = has_order and difference(ladder[n], ladder[n + 1]) or nil
    ladder[n + 1].order = n > 1 and order(last_gap, gap, refinement(ladder[n], ladder[n - 1])) or nil
    last_gap = gap
  end
end

---@param sweep neap.Sweep
function convergence.measure(sweep)
  sweep.resolution, sweep.against = find_resolution(sweep), "finest"
  for _, row in ipairs(sweep) do
    if row.error then sweep.against = "reference" end
  end
  local ladders = convergence.ladders(sweep, sweep.resolution or sweep.against == "finest" or nil)
  for _, ladder in ipairs(ladders) do
    if sweep.against == "finest" then against_finest(ladder, sweep.resolution ~= nil) end
    for n = 2, sweep.against == "reference" and #ladder or 0 do
      local coarser = ladder[math.max(1, n - 2)] -- Over two refinements, as one error can be small by chance.
      ladder[n].order = order(coarser.error, ladder[n].error, refinement(ladder[n], coarser))
    end
  end
end

return convergence
