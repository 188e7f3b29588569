-- The public names for running a model, and for what it reads and draws.
local adjoint = require "neap.running.adjoint"
local context = require "neap.language.context"
local models = require "neap.language.model"
local planes = require "neap.running.output.planes"
local references = require "neap.running.reference"

return {
  model = function(spec)
    local model = models.new(spec)
    model.reference = spec.reference and references.read(spec.reference) or nil
    return model
  end,
  until_time = function() return context.current().settings.time end,
  own_state = require "neap.running.overrides".own_state,
  tunable = require "neap.running.tuning".tunable,
  hold = adjoint.hold,
  is_differentiating = adjoint.is_differentiating,
  is_varied = adjoint.is_varied,
  with_adjoint = adjoint.with_adjoint,
  plugin = require "neap.running.source".plugin,
  table = require "neap.running.tables".read,
  image = planes.image,
  contours = planes.contours,
  plot = require "neap.running.output.plot".save,
}
