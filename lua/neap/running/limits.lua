-- Holds a model to its stability limits.
local check = require "neap.check"
local errors = require "neap.errors"

local limits = {}

---@param step integer
---@param model neap.Model
local function check_all(step, model)
  for _, limit in ipairs(model.limits) do
    local value = limit.value(model.state)
    if type(value) ~= "number" then
      errors.refuse_at(model.place, "the limit on %s must give a number, not %s", limit.name, check.show(value))
    end
    local is_within = value <= limit.at_most * (1 + 1e-12)
    if not is_within then
      errors.fail(
        "step %d: %s is %.4g, past the stability limit of %.4g, so the run would be unstable; %s",
        step,
        limit.name,
        value,
        limit.at_most,
        limit.remedy
      )
    end
  end
end

---The model's step, with its limits. Call it in place of `model.step`, once the run's step, t and dt are set.
---@param run neap.Context
---@param model neap.Model
---@return fun(t: number, dt: number)
function limits.guarded_step(run, model)
  return function(t, dt)
    if run.step % 100 == 1 then check_all(run.step - 1, model) end
    model.step(t, dt)
  end
end

return limits
