-- A very low mound follows the linear wave equation, at first order.
-- With g = 1 and depth 1, each Fourier mode of h - 1 oscillates as cos(|k| t).
local neap = require "neap"

local HEIGHT, MODES, END = 1e-6, 12, 0.25 -- END is in widths of the pond.

-- The Gaussian is a product, so its modes are those of one dimension. Here x runs from -1/2 to 1/2.
local function bell(x) return neap.exp(-(6 * x) ^ 2) end

local function amplitudes()
  local list, points = {}, 2000
  for m = 0, MODES do
    list[m] = 0
    for p = 1, points do
      local x = (p - 0.5) / points - 0.5
      list[m] = list[m] + (m == 0 and 1 or 2) * bell(x) * math.cos(2 * math.pi * m * x) / points
    end
  end
  return list
end

local function exact_row(a, n, j, time)
  local row = {}
  for m = 0, MODES do
    local weight = 0
    for l = 0, MODES do
      weight = weight
        + a[m]
          * a[l]
          * math.cos(2 * math.pi * l * (j / n - 0.5))
          * math.cos(2 * math.pi * math.sqrt(m * m + l * l) * time)
    end
    for i = 1, n do
      row[i] = (row[i] or 0) + weight * math.cos(2 * math.pi * m * ((i - 1) / n - 0.5))
    end
  end
  return row
end

return function(case)
  case:describe {
    title = "A low mound against linear waves",
    equation = "h_t + ∇ · (h u) = 0,  (h u)_t + ∇ · (h u u) + g h ∇h = 0",
    citation = "The linear wave equation, solved by Fourier series",
  }
  local a, sizes, errors = amplitudes(), { 64, 128, 256, 512 }, {}
  local profile = { title = "Across the middle", x = "x / width", y = "(h - 1) / height" }
  for s, n in ipairs(sizes) do
    local function start(c) return 1 + HEIGHT * bell(c.index.x / n - 0.5) * bell(c.index.y / n - 0.5) end
    local run <close> = neap.run("mound", { n = n }, { time = END * n, start = { h = start } })
    local h, wrong, whole, x, middle = run.state.h:values(), 0, 0, {}, {}
    for j = 0, n - 1 do
      for i, exact in ipairs(exact_row(a, n, j, run.time / n)) do
        wrong, whole = wrong + ((h[i + n * j] - 1) / HEIGHT - exact) ^ 2, whole + exact ^ 2
      end
    end
    errors[s] = math.sqrt(wrong / whole)
    for i = 1, n do
      x[i], middle[i] = (i - 1) / n, (h[i + n * (n // 2)] - 1) / HEIGHT
    end
    profile[s] = { x = x, y = middle, label = "n = " .. n }
    if s == #sizes then
      profile[s + 1] = { x = x, y = exact_row(a, n, n // 2, run.time / n), label = "exact", style = "guide" }
    end
  end
  case:plot(
    "low_mound",
    profile,
    case:convergence { label = "relative L2 error in h - 1", sizes = sizes, errors = errors, order = 1, within = 0.1 }
  )
end
