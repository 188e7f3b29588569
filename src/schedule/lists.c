#include "src/schedule/lists.h"

#include "src/schedule/batch.h"
#include "src/schedule/queue.h"
#include "src/schedule/storage.h"

#include <math.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static const Box ONE_CELL = {.to = {1, 1, 1}};

// The back end does not narrow it.
static Layout line_of(int length, const Listing *listing) {
  Layout layout = layout_make(1, (int[3]){length, 1, 1}, (bool[3]){0}, (int[3]){1}, 0);
  layout.listing = listing;
  return layout;
}

// The last faces are one more row.
static int row_count(const Layout *layout) { return layout->cells[layout->dim - 1] + 1; }

Grid *list_new(Runtime *runtime, const Grid *grid, Error *error) {
  Grid *list = runtime_grid(runtime, 1, (int[3]){1, 1, 1}, (bool[3]){0}, error);
  if (!list) return NULL;
  list->listing = (Listing){&grid->layout, ONE_CELL, calloc((size_t)row_count(&grid->layout) + 1, sizeof(int))};
  list->reach = INT32_MAX;
  grid_set_layout(list, line_of(0, &list->listing));
  return list->listing.row_starts || OUT_OF_MEMORY(error) ? list : NULL;
}

// The places on either side of a coordinate.
typedef struct {
  int count, index[MOST_ORDER];
  double share[MOST_ORDER];
} Bracket;

// Lagrange's weights. Near a wall the places stay inside it.
static Bracket bracket(Places places, double coordinate) {
  double place = (coordinate - places.first) / places.spacing;
  place = places.is_periodic ? fmod(place, places.count) : fmin(place, places.count - 1 + places.margin);
  place = places.is_periodic && place < 0 ? place + places.count : fmax(place, -places.margin);
  int first = (int)floor(place) + 1 - places.order / 2;
  if (!places.is_periodic) first = greater(0, lesser(first, places.count - places.order));
  Bracket found = {0};
  for (int n = 0; n < places.order; n++) {
    double share = 1;
    for (int m = 0; m < places.order; m++)
      if (m != n) share *= (place - (first + m)) / (n - m);
    found.index[found.count] = (int)((first + n + (int64_t)MOST_ORDER * places.count) % places.count);
    found.share[found.count] = share;
    found.count += share != 0;
  }
  return found;
}

bool entries_add_point(Entries *entries, const Places places[3], const double position[3], int point) {
  Bracket x = bracket(places[0], position[0]), y = bracket(places[1], position[1]), z = bracket(places[2], position[2]);
  for (int k = 0; k < z.count; k++)
    for (int j = 0; j < y.count; j++)
      for (int i = 0; i < x.count; i++) {
        Entry entry = {{x.index[i], y.index[j], z.index[k]}, point, x.share[i] * y.share[j] * z.share[k]};
        if (!LIST_ADD(*entries, entry)) return false;
      }
  return true;
}

// One round of a radix sort.
static void sort_by_digit(const Entry *from, Entry *to, int count, int axis, int shift) {
  int starts[DIGITS + 1] = {0};
  for (int n = 0; n < count; n++) starts[(from[n].cell[axis] >> shift) % DIGITS + 1]++;
  for (int digit = 0; digit < DIGITS; digit++) starts[digit + 1] += starts[digit];
  for (int n = 0; n < count; n++) to[starts[(from[n].cell[axis] >> shift) % DIGITS]++] = from[n];
}

bool entries_sort(Entries *entries, const Places places[3]) {
  Entry *spare = calloc((size_t)entries->count + 1, sizeof *spare);
  if (!spare) return false;
  entries->capacity = entries->count;
  for (int axis = 0; axis < 3; axis++)
    for (int shift = 0; (int64_t)(places[axis].count - 1) >> shift; shift += DIGIT_BITS) {
      Entry *unsorted = entries->items;
      sort_by_digit(unsorted, spare, entries->count, axis, shift);
      entries->items = spare, spare = unsorted;
    }
  free(spare);
  return true;
}

static void survey(Listing *listing, const Entries *entries) {
  Box *bounds = &listing->bounds;
  *bounds = entries->count ? (Box){.from = {INT32_MAX, INT32_MAX, INT32_MAX}} : ONE_CELL;
  for (const Entry *entry = entries->items; entry < entries->items + entries->count; entry++)
    for (int axis = 0; axis < 3; axis++) {
      bounds->from[axis] = lesser(bounds->from[axis], entry->cell[axis]);
      bounds->to[axis] = greater(bounds->to[axis], entry->cell[axis] + 1);
    }
  for (int row = 0, n = 0; row <= row_count(listing->grid); row++) {
    while (n < entries->count && entries->items[n].cell[listing->grid->dim - 1] < row) n++;
    listing->row_starts[row] = n;
  }
}

// A column is an axis, or -1 for the weights, or -2 for the points.
static bool write_column(Runtime *runtime, Component *component, int column, const Entries *entries, double *values,
                         Error *error) {
  Slab slab;
  if (!queue_open_to_write(runtime, component, &slab, error)) return false;
  for (Box block = {0}; layout_next_block(slab.layout, layout_interior(slab.layout), &block);) {
    for (int n = block.from[0]; n < block.to[0]; n++) {
      const Entry *entry = &entries->items[n];
      values[n - block.from[0]] = column >= 0 ? entry->cell[column] : column == -1 ? entry->weight : entry->point;
    }
    if (!slab_write(slab, block, values, error)) return false;
  }
  return true;
}

void list_bound(Binding *binding) {
  if (!binding->program->kernel->is_listed) return;
  Box bounds = binding->inputs[0]->grid->listing.bounds, region = binding->region;
  for (int axis = 0; axis < 3; axis++) { // Where the two do not meet, one layer of the region holds no entries either.
    binding->range.from[axis] = clamp(bounds.from[axis], region.from[axis], region.to[axis] - 1);
    binding->range.to[axis] = clamp(bounds.to[axis], binding->range.from[axis] + 1, region.to[axis]);
  }
}

bool list_fill(Runtime *runtime, Component *const *columns, int count, const Entries *entries, Error *error) {
  Grid *list = columns[0]->grid;
  if (!batch_flush(runtime, error)) return false;
  storage_clear(runtime, list);
  grid_set_layout(list, line_of(entries->count, &list->listing));
  survey(&list->listing, entries);
  for (int n = 0; n < runtime->bindings.count; n++) list_bound(runtime->bindings.items[n]);
  double *values = calloc((size_t)lesser(entries->count + 1, LAYOUT_BLOCK), sizeof *values);
  bool ok = values || OUT_OF_MEMORY(error);
  for (int n = 0, others = count - list->listing.grid->dim; ok && n < count; n++)
    ok = write_column(runtime, columns[n], n - others, entries, values, error);
  free(values);
  return ok;
}
