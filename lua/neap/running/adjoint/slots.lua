-- The components of a run, as its tape knows them, and what their ghost cells and walls are made from.
local slots = {}

---@class neap.TapedGrid
---@field handle lightuserdata
---@field dim integer
---@field cells integer[] Along all three axes.
---@field periodic boolean[]
---@field is_list? boolean
---@field relist? function Of the cells round some points: finds them again.
---@field positions? neap.Slot[] Of those points.
---@field changed? { at: integer, place: neap.Place? } When a set of cells was last updated.

---@class neap.Slot
---@field handle lightuserdata
---@field grid neap.TapedGrid
---@field name string
---@field precision string
---@field face? integer
---@field rules table<integer, neap.TapedPass> Its boundaries, at 2 * axis - 1 and 2 * axis.
---@field walls table<integer, neap.TapedPass> What sets its faces on the low wall and the high.
---@field is_active boolean Its values depend on what was asked for.
---@field is_live boolean The result depends on them, so it has an adjoint.
---@field adjoint? neap.Slot
---@field born integer The place on the tape at which it was last written.
---@field read_at integer
---@field is_wanted boolean Its values must be kept when it is next written.

---@class neap.TapedParameter
---@field handle lightuserdata
---@field value number|neap.Tracked
---@field is_active boolean

---@alias neap.Influence neap.Slot|neap.TapedParameter

---A set that keeps its order, as a list and by key.
---@generic T
---@param set table
---@param item T
---@return boolean is_new
function slots.add(set, item)
  if set[item] then return false end
  set[#set + 1], set[item] = item, true
  return true
end

---@param set table
---@param items any[]
function slots.add_all(set, items)
  for _, item in ipairs(items) do
    slots.add(set, item)
  end
end

---@param slot neap.Slot
---@return neap.Range Its cells, with any last face.
function slots.interior(slot)
  local to = { table.unpack(slot.grid.cells) }
  if slot.face and not slot.grid.periodic[slot.face] then to[slot.face] = to[slot.face] + 1 end
  return { from = { 0, 0, 0 }, to = to }
end

---What the rules list, and the boundaries of those in turn.
---@param rules table<integer, neap.TapedPass>
---@param list fun(rule: neap.TapedPass): neap.Influence[]
---@param found table
---@return neap.Influence[]
local function behind(rules, list, found)
  for _, rule in pairs(rules) do
    for _, item in ipairs(list(rule)) do
      if slots.add(found, item) and item.rules then
        behind(item.rules, list, found)
        behind(item.walls, list, found)
      end
    end
  end
  return found
end

local function used(rule) return rule:used() end
local function smooth(rule) return rule:direct_sources(1) end

---What must have its values for a component's ghost cells to be filled.
---@param slot neap.Slot
---@return neap.Slot[]
function slots.ghost_reads(slot) return behind(slot.rules, used, {}) end

---What a read of a component changes smoothly with.
---@param slot neap.Slot
---@param with_ghosts? boolean
---@return neap.Influence[]
function slots.sources(slot, with_ghosts)
  if slot.precision == "u8" then return {} end
  local found = behind(slot.walls, smooth, { slot, [slot] = true })
  return with_ghosts and behind(slot.rules, smooth, found) or found
end

---@param sources neap.Influence[]
---@param active table<neap.Influence, boolean>
---@return boolean
function slots.any(sources, active)
  for _, source in ipairs(sources) do
    if active[source] then return true end
  end
  return false
end

---@param things table[]
---@param flag "is_active"|"is_live"
---@return boolean
function slots.any_has(things, flag)
  for n = 1, #things do
    if things[n][flag] then return true end
  end
  return false
end

---The one table that stands for some things having the flags that they now have.
---@param root table
---@param things table[]
---@param flag "is_active"|"is_live"
---@return table
function slots.case_of(root, things, flag)
  for n = 1, #things do
    local is_set = things[n][flag] or false
    if not rawget(root, is_set) then rawset(root, is_set, {}) end
    root = rawget(root, is_set)
  end
  return root
end

---@param things neap.Influence[]
---@return table<neap.Influence, boolean>
function slots.now_active(things)
  local active = {}
  for _, thing in ipairs(things) do
    active[thing] = thing.is_active
  end
  return active
end

return slots
