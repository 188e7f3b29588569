-- Anderson's (1965) acceleration of an iteration on u and p. Each pass takes x to g = x + f. The next x is the mean of
-- the last few g whose f would be least, which for a linear problem is GMRES (Walker and Ni 2011).
local eliminate = require "neap.physics.elimination"
local neap = require "neap"

local vec = neap.vec

local DEPTH, MOST_DEPTH = 8, 32
local RIDGE = 100 -- Roundings, added to the diagonal of the products.

---@class neap.Anderson
---@field state neap.State
---@field slots table<string, neap.Field>[] Made as they are needed.
---@field products number[][] Of the slots' f.
---@field count integer Of passes so far.
---@field depth integer The most slots.
---@field kernels table<string, any>
local Anderson = {}
Anderson.__index = Anderson

---@param n integer
---@return table<string, neap.Field>
function Anderson:slot(n)
  local u, p = self.state.u, self.state.p
  local function like(field) return field:like { name = field.name, boundaries = false } end
  self.slots[n] = self.slots[n] or { past_u = like(u), past_p = like(p), move_u = like(u), move_p = like(p) }
  return self.slots[n]
end

---@param weight number The speed that a unit of pressure counts as.
function Anderson:begin(weight)
  self.state.pressure_weight, self.count, self.products = weight, 0, {}
end

---Each slow mode needs a slot, or the iteration stalls.
function Anderson:deepen() self.depth = math.min(2 * self.depth, MOST_DEPTH) end

---Notes x, before a pass changes it.
function Anderson:before() self.kernels.before(self.state, self:slot(self.count % self.depth + 1)) end

---@param kept integer
---@return number[] weights
---@return number left The root mean square of the f that they give.
function Anderson:weights(kept)
  local size, rows = vec(kept, function(i) return math.sqrt(self.products[i][i]) end), {}
  for i = 1, kept do
    rows[i] = vec(kept, function(j) return self.products[i][j] / size[i] / size[j] end)
    rows[i][i] = 1 + RIDGE * neap.rounding[self.state.u.precision]
  end
  local least = neap.min(size)
  local weights = eliminate(rows, least / size) * (least / size)
  local sum = neap.total(weights)
  return weights / sum, least / math.sqrt(math.abs(sum))
end

---Takes u and p as g, and puts the next x in their place.
---@return number left
function Anderson:after()
  local state, kernels, newest = self.state, self.kernels, self.count % self.depth + 1
  local kept, slot, calls = math.min(self.count + 1, self.depth), self.slots[newest], {}
  self.count, self.products[newest] = self.count + 1, {}
  kernels.after(state, slot)
  for n = 1, kept do
    local other = self.slots[n]
    calls[n] = { move_u = slot.move_u, move_p = slot.move_p, past_u = other.move_u, past_p = other.move_p }
    neap.prefetch(kernels.product, state, calls[n])
  end
  for n = 1, kept do
    local product = kernels.product(state, calls[n])
    self.products[n][newest], self.products[newest][n] = product, product
  end
  local square = self.products[newest][newest]
  if kept == 1 or square == 0 then return math.sqrt(square) end
  local weights, left = self:weights(kept)
  for n = 1, kept do
    local other = self.slots[n]
    local call = { move_u = other.past_u, move_p = other.past_p, past_u = slot.past_u, past_p = slot.past_p }
    call.past_weight = weights[n]
    if n ~= newest then kernels.mix(state, call) end
  end
  return left
end

function Anderson:finish()
  for _, slot in ipairs(self.slots) do
    for _, field in pairs(slot) do
      field:discard()
    end
  end
end

---@param shared neap.State With u and p.
---@return neap.Anderson
return function(shared)
  local self = setmetatable({ state = shared, slots = {}, products = {}, count = 0, depth = DEPTH }, Anderson)
  local own = neap.check.merge({ pressure_weight = 0, past_weight = 0 }, self:slot(1))
  local state = neap.state(shared, own)
  local function kernel(name, fn) return state:kernel(name, fn, { check_rounding = false }) end
  self.state, self.kernels =
    state,
    {
      before = kernel("iterate_before", function(c) return { past_u = c.u, past_p = c.p } end),
      after = kernel("iterate_after", function(c)
        return { move_u = c.u - c.past_u, move_p = c.pressure_weight * (c.p - c.past_p), past_u = c.u, past_p = c.p }
      end),
      product = state:mean("iterate_product", function(c)
        local function on_face(axis) return (c:along(axis, -0.5).move_u * c:along(axis, -0.5).past_u)[axis] end
        return neap.total(vec(c.dim, on_face)) + c.move_p * c.past_p
      end),
      mix = kernel("iterate_mix", function(c)
        return { u = c.u + c.past_weight * (c.move_u - c.past_u), p = c.p + c.past_weight * (c.move_p - c.past_p) }
      end),
    }
  self:finish()
  return self
end
