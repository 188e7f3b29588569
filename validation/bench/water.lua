-- A radial dam break beside PyClaw, to the same error on one thread each; and a terrain of 4,000 x 4,000 cells.
local neap = require "neap"

local N, END, SIDE = 1024, 1, 4000

local Compared = neap.kind { fields = { h = neap.scalar, radial = neap.scalar } }
local gaps = Compared:sum("gaps", function(c)
  local exact = neap.sample(c, "radial", { neap.norm(c.position), 0 })
  return { neap.abs(c.h - exact), exact }
end)

-- With every default, drying and maps among them. Gives the seconds and the relative L1 error in depth.
local function dam_break(n, depths)
  local radial
  local run <close> = neap.run(function()
    local line = neap.grid { cells = { #depths, 1 }, size = { 2.5, 1 } }
    radial = Compared:on(line, { radial = { start = depths, rest = neap.neumann(0) } }).radial
    return neap.water {
      grid = neap.grid { cells = { n, n }, size = { 5, 5 }, origin = { -2.5, -2.5 } },
      gravity = 1,
      h = function(c) return 1 + neap.clamp(0.5 + (0.5 - neap.norm(c.position)) / c.dx, 0, 1) end,
      stop = { time = END },
    }
  end, {}, { threads = 1 })
  local sums = gaps(run.state, { radial = radial })
  return run.step_seconds, sums[1] / sums[2]
end

local function race_pyclaw(bench)
  assert(bench:peer("radial_reference.c", { END }))
  local depths, n, theirs, ours = neap.table(bench.scratch .. "/radial.csv").h, N, nil, nil
  local function pyclaw()
    local run, absence = bench:peer("water_pyclaw.py", { N, END })
    theirs = run and run.result
    return run and run.seconds, absence
  end
  local function equally_accurate()
    local seconds
    repeat
      seconds, ours = dam_break(n, depths)
      local is_enough = not theirs or ours <= theirs
      n = is_enough and n or math.ceil(n * (ours / theirs) ^ 0.75 / 16) * 16
    until is_enough
    return seconds
  end
  local seconds = bench:race { unit = "s", rounds = 3, { "PyClaw", pyclaw }, { "Neap", equally_accurate } }
  bench:figure("PyClaw's error", theirs, "", ("on %d cells a side"):format(N))
  bench:figure("Neap's error", ours, "", ("on %d cells a side"):format(n))
  bench:against("Neap / PyClaw", bench.ratio(seconds.Neap, seconds.PyClaw), { at_most = 0.2 })
end

local function large_terrain(bench)
  local path, heights = bench.scratch .. "/large.asc", {}
  for i = 1, 2 * SIDE do
    heights[i] = ("%8.3f"):format(300 + 20 * math.sin(i / 150) + math.sin(i / 7))
  end
  local file, row = assert(io.open(path, "w")), table.concat(heights)
  file:write(("ncols %d\nnrows %d\nxllcorner 400000\nyllcorner 5600000\ncellsize 2\n"):format(SIDE, SIDE))
  for j = 1, SIDE do
    file:write(" -9999", row:sub(8 * j + 1, 8 * (j + SIDE - 1)), "\n")
  end
  file:close()
  local run = bench:command { "flood", "terrain=large.asc", "level=295", "rain=1e-5", "sides=open", "--steps", 10 }
  bench:against("large terrain: to the first step", run.startup_seconds, { at_most = 5, unit = "s" })
  bench:against("large terrain: peak memory", run.peak_bytes / SIDE ^ 2, { at_most = 200, unit = "bytes/cell" })
  bench:figure(
    "large terrain",
    SIDE ^ 2 * run.steps / run.step_seconds / 1e6,
    "Mcells/s",
    "with bed, drying, friction and rain"
  )
end

return function(bench)
  race_pyclaw(bench)
  large_terrain(bench)
end
