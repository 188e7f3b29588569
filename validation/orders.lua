-- Differences of order 2 to 8, and each Runge-Kutta scheme, converge at their order.
local neap = require "neap"

local function on_line(n, values, measure)
  local run <close> = neap.run(function()
    local state = neap.state(neap.grid { cells = { n }, size = { 2 * math.pi }, periodic = true }, values)
    return measure(state)
  end, {}, { precision = "f64" })
  return run.results.error
end

-- The first derivative at the centres and on the faces, and the second, of exp(sin x).
local function difference_error(order, n)
  local function f(c) return neap.exp(neap.sin(c.x)) end
  local function slope_error(c) return neap.derivative(c, "f", 1, { order = order }) - neap.cos(c.x) * f(c) end
  return on_line(n, { f = f }, function(state)
    local largest = state:max("error", function(c)
      local curvature_error = neap.laplacian(c, "f", { order = order }) - (neap.cos(c.x) ^ 2 - neap.sin(c.x)) * f(c)
      return { error = neap.max(neap.abs(neap.vec(slope_error(c), slope_error(c(0.5)), curvature_error))) }
    end)
    return neap.model { state = state, dt = 1, step = function() end, stop = { steps = 0 }, results = largest }
  end)
end

-- y' = y^2 cos t has the solution 1 / (3 - sin t). The error is the largest in any step.
local function stepping_error(scheme, steps)
  local function exact(c) return 1 / (3 - neap.sin(c.t)) end
  return on_line(1, { f = exact }, function(state)
    local function rate(c) return { f = c.f ^ 2 * neap.cos(c.t) } end
    return neap.model {
      state = state,
      dt = 2 / steps,
      step = neap.runge_kutta { state = state, scheme = scheme, rate = rate },
      stop = { time = 2 },
      series = state:max("error", function(c) return { error = neap.abs(c.f - exact(c)) } end),
      series_every = 1,
      results = function(_, series) return { error = neap.max(series.error) } end,
    }
  end)
end

return function(case)
  case:describe { title = "Orders in space and time", equation = "f = exp(sin x); y' = y² cos t", citation = "Exact" }
  local panels = {}
  local function converge(label, order, sizes, error_of, scheme)
    local errors = neap.vec(#sizes, function(n) return error_of(scheme, sizes[n]) end)
    panels[#panels + 1] =
      case:convergence { label = label, sizes = sizes, errors = errors, order = order, within = 0.15 }
    return panels[#panels]
  end
  for order = 2, 8, 2 do
    converge("differences of order " .. order, order, { 32, 64, 128 }, difference_error, order)
  end
  for order, scheme in ipairs { "euler", "ssp2", "ssp3", "rk4" } do
    converge(scheme, order, { 32, 64, 128 }, stepping_error, scheme).x = "steps"
  end
  case:plot("orders", table.unpack(panels))
end
