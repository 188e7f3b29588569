-- The one place where a key's value, which is a number, a function or a field, becomes something that a step can read.
local neap = require "neap"
local quadrature = require "neap.physics.water.quadrature"

local check = neap.check
local inputs = {}

---@class neap.WaterInput
---@field key string
---@field is_series boolean
---@field is_rate? boolean A step takes its mean, and not its value at the middle.
---@field can_be_negative? boolean
---@field region? table The cells over which it is sampled, if not all.
---@field mean? number Of its field.
---@field value any A number, a function or a field.
---@field name string Of the field or parameter that holds it.
---@field uses table<"place"|"time"|"state"|"chance"|"params"|"real_cell", boolean> What its function reads.
---@field water neap.Water
---@field copied? integer How often a given field had been written when it was last copied.
---@field passes table<string, function>
---@field last? { t: number, dt: number, rule: neap.Quadrature, mean: number }
local Input = {}
Input.__index = Input

---@param value any
---@param key string
---@return fun(c: any): neap.Value
function inputs.of_cell(value, key)
  check.that(type(value) == "function" or check.is_finite(value), key, "a number or a function of the cell", value)
  return type(value) == "function" and value or function() return value end
end

---@param grid neap.Grid
---@param value any A field.
---@param key string
function inputs.check_field(grid, value, key)
  check.that(value.grid == grid and value.shape == "scalar", key, "a scalar field on the water's grid", value)
end

local ONES = neap.vec(1, 1)
local OF_PLACE = { x = 1, y = 1, dx = 1, position = ONES, index = ONES, spacing = ONES, cells = ONES }

---A stand-in for the cell, of plain numbers, which notes what is read from it.
---@param water neap.Water
---@param t number
---@param uses table
---@return table
local function plain_cell(water, t, uses)
  local function read(_, name)
    local use, value = "state", 1 ---@type string, any
    if name == "t" then
      use, value = "time", t
    elseif OF_PLACE[name] then
      use, value = "place", OF_PLACE[name]
    elseif name == "random" then
      use, value = "chance", function() return 0.5 end
    elseif water.params[name] then
      use, value = "params", water.params[name]:get()
    end
    uses[use] = true
    return value
  end
  return setmetatable({}, { __index = read })
end

---@param water neap.Water
---@param value any
---@param key string
---@return neap.WaterInput
function inputs.new(water, value, key)
  local uses, name = {}, "given_" .. key:gsub("%W+", "_")
  if neap.is_field(value) then
    inputs.check_field(water.grid, value, key)
    uses.place = true
  elseif type(value) ~= "function" then
    check.that(check.is_finite(value), key, "a number, a function of the cell or a field", value)
  elseif neap.describe_series(value) then
    uses.time = true
  else
    local has_run, result = pcall(value, plain_cell(water, 0, uses))
    -- One that needs a real cell, as neap.sample does, may use anything.
    if not (has_run and type(result) == "number") then uses = { time = true, state = true, real_cell = true } end
  end
  local input = { key = key, value = value, name = name, uses = uses, water = water, passes = {} }
  input.is_series = neap.describe_series(value) ~= nil
  return setmetatable(input, Input)
end

---A flow in m^3/s, which may change with time.
---@param water neap.Water
---@param value any
---@param key string
---@return neap.WaterInput
function inputs.flow(water, value, key)
  check.that(type(value) == "function" or check.is_finite(value), key, "a number or a function of c.t", value)
  local flow = inputs.new(water, value, key)
  if not (flow:is_uniform() or flow.uses.real_cell) then
    neap.refuse("%s is a total in m^3/s, so it can use c.t and parameters, but nothing of one cell", key)
  end
  flow.region = { x = 0, y = 0 }
  return flow
end

---@return boolean
function Input:is_uniform() return not (self.uses.place or self.uses.state or self.uses.chance) end

---Whether it is stored once, unless a script changes the field that it comes from.
---@return boolean
function Input:is_fixed_map()
  local uses = self.uses
  return uses.place and not (uses.time or uses.state or uses.chance or uses.params) or false
end

---A value that differs between cells is stored, so that those beyond a wall or a periodic edge mirror those within.
---@param own table The values of the state that the water is about to make.
---@param stored neap.FieldType
---@return fun(c: neap.Cell): neap.Value
function Input:declare(own, stored)
  local name, value = self.name, self.value
  if type(value) == "number" then return inputs.of_cell(value, self.key) end
  own[name] = self:is_uniform() and 0 or { type = stored, rest = neap.neumann(0) }
  return function(c) return c[name] end
end

---Its mean over the grid, and the way that its conditions go at one place.
---@param t number
---@return number
---@return string?
function Input:sample(t)
  local water, value, way = self.water, 0.0, nil
  if self.is_series then return self.value(t) end
  if not self.uses.real_cell then value, way = neap.branches(self.value, plain_cell(water, t, {})) end
  if self:is_uniform() then return value, way end
  self.passes.mean = self.passes.mean
    or water.kind:mean(self.name, self.value):bind(water.work, { region = self.region })
  neap.set_time(t)
  return self.passes.mean(), way
end

---@param t number
---@param dt number
---@return number mean Over a step, and over the grid.
---@return neap.Quadrature? rule That gave it, unless it is steady.
function Input:over(t, dt)
  local water, last = self.water, self.last
  if type(self.value) == "number" then return self.value end
  if self.is_series then
    -- A step that is only being weighed may pass the last row. The clock refuses one that is taken.
    local is_covered, total = pcall(neap.integral, self.value, t, t + dt)
    return is_covered and total / dt or self.value(neap.describe_series(self.value).last)
  end
  if not self.uses.time or self.uses.chance then
    return self:is_uniform() and self:sample(t) or self.mean or 0
  end
  if not (last and last.t == t and last.dt == dt) then
    local rule, mean = quadrature(function(time) return self:sample(time) end, t, dt, water.time_scale)
    last = { t = t, dt = dt, rule = rule, mean = mean }
    self.last = last
    neap.set_time(t)
    if not check.is_finite(mean) then neap.fail("%s is %s between t = %.9g and %.9g", self.key, mean, t, t + dt) end
  end
  return last.mean, last.rule
end

---@param least number
function Input:check_least(least)
  if least >= 0 or self.can_be_negative then return end
  local state = self.water.state
  if state.step > 0 then neap.fail("step %d: %s must be at least 0, not %.9g", state.step, self.key, least) end
  check.that(false, self.key, "at least 0", least)
end

---@param rule neap.Quadrature
function Input:store(rule)
  local work, name, passes = self.water.work, self.name, self.passes
  local function fn(c) return neap.where(self.water.has_mask and neap.gt(c.outside, 0), 0, self.value(c)) end
  if not passes.first then
    passes.first = work:kernel(name, function(c) return { [name] = c.given_weight * fn(c) } end):bind(work)
    passes.more = work:kernel(name, function(c) return { [name] = c[name] + c.given_weight * fn(c) } end):bind(work)
  end
  for n, node in ipairs(rule) do
    neap.set_time(node.t)
    work.given_weight = node.weight
    passes[n == 1 and "first" or "more"]()
  end
end

---Gives it the value that a step reads. A rate is its mean over the step, and anything else is taken at the middle.
---@param t number
---@param dt number
function Input:update(t, dt)
  local water, value, name = self.water, self.value, self.name
  if type(value) == "number" then return self:check_least(value) end
  local mean, rule
  if self.is_rate and dt > 0 then mean, rule = self:over(t, dt) end
  if self:is_uniform() then
    water.work[name] = mean or self:sample(t + dt / 2)
    return self:check_least(water.work[name])
  end
  local is_field = neap.is_field(value)
  local version = is_field and value.edits or 0
  if self.copied == version and self:is_fixed_map() then return end
  if is_field then
    water.work[name]:set(value)
  else
    self:store(rule or { { t = t + dt / 2, weight = 1 } })
  end
  self.passes.survey = self.passes.survey
    or water.work:mean("survey", function(c)
      local held = neap.where(water.has_mask and neap.gt(c.outside, 0), 0, c[name])
      return { mean = held, below = neap.min(held, 0) }
    end):bind(water.work)
  local found = self.passes.survey()
  self.copied, self.mean = version, found.mean
  if found.below < 0 then self:check_least(water.work:min("least", function(c) return c[name] end)(water.work)) end
end

---@return number volume In unit time, over the cells that have data.
function Input:total()
  local water = self.water
  if not self:is_uniform() then return self.mean * water.grid.cell_count * water.grid.cell_volume end
  return (type(self.value) == "number" and self.value or water.work[self.name]) * water.area
end

return inputs
