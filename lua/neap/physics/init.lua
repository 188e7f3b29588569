-- The public names of flows, shallow water and gas, which are written on the documented API as a user's would be.
local names = {
  body = require "neap.physics.bodies.spec".new,
  flow = require "neap.physics.flow",
  vorticity = require "neap.physics.flow.measures".vorticity,
  q_criterion = require "neap.physics.flow.measures".q_criterion,
  conservation_law = require "neap.physics.conservation",
  gas = require "neap.physics.gas",
  riemann_problem = require "neap.physics.gas.riemann_problem",
  water = require "neap.physics.water",
}

for _, sides in ipairs { require "neap.physics.flow.sides", (require "neap.physics.water.sides") } do
  for name, fn in pairs(sides.constructors) do
    names[name] = fn
  end
end

return names
