-- Drops whose shapes are known: one at rest, one that a stream carries, and one on a wall.
local neap = require "neap"
local pi = math.pi

local Drop = neap.kind { fields = { u = neap.vector, p = neap.scalar, phase = neap.scalar } }
local fastest = Drop:max("fastest", function(c) return neap.norm(c.u) end)

local function check_volume(case, label, series)
  case:check(label .. ": change in volume", neap.max(series.volume) / neap.min(series.volume) - 1, { below = 1e-6 })
end

---Popinet's (2009) set-up: a corner of a drop between planes of symmetry. It runs for a viscous time, R^2 / nu.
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
      stop = { time = radius ^ 2 / viscosity },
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

---A heavy drop goes once round a periodic box, along its diagonal: with its gas, or thrown through it. The gas's
---Weber number is then 0.06, at which it should flatten the drop by under 1%.
local function carried(case, label, n, is_thrown)
  local radius, centre = 0.15, neap.vec(0.5, 0.5)
  local energy = Drop:mean("energy", function(c) return (1 + 999 * c.phase) * neap.dot(c.u, c.u) / 2 end)
  local function velocity(c)
    return neap.where(neap.any(not is_thrown, neap.lt(neap.norm(c.position - centre), radius + 3 * c.dx)), { 1, 1 }, 0)
  end
  local function circle(place) return neap.shapes.circle { centre = place, radius = radius } end
  local run <close> = neap.run(function()
    return neap.flow {
      grid = neap.grid { cells = { n, n }, size = { 1, 1 }, periodic = true },
      fluids = { { density = 1000, viscosity = 0, shape = circle(centre) }, { density = 1, viscosity = 0 } },
      surface_tension = is_thrown and 10 or 0,
      u = velocity,
      stop = { time = 1 },
      series = function(flow) return { volume = flow:fluid(1).volume, energy = energy(flow) } end,
      series_every = 4,
      results = function(flow)
        local ideal = neap.state(flow.grid, { phase = flow.phase, circle = neap.scalar })
        circle(is_thrown and flow:fluid(1).centroid or centre):shares(ideal.circle)
        local area = ideal:mean("miss", function(c) return neap.abs(c.phase - c.circle) end)(ideal)
        return { miss = n * area / (2 * pi * radius) }
      end,
    }
  end)
  local energies = { table.unpack(run.series.energy, 2) } -- The start values have divergence.
  case:check(label .. ": cells from its circle", run.results.miss, { below = 0.1 })
  local later = neap.max { table.unpack(energies, 2) }
  case:check(label .. ": gain in energy", later / energies[1] - 1, { below = 1e-9 })
  case:check(label .. ": loss of energy", 1 - energies[#energies] / energies[1], { below = 0.05 })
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
  carried(case, "carried at 1000:1", 48, false)
  carried(case, "thrown at 1000:1", 48, true)
  local heights = { title = "A drop on a wall", x = "time", y = "height", on_a_wall(case, 60, 24) }
  for _, curve in ipairs { on_a_wall(case, 120, 24) } do
    table.insert(heights, curve)
  end
  case:plot("drops", currents, heights)
end
