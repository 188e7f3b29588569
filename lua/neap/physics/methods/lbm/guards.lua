-- Stops a flow that the lattice cannot carry, even one that would stay finite. docs/lbm.md has the measurements.
local collisions = require "neap.physics.methods.lbm.collisions"
local neap = require "neap"

local guards = {}

local MOST_SPEED, MOST_DENSITY_RANGE, MOST_ROUGHNESS = 0.25, 0.5, 0.3
local STEPS_BEFORE_ROUNDING_TELLS, STEPS_BETWEEN_SURVEYS = 500, 100

guards.remedy =
  "the grid is probably too coarse for this Reynolds number: use more cells, another collision, or smagorinsky=0.1"

local differences = neap.kind({ fields = { u = neap.vector } }):mean("roughness", function(c)
  local first, second = 0, 0
  for axis = 1, c.dim do
    local up, down = c:along(axis, 1).u - c.u, c.u - c:along(axis, -1).u
    first, second = first + neap.dot(up, up), second + neap.dot(up - down, up - down)
  end
  return { first = first, second = second }
end)

---@param flow neap.Flow
---@return "walled"|"open"
local function setting(flow)
  for _, side in ipairs(flow.sides) do
    if side.kind ~= "slip" then return "walled" end
  end
  return flow.distance and "walled" or "open"
end

---@param lbm neap.Lbm
---@return string? Why the grid is too coarse, and what would serve.
local function coarseness(lbm)
  local key, reynolds = setting(lbm.flow), lbm.units.cell_reynolds
  local most = lbm.collision[key]
  if lbm.has_eddies or not most or reynolds <= most * (1 + 1e-9) then return nil end
  local cells, others = {}, ""
  for axis, count in ipairs(lbm.flow.grid.cells) do
    cells[axis] = math.ceil(count * reynolds / most - 1e-6)
  end
  for name, collision in pairs(collisions.known) do
    if reynolds <= collision[key] * (1 + 1e-9) then others = ("%s, or collision=%s"):format(others, name) end
  end
  return (
    "the grid is too coarse for this Reynolds number: speed dx / viscosity is %.3g, and this collision "
    .. "holds only up to %g here. Use a resolution of at least %s cells%s, or smagorinsky=0.1 for a rougher, "
    .. "large-eddy answer"
  ):format(reynolds, most, table.concat(cells, " x "), others)
end

---A wall makes a thin layer at once. Without one, a coarse grid serves for as long as the flow stays smooth.
---@param lbm neap.Lbm
function guards.check_walls(lbm)
  local problem = setting(lbm.flow) == "walled" and coarseness(lbm)
  if problem then neap.fail("%s", problem) end
end

---@param lbm neap.Lbm
local function check_smoothness(lbm)
  local problem = coarseness(lbm)
  local mean = problem and differences(lbm.flow)
  if mean and mean.second > MOST_ROUGHNESS * mean.first + 1e-5 * lbm.flow.speed ^ 2 then
    neap.fail("at t = %.4g the flow has detail as fine as the cells, so %s", lbm.flow.state.t, problem)
  end
end

---A flow that changes by less than its rounding in each step stalls, and looks steady.
---@param lbm neap.Lbm
---@param kick number The most speed that the force adds in a step.
local function check_precision(lbm, kick)
  local cells = lbm.flow.width / lbm.flow.grid.dx
  local change = math.max(10 * (lbm.units.tau - 0.5) / 3 / cells ^ 2, lbm.units.speed / cells)
  -- A force is the same in every step, so its rounding does not average out.
  if kick > 0 and lbm.flow.is_steady then change = math.min(change, kick / lbm.units.speed / 16) end
  if change < neap.rounding[lbm.storage] and lbm.flow.state.step >= STEPS_BEFORE_ROUNDING_TELLS then
    neap.fail(
      "on this grid the flow changes so little in a step that %s rounds it away; use a higher precision or fewer cells",
      lbm.storage
    )
  end
end

---Whether anything but the fluid's own motion changes its density. If not, the limit on speed bounds that too.
---@param flow neap.Flow
---@return boolean
local function is_driven(flow)
  for _, side in ipairs(flow.sides) do
    if side.kind == "inlet" or side.kind == "outlet" then return true end
  end
  return flow.acceleration ~= false
end

---Each cell's speed and density are tested in every step, within the collision. What takes the whole grid, and changes
---slowly, is surveyed now and then.
---@param lbm neap.Lbm
---@param state neap.State
---@param prepare function Brings the populations up to date.
---@return neap.Limit[]
function guards.limits(lbm, state, prepare)
  local measure = lbm.kind:max("extremes", function(c)
    local excess = lbm:fluid(c)
    return {
      range = neap.max({ excess, -excess }, 0),
      kick = neap.max(neap.abs(neap.vec(c.dim, function() return 1 end) * lbm:kick(c))),
    }
  end)
  local function survey()
    prepare()
    local extremes = measure(state)
    check_smoothness(lbm)
    check_precision(lbm, extremes.kick)
    return neap.total(extremes.range)
  end
  local remedy = "see that what flows in has a way from the inlet to the outlet, or lower lattice_speed"
  local limits = {
    {
      name = "the lattice speed",
      value = lbm.kind:max("speed", function(c) return neap.norm(lbm:arriving(c).u) end),
      state = state,
      at_most = MOST_SPEED,
      remedy = "give the flow a larger `speed` if it is really that fast; if not, " .. guards.remedy,
    },
    {
      name = "the range of the lattice density",
      value = survey,
      every = STEPS_BETWEEN_SURVEYS,
      at_most = MOST_DENSITY_RANGE,
      remedy = remedy,
    },
  }
  if is_driven(lbm.flow) then
    table.insert(limits, {
      name = "the change in the lattice density",
      value = lbm.kind:max("density", function(c) return neap.abs(lbm:arriving(c).excess) end),
      state = state,
      at_most = MOST_DENSITY_RANGE,
      remedy = remedy,
    })
  end
  return limits
end

return guards
