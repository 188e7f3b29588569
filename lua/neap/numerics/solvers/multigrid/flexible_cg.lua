-- Flexible conjugate gradients (Notay 2000), which need no symmetric preconditioner. Each iteration starts from the
-- true residual, so only that and phi need phi's precision, and all of its products are one reduction.
-- The direction p is kept at unit energy, p A p = 1, and each component has its own.
local bind = require "neap.numerics.solvers.bind"
local neap = require "neap"

local where = neap.where

-- Of the scaled residual, whose root mean square is near 1, so that its products stay among f32's normal numbers.
local LEAST, MOST = 1e-17, 1e12
local LEAST_NEW = 1e-4 -- The share of its energy that e must keep beside p, or the iteration starts again.

---@class neap.FlexibleCg
---@field find_residual fun(size: number) Gives each level its `r`. `size` is about that residual's root mean square.
---@field step fun(scale: number, is_first: boolean) Moves phi by each level's `e`. Their A is `scale` times phi's.
---@field energy fun(): number The root of r e, in the units of the true residual.

---@param c neap.Cell
---@param n integer
---@return neap.Value p The new one.
---@return neap.Value change The best of all that the old and the new can make.
local function direction(c, n)
  local ee, ep, pr, old = c["ee" .. n], c["ep" .. n], c["pr" .. n], c["p" .. n]
  local keeps_old = neap.gt(c.has_direction * (ee - ep ^ 2), LEAST_NEW * ee)
  local beta = where(keeps_old, -ep, 0)
  local unit = where(neap.gt(ee, 0), 1 / neap.sqrt(ee - beta ^ 2), 0)
  local p = unit * c["e" .. n] + unit * beta * old
  return p, c.length * unit * (c["er" .. n] + beta * pr) * p + c.length * where(keeps_old, pr, 0) * old
end

---@param problem neap.Problem
---@param levels neap.Level[] The finest, for each component.
---@return neap.FlexibleCg
return function(problem, levels)
  local function parameter() return neap.parameter(0, problem.grid) end
  local residuals, names, products = { gauge = parameter() }, { has_direction = parameter(), length = parameter() }, {}
  for n, level in ipairs(levels) do
    local into, p = { ee = parameter(), ep = parameter(), er = parameter(), pr = parameter() }, level:field "direction"
    products[n] = bind(level, "sum", "cg_products", function(c)
      local ae = level:apply(c)
      return { ee = c.e * ae, ep = c.p * ae, er = c.e * c.r, pr = c.p * c.r }
    end, { e = level.e, r = level.r, p = p, into = into })
    residuals["r" .. n], names["e" .. n], names["p" .. n] = level.r, level.e, p
    for name, product in pairs(into) do
      names[name .. n] = product
    end
  end
  local count, is_scalar = #levels, problem.phi.shape == "scalar"

  local store_residual = problem:kernel("scaled_residual", function(c)
    local new = {}
    for n, r in ipairs(neap.vec(c.gauge * problem:residual(c))) do
      new["r" .. n] = where(neap.lt(neap.abs(r), LEAST), 0, neap.clamp(r, -MOST, MOST))
    end
    return new
  end, residuals)
  local move = problem:kernel("cg_step", function(c)
    local new, change = {}, {}
    for n = 1, count do
      new["p" .. n], change[n] = direction(c, n)
    end
    new.phi = c.phi + (is_scalar and change[1] or change)
    return new
  end, names)

  local gauge, largest_gauge = 1, problem.phi.precision == "f32" and 1e37 or 1e300
  return {
    find_residual = function(size)
      gauge = math.min(1 / size, largest_gauge)
      residuals.gauge:set(gauge)
      store_residual()
    end,
    step = function(scale, is_first)
      for _, add_products in ipairs(products) do
        add_products()
      end
      names.has_direction:set(is_first and 0 or 1)
      names.length:set(scale / gauge)
      move()
    end,
    energy = function()
      local sum = 0
      for n = 1, count do
        sum = sum + math.abs(names["er" .. n]:get())
      end
      return math.sqrt(sum) / gauge
    end,
  }
end
