-- Runs a tableau in as little storage as it allows. No rate is stored. Whatever a later stage needs is a combination
--   y_0 + dt (w_1 k_1 + w_2 k_2 + ...),   written as the vector { 1, w_1, w_2, ... },
-- so it is enough to hold a basis of those. Values that are already held come first, as they cost no store. That gives
-- the SSP schemes in Shu and Osher's form, with one scratch field, and RK4 with two.

---A value, and where it is: slot 0 is the state's own field, and the others are scratch.
---@alias neap.Held { vector: number[], slot: integer, stage?: integer }

---What a stage stores: the weighted mean of some slots, plus `rate` times dt times the stage's rate.
---@alias neap.StageUpdate { terms: { slot: integer, weight: number }[], rate: number, slot: integer }

local NEGLIGIBLE = 1e-12

---Takes the rows of an echelon form out of a vector.
---@param echelon table[]
---@param vector number[]
---@return number[] rest
---@return table<integer, number> weights Of the vectors that the echelon form was made from.
---@return integer? pivot The largest of the rest, unless nothing is left.
local function eliminate(echelon, vector)
  local rest, weights, pivot = { table.unpack(vector) }, {}, nil
  for _, row in ipairs(echelon) do
    local factor = rest[row.pivot] / row.rest[row.pivot]
    for n, value in ipairs(row.rest) do
      rest[n] = rest[n] - factor * value
    end
    for n, weight in pairs(row.weights) do
      weights[n] = (weights[n] or 0) + factor * weight
    end
  end
  for n, value in ipairs(rest) do
    if math.abs(value) > (pivot and math.abs(rest[pivot]) or NEGLIGIBLE) then pivot = n end
  end
  return rest, weights, pivot
end

---@param basis neap.Held[]
---@param vector number[]
---@return table<integer, number>? weights Nil if no combination of the basis gives the vector.
local function express(basis, vector)
  local echelon = {}
  for n, held in ipairs(basis) do
    local rest, weights, pivot = eliminate(echelon, held.vector)
    for m, weight in pairs(weights) do
      weights[m] = -weight
    end
    weights[n] = 1
    if pivot then table.insert(echelon, { rest = rest, weights = weights, pivot = pivot }) end
  end
  local _, weights, pivot = eliminate(echelon, vector)
  return not pivot and weights or nil
end

---@param row number[]
---@param known integer How many of its rates there are so far.
---@param count integer
---@return number[]
local function partial_sum(row, known, count)
  local vector = { 1 }
  for n = 1, count do
    vector[1 + n] = n <= known and row[n] or 0
  end
  return vector
end

---@param held neap.Held[]
---@param value neap.Held
---@param stage integer
---@return neap.StageUpdate
local function update_for(held, value, stage)
  local before = { table.unpack(value.vector) }
  before[1 + stage] = 0
  local terms = {}
  for n, weight in pairs(assert(express(held, before))) do
    if math.abs(weight) > NEGLIGIBLE then table.insert(terms, { slot = held[n].slot, weight = weight }) end
  end
  return { terms = terms, rate = value.vector[1 + stage], slot = value.slot }
end

---@param held neap.Held[]
---@param wanted neap.Held[] The next stage's value, and then what the later ones have so far.
---@param keeps_stages boolean
---@return neap.Held[] kept
---@return neap.Held[] new Beside the next stage's value.
local function choose(held, wanted, keeps_stages)
  local basis, kept, new = { wanted[1] }, {}, {}
  for _, value in ipairs(held) do
    if keeps_stages and value.stage or express(wanted, value.vector) and not express(basis, value.vector) then
      basis[#basis + 1], kept[#kept + 1] = value, value
    end
  end
  for _, value in ipairs(wanted) do
    if not express(basis, value.vector) then
      basis[#basis + 1], new[#new + 1] = value, value
    end
  end
  return kept, new
end

---@param taken neap.Held[]
---@return integer
local function free_slot(taken)
  local is_taken = {}
  for _, value in ipairs(taken) do
    is_taken[value.slot] = true
  end
  local slot = 1
  while is_taken[slot] do
    slot = slot + 1
  end
  return slot
end

---The first update of a stage gives its value. Unless that is in slot 0, the two slots then exchange their values.
---@param rows number[][]
---@param keeps_stages boolean
---@return neap.StageUpdate[][] stages
---@return integer slots How many scratch fields each field needs.
---@return neap.Held[] held At the end.
return function(rows, keeps_stages)
  local stages, slots, held = {}, 0, { { vector = partial_sum({}, 0, #rows), slot = 0, stage = 0 } }
  for stage = 1, #rows do
    local wanted = {}
    for later = stage, #rows do
      table.insert(wanted, { vector = partial_sum(rows[later], stage, #rows) })
    end
    local after, new = choose(held, wanted, keeps_stages)
    local present, value, updates = held[#held], wanted[1], {}
    local keeps_present = after[#after] == present
    for n, sum in ipairs(new) do
      sum.slot = free_slot(after)
      updates[1 + n], slots, after[#after + 1] = update_for(held, sum, stage), math.max(slots, sum.slot), sum
    end
    -- Scratch is read only in the cell that is written, so writing there takes no second slab.
    local free = free_slot(after)
    value.stage, value.slot = stage, (keeps_present or free <= slots) and free or 0
    updates[1], slots = update_for(held, value, stage), math.max(slots, value.slot)
    present.slot, value.slot, after[#after + 1] = value.slot, 0, value
    stages[stage], held = updates, after
  end
  return stages, slots, held
end
