-- Prints every bit and every fault of kernels that do too little work to be compiled, to compare with a run that
-- compiles them.
local neap = require "neap"
local programs = require "programs"
local t = require "harness"
local opt = neap.options { seeds = 3 }

local function show(label, values)
  local words = {}
  for n, value in ipairs(values) do
    words[n] = ("%a"):format(value)
  end
  print(label, table.concat(words, " "))
end

local function show_fault(how, fn)
  local ok, problem = pcall(t.inside, how, fn)
  assert(not ok)
  print("fault", problem)
end

local function finite(x) return neap.where(neap.lt(neap.abs(x), 1e38), x, neap.where(neap.eq(x, x), 7, 9)) end

local function every_function(a, b)
  local all = { -a, a * b + a, a / b, a % b, a ^ b, neap.atan(a, b), neap.min(a / b, a), neap.max(b, a / b) }
  for _, name in ipairs { "abs", "sqrt", "floor", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh" } do
    all[#all + 1] = neap[name](a)
  end
  all[#all + 1] = neap.where(~neap.lt(a, b) & neap.le(b, 1) | neap.eq(a, 0), a, b)
  return neap.vec(#all, function(n) return finite(all[n]) end)
end

local function functions()
  local special = { 0, -0.0, 1e-42, -1e-9, 0.3, -1, 2.5, -17.25, 88.5, 1e22 }
  local cells = { #special, #special }
  local s = neap.state(neap.grid { cells = cells }, {
    a = t.tabulate(cells, function(i) return special[i + 1] end),
    b = t.tabulate(cells, function(_, j) return special[j + 1] end),
    out = neap.components(20),
  })
  local function scaled(c) return c.b * (neap.exp(c.dx) + c:random()) end
  s:kernel("all", function(c) return { out = every_function(c.a, scaled(c)) } end)(s)
  for _, values in ipairs(s.out:values()) do
    show("functions", values)
  end
end

-- A line of more than one segment, and each order of the loops.
local function reductions()
  local s = neap.state(neap.grid { cells = { 4133, 3 } }, { u = neap.scalar })
  s.u:set(function(c) return (c:random() - 0.5) * (1 + c.index.x) end)
  show("sum", { s:sum("all", function(c) return c.u end)(s) })
  show("least", s:min("rows", function(c) return c.u end, { along = "x" })(s))
  show("columns", s:sum("columns", function(c) return c.u end, { along = "y" })(s))
end

local function spiked() return neap.state(neap.grid { cells = { 150, 5 } }, { u = neap.scalar }) end

local function spike(c)
  local function at(i, j) return neap.eq(c.index.x, i) & neap.eq(c.index.y, j) end
  return neap.where(at(140, 1), 300, neap.where(at(3, 2), 400, c.u))
end

local function overflow()
  local s = spiked()
  s:kernel("overflow", function(c) return { u = neap.exp(3 * spike(c)) } end)(s)
end

local function bad_column()
  local s = spiked()
  s:sum("columns", function(c) return neap.sqrt(1 - spike(c)) end, { along = "y" })(s)
end

local function past_limit()
  local s = spiked()
  local step = s:kernel("step", function(c) return { u = spike(c) } end)
  local limit = { name = "u", value = s:max("most", function(c) return c.u end), at_most = 0.1, remedy = "stop" }
  return neap.model { state = s, dt = 1, step = function() step(s) end, limits = { limit }, stop = { steps = 9 } }
end

for _, precision in ipairs { "f64", "f32" } do
  local how = { precision = precision, stress = false }
  t.inside(how, functions)
  t.inside(how, reductions)
  show_fault(how, overflow)
  show_fault(how, bad_column)
  show_fault(how, function() neap.run(past_limit, {}, how) end)
end
show_fault({ precision = "f16", stress = false }, overflow)
for seed = 1, opt.seeds do
  local how = { precision = ({ "f64", "f32", "f16" })[seed % 3 + 1], stress = false }
  for n, list in ipairs(t.inside(how, programs.run, seed, { far = true })) do
    show(("program %d.%d"):format(seed, n), list)
  end
end
neap.run("heat", { n = 1 }, { steps = 0 }) -- A script that runs a model is a study, and need not return one.
