-- Each test runs inside a run of its own, in stress mode: every pass is split, and new slabs hold NaN.
local check = require "neap.check"
local context = require "neap.language.context"
local errors = require "neap.errors"
local settings = require "neap.running.settings"

local t = { passed = 0, failed = 0, suite = "", is_full = os.getenv "NEAP_TEST_FULL" ~= nil }

function t.inside(how, fn, ...)
  if how.stress == nil then how.stress = true end
  local run = context.new(
    "test",
    how.options or {},
    settings.resolve {
      backend = how.backend,
      precision = how.precision,
      threads = how.threads,
      stress = how.stress,
      quiet = true,
    }
  )
  local _ <close> = run:enter()
  local _ <close> = setmetatable({}, { __close = function() run.runtime:close() end })
  local result = fn(run, ...)
  run.runtime:flush()
  return result
end

function t.test(name, fn, how)
  local began = os.time()
  local ok, problem = xpcall(t.inside, errors.catch, how or {}, fn)
  t.passed, t.failed = t.passed + (ok and 1 or 0), t.failed + (ok and 0 or 1)
  print(("%s - %s: %s"):format(ok and "ok" or "not ok", t.suite, name))
  if not ok then print("# " .. tostring(problem):gsub("\n", "\n# ")) end
  if os.time() - began > 3 then print(("# that took %d s"):format(os.time() - began)) end
  io.stdout:flush()
end

-- For a test of many steps or many small kernels, which stress mode would slow.
function t.unstressed(name, fn, how) t.test(name, fn, check.merge({ stress = false }, how)) end

-- For a slow test, as in t.long(t.test)(name, fn). Only a full run has it.
function t.long(test)
  return t.is_full and test or function() end
end

function t.both(name, fn, precision)
  for _, backend in ipairs { "cpu", "vulkan" } do
    t.test(("%s (%s)"):format(name, backend), fn, { backend = backend, precision = precision })
  end
end

local function show(value) return type(value) == "number" and ("%.17g"):format(value) or tostring(value) end

-- Says how two values differ, if they do. NaN matches only NaN, and tables must have the same keys.
local function difference(actual, expected, tolerance, name)
  if type(actual) == "table" and type(expected) == "table" then
    if #actual ~= #expected then return ("%s has %d values, not %d"):format(name, #actual, #expected) end
    for key, value in pairs(expected) do
      local found = difference(actual[key], value, tolerance, ("%s[%s]"):format(name, key))
      if found then return found end
    end
    for key, value in pairs(actual) do
      if expected[key] == nil then return ("%s[%s] is %s, not nil"):format(name, key, show(value)) end
    end
    return nil
  end
  if actual == expected then return nil end
  if type(actual) == "number" and type(expected) == "number" then
    if actual ~= actual and expected ~= expected or math.abs(actual - expected) <= tolerance then return nil end
  end
  return ("%s is %s, not %s"):format(name, show(actual), show(expected))
end

-- Numbers, or tables of them.
function t.near(actual, expected, tolerance, note)
  local found = difference(actual, expected, tolerance, note or "the value")
  if found then error(found, 2) end
end

function t.equal(actual, expected, note) return t.near(actual, expected, 0, note) end

-- The function must fail with this exit status and each of these phrases.
function t.fails(status, fn, ...)
  local ok, problem = xpcall(fn, errors.catch)
  if ok then error("it did not fail", 2) end
  for _, phrase in ipairs { ... } do
    if not problem.message:find(phrase, 1, true) then
      error(("'%s' is not in: %s"):format(phrase, problem.message), 2)
    end
  end
  t.equal(problem.status, status, "the status")
end

-- The values of fn(i, j, k) over a grid, x fastest.
function t.tabulate(cells, fn)
  local values = {}
  for k = 0, (cells[3] or 1) - 1 do
    for j = 0, cells[2] - 1 do
      for i = 0, cells[1] - 1 do
        values[#values + 1] = fn(i, j, k)
      end
    end
  end
  return values
end

t.first_seed = tonumber(os.getenv "NEAP_TEST_FIRST_SEED") or 1

-- For `for seed in t.seeds(8, 16)`: that many seeds, the second number in a full run, or NEAP_TEST_SEEDS of them.
function t.seeds(usual, full)
  local last = t.first_seed - 1 + (tonumber(os.getenv "NEAP_TEST_SEEDS") or t.is_full and full or usual)
  return function(_, seed) return seed < last and seed + 1 or nil end, nil, t.first_seed - 1
end

function t.pick(list) return list[math.random(#list)] end
function t.between(low, high) return low + (high - low) * math.random() end
function t.chance(share) return math.random() < share end

return t
