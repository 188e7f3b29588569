-- Steady flows over a bump, against Bernoulli's relation and the jump conditions.
local neap = require "neap"
local water = require "neap.studies.water"

return function(case)
  water.describe(case, "Flow over a bump")
  local panels = {}
  for name, limit in pairs { subcritical = 1e-4, transcritical = 5e-4, shock = 2e-3 } do
    table.insert(panels, water.hold(case, name, neap.run("bump", { case = name }), limit))
  end
  case:plot("bump", table.unpack(panels))
end
