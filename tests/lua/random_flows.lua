-- Random small flows, for invariance_test.lua. A case is stated in units of the domain's height and of its speed, and a
-- frame says how it is put to Neap. Every number is a parameter, so that seeds share their compiled kernels.
local neap = require "neap"
local t = require "harness"

local vec, sin, cos, pi = neap.vec, neap.sin, neap.cos, math.pi
local flows = { name = "flow" }

local END, PARTICLES = 0.6, 3
-- The sides along x and y. A wall on top slides, and the pressure falls between two outlets.
local LAYOUTS = {
  { name = "box", "wall", "wall", "wall", "lid" },
  { name = "tank", "slip", "wall", "wall", "slip" },
  { name = "channel", false, false, "wall", "lid" },
  { name = "torus", false, false, false, false },
  { name = "tunnel", "inlet", "outlet", "slip", "wall" },
  { name = "pipe", "outlet", "outlet", "wall", "wall" },
}

local between = t.between
local function maybe(value) return math.random(2) == 1 and value or 0 end

function flows.draw()
  local dim = math.random(12) == 1 and 3 or 2
  local n = dim == 3 and math.random(14, 16) or math.random(16, 22)
  local case = {
    method = t.pick { "projection", "lbm", "stam" },
    layout = t.pick(LAYOUTS),
    cells = { math.random(n, 3 * n // 2), n, dim == 3 and math.random(2, 3) or nil },
    viscosity = 1 / between(20, 3 * n),
    body = t.pick { false, false, "circle", "box", "plate" },
    scalar = t.pick { false, "dye", "heat" },
    has_force = math.random(3) > 1,
  }
  case.length = case.cells[1] / n
  case.shape = { x = between(0.35, 0.55) * case.length, y = between(0.35, 0.65), size = between(0.12, 0.18) }
  case.shape.angle, case.diffusivity = between(0, 180), maybe(case.viscosity * between(0.3, 2))
  case.numbers = {
    length = case.length,
    stir = between(0.3, 0.6),
    drive = between(0.5, 1),
    push = maybe(between(-1, 1)),
    drag = maybe(between(0, 2)),
    spin = maybe(between(-3, 3)),
    lift = maybe(between(-1, 2)),
    relaxation = maybe(10 ^ between(-1, 3)),
  }
  case.particles = ({ "tracers", "grains" })[case.cells[1] % 4 + 1] or false
  -- Stable fluids has no free bodies, a plate has no mass, and only a circle can slide along itself.
  local may_be_free = case.method ~= "stam" and case.body ~= "plate"
  case.motion = case.body and t.pick { false, "path", may_be_free and "free", case.body == "circle" and "spin" }
  case.density, case.pace = 10 ^ between(-1, 1), between(-1, 1)
  if case.motion and case.particles == "tracers" then case.particles = false end
  if case.motion then case.shape.y, case.shape.size = (case.shape.y + 1) / 3, math.min(case.shape.size, 0.15) end
  case.on_body = case.body and case.scalar and case.diffusivity > 0 and t.pick { false, "dirichlet", "neumann" }
  -- Then viscosity is implicit, after the first few steps.
  local creeps = case.method == "projection" and not case.motion and math.random(2) == 1
  if creeps then case.viscosity = 10 ^ between(0, 2) end
  return case
end

function flows.describe(case)
  local parts = { case.method, case.layout.name, table.concat(case.cells, "x"), ("Re %.2g"):format(1 / case.viscosity) }
  for _, part in ipairs { case.body, case.motion, case.scalar, case.on_body, case.has_force and "force" } do
    parts[#parts + 1] = part or nil
  end
  parts[#parts + 1] = case.particles or nil
  return table.concat(parts, ", ")
end

local PLAIN = { metre = 1, second = 1, density = 1, kelvin = 1, p0 = 0, s0 = 0, x0 = 0, y0 = 0, shift = 0, mirror = 1 }

-- The case's own position, with x counted from the middle, and its time and velocity.
local function seen(c)
  local x = (c.x - c.x0) / c.metre - c.length / 2 - c.shift
  return c.mirror * x, (c.y - c.y0) / c.metre, c.t / c.second
end
local function stated(c, x, y, unit)
  return unit * vec(c.dim, function(d) return d == 1 and c.mirror * x or d == 2 and y or 0 end)
end
local function speed(c) return c.metre / c.second end
local function ramp(c) return c.drive * neap.tanh((3 * select(3, seen(c))) ^ 2) end
local function warmth(c) return (c.s - c.s0) / c.kelvin end

-- From a stream function that is flat on every side.
local function start_velocity(c)
  local x, y = seen(c)
  local a, b = pi * x / c.length, pi * y
  local shape = cos(a) ^ 2 * (1 + sin(2 * a) / 2)
  local slope = pi / c.length * (-sin(2 * a) * (1 + sin(2 * a) / 2) + cos(a) ^ 2 * cos(2 * a))
  return stated(c, shape * sin(2 * b), -slope * sin(b) ^ 2 / pi, c.stir * speed(c))
end

local function start_scalar(c)
  local x, y = seen(c)
  return c.s0 + c.kelvin * (0.5 + sin(2 * pi * x / c.length + 1) * cos(2 * pi * y) / 2)
end

local function force_of(case)
  return function(c)
    local _, y = seen(c)
    local u, v = c.mirror * c.u.x / speed(c), c.u.y / speed(c)
    local lift = case.scalar and c.lift * (warmth(c) - 0.5) or 0
    local x_part = c.push * cos(2 * pi * y) - c.drag * u + c.spin * v
    return stated(c, x_part, lift - c.drag * v - c.spin * u, speed(c) / c.second)
  end
end

local function side_of(kind, is_upstream)
  if kind == "lid" then
    return neap.wall(function(c) return stated(c, ramp(c), 0, speed(c)) end)
  elseif kind == "inlet" then
    return neap.inlet(function(c) return speed(c) * ramp(c) * sin(pi * select(2, seen(c)) / 2) end)
  elseif kind == "outlet" then
    return neap.outlet(function(c) return c.p0 + (is_upstream and c.rho * speed(c) ^ 2 * ramp(c) or 0) end)
  end
  return kind and neap[kind]() or nil
end

local ON_BODY = { dirichlet = start_scalar, neumann = function(c) return ramp(c) * c.kelvin / c.metre end }

local function body_of(case, frame)
  local shapes, shape = neap.shapes, case.shape
  local body = case.body == "circle" and shapes.circle { centre = { 0, 0 }, radius = shape.size }
    or shapes.box { centre = { 0, 0 }, size = { 2.5 * shape.size, case.body == "box" and 1.5 * shape.size or 0.01 } }
  local x = (case.length / 2 + frame.shift + frame.mirror * (shape.x - case.length / 2)) % case.length
  local centre = vec(#case.cells, function(d) return frame.metre * (d == 1 and x or d == 2 and shape.y or 0) end)
    + vec(#case.cells, function(d) return d == 1 and frame.x0 or d == 2 and frame.y0 or 0 end)
  body = body:turn(frame.mirror * shape.angle):scale(frame.metre):move(centre)
  if not (case.motion or case.on_body) then return body end
  local spec, pace = { shape = body }, frame.mirror * case.pace
  spec.scalars = case.on_body and { s = neap[case.on_body](ON_BODY[case.on_body]) } or nil
  if case.motion == "path" then
    local function progress(time) return pace * (1 - cos(4 * time / frame.second)) end
    local along = vec(#case.cells, function(d) return d == 1 and 0.04 * frame.metre or 0 end)
    function spec.position(time) return progress(time) * along end
    function spec.angle(time) return 20 * progress(time) end
  elseif case.motion == "free" then
    spec.density = case.density * frame.density
  elseif case.motion then
    function spec.surface(c)
      local along, up = seen(c)
      local across = (along - c.spot) % c.length - c.length / 2
      return stated(c, c.height - up, across, 3 * ramp(c) * speed(c))
    end
  end
  return neap.body(spec)
end

local function scalar_of(case, frame)
  local scalar = { start = start_scalar, diffusivity = case.diffusivity * frame.metre ^ 2 / frame.second }
  if case.scalar == "dye" then return scalar end
  function scalar.source(c) return c.relaxation / c.second * (start_scalar(c) - c.s) end
  scalar.bottom = case.layout[3] and neap.dirichlet(start_scalar) or nil
  return scalar
end

-- Tracers or grains, which start upstream of any body.
local function particles_of(case, frame)
  local function at(c)
    local x = 0.02 * (1 + c.index) - c.length / 2
    local position = stated(c, x, 0.3 + 0.2 * c.index, c.metre)
    return position + vec(c.dim, function(d) return ({ c.x0 + c.metre * (c.length / 2 + c.shift), c.y0, 0 })[d] end)
  end
  local function gravity(c) return stated(c, 0.5, -2, speed(c) / c.second) end
  local is_heavy = case.particles == "grains"
  local set = { count = PARTICLES, at = at, response_time = is_heavy and 0.1 * frame.second or nil }
  set.gravity, set.density_ratio = is_heavy and gravity or nil, is_heavy and 2 or nil
  return { dust = set }
end

-- Where they are in the case's own units. Angles stand for coordinates, which may have wrapped.
local function places_of(case, frame, dust)
  local xs, ys = table.unpack(dust.position:values())
  local places = {}
  for n = 1, PARTICLES do
    local x = 2 * pi * frame.mirror * (((xs[n] - frame.x0) / frame.metre - frame.shift) / case.length - 0.5)
    local y = 2 * pi * (ys[n] - frame.y0) / frame.metre
    table.move(vec(sin(x), cos(x), sin(y), cos(y)) / (2 * pi), 1, 4, #places + 1, places)
  end
  return places
end

local function model_of(case, frame)
  local layout, unit, n = case.layout, frame.metre / frame.second, case.cells[2]
  local params = { rho = frame.density, spot = case.shape.x, height = case.shape.y }
  for _, numbers in ipairs { case.numbers, PLAIN } do
    for name, value in pairs(numbers) do
      params[name] = name ~= "density" and (frame[name] or value) or nil
    end
  end
  return neap.flow {
    grid = neap.grid {
      cells = case.cells,
      size = vec(case.cells) * (frame.metre / n),
      origin = { frame.x0, frame.y0, case.cells[3] and 0 },
      periodic = { not layout[1], not layout[3], case.cells[3] and true },
    },
    viscosity = case.viscosity * frame.metre * unit,
    density = frame.density,
    speed = 1.5 * unit * (frame.guess or 1),
    params = params,
    u = start_velocity,
    [frame.mirror > 0 and "left" or "right"] = side_of(layout[1], true),
    [frame.mirror > 0 and "right" or "left"] = side_of(layout[2]),
    bottom = side_of(layout[3]),
    top = side_of(layout[4]),
    force = case.has_force and force_of(case) or nil,
    obstacles = case.body and body_of(case, frame) or nil,
    scalars = case.scalar and { s = scalar_of(case, frame) } or nil,
    particles = case.particles and particles_of(case, frame) or nil,
    stop = { time = END * frame.second, contact = case.motion and true },
    series = function() return { time_left = 0 } end,
  }
end

-- A field's values in the case's own order and units, with false in the solid cells.
local function in_case_order(case, frame, values, solid, zero, unit)
  local count, ordered = case.cells[1], {}
  local shift = math.floor(frame.shift * case.cells[2] + 0.5)
  for row = 0, #values - 1, count do
    for i = 0, count - 1 do
      local at = row + 1 + ((frame.mirror > 0 and i or count - 1 - i) + shift) % count
      ordered[row + 1 + i] = not (solid and solid[at] > 0) and (values[at] - zero) / unit
    end
  end
  return ordered
end

local function options_of(case, frame, plain)
  local method = frame.method or case.method
  local options = { method = method }
  if frame.is_halved and method == "lbm" then
    options.lattice_speed = 1.5 * case.cells[2] * END / plain.steps / 2
  elseif frame.is_halved then
    options.cfl = method == "stam" and 0.5 or 0.2
  end
  return options
end

-- A quick ramp can end a run while the lattice still rings, which stops it. Then a lower Mach number must serve.
-- With a guess that is too low, the default has already shortened the step, so the given one must go further.
local function finished(case, frame, plain)
  local function model() return model_of(case, frame) end
  local options = options_of(case, frame, plain)
  local is_done, run = pcall(neap.run, model, options)
  if is_done then return run end
  if case.layout.name ~= "tunnel" or not tostring(run):find "sound spoils" then error(run, 0) end
  options.lattice_speed = (options.lattice_speed or 0.1) / ((frame.guess or 1) < 1 and 16 or 4)
  return neap.run(model, options)
end

-- Gives the fields of the case, in its own units. `plain` is the answer in the plain frame, if that is known.
function flows.run(case, changes, plain)
  local frame = setmetatable({}, { __index = function(_, key) return changes[key] or PLAIN[key] end })
  local run <close> = finished(case, frame, plain)
  local solid, unit = case.body and run.state.solid:values(), frame.metre / frame.second
  local u = run.state.u:values()
  local fields = {
    u_x = in_case_order(case, frame, u[1], solid, 0, frame.mirror * unit),
    u_y = in_case_order(case, frame, u[2], solid, 0, unit),
    s = case.scalar and in_case_order(case, frame, run.state.s:values(), solid, frame.s0, frame.kelvin) or nil,
  }
  if case.motion == "free" then
    local moved = run.flow:body().position / frame.metre
    fields.position = { frame.mirror * moved.x, moved.y }
  end
  local stress = frame.density * unit ^ 2 * math.max(1, 20 * case.viscosity)
  local exact = { p = in_case_order(case, frame, run.state.p:values(), solid, 0, stress) }
  exact.dust = case.particles and places_of(case, frame, run.flow.particles.dust) or nil
  if case.body then
    local force = run.flow:force() / (stress * frame.metre ^ (#case.cells - 1))
    exact.force = { frame.mirror * force.x, force.y }
    exact.flux = case.on_body and { run.flow:flux "s" / (frame.kelvin * unit * frame.metre ^ (#case.cells - 1)) } or nil
  end
  local level = case.layout[2] == "outlet" and frame.p0 / stress or 0
  for n, value in ipairs(exact.p) do
    exact.p[n] = value and value - level
  end
  local gain
  if case.scalar == "dye" and case.layout[2] ~= "outlet" and not (case.motion or case.on_body) then
    gain = run.flow.kind:mean("gain", function(c) return (c.s - start_scalar(c)) / c.kelvin end)(run.flow)
  end
  return { fields = fields, details = exact, steps = run.steps, gain = gain }
end

-- What must hold of any one answer.
function flows.check(case, answer)
  if answer.gain then t.near(answer.gain, 0, 1e-6, "the gain in dye") end
  -- A side's value, a body's and a source's goal also lie from 0 to 1.
  for _, value in ipairs(case.scalar and case.on_body ~= "neumann" and answer.fields.s or {}) do
    t.near(value or 0, 0.5, 0.5 + 1e-9, "a scalar")
  end
end

-- Changes that leave every step as it was.
function flows.symmetries(case)
  local metre, second, density = 10 ^ between(-3, 3), 10 ^ between(-3, 3), 10 ^ between(0, 3)
  local kelvin = 10 ^ between(-2, 2)
  return {
    { name = "other units", metre = metre, second = second, density = density, kelvin = kelvin },
    { name = "an offset of pressure", p0 = 1e4 * density * (metre / second) ^ 2 },
    { name = "an offset of the scalar", s0 = 300 * kelvin },
    { name = "a moved origin", x0 = metre * between(-1e3, 1e3), y0 = metre * between(-1e3, 1e3) },
    { name = "a shift", shift = not case.layout[1] and math.random(case.cells[1]) / case.cells[2] or 0 },
    { name = "a mirror", mirror = -1 },
  }
end

-- The error in time that each method may have on these grids, as a root mean square in the case's units.
local ERROR = { projection = 0.005, lbm = 0.02, stam = 0.04 }

-- Changes that leave the equations as they were.
function flows.variations(case)
  local within = ERROR[case.method]
  local list = {
    { name = "ten times the speed", guess = 10, within = within },
    { name = "a tenth of the speed", guess = 0.1, within = within },
    { name = "half the step", is_halved = true, within = within },
  }
  if case.method ~= "projection" then
    table.insert(list, { name = "projection", method = "projection", within = 2 * within })
  end
  return list
end

return flows
