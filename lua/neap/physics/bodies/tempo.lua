-- How quickly a given motion changes, as a frequency that does not depend on its amplitude. Two ratios give it, and
-- both are exact for a sine. The change in velocity over the distance covered also sees corners, as in a table. The
-- jerk over the acceleration also sees a slight tremor on a fast motion, but serves only where the motion is smooth.
local SAMPLES = 200
local UNEVEN = (1 + math.sqrt(5)) / 2 -- Keeps samples out of step with any period.
local AGREEMENT = 0.1 -- Between the jerks at two spacings.

---@alias neap.VelocityAt fun(t: number, spacing: number): neap.Value? Nil where a table has ended.

---@param velocity_at neap.VelocityAt
---@param t number
---@param h number
---@param size fun(motion: neap.Value): number
---@return { velocity: neap.Value, acceleration: number, jerk: number, is_smooth: boolean }?
local function sample(velocity_at, t, h, size)
  local v = {}
  for n, offset in ipairs { -UNEVEN, -1, 0, 1, UNEVEN } do
    v[n] = velocity_at(t + offset * h, h)
    if not v[n] then return nil end
  end
  local jerk, wider = (v[2] - 2 * v[3] + v[4]) / h ^ 2, (v[1] - 2 * v[3] + v[5]) / (UNEVEN * h) ^ 2
  local is_smooth = size(jerk - wider) < AGREEMENT * size(jerk)
  return { velocity = v[3], acceleration = size(v[4] - v[2]) / (2 * h), jerk = size(jerk), is_smooth = is_smooth }
end

---A motion that only begins as the time ends would seem sudden. So twice the time is tried too, and the less is taken.
---@param velocity_at neap.VelocityAt
---@param size fun(motion: neap.Value): number
---@param span number From the start.
---@param h number A short time, for differences.
---@return number frequency In radians.
return function(velocity_at, size, span, h)
  local distance, change, accelerations, jerks, smooth, rough = 0, 0, 0, 0, 0, 0
  local function frequency()
    local by_jerk = smooth > rough and accelerations > 0 and jerks / accelerations or 0
    return math.max(distance > 0 and change / distance or 0, by_jerk)
  end
  local spacing, within_span, last = span / SAMPLES, math.huge, nil
  for n = 1, 2 * SAMPLES do
    local now = sample(velocity_at, 3 * h + (n - 1 + n * UNEVEN % 1) * spacing, h, size)
    if not now then break end
    distance, accelerations = distance + spacing * size(now.velocity), accelerations + now.acceleration
    change, last = change + (last and size(now.velocity - last) or 0), now.velocity
    if now.is_smooth then
      jerks, smooth = jerks + now.jerk, smooth + 1
    elseif now.jerk > 0 then
      rough = rough + 1
    end
    if n == SAMPLES then within_span = frequency() end
  end
  return math.min(within_span, frequency())
end
