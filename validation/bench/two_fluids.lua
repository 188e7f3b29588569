-- Hysing's rising bubbles on 128 x 256 cells: the whole of case 1, and the first second of case 2.
return function(bench)
  local function bubble(case, time)
    return function()
      local run = bench:command { "rising_bubble", "n=128", "case=" .. case, "--until", time }
      return run.step_seconds / run.steps / (128 * 256) * 1e9
    end
  end
  local times = bench:race { unit = "ns/cell", rounds = 3, { "case 1", bubble(1, 3) }, { "case 2", bubble(2, 1) } }
  bench:against("case 1, a step", times["case 1"], { at_most = 60, unit = "ns/cell" })
end
