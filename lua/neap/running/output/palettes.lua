-- The colour scales of pictures and plots.
local palettes = { water = { 0x9fe3ff, 0x3fa7f0, 0x1463c8, 0x0a2a80, 0x070f3d } } -- For what lies over grey ground.
palettes.plain = { 0x4fa3e3, 0x4fa3e3 } -- For a surface that nothing colours.

-- Points on viridis (van der Walt and Smith, CC0), and a blue-to-red scale for values of both signs.
local SEQUENTIAL = { 0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725 }
local DIVERGING = { 0x14306b, 0x2f6fb3, 0x92c0df, 0xf7f2ea, 0xf0a482, 0xc5433a, 0x6b0a22 }
-- On a lit surface white would look like the solids' grey, so there the middle is yellow.
local DIVERGING_LIT = { 0x1f3f99, 0x3a8fd0, 0x74cfb8, 0xf2e263, 0xf29a45, 0xd2452f, 0x7f1025 }

---The ends of the scale for a range of values. One that reaches well to both sides of zero is made symmetric.
---@param low number
---@param high number
---@return number low
---@return number high
function palettes.ends(low, high)
  local size = math.max(math.abs(low), math.abs(high))
  if low < -0.1 * size and high > 0.1 * size then return -size, size end
  if high - low > 1e-13 * size and size >= 1e-300 then return low, high end
  local margin = size >= 1e-300 and 1e-3 * size or 1
  return low - margin, high + margin
end

---The colours of a scale with these ends. They diverge only if zero is in the middle.
---@param low number
---@param high number
---@param is_lit? any
---@return integer[] stops
function palettes.between(low, high, is_lit)
  return low ~= -high and SEQUENTIAL or is_lit and DIVERGING_LIT or DIVERGING
end

return palettes
