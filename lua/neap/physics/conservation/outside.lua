-- What lies beyond a system's open sides: a super-grid layer (after Appelö and Colonius 2009).
--
-- Where the flow is slow, the outside sends waves back that no rule at the side can know. So the law is solved on a
-- wider grid, whose extra cells stretch. The k-th of a layer's L cells has the width
--   dx (1 + ONSET (cosh(GROWTH k / L) - 1)).
-- A wave spans fewer of those as it goes, until the scheme damps it. The model's own state is a copy of the inside.
local Law = require "neap.physics.conservation.law"
local neap = require "neap"

local check, vec, where = neap.check, neap.vec, neap.where

local ONSET, GROWTH = 0.05, 13 -- The first cells stay fine, and the last is 11,000 times as wide.
-- L has a share of the axis's cells, by dimension, so that the layer is refined with the grid.
local LEAST_DEPTH, SHARE = { 48, 12, 10 }, { 1 / 4, 1 / 8, 1 / 16 }
local WEAK = 0.1 -- The change in the waves' speeds across six cells, over the greatest.
local DEPTHS = { "outside_x", "outside_y", "outside_z" } -- Parameters, so that one kernel serves every grid.

---@class neap.LawOutside
---@field low integer[] By axis, 1 if its low side has a layer, or else 0.
---@field high integer[]
---@field depths table<string, neap.Parameter>
---@field state neap.State On the wider grid.
---@field inside table The region of the model's own cells.
---@field start function Continues the model's last cells.
---@field take_fields function The same, where those have been changed.
---@field take_params function
---@field give_fields function
local Outside = neap.class "outside of a conservation law"

---@param c neap.Cell
---@return neap.Value The index of the model's first cell.
function Outside:first(c)
  return vec(c.dim, function(axis) return self.low[axis] * c[DEPTHS[axis]] end)
end

---@param c neap.Cell Of the wider grid.
---@return neap.Value By axis, the signed number of cells from the nearest of the model's.
function Outside:beyond(c)
  return vec(c.dim, function(axis)
    local index, depth = c.index[axis], c[DEPTHS[axis]]
    local before, after = neap.min(index - depth, 0), neap.max(index - (c.cells[axis] - 1 - depth), 0)
    return self.low[axis] * before + self.high[axis] * after
  end)
end

---A cell of the wider grid as the user's functions get it, with the model's indices and its own true width. A formula
---may have no meaning outside, so there it has the position of the last cell, unless `is_far`.
---@param c neap.Cell
---@param is_far? boolean
---@return neap.Cell
function Outside:cell(c, is_far)
  local beyond = self:beyond(c)
  local seen = { index = c.index - self:first(c) - beyond, cells = c.cells, position = c.position, spacing = c.spacing }
  for axis, k in ipairs(beyond) do
    local depth, dx = c[DEPTHS[axis]], c.spacing[axis]
    local a = GROWTH / depth
    seen.cells[axis] = c.cells[axis] - (self.low[axis] + self.high[axis]) * depth
    seen.spacing[axis] = dx * (1 + ONSET * (neap.cosh(a * k) - 1))
    seen.position[axis] = c.position[axis] + dx * (is_far and ONSET * (neap.sinh(a * k) / a - k) or -k)
    seen[neap.axis_names[axis]] = seen.position[axis]
  end
  function seen.along(_, axis, steps) return self:cell(c:along(axis, steps), is_far) end
  return setmetatable(check.merge(seen, c), getmetatable(c)) -- Still a cell, for neap.laplacian and its like.
end

---As a wave shortens, WENO's weights would turn a part of it back. So weak waves get the linear weights there.
---@param line neap.LawLine
---@return neap.Value From 0 to 1.
function Outside:linearity(line)
  local function speeds(n) return vec(line.law:speeds(line.axis, line.points[n])) end
  local change = neap.total(vec(5, function(n) return neap.max(neap.abs(speeds(n - 2) - speeds(n - 3))) end))
  local weakness = neap.clamp(2 - change / (WEAK * line.speed + 1e-37), 0, 1)
  return weakness * neap.clamp(neap.abs(self:beyond(line.face)[line.axis]) - 0.5, 0, 1)
end

---A boundary of the model's field, for the wider grid.
---@param rule neap.Rule|neap.Rule[]
---@param name? string Of the field, unless the rule is for one component.
---@return neap.Rule|neap.Rule[]
function Outside:boundary(rule, name)
  if rule[1] then return vec(#rule, function(n) return self:boundary(rule[n]) end) end
  if type(rule.value) ~= "function" then return rule end
  return neap[rule.kind](function(c, wall)
    local near = rule.value(self:cell(c), wall)
    if rule.kind ~= "ghost" or not name then return near end
    -- A given shock must run on past the corner, but a given profile must not grow without limit.
    local far = rule.value(self:cell(c, true), wall)
    local bounded = neap.clamp(far, neap.min(c[name], near), neap.max(c[name], near))
    return where(neap.le(neap.abs(far), math.huge), bounded, near)
  end)
end

---A pass that copies fields between the two grids, and continues the last cells.
---@param to neap.State
---@param from neap.State
---@param names string[]
---@param keeps? fun(c: neap.Cell, given: neap.Named): neap.Value Whether a cell keeps its values instead.
---@return function
function Outside:copier(to, from, names, keeps)
  if not names[1] then return function() end end
  local types, call = {}, check.merge({ grid = to.grid }, self.depths)
  for _, name in ipairs(names) do
    types[name], call[name] = to.kind.fields[name], to[name]
    types["given_" .. name], call["given_" .. name] = types[name], from[name]
  end
  local sign = to.grid == self.state.grid and -1 or 1
  local function copy(c)
    local given = {}
    for _, name in ipairs(names) do
      given[name] = neap.fetch(c, "given_" .. name, c.index + sign * self:first(c) + 0.5) -- The half is for faces.
    end
    local is_kept = keeps and keeps(c, given)
    for _, name in ipairs(keeps and names or {}) do
      given[name] = where(is_kept, c[name], given[name])
    end
    return given
  end
  local kind = neap.kind { fields = types, params = check.names(self.depths) }
  return kind:kernel("copy", copy, { check_rounding = false }):bind(call)
end

---@param grid neap.Grid
---@param has_layer table<string, boolean> By side.
---@return neap.Grid
function Outside:widen(grid, has_layer)
  local cells, origin = {}, {}
  for axis, count in ipairs(grid.cells) do
    local depth = LEAST_DEPTH[grid.dim] + math.ceil(SHARE[grid.dim] * count)
    local low, high = has_layer[neap.side_names[2 * axis - 1]], has_layer[neap.side_names[2 * axis]]
    self.low[axis], self.high[axis], self.depths[DEPTHS[axis]] = low and 1 or 0, high and 1 or 0, neap.parameter(depth)
    local first = self.low[axis] * depth
    cells[axis], origin[axis] = first + count + self.high[axis] * depth, grid.origin[axis] - first * grid.spacing[axis]
    self.inside[neap.axis_names[axis]] = { first, first + count - 1 }
  end
  return neap.grid { cells = cells, size = vec(cells) * grid.spacing, origin = origin, periodic = grid.periodic }
end

---@param law neap.Law
---@param values table What the model's state was made from.
---@param has_layer table<string, boolean> By side.
---@return neap.LawOutside
return function(law, values, has_layer)
  local self, state = setmetatable({ low = {}, high = {}, depths = {}, inside = {} }, Outside), law.state
  local grid = self:widen(state.grid, has_layer)
  local entries, params = check.merge({}, self.depths), {}
  for name, value in pairs(values) do
    entries[name] = neap.is_field(value) and value:like { grid = grid } or getmetatable(value) and value or {}
    for key, rule in pairs(getmetatable(value) and {} or value) do
      if key ~= "start" and key ~= "type" then entries[name][key] = self:boundary(rule, name) end
    end
    if neap.is_field(state[name]) and not check.find(law.names, name) then table.insert(params, name) end
  end
  self.state = neap.kind({ extends = state.kind, params = check.names(self.depths) }):on(grid, entries)

  local function is_unchanged(c, given)
    local last = {}
    for name in pairs(given) do
      last[name] = neap.fetch(c, name, c.index - self:beyond(c))
    end
    return neap.eq(neap.max(neap.abs(Law.flatten(given) - Law.flatten(last))), 0)
  end
  self.start = self:copier(self.state, state, check.names(state.kind.fields))
  self.take_fields = self:copier(self.state, state, law.names, is_unchanged)
  self.take_params = self:copier(self.state, state, params)
  self.give_fields = self:copier(state, self.state, law.names)
  return self
end
