-- Steady flow, or a lake at rest, over a bump in a channel (Delestre et al. 2013).
local neap = require "neap"
local CASES = { -- The discharge, and the level downstream.
  subcritical = { 4.42, 2 },
  transcritical = { 1.53, 0.66 },
  shock = { 0.18, 0.33 },
  lake_immersed = { 0, 0.5 },
  lake_emerged = { 0, 0.1 },
}
local opt = neap.options { n = 250, case = { "subcritical", choices = neap.check.names(CASES) } }
local g, q, level = 9.81, table.unpack(CASES[opt.case])

local function bed(c) return neap.max(0, 0.2 - 0.05 * (c.x - 10) ^ 2) end

-- The depth with this much energy above the bed, on the deep or the shallow side of the critical one.
local critical = (q ^ 2 / g) ^ (1 / 3)
local function depth(energy, is_deep)
  local near, far = critical, is_deep and math.max(energy, critical) or 0
  for _ = 1, 60 do
    local h = (near + far) / 2
    near, far = table.unpack(h + q ^ 2 / (2 * g * h ^ 2) < energy and { h, far } or { near, h })
  end
  return near
end

local function exact(x)
  local z, downstream = bed { x = x }, level + q ^ 2 / (2 * g * level ^ 2)
  if q == 0 then return math.max(0, level - z) end
  if opt.case == "subcritical" or opt.case == "shock" and x > 11.66561838 then return depth(downstream - z, true) end
  return depth(0.2 + 1.5 * critical - z, x < 10)
end

local grid = neap.grid { cells = { opt.n, 1 }, size = { 25, 25 / opt.n }, periodic = { "y" } }
local x = grid:centres "x"
return neap.water {
  grid = grid,
  bed = bed,
  level = level,
  left = neap.discharge(q),
  right = neap.level(level),
  stop = { time = 300 },
  reference = { field = "h", table = { x = x, h = neap.vec(#x, function(n) return exact(x[n]) end) }, norm = "l1" },
}
