-- Stops a run whose f32 or f16 fields cannot hold the changes that its kernels make. The checks only read, and are
-- rare: a store loses at most half its last digit, so nothing is measured until that could have added up to enough.
local check = require "neap.check"
local drift = require "neap.language.rounding.drift"
local errors = require "neap.errors"
local functions = require "neap.language.functions"
local probes = require "neap.language.rounding.probes"

local MOST_SHARE, LEAST_ROUNDINGS = 0.02, 4 -- What a field may lose: of its variation, or in roundings of its size.
local OFFSET, OFFSET_ROUNDINGS = 20, 32 -- Size over variation, and what the mean of such a field may lose.
local FIRST_LOOK, LEAST_GROWTH, MOST_GROWTH = 2, 1.25, 4096 -- In calls, and as factors from one look to the next.
local COHERENT = 0.75 -- A loss of this share of all that could be lost is no chance.
local SAMPLES = 32 -- One sample may be unlucky, so none counts for more than one part in this many.
local NUDGE = 16 -- In roundings.

---What is known of one update. Checkpoints hold it.
---@class neap.Account
---@field last integer The call at the last look.
---@field next integer
---@field measured integer The call up to which losses are counted.
---@field is_same_quantity? boolean The output was, at the last look, a new value of the source.
---@field components table<"mean"|"spread"|"source"|"cells", neap.Drift>[]

---How a look sees a field. Over its components, these are the largest.
---@class neap.Extent
---@field size number The root mean square.
---@field variation number Over the grid, and since the first look.
---@field rounding number The most that one store loses.
---@field allowed number The error that is too much.
---@field is_offset boolean It is a scalar that stays close to one large value.

---A measure of losses that has begun before a pass.
---@class neap.Look
---@field update neap.Update
---@field account neap.Account
---@field extent neap.Extent
---@field predicted? table<string, number>[] Left out, as it is slow to compile, until the output is known to matter.

---@class neap.Rounding
---@field binding neap.Binding
---@field real table<string, string> By a field's precision, the one that measures it.
---@field ledger? { calls: integer, next: integer, accounts: table<string, neap.Account> }
---@field checked any True, or the fields to check.
---@field passes table<string, function> By update and probe.
local Rounding = { __neap = true }
Rounding.__index = Rounding

---@param feeds table<neap.Field, neap.Field[]>
---@param from neap.Field
---@param to neap.Field
---@param seen table<neap.Field, boolean>
---@return boolean
local function leads_to(feeds, from, to, seen)
  for _, written in ipairs(not seen[from] and feeds[from] or {}) do
    seen[from] = true
    if written == to or leads_to(feeds, written, to, seen) then return true end
  end
  return false
end

---@param a neap.Field
---@param b neap.Field
---@return boolean
local function are_alike(a, b)
  return a.grid == b.grid and a.precision == b.precision and a.on_faces == b.on_faces and #a.handles == #b.handles
end

---Whether a kernel moves a field's components in different directions, as lattice populations stream. Only their
---moments last, so the losses of each say little.
---@param trace neap.Trace
---@param name string
---@return boolean
local function streams(trace, name)
  local directions = {}
  for n, input in ipairs(trace.inputs) do
    local read = input.field == name and trace.builder:describe_input(n - 1)
    if read then directions[table.concat(functions.vec(read.low) + read.high, " ")] = true end
  end
  return #check.names(directions) >= 2 * trace.grid.dim
end

---An output changes its own field if it reads that. If not, it may change any like field that it later flows back to.
---@return neap.Update[]
function Rounding:updates()
  local binding, updates = self.binding, {}
  local fields, trace, inputs = binding.scope.fields, binding.trace, {}
  for n, input in ipairs(trace.inputs) do
    if trace.builder:reads(n - 1) then inputs[fields[input.field]] = input.field end
  end
  for _, output in ipairs(trace.outputs) do
    local written = fields[output.field]
    local is_checked = self.checked == true or check.find(self.checked, output.field)
    local real = is_checked and output.component == 1 and self.real[written.precision]
    local partners = {}
    for _, read in ipairs(real and binding.read or {}) do
      partners[read] = inputs[read] and are_alike(read, written) and leads_to(binding.run.feeds, written, read, {})
      if partners[read] and (read == written or not inputs[written]) and not streams(trace, inputs[read]) then
        updates[#updates + 1] =
          { binding = binding, source = inputs[read], output = output.field, partners = partners, real = real }
      end
    end
  end
  return updates
end

---@param update neap.Update
---@param measured? string The field whose moments are wanted, in place of the update's losses.
---@return function
function Rounding:probe(update, measured)
  local key = table.concat({ update.source, update.output, measured }, " ")
  self.passes[key] = self.passes[key] or measured and probes.moments(update, measured) or probes.losses(update)
  return self.passes[key]
end

---Follows the mean and the standard deviation of each component.
---@param update neap.Update
---@param account neap.Account
---@param now integer
---@return neap.Extent
function Rounding:survey(update, account, now)
  local size, variation = 0, 0
  for n, moments in ipairs(self:probe(update, update.source)()) do
    local mean, spread = moments.value, math.sqrt(math.max(0, moments.square - moments.value ^ 2))
    local known = account.components[n]
      or { mean = drift.new(mean), spread = drift.new(spread), source = drift.new(0), cells = drift.new(0) }
    drift.follow(known.mean, mean, now, now - account.last)
    drift.follow(known.spread, spread, now, now - account.last)
    account.components[n], size = known, math.max(size, math.sqrt(moments.square))
    variation = math.max(variation, 2 * known.spread.most + known.mean.most - known.mean.least)
  end
  account.last = now
  local field = self.binding.scope.fields[update.source]
  local rounding = 2.0 ^ -probes.bits[field.precision] * math.max(size, probes.least_normal[field.precision])
  return {
    size = size,
    variation = variation,
    rounding = rounding,
    allowed = math.max(MOST_SHARE * variation, LEAST_ROUNDINGS * rounding),
    is_offset = field.shape == "scalar" and variation < size / OFFSET,
  }
end

---@param update neap.Update
---@param component integer
---@param lost number
---@param extent neap.Extent
local function refuse(update, component, lost, extent)
  local binding = update.binding
  local field = binding.scope.fields[update.output]
  local remedy = field.precision == binding.run.settings.precision and "--precision %s" or "%s for this field"
  errors.fail(
    "step %d: %s changes '%s' by too little in a step for %s to hold. Rounding has lost about %.2g so far, of values "
      .. "near %.4g that vary by %.2g; use %s%s",
    binding.run.step,
    binding.trace.recipe.label,
    field:component_name(component),
    field.precision,
    math.abs(lost),
    extent.size,
    extent.variation,
    remedy:format(field.precision == "f16" and "f32" or "f64"),
    extent.is_offset and ", or store its difference from a typical value" or ""
  )
end

---@param update neap.Update
---@param account neap.Account
---@param extent neap.Extent
---@return table<string, number>[]
function Rounding:predict(update, account, extent)
  local means, widest, nudge = {}, extent.rounding, NUDGE * extent.rounding
  for n, known in ipairs(account.components) do
    means[n], widest = known.mean.value, math.max(widest, known.spread.value)
  end
  return self:probe(update)(means, nudge, math.min(0.1, nudge / widest))
end

---Adds one component's losses since they were last measured. Much of them is noise that the next steps undo, so they
---count by what they do to the mean and the spread; and cell by cell only where the field is level or stuck.
---@param look neap.Look
---@param component integer
---@param stored number The mean of what the kernel has stored.
---@return number calls How long the next measure can wait.
local function add_losses(look, component, stored)
  local account, extent, sums = look.account, look.extent, look.predicted[component]
  local known, rounding, wait = account.components[component], extent.rounding, math.huge
  local function add(moment, loss, own_damping, allowed)
    local damping = math.max(math.abs(sums.mode_damping / sums.mode_square), math.abs(own_damping))
    local is_adding_up = drift.add(moment, loss, damping, account.last - account.measured) > account.last / 4
    if math.abs(moment.error) > allowed then refuse(look.update, component, moment.error, extent) end
    if is_adding_up then wait = math.min(wait, allowed / SAMPLES / math.abs(loss)) end
    return is_adding_up
  end
  -- What was stored also shows the roundings on the way to it, unless cancellation or random numbers swamp them.
  local loss, spread = sums.exact - stored, known.spread.value
  if math.abs(loss) > LEAST_ROUNDINGS * rounding or look.update.binding.trace.is_random then loss = sums.loss end
  -- A source that no Dirichlet side balances changes the mean, however small beside the field's variation.
  if add(known.mean, loss, 0, extent.allowed) and extent.is_offset and sums.mode_square == 1 then
    local coherent = math.abs(loss) > COHERENT * sums.loss_size and loss or 0
    add(known.source, coherent, 0, MOST_SHARE * known.mean.travel + OFFSET_ROUNDINGS * rounding)
  end
  if spread > rounding then
    add(known.spread, sums.shape_loss / spread, sums.shape_damping / spread ^ 2, extent.allowed)
    -- A pattern that should drift keeps both moments. If it is stuck, each cell loses the same in every call.
    local settling = math.max(drift.slowing(known.mean, loss), drift.slowing(known.spread, sums.shape_loss / spread))
    local stuck = sums.loss_size > COHERENT * sums.change_size and sums.loss_size or 0
    add(known.cells, stuck, math.max(sums.noise_damping, settling), extent.allowed)
  elseif known.mean.travel + known.spread.travel <= rounding and sums.loss_size > 0 then
    add(known.cells, sums.loss_square / sums.loss_size, sums.local_damping / sums.loss_size, extent.allowed)
  end
  return wait
end

---@param update neap.Update
---@param account neap.Account
---@param now integer
---@return neap.Look? # Nil while the losses cannot yet matter.
function Rounding:look(update, account, now)
  local extent = self:survey(update, account, now)
  local least = extent.is_offset and math.min(extent.allowed, OFFSET_ROUNDINGS * extent.rounding) or extent.allowed
  local due = extent.size == 0 and 4 * now or math.min(least / extent.rounding / 2, MOST_GROWTH * now)
  account.next = math.floor(math.max(due, LEAST_GROWTH * now)) + 1
  if now <= due then return nil end
  local is_measured = update.source == update.output or account.is_same_quantity
  local predicted = is_measured and self:predict(update, account, extent) or nil
  return { update = update, account = account, extent = extent, predicted = predicted }
end

---A stage's energy flows back to the density that it read, but is no new value of that.
---@param look neap.Look
---@param stored { value: number, square: number }[] The output's moments.
---@return boolean
local function is_same_quantity(look, stored)
  for n, known in ipairs(look.update.source ~= look.update.output and look.account.components or {}) do
    local spread = math.sqrt(math.max(0, stored[n].square - stored[n].value ^ 2))
    local change = math.abs(stored[n].value - known.mean.value) + math.abs(spread - known.spread.value)
    if change > probes.same_quantity * look.extent.size then return false end
  end
  return true
end

function Rounding:open_ledger()
  local binding, run = self.binding, self.binding.run
  local key = { binding.trace.recipe.name, table.concat(binding.range.from, ","), table.concat(binding.range.to, ",") }
  for _, read in ipairs(binding.read) do
    run.feeds[read] = run.feeds[read] or {}
    for _, written in ipairs(binding.written) do
      if not check.find(run.feeds[read], written) then table.insert(run.feeds[read], written) end
    end
    table.insert(key, read.id)
  end
  for _, written in ipairs(binding.written) do
    table.insert(key, written.id)
  end
  local name = table.concat(key, " ")
  run.roundings[name] = run.roundings[name] or { calls = 0, next = FIRST_LOOK, accounts = {} }
  return run.roundings[name]
end

---@return neap.Look[]? # For `after_pass`.
function Rounding:before_pass()
  if self.binding.run.step == 0 then return nil end
  local ledger = self.ledger or self:open_ledger()
  self.ledger, ledger.calls = ledger, ledger.calls + 1
  if ledger.calls < ledger.next then return nil end
  local looks = {}
  for _, update in ipairs(self:updates()) do
    local key = update.source .. " " .. update.output
    local account = ledger.accounts[key] or { last = 0, next = 0, measured = 0, components = {} }
    if ledger.calls >= account.next then looks[#looks + 1] = self:look(update, account, ledger.calls) end
    ledger.accounts[key] = account
  end
  return looks
end

---@param looks neap.Look[]
function Rounding:after_pass(looks)
  for _, look in ipairs(looks) do
    local account, stored = look.account, self:probe(look.update, look.update.output)()
    account.is_same_quantity = is_same_quantity(look, stored)
    for component, moments in ipairs(account.is_same_quantity and stored or {}) do
      local wait = look.predicted and add_losses(look, component, moments.value) or 0
      account.next = math.floor(math.min(account.next, account.last + 1 + wait))
    end
    if look.predicted or not account.is_same_quantity then account.measured = account.last end
  end
  local ledger = self.ledger --[[@as table]]
  ledger.next = MOST_GROWTH * ledger.calls
  for _, account in pairs(ledger.accounts) do
    ledger.next = math.min(ledger.next, account.next)
  end
end

---@param binding neap.Binding Of a stencil.
---@param checked true|string[] All that it writes, or these fields.
---@return neap.Rounding? # Nil if it writes nothing in f32 or f16.
function Rounding.new(binding, checked)
  for _, field in ipairs(binding.written) do
    if probes.least_normal[field.precision] then
      local real = binding.run.runtime:describe().has_f64 and { f32 = "f64", f16 = "f64" } or { f16 = "f32" }
      return setmetatable({ binding = binding, checked = checked, real = real, passes = {} }, Rounding)
    end
  end
end

return Rounding
