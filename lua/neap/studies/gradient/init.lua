-- The gradient of one number of a run, by some of its parameters and start fields. docs/gradients.md describes it.
local Snapshots = require "neap.running.adjoint.snapshots"
local Tape = require "neap.running.adjoint.tape"
local adjoint = require "neap.running.adjoint"
local check = require "neap.check"
local errors = require "neap.errors"
local files = require "neap.studies.gradient.files"
local functions = require "neap.language.functions"
local native = require "neap.native"
local runs = require "neap.running.runs"
local settings = require "neap.running.settings"
local sweeps = require "neap.studies.sweep"
local taylor = require "neap.studies.gradient.taylor"
local tracked = require "neap.language.tracked"

local gradient = {}

---@class neap.Differentiated: neap.Result
---@field value number
---@field gradient table<string, number|neap.Field>
---@field taylor? table<string, neap.Taylor>
---@field snapshot_bytes integer
---@field repeated_steps integer
---@field gradient_seconds number Of the way back, without compiling.

---@class neap.Question
---@field of string|fun(run: neap.Result): number
---@field wrt string[]
---@field summed? boolean
---@field verify? boolean
---@field memory? number In GB.

local OWN_KEYS = { of = true, wrt = true, summed = true, verify = true, memory = true }
local SAME_IN_A_TEST = check.words "backend precision device threads stress steps time init every_time held"

---@param how table
---@return neap.Question
---@return table rest The settings of the run.
local function read_question(how)
  check.that(type(how) == "table", "a gradient's settings", "a table with `of` and `wrt`", how)
  local question, rest = {}, {} ---@type any, table
  for key, value in pairs(how) do
    (OWN_KEYS[key] and question or rest)[key] = value
  end
  local of, wrt = question.of, type(question.wrt) == "string" and { question.wrt } or question.wrt
  check.that(type(of) == "string" or type(of) == "function", "of", "the name of a result, or a function of the run", of)
  check.that(type(wrt) == "table" and wrt[1], "wrt", "a list of parameters and fields", wrt)
  check.list(wrt, "wrt")
  for n, name in ipairs(wrt) do
    check.that(type(name) == "string", "wrt", "a list of names", name)
    if check.find(wrt, name) ~= n then errors.refuse("the gradient by '%s' is asked for twice", name) end
  end
  if question.summed and type(of) ~= "string" then errors.refuse "`summed` is for a column of the series, by name" end
  if question.memory ~= nil then check.positive(question.memory, "memory") end
  for _, key in ipairs { "resume", "checkpoint_every", "checkpoint_seconds" } do
    if rest[key] then errors.refuse("a gradient keeps its snapshots in memory, so it takes no `%s`", key) end
  end
  if native.ranks > 1 then errors.refuse "a gradient cannot be taken over several ranks; use threads" end
  question.wrt = wrt
  return question, rest
end

---@param question neap.Question
---@param result neap.Result
---@return number
local function measure(question, result)
  local of = question.of
  if type(of) == "function" then
    local value = of(result)
    check.that(check.is_finite(value), "what `of` gives", "a finite number", value)
    return value
  end
  local results, column = question.summed and {} or result.results, result.series[of]
  if results[of] == nil and not column then
    local known = check.names(check.merge({}, result.series, results))
    errors.refuse_at(nil, "%s", check.unknown(question.summed and "column of the series" or "result", of, known))
  elseif results[of] ~= nil and type(results[of]) ~= "number" then
    errors.refuse_at(nil, "a gradient is of one number, and the result '%s' is %s", of, check.show(results[of]))
  end
  return question.summed and functions.total(column) or results[of] or column[#column]
end

---Puts the values of tracked numbers in their places.
---@param values table
---@param seen table<table, boolean>
local function make_plain(values, seen)
  seen[values] = true
  for key, value in next, values do
    if tracked.is(value) then
      values[key] = value.value
    elseif type(value) == "table" and not seen[value] and not (getmetatable(value) or {}).__neap then
      make_plain(value, seen)
    end
  end
end

---The steps' lengths are held, so a gradient is at a fixed time. A run that counts its steps would end at another.
---@param result neap.Result
local function check_end_is_fixed(result)
  local run, model = result.run, result.model
  local count = run.settings.steps or not run.settings.time and model.stop.steps
  local is_flows_choice = model.flow and not (run.options.dt and run.options.dt.value)
  if count == result.steps and count > 0 and (run.has_varied_dt or is_flows_choice) then
    local message = "this run stops after %d steps, and their length %s what the gradient is taken by, so its end time "
      .. "would move too. Stop it at a time instead (it reached t = %.6g), or give it a fixed dt"
    errors.refuse_at(nil, message, count, run.has_varied_dt and "depends on" or "may depend on", result.time)
  end
end

---@param question neap.Question
---@param result neap.Differentiated
local function differentiate(question, result)
  check_end_is_fixed(result)
  local value, run = measure(question, result), result.run
  for _, field in pairs(result.state._scope.fields) do
    field:before_read()
  end
  make_plain({ result.results, result.series, result.comparisons, result.state.vars }, {})
  local what = type(question.of) == "string" and check.show(question.of) or "what `of` gives"
  local began = run:working_seconds()
  local found, cost = adjoint.gradient(run.tape --[[@as neap.Tape]], value, what)
  result.value, result.gradient, result.gradient_seconds = tracked.plain(value), found, run:working_seconds() - began
  result.snapshot_bytes, result.repeated_steps = cost.snapshot_bytes, cost.repeated_steps
end

---The value that a plain run gives from other start values, with all that the recorded run held.
---@param wanted any
---@param given table
---@param how neap.Settings
---@param question neap.Question
---@return fun(name: string, start: any): number
local function evaluator(wanted, given, how, question)
  return function(name, start)
    local other = { start = { [name] = start }, quiet = true, keeps_reference = not (how.init or how.start) }
    local is_vector = type(start) == "table" and type(start[1]) == "table"
    for key, value in pairs(how.start or {}) do
      local is_component = is_vector and key:match "^(.*)_[xyz%d]%d*$" == name
      other.start[key] = other.start[key] or not is_component and value or nil
    end
    for _, key in ipairs(SAME_IN_A_TEST) do
      other[key] = how[key]
    end
    local result <close> = assert(runs.execute(wanted, given, other))
    local _ <close> = result.run:enter()
    return measure(question, result)
  end
end

---@param wanted any A model, as neap.run takes it.
---@param given table<string, any>? Its options.
---@param how table The settings of neap.run, and those of the question.
---@param report? fun(result: neap.Differentiated)
---@return neap.Differentiated
function gradient.run(wanted, given, how, report)
  local question, rest = read_question(how)
  local outer = sweeps.begin_inner_run(given)
  if outer and outer.tape then errors.refuse "a run that is being differentiated cannot take a gradient of its own" end
  local resolved = settings.resolve(rest, outer and outer.settings)
  resolved.wrt, resolved.held, resolved.keeps_starts = question.wrt, {}, question.verify
  function resolved.new_tape(runtime)
    return Tape.new(runtime, Snapshots.new(question.memory and question.memory * 1e9, runtime:describe().memory))
  end
  function resolved.finish(result, recorder)
    ---@cast result neap.Differentiated
    differentiate(question, result)
    if question.verify then result.taylor = taylor.test(result, evaluator(wanted, given or {}, resolved, question)) end
    tracked.begin() -- The model's pictures may have captured such numbers.
    if recorder then files.write(result, question, recorder) end
  end
  local _ <close> = setmetatable({}, { __close = tracked.finish })
  return runs.execute(wanted, given or {}, resolved, report) or errors.refuse "a gradient is of a model, not of a study"
end

return gradient
