-- The time to a first result on an empty cache, beside a small cavity in lbmpy.
return function(bench)
  local cold = bench:race {
    unit = "s",
    { "neap run mound, empty cache", function() return bench:command({ "mound" }, bench:empty_cache()).seconds end },
    {
      "lbmpy cavity, empty cache",
      function()
        local run, absence = bench:peer("startup_lbmpy.py", {}, { cache = bench:empty_cache() })
        return run and run.wall, absence
      end,
    },
  }
  bench:against(
    "Neap / lbmpy",
    bench.ratio(cold["neap run mound, empty cache"], cold["lbmpy cavity, empty cache"]),
    { at_most = 0.5 }
  )

  local cache = bench:empty_cache()
  bench:command({ "mound" }, cache)
  local warm = bench:race {
    unit = "s",
    { "neap run mound, warm cache", function() return bench:command({ "mound" }, cache).seconds end },
    {
      "until the first step",
      function() return bench:launch_seconds() + bench:command({ "mound" }, cache).startup_seconds end,
    },
  }
  bench:against("until the first step", warm["until the first step"], { at_most = 0.2, unit = "s" })
end
