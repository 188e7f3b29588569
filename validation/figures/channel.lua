-- The mean profile and the Reynolds stresses of a channel at Re_tau 180, beside a spectral simulation.
local neap = require "neap"

local RE_TAU, BULK = 180, 15.68

---The mean of the channel's two halves, from the wall.
local function folded(values, sign)
  local half = {}
  for n = 1, #values // 2 do
    half[n] = (values[n] + sign * values[#values + 1 - n]) / 2
  end
  return half
end

---Every other row, off the wall, so that the points stay apart.
local function published_points(published, name, label)
  local curve = { x = {}, y = {}, style = "points", label = label }
  for n, y_plus in ipairs(published.y_plus) do
    if n % 2 == 1 and y_plus > 1 then
      curve.x[#curve.x + 1], curve.y[#curve.y + 1] = y_plus, published[name][n]
    end
  end
  return curve
end

return function(case)
  case:describe { title = "Turbulence in a channel", citation = "Moser, Kim and Mansour (1999), Phys. Fluids 11, 943" }
  local settings = case:long_run(12, { precision = "f32", time = not case.full and 21 or nil })
  if not settings then return end
  local run <close> = neap.run("channel", { n = not case.full and 10 or nil }, settings)
  local profile, published, y_plus = run.results.profile, neap.table "moser1999_re180.csv", {}
  for n, y in ipairs(folded(profile.y, -1)) do
    y_plus[n] = RE_TAU * (1 + y)
  end

  local stresses, points = { title = "Reynolds stresses", x = "y+" }, { x = {}, y = {}, style = "points" }
  for n, name in ipairs { "uu", "vv", "ww", "uv" } do
    stresses[n] = { x = y_plus, y = folded(profile[name], name == "uv" and -1 or 1), label = name }
    local more = published_points(published, name)
    table.move(more.x, 1, #more.x, #points.x + 1, points.x)
    table.move(more.y, 1, #more.y, #points.y + 1, points.y)
  end
  stresses[5], points.label = points, "Moser et al."
  case:plot("channel", {
    title = ("Mean speed: bulk %.2f; published %.2f"):format(run.results.bulk, BULK),
    x = "y+",
    y = "u+",
    log = "x",
    { x = y_plus, y = folded(profile.u_plus, 1), label = "Neap" },
    published_points(published, "u_plus", "Moser et al."),
  }, stresses)
  case:picture("channel_vortices", run, "vortices")
end
