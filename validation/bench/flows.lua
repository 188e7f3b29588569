-- The cavity at Re 1000 to its steady state by the projection method, and Stam's smoke at 200 x 200.
local BASILISK_SECONDS = 8.6 -- For the same cavity, measured once on a 2.6 GHz Ice Lake Xeon.

return function(bench)
  local function smoke(...)
    local arguments = { "smoke", ... }
    return function()
      local run = bench:command(arguments)
      return run.steps / run.step_seconds
    end
  end
  local function cavity() return bench:command({ "cavity", "re=1000", "n=128" }).step_seconds end
  local seconds = bench:race { unit = "s", { "cavity", cavity } }
  bench:against("cavity, to steady state", seconds.cavity, { at_most = BASILISK_SECONDS / 3, unit = "s" })
  local rates = bench:race {
    unit = "steps/s",
    rounds = 3,
    { "smoke", smoke() },
    { "smoke round an obstacle", smoke "obstacle=true" },
    { "smoke, game version", smoke "version=game" },
  }
  bench:against("smoke / a display's 60", rates.smoke / 60, { at_least = 3 })
end
