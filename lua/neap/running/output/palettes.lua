-- The colour scales of pictures and plots.
local palettes = { water = { 0x9fe3ff, 0x3fa7f0, 0x1463c8, 0x0a2a80, 0x070f3d } } -- For what lies over grey ground.
palettes.plain = { 0x4fa3e3, 0x4fa3e3 } -- For a surface that nothing colours.

-- Points on viridis (van der Walt and Smith, CC0), and a blue-to-red scale for values of both signs.
local SEQUENTIAL = { 0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725 }
local DIVERGING = { 0x14306b, 0x2f6fb3, 0x92c0df, 0xf7f2ea, 0xf0a482, 0xc5433a, 0x6b0a22 }

---The scale for a range of values, and the values at its ends.
---@param low number
---@param high number
---@return integer[] stops
---@return number low
---@return number high
function palettes.choose(low, high)
  local size = math.max(math.abs(low), math.abs(high))
  if low < -0.1 * size and high > 0.1 * size then return DIVERGING, -size, size end
  if high - low > 1e-13 * size and size >= 1e-300 then return SEQUENTIAL, low, high end
  local margin = size >= 1e-300 and 1e-3 * size or 1
  return SEQUENTIAL, low - margin, high + margin
end

return palettes
