-- What a problem is solved in: its obstacles and its coefficient, as the fields `open`, `volume` and `leak`.
-- The user's fields may change between solves, and then these are made again.
local bind = require "neap.numerics.solvers.bind"
local neap = require "neap"

local check, vec, where = neap.check, neap.vec, neap.where

---@class neap.Medium
---@field problem neap.Problem
---@field given neap.Field[]
---@field seen number How often those had been written.
---@field steps function[] They make the fields again, in order.
local Medium = {}
Medium.__index = Medium

---A mask need not have boundaries, so its neighbours are fetched.
---@param c neap.Cell
---@return table
local function from_mask(c)
  local function is_fluid(at) return neap.eq(neap.fetch(at, "solid", at.index), 0) end
  local function is_open(axis) return where(is_fluid(c:along(axis, -0.5)) & is_fluid(c:along(axis, 0.5)), 1, 0) end
  return { opening = vec(c.dim, is_open), volume = where(is_fluid(c), 1, 0) }
end

---@param c neap.Cell
---@return table
local function from_faces(c) return { volume = where(neap.gt(neap.total(c.opening), 0), 1, 0) } end

---Reduces a value over a cell's faces.
---@param c neap.Cell
---@param fn fun(face: neap.Cell, axis: integer): neap.Value
---@return neap.Value
local function on_faces(c, fn)
  return vec(2 * c.dim, function(n)
    local axis = (n + 1) // 2
    return fn(c:along(axis, n % 2 - 0.5), axis)
  end)
end

---The coefficient on a face. Between two cells their halves conduct in series; at a wall or an obstacle there is one.
---@param names table
---@param c neap.Cell
---@param axis integer
---@return neap.Value
local function coefficient_on(names, c, axis)
  if not names.coefficient then return 1 end
  if names.coefficient.on_faces then return c.coefficient[axis] end
  local a, b = c:along(axis, -0.5).in_fluid, c:along(axis, 0.5).in_fluid
  local low, high = neap.min(a, b), neap.max(a, b)
  return where(neap.eq(low, 0), high, 2 * low * (high / (low + high)))
end

---The least and the greatest value of the coefficient that a cell uses.
---@param names table
---@param c neap.Cell
---@return neap.Value least
---@return neap.Value greatest
local function range_in(names, c)
  local is_fluid = not names.volume or neap.gt(c.volume, 0)
  local function used(otherwise)
    if not names.coefficient.on_faces then return vec(where(is_fluid, c.coefficient, otherwise)) end
    return on_faces(c, function(face, axis)
      local is_used = not names.opening or names.leak and is_fluid or neap.gt(face.opening[axis], 0)
      return where(is_used, face.coefficient[axis], otherwise)
    end)
  end
  return neap.min(used(math.huge)), neap.max(used(0))
end

---Gives a function that finds the coefficient's range, and stops the run unless all of that is positive.
---@param problem neap.Problem
---@param owner { grid: neap.Grid, names: table }
---@return function
local function range_finder(problem, owner)
  local find_range = bind(owner, "max", "coefficient", function(c)
    local least, greatest = range_in(owner.names, c)
    return { less_least = -least, greatest = greatest }
  end)
  local find_culprit = bind(owner, "max", "coefficient_cell", function(c)
    local number = 0
    for axis = c.dim, 1, -1 do
      number = number * c.cells[axis] + c.index[axis]
    end
    return where(neap.gt(range_in(owner.names, c), 0), -math.huge, -number)
  end)
  return function()
    local range = find_range()
    problem.least, problem.greatest = -range.less_least, range.greatest
    if problem.least == math.huge then
      problem.least, problem.greatest = 1, 1 -- All is solid.
    end
    if problem.least > 0 then return end
    local number, index = math.tointeger(-find_culprit()), {}
    for axis, count in ipairs(problem.grid.cells) do
      index[axis], number = number % count, number // count
    end
    local message = "a solver's coefficient must be positive, but '%s' is as low as %.6g (first at cell (%s)); "
      .. "give what does not conduct at all as `solid` or `open`"
    neap.fail(message, owner.names.coefficient.name, problem.least, table.concat(index, ", "))
  end
end

---Takes in whatever has been written since the last call.
function Medium:update()
  local writes = 0
  for _, field in ipairs(self.given) do
    writes = writes + (field.was_deferred and math.huge or field.edits)
  end
  if writes == self.seen and writes < math.huge then return end
  for _, step in ipairs(self.steps) do
    step()
  end
  self.seen, self.problem.revision = writes, self.problem.revision + 1
end

---@param spec table
local function check_fields(spec)
  local obstacles, k, grid = spec.solid or spec.open, spec.coefficient, spec.phi.grid
  check.that(
    obstacles == nil
      or neap.is_field(obstacles)
        and obstacles.grid == grid
        and obstacles.on_faces == not spec.solid
        and not (spec.solid and spec.open),
    spec.solid and "solid" or "open",
    "a mask, or as `open` a face field, on phi's grid",
    obstacles
  )
  check.that(
    k == nil or neap.is_field(k) and k.grid == grid and (k.on_faces or k.shape == "scalar") and k ~= spec.phi,
    "coefficient",
    "another scalar field, or a face field, on phi's grid",
    k
  )
end

---@param spec table
---@return table
local function make_names(spec)
  local stored, k, fields = { precision = spec.phi.precision }, spec.coefficient, {}
  if spec.solid or spec.open then
    fields.opening, fields.volume = spec.open or neap.faces { precision = "u8" }, neap.mask
    fields.leak = spec.at_solid == "dirichlet" and neap.scalar(stored) or nil
  end
  if k then
    fields.open = k.on_faces and not fields.opening and k or neap.faces(stored)
    fields.in_fluid = not k.on_faces and { type = neap.scalar(stored), rest = neap.neumann(0) } or nil
  end
  local state, names = neap.state(spec.phi.grid, fields), { solid = spec.solid, coefficient = k }
  for name in pairs(fields) do
    names[name] = state[name]
  end
  return names
end

---@param self neap.Medium
---@param names table
local function add_steps(self, names)
  local problem, owner = self.problem, { grid = self.problem.grid, names = names }
  local function add(name, fn) table.insert(self.steps, bind(owner, "kernel", name, fn)) end
  if names.opening then
    add("obstacles", names.solid and from_mask or from_faces)
    local count = bind(owner, "sum", "unknowns", function(c) return c.volume end)
    table.insert(self.steps, function() problem.names.unknowns:set(math.max(1, count())) end)
  end
  if names.coefficient then table.insert(self.steps, range_finder(problem, owner)) end
  if names.in_fluid then
    add("coefficient_in_fluid", function(c) return { in_fluid = (names.volume and c.volume or 1) * c.coefficient } end)
  end
  if names.open and names.open ~= names.coefficient then
    add("conductances", function(c)
      local k = vec(c.dim, function(axis) return coefficient_on(names, c, axis) end)
      return { open = (names.opening and c.opening or 1) * k }
    end)
  end
  if not names.leak then return end
  add("leaks", function(c)
    local function leak(face, axis)
      return 2 * (1 - face.opening[axis]) * coefficient_on(names, face, axis) / c.spacing[axis] ^ 2
    end
    return { leak = c.volume * neap.total(on_faces(c, leak)) }
  end)
end

---@param problem neap.Problem It gains the fields.
---@param spec table
---@return neap.Medium?
return function(problem, spec)
  check_fields(spec)
  if not (problem.has_obstacles or problem.has_coefficient) then return nil end
  local names = make_names(spec)
  local self = setmetatable({ problem = problem, given = { spec.solid or spec.open }, seen = -1, steps = {} }, Medium)
  self.given[#self.given + 1] = spec.coefficient
  add_steps(self, names)
  problem.names.open, problem.names.volume, problem.names.leak = names.open or names.opening, names.volume, names.leak
  return self
end
