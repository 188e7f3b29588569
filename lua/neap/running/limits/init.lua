-- Holds a model to its limits in every step. While the model steps, this sees each kernel before it is queued, so a
-- limit is judged with the dt and the parameters that the kernel gets.
local CellLimit = require "neap.running.limits.cell_limit"
local FunctionWatch = require "neap.running.limits.function_watch"
local Pass = require "neap.running.limits.pass"

---The passes that stand for a call when these limits on cells are due.
---@class neap.Variant
---@field [integer] neap.CellLimit
---@field [neap.CellLimit] neap.Variant With one more.
---@field before? neap.Binding[]
---@field instead? neap.Binding

---@class neap.Limits
---@field run neap.Context
---@field model neap.Model
---@field on_cells neap.CellLimit[]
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
      table.insert(self.on_cells, on_cells)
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
  for _, limit in ipairs(self.on_cells) do
    if limit:concerns(pass) then table.insert(pass.on_cells, limit) end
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
  local variant, on_cells = pass.variants, pass.on_cells
  for n = 1, #on_cells do
    local limit = on_cells[n]
    if limit:claim(pass) then
      variant[limit] = variant[limit] or table.move(variant, 1, #variant, 1, { [#variant + 1] = limit })
      variant = variant[limit]
    end
  end
  if not variant.before then
    variant.before, variant.instead = CellLimit.join(binding, variant, pass.uses)
  end
  for n = 1, #variant.before do
    variant.before[n]:queue()
  end
  return variant.instead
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
