-- An answer must not depend on how its problem is put. Each subject is a file that gives:
--   draw(), describe(case)       a random case, and its words;
--   run(case, changes, plain)    an answer: `fields`, and `details` that only a symmetry must keep, all of order one;
--   check(case, answer)          what must hold of any answer;
--   symmetries(case)             changes that keep the answer but for rounding, and can be made together;
--   variations(case)             changes that keep it to `within`, a root mean square.
-- NEAP_TEST_SUBJECTS names the subjects to try.
local check = require "neap.check"
local t = require "harness"

local ROUNDING = 1e-4 -- With what iterative solves leave.

-- The largest root mean square difference between two sets of lists, and which has it. An entry that is false in
-- either is left out: the least shift of a body can cover one more cell.
local function distance(ours, theirs)
  local most, which = 0, nil
  for name, values in pairs(theirs) do
    local sum = 0
    for n, value in ipairs(values) do
      sum = sum + (value and ours[name][n] and (ours[name][n] - value) ^ 2 or 0)
    end
    local difference = math.sqrt(sum / #values)
    if difference > most or difference ~= difference then
      most, which = difference, name
    end
  end
  return most, which
end

local function compare(subject, case, plain, change)
  local answer = subject.run(case, change, plain)
  subject.check(case, answer)
  for _, group in ipairs { "fields", not change.within and "details" or nil } do
    local difference, name = distance(answer[group], plain[group])
    t.near(difference, 0, change.within or ROUNDING, ("under %s, the change in %s"):format(change.name, name))
  end
end

-- All the symmetries at once. If that fails they are added one by one, to name the first at fault.
local function compare_symmetries(subject, case, plain)
  local symmetries = subject.symmetries(case)
  local function up_to(count) return check.merge({}, table.unpack(symmetries, 1, count)) end
  if pcall(compare, subject, case, plain, up_to(#symmetries)) then return end
  for count = 1, #symmetries do
    compare(subject, case, plain, up_to(count))
  end
end

for name in (os.getenv "NEAP_TEST_SUBJECTS" or "flows fluids floods gases"):gmatch "%S+" do
  local subject = require("random_" .. name)
  for seed in t.seeds(2, 4) do
    math.randomseed(seed)
    local case = subject.draw()
    local variation = t.pick(subject.variations(case))
    t.test(("%s %d (%s)"):format(subject.name, seed, subject.describe(case)), function()
      local plain = subject.run(case, {})
      subject.check(case, plain)
      math.randomseed(seed, 1)
      compare_symmetries(subject, case, plain)
      compare(subject, case, plain, variation)
    end, { stress = false })
  end
end
