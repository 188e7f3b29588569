#include "src/files/interpolate.h"

#include "src/fields/split.h"
#include "src/files/netcdf_source.h"

#include <math.h>
#include <stdlib.h>

enum { VALUE, PLUS, WHERE, MASK, VARIABLES };
enum { REACH = 2 }; // Of the search for the nearest point, beyond those round a cell.

// Read on demand, a sheet of whole rows at a time, so that a rank holds only what lies near its own cells.
typedef struct {
  Source source;
  int rows, sheet_count; // In a sheet, along the slowest axis; of sheets.
  int64_t row_size;
  double **sheets; // NULL for a variable that is not asked for.
} Variable;

typedef struct {
  const Interpolation *plan;
  const Layout *grid;
  Variable variables[VARIABLES];
  bool ok;
  Error *error;
} Reader;

// The file's points from which one of the grid's takes its value along an axis. Past an end they run inward from it.
typedef struct {
  double place;
  int count, points[3];
} Stencil;

static int wrapped(int index, int count) { return (index % count + count) % count; }

static int confined(int index, int count, bool wraps) {
  return wraps ? wrapped(index, count) : clamp(index, 0, count - 1);
}

static bool open_variable(Variable *variable, const Reader *reader, const char *name) {
  if (!name) return true;
  if (!source_open(&variable->source, reader->plan->path, name, reader->grid, reader->error)) return false;
  const Layout *shape = &variable->source.shape;
  variable->source.gap = INFINITY;
  variable->row_size = (int64_t)shape->cells[0] * (shape->dim == 3 ? shape->cells[1] : 1);
  variable->rows = (int)(LAYOUT_BLOCK / variable->row_size) + 1;
  variable->sheet_count = (shape->cells[shape->dim - 1] - 1) / variable->rows + 1;
  variable->sheets = (double **)calloc((size_t)variable->sheet_count, sizeof *variable->sheets);
  if (!variable->sheets) nc_close(variable->source.file);
  return variable->sheets || OUT_OF_MEMORY(reader->error);
}

static void close_variable(Variable *variable) {
  if (!variable->sheets) return;
  for (int n = 0; n < variable->sheet_count; n++) free(variable->sheets[n]);
  free((void *)variable->sheets);
  nc_close(variable->source.file);
}

static double *read_sheet(const Variable *variable, int first_row, Error *error) {
  const Layout *shape = &variable->source.shape;
  Box box = layout_interior(shape);
  box = box_with_rows(shape, box, rows_within((Rows){first_row, first_row + variable->rows}, box_rows(shape, box)));
  size_t bytes = (size_t)box_cells(box) * sizeof(double);
  double *stored = malloc(bytes), *values = malloc(bytes);
  bool ok =
      stored && values ? source_read(&variable->source, GEN_F64, box, stored, values, error) : OUT_OF_MEMORY(error);
  free(stored);
  if (ok) return values;
  free(values);
  return NULL;
}

// Infinite where the file has no value.
static double value_at(Reader *reader, int which, const int point[3]) {
  Variable *variable = &reader->variables[which];
  const Layout *shape = &variable->source.shape;
  int at[3];
  for (int axis = 0; axis < 3; axis++) at[axis] = confined(point[axis], shape->cells[axis], reader->plan->wraps[axis]);
  int row = at[shape->dim - 1], within = row % variable->rows;
  double **sheet = &variable->sheets[row / variable->rows];
  if (!*sheet && reader->ok) *sheet = read_sheet(variable, row - within, reader->error);
  reader->ok = reader->ok && *sheet;
  if (!*sheet) return 0;
  return (*sheet)[within * variable->row_size + at[0] + (shape->dim == 3 ? (int64_t)at[1] * shape->cells[0] : 0)];
}

// A point's index may run on round a periodic axis.
static double place_of(const Reader *reader, int axis, int point) {
  int count = reader->plan->counts[axis], within = wrapped(point, count), turns = (point - within) / count;
  return reader->plan->places[axis][within] + (double)turns * reader->grid->cells[axis];
}

static Stencil stencil_for(const Reader *reader, int axis, int index) {
  const Interpolation *plan = reader->plan;
  double place = index - (axis == plan->face_axis ? 0.5 : 0);
  int count = plan->counts[axis], low = 0, high = count - 1;
  int past_an_end = plan->extrapolates && count > 2 ? 3 : 1;
  if (count == 1) return (Stencil){place, 1, {0}};
  if (plan->wraps[axis]) {
    low = count * (int)floor((place - plan->places[axis][0]) / reader->grid->cells[axis]);
    high = low + count;
  } else if (place < plan->places[axis][0]) {
    return (Stencil){place, past_an_end, {0, 1, 2}};
  } else if (place > plan->places[axis][high]) {
    return (Stencil){place, past_an_end, {high, high - 1, high - 2}};
  }
  while (high - low > 1) {
    int middle = low + (high - low) / 2;
    *(place_of(reader, axis, middle) <= place ? &low : &high) = middle;
  }
  return (Stencil){place, 2, {low, high}};
}

static bool is_solid(const Reader *reader, const int cell[3]) {
  int64_t index = 0;
  for (int axis = 2; axis >= 0; axis--) {
    int count = reader->grid->cells[axis] - (axis == reader->plan->face_axis && !reader->grid->periodic[axis]);
    index = index * count + confined(cell[axis], count, reader->grid->periodic[axis]);
  }
  return reader->plan->solid[index];
}

// Walks from a cell to a point through the faces of cells, so that it cannot slip between two corners.
static bool is_hidden(const Reader *reader, const int cell[3], const int point[3]) {
  int at[3] = {cell[0], cell[1], cell[2]}, steps[3], taken[3] = {0}, direction[3];
  for (int axis = 0; axis < 3; axis++) {
    double distance = reader->plan->counts[axis] > 1 ? place_of(reader, axis, point[axis]) - cell[axis] : 0;
    steps[axis] = (int)(fabs(distance) + 0.499); // A point on a face counts as lying on the near side.
    direction[axis] = distance < 0 ? -1 : 1;
  }
  for (int left = steps[0] + steps[1] + steps[2]; left > 0; left--) {
    int next = 0;
    for (int axis = 1; axis < 3; axis++)
      if ((taken[axis] + 0.5) * steps[next] < (taken[next] + 0.5) * steps[axis]) next = axis;
    at[next] += direction[next];
    taken[next]++;
    if (is_solid(reader, at)) return true;
  }
  return false;
}

// NaN for a point that is not to be used.
static double usable_value(Reader *reader, const int cell[3], const int point[3]) {
  const Interpolation *plan = reader->plan;
  int behind[3] = {point[0], point[1], point[2]}; // A face is solid only between two solid cells.
  if (plan->file_face_axis >= 0) behind[plan->file_face_axis]--;
  if ((plan->mask && value_at(reader, MASK, point) > 0 && value_at(reader, MASK, behind) > 0) ||
      (plan->where && value_at(reader, WHERE, point) <= 0) || (plan->solid && is_hidden(reader, cell, point)))
    return (double)NAN;
  double value = value_at(reader, VALUE, point) + (plan->plus ? value_at(reader, PLUS, point) : 0);
  if (isinf(value) && reader->ok)
    reader->ok = REFUSE(reader->error,
                        "%s: '%s' is NaN or missing at its cell %s; a start field must be finite "
                        "wherever there is no solid",
                        plan->path, plan->name, layout_cell_text(&reader->variables[VALUE].source.shape, point).text);
  return value;
}

// Past an end the slope is the smaller of the last two, and the sign is kept, so that no jump or depth is overshot.
static double extrapolated(const double places[3], const double values[3], double place) {
  double near = (values[1] - values[0]) / (places[1] - places[0]);
  double far = (values[2] - values[1]) / (places[2] - places[1]);
  double slope = near * far > 0 ? copysign(fmin(fabs(near), fabs(far)), near) : 0;
  double value = values[0] + slope * (place - places[0]);
  return value * values[0] > 0 ? value : 0;
}

// Along x, then y, then z. NaN if any point is.
static double blend(const Reader *reader, const Stencil stencils[3], double *values) {
  int lines = stencils[0].count * stencils[1].count * stencils[2].count;
  for (int n = 0; n < lines; n++)
    if (isnan(values[n])) return (double)NAN;
  for (int axis = 0; axis < 3; axis++) {
    const Stencil *stencil = &stencils[axis];
    double places[3] = {0};
    if (stencil->count == 1) continue;
    for (int n = 0; n < stencil->count; n++) places[n] = place_of(reader, axis, stencil->points[n]);
    double share = (stencil->place - places[0]) / (places[1] - places[0]);
    lines /= stencil->count;
    for (int n = 0; n < lines; n++) {
      const double *line = values + (ptrdiff_t)n * stencil->count;
      values[n] =
          stencil->count == 3 ? extrapolated(places, line, stencil->place) : line[0] + share * (line[1] - line[0]);
    }
  }
  return values[0];
}

// The linear weight of a stencil's point. Past an end, the last point has it all.
static double weight_of(const Reader *reader, int axis, const Stencil *stencil, int n) {
  if (stencil->count != 2) return n == 0;
  double own = place_of(reader, axis, stencil->points[n]), other = place_of(reader, axis, stencil->points[1 - n]);
  return (stencil->place - other) / (own - other);
}

static double nearest_value(Reader *reader, const Stencil stencils[3], const int cell[3]) {
  Box box;
  for (int axis = 0; axis < 3; axis++) {
    int count = reader->plan->counts[axis];
    bool wraps = reader->plan->wraps[axis] && count > 1;
    box.from[axis] = stencils[axis].points[0] - REACH;
    box.to[axis] = stencils[axis].points[0] + 2 + REACH;
    if (!wraps && box.from[axis] < 0) box.from[axis] = 0;
    if (!wraps && box.to[axis] > count) box.to[axis] = count;
  }
  double least = INFINITY, found = (double)NAN;
  for (int k = box.from[2]; k < box.to[2]; k++)
    for (int j = box.from[1]; j < box.to[1]; j++)
      for (int i = box.from[0]; i < box.to[0]; i++) {
        int point[3] = {i, j, k};
        double distance = 0;
        for (int axis = 0; axis < 3; axis++)
          distance += pow(place_of(reader, axis, point[axis]) - stencils[axis].place, 2);
        double value = distance < least ? usable_value(reader, cell, point) : (double)NAN;
        if (!isnan(value)) least = distance, found = value;
      }
  return found;
}

// NaN if no point reaches the cell.
static double interpolated(Reader *reader, const Stencil stencils[3], const int cell[3]) {
  double values[27] = {0}, sum = 0, weights = 0;
  for (int k = 0, n = 0; k < stencils[2].count; k++)
    for (int j = 0; j < stencils[1].count; j++)
      for (int i = 0; i < stencils[0].count; i++, n++)
        values[n] =
            usable_value(reader, cell, (int[3]){stencils[0].points[i], stencils[1].points[j], stencils[2].points[k]});
  double value = blend(reader, stencils, values);
  if (!isnan(value)) return value;

  for (int k = 0, n = 0; k < stencils[2].count; k++)
    for (int j = 0; j < stencils[1].count; j++)
      for (int i = 0; i < stencils[0].count; i++, n++) {
        if (isnan(values[n])) continue;
        double weight = weight_of(reader, 0, &stencils[0], i) * weight_of(reader, 1, &stencils[1], j) *
                        weight_of(reader, 2, &stencils[2], k);
        sum += weight * values[n];
        weights += weight;
      }
  return weights > 0 ? sum / weights : nearest_value(reader, stencils, cell);
}

static bool touches_solid(const Reader *reader, const int cell[3]) {
  int behind[3] = {cell[0], cell[1], cell[2]};
  if (reader->plan->face_axis >= 0) behind[reader->plan->face_axis]--;
  return reader->plan->solid && (is_solid(reader, cell) || is_solid(reader, behind));
}

static void fill_block(Reader *reader, GenType type, Box block, double *values, double *unreached) {
  Stencil stencils[3];
  for (int k = block.from[2]; k < block.to[2]; k++) {
    stencils[2] = stencil_for(reader, 2, k);
    for (int j = block.from[1]; j < block.to[1]; j++) {
      stencils[1] = stencil_for(reader, 1, j);
      for (int i = block.from[0]; i < block.to[0] && reader->ok; i++, values++) {
        int cell[3] = {i, j, k};
        if (touches_solid(reader, cell)) continue;
        stencils[0] = stencil_for(reader, 0, i);
        double value = interpolated(reader, stencils, cell);
        if (isnan(value)) *unreached += 1;
        else if (element_can_hold(type, value)) *values = value;
        else if (reader->ok)
          reader->ok = REFUSE(reader->error, "%s: '%s' does not fit the field's precision at cell %s",
                              reader->plan->path, reader->plan->name, layout_cell_text(reader->grid, cell).text);
      }
    }
  }
}

bool netcdf_interpolate(const Interpolation *plan, Slab slab, double *unreached, Error *error) {
  Reader reader = {.plan = plan, .grid = slab.layout, .error = error};
  const char *names[VARIABLES] = {plan->name, plan->plus, plan->where, plan->mask};
  double *values = malloc(sizeof(double) * LAYOUT_BLOCK);
  reader.ok = values || OUT_OF_MEMORY(error);
  for (int n = 0; n < VARIABLES; n++) reader.ok = reader.ok && open_variable(&reader.variables[n], &reader, names[n]);
  for (Box block = {0}; reader.ok && layout_next_block(slab.layout, layout_own(slab.layout), &block);) {
    reader.ok = slab_read(slab, block, values, error);
    fill_block(&reader, slab.type, block, values, unreached);
    reader.ok = reader.ok && slab_write(slab, block, values, error);
  }
  for (int n = 0; n < VARIABLES; n++) close_variable(&reader.variables[n]);
  free(values);
  return reader.ok;
}
