-- The mean of a function of time over a step, by adaptive Simpson's rule. It halves a panel where the function bends or
-- jumps, or where its conditions go different ways at the two ends. That finds a pulse of any shortness.

---@alias neap.Quadrature { t: number, weight: number }[]

local TOLERANCE = 1e-5 -- Of the greatest value.
local FINEST = 2 ^ -30 -- Of a panel.
local MOST_HALVINGS = 1000 -- In one panel, which ends the search in a function that is only noise.

---@param sample fun(t: number): number, string? The value, and the way that its conditions go.
---@param t number
---@param dt number
---@param gap number The longest time between two samples, so that a smooth pulse is seen too.
---@return neap.Quadrature
---@return number mean
return function(sample, t, dt, gap)
  local panels, nodes, greatest, halvings = math.ceil(dt / (2 * gap)), {}, 0, 0
  local function node(share)
    local made = { share = share, t = t + share * dt, weight = 0 }
    made.value, made.way = sample(made.t)
    nodes[#nodes + 1], greatest = made, math.max(greatest, math.abs(made.value))
    return made
  end
  local function integrate(a, b)
    local middle, width = node((a.share + b.share) / 2), b.share - a.share
    local bend = math.abs(a.value - 2 * middle.value + b.value)
    local is_rough = bend * width * panels > TOLERANCE * greatest or a.way ~= middle.way or b.way ~= middle.way
    if is_rough and width * panels > FINEST and halvings < MOST_HALVINGS then
      halvings = halvings + 1
      integrate(a, middle)
      return integrate(middle, b)
    end
    a.weight, middle.weight, b.weight = a.weight + width / 6, width * 2 / 3, b.weight + width / 6
  end

  local from = node(0)
  for panel = 1, panels do
    local to = node(panel / panels)
    halvings = 0
    integrate(from, to)
    from = to
  end
  local rule, mean, is_steady = {}, 0, true
  for _, each in ipairs(nodes) do
    mean, is_steady = mean + each.weight * each.value, is_steady and each.value == nodes[1].value
    if each.value ~= 0 then rule[#rule + 1] = { t = each.t, weight = each.weight } end
  end
  if is_steady then return { { t = t + dt / 2, weight = 1 } }, nodes[1].value end
  return rule, mean
end
