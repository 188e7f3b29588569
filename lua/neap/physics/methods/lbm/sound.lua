-- Answers the sound that a meter finds. Ringing is damped. Sound that lasts even so is being driven: then the step is
-- shortened, or the run is stopped.
local neap = require "neap"

local CROSSINGS, WINDOWS = 4, 3 -- In a window; and the windows after which an error stops the run.
local MOST_SHORTENING = 4
local FADED = 0.5 -- Of the error in the window before. The end of a smooth ramp is no reason to stop.

---@class neap.Sound
---@field watch fun(survey: neap.FlowSurvey): number The longest step that it allows.
---@field judge_end fun(speed: number): number The last error.

---@param lbm neap.Lbm
---@param meter neap.SoundMeter
---@param ringing neap.Ringing
---@return neap.Sound
return function(lbm, meter, ringing)
  local sound, state, limits = {}, lbm.state, meter.limits
  local begun, worst, earlier, windows, shortening, most_dt = 0, 0, 0, 0, 1, math.huge

  local function fail(share, speed)
    neap.fail(
      "at t = %.4g sound spoils %s. The lattice's sound takes %.3g to cross the domain, which is too slow for what "
        .. "drives this flow. Smooth its changes, give a lattice_speed below %.2g, or use method=projection",
      state.t,
      meter.fault:format(100 * share),
      lbm:crossing() * lbm.dt,
      speed / state.speed_unit * math.sqrt(limits.aim / share)
    )
  end

  function sound.watch(survey)
    local share = meter.keep(survey)
    if not meter.is_judged() then share = 0 end
    local excess = share - meter.heard()
    if neap.hold(excess > 0) then ringing.hear(neap.hold(excess > (limits.loud or math.huge))) end
    if state.step_share < 1 then begun, share = state.step, 0 end -- A transient's sound will not last.
    worst = math.max(worst, share)
    if state.step < begun + CROSSINGS * lbm:crossing() then return most_dt end
    windows = worst > limits.lasting and windows + 1 or 0
    if windows >= limits.windows and worst <= meter.most_mended() and shortening < MOST_SHORTENING then
      local factor = math.min(math.sqrt(worst / limits.aim), MOST_SHORTENING)
      windows, shortening, most_dt = 0, factor * shortening, lbm.dt / factor
    elseif windows >= WINDOWS and worst > math.max(limits.most, FADED * earlier) then
      fail(worst, survey.scale)
    end
    begun, worst, earlier = state.step, 0, worst
    return most_dt
  end

  function sound.judge_end(speed)
    local share = meter.measure(speed)
    -- Until sound has crossed the domain and come back, nothing rings.
    if meter.is_judged() and share > limits.at_end and state.step >= 2 * lbm:crossing() then fail(share, speed) end
    return share
  end

  return sound
end
