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
  local self = setmetatable({ name = name, dim = dim, directions = {}, weights = {}, opposite = {} }, Lattice)
  for length, weight in ipairs(Lattice.known[name]) do
    for code = 0, 3 ^ dim - 1 do
      local direction = vec(dim, function(axis) return math.tointeger(code // 3 ^ (axis - 1) % 3 - 1) end)
      if dot(direction, direction) == length - 1 then
        table.insert(self.directions, direction)
        table.insert(self.weights, weight)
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
---@return integer
function Lattice:find(direction)
  local i = 1
  while neap.norm(self.directions[i] - direction) > 0 do
    i = i + 1
  end
  return i
end

---A vector with a component for each direction.
---@param component fun(i: integer, direction: neap.Value, weight: number): neap.Value
---@return neap.Value
function Lattice:each(component)
  return vec(self.count, function(i) return component(i, self.directions[i], self.weights[i]) end)
end

---@param f neap.Value
---@return neap.Value excess The density, less 1.
---@return neap.Value momentum
function Lattice:moments(f)
  local excess, momentum = f[1], 0
  for i, opposite in ipairs(self.opposite) do
    if i < opposite then
      excess, momentum = excess + (f[i] + f[opposite]), momentum + self.directions[i] * (f[i] - f[opposite])
    end
  end
  return excess, momentum
end

---The sum of c_a c_b f.
---@param f neap.Value
---@return neap.Value[] rows
function Lattice:stress(f)
  local rows = {}
  for a = 1, self.dim do
    rows[a] = 0
    for i, opposite in ipairs(self.opposite) do
      if i < opposite then rows[a] = rows[a] + self.directions[i][a] * self.directions[i] * (f[i] + f[opposite]) end
    end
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

---w (excess + inertia (3 c.u + 4.5 (c.u)^2 - 1.5 u.u)). The inertia is the density, or 1 in the incompressible form of
---He and Luo (1997). The parts that are even and odd in c can be scaled, which costs nothing for each cell.
---@param excess neap.Value
---@param inertia neap.Value
---@param u neap.Value
---@param even neap.Value
---@param odd neap.Value
---@return neap.Value
function Lattice:equilibrium(excess, inertia, u, even, odd)
  local base = excess - 1.5 * inertia * dot(u, u)
  return self:each(function(i, _, weight)
    -- Opposite directions share their terms.
    local first = math.max(i, self.opposite[i])
    local along = dot(self.directions[first], u)
    local symmetric = even * weight * base + even * (4.5 * weight) * inertia * along ^ 2
    return symmetric + (i == first and 1 or -1) * (odd * (3 * weight) * inertia * along)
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
