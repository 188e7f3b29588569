-- The Euler equations of an ideal gas, whose energy is p / (gamma - 1) + rho u^2 / 2.
local neap = require "neap"

local gas = { positive = { "rho", "p" } }

local function sound_speed(q) return neap.sqrt(q.gamma * (q.p / q.rho)) end

function gas.conserved(q)
  local momentum = q.rho * q.u
  return { rho = q.rho, momentum = momentum, energy = q.p / (q.gamma - 1) + neap.dot(momentum, q.u) / 2 }
end

function gas.primitive(q)
  local u = q.momentum / q.rho
  return { rho = q.rho, u = u, p = (q.gamma - 1) * (q.energy - neap.dot(q.momentum, u) / 2) }
end

function gas.flux(q, axis)
  local momentum = q.momentum * q.u[axis]
  momentum[axis] = momentum[axis] + q.p
  return { rho = q.momentum[axis], momentum = momentum, energy = (q.energy + q.p) * q.u[axis] }
end

function gas.speeds(q, axis) return q.u[axis] - sound_speed(q), q.u[axis] + sound_speed(q) end

-- The strengths of the waves about a mean state, with no units: shear, then sound each way, and entropy.
function gas.characteristic(mean, axis)
  local c, modulus, dim = sound_speed(mean), mean.gamma * mean.p, #mean.u
  local function to(q)
    local waves, compression = (q.u - mean.u) / c, q.p / modulus
    waves[axis], waves[dim + 1] = compression + waves[axis], compression - waves[axis]
    waves[dim + 2] = q.rho / mean.rho - compression
    return waves
  end
  local function from(waves)
    local mach, compression = neap.vec { table.unpack(waves, 1, dim) }, (waves[axis] + waves[dim + 1]) / 2
    mach[axis] = (waves[axis] - waves[dim + 1]) / 2
    return { rho = mean.rho * (waves[dim + 2] + compression), u = mean.u + c * mach, p = modulus * compression }
  end
  return to, from
end

return gas
