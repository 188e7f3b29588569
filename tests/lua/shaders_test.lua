-- The shapes that shaders take only for costly kernels and large transforms, against the CPU or a known answer.
local neap = require "neap"
local t = require "harness"

-- Three stages, each of which reads the last at a few offsets. Many values are shared at once, so slots run out.
local function random_scheme(dim)
  math.randomseed(dim - 1)
  local offsets = {}
  for stage = 1, 3 do
    offsets[stage] = {}
    for n = 1, 4 do
      offsets[stage][n] = { math.random(-1, stage > 1 and 1 or 0), math.random(-1, 0), dim == 3 and n % 2 or nil }
    end
  end
  local function value(c, stage, part)
    if stage == 0 then return neap.sqrt(c.p + part) end
    local sum = part
    for n, at in ipairs(offsets[stage]) do
      local parts = { part, 2 * part + n % 2, part + n }
      sum = sum + n * value(c(table.unpack(at)), stage - 1, parts[stage])
    end
    return 1 / sum
  end
  return function(c) return value(c, 3, 1) end
end

for n, case in ipairs {
  { cells = { 37, 30 } },
  { cells = { 19, 18, 2 }, region = { x = { 2, 17 }, y = { 1, 15 } } },
  { cells = { 50, 33 }, periodic = { "y" }, is_guarded = true },
} do
  t.test("a tile shares values with the bits of the CPU, case " .. n, function()
    local scheme = random_scheme(#case.cells)
    local function step(run)
      local state = neap.state(neap.grid { cells = case.cells, periodic = case.periodic }, {
        p = { start = function(c) return neap.sin(c.index.x ^ 2 + 3 * c.index.y) ^ 2 end, rest = neap.dirichlet(1) },
      })
      state:kernel("scheme", function(c)
        return { p = neap.where(not case.is_guarded or neap.lt(c.index.x + c.index.y, 23), scheme(c), 2 * c.p) }
      end, { region = case.region })(state)
      assert(select(2, run.traces[#run.traces].builder:glsl_text(true)), "the kernel has no tile")
      return state.p:values()
    end
    t.equal(t.inside({ backend = "vulkan" }, step), t.inside({ stress = false }, step))
  end)
end

-- Each of 169 terms is wanted twice, before and after their sum, which is more than a GPU has registers for.
local function spread(c)
  local terms, sum, distance = {}, 0, 0
  for n = 0, 168 do
    terms[n] = (n + 2) * c(n % 13 - 6, n // 13 - 6).p + c.p
    sum = sum + terms[n]
  end
  for n = 0, 168 do
    distance = distance + neap.abs(terms[n] - sum / 128)
  end
  return distance / 8192
end

local function costly(c) return neap.sin(neap.sin(neap.sin(neap.sin(c.p)))) end
local function four_costly(c) return costly(c) + costly(c(-1, 0)) + costly(c(0, -1)) + costly(c(-1, -1)) end

for _, case in ipairs {
  { "behind a guard", function(c) return neap.where(neap.lt(c.index.x, 9), spread(c), 1) + c(6, 6).p end },
  { "in a tile", function(c) return spread(c) + four_costly(c) end },
  { "in an f32 sum", spread, precision = "f32" },
} do
  t.test("values that are dropped to spare registers come back the same " .. case[1], function()
    local function find(run)
      local state = neap.state(neap.grid { cells = { 19, 17 }, periodic = true }, {
        p = { start = function(c) return (c.index.x ^ 2 + 3 * c.index.y) % 17 / 16 end },
      })
      local found = case.precision and state:sum("spread", case[2])(state)
      if not found then state:kernel("spread", function(c) return { p = case[2](c) } end)(state) end
      local glsl, tile = run.traces[#run.traces].builder:glsl_text(true)
      assert(glsl:find "cell %+= hidden_zero", "nothing is loaded again")
      t.equal(tile ~= nil, case[1] == "in a tile")
      return found or state.p:values()
    end
    local precision = case.precision
    t.near(
      t.inside({ backend = "vulkan", precision = precision, stress = false }, find),
      t.inside({ precision = precision, stress = false }, find),
      precision and 1e-4 or 1e-13
    )
  end)
end

t.test("values that are wanted over and over at most treble a shader", function()
  local function deviations(c)
    local terms, sum = {}, c.p
    for n = 0, 168 do
      terms[n] = c(n % 13 - 6, n // 13 - 6).p
      for _ = 1, 8 do
        terms[n] = (n + 2) * terms[n] * c.p
      end
    end
    for _ = 1, 16 do
      local mean = sum / 1024
      for n = 0, 168 do
        sum = sum + terms[n] * mean
      end
    end
    return { p = sum }
  end
  local glsl = t.inside({ stress = false }, function(run)
    local state = neap.state(neap.grid { cells = { 19, 17 }, periodic = true }, { p = neap.scalar })
    state:kernel("deviations", deviations)(state)
    return (run.traces[#run.traces].builder:glsl_text(true))
  end)
  local first, again = select(2, glsl:gsub("real t%d+ = ", "")), select(2, glsl:gsub("\n +t%d+ = ", ""))
  assert(again > 0 and again < 2 * first, ("%d values are computed again, of %d"):format(again, first))
end)

t.test("lines too long for one group go through VkFFT", function()
  local grid = neap.grid { cells = { 600, 3 }, size = { 2 * math.pi, 1 }, periodic = { "x" } }
  local function wave(c) return (1 + c.index.y) * neap.sin(5 * c.x) end
  local state = neap.state(grid, { p = { start = wave, rest = neap.neumann(0) } })
  neap.spectral(state.p, function(k) return k.x ^ 2 end)
  t.near(state:max("error", function(c) return neap.abs(c.p - 25 * wave(c)) end)(state), 0, 1e-9)
end, { backend = "vulkan" })

-- The shader takes a reciprocal even on a device that divides exactly, so this does try its correction.
for _, precision in ipairs { "f64", "f32" } do
  t.test("whole quotients and roots are whole in " .. precision, function()
    local state = neap.state(neap.grid { cells = { 300, 200 } }, { a = { start = 0 }, b = { start = 0 } })
    state:kernel("count", function(c) return { a = (1 + c.index.x) * (1 + c.index.y), b = 1 + c.index.y } end)(state)
    local missed = state:sum("missed", function(c)
      local whole = 1 + c.index.x
      return { neap.abs(c.a // c.b - whole), neap.abs(neap.ceil(c.a / whole) - c.b), neap.sqrt(whole ^ 2) % 1 }
    end)
    t.equal(missed(state), { 0, 0, 0 })
  end, { backend = "vulkan", precision = precision })
end

t.test("a sum has the bits of the CPU, on lines of any length", function()
  for _, cells in ipairs { { 1, 9 }, { 17, 5, 3 }, { 4300, 2 }, { 3, 2100 } } do
    local function sums()
      local state = neap.state(neap.grid { cells = cells }, { p = { start = function(c) return c:random() end } })
      local function terms(c)
        return neap.vec(9, function(n) return (c.p - 0.5) * (0.1 * n) end)
      end
      return { state:sum("all", terms)(state), state:sum("columns", terms, { along = "y" })(state)[9] }
    end
    t.equal(t.inside({ backend = "vulkan", stress = false }, sums), t.inside({ stress = false }, sums))
  end
end)
