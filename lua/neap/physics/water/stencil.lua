-- The cells round the one that a kernel computes. Each remembers what has been worked out at it, so that a formula
-- which its neighbours share is traced once. They last only as long as the trace.
local stencil = {}

---@class neap.Site
---@field c neap.Cell
---@field water neap.Water
---@field offset integer[]
---@field sites table<string, neap.Site> All of this trace's, by offset.
---@field known table<function, table>
local Site = {}
Site.__index = Site

---@param water neap.Water
---@param c neap.Cell
---@param offset integer[]
---@param sites table<string, neap.Site>
---@return neap.Site
local function site(water, c, offset, sites)
  local key = table.concat(offset, " ")
  sites[key] = sites[key] or setmetatable({ c = c, water = water, offset = offset, sites = sites, known = {} }, Site)
  return sites[key]
end

---@param axis integer
---@param steps integer
---@return neap.Site
function Site:along(axis, steps)
  local offset = { self.offset[1], self.offset[2] }
  offset[axis] = offset[axis] + steps
  return site(self.water, self.c:along(axis, steps), offset, self.sites)
end

---@param water neap.Water
---@param c neap.Cell
---@return neap.Site
function stencil.centre(water, c) return site(water, c, { 0, 0 }, {}) end

---@param formula fun(at: neap.Site, axis: integer): any
---@return fun(at: neap.Site, axis?: integer): any
function stencil.once(formula)
  return function(at, axis)
    local known, key = at.known[formula] or {}, axis or 0
    at.known[formula] = known
    if known[key] == nil then known[key] = formula(at, axis) end
    return known[key]
  end
end

return stencil
