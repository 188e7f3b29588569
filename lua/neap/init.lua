-- What a script gets from `require "neap"`. docs/language.md describes it.
local boundary = require "neap.language.boundary"
local check = require "neap.check"
local field = require "neap.language.field"
local native = require "neap.native"

local neap = {
  options = require "neap.language.options".declare,
  grid = require "neap.language.grid".new,
  kind = require "neap.language.kind".new,
  scalar = field.scalar,
  vector = field.vector,
  faces = field.faces,
  components = field.components,
  mask = field.mask,
  is_field = field.is,
  defer = field.defer,
  file = require "neap.language.start".file,
  terrain = require "neap.language.terrain",
  parameter = require "neap.language.parameter".standalone,
  dirichlet = boundary.dirichlet,
  neumann = boundary.neumann,
  ghost = boundary.ghost,
  boundary = boundary.custom,
  spectral = require "neap.language.spectral",
  axis_names = require "neap.language.grid".axis_names,
  model = require "neap.language.model".new,
  set_time = require "neap.run.context".set_time,
  run = require "neap.studies.sweep".from_script,
  case = require "neap.studies.case".from_spec,
  table = require "neap.studies.tables".read,
  image = require "neap.output.planes".image,
  contours = require "neap.output.planes".contours,
  plot = require "neap.output.plot".save,
  fail = require "neap.errors".fail,
  refuse = require "neap.errors".refuse,
  check = check,
  plugin = require "neap.run.source".plugin,
  precision = require "neap.run.context".precision,
  arithmetic = require "neap.run.context".arithmetic,
  oscillation = require "neap.studies.oscillation",
  rounding = { f64 = 2 ^ -53, f32 = 2 ^ -24, f16 = 2 ^ -11 },
  version = native.version,
}

for _, group in ipairs { "functions", "lookup", "operators" } do
  for name, fn in pairs(require("neap.language." .. group)) do
    neap[name] = fn
  end
end

-- Solvers, flows and shallow water are written on the API above, as a user's would be.
package.loaded.neap = neap
neap.poisson, neap.helmholtz = require "neap.solvers".poisson, require "neap.solvers".helmholtz
neap.flow, neap.shapes = require "neap.flow", require "neap.flow.shapes"
neap.vorticity = require "neap.flow.measures".vorticity
neap.water = require "neap.water"
for _, sides in ipairs { "neap.flow.sides", "neap.water.sides" } do
  for name, fn in pairs(require(sides).constructors) do
    neap[name] = fn
  end
end

for name, value in pairs(neap) do
  if type(value) == "function" then neap[name] = native.framed(value) end
end

return setmetatable(neap, { __index = check.strict_index("name in neap:", {}), __neap = true })
