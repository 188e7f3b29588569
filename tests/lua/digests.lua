-- Prints a digest of every bit that each random program gives, to compare between numbers of ranks.
local neap = require "neap"
local t = require "harness"
local opt = neap.options { seeds = 40, backend = "cpu", of = "programs" }
local programs = require(opt.of)

for seed = t.first_seed, t.first_seed + opt.seeds - 1 do
  local digest, how = 0, { backend = opt.backend, threads = 1 + seed % 2, stress = seed % 4 > 0 }
  for _, list in ipairs(t.inside(how, programs.run, seed, { far = true })) do
    for _, value in ipairs(list) do
      digest = (digest + digest // 2147483647) * 6364136223846793005 + ("i8"):unpack(("d"):pack(value))
    end
  end
  print(("%d %016x"):format(seed, digest))
end
neap.run("heat", { n = 1 }, { steps = 0 }) -- A script that runs a model is a study, and need not return one.
