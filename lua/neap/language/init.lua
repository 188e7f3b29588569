-- The public names of the language: grids, fields, kernels, boundaries and reductions.
local boundary = require "neap.language.boundary"
local check = require "neap.check"
local context = require "neap.language.context"
local derivatives = require "neap.language.derivatives"
local errors = require "neap.errors"
local field = require "neap.language.field"
local functions = require "neap.language.functions"
local grid = require "neap.language.grid"
local lookup = require "neap.language.lookup"
local native = require "neap.native"

local names = {
  options = require "neap.language.options".declare,
  grid = grid.new,
  axis_names = grid.axis_names,
  side_names = grid.side_names,
  kind = require "neap.language.kind".new,
  state = require "neap.language.values".state,
  points = require "neap.language.sets.points",
  cells = require "neap.language.sets.cells",
  scalar = field.scalar,
  vector = field.vector,
  faces = field.faces,
  components = field.components,
  mask = field.mask,
  is_field = field.is,
  defer = field.defer,
  companion = require "neap.language.cell".companion,
  file = require "neap.language.start_file".new,
  parameter = require "neap.language.parameter".standalone,
  prefetch = require "neap.language.reduction".prefetch,
  dirichlet = boundary.dirichlet,
  neumann = boundary.neumann,
  ghost = boundary.ghost,
  boundary = boundary.custom,
  sample = lookup.sample,
  fetch = lookup.fetch,
  coarse = lookup.coarse,
  fine = lookup.fine,
  spectral = require "neap.language.spectral".multiply,
  set_time = context.set_time,
  precision = context.precision,
  arithmetic = context.arithmetic,
  rounding = { f64 = 2 ^ -53, f32 = 2 ^ -24, f16 = 2 ^ -11 },
  fail = errors.fail,
  refuse = errors.refuse,
  note = errors.note,
  check = check,
  class = check.class,
  version = native.version,
}

return check.merge(names, derivatives, functions)
