-- Our own term, which lets a system's shock leave through an open side.
--
-- Such a side continues the last cell. While a shock passes, that cell is a mixture of the states on its two sides, and
-- continuing it would leave a wrong incoming wave for good. So each last cell remembers its state from before the shock
-- came near. Until the shock has gone it takes the wave that HLL sends in from that state, with the speeds of their
-- mean. That wave vanishes when one shock joins the two.
local Law = require "neap.physics.conservation.law"
local Line = require "neap.physics.conservation.line"
local flattening = require "neap.physics.conservation.flattening"
local neap = require "neap"
local positivity = require "neap.physics.conservation.positivity"

local abs, flatten, gt, unflatten, where = neap.abs, Law.flatten, neap.gt, Law.unflatten, neap.where

local SPAN = 6 -- The cells in which `flattening` looks for a shock.
local SETTLING = 2 -- The cells that the slowest wave must then cross, to clear the last one.
local MOST_ECHO = 0.1 -- Of the jump. A larger wave means that this is no single shock, or a slanting one.

---@param law neap.Law
---@param c neap.Cell
---@param axis integer
---@param outward integer
---@return table
local function let_out(law, c, axis, outward)
  local own, beyond, U = law:point(c), law:point(c, unflatten(c.beyond, law:point(c).w)), flatten(law:stored(c))
  local function speeds(point) return outward * neap.vec(law:speeds(axis, point)) end
  local s, lambda = speeds(law:point(c, unflatten((flatten(own.w) + c.beyond) / 2, own.w))), c.dt / c.spacing[axis]
  local s_in, s_out = neap.min(neap.min(s), 0), neap.max(neap.max(s), 0)
  local df = outward * (flatten(law:flux(beyond, axis)) - flatten(law:flux(own, axis)))
  local wave = (s_out * (flatten(beyond.U) - flatten(own.U)) - df) / (s_out - s_in + 1e-30)
  local star = law:point(c, law:primitive(c, unflatten(U + wave, own.U)))

  local in_shock = flattening(Line.new(law, c:along(axis, -outward * (SPAN - 1) / 2), axis))
  local wait = where(gt(in_shock, 0), SETTLING, neap.max(c.wait - lambda * neap.min(abs(s)), 0))
  local function jump_to(point) return abs(neap.total(speeds(point) - speeds(own))) end
  local is_echo = neap.all(positivity.holds(law, star.w), neap.le(jump_to(star), MOST_ECHO * jump_to(beyond)))
  local is_leaving = gt(wait, 0) & is_echo
  local new = { wait = wait, beyond = where(is_leaving, c.beyond, flatten(own.w)) }
  return Law.with_stored(unflatten(where(is_leaving, U - lambda * s_in * wave, U), own.U), new)
end

---@param law neap.Law
---@return { cells: neap.State, let_out: function }[]
return function(law)
  local outlets, grid = {}, law.work.grid
  for _, side in ipairs(law.is_system and grid:sides() or {}) do
    local axis, count = side.axis, grid.cells[side.axis]
    if law.is_open[side.name] and count >= SPAN then
      local function is_last(c) return neap.eq(c.index[axis], side.outward > 0 and count - 1 or 0) end
      local function present(c) return flatten(law:point(c).w) end
      local cells = neap.cells(law.work, is_last, { wait = neap.scalar, beyond = present })
      local function step(c) return let_out(law, c, axis, side.outward) end
      table.insert(outlets, { cells = cells, let_out = cells:kernel("let_out", step, { check_rounding = false }) })
    end
  end
  return outlets
end
