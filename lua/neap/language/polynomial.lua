-- Polynomials through values, for differences of high order and for comparisons that must not cap a scheme's.
local polynomial = {}

---Lagrange's weights for the value at x.
---@param nodes number[]
---@param x number
---@return number[]
function polynomial.weights(nodes, x)
  local weights = {}
  for n, node in ipairs(nodes) do
    weights[n] = 1
    for m, other in ipairs(nodes) do
      if m ~= n then weights[n] = weights[n] * (x - other) / (node - other) end
    end
  end
  return weights
end

---Richardson's extrapolation, which makes a centred formula of second order into one of any even order. Its errors are
---in the even powers of the distance, so the polynomial is in the square of that.
---@param order integer
---@param nearest number The least distance. Each of the others is a cell further.
---@param formula fun(distance: number): neap.Value, number? A second result is a factor, which joins the weight.
---@return neap.Value
function polynomial.extrapolate(order, nearest, formula)
  local squares, sum = {}, 0
  for n = 1, order // 2 do
    squares[n] = (nearest + n - 1) ^ 2
  end
  local weights = polynomial.weights(squares, 0)
  for n = #weights, 1, -1 do
    local value, factor = formula(nearest + n - 1)
    sum = sum + weights[n] * (factor or 1) * value
  end
  return sum
end

---Taken from the first list, so that a large offset costs no digits.
---@param lists number[][]
---@param weights number[] They sum to 1.
---@return number[]
local function blend(lists, weights)
  local first = lists[1]
  local sums = table.move(first, 1, #first, 1, {})
  for n = 2, #weights do
    local list, weight = lists[n], weights[n]
    for k = 1, #sums do
      sums[k] = sums[k] + weight * (list[k] - first[k])
    end
  end
  return sums
end

---Interpolates lists of numbers, each known at a node. Nodes are taken nearest first, for as long as they improve the
---value: smooth data get the full degree, and a jump or noise gets a straight line.
---@param nodes number[]
---@param lists number[][]
---@param x number
---@return number[]
function polynomial.adaptive(nodes, lists, x)
  local nearest = {}
  for n in ipairs(nodes) do
    nearest[n] = n
  end
  table.sort(nearest, function(a, b) return math.abs(nodes[a] - x) < math.abs(nodes[b] - x) end)
  local used, taken, changes, values = {}, {}, {}, lists[nearest[1]]
  for count, n in ipairs(nearest) do
    used[count], taken[count], changes[count] = nodes[n], lists[n], 0
    local before = values
    values = blend(taken, polynomial.weights(used, x))
    for k, value in ipairs(values) do
      changes[count] = changes[count] + math.abs(value - before[k])
    end
  end
  -- One change can be small by chance, so the next counts too.
  local best, least = 1, math.huge
  for count = 2, #changes do
    local doubt = math.max(changes[count], changes[count + 1] or 0)
    if doubt < least then
      best, least = count, doubt
    end
  end
  return blend(taken, polynomial.weights({ table.unpack(used, 1, best) }, x))
end

return polynomial
