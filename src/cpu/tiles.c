// Walks the tiles of a plan. tiling.h describes the scheme.
#include "src/cpu/tiling.h"

// A stretch of one axis. At a lag, it runs from start + start_slope * lag to end + end_slope * lag.
typedef struct {
  int start, start_slope, end, end_slope;
} Stretch;

typedef struct {
  const Tiling *tiling;
  int phase, thread;
  void (*visit)(void *context, int pass, Box box);
  void *context;
  // The present tile.
  Stretch stretch[3];
  int edge[3];
} Walk;

// Narrows the box along one axis, and then along the faster ones, to the cells that lie in the present tile.
static void visit_pass(const Walk *walk, int n, int axis, Box box) {
  const Tiling *tiling = walk->tiling;
  while (axis >= 0 && !tiling->tile[axis]) axis--;
  if (axis < 0) {
    walk->visit(walk->context, tiling->first + n, box);
    return;
  }
  const Stretch *stretch = &walk->stretch[axis];
  int lag = tiling->passes.items[n].lag[axis], cells = tiling->layout->cells[axis];
  int low = stretch->start + stretch->start_slope * lag, high = stretch->end + stretch->end_slope * lag;
  int from = clamp(walk->edge[axis] - lag, low, high),
      to = clamp(walk->edge[axis] + tiling->tile[axis] - lag, low, high);
  int first = box.from[axis], last = box.to[axis];
  if (from == to) return;
  if (!tiling->wraps[axis]) {
    box.from[axis] = from == tiling->span.from[axis] || from < first ? first : from;
    box.to[axis] = to == tiling->span.to[axis] || to > last ? last : to;
    if (box.from[axis] < box.to[axis]) visit_pass(walk, n, axis - 1, box);
    return;
  }
  int64_t turn = 0;
  while (to + turn - cells > first) turn -= cells;
  for (; from + turn < last; turn += cells) {
    box.from[axis] = from + turn > first ? (int)(from + turn) : first;
    box.to[axis] = to + turn < last ? (int)(to + turn) : last;
    if (box.from[axis] < box.to[axis]) visit_pass(walk, n, axis - 1, box);
  }
}

// Phase 0 is the trapezoid of one part of an axis, and phase 1 the seam at its upper end.
static bool stretch_of(const Tiling *tiling, int axis, int phase, int part, int parts, Stretch *stretch) {
  int64_t first = tiling->span.from[axis], cells = tiling->span.to[axis] - first;
  int start = (int)(first + cells * part / parts), end = (int)(first + cells * (part + 1) / parts);
  bool seam_below = part > 0 || tiling->wraps[axis], seam_above = part < parts - 1 || tiling->wraps[axis];
  *stretch = phase ? (Stretch){end, -1, end, 1} : (Stretch){start, seam_below, end, -seam_above};
  return !phase || seam_above;
}

// The slowest axis is the innermost loop, so that what one tile leaves to the next is still near.
static void visit_axis(Walk *walk, int axis) {
  const Tiling *tiling = walk->tiling;
  if (axis > tiling->slowest) {
    for (int n = 0; n < tiling->passes.count; n++) visit_pass(walk, n, tiling->slowest, tiling->passes.items[n].range);
    return;
  }
  if (!tiling->tile[axis]) {
    visit_axis(walk, axis + 1);
    return;
  }
  bool shared = axis == tiling->slowest;
  Stretch *stretch = &walk->stretch[axis];
  for (int phase = shared ? walk->phase : 0; phase <= (shared ? walk->phase : 1); phase++) {
    if (!stretch_of(tiling, axis, phase, shared ? walk->thread : 0, shared ? tiling->threads : 1, stretch)) continue;
    int end = stretch->end + (stretch->end_slope + 1) * tiling->depth[axis];
    for (walk->edge[axis] = stretch->start; walk->edge[axis] < end; walk->edge[axis] += tiling->tile[axis])
      visit_axis(walk, axis + 1);
  }
}

void tiling_visit(const Tiling *tiling, int phase, int thread, void (*visit)(void *context, int pass, Box box),
                  void *context) {
  visit_axis(&(Walk){.tiling = tiling, .phase = phase, .thread = thread, .visit = visit, .context = context}, 0);
}
