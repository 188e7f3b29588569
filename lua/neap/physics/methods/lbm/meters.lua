-- Two measures of the error that sound makes: one for a drive that changes, and one for bodies that move.
local neap = require "neap"

local where, vec = neap.where, neap.vec
local meters = {}

---@class neap.SoundLimits
---@field loud? number Added to `heard`: the velocity is then mended too.
---@field lasting number A greater error shortens the step, once it has lasted for so many `windows`.
---@field windows integer
---@field aim number For that step.
---@field most number A greater one that lasts, and cannot be mended, stops the run.
---@field at_end number And so does a greater one at the end.

---@class neap.SoundMeter
---@field measure fun(speed: number): number The error since `keep`. It changes nothing. The speed is the flow's scale.
---@field keep fun(survey: neap.FlowSurvey): number Measures it, and begins again.
---@field is_judged fun(): boolean Else the error is the flow's own.
---@field heard fun(): number A greater error is ringing.
---@field most_mended fun(): number A shorter step is tried for a lasting error up to this.
---@field limits neap.SoundLimits
---@field fault string For a message, with the error as a percentage.

local LEAST_SWING, SWING_CROSSINGS = 0.02, 4 -- Of a drive that counts as changing.
local LEAST_SPAN = 0.3 -- Crossings. In less, the jump in p as ringing is taken out would seem a great flux.
local LEAST_CHANGE = 0.1 -- Of the energy of the fluid that the bodies displace. Less is the grid's noise.
local MOST_SHARE = 0.1
local IN_SOLID = 1e30
local UNCHECKED = { check_rounding = false }

---An incompressible fluid carries the same flux through every plane at once, but the lattice stores some in its
---density. The error is that part, as a share of the greatest flux.
---@param lbm neap.Lbm
---@return neap.SoundMeter?
function meters.flux(lbm)
  local flow, state, on_planes = lbm.flow, lbm.state, {}
  if flow.is_steady or not (lbm.drive.reads.time or lbm.drive.reads.parameter) then return nil end
  for axis = 1, flow.grid.dim do
    local others = { table.unpack(neap.axis_names, 1, flow.grid.dim) }
    table.remove(others, axis)
    on_planes[axis] = flow.kind:sum("planes", function(c)
      return where(flow.is_solid(c), 0, vec(c.p, neap.norm(c.u), 1))
    end, { along = others })
  end
  local last, drive, renewed, changed = { t = -math.huge, planes = {}, flux = {}, error = 0 }, nil, 0, -math.huge
  local function since(step) return (state.step - step) / lbm:crossing() end

  local function measure(speed)
    local elapsed, crossing = state.t - last.t, lbm:crossing() * lbm.dt
    local kept = math.exp(-2 * elapsed / crossing) -- It passes through zero, so its peak is held.
    local now = { t = state.t, planes = {}, flux = {}, error = kept * last.error }
    for axis, sums in ipairs(on_planes) do
      local p, speeds, cells = table.unpack(sums(flow))
      local stored, least, most, flux = 0, 0, 0, last.flux[axis] or 0
      for n, before in ipairs(last.planes[axis] or p) do
        stored = stored + p[n] - before
        least, most = math.min(least, stored), math.max(most, stored)
        flux = math.max(flux, speeds[n], speed * cells[n] / 10) -- The fluid may be meant to be at rest.
      end
      local lost = (most - least) / state.pressure_unit * flow.grid.dx / math.max(elapsed, LEAST_SPAN * crossing)
      now.planes[axis], now.flux[axis], now.error = p, flux, math.max(now.error, lost / flux)
    end
    return now.error, now
  end

  local function keep(survey)
    for n, was in ipairs(drive or {}) do
      if neap.max(neap.abs(survey.extremes[n] - was)) > LEAST_SWING * neap.max(neap.abs(was)) then
        changed = state.step
      end
    end
    if not drive or since(renewed) >= SWING_CROSSINGS then
      drive, renewed = survey.extremes, state.step
    end
    local share, now = measure(survey.scale)
    if now.t >= last.t + LEAST_SPAN * lbm:crossing() * lbm.dt then last = now end
    return share
  end

  return {
    measure = measure,
    keep = keep,
    is_judged = function() return since(changed) <= SWING_CROSSINGS end,
    heard = function() return 0.012 end,
    most_mended = function() return lbm.lattice_speed and 0 or 0.15 end,
    limits = { aim = 0.005, lasting = 0.012, most = 0.012, at_end = 0.025, windows = 3 },
    fault = "the answer: the flux, which should be the same all along the domain, differs by %.2g%% of its peak",
  }
end

---The share of sound in the energy of the flow's changes, int (dp / rho c)^2 / int |du|^2. For a body that swings it
---is the error in the added mass, which is (w l / c)^2 unless friction adds to the pressure.
---@param lbm neap.Lbm
---@return neap.SoundMeter
function meters.energy(lbm)
  local flow, bodies, volume = lbm.flow, lbm.flow.moving, 0
  ---@cast bodies neap.Bodies
  for _, body in ipairs(bodies.list) do
    volume = volume + body.form.volume / flow.grid.cell_volume
  end
  local state = neap.state(lbm.state, { surveyed_flow = neap.components(flow.grid.dim + 1) { precision = "f32" } })
  local function present(c)
    return vec(where(neap.gt(c.solid, 0), IN_SOLID, (c.p - c.ambient) / flow.density), table.unpack(c.u))
  end
  local remember = state:kernel("remember_flow", function(c) return { surveyed_flow = present(c) } end, UNCHECKED)
  local changes = state:sum("flow_changes", function(c)
    local change, is_fluid = present(c) - c.surveyed_flow, neap.lt(present(c)[1] + c.surveyed_flow[1], IN_SOLID / 2)
    local cells, dp = where(is_fluid, 1, 0), where(is_fluid, change[1], 0)
    return vec(cells, dp, dp ^ 2, neap.total(vec(table.unpack(change, 2)) ^ 2))
  end)
  local last ---@type { step: integer, sound: number, flow: number }?

  local function measure(speed)
    if not last then return 0, { step = state.step, sound = 0, flow = 0 } end
    local cells, sum, squares, speeds = table.unpack(changes(state))
    local kept = math.exp(-(state.step - last.step) / lbm:crossing() / 2)
    local sound = kept * last.sound + 3 * (squares - sum ^ 2 / cells) / state.speed_unit ^ 2
    local least = LEAST_CHANGE * volume * math.max(bodies.speed, bodies.fastest, speed / 10) ^ 2
    local moved = math.max(kept * last.flow + speeds + (1 - kept) * least, least)
    return sound / moved, { step = state.step, sound = sound, flow = moved }
  end

  local function keep(survey)
    local share, now = measure(survey.scale)
    last = share <= MOST_SHARE and now or { step = now.step, sound = 0, flow = 0 } -- That sound is now taken out.
    remember(state)
    return share
  end

  return {
    measure = measure,
    keep = keep,
    is_judged = function() return not bodies.ending end, -- A contact has a message of its own.
    -- Three times what the bodies' swing explains, as the measure varies with its phase.
    heard = function() return 0.001 + 9 * (lbm.frequency * lbm.body_length / state.speed_unit) ^ 2 end,
    most_mended = function() return lbm.frequency > 0 and math.huge or 0 end,
    limits = { aim = 0.02, lasting = 0.05, most = MOST_SHARE, loud = 0.03, at_end = MOST_SHARE, windows = 2 },
    fault = "the loads on the moving bodies: the changes in the flow hold %.0f%% as much energy in sound as in motion",
  }
end

return meters
