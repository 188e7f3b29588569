-- Drops whose shapes are known: one at rest, one that a stream carries, and one on a wall.
local neap = require "neap"
local pi = math.pi

local Drop = neap.kind { fields = { u = neap.vector, p = neap.scalar, phase = neap.scalar } }
local fastest = Drop:max("fastest", function(c) return neap.norm(c.u) end)

local function check_volume(case, label, series)
  case:check(label .. ": change in volume", neap.max(series.volume) / neap.min(series.volume) - 1, { below = 1e-6 })
end

---Popinet's (2009) set-up: a corner of a drop between planes of symmetry. It runs for a viscous time, D^2 / nu.
local function at_rest(case, dim, n, laplace)
  local radius, depth, label = 0.4, dim == 3 and 0.5 or nil, ("at rest, %d-D"):format(dim)
  local viscosity = math.sqrt(2 * radius / laplace)
  local drop = neap.shapes.sphere { centre = { 0, 0, depth and 0 }, radius = radius }
  local run <close> = neap.run(function()
    return neap.flow {
      grid = neap.grid { cells = { n, n, depth and n }, size = { 0.5, 0.5, depth } },
      fluids = { { density = 1, viscosity = viscosity, shape = drop }, { density = 1, viscosity = viscosity } },
      surface_tension = 1,
      rest = neap.slip(),
      stop = { time = (2 * radius) ^ 2 / viscosity / 4 },
      series = function(flow) return { volume = flow:fluid(1).volume, currents = viscosity * fastest(flow) } end,
      series_every = 20,
      results = function(flow)
        return { jump = flow:probe({ 0, 0, depth and 0 }).p - flow:probe({ 0.5, 0.5, depth }).p }
      end,
    }
  end)
  local jump, currents = (dim - 1) / radius, run.series.currents
  case:check(label .. ": Laplace's pressure", run.results.jump, { near = jump, within = 0.005 * jump })
  case:check(label .. ": last currents over greatest", currents[#currents] / neap.max(currents), { below = 0.01 })
  check_volume(case, label, run.series)
  return { x = { table.unpack(run.series.time, 2) }, y = { table.unpack(currents, 2) }, label = dim .. "-D" }
end

---A heavy drop goes once round a periodic box, obliquely, with its gas or through it.
local function carried(case, label, n, gas_speed)
  local radius, velocity, first = 0.15, neap.vec(1, 1), nil
  local drop = neap.shapes.circle { centre = { 0.5, 0.5 }, radius = radius }
  local run <close> = neap.run(function()
    local grid = neap.grid { cells = { n, n }, size = { 1, 1 }, periodic = true }
    local energy = Drop:mean("energy", function(c) return (1 + 999 * c.phase) * neap.dot(c.u, c.u) / 2 end)
    local push = Drop:kernel("push", function(c)
      local is_near = neap.lt(neap.norm(c.position - 0.5), radius + 3 * c.dx)
      return { u = neap.where(is_near, velocity, gas_speed * velocity) }
    end)
    return neap.flow {
      grid = grid,
      fluids = { { density = 1000, viscosity = 0, shape = drop }, { density = 1, viscosity = 0 } },
      surface_tension = gas_speed < 1 and 1 or 0,
      speed = 1,
      start = push,
      stop = { time = 1 },
      series = function(flow) return { volume = flow:fluid(1).volume, energy = energy(flow) } end,
      series_every = 4,
      results = function(flow)
        local place = flow:fluid(1).centroid
        local ideal = neap.state(grid, { phase = flow.phase, circle = neap.scalar })
        neap.shapes.circle({ centre = gas_speed < 1 and place or { 0.5, 0.5 }, radius = radius }):shares(ideal.circle)
        local miss = ideal:mean("miss", function(c) return neap.abs(c.phase - c.circle) end)(ideal)
        return { miss = miss / (pi * radius ^ 2) }
      end,
    }
  end)
  local energies = run.series.energy
  first = energies[2] -- The start's own values still have divergence.
  case:check(label .. ": area out of its circle", run.results.miss, { below = gas_speed < 1 and 0.05 or 0.01 })
  case:check(label .. ": gain in energy", neap.max { table.unpack(energies, 2) } / first - 1, { below = 1e-9 })
  check_volume(case, label, run.series)
end

---Half of a drop that starts at a right angle.
local function on_a_wall(case, degrees, n)
  local radius, label, theta = 0.5, ("on a wall at %d degrees"):format(degrees), math.rad(degrees)
  local drop = neap.shapes.circle { centre = { 0, 0 }, radius = radius }
  local axis = Drop:mean("height", function(c) return c.phase end, { region = { x = 0 } })
  local run <close> = neap.run(function()
    return neap.flow {
      grid = neap.grid { cells = { n, n }, size = { 1, 1 } },
      fluids = { { density = 1, viscosity = 0.05, shape = drop }, { density = 0.1, viscosity = 0.05 } },
      surface_tension = 1,
      contact_angle = degrees,
      left = neap.slip(),
      stop = { steady = 1e-3 },
      series = function(flow) return { volume = flow:fluid(1).volume, height = axis(flow) } end,
    }
  end)
  local height = radius * math.sqrt(pi / 2 / (theta - math.sin(theta) * math.cos(theta))) * (1 - math.cos(theta))
  case:check(label .. ": height", run.results.height, { near = height, within = 0.03 * height })
  check_volume(case, label, run.series)
  return { x = run.series.time, y = run.series.height, label = degrees .. " degrees" },
    { x = { 0, run.time }, y = { height, height }, label = "its circular cap", style = "guide" }
end

return function(case)
  case:describe {
    title = "Drops",
    equation = "[p] = σ κ,  h = R (1 − cos θ)",
    citation = "Laplace's and Young's laws; the drop at rest is that of Popinet (2009), J. Comput. Phys. 228, 5838",
  }
  local currents = { title = "A drop at rest", x = "time", y = "μ max |u| / σ", log = "y", at_rest(case, 2, 16, 1200) }
  if case.full then table.insert(currents, at_rest(case, 3, 16, 1200)) end
  carried(case, "carried at 1000:1", 48, 1)
  carried(case, "thrown at 1000:1", 48, 0)
  local heights = { title = "A drop on a wall", x = "time", y = "height", on_a_wall(case, 60, 24) }
  for _, curve in ipairs { on_a_wall(case, 120, 24) } do
    table.insert(heights, curve)
  end
  case:plot("drops", currents, heights)
end
