-- Dam breaks on a wet and a dry bed, against Stoker's and Ritter's solutions.
local neap = require "neap"
local water = require "neap.studies.water"

return function(case)
  water.describe(case, "Dam breaks")
  local panels = {}
  for name, h_right in pairs { Stoker = 0.001, Ritter = 0 } do
    table.insert(panels, water.hold(case, name, neap.run("dam_break", { h_right = h_right }), 0.004))
  end
  case:plot("dam_break", table.unpack(panels))
end
