-- What a benchmark is given: ways to run Neap and its peers in turn, and to report ratios of medians.
local errors = require "neap.errors"
local native = require "neap.native"
local run_or_sweep = require "neap.studies.sweep".run_or_sweep

---@class neap.Figure
---@field case string
---@field quantity string
---@field value? number
---@field unit string
---@field note? string

---Runs once, and gives a measurement and a result that all contenders must share; or nil and why it cannot run.
---@alias neap.Trial fun(): number?, any

---@class neap.Bench
---@field name string
---@field settings neap.Settings
---@field threads integer
---@field scratch string A folder that is removed afterward.
---@field report fun(row: neap.Figure)
local Bench = {}
Bench.__index = Bench

local ROUNDS = 5
local C_FLAGS = { "-O3", "-march=native", "-fno-math-errno", "-fno-trapping-math", "-fopenmp", "-lm" }

---@param command any[]
---@param ranks integer
---@return any[]
local function launched(command, ranks)
  return { "mpirun", "--allow-run-as-root", "--oversubscribe", "-n", ranks, table.unpack(command) }
end

---@param output string A peer's.
---@return string
local function failure(output) return "did not run: " .. (output:match "([^\n]+)%s*$" or "no output") end

---@param name string
---@param settings neap.Settings
---@param report fun(row: neap.Figure)
---@return neap.Bench
function Bench.new(name, settings, report)
  local threads = native.runtime("cpu", settings.threads):describe().threads
  return setmetatable(
    { name = name, settings = settings, threads = threads, report = report, scratch = native.temporary_folder() },
    Bench
  )
end

function Bench:__close() native.remove_tree(self.scratch) end

---@param quantity string
---@param value number?
---@param unit string
---@param note? string
function Bench:figure(quantity, value, unit, note)
  self.report { case = self.name, quantity = quantity, value = value, unit = unit, note = note }
end

---@param quantity string
---@param value number?
---@param aim { at_least?: number, at_most?: number, unit?: string }
function Bench:against(quantity, value, aim)
  if not value then return end
  local met = value >= (aim.at_least or -math.huge) and value <= (aim.at_most or math.huge)
  self:figure(
    quantity,
    value,
    aim.unit or "times",
    ("aim: at %s %g, %s"):format(
      aim.at_least and "least" or "most",
      aim.at_least or aim.at_most,
      met and "met" or "MISSED"
    )
  )
end

---Runs the contenders in turn, several times over, so that all meet the same machine.
---@param spec { unit: string, rounds?: integer, tolerance?: number, [integer]: { [1]: string, [2]: neap.Trial } }
---@return table<string, number> medians By name, for those that ran.
function Bench:race(spec)
  local samples, absent, medians, expected = {}, {}, {}, nil
  for _ = 1, spec.rounds or ROUNDS do
    for n, contender in ipairs(spec) do
      local value, result = nil, absent[n]
      if not absent[n] then
        value, result = contender[2]()
      end
      samples[n], absent[n] = samples[n] or {}, not value and result
      samples[n][#samples[n] + 1] = value
      expected = expected or value and result
      local agrees = not (value and spec.tolerance) or math.abs(result / expected - 1) <= spec.tolerance
      if not agrees then
        errors.fail("%s gave %.15g, not %.15g, so it did other work", contender[1], result, expected)
      end
    end
  end
  for n, contender in ipairs(spec) do
    local list = samples[n]
    table.sort(list)
    medians[contender[1]] = not absent[n] and list[(#list + 1) // 2] or nil
    self:figure(
      contender[1],
      medians[contender[1]],
      spec.unit,
      absent[n] or ("%.4g to %.4g"):format(list[1], list[#list])
    )
  end
  return medians
end

---The wall time of some work on a state, to the end of all that it queues.
---@param state neap.State
---@param work function
---@return number
function Bench.time(_, state, work)
  local run = state.grid.run
  run.runtime:flush()
  local started = run:working_seconds()
  work()
  run.runtime:flush()
  return run:working_seconds() - started
end

---@param model any
---@param options table
---@param how table
---@param after_step fun(run: neap.Context, steps: integer)
---@return neap.Result
local function run_watched(model, options, how, after_step)
  return assert(run_or_sweep(model, options, how, function(watched)
    local step, steps = watched.model.step, 0
    function watched.model.step(t, dt)
      step(t, dt)
      steps = steps + 1
      after_step(watched.model.state.grid.run, steps)
    end
  end)) --[[@as neap.Result]]
end

---The time of a run's steps if each must end before the next begins, so that no tile spans two.
---@param model any
---@param options table
---@param how table
---@return number
function Bench.untiled_seconds(_, model, options, how)
  local result <close> = run_watched(model, options, how, function(run) run.runtime:flush() end)
  return result.step_seconds
end

---The time of the last steps of a run that has `how.steps`.
---@param count integer
---@param model any
---@param options table
---@param how table
---@return number
function Bench.last_seconds(_, count, model, options, how)
  local times = {}
  local _ <close> = run_watched(model, options, how, function(run, steps)
    if steps ~= how.steps - count and steps ~= how.steps then return end
    run.runtime:flush()
    table.insert(times, run:working_seconds())
  end)
  return times[2] - times[1]
end

---@param a number?
---@param b number?
---@return number?
function Bench.ratio(a, b) return a and b and a / b end

---Runs a program with this benchmark's number of threads, and times the whole of it.
---@param arguments any[]
---@param cache? string Instead of the user's cache folder.
---@return { status: integer, output: string, seconds: number }
function Bench:execute(arguments, cache)
  local started, command = native.seconds(), { "env", "OMP_NUM_THREADS=" .. self.threads, table.unpack(arguments) }
  if cache then table.insert(command, 2, "XDG_CACHE_HOME=" .. cache) end
  local ran = assert(native.execute(command, self.scratch), "cannot run `env`")
  ran.seconds = native.seconds() - started
  return ran
end

---@return string
function Bench:empty_cache()
  native.remove_tree(self.scratch .. "/cache")
  return self.scratch .. "/cache"
end

---@param bench neap.Bench
---@param program any[] The words before `run`.
---@param arguments string[]
---@param cache? string
---@param backend? string
---@return table? record
---@return string? absence
---@return string? output
local function run_with(bench, program, arguments, cache, backend)
  native.remove_tree(bench.scratch .. "/out")
  local words = { "run", "--backend", backend or bench.settings.backend, "--out", "out", table.unpack(arguments) }
  local ran = bench:execute(table.move(words, 1, #words, #program + 1, program), cache)
  if ran.status ~= 0 then return nil, failure(ran.output), ran.output end
  local file <close> = assert(io.open(bench.scratch .. "/out/run.json"))
  local record = native.from_json(file:read "a")
  record.seconds = ran.seconds
  return record
end

---Runs `neap run` as a user would, and gives its run.json with its wall time.
---@param arguments string[]
---@param cache? string
---@param ranks? integer
---@return table
function Bench:command(arguments, cache, ranks)
  local program = { native.own_path() }
  local record, _, output = run_with(self, ranks and launched(program, ranks) or program, arguments, cache)
  return record or errors.fail("%s", output)
end

---The same on Vulkan, whatever back end the other benchmarks use.
---@param arguments any[]
---@return table?
---@return string? absence
function Bench:on_vulkan(arguments) return run_with(self, { native.own_path() }, arguments, nil, "vulkan") end

---The same with the older release of Neap that NEAP_PEER_NEAP names.
---@param arguments string[]
---@param cache? string
---@return table?
---@return string? absence
function Bench:older_neap(arguments, cache)
  local program = os.getenv "NEAP_PEER_NEAP"
  if not program or program == "" then return nil, "did not run: NEAP_PEER_NEAP is not set" end
  return run_with(self, { program }, arguments, cache)
end

---How long the program takes to load, which its own clock cannot see.
---@return number
function Bench:launch_seconds() return self:execute({ native.own_path(), "--version" }).seconds end

---@param file string In validation/bench, or in its folder of models.
---@return string path
function Bench:unpack(file)
  local path = self.scratch .. "/" .. file
  -- All of them, as peers share code.
  for shipped, text in pairs(native.path_kind(path) and {} or native.files) do
    local name = shipped:match "^validation/bench/.-([^/]*)$"
    if name then native.write_file(self.scratch .. "/" .. name, text) end
  end
  return path
end

---Runs a peer, which prints "seconds S result R". Python peers use the interpreter in NEAP_PEER_PYTHON.
---@param file string A .c or .py file in validation/bench.
---@param arguments any[]
---@param how? { cache?: string, flags?: string[], mpi?: boolean } Flags for the compiler; ranks instead of threads.
---@return { seconds: number, result: number, wall: number }?
---@return string? absence
function Bench:peer(file, arguments, how)
  how = how or {}
  local path = self:unpack(file)
  local command = { os.getenv "NEAP_PEER_PYTHON" or "python3", path }
  if file:match "%.c$" then
    command = { path:sub(1, -3) }
    if not native.path_kind(command[1]) then
      local line = { how.mpi and "mpicc" or os.getenv "NEAP_CC" or "cc", path, "-o", command[1], table.unpack(C_FLAGS) }
      local built = self:execute(table.move(how.flags or {}, 1, #(how.flags or {}), #line + 1, line))
      if built.status ~= 0 then return nil, "did not build: " .. built.output:match "[^\n]*" end
    end
    if how.mpi then command = launched(command, self.threads) end
  end
  local ran = self:execute(table.move(arguments, 1, #arguments, #command + 1, command), how.cache)
  local seconds, result = ran.output:match "seconds (%S+) result (%S+)"
  if ran.status == 0 and seconds then
    return { seconds = tonumber(seconds), result = tonumber(result), wall = ran.seconds }
  end
  return nil, failure(ran.output)
end

return Bench
