-- The public names of flows, shallow water and gas, which are written on the documented API as a user's would be.
local neap = require "neap"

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

local flow_sides, water_sides = require "neap.physics.flow.sides", require "neap.physics.water.sides"
return neap.check.merge(names, flow_sides.constructors, water_sides.constructors)
