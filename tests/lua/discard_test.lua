-- A discarded field gives an error, and never the values of the field that has taken its memory.
local neap = require "neap"
local t = require "harness"

local Kind = neap.kind { fields = { a = neap.scalar, b = neap.scalar } }
local shift = Kind:kernel("shift", function(c) return { b = c(1, 0).b } end)
local upward = Kind:kernel("upward", function(c) return { b = c(0, 1).b } end)

local function with_a_discarded()
  local zero = neap.neumann(0)
  local state = Kind:on(neap.grid { cells = { 4, 4 }, periodic = { "x" } }, {
    a = { start = 1, rest = zero },
    b = { start = 7, bottom = zero, top = neap.ghost(function(c) return c.a end) },
  })
  state.a:discard()
  shift(state) -- Takes a's memory, and needs no boundary that reads it.
  return state
end

t.both("every use of a discarded field is refused", function()
  local state = with_a_discarded()
  local function one() return { a = 1 } end
  for _, case in ipairs {
    { function() state.a:at(0, 0) end, "no values in" },
    { function() state.a:values() end, "no values in" },
    { function() state:kernel("k", function(c) return { b = c.a } end)(state) end, "kernel 'k'" },
    { function() state:sum("total", function(c) return c.a end)(state) end, "reduction 'total'" },
    { function() state:sum("s", function(c) return neap.fetch(c, "a", { 0, 0 }) end)(state) end, "reads" },
    { function() upward(state) end, "the top boundary of 'b'" },
    { function() state:kernel("k", one, { region = { x = 0 } })(state) end, "writes only part of" },
    { function() state:kernel("k", one, { colour = "red" })(state) end, "reads" },
    { function() state.a:set(1, { y = 0 }) end, "writes only part of" },
    { function() state.a:set({ 1 }, { x = 0, y = 0 }) end, "no values in" },
    { function() state.b:set(state.a) end, "reads" },
    { function() neap.spectral(state.a, function() return 1 end) end, "Fourier transform" },
    { function() neap.helmholtz { phi = state.a }(1) end, "reads" },
    { function() neap.image(state, "a") end, "reads" },
  } do
    t.fails(2, case[1], "discard_test.lua:", case[2], "'a', which was discarded")
  end
  t.equal(state.b:at(3, 3), 7)
end)

t.both("a whole write brings it back", function()
  for _, value in ipairs { 2, function() return 2 end, t.tabulate({ 4, 4 }, function() return 2 end) } do
    local state = with_a_discarded()
    state.a:set(value)
    upward(state)
    t.equal({ state.a:at(1, 1), state.b:at(1, 2), state.b:at(1, 3) }, { 2, 7, 2 })
  end
end)
