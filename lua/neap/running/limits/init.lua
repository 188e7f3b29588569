-- Holds a model to its limits in every step. While the model steps, this sees each kernel before it is queued, so a
-- limit is judged with the dt and the parameters that the kernel gets.
local CellLimit = require "neap.language.cell_limit"
local CellWatch = require "neap.running.limits.cell_watch"
local FunctionWatch = require "neap.running.limits.function_watch"
local Pass = require "neap.running.limits.pass"

---@class neap.Limits
---@field run neap.Context
---@field model neap.Model
---@field on_cells neap.CellWatch[]
---@field functions neap.FunctionWatch[]
---@field now_and_then neap.FunctionWatch[] Those with `every`.
---@field passes table<neap.Binding, neap.Pass>
local Limits = {}
Limits.__index = Limits

---@param run neap.Context
---@param model neap.Model
---@return neap.Limits
function Limits.new(run, model)
  local self = { run = run, model = model, on_cells = {}, functions = {}, now_and_then = {} }
  self.passes = setmetatable({}, { __mode = "k" })
  for _, limit in ipairs(model.limits) do
    local state = limit.state or model.state
    local on_cells = not limit.every and CellLimit.of(limit, state)
    if on_cells then
      table.insert(self.on_cells, CellWatch.new(run, on_cells))
    else
      local watch = FunctionWatch.new(run, limit, state, model.place)
      table.insert(limit.every and self.now_and_then or self.functions, watch)
    end
  end
  return setmetatable(self, Limits)
end

---@param binding neap.Binding
---@return neap.Pass
function Limits:describe(binding)
  local pass = Pass.new(binding)
  for _, watch in ipairs(self.on_cells) do
    if watch:concerns(pass) then
      table.insert(pass.watches, { watch = watch, other_fields = watch:other_fields(pass) })
    end
  end
  self.passes[binding] = pass
  return pass
end

---@param binding neap.Binding
---@return neap.Binding What to queue in its place.
function Limits:on_pass(binding)
  if not binding.written[1] then return binding end
  local pass, functions = self.passes[binding] or self:describe(binding), self.functions
  for n = 1, #functions do
    functions[n]:before_pass(pass)
  end
  local variant, watches = pass.plain, pass.watches
  for n = 1, #watches do
    local watch, other_fields = watches[n].watch, watches[n].other_fields
    if watch:claim(pass, other_fields) then variant = variant[watch.limit] or Pass.extend(variant, watch.limit) end
  end
  return pass:begin(variant)
end

---Whether any limit with `every` is to be tested before the next step.
---@return boolean
function Limits:has_tests_due()
  local watches = self.now_and_then
  for n = 1, #watches do
    if self.run.step % watches[n].limit.every == 0 then return true end
  end
  return false
end

function Limits:test_due()
  for _, watch in ipairs(self.now_and_then) do
    if self.run.step % watch.limit.every == 0 then watch:test() end
  end
end

---Takes the model's step. The run's step, t and dt must already be set.
---@param t number
---@param dt number
function Limits:step(t, dt)
  local functions, on_cells = self.functions, self.on_cells
  for n = 1, #functions do
    functions[n]:before_step()
  end
  self.run.watcher = (on_cells[1] or functions[1]) and self
  self.model.step(t, dt)
  self.run.watcher = nil
  for n = 1, #functions do
    functions[n]:after_step()
  end
  for n = 1, #on_cells do
    on_cells[n]:after_step()
  end
end

---Tests the last state, which no step starts from.
function Limits:finish()
  if self.run.step == 0 then return end
  for _, watches in ipairs { self.now_and_then, self.functions, self.on_cells } do
    for _, watch in ipairs(watches) do
      watch:after_run()
    end
  end
  self.run.runtime:flush()
end

return Limits
