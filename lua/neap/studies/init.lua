-- The public names for scripts that run and judge other models.
return {
  run = require "neap.studies.sweep".from_script,
  case = require "neap.studies.case".from_spec,
}
