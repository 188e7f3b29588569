-- Steps s_t = S(t, s), a scalar's source less its dissipation, by exponential Runge-Kutta (Cox and Matthews 2002):
--   a = s + h phi_1(h A) S(t, s),   s' = a + h phi_2(h A) (S(t + h, a) - S(t, s) - A (a - s)),   A = dS / ds.
-- That is exact for a linear source, however stiff. The last term estimates the error, and sets the steps.
local neap = require "neap"
local rates = require "neap.physics.flow.rates"
local scalars = require "neap.physics.flow.scalars"

local abs, where = neap.abs, neap.where

local TOLERANCE = 4e-3 -- Of a scalar's range so far. The step that is kept is an order better.
local MOST_GROWTH = 10 -- The largest h A.
local SHORTEST, MOST_STEPS = 1e-10, 1e6 -- As a share of the time to cover, and within it.
local HUGE = 1e30
local BEFORE, EXPECTED = "source_before_%d", "source_expected_%d"
local WEIGHT, RESIDUE = "source_weight_%d", "source_residue_%d"

---@class neap.ScalarSource
---@field scalar neap.Scalar
---@field is_exact boolean It reads neither a scalar nor the time, so one stage serves.
---@field is_coupled boolean It exchanges with other scalars or cells. To keep their sum, A is only the dissipation.
---@field low number The ends of its range so far.
---@field high number

---@param flow neap.Flow
---@return neap.ScalarSource[]
local function classify(flow)
  local all, list = {}, {}
  for _, scalar in ipairs(flow.scalars) do
    all[scalar.name] = { scalar = scalar, is_exact = true, is_coupled = false, low = math.huge, high = -math.huge }
  end
  for _, source in pairs(all) do
    local count = 0
    for _, read in ipairs(neap.reads(flow, source.scalar.source)) do
      local other = read.kind == "field" and all[read.name]
      count, source.is_exact = count + (other and 1 or 0), source.is_exact and not other and read.kind ~= "time"
      if other and (other ~= source or count > 1) then
        source.is_coupled, other.is_coupled = true, true
      end
    end
    if source.scalar.has_source or source.scalar.dissipation > 0 then table.insert(list, source) end
  end
  return list
end

---@param z neap.Value
---@return neap.Value phi_1 (e^z - 1) / z
---@return neap.Value phi_2 (phi_1 - 1) / z
local function phi(z)
  local series = 1 / 2 + z * (1 / 6 + z * (1 / 24 + z * (1 / 120 + z * (1 / 720 + z / 5040))))
  local is_large = neap.gt(abs(z), 0.05)
  local first = where(is_large, (neap.exp(z) - 1) / z, 1 + z * series)
  return first, where(is_large, (first - 1) / z, series)
end

---Adds a change to a scalar. In f32 what rounding drops is kept for the next (Kahan), so that 290 K can creep.
---@param new table A kernel's results.
---@param c neap.Cell
---@param n integer
---@param scalar neap.Scalar
---@param change neap.Value
local function add(new, c, n, scalar, change)
  local name, has_residue = scalar.name, scalar.field.precision ~= "f64"
  if has_residue then change = change + c[RESIDUE:format(n)] end
  new[name] = c[name] + change
  if has_residue then new[RESIDUE:format(n)] = change - (new[name] - c[name]) end
end

---@param flow neap.Flow
---@param list neap.ScalarSource[]
---@param u? neap.Field
---@return neap.State
---@return table<string, any> kernels
local function define(flow, list, u)
  local own, compensated = { source_step = 0, u = u }, { check_rounding = false }
  ---@cast own table
  for n, source in ipairs(list) do
    local field = source.scalar.field
    for _, name in ipairs(source.is_exact and { BEFORE } or { BEFORE, EXPECTED, WEIGHT }) do
      own[name:format(n)] = field:like { name = "source_stage", boundaries = false }
    end
    own[RESIDUE:format(n)] = field.precision ~= "f64" and field:like { name = "source_rest", boundaries = false } or nil
  end
  local kind, state = flow:extend(own)
  local function rate(c, scalar) return scalars.gain(flow, scalar, c) end
  local function each(fn)
    return function(c)
      local results = {}
      for n, source in ipairs(list) do
        fn(results, c, n, source, source.scalar)
      end
      return results
    end
  end

  local function predict(new, c, n, source, scalar)
    local s, h, slope = c[scalar.name], c.source_step, -scalar.dissipation
    if not source.is_coupled then slope = slope + neap.partial(scalar.source(c), s) end
    local z = where(neap.lt(abs(slope), HUGE), neap.min(h * slope, MOST_GROWTH), 0)
    local phi_1, phi_2 = phi(z)
    add(new, c, n, scalar, h * phi_1 * rate(c, scalar))
    new[BEFORE:format(n)] = s
    if source.is_exact then return end
    new[EXPECTED:format(n)], new[WEIGHT:format(n)] = rate(c, scalar) + z / h * (new[scalar.name] - s), h * phi_2
  end
  -- The weight makes way for the error. A trial that overflows is only a step too long.
  local function correct(new, c, n, source, scalar)
    if source.is_exact then return end
    local change = c[WEIGHT:format(n)] * (rate(c, scalar) - c[EXPECTED:format(n)])
    local is_finite = neap.lt(abs(change), HUGE)
    add(new, c, n, scalar, where(is_finite, change, 0))
    new[WEIGHT:format(n)] = where(is_finite, abs(change), HUGE)
  end
  local function survey(found, c, n, source, scalar)
    if source.is_exact then return end
    local s, before, is_solid = c[scalar.name], c[BEFORE:format(n)], flow.is_solid(c)
    found["error" .. n] = c[WEIGHT:format(n)]
    found["high" .. n] = where(is_solid, -HUGE, neap.max(s, before))
    found["low" .. n] = where(is_solid, -HUGE, -neap.min(s, before))
  end
  local function undo(new, c, n, _, scalar)
    new[scalar.name], new[RESIDUE:format(n)] = c[BEFORE:format(n)], own[RESIDUE:format(n)] and 0
  end
  return state,
    {
      predict = kind:kernel("add_sources", each(predict), compensated),
      correct = kind:kernel("correct_sources", each(correct), compensated),
      survey = kind:max("source_error", each(survey)),
      undo = kind:kernel("undo_sources", each(undo), compensated),
    }
end

---@param list neap.ScalarSource[]
---@param found table What the survey gave.
---@param is_forced boolean The step cannot be shorter.
---@return number? error Over what is allowed.
---@return string name Of the scalar that has it.
local function judge(list, found, is_forced)
  local worst, name, ranges = -1, "", {}
  for n, source in ipairs(list) do
    if not source.is_exact then
      local low, high = math.min(source.low, -found["low" .. n]), math.max(source.high, found["high" .. n])
      local rounding = 16 * neap.rounding[source.scalar.field.precision] * math.max(-low, high, 1 / HUGE)
      local share = found["error" .. n] / math.max(TOLERANCE * (high - low), rounding)
      if share > worst then
        worst, name = share, source.scalar.name
      end
      ranges[source] = { low, high }
    end
  end
  for _, source in ipairs((worst <= 1 or is_forced) and list or {}) do
    if ranges[source] then
      source.low, source.high = table.unpack(ranges[source])
    end
  end
  return worst, name
end

---@param flow neap.Flow
---@param u? neap.Field The velocity that they see, if not the flow's.
---@return (fun(t: number, dt: number))? # Nil if no scalar has a source or a dissipation.
---@return neap.Field[] residues What rounding has kept from the scalars, which belongs with their values.
return function(flow, u)
  local list, is_exact, meter = classify(flow), true, nil
  if not list[1] then return nil, {} end
  for _, source in ipairs(list) do
    is_exact, meter = is_exact and source.is_exact, meter or source.is_coupled and rates(flow, u) or nil
  end
  local state, kernels = define(flow, list, u)
  local function predict(t, h)
    state.source_step = h
    neap.set_time(t)
    kernels.predict(state)
  end
  local residues = {}
  for n, source in ipairs(list) do
    residues[#residues + 1] = source.scalar.field.precision ~= "f64" and state[RESIDUE:format(n)] or nil
  end
  if is_exact then return predict, residues end

  -- Coupled sources are explicit, and stay positive in steps up to this.
  local function longest()
    local found, most = meter and meter:measure(), 0
    for _, source in ipairs(list) do
      if found and source.is_coupled then most = math.max(most, found.scalars[source.scalar.name] + found.coupling) end
    end
    return 1 / most
  end
  local wanted = math.huge
  local function advance(t, dt)
    local left, steps = dt, 0
    while left > 0 do
      local bound = longest()
      local h = left / math.max(1, math.ceil(neap.hold(left / math.min(wanted, bound))))
      predict(t + (dt - left), h)
      neap.set_time(t + (dt - left) + h)
      kernels.correct(state)
      local is_forced = h <= SHORTEST * dt
      local share, name = judge(list, kernels.survey(state), is_forced)
      ---@cast share number
      local factor = neap.clamp(0.8 / math.sqrt(share), 0.1, 4)
      wanted = math.max(factor < 1 and 0 or wanted, factor * h, SHORTEST * dt / 2)
      if neap.hold(share <= 1) or is_forced then
        left = left - h
      else
        kernels.undo(state)
      end
      steps = steps + 1
      if math.max(steps, left / bound) > MOST_STEPS then
        neap.fail("at t = %.4g the source of %s needs over a million steps of its own in one of the flow's", t, name)
      end
    end
  end
  return advance, residues
end
