-- One step of a particle, to second order. A tracer obeys x' = u. A heavy particle obeys Maxey and Riley's (1983)
-- equation without its history term,
--   x' = v,   v' = (u - v) / tau + beta u' + (1 - beta) g,   beta = 3 / (2 density_ratio + 1),
-- where tau includes the added mass. The fluid's velocity u is sampled once, where the particle is predicted to arrive,
-- and is taken to change linearly along the path. The equations are then solved exactly, as in Cox and Matthews's
-- (2002) exponential integrators, so tau may be as short as it likes.
local Domain = require "neap.numerics.particles.domain"
local neap = require "neap"

local vec, where, lt = neap.vec, neap.where, neap.lt
local motion = {}

local SERIES_BELOW, SERIES_TERMS = 0.5, 13

---@class neap.Particle
---@field position neap.Value
---@field velocity neap.Value
---@field is_heavy? boolean
---@field leaves? neap.Value
---@field home? neap.Value

---@param rules neap.ParticleRules
---@param c neap.Cell
---@return neap.Value tau
---@return neap.Value beta
---@return neap.Value g With its buoyancy.
local function coefficients(rules, c)
  local tau, g = rules.response_time(c), rules.gravity(c)
  if not rules.density_ratio then return tau, 0, g end
  local ratio = rules.density_ratio(c)
  local beta = 3 / (2 * ratio + 1)
  return tau * (1 + 0.5 / ratio), beta, (1 - beta) * g
end

---The functions phi_k(-z) of exponential integrators, where phi_0 = exp(-z) and phi_k = 1 / k! - z phi_(k+1).
---@param z neap.Value From 0 to infinity.
---@return neap.Value[] phi For k = 1 and 2.
---@return neap.Value[] z_phi Times z, for k = 1 to 3.
local function weights(z)
  local phi3 = 1
  for n = SERIES_TERMS + 3, 4, -1 do
    phi3 = 1 - z * phi3 * (1 / n)
  end
  phi3 = phi3 * (1 / 6)
  local phi2 = 0.5 - z * phi3
  local phi1 = 1 - z * phi2
  local lost = 1 - neap.exp(-neap.min(z, 50))
  local far1 = lost / z
  local far2 = (1 - far1) / z
  local is_small = lt(z, SERIES_BELOW)
  return where(is_small, { phi1, phi2 }, { far1, far2 }),
    where(is_small, z * vec(phi1, phi2, phi3), { lost, 1 - far1, 0.5 - far2 })
end

---@param rules neap.ParticleRules
---@param c neap.Cell
---@return neap.Value predicted Where the particle will arrive, to first order.
---@return fun(u: neap.Value): neap.Particle correct Given the fluid's velocity there.
local function predict(rules, c)
  local h, x, v = c.particle_dt, c.position, c.particle_velocity
  if not rules.response_time then
    return x + h * v, function(u) return { position = x + h / 2 * (v + u), velocity = u } end
  end
  local tau, beta, g = coefficients(rules, c)
  local phi, z_phi = weights(h / tau)
  local slip = c.particle_fluid_velocity - v
  local predicted = x + h * (v + h * phi[2] * g + z_phi[2] * slip)
  return predicted,
    function(u)
      local change = u - c.particle_fluid_velocity
      return {
        position = predicted + h * (z_phi[3] + beta * phi[2]) * change,
        velocity = v + h * phi[1] * g + z_phi[1] * slip + (z_phi[2] + beta * phi[1]) * change,
        is_heavy = true,
      }
    end
end

---@param rules neap.ParticleRules
---@param c neap.Cell
---@param particle neap.Particle Within the sides and clear of obstacles.
---@param u neap.Value
---@return table<string, neap.Value>
local function stored(rules, c, particle, u)
  local turns, _, size = rules.domain:turns(c, particle.position), Domain.extent(c)
  return {
    position = particle.position - turns * size,
    particle_velocity = particle.velocity,
    particle_fluid_velocity = particle.is_heavy and u or nil,
    particle_home = rules.walls and particle.home - turns * c.cells or nil,
    has_left = where(particle.leaves, 1, 0),
  }
end

---A particle's new fields. One that has left keeps those that it has.
---@param rules neap.ParticleRules
---@param c neap.Cell
---@param predicted neap.Value
---@param correct fun(u: neap.Value): neap.Particle
---@param is_between? boolean The time is `particle_share` of the way through the model's step, and not at its end.
---@return table<string, neap.Value>
local function arrive(rules, c, predicted, correct, is_between)
  local domain, walls = rules.domain, rules.walls
  local function fluid(read, place)
    local now = read(c, "particle_carrier", place)
    if not is_between then return now end
    return now + (1 - c.particle_share) * (read(c, "particle_old_carrier", place) - now)
  end
  local u = fluid(neap.sample, predicted)
  local particle = domain:confine(c, correct(u))
  particle.home = walls and domain:cell_of(c, particle.position) or nil
  local new = stored(rules, c, particle, u)
  if walls then
    -- All of this lies under one condition, so particles in the open skip it.
    local within = domain:clamp(c, predicted)
    local is_near, seen = walls:is_near(c, within), walls:surroundings(c, within)
    u = walls:velocity(seen, function(index) return fluid(neap.fetch, index) end)
    for name, value in pairs(stored(rules, c, walls:confine(c, domain:confine(c, correct(u)), seen.home), u)) do
      new[name] = where(is_near, value, new[name])
    end
  end
  for name, value in pairs(new) do
    new[name] = where(lt(0, c.has_left), c[name], value)
  end
  return new
end

---@param rules neap.ParticleRules
---@param c neap.Cell
---@param is_between boolean
---@return table<string, neap.Value>
function motion.step(rules, c, is_between)
  local predicted, correct = predict(rules, c)
  return arrive(rules, c, predicted, correct, is_between)
end

---For a particle that something else has put where it is.
---@param rules neap.ParticleRules
---@param c neap.Cell
---@return table<string, neap.Value>
function motion.settle(rules, c)
  local position, is_heavy = rules.domain:clamp(c, c.position), rules.response_time ~= false
  return arrive(rules, c, position, function(u)
    return { position = position, velocity = is_heavy and c.particle_velocity or u, is_heavy = is_heavy }
  end)
end

---The cells that a heavy particle crosses in unit time, and the most that gravity can add to that in the model's step.
---@param rules neap.ParticleRules
---@param c neap.Cell
---@return table<string, neap.Value>
function motion.own_rates(rules, c)
  local tau, _, g = coefficients(rules, c)
  local function rate(velocity) return where(lt(0, c.has_left), 0, neap.max(neap.abs(velocity) / c.spacing)) end
  local least = rules.density_ratio and neap.min(rules.response_time(c), rules.density_ratio(c)) or tau
  return { coasting = rate(c.particle_velocity), falling = rate(g * neap.min(tau, c.dt)), minus_least = -least }
end

return motion
