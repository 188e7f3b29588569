#include "src/schedule/halo.h"

#include "src/schedule/batch.h"
#include "src/schedule/in_place.h"
#include "src/schedule/storage.h"

#include <string.h>

typedef struct {
  Runtime *runtime;
  const Binding *reader;
  Error *error;
  const Binding *last_rule; // Of the last pass in the batch, if this refresh added it.
} Refresh;

// Layer 1 touches the wall.
typedef struct {
  int axis, side, layer;
} Place;

static bool refresh_layer(Refresh *refresh, Component *component, Place place, Reach corners, uint64_t *newest);

Reach halo_reach(const Binding *binding, int input) {
  const GenInput *read = &binding->program->kernel->inputs.items[input];
  const Layout *layout = binding->inputs[input]->layout;
  Reach reach = {0};
  for (int axis = 0; read->used && !read->is_listed && axis < layout->axes; axis++) {
    int below = -(binding->range.from[axis] + read->low[axis]);
    int above = binding->range.to[axis] + read->high[axis] - layout->cells[axis];
    if (read->is_gathered) below = above = read->margin;
    reach.beyond[axis][0] = (int8_t)(greater(below, 0));
    reach.beyond[axis][1] = (int8_t)(greater(above, 0));
  }
  return reach;
}

static Reach before_axis(Reach reach, int axis) {
  for (; axis < 3; axis++) reach.beyond[axis][0] = reach.beyond[axis][1] = 0;
  return reach;
}

static bool refresh_reach(Refresh *refresh, Component *component, Reach reach, bool diagonal, uint64_t *newest) {
  for (int axis = 0; axis < 3; axis++)
    for (int side = 0; side < 2; side++)
      for (int layer = 1; layer <= reach.beyond[axis][side]; layer++)
        if (!refresh_layer(refresh, component, (Place){axis, side, layer}, before_axis(reach, diagonal ? axis : 0),
                           newest))
          return false;
  return true;
}

// The index along the axis of a ghost cell, and of the cell that it is filled from.
static int ghost_index(const Component *component, Place place) {
  return place.side ? component->layout->cells[place.axis] - 1 + place.layer : -place.layer;
}

static int source_index(const Component *component, Place place) {
  const Layout *layout = component->layout;
  bool is_periodic = layout->periodic[place.axis], from_high_end = is_periodic ? !place.side : place.side;
  int depth = place.layer + (component->face == place.axis && !is_periodic); // A face on the wall is its own mirror.
  return from_high_end ? layout->cells[place.axis] - depth : depth - 1;
}

static uint64_t newest_parameter(const Binding *rule, uint64_t newest) {
  for (int i = 0; i < rule->program->kernel->params.count; i++)
    if (rule->params[i]->changed > newest) newest = rule->params[i]->changed;
  return newest;
}

// Refreshes the ghosts that a boundary itself reads, and finds the newest change among all that it reads.
static bool refresh_sources(Refresh *refresh, const Binding *rule, Place place, Reach corners, uint64_t *newest) {
  const GenKernel *kernel = rule->program->kernel;
  int source = source_index(rule->outputs[0], place);
  *newest = newest_parameter(rule, *newest);
  for (int i = 0; i < kernel->inputs.count; i++) {
    const GenInput *read = &kernel->inputs.items[i];
    Component *input = rule->inputs[i];
    if (!read->used) continue;
    if (input->changed > *newest) *newest = input->changed;
    if (!storage_require_values(input, rule->label, "reads", refresh->error) ||
        !storage_provide(refresh->runtime, input, false, refresh->error) ||
        !refresh_reach(refresh, input, corners, true, newest))
      return false;
    int cells = input->layout->cells[place.axis];
    // In a halo wider than the grid, the source is a shallower ghost of the far side.
    for (int index = source + read->low[place.axis]; index <= source + read->high[place.axis]; index++) {
      Place far = {place.axis, index >= 0, index < 0 ? -index : index - cells + 1};
      if (far.layer > 0 && !refresh_layer(refresh, input, far, corners, newest)) return false;
    }
  }
  return true;
}

// The layers of a periodic side are all copied from the same distance, so they take one pass, unless it would read
// itself.
static bool join_wrap(Pass *last, Place place, Box range) {
  Box joined = last->range;
  int axis = place.axis, *edge = place.side ? &joined.to[axis] : &joined.from[axis];
  if (!pass_wraps(last, axis) || place.layer > last->layout->cells[axis] ||
      *edge != (place.side ? range.from[axis] : range.to[axis]))
    return false;
  *edge += place.side ? 1 : -1;
  range.from[axis] = joined.from[axis], range.to[axis] = joined.to[axis];
  if (memcmp(&range, &joined, sizeof range) != 0) return false;
  last->range = joined;
  return true;
}

static bool queue_fill(Refresh *refresh, const Binding *rule, Place place, Reach corners) {
  const Component *component = rule->outputs[0];
  Box range = layout_interior(component->layout);
  for (int axis = 0; axis < place.axis; axis++) {
    range.from[axis] -= corners.beyond[axis][0];
    range.to[axis] += corners.beyond[axis][1];
  }
  range.from[place.axis] = ghost_index(component, place);
  range.to[place.axis] = range.from[place.axis] + 1;
  Batch *batch = &refresh->runtime->batch;
  if (refresh->last_rule == rule && join_wrap(&batch->passes.items[batch->passes.count - 1], place, range)) return true;
  refresh->last_rule = rule;
  int shift[3] = {0};
  shift[place.axis] = source_index(component, place) - range.from[place.axis];
  return batch_add(refresh->runtime, rule, range, shift, false, refresh->error);
}

static bool covers(Reach wide, Reach narrow) {
  for (int axis = 0; axis < 3; axis++)
    if (wide.beyond[axis][0] < narrow.beyond[axis][0] || wide.beyond[axis][1] < narrow.beyond[axis][1]) return false;
  return true;
}

static uint64_t last_replaced(const Component *component) {
  return component->changed == component->rewritten ? component->replaced : component->changed;
}

void halo_keep(Runtime *runtime, Component *component) {
  component->replaced = last_replaced(component);
  component->changed = component->rewritten = ++runtime->clock;
}

// Whether its ghosts last while the cells beside them change.
static bool is_lasting(const GenKernel *rule) { return !rule->uses_inputs && !rule->uses_random; }

static bool refresh_layer(Refresh *refresh, Component *component, Place place, Reach corners, uint64_t *newest) {
  static const char *const sides[3][2] = {{"left", "right"}, {"bottom", "top"}, {"back", "front"}};
  const Binding *rule = component->boundary[place.axis][place.side];
  if (!rule)
    return REFUSE(refresh->error,
                  "%s reads '%s' beyond the %s side, where it has no boundary; give the field "
                  "`%s` or `rest`, or make the axis periodic",
                  refresh->reader->label, component->name, sides[place.axis][place.side],
                  sides[place.axis][place.side]);

  HaloLayer *layer = &component->halo[place.axis][place.side][place.layer - 1];
  bool wide_enough = covers(layer->corners, corners);
  if (layer->checked != refresh->runtime->clock || !wide_enough) {
    bool lasts = is_lasting(rule->program->kernel);
    uint64_t stamp = lasts ? last_replaced(component) : component->changed;
    if (!refresh_sources(refresh, rule, place, corners, &stamp)) return false;
    if (stamp > layer->stamp || !wide_enough) {
      if (!queue_fill(refresh, rule, place, corners)) return false;
      layer->stamp = stamp, layer->corners = corners;
    }
    if (!lasts) layer->corners = corners; // Only this much of it has been checked.
    layer->checked = refresh->runtime->clock;
  }
  if (layer->stamp > *newest) *newest = layer->stamp;
  return true;
}

bool halo_set_walls(Runtime *runtime, Component *component, Error *error) {
  uint64_t newest = component->changed;
  for (int side = 0; side < 2; side++)
    if (component->wall[side]) newest = newest_parameter(component->wall[side], newest);
  if (newest <= component->walls_set) return true;
  component->changed = component->walls_set = newest;
  Refresh refresh = {.runtime = runtime, .error = error};
  for (int side = 0; side < 2; side++)
    if (component->wall[side] &&
        !queue_fill(&refresh, component->wall[side], (Place){component->face, side, 0}, (Reach){0}))
      return false;
  return true;
}

static Reach reach_to_fill(const Binding *binding, int input) {
  Reach reach = in_place_reach(binding, input, halo_reach(binding, input));
  for (int axis = 0; binding->filled && axis < 3; axis++)
    for (int side = 0; side < 2; side++)
      reach.beyond[axis][side] = (int8_t)lesser(reach.beyond[axis][side], binding->filled[input].beyond[axis][side]);
  return reach;
}

bool halo_refresh(Runtime *runtime, const Binding *binding, uint64_t *newest, Error *error) {
  Refresh refresh = {.runtime = runtime, .reader = binding, .error = error};
  const GenKernel *kernel = binding->program->kernel;
  *newest = newest_parameter(binding, *newest);
  for (int i = 0; i < kernel->inputs.count; i++) {
    Component *input = binding->inputs[i];
    if (!kernel->inputs.items[i].used) continue;
    if (!halo_set_walls(runtime, input, error) ||
        !refresh_reach(&refresh, input, reach_to_fill(binding, i), kernel->inputs.items[i].diagonal || binding->filled,
                       newest))
      return false;
    if (input->changed > *newest) *newest = input->changed;
  }
  return true;
}
