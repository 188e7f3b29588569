-- The public names for scripts that run and judge other models.
local gradient = require "neap.studies.gradient"
local sweeps = require "neap.studies.sweep"

return {
  run = function(wanted, given, how) return sweeps.run_or_sweep(wanted, given, how) end,
  differentiate = function(wanted, given, how) return gradient.run(wanted, given, how) end,
  case = require "neap.studies.case".from_spec,
}
