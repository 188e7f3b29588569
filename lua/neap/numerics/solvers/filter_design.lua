-- Poisson filters (Rabbani and Khiat 2020; Rabbani et al. 2022). N Jacobi sweeps are one convolution of b with
--   K_n = centre K_(n-1) + side (neighbour sum of K_(n-1)) + source delta.
-- This splits K into terms that are each a 1-D filter along every axis. K is even, so only offsets from 0 are held,
-- scaled by the root of how many cells each stands for.
local design = { reach = 32 }

---@alias neap.FilterTerm { value: number, taps: number[][] } For each axis, the taps from the centre outward.

local NEGLIGIBLE = 1e-17
local TAIL = 0.01 -- Of the first term that is dropped.

---@param n integer From 1, for the centre.
---@return number
local function fold(n) return n == 1 and 1 or math.sqrt(2) end

---@param spec { dim: integer, sweeps: integer, centre: number, side: number, source: number, first: number }
---@param size integer
---@return number[] K From index 0, with a layer of zeros beyond `size` on each axis.
local function sweep_delta(spec, size)
  local row, plane = size + 1, (size + 1) ^ 2 // 1 | 0
  local old, new, centre, side = {}, {}, spec.centre, spec.side
  for n = 0, (spec.dim == 3 and row or 1) * plane do
    old[n], new[n] = 0, 0
  end
  old[0] = spec.first
  for sweep = 1, spec.sweeps do
    local last = math.min(sweep, size - 1)
    for k = 0, spec.dim == 3 and last or 0 do
      for j = 0, spec.dim > 1 and last or 0 do
        for i = 0, last do
          local n = i + j * row + k * plane
          local around = old[n + 1] + old[i > 0 and n - 1 or n + 1] + old[n + row] + old[j > 0 and n - row or n + row]
          if spec.dim == 3 then around = around + old[n + plane] + old[k > 0 and n - plane or n + plane] end
          new[n] = centre * old[n] + side * around
        end
      end
    end
    new[0] = new[0] + spec.source
    old, new = new, old
  end
  return old
end

---@param size integer
---@param entry fun(i: integer, j: integer): number
---@return number[][]
local function matrix(size, entry)
  local rows = {}
  for i = 1, size do
    rows[i] = {}
    for j = 1, size do
      rows[i][j] = j < i and rows[j][i] or entry(i, j)
    end
  end
  return rows
end

---@param a number[]
---@param b number[]
---@param cos number
---@param sin number
local function rotate(a, b, cos, sin)
  for n = 1, #a do
    a[n], b[n] = cos * a[n] - sin * b[n], sin * a[n] + cos * b[n]
  end
end

---@param a { value: number }
---@param b { value: number }
---@return boolean
local function is_larger(a, b) return math.abs(a.value) > math.abs(b.value) end

---The eigenpairs of a symmetric matrix, largest first, by Jacobi's rotations. The matrix is lost.
---@param a number[][]
---@return { value: number, vector: number[] }[]
local function eigenpairs(a)
  local vectors, scale, is_diagonal = matrix(#a, function(i, j) return i == j and 1 or 0 end), 0, false
  for n = 1, #a * #a do
    scale = math.max(scale, math.abs(a[(n - 1) // #a + 1][(n - 1) % #a + 1]))
  end
  while not is_diagonal do
    is_diagonal = true
    for p = 1, #a do
      for q = p + 1, #a do
        if math.abs(a[p][q]) > NEGLIGIBLE * scale then
          local angle = math.atan(2 * a[p][q] / (a[q][q] - a[p][p])) / 2
          local cos, sin = math.cos(angle), math.sin(angle)
          rotate(a[p], a[q], cos, sin)
          rotate(vectors[p], vectors[q], cos, sin)
          for _, row in ipairs(a) do
            row[p], row[q] = cos * row[p] - sin * row[q], sin * row[p] + cos * row[q]
          end
          a[p][q], a[q][p], is_diagonal = 0, 0, false
        end
      end
    end
  end
  local list = {}
  for n, vector in ipairs(vectors) do
    list[n] = { value = a[n][n], vector = vector }
  end
  table.sort(list, is_larger)
  return list
end

---@param vector number[]
---@return number[]
local function unfolded(vector)
  local taps = {}
  for n, value in ipairs(vector) do
    taps[n] = value / fold(n)
  end
  return taps
end

---@param terms neap.FilterTerm[]
---@param plane number[][]
---@param across? number[] The vector along z that the plane goes with.
local function add_terms(terms, plane, across)
  for _, pair in ipairs(eigenpairs(plane)) do
    table.insert(
      terms,
      { value = pair.value, taps = { unfolded(pair.vector), unfolded(pair.vector), across and unfolded(across) } }
    )
  end
  table.sort(terms, is_larger)
end

---In 3-D the leading vectors along z each leave a plane, which is split as in 2-D. All the terms are orthogonal.
---@param at fun(i: integer, j: integer, k: integer): number
---@param size integer
---@param rank integer
---@return neap.FilterTerm[]
local function split_volume(at, size, rank)
  local planes, terms = {}, {}
  for k = 1, size do
    planes[k] = matrix(size, function(i, j) return at(i, j, k) end)
  end
  local overlaps = matrix(size, function(a, b)
    local sum = 0
    for i, row in ipairs(planes[a]) do
      for j, value in ipairs(planes[b][i]) do
        sum = sum + row[j] * value
      end
    end
    return sum
  end)
  for _, pair in ipairs(eigenpairs(overlaps)) do
    local squares = 0
    local plane = matrix(size, function(i, j)
      local sum = 0
      for k, part in ipairs(pair.vector) do
        sum = sum + part * planes[k][i][j]
      end
      squares = squares + 2 * sum ^ 2
      return sum
    end)
    local least = terms[rank + 1] and math.abs(terms[rank + 1].value) or 0
    if not terms[1] or math.sqrt(squares) > math.max(least, NEGLIGIBLE * math.abs(terms[1].value)) then
      add_terms(terms, plane, pair.vector)
    end
  end
  return terms
end

---@param spec { dim: integer, sweeps: integer, centre: number, side: number, source: number, first: number }
---@param rank integer
---@return neap.FilterTerm[]
function design.terms(spec, rank)
  local size = math.min(spec.sweeps - (spec.first == 0 and 1 or 0), design.reach) + 1
  local kernel, terms = sweep_delta(spec, size), {}
  local function at(i, j, k)
    return fold(i) * fold(j) * fold(k) * kernel[i - 1 + (size + 1) * (j - 1 + (size + 1) * (k - 1))]
  end
  if spec.dim == 1 then
    local taps = {}
    for n = 1, size do
      taps[n] = kernel[n - 1] / kernel[0]
    end
    terms = { { value = kernel[0], taps = { taps } } }
  elseif spec.dim == 3 then
    terms = split_volume(at, size, rank)
  else
    add_terms(terms, matrix(size, function(i, j) return at(i, j, 1) end))
  end

  local dropped = terms[rank + 1] and math.abs(terms[rank + 1].value) or 0
  local least, kept = math.max(TAIL * dropped, NEGLIGIBLE * math.abs(terms[1].value)), {}
  for n = 1, math.min(rank, #terms) do
    local weight = math.abs(terms[n].value)
    for _, taps in ipairs(terms[n].taps) do
      while #taps > 1 and weight * math.abs(taps[#taps]) < least do
        taps[#taps] = nil
      end
    end
    if weight > least then table.insert(kept, terms[n]) end
  end
  return kept
end

---What a filter makes of a constant.
---@param terms neap.FilterTerm[]
---@return number
function design.gain(terms)
  local gain = 0
  for _, term in ipairs(terms) do
    local product = term.value
    for _, taps in ipairs(term.taps) do
      local sum = -taps[1]
      for _, tap in ipairs(taps) do
        sum = sum + 2 * tap
      end
      product = product * sum
    end
    gain = gain + product
  end
  return gain
end

return design
