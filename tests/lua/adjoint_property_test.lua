-- The gradients of random programs, against their forward derivatives and against differences.
local neap = require "neap"
local programs = require "adjoint_programs"
local t = require "harness"

local NAMES = { "p", "q", table.unpack(programs.FIELDS) }

-- Applies a function to the numbers in nested lists that have one shape.
local function map(fn, first, second)
  if type(first) == "number" then return fn(first, second) end
  local result = {}
  for key, part in pairs(first) do
    result[key] = map(fn, part, second and second[key])
  end
  return result
end

local function total(values)
  local sum = 0
  map(function(value) sum = sum + value end, values)
  return sum
end

local function values_of(things)
  local values = {}
  for _, name in ipairs(NAMES) do
    values[name] = type(things[name]) == "number" and things[name] or things[name]:values()
  end
  return values
end

local function gradient_of(program, how)
  how.of, how.wrt = "J", NAMES
  local result <close> = neap.differentiate(programs.model(program), {}, how)
  return values_of(result.gradient), result.value
end

local function result_of(program, is_tangent, start)
  local result <close> = neap.run(
    programs.model(program, is_tangent),
    {},
    { start = start, backend = "cpu", stress = false }
  )
  return result.results
end

local function start_of(program)
  local result <close> = neap.run(programs.model(program), {}, { steps = 0, backend = "cpu", stress = false })
  return values_of(result.state)
end

local function check_program(seed, kind, how)
  math.randomseed(seed)
  local program = programs.draw(kind)
  local note = ("seed %d (%s on %s)"):format(
    seed,
    table.concat(program.kinds, ", "),
    table.concat(program.cells, " x ")
  )
  local start = start_of(program)
  math.randomseed(seed)
  local direction, tangents = map(function() return math.random() - 0.5 end, start), {}
  for name, values in pairs(direction) do
    tangents["d_" .. name] = values
  end
  local is_done, gradient, value = pcall(gradient_of, program, how)
  assert(is_done, note .. ": " .. tostring(gradient))
  local forward = result_of(program, true, tangents)
  local terms = map(function(a, b) return a * b end, gradient, direction)
  local size = total(map(math.abs, terms))
  t.near(value, forward.J, 1e-11, note .. ": the result")
  t.near(total(terms), forward.d_J, 1e-11 * size, note .. ": the derivative")

  local function moved(h)
    return result_of(program, false, map(function(x, d) return x + h * d end, start, direction)).J
  end
  t.near(total(terms), (moved(1e-6) - moved(-1e-6)) / 2e-6, 1e-6 * size + 1e-8, note .. ": the difference")
  return program, gradient, note
end

t.test("gradients match the forward derivative, and differences", function()
  for seed in t.seeds(#programs.kinds, 50) do
    check_program(seed, programs.kinds[seed % #programs.kinds + 1], { threads = 1, stress = false })
  end
end)

local KINDS = { "stencil", "points", "gather", "cells", "extreme", "coarse" }

t.test("they have the same bits when every pass is compiled, and split among threads", function()
  for n in t.seeds(1, 3) do
    local program, gradient, note = check_program(100 + n, KINDS[(n - 1) % #KINDS + 1], { threads = 1, stress = false })
    t.equal(gradient_of(program, { threads = 3, stress = true }), gradient, note)
  end
end)

t.long(t.test)("they match on Vulkan too", function()
  for n in t.seeds(1, #KINDS) do
    check_program(200 + n, KINDS[(n - 1) % #KINDS + 1], { backend = "vulkan" })
  end
end)
