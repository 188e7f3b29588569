-- The public names for scripts that run and judge other models.
return {
  run = require "neap.studies.sweep".from_script,
  differentiate = require "neap.studies.gradient".from_script,
  case = require "neap.studies.case".from_spec,
}
