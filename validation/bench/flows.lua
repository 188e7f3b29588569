-- Projection round a sphere and in the cavity at Re 1000, beside an older Neap; and Stam's smoke at 200 x 200.
local BASILISK_SECONDS = 8.6 -- For the same cavity, measured once on a 2.6 GHz Ice Lake Xeon.
local SPHERE_STEPS, SPHERE_CELLS = 60, 192 * 96 * 96

local function race_sphere(bench)
  local line = { bench:unpack "sphere.lua", "n=96", "--steps", SPHERE_STEPS }
  local function by(run_with)
    return function()
      local run, absence = run_with(bench, line)
      return run and run.step_seconds / run.steps / SPHERE_CELLS * 1e9, absence
    end
  end
  local name, peer = "sphere, Neap", "sphere, older Neap"
  local times = bench:race { unit = "ns/cell", rounds = 3, { name, by(bench.command) }, { peer, by(bench.older_neap) } }
  bench:against("sphere: older Neap / Neap", bench.ratio(times[peer], times[name]), { at_least = 2 })
end

local function race_cavity(bench)
  local function by(run_with)
    return function()
      local run, absence = run_with(bench, { "cavity", "re=1000", "n=128" })
      return run and run.step_seconds, absence
    end
  end
  local name, peer = "cavity, Neap", "cavity, older Neap"
  local seconds = bench:race { unit = "s", { name, by(bench.command) }, { peer, by(bench.older_neap) } }
  bench:against("cavity: Neap / older Neap", bench.ratio(seconds[name], seconds[peer]), { at_most = 1 })
  bench:against("cavity, to steady state", seconds[name], { at_most = BASILISK_SECONDS / 3, unit = "s" })
end

return function(bench)
  race_sphere(bench)
  race_cavity(bench)
  local function smoke(...)
    local arguments = { "smoke", ... }
    return function()
      local run = bench:command(arguments)
      return run.steps / run.step_seconds
    end
  end
  local rates = bench:race {
    unit = "steps/s",
    rounds = 3,
    { "smoke", smoke() },
    { "smoke round an obstacle", smoke "obstacle=true" },
    { "smoke, game version", smoke "version=game" },
  }
  bench:against("smoke / a display's 60", rates.smoke / 60, { at_least = 3 })
end
