#include "src/files/netcdf_source.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static double number_attribute(const Source *source, const char *name, double absent) {
  size_t length;
  double value;
  bool found = nc_inq_attlen(source->file, source->variable, name, &length) == NC_NOERR && length == 1 &&
               nc_get_att_double(source->file, source->variable, name, &value) == NC_NOERR;
  return found ? value : absent;
}

char *netcdf_text(int file, int variable, const char *name) {
  nc_type type;
  size_t length;
  char *text = NULL;
  if (nc_inq_att(file, variable, name, &type, &length)) return NULL;
  if (type == NC_STRING && length == 1 && !nc_get_att_string(file, variable, name, &text)) {
    char *copy = text ? strdup(text) : NULL;
    nc_free_string(1, &text);
    return copy;
  }
  if (type == NC_CHAR && (text = calloc(length + 1, 1))) nc_get_att_text(file, variable, name, text);
  return text;
}

static bool has_text(int file, int variable, const char *name, const char *wanted) {
  char *text = netcdf_text(file, variable, name);
  bool is_same = text && !strcasecmp(text, wanted);
  free(text);
  return is_same;
}

// What NetCDF gives for a value that was never written. Bytes have none, by its conventions.
static double unwritten(nc_type type) {
  switch (type) {
  case NC_DOUBLE:
  case NC_FLOAT: return NC_FILL_DOUBLE;
  case NC_INT: return NC_FILL_INT;
  case NC_UINT: return NC_FILL_UINT;
  case NC_SHORT: return NC_FILL_SHORT;
  case NC_USHORT: return NC_FILL_USHORT;
  case NC_INT64: return (double)NC_FILL_INT64;
  default: return (double)NAN;
  }
}

// The range is of packed values, unless it is given as floats for packed integers.
static void read_valid_range(Source *source, nc_type type) {
  size_t length = 0;
  nc_type given = type;
  source->valid[0] = number_attribute(source, "valid_min", -INFINITY);
  source->valid[1] = number_attribute(source, "valid_max", INFINITY);
  nc_inq_atttype(source->file, source->variable, "valid_min", &given);
  nc_inq_atttype(source->file, source->variable, "valid_max", &given);
  if (!nc_inq_att(source->file, source->variable, "valid_range", &given, &length) && length == 2)
    nc_get_att_double(source->file, source->variable, "valid_range", source->valid);
  bool is_unpacked = (given == NC_FLOAT || given == NC_DOUBLE) && type != NC_FLOAT && type != NC_DOUBLE;
  for (int end = 0; end < 2; end++)
    if (is_unpacked && source->scale > 0) source->valid[end] = (source->valid[end] - source->offset) / source->scale;
    else if (source->valid[end] < 0) source->valid[end] += source->unsigned_range;
}

static void read_packing(Source *source, nc_type type) {
  source->scale = number_attribute(source, "scale_factor", 1);
  source->offset = number_attribute(source, "add_offset", -0.0); // Adding that keeps the sign of a zero.
  source->missing[0] =
      number_attribute(source, "_FillValue", source->scale == 1 || type == NC_INT ? unwritten(type) : (double)NAN);
  source->missing[1] = number_attribute(source, "missing_value", (double)NAN);
  size_t size = 0;
  if (has_text(source->file, source->variable, "_Unsigned", "true") && !nc_inq_type(source->file, type, NULL, &size))
    source->unsigned_range = ldexp(1, 8 * (int)size);
  read_valid_range(source, type);
}

static int axis_named(const char *name) {
  static const char *const names[3][6] = {
      {"x", "x_face", "lon", "longitude", "easting"}, {"y", "y_face", "lat", "latitude", "northing"}, {"z", "z_face"}};
  for (int axis = 0; axis < 3; axis++)
    for (int i = 0; names[axis][i]; i++)
      if (!strcasecmp(name, names[axis][i])) return axis;
  return -1;
}

// A coordinate has its dimension's name or, failing that, an axis's.
static int find_coordinate(int file, int dimension, const char *dimension_name) {
  int count = 0, found = -1;
  nc_inq_nvars(file, &count);
  for (int variable = 0; variable < count; variable++) {
    char name[NC_MAX_NAME + 1];
    int rank, own;
    if (nc_inq_varndims(file, variable, &rank) || rank != 1 ||
        nc_inq_var(file, variable, name, NULL, NULL, &own, NULL) || own != dimension)
      continue;
    if (!strcmp(name, dimension_name)) return variable;
    if (found < 0 && axis_named(name) >= 0) found = variable;
  }
  return found;
}

static bool read_coordinates(const Source *source, const SourceDimension *dimension, size_t start, size_t count,
                             double *values) {
  Source coordinate = {.file = source->file, .variable = dimension->coordinate};
  if (coordinate.variable < 0 || nc_get_vara_double(source->file, coordinate.variable, &start, &count, values))
    return false;
  read_packing(&coordinate, NC_DOUBLE);
  for (size_t n = 0; n < count; n++) values[n] = values[n] * coordinate.scale + coordinate.offset;
  return true;
}

static void describe_dimension(const Source *source, int id, SourceDimension *dimension) {
  double first, last;
  nc_inq_dim(source->file, id, dimension->name, &dimension->length);
  dimension->coordinate = find_coordinate(source->file, id, dimension->name);
  dimension->falling = dimension->length > 1 && read_coordinates(source, dimension, 0, 1, &first) &&
                       read_coordinates(source, dimension, dimension->length - 1, 1, &last) && last < first;
}

// By its name, or else by the attributes of its coordinate.
static int axis_of(const Source *source, const SourceDimension *dimension) {
  static const char *const marks[][3] = {{"axis", "X", "Y"},
                                         {"standard_name", "projection_x_coordinate", "projection_y_coordinate"},
                                         {"standard_name", "longitude", "latitude"},
                                         {"units", "degrees_east", "degrees_north"}};
  int axis = axis_named(dimension->name);
  for (size_t n = 0; dimension->coordinate >= 0 && n < 2 * sizeof marks / sizeof *marks; n++)
    if (axis < 0 && has_text(source->file, dimension->coordinate, marks[n / 2][0], marks[n / 2][1 + n % 2]))
      axis = (int)(n % 2);
  return axis;
}

static bool match_axes(Source *source, const Layout *layout) {
  bool taken[3] = {false, layout->axes < 2, layout->axes < 3};
  int unnamed = 0, open = layout->axes;
  for (int d = 0; d < source->rank; d++) {
    int axis = axis_of(source, &source->dimensions[d]);
    source->dimensions[d].axis = axis = axis >= 0 && !taken[axis] ? axis : -1;
    if (axis >= 0) taken[axis] = true;
    open -= axis >= 0;
    unnamed += axis < 0;
  }
  for (int d = 0, axis = 2; d < source->rank; d++) {
    if (source->dimensions[d].axis >= 0) continue;
    if (unnamed-- > open && source->dimensions[d].length == 1) continue;
    while (axis >= 0 && taken[axis]) axis--;
    if (axis < 0) return false;
    source->dimensions[d].axis = axis--;
    open--;
  }
  source->shape = (Layout){.dim = layout->axes > 2 ? 3 : 2, .axes = layout->axes, .cells = {1, 1, 1}};
  for (int d = 0; d < source->rank; d++) {
    const SourceDimension *dimension = &source->dimensions[d];
    if (!dimension->length || dimension->length > LAYOUT_MOST_CELLS) return false;
    if (dimension->axis >= 0) source->shape.cells[dimension->axis] = (int)dimension->length;
  }
  return !open;
}

static bool wrong_shape(const Source *source, const Layout *layout, Error *error) {
  char found[SOURCE_MOST_DIMENSIONS * 64] = "", wanted[64] = "";
  for (int d = 0; d < source->rank; d++)
    snprintf(found + strlen(found), 64, "%s%.32s = %zu", d ? ", " : "", source->dimensions[d].name,
             source->dimensions[d].length);
  for (int axis = layout->axes - 1; axis >= 0; axis--)
    snprintf(wanted + strlen(wanted), 20, "%c = %d%s", "xyz"[axis], layout -> cells[axis], axis ? ", " : "");
  return REFUSE(error, "%s: '%s' has the shape (%s), but the grid has (%s)", source->path, source->name, found, wanted);
}

static bool describe(Source *source, const Layout *layout, Error *error) {
  int ids[NC_MAX_VAR_DIMS];
  nc_type type;
  if (nc_inq_varid(source->file, source->name, &source->variable) != NC_NOERR ||
      nc_inq_var(source->file, source->variable, NULL, &type, &source->rank, ids, NULL) != NC_NOERR)
    return REFUSE(error, "%s has no variable '%s'", source->path, source->name);
  if (source->rank > SOURCE_MOST_DIMENSIONS)
    return REFUSE(error, "%s: '%s' has %d dimensions, but the grid has %d", source->path, source->name, source->rank,
                  layout->axes);
  for (int d = 0; d < source->rank; d++) describe_dimension(source, ids[d], &source->dimensions[d]);
  read_packing(source, type);
  source->gap = number_attribute(source, HIDDEN_ATTRIBUTE, (double)NAN);
  return match_axes(source, layout) || wrong_shape(source, layout, error);
}

bool source_open(Source *source, const char *path, const char *name, const Layout *grid, Error *error) {
  *source = (Source){.path = path, .name = name};
  if (!netcdf_open(path, &source->file, error)) return false;
  if (describe(source, grid, error)) return true;
  nc_close(source->file);
  return false;
}

const SourceDimension *source_dimension(const Source *source, int axis) {
  const SourceDimension *dimension = source->dimensions;
  while (dimension->axis != axis) dimension++;
  return dimension;
}

bool source_coordinates(const Source *source, int axis, double *values) {
  const SourceDimension *dimension = source_dimension(source, axis);
  if (!read_coordinates(source, dimension, 0, dimension->length, values)) return false;
  for (size_t low = 0, high = dimension->length - 1; dimension->falling && low < high; low++, high--) {
    double swapped = values[low];
    values[low] = values[high];
    values[high] = swapped;
  }
  return true;
}

bool source_read(const Source *source, GenType type, Box block, double *stored, double *values, Error *error) {
  size_t start[SOURCE_MOST_DIMENSIONS] = {0}, count[SOURCE_MOST_DIMENSIONS];
  int64_t step[3] = {0}, first = 0, stride = 1;
  for (int d = source->rank - 1; d >= 0; stride *= (int64_t)count[d--]) {
    int axis = source->dimensions[d].axis;
    count[d] = axis < 0 ? 1 : (size_t)(block.to[axis] - block.from[axis]);
    if (axis < 0) continue;
    bool falling = source->dimensions[d].falling;
    start[d] = falling ? source->dimensions[d].length - (size_t)block.to[axis] : (size_t)block.from[axis];
    step[axis] = falling ? -stride : stride;
    first += falling ? stride * (int64_t)(count[d] - 1) : 0;
  }
  int status = nc_get_vara_double(source->file, source->variable, start, count, stored);
  if (status)
    return REFUSE(error, "%s: cannot read '%s' as numbers: %s", source->path, source->name, nc_strerror(status));

  for (int k = block.from[2]; k < block.to[2]; k++)
    for (int j = block.from[1]; j < block.to[1]; j++)
      for (int i = block.from[0]; i < block.to[0]; i++) {
        double raw = stored[first + (i - block.from[0]) * step[0] + (j - block.from[1]) * step[1] +
                            (k - block.from[2]) * step[2]];
        double packed = raw < 0 ? raw + source->unsigned_range : raw;
        double value = *values++ = packed * source->scale + source->offset;
        bool is_missing = raw == source->missing[0] || raw == source->missing[1] || packed < source->valid[0] ||
                          packed > source->valid[1];
        if (!isnan(source->gap) && (isnan(raw) || is_missing)) {
          values[-1] = source->gap;
          continue;
        }
        const char *problem = isnan(value)                     ? "is NaN"
                              : isinf(value)                   ? "is infinite"
                              : is_missing                     ? "is marked as missing"
                              : !element_can_hold(type, value) ? "does not fit the field's precision"
                                                               : NULL;
        if (problem)
          return REFUSE(error, "%s: '%s' %s at cell %s; a start field must be finite everywhere", source->path,
                        source->name, problem, layout_cell_text(&source->shape, (int[3]){i, j, k}).text);
      }
  return true;
}

bool netcdf_read(const char *path, const char *name, Slab slab, Error *error) {
  Source source;
  if (!source_open(&source, path, name, slab.layout, error)) return false;
  bool fits = !memcmp(source.shape.cells, slab.layout->cells, sizeof source.shape.cells);
  double *stored = malloc(2 * sizeof(double) * LAYOUT_BLOCK);
  bool ok = stored ? fits || wrong_shape(&source, slab.layout, error) : OUT_OF_MEMORY(error);
  for (Box block = {0}; ok && layout_next_block(slab.layout, layout_own(slab.layout), &block);)
    ok = source_read(&source, slab.type, block, stored, stored + LAYOUT_BLOCK, error) &&
         slab_write(slab, block, stored + LAYOUT_BLOCK, error);
  free(stored);
  nc_close(source.file);
  return ok;
}
