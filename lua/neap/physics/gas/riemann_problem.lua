-- The exact solution of Riemann's problem for an ideal gas (Toro 2009, chapter 4), also where a vacuum opens.
local neap = require "neap"

local check, lt, where = neap.check, neap.lt, neap.where

---A uniform state, mirrored if need be so that it lies on the left.
---@alias neap.GasState { rho: number, u: number, p: number, c: number }

---@param given any
---@param key string
---@param gamma number
---@param heading integer
---@return neap.GasState
local function read_state(given, key, gamma, heading)
  check.keys(given, { "rho", "u", "p" }, key)
  local rho, p, u = check.positive(given.rho, key .. " rho"), check.positive(given.p, key .. " p"), given.u or 0
  check.that(check.is_finite(u), key .. " u", "a number", u)
  return { rho = rho, u = heading * u, p = p, c = math.sqrt(gamma * p / rho) }
end

---The velocity behind the wave that brings a state to this pressure.
---@param s neap.GasState
---@param p number
---@param gamma number
---@return number
local function velocity_behind(s, p, gamma)
  if p > s.p then return s.u - (p - s.p) * math.sqrt(2 / (s.rho * ((gamma + 1) * p + (gamma - 1) * s.p))) end
  return s.u - 2 * s.c / (gamma - 1) * ((p / s.p) ^ ((gamma - 1) / (2 * gamma)) - 1)
end

---@param left neap.GasState
---@param right neap.GasState
---@param gamma number
---@return number By bisection of its logarithm.
local function star_pressure(left, right, gamma)
  local low, high = -690, 690
  for _ = 1, 70 do
    local middle = (low + high) / 2
    if velocity_behind(left, math.exp(middle), gamma) + velocity_behind(right, math.exp(middle), gamma) > 0 then
      low = middle
    else
      high = middle
    end
  end
  return math.exp(low)
end

---@param s neap.GasState
---@param p number Behind its wave.
---@param gamma number
---@return fun(speed: neap.Value): neap.Value solution rho, u and p along a ray x / t, left of the contact.
---@return number front The speed of the wave's front.
local function wave(s, p, gamma)
  local ratio, u = p / s.p, velocity_behind(s, p, gamma)
  if ratio > 1 then
    local shock = s.u - s.c * math.sqrt(((gamma + 1) * ratio + gamma - 1) / (2 * gamma))
    local behind = { s.rho * (s.u - shock) / (u - shock), u, p }
    return function(speed) return where(lt(speed, shock), neap.vec(s.rho, s.u, s.p), behind) end, shock
  end
  return function(speed)
    local tail = ratio ^ ((gamma - 1) / (2 * gamma))
    local sound = neap.clamp((2 + (gamma - 1) * (s.u - speed) / s.c) / (gamma + 1), tail, 1)
    local thinning = sound ^ (2 / (gamma - 1))
    return neap.vec(s.rho * thinning, s.u + 2 * s.c * (1 - sound) / (gamma - 1), s.p * thinning * sound ^ 2)
  end, s.u - s.c
end

---@param spec { left: table, right: table, at: number?, gamma: number? }
---@return { rho: function, u: function, p: function, speed: number }
return function(spec)
  check.keys(spec, { "left", "right", "at", "gamma" }, "neap.riemann_problem")
  local gamma, at = spec.gamma or 1.4, spec.at or 0
  check.that(check.is_finite(gamma) and gamma > 1, "gamma", "a number above 1", gamma)
  check.that(check.is_finite(at), "at", "a number", at)
  local left, right = read_state(spec.left, "left", gamma, 1), read_state(spec.right, "right", gamma, -1)
  local p = star_pressure(left, right, gamma)
  local contact = (velocity_behind(left, p, gamma) - velocity_behind(right, p, gamma)) / 2
  local left_wave, left_front = wave(left, p, gamma)
  local right_wave, right_front = wave(right, p, gamma)
  local fastest = math.max(math.abs(left_front), math.abs(right_front))

  local function solution(c)
    local ray = neap.clamp((c.x - at) / neap.max(c.t, 1e-30 / fastest), -2 * fastest, 2 * fastest)
    return where(lt(ray, contact), left_wave(ray), { 1, -1, 1 } * right_wave(-ray))
  end
  return {
    rho = function(c) return solution(c)[1] end,
    u = function(c)
      return neap.vec(c.dim, function(axis) return axis == 1 and solution(c)[2] or 0 end)
    end,
    p = function(c) return solution(c)[3] end,
    speed = fastest,
  }
end
