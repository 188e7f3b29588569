-- Random small flows of two fluids, for invariance_test.lua. A case is stated in units of the domain's height, of its
-- speed and of the heavier density, about the domain's middle. A frame says how it is put to Neap.
local neap = require "neap"
local t = require "harness"

local vec, shapes = neap.vec, neap.shapes
local fluids = { name = "two fluids" }

local END = 0.4
-- The low and the high side along x, and along y.
local LAYOUTS = {
  { name = "box", { "wall", "wall" }, { "wall", "lid" } },
  { name = "tank", { "slip", "wall" }, { "wall", "slip" } },
  { name = "channel", false, { "wall", "lid" } },
  { name = "torus", false, false },
  { name = "tunnel", { "inlet", "outlet" }, { "wall", "slip" } },
}
local SIDES = { { "left", "right" }, { "bottom", "top" } }

local between = t.between
local function maybe(value) return math.random(3) > 1 and value or nil end

function fluids.draw()
  local n, layout, is_creeping = math.random(16, 20), t.pick(LAYOUTS), math.random(3) == 1
  local case = { layout = layout, cells = { math.random(n + 4, 3 * n // 2), n }, is_creeping = is_creeping }
  case.cells[3] = math.random(12) == 1 and 2 or nil
  case.length = case.cells[1] / n
  local light, mu = 10 ^ between(-3, 0), is_creeping and 10 ^ between(0.5, 2) or 1 / between(20, 200)
  local heavy, thin = { density = 1, mu = mu }, { density = light, mu = mu * math.max(light, 10 ^ between(-3, 0)) }
  case.inner, case.outer = table.unpack(t.pick { { heavy, thin }, { thin, heavy } })
  local strength = math.max(1, 10 * case.outer.mu)
  case.start = t.pick { "drop", "slab", layout[2] and "puddle" or "drop" }
  case.place, case.size, case.tilt = vec(between(-0.3, -0.2), between(-0.1, 0.1)), between(0.2, 0.25), between(0, 90)
  case.tension = maybe(strength * between(0.005, 0.05))
  case.gravity = layout[2] and maybe(strength * between(0.2, 1)) or nil
  if layout.name == "tank" then case.gravity = case.gravity or strength / 2 end -- Nothing else drives it.
  case.angle = case.tension and layout[2] and maybe(between(50, 130)) or nil
  case.body = math.random(3) == 1 and vec(between(0.25, 0.35), between(-0.3, 0.3)) or nil
  case.drive, case.has_dye = between(0.3, 1), math.random(4) == 1
  return case
end

function fluids.describe(case)
  local inner, outer = case.inner, case.outer
  local ratios = ("%s at %.2g and %.2g"):format(case.start, inner.density / outer.density, inner.mu / outer.mu)
  local parts = { case.layout.name, table.concat(case.cells, "x"), ratios }
  for _, key in ipairs { "is_creeping", "tension", "gravity", "angle", "body", "has_dye" } do
    parts[#parts + 1] = case[key] and key or nil
  end
  return table.concat(parts, ", ")
end

local PLAIN = { metre = 1, second = 1, density = 1, x0 = 0, y0 = 0, shift = 0, mirror = 1, flip = 1 }

-- The grid's axis for one of the case's.
local function axis_of(frame, axis) return frame.is_turned and 3 - axis or axis end

-- A pair in the grid's order, with a third value in 3-D.
local function ordered(case, frame, pair, third)
  return vec { pair[axis_of(frame, 1)], pair[axis_of(frame, 2)], case.cells[3] and third }
end

local function direction(case, frame, x, y) return ordered(case, frame, { frame.mirror * x, frame.flip * y }, 0) end

local function placed(case, frame, shape, at, tilt)
  local middle = ordered(case, frame, { frame.x0 + frame.metre * frame.shift, frame.y0 }, 0)
  local angle = frame.mirror * frame.flip * tilt
  local turned = shape:turn(frame.is_turned and 90 - angle or angle):scale(frame.metre)
  return turned:move(middle + frame.metre * direction(case, frame, at.x, at.y))
end

local function start_of(case, frame)
  local disc = shapes.circle { centre = { 0, 0 }, radius = case.size }
  if case.start == "drop" then return placed(case, frame, disc, case.place, 0) end
  if case.start == "puddle" then return placed(case, frame, disc:scale(1.5), vec(case.place.x / 2, -0.5), 0) end
  return placed(case, frame, shapes.box { centre = { 0, 0 }, size = { 2 * case.size, 0.3 } }, case.place, case.tilt)
end

local function model_of(case, frame)
  local metre, unit, n = frame.metre, frame.metre / frame.second, case.cells[2]
  local function fluid(name, shape)
    local density, mu = frame.density * case[name].density, frame.density * metre * unit * case[name].mu
    return { name = name, density = density, dynamic_viscosity = mu, shape = shape }
  end
  local inner, outer = fluid("inner", start_of(case, frame)), fluid "outer"
  local along = case.drive * unit * direction(case, frame, 1, 0)
  local cells, periodic = ordered(case, frame, case.cells, case.cells[3]), { not case.layout[1], not case.layout[2] }
  local size = cells * (metre / n)
  local spec = {
    grid = neap.grid {
      cells = cells,
      size = size,
      origin = ordered(case, frame, { frame.x0, frame.y0 }, 0) - size / 2,
      periodic = { periodic[axis_of(frame, 1)], periodic[axis_of(frame, 2)], case.cells[3] and true },
    },
    fluids = frame.is_swapped and { outer, inner } or { inner, outer },
    surface_tension = case.tension and case.tension * frame.density * metre * unit ^ 2,
    gravity = case.gravity and direction(case, frame, 0, -case.gravity * unit / frame.second),
    contact_angle = case.angle and (frame.is_swapped and 180 - case.angle or case.angle),
    obstacles = case.body and placed(case, frame, shapes.circle { centre = { 0, 0 }, radius = 0.13 }, case.body, 0),
    scalars = case.has_dye and { s = { start = 1, diffusivity = 0.01 * metre * unit } } or nil,
    u = not case.layout[2] and along or nil,
    stop = { time = END * frame.second },
    series = function(flow) return { volume = flow:fluid("inner").volume } end,
  }
  local kinds = { wall = neap.wall(), lid = neap.wall(along), slip = neap.slip(), outlet = neap.outlet(0, "outer") }
  kinds.inlet = neap.inlet(along / 2, "outer")
  for axis, sign in ipairs { frame.mirror, frame.flip } do
    for side, kind in ipairs(case.layout[axis] or {}) do
      spec[SIDES[axis_of(frame, axis)][sign > 0 and side or 3 - side]] = kinds[kind]
    end
  end
  return neap.flow(spec)
end

-- The values of the first plane, in the case's own order and units.
local function in_case_order(case, frame, values, unit)
  local list, nx, ny = {}, case.cells[1], case.cells[2]
  local shift = math.floor(frame.shift * ny + 0.5)
  for j = 0, ny - 1 do
    for i = 0, nx - 1 do
      local x, y = ((frame.mirror > 0 and i or nx - 1 - i) + shift) % nx, frame.flip > 0 and j or ny - 1 - j
      list[#list + 1] = values[1 + (frame.is_turned and x * ny + y or y * nx + x)] / unit
    end
  end
  return list
end

function fluids.run(case, changes)
  local frame = setmetatable({}, { __index = function(_, key) return changes[key] or PLAIN[key] end })
  local options, settings = { cfl = frame.cfl, viscous = frame.viscous }, { backend = frame.backend }
  settings.threads = frame.threads
  local run <close> = neap.run(function() return model_of(case, frame) end, options, settings)
  local u, unit = run.state.u:values(), frame.metre / frame.second
  local phase = in_case_order(case, frame, run.state.phase:values(), 1)
  local solid = case.body and in_case_order(case, frame, run.state.solid:values(), 1)
  local fields = { phase = phase }
  fields.u_x = in_case_order(case, frame, u[axis_of(frame, 1)], frame.mirror * unit)
  fields.u_y = in_case_order(case, frame, u[axis_of(frame, 2)], frame.flip * unit)
  for n, share in ipairs(phase) do
    phase[n] = solid and solid[n] > 0 and 0 or frame.is_swapped and 1 - share or share
  end
  local dye = case.has_dye and run.state.s:values() or {}
  return { fields = fields, details = {}, volumes = run.series.volume, dye = dye }
end

function fluids.check(case, answer)
  for _, share in ipairs(answer.fields.phase) do
    t.near(share, 0.5, 0.5, "a share")
  end
  for _, value in ipairs(answer.dye) do
    t.near(value, 1, 1e-9, "a uniform dye")
  end
  for _, volume in ipairs(answer.volumes) do
    local gain = volume / answer.volumes[1] - 1
    t.near(case.layout.name == "tunnel" and math.max(gain, 0) or gain, 0, 1e-6, "the gain in volume")
  end
end

function fluids.symmetries(case)
  local metre, second, density = 10 ^ between(-3, 3), 10 ^ between(-3, 3), 10 ^ between(0, 3)
  return {
    { name = "two threads", threads = 2 },
    { name = "other units", metre = metre, second = second, density = density },
    { name = "a moved origin", x0 = metre * between(-1e3, 1e3), y0 = metre * between(-1e3, 1e3) },
    { name = "the fluids in the other order", is_swapped = true },
    { name = "a shift", shift = not case.layout[1] and math.random(case.cells[1]) / case.cells[2] or 0 },
    { name = "a mirror", mirror = -1 },
    { name = "a half turn", flip = -1 },
  }
end

-- A quarter turn changes the order of the sweeps.
function fluids.variations()
  return {
    { name = "a quarter turn", is_turned = true, mirror = -1, within = 0.02 },
    { name = "half the step", cfl = 0.2, within = 0.02 },
    { name = "implicit viscosity", viscous = "implicit", within = 0.02 },
    t.is_full and { name = "Vulkan", backend = "vulkan", within = 1e-4 } or nil,
  }
end

return fluids
