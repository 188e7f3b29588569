-- The default collision relaxes Hermite moments in the frame that moves with the fluid (Geier, Greiner and Korvink
-- 2006; Mattila, Philippi and Hegele 2017). Along each axis the polynomials are 1, c and c^2 - 1/3, and at equilibrium
-- every central moment but the zeroth is zero. Only the traceless second order and the third outlast a collision.
local neap = require "neap"

-- On a coarse grid a slower third order lets waves grow. Below this cell Reynolds number, viscosity damps them.
local LEAST_OMEGA_3, COARSE = 1 / 2, 5

---Moments are indexed by their orders along x, y and z, as the digits of a number in base 3.
---@param ... integer Axes, each of which raises the order along it by one.
---@return integer
local function index(...)
  local code = 0
  for _, axis in ipairs { ... } do
    code = code + math.tointeger(3 ^ (axis - 1))
  end
  return code
end

---Replaces the three values along each line of one axis.
---@param m table<integer, neap.Value> Nil stands for zero.
---@param dim integer
---@param axis integer
---@param map fun(m0: neap.Value, m1: neap.Value, m2: neap.Value): neap.Value, neap.Value, neap.Value
local function transform(m, dim, axis, map)
  local stride = index(axis)
  for code = 0, index(dim + 1) - 1 do
    if code // stride % 3 == 0 then
      local one, two = code + stride, code + 2 * stride
      m[code], m[one], m[two] = map(m[code] or 0, m[one] or 0, m[two] or 0)
    end
  end
end

---The central moments after the collision. Each is halved for every axis along which its order is not zero, which
---saves the inverse its multiplications.
---@param cell neap.Colliding
---@return table<integer, neap.Value>
local function relaxed(cell)
  local lattice, f, u, omega, dim = cell.lattice, cell.f, cell.u, cell.omega, cell.lattice.dim
  -- The least rate follows a transient's step, so that its many steps damp no more than the flow's own would.
  local least = LEAST_OMEGA_3 * neap.min(cell.reynolds / COARSE, 1) * cell.step_share
  -- With omega, this puts a half-way wall exactly half-way in a parabolic flow.
  local omega_3 = neap.max(8 * (2 - omega) / (8 - omega), least)
  local function hermite(a, b) return lattice:moment(f, a, b) - (a == b and cell.drho / 3 or 0) end
  local function second(a, b) return hermite(a, b) - cell.rho * u[math.min(a, b)] * u[math.max(a, b)] end
  local trace, k = neap.total(neap.vec(dim, function(a) return second(a, a) end)), { [0] = cell.rho }
  for a = 1, dim do
    k[index(a, a)] = (1 - omega) / 2 * (second(a, a) - trace / dim)
    for b = 1, dim do
      if a < b then k[index(a, b)] = (1 - omega) / 4 * second(a, b) end
      if a ~= b then
        local third = lattice:moment(f, a, a, b) - u[b] * (hermite(a, a) + cell.rho / 3) - 2 * u[a] * second(a, b)
        k[index(a, a, b)] = (1 - omega_3) / 4 * third
      end
    end
  end
  if dim == 3 then
    local third = lattice:moment(f, 1, 2, 3) - u[1] * second(2, 3) - u[2] * second(1, 3) - u[3] * hermite(1, 2)
    k[index(1, 2, 3)] = (1 - omega_3) / 8 * third
  end
  return k
end

---@param cell neap.Colliding
---@return neap.Value
return function(cell)
  local lattice, m, dim = cell.lattice, relaxed(cell), cell.lattice.dim
  for axis = 1, dim do -- To the lattice's frame.
    local u = cell.u[axis]
    transform(m, dim, axis, function(m0, m1, m2)
      local shifted = m1 + u / 2 * m0
      return m0, shifted, m2 + u * (m1 + shifted)
    end)
  end
  m[0] = cell.drho
  for axis = 1, dim do -- To the moments with 1, c and c^2.
    transform(m, dim, axis, function(m0, m1, m2) return m0, m1, m2 + 1 / 6 * m0 end)
  end
  for code = index(3), lattice.name == "D3Q19" and index(4) - 1 or 0 do -- It has no direction along all three axes.
    if code % 3 > 0 and code // 3 % 3 > 0 then m[code] = 0 end
  end
  for axis = 1, dim do -- To the populations with c = 0, 1 and -1.
    transform(m, dim, axis, function(m0, m1, m2) return m0 - 2 * m2, m2 + m1, m2 - m1 end)
  end
  return lattice:each(function(_, direction)
    return m[neap.total(neap.vec(dim, function(axis) return direction[axis] % 3 * index(axis) end))]
  end)
end
