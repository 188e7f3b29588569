-- Velocity sets, and the moments and equilibria on them. Populations are stored less their weights, f - w, so that
-- rounding acts on the small part that carries the flow.
local neap = require "neap"

local vec, dot = neap.vec, neap.dot

---@class neap.Lattice
---@field name string
---@field dim integer
---@field count integer
---@field directions neap.Value[] The first is at rest.
---@field weights number[]
---@field opposite integer[]
---@field numbers table<string, integer> Of the directions, by their components.
local Lattice = neap.class "lattice"

-- Weights by the squared length of a direction, from 0.
Lattice.known = {
  D2Q9 = { 4 / 9, 1 / 9, 1 / 36 },
  D3Q19 = { 1 / 3, 1 / 18, 1 / 36 },
  D3Q27 = { 8 / 27, 2 / 27, 1 / 54, 1 / 216 },
}

---@param name string
---@return neap.Lattice
function Lattice.new(name)
  local dim = tonumber(name:sub(2, 2)) --[[@as integer]]
  local self = { name = name, dim = dim, directions = {}, weights = {}, opposite = {}, numbers = {} }
  setmetatable(self, Lattice)
  for length, weight in ipairs(Lattice.known[name]) do
    for code = 0, 3 ^ dim - 1 do
      local direction = vec(dim, function(axis) return math.tointeger(code // 3 ^ (axis - 1) % 3 - 1) end)
      if dot(direction, direction) == length - 1 then
        table.insert(self.directions, direction)
        table.insert(self.weights, weight)
        self.numbers[table.concat(direction, " ")] = #self.directions
      end
    end
  end
  self.count = #self.directions
  for i, direction in ipairs(self.directions) do
    self.opposite[i] = self:find(-direction)
  end
  return self
end

---@param direction neap.Value
---@return integer?
function Lattice:find(direction) return self.numbers[table.concat(direction, " ")] end

---Central moments on D3Q19 are linearly unstable above a cell Reynolds number, speed dx / viscosity, of about 150.
---@param reynolds number
---@return boolean
function Lattice:carries(reynolds) return self.name ~= "D3Q19" or reynolds <= 100 end

---A vector with a component for each direction.
---@param component fun(i: integer, direction: neap.Value, weight: number): neap.Value
---@return neap.Value
function Lattice:each(component)
  return vec(self.count, function(i) return component(i, self.directions[i], self.weights[i]) end)
end

---The sum of f times c along each of some axes. It is taken an axis at a time, so that moments share their work.
---@param f neap.Value
---@param ... integer
---@return neap.Value
function Lattice:moment(f, ...)
  local orders = { 0, 0, 0 }
  for _, axis in ipairs { ... } do
    orders[axis] = orders[axis] + 1
  end
  local function sum(axis, direction)
    if axis == 0 then return self:find(direction) and f[self:find(direction)] or 0 end
    local function at(c) return sum(axis - 1, vec(self.dim, function(a) return a == axis and c or direction[a] end)) end
    if orders[axis] == 1 then return at(1) - at(-1) end
    return at(1) + at(-1) + (orders[axis] == 0 and at(0) or 0)
  end
  return sum(self.dim, self.directions[1])
end

---@param f neap.Value
---@return neap.Value drho The density, less 1.
---@return neap.Value momentum
function Lattice:moments(f)
  return self:moment(f), vec(self.dim, function(axis) return self:moment(f, axis) end)
end

---The sum of c_a c_b f.
---@param f neap.Value
---@return neap.Value[] rows
function Lattice:stress(f)
  local rows = {}
  for a = 1, self.dim do
    rows[a] = vec(self.dim, function(b) return self:moment(f, a, b) end)
  end
  return rows
end

---The populations whose only moment is this stress.
---@param rows neap.Value[]
---@return neap.Value
function Lattice:from_stress(rows)
  local trace = neap.total(vec(self.dim, function(a) return rows[a][a] end))
  return self:each(function(_, direction, weight)
    return 4.5 * weight * (dot(direction, vec(self.dim, function(a) return dot(direction, rows[a]) end)) - trace / 3)
  end)
end

---w (drho + rho (3 c.u + 4.5 (c.u)^2 - 1.5 u.u)). The parts that are even and odd in c can be scaled, which costs
---nothing for each cell.
---@param drho neap.Value
---@param rho neap.Value
---@param u neap.Value
---@param even? neap.Value
---@param odd? neap.Value
---@return neap.Value
function Lattice:feq(drho, rho, u, even, odd)
  even, odd = even or 1, odd or 1
  local base = drho - 1.5 * rho * dot(u, u)
  return self:each(function(i, _, weight)
    -- Opposite directions share their terms.
    local first = math.max(i, self.opposite[i])
    local along = dot(self.directions[first], u)
    local symmetric = even * weight * base + even * (4.5 * weight) * rho * along ^ 2
    return symmetric + (i == first and 1 or -1) * (odd * (3 * weight) * rho * along)
  end)
end

---What a force adds in one step (Guo, Zheng and Shi 2002), before relaxation.
---@param force neap.Value
---@param u neap.Value
---@return neap.Value
function Lattice:source(force, u)
  local work = dot(u, force)
  return self:each(
    function(_, direction, weight) return 3 * weight * (dot(direction, force) * (1 + 3 * dot(direction, u)) - work) end
  )
end

return Lattice
