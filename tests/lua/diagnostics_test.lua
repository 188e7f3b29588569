-- Each mistake must fail with its own words, at the line marked "--!".
local neap = require "neap"
local native = require "neap.native"
local t = require "harness"

local PREAMBLE = [[
local neap = require "neap"
local K = neap.kind { fields = { h = neap.scalar, vel = neap.vector }, params = { "nu" } }
local grid = neap.grid { cells = { 4, 4 }, periodic = { "x" } }
local s = K:on(grid, { nu = 1 })
local function run(fn) K:kernel("k", fn)(s) end
]]

local function in_kernel(line) return "run(function(c)\n" .. line .. " --!\nreturn { h = 1 }\nend)" end

local CONDITION = "cannot be a Lua condition"
local CASES = {
  { in_kernel "if c.h then return { h = 0 } end", CONDITION },
  { in_kernel "if c.h == 0 then return { h = 0 } end", CONDITION, "neap.eq" },
  { in_kernel "if c.h ~= 0.5 then return { h = 0 } end", CONDITION },
  { in_kernel "if 1e9 == c.nu then return { h = 0 } end", CONDITION },
  { in_kernel "if c.h == c(1, 0).h then return { h = 0 } end", CONDITION },
  { in_kernel "if c.h > 0 then return { h = 0 } end", CONDITION, "neap.where" },
  { in_kernel "local dry = 0.5 <= c.h", CONDITION },
  { in_kernel "local wet = not c.h", CONDITION },
  { in_kernel "local depth = c.h and 2 * c.h or 1", CONDITION, "== nil" },
  { in_kernel "local depth = neap.lt(c.h, 0) and 0 or c.h", CONDITION },
  { in_kernel "local same = neap.lt(c.h, 0) == true", CONDITION },
  { in_kernel "while c.x do break end", CONDITION },
  { in_kernel "if c.vel == 0 then return end", CONDITION },
  { in_kernel "assert(neap.gt(c.h, 0))", CONDITION },
  {
    "local function pick(a)\nlocal b = a\nif b == 0 then return 1 end --!\nend\nrun(function(c) return { h = pick(c.h) } end)",
    CONDITION,
  },
  { "K:on(grid, { nu = 1, h = function(c)\nreturn c.x and 1 --!\nend })", CONDITION },
  { in_kernel "local a = ({ 5, 6 })[c.h] or 0", "cannot index a Lua table" },
  { in_kernel "local a = { [c.h] = 1 }", "cannot index a Lua table" },
  { in_kernel "if c.vel then return end", CONDITION },
  { in_kernel "s.nu = 2", "a kernel cannot set the parameter 'nu'" },
  { in_kernel "s.h:set(2)", "a kernel cannot set a field" },
  { in_kernel "s.h:discard()", "a kernel cannot discard a field" },
  { "neap.vec(1, 2).z = 3 --!", "components 1 to 2, and no 'z'" },
  { "neap.vec(1, nil, 3) --!", "component 2 of this vector is nil" },
  { "neap.max() --!", "neap.max needs a value" },
  { "s.h.top = neap.dirichlet(1) --!", "a field has no property 'top' to set" },
  { "grid.periodc = true --!", "a grid has no property 'periodc' to set" },
  { "neap.parameter(1).value = 2 --!", "parameter:set(value)" },
  {
    "s.vars.a = 1\nlocal k = K:kernel('k', function() return { h = s.vars.a } end)\nk(s)\ns.vars = { a = 2 }\nk(s) --!",
    "(s.vars)",
  },
  { in_kernel "local a = c.hh", "unknown field or parameter 'hh'; did you mean 'h'?" },
  { in_kernel "local a = c.mu", "did you mean 'nu'?" },
  { in_kernel "local a = c.z", "2-D grid has no z" },
  { in_kernel "local a = c.vel.z", "components 1 to 2" },
  { in_kernel "local a = c.h.x", "scalar" },
  { in_kernel "local a = c(0.3, 0)", "whole number or a half" },
  { in_kernel "local a = c(c.h, 0)", "not a symbolic value" },
  { in_kernel "local a = c(0, 0, 1)", "no axis 3" },
  { in_kernel "local a = c(33, 0).h", "at most 32 cells" },
  { in_kernel "local a = c.along(1, 1)", "colon" },
  { in_kernel "local a = c(1, 0):random()", "only the cell being computed" },
  { in_kernel "c.h = 1", "return the new values" },
  { in_kernel "local a = c.h + nil", "not nil" },
  { in_kernel "local a = c.vel + { 1, 2, 3 }", "differ in length" },
  { in_kernel "local a = neap.where(c.h, 1, 2)", "expected a condition" },
  { in_kernel "local a = 2 * neap.lt(c.h, 1)", "a condition is not a number" },
  { in_kernel "local a = math.fmod(c.h, 2)", "use %" },
  { in_kernel "local a = neap.sqr(c.h)", "did you mean 'sqrt'?" },
  { in_kernel "local a = s.nu", "c.nu" },
  { in_kernel "local a = s.t", "c.t" },
  { in_kernel "K:kernel('inner', print)(s)", "inside another" },
  { in_kernel "for _ in pairs { [{}] = 1, [{}] = 2 } do end", "cannot order" },
  { "run(function(c)\nreturn {\nh = 1,\nvle = c.vel, --!\n}\nend)", "unknown field 'vle'; did you mean 'vel'?" },
  { "run(function(c)\nreturn { h = c.vel } --!\nend)", "takes a scalar, not a vector of 2" },
  { "run(function(c) --!\nreturn c.h\nend)", "must return its values by name" },
  {
    "local kept\nrun(function(c) kept = c.h return { h = 1 } end)\nrun(function(c) return { h = c.h + kept } end) --!",
    "another kernel",
  },
  { "K:kernel('k', function(c) return { h = c(0, 1).h } end)(s) --!", "beyond the top side, where it has no boundary" },
  {
    "local a = 1\nlocal k = K:kernel('k', function(c) return { h = a * c.h } end)\nk(s)\na = 2\nk(s) --!",
    "(a)",
    "make it a parameter",
  },
  {
    "local o = { a = 1 }\nlocal function f() return o.a end\nlocal k = K:kernel('k', function() return { h = f() } end)\nk(s)\no.a = 2\nk(s) --!",
    "o.a",
  },
  { "local k = K:kernel('k', function() return { h = LEVEL or 0 } end)\nk(s)\nLEVEL = 2\nk(s) --!", "LEVEL" },
  {
    "s.vars.a = 1\nlocal k = K:kernel('k', function() return { h = s.vars.a } end)\nk(s)\ns.vars.a = 2\nk(s) --!",
    "s.vars.a",
  },
  {
    "local w = 1\ns = K:on(grid, { nu = 1, h = { rest = neap.ghost(function() return w end) } })\nw = 2\nrun(function(c) return { h = c(0, 1).h } end)",
    "boundary of 'h'",
    "make it a parameter",
    line = 5,
  },
  { "neap.grid {\ncells = { 4, 4 },\nperiodc = true, --!\n}", "unknown key 'periodc'; did you mean 'periodic'?" },
  { "neap.grid { cells = { -4, 4 } } --!", "positive whole number", "-4" },
  { "neap.grid { cells = { 4.5, 4 } } --!", "4.5" },
  { "neap.grid { cells = { 1e30, 4 } } --!", "too large", "bytes" },
  { "K:on(neap.grid { cells = { 1e6, 1e6 } }, { nu = 1 }) --!", "bytes", "memory" },
  { "neap.grid { cells = { 4, 4 }, size = { 1, 0 } } --!", "size must be positive" },
  { "local dx = neap.grid { cells = { 4, 4 }, size = { 1, 2 } }.dx --!", "same spacing" },
  {
    "K:on(neap.grid { cells = { 4, 4 }, size = { 1, 2 } }, { nu = 1, h = function(c) return c.dx end }) --!",
    "c.spacing",
  },
  { "neap.kind { fields = { dt = neap.scalar } } --!", "'dt' is a built-in name" },
  { "neap.kind { extends = K, params = { 'h' } } --!", "already has" },
  { "neap.kind { fields = { ['a*/b'] = neap.scalar } } --!", "cannot name a field" },
  { "neap.kind { fields = { u = neap.vector, u_x = neap.scalar } }:on(grid) --!", "both be stored as 'u_x'" },
  { "K.kernel('k', print) --!", "colon" },
  { "K:on(grid) --!", "'nu' needs a value" },
  { "K:on(grid, { nu = 1, h = { tpo = neap.ghost(0) } }) --!", "did you mean 'top'?" },
  { "K:on(grid, { nu = 1, h = { left = neap.ghost(0) } }) --!", "periodic" },
  { "neap.parameter(1, 2) --!", "must be a grid, not 2" },
  { "neap.model { state = s, dt = 1, step = print, stop = { when = K:max('m', print) } } --!", "not a reduction" },
  { "neap.model { state = s, dt = 1, step = print, stop = { steps = 1 }, fixed_step = 'yes' } --!", "true or false" },
  { "neap.grid { cells = { 4, 4 }, periodic = { 1, 1 } } --!", "periodic names the x axis twice" },
  { "K:on(grid, { nu = 1, h = { top = 1 } }) --!", "a boundary such as" },
  { "K:on(grid, { nu = 1, h = { top = neap.ghost 'mu' } }) --!", "did you mean 'nu'?" },
  {
    "K:on(grid, { nu = 1, h = { top = neap.boundary(function(c) return c(1, 0).h end) } }) --!",
    "only its mirror cell",
  },
  { "K:on(grid, { nu = 1, h = function(c) return c.vel.x end }) --!", "position and parameters alone" },
  { "s.h:set { 1, 2, 3 } --!", "16 values" },
  { "s.mu = 1 --!", "did you mean 'nu'?" },
  { "s.h = 1 --!", "state.h:set" },
  { "s.h:at(4, 0) --!", "outside" },
  { "K:kernel('k', function(c) return { h = c.nu } end) { h = s.h } --!", "'nu', which it was not given" },
  { "K:kernel('k', function(c) return { h = 1 } end) { hh = s.h } --!", "did you mean 'h'?" },
  {
    "K:kernel('k', function(c) return { h = 1 } end) { h = s.h, vel = K:on(neap.grid { cells = { 2, 2 } }, { nu = 1 }).vel } --!",
    "share one grid",
  },
  { "local n = neap.options { count = 1 }.cuont --!", "did you mean 'count'?" },
  { "return neap.model {\nstate = s,\ndt = 1,\nstep = print,\nstpo = { time = 1 }, --!\n}", "did you mean 'stop'?" },
  { "return neap.model { state = s, dt = 1, step = print, stop = { tmie = 1 } } --!", "did you mean 'time'?" },
  {
    "return neap.model { state = s, dt = 1, step = print, stop = { time = 1 }, pictures = { 'hh' } } --!",
    "did you mean 'h'?",
  },
  {
    "return neap.model { state = s, dt = 1, stop = { time = 20 }, step = function(t)\nK:kernel('k', function() return { h = 1 } end) --!\nend }",
    "defined again in every step",
  },
  {
    "local w = 1\nreturn neap.flow { grid = grid, viscosity = 1, speed = 1, stop = { steps = 3 }, top = neap.wall(function() return { w, 0 } end),\n"
      .. "after_step = function() w = 0 end }",
    "make it a parameter",
    line = false,
  },
  { "neap.flow { grid = grid, viscosty = 1 } --!", "did you mean 'viscosity'?" },
  { "neap.flow { grid = grid, viscosity = -1, stop = { time = 1 } } --!", "viscosity must be a positive number" },
  { "neap.flow { grid = grid, viscosity = 1, stop = { time = 1 }, force = { 1, 0 } } --!", "needs `speed`" },
  { "neap.flow { grid = grid, viscosity = 1, stop = { time = 1 }, top = neap.inlet(1) } --!", "no outlet" },
  { "neap.flow { grid = grid, viscosity = 1, stop = { time = 1 }, top = neap.wall { 0, 1 } } --!", "needs neap.inlet" },
  { "neap.flow { grid = grid, viscosity = 1, stop = { time = 1 }, top = neap.wall(1) } --!", "a vector of 2" },
  { "neap.flow { grid = grid, viscosity = 1, stop = { time = 1 }, left = neap.wall() } --!", "periodic" },
  { "neap.shapes.circle { center = { 0, 0 }, radius = 1 } --!", "did you mean 'centre'?" },
  { "local a = nil + 1 --!", "arithmetic" },
  { "local a = = 1 --!", "unexpected symbol" },
}

local folder = native.temporary_folder()
for _, case in ipairs(CASES) do
  t.test(case[1]:match "([^\n]*) %-%-!" or case[2], function()
    local text, path = PREAMBLE .. case[1], folder .. "/mistake.lua"
    local line = case.line
    if line == nil then line = select(2, text:match "^(.*)%-%-!":gsub("\n", "")) + 1 end
    native.write_file(path, text)
    t.fails(2, function() neap.run(path) end, line and ("mistake.lua:%d:"):format(line) or "", table.unpack(case, 2))
  end)
end
rawset(_G, "LEVEL", nil)
native.remove_tree(folder)
