-- What a step asks of a Vulkan device. On small grids a GPU's time goes on barriers and waits, whatever the device.
local STEPS = 100
local CASES = {
  { "cavity", "n=128", barriers = 25, waits = 1.5 },
  { "cylinder", "n=10", barriers = 130, waits = 2.5 },
  { "flood", "sides=open", barriers = 8, waits = 1.5 },
}

return function(bench)
  for _, case in ipairs(CASES) do
    local name = table.concat(case, " ")
    local run, absence = bench:on_vulkan { case[1], case[2], "--steps", STEPS }
    bench:figure(name .. ", dispatches", run and run.dispatches / run.steps, "a step", absence)
    for _, count in ipairs(run and { "barriers", "waits" } or {}) do
      bench:against(("%s, %s"):format(name, count), run[count] / run.steps, { at_most = case[count], unit = "a step" })
    end
  end
end
