-- Random programs of many passes give the same bits tiled on any threads as one pass at a time on one.
local programs = require "programs"
local t = require "harness"

t.test("random programs", function()
  for seed in t.seeds(30, 60) do
    local plain = t.inside({ threads = 1, stress = false }, programs.run, seed, { one_by_one = true })
    for _, threads in ipairs { 1, 2 + seed % 6 } do
      t.equal(
        t.inside({ threads = threads }, programs.run, seed, {}),
        plain,
        ("seed %d, %d threads"):format(seed, threads)
      )
    end
  end
end)
