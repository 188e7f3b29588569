-- Random small blasts in a gas, for invariance_test.lua. A case has no units, and a frame says how it is put to Neap.
local neap = require "neap"
local t = require "harness"

local gases = { name = "gas" }

local PLAIN = { metre = 1, second = 1, density = 1, origin = 0, mirror = 1 }

local between = t.between

local function draw_state(strength)
  local u = { between(-1, 1), between(-1, 1) }
  return { rho = 10 ^ between(-strength, 0), u = u, p = 10 ^ between(-2 * strength, 0) }
end

-- Each new scheme or side is compiled, so most cases are lines.
function gases.draw()
  local strength = t.pick { 0.5, 1, 3 }
  return {
    cells = math.random(8) == 1 and { math.random(12, 16), math.random(7, 9) } or { math.random(30, 50) },
    gamma = between(1.1, 2),
    reconstruction = t.pick { "weno5", "weno5", "mc" },
    near = t.pick { "wall", "open", "state" },
    far = t.pick { "wall", "open" },
    inner = draw_state(strength),
    outer = draw_state(strength),
    beyond = draw_state(strength),
    centre = between(0.2, 0.6),
    force = between(-1, 1),
  }
end

function gases.describe(case)
  return table.concat({ table.concat(case.cells, "x"), case.reconstruction, case.near, case.far }, ", ")
end

local function tabulate(case, fn) return t.tabulate({ case.cells[1], case.cells[2] or 1 }, fn) end

local function turned(case, frame, values)
  local count = case.cells[1]
  return tabulate(case, function(i, j)
    return values[1 + (frame.mirror > 0 and i or count - 1 - i) + count * j]
  end)
end

local function model_of(case, frame)
  local dim, dx, speed = #case.cells, 1 / case.cells[1], frame.metre / frame.second
  local function vector(given) return neap.vec { frame.mirror * given[1], dim == 2 and given[2] or nil } end
  local function put(state)
    return { rho = state.rho * frame.density, u = vector(state.u) * speed, p = state.p * frame.density * speed ^ 2 }
  end
  local function side(kind) return kind == "state" and put(case.beyond) or neap[kind]() end
  local origin = neap.vec(dim, function() return frame.origin end)
  local grid = neap.grid { cells = case.cells, size = neap.vec(case.cells) * dx * frame.metre, origin = origin }
  local is_inner = tabulate(case, function(i, j)
    return (i * dx - case.centre) ^ 2 + (j * dx) ^ 2 < 0.05 and 1 or 0
  end)
  local inner, outer = put(case.inner), put(case.outer)
  local function start(c)
    local function pick(name) return neap.where(neap.gt(c.is_inner, 0), inner[name], outer[name]) end
    return { rho = pick "rho", u = pick "u", p = pick "p" }
  end
  return neap.gas {
    grid = grid,
    gamma = case.gamma,
    rho = outer.rho,
    p = outer.p,
    params = { is_inner = turned(case, frame, is_inner), g = case.force * frame.mirror * speed / frame.second },
    start = function(state) state:kernel("start", start)(state) end,
    force = function(c) return neap.vec(dim, function(n) return n == 1 and c.g or 0 end) end,
    [frame.mirror > 0 and "left" or "right"] = side(case.near),
    [frame.mirror > 0 and "right" or "left"] = side(case.far),
    reconstruction = case.reconstruction,
    cfl = frame.cfl,
    stop = { time = 0.2 * frame.second },
  }
end

function gases.run(case, changes)
  local frame = setmetatable({}, { __index = function(_, key) return changes[key] or PLAIN[key] end })
  local run <close> = neap.run(function() return model_of(case, frame) end)
  local function field(values, unit) return neap.vec(turned(case, frame, values)) / unit end
  local speed, state = frame.metre / frame.second, run.state
  local rho, p = field(state.rho:values(), frame.density), field(state.p:values(), frame.density * speed ^ 2)
  local u = field(state.u:values()[1], frame.mirror * speed)
  return { fields = { rho = rho, p = p }, details = { momentum = rho * u }, series = run.series }
end

function gases.check(case, answer)
  local series = answer.series
  t.equal(neap.min(series.rho_min) > 0 and neap.min(series.p_min) > 0, true, "that rho and p stay positive")
  if case.near == "wall" and case.far == "wall" then
    t.near(series.total_rho[#series.total_rho] / series.total_rho[1], 1, 1e-12, "the mass that is kept")
  end
end

function gases.symmetries()
  local metre = 10 ^ between(-6, 16)
  return {
    { name = "other units", metre = metre, second = metre * 10 ^ between(-7, 2), density = 10 ^ between(-24, 4) },
    { name = "a moved origin", origin = metre * 9e6 },
    { name = "a mirror", mirror = -1 },
  }
end

function gases.variations() return { { name = "half the step", cfl = 0.25, within = 0.02 } } end

return gases
