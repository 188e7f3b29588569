-- Where snapshots are taken. While the run is recorded its length is not known, so they are evenly spaced, and every
-- other one is dropped when there are too many. Going backward, the steps between two are cut up as Griewank and
-- Walther (2000), ACM Trans. Math. Softw. 26, 19, do it.

---@class neap.Snapshots
---@field asked? number The bytes that the user allows.
---@field most_bytes number Those, or else half of the memory.
---@field marks integer[] Places on the tape.
---@field stride integer Steps between them.
---@field steps integer
local Snapshots = {}
Snapshots.__index = Snapshots

local STATES_FOR_EACH_DOUBLING = 8 -- With these, up to 1,000 steps are carried out again only once.

---@param asked? number
---@param memory number
---@return neap.Snapshots
function Snapshots.new(asked, memory)
  return setmetatable(
    { asked = asked, most_bytes = asked or memory / 2, marks = { 1 }, stride = 1, steps = 0 },
    Snapshots
  )
end

---@return number
function Snapshots:most_states() return STATES_FOR_EACH_DOUBLING * math.log(self.steps + 2, 2) end

---@param state_bytes number
---@return number
function Snapshots:budget(state_bytes)
  local grown = self:most_states() * state_bytes
  return self.asked or math.min(self.most_bytes, grown)
end

---@param store neap.Store
---@param at integer Where the step begins.
function Snapshots:before_step(store, at)
  local marks = self.marks
  -- More than about the square root of the steps would save nothing.
  local most = math.min(self.asked and math.huge or self:most_states() / 2, 2 * self.stride)
  -- The latest may not have cost anything yet, and another may be about to be taken.
  if marks[2] and (#marks > most or store.bytes * (#marks + 1) / (#marks - 1) > self.most_bytes / 2) then
    for n = 2, #marks do
      marks[n] = marks[2 * n - 1]
    end
    self.stride = 2 * self.stride
    store:thin(marks)
  end
  if self.steps == #marks * self.stride then
    marks[#marks + 1], store.mark = at, at
  end
  self.steps = self.steps + 1
end

---How many of some steps to take before the next snapshot.
---@param steps integer At least 2.
---@param room integer For how many snapshots, at least 1.
---@return integer
function Snapshots.advance(steps, room)
  -- With s snapshots and r repeats, C(s + r, r) steps can be reversed.
  local repeats, reach = 0, 1
  while reach * (room + repeats + 1) / (repeats + 1) < steps do
    repeats = repeats + 1
    reach = reach * (room + repeats) / repeats
  end
  return math.floor(math.max(1, math.min(reach, steps - reach * room / (room + repeats))))
end

return Snapshots
