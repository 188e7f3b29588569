#include "src/cpu/tiling.h"

#include "src/cpu/hazards.h"

#include <math.h>
#include <unistd.h>

enum {
  WORK_PER_THREAD = 60000, // Operations that make a thread worth waking.
  MOST_PASSES = 2048,
  MOST_LAG = 50,      // Batches tend to hold 25, 50 or 100 steps, and a step left over would run untiled.
  MOST_LAG_3D = 13,   // Any deeper, and the planes that one tile leaves to the next outgrow the last cache.
  ASPECT = 256,       // Of a 2-D tile. Processors prefetch well only along long rows.
  HEAVY = 16,         // Operations for each byte that a cell holds, before any are shared.
  SHARING_ROWS = 30,  // Of a tile, for each row that it computes again.
  STREAMING_ROWS = 6, // The least in a 2-D tile that streams in place.
  ENTRY_COST = 4,     // Of an entry of a list, in cells.
};

TilingLimits tiling_limits(int threads, bool stress) {
  long near = sysconf(_SC_LEVEL2_CACHE_SIZE), far = sysconf(_SC_LEVEL3_CACHE_SIZE);
  return (TilingLimits){threads, near > 0 ? near : 1 << 19, far > 0 ? far : 1 << 23, stress};
}

int64_t tiling_work(const Pass *pass) {
  int64_t cells = pass->listed ? (int64_t)ENTRY_COST * pass_entries(pass) : box_cells(pass->range);
  return cells * (pass->program->kernel->walk.order.count + 4);
}

int tiling_threads(const TilingLimits *limits, int64_t work, int rows) {
  int64_t worth = limits->stress ? rows : work / WORK_PER_THREAD;
  return greater(1, lesser(rows, worth < limits->threads ? (int)worth : limits->threads));
}

// The axis along which a pass fills ghosts from nothing but the same slab's cells, or -1.
static int mirrored_axis(const Batch *batch, const Pass *pass) {
  const GenKernel *kernel = pass->program->kernel;
  if (!kernel->thin || kernel->outputs.count != 1 || pass->displacements) return -1;
  void *const *slabs = batch->slabs.items + pass->first_slab;
  for (int n = 0; n < kernel->inputs.count; n++) {
    const GenInput *input = &kernel->inputs.items[n];
    if (slabs[n] && (slabs[n] != slabs[kernel->inputs.count] || input->reads != 1 || !input->reads_own)) return -1;
  }
  for (int axis = 0; axis < 3; axis++) {
    int source = pass->range.from[axis] + pass->shift[axis];
    if (pass->shift[axis])
      return !pass->layout->periodic[axis] && source >= 0 && source < pass->layout->cells[axis] ? axis : -1;
  }
  return -1;
}

static const void *filled_slab(const Batch *batch, const Pass *pass) {
  return batch->slabs.items[pass->first_slab + pass->program->kernel->inputs.count];
}

// The layers on both sides of an axis do not depend on each other, so they merge into one step of the plan. Returns
// how many passes merge, and the one that reads deepest, whose lags serve them all.
static int merge_fills(const Batch *batch, const Pass *first, const Pass *end, const Pass **deepest) {
  int axis = mirrored_axis(batch, first), count = 0;
  *deepest = first;
  for (int depth = -1; axis >= 0 && first + count < end; count++) {
    const Pass *pass = first + count;
    if (mirrored_axis(batch, pass) != axis || filled_slab(batch, pass) != filled_slab(batch, first)) break;
    if (pass->program->kernel->uses_inputs && mirror_depth(pass, axis) > depth)
      *deepest = pass, depth = mirror_depth(pass, axis);
  }
  return greater(count, 1);
}

static int length_of(const Tiling *tiling, int axis) { return tiling->span.to[axis] - tiling->span.from[axis]; }

// The ends of the slowest axis meet only if some pass copies between them. Otherwise the tiles cover the rows in use.
static void find_span(Tiling *tiling, const Pass *passes, int count) {
  const Layout *layout = tiling->layout;
  int axis = layout->dim - 1;
  Rows span = {INT32_MAX, INT32_MIN};
  for (int n = 0; n < axis; n++) tiling->wraps[n] = layout->periodic[n];
  for (int p = 0; p < count; p++) {
    Rows rows = box_rows(layout, pass_stored_range(&passes[p]));
    span = (Rows){lesser(span.first, rows.first), greater(span.end, rows.end)};
    tiling->wraps[axis] |= pass_wraps(&passes[p], axis);
  }
  if (!layout->periodic[axis])
    span = (Rows){clamp(span.first, 0, layout->cells[axis] - 1), clamp(span.end, 1, layout->cells[axis])};
  tiling->span = layout_interior(layout);
  if (!tiling->wraps[axis]) tiling->span = box_with_rows(layout, tiling->span, span);
}

// Cuts an axis into equal tiles of about this size, or leaves it whole.
static int even_tile(int cells, double wanted, int unit) {
  int count = (int)lround(cells / fmax(wanted, unit));
  return count <= 1 ? 0 : ((cells + count - 1) / count + unit - 1) / unit * unit;
}

// The most that any kernel of a run asks of a tile. Lists hold too few cells to count.
typedef struct {
  int operations, shared_rows;
  int planes;       // Beside its own, that a cell reads.
  int column_bytes; // Of all the planes that a cell reads.
  bool streams;     // In place.
} Demand;

static void note_demand(Demand *demand, const Pass *pass) {
  const GenKernel *kernel = pass->program->kernel;
  demand->streams |= pass->displacements != NULL;
  int column_bytes = 0;
  for (int n = 0; n < kernel->inputs.count; n++) {
    const GenInput *input = &kernel->inputs.items[n];
    if (!input->used || input->is_gathered || kernel->thin) continue;
    demand->planes = greater(demand->planes, input->high[2] - input->low[2]);
    column_bytes += (input->high[2] - input->low[2] + 1) * gen_types[input->type].size;
  }
  demand->column_bytes = greater(demand->column_bytes, column_bytes);
  demand->operations = greater(demand->operations, kernel->walk.order.count);
  demand->shared_rows = greater(demand->shared_rows, kernel->shared_rows);
}

// Each step brings a tile one new layer on every axis that is cut, and a cache line of columns.
static void shape_tiles(Tiling *tiling, const TilingLimits *limits, int64_t cell_bytes, Demand demand) {
  const int cells[3] = {length_of(tiling, 0), length_of(tiling, 1), length_of(tiling, 2)};
  double room = 0.55 * (double)limits->near_cache / fmax(1, (double)cell_bytes);
  double far_room = 0.25 * (double)limits->far_cache / limits->threads / fmax(1, (double)cell_bytes);
  if (!tiling->slowest) {
    tiling->tile[0] = LINE_CELLS * (limits->stress ? 1 + tiling->first % 3 : (int)ceil(room / (double)LINE_CELLS));
  } else if (limits->stress) {
    tiling->tile[0] = cells[0] > 2 * LINE_CELLS ? LINE_CELLS : 0;
    tiling->tile[1] = 1 + tiling->first % 3;
    tiling->tile[2] = tiling->slowest == 2 ? 1 + tiling->first % 2 : 0;
  } else if (tiling->slowest == 1 && demand.streams) {
    // Every slab's prefetching starts again with each row, so rows are as long as leaves a sweep in the last cache.
    double width = fmax(sqrt((double)ASPECT * room), 2 * far_room / (MOST_LAG + STREAMING_ROWS));
    tiling->tile[0] = even_tile(cells[0], fmax(width, room / cells[1]), LINE_CELLS);
    tiling->tile[1] = (int)fmin(cells[1], fmax(STREAMING_ROWS, room / (tiling->tile[0] ? tiling->tile[0] : cells[0])));
  } else if (tiling->slowest == 1) {
    tiling->tile[0] = even_tile(cells[0], fmax(sqrt((double)ASPECT * room), room / cells[1]), LINE_CELLS);
    // Each tile repeats the rows that it shares work with, which costs more than spilling into the last cache.
    double width = tiling->tile[0] ? tiling->tile[0] : cells[0];
    double rows = fmax(room / width, fmin(SHARING_ROWS * demand.shared_rows, far_room / width));
    tiling->tile[1] = (int)fmin(cells[1], fmax(2, rows));
  } else if (demand.planes >= GEN_DEEP) {
    // A flat tile would be mostly halo. So the near cache holds only the planes in use, as a pass climbs a tall one.
    tiling->tile[0] = even_tile(cells[0], 512, LINE_CELLS);
    double width = tiling->tile[0] ? tiling->tile[0] : cells[0];
    double rows = fmax(2 * demand.planes, 0.8 * (double)limits->near_cache / demand.column_bytes / width);
    tiling->tile[1] = even_tile(cells[1], rows, 1);
    tiling->tile[2] = (int)fmin(cells[2], fmax(2, fmin(2 * demand.planes, far_room / width / fmin(rows, cells[1]))));
  } else {
    tiling->tile[0] = even_tile(cells[0], 512, LINE_CELLS);
    double rows = room / (tiling->tile[0] ? tiling->tile[0] : cells[0]);
    double sharing = fmin(SHARING_ROWS * demand.shared_rows, rows * far_room / room / 2);
    tiling->tile[1] = even_tile(cells[1], fmax(sqrt(8 * rows), sharing), 1);
    tiling->tile[2] = (int)fmin(cells[2], fmax(2, rows / (tiling->tile[1] ? tiling->tile[1] : cells[1])));
  }
}

// Whether a lag leaves the trapezoids a base, and the seams apart.
static bool lag_fits(const Tiling *tiling, const int lag[3], bool stress) {
  int most = tiling->slowest == 2 ? MOST_LAG_3D : MOST_LAG;
  for (int axis = 0; axis <= tiling->slowest; axis++) {
    int parts = axis == tiling->slowest ? tiling->threads : 1, length = length_of(tiling, axis) / parts;
    bool has_seams = parts > 1 || tiling->wraps[axis];
    if (!tiling->tile[axis]) continue;
    if (lag[axis] > most * (axis ? 1 : LINE_CELLS) || (has_seams && lag[axis] > length / (stress ? 2 : 4)))
      return false;
  }
  return true;
}

// A lone pass over more than the caches hold gains by not fetching the lines that it overwrites.
static void choose_streams(Tiling *tiling, const TilingLimits *limits, const Batch *batch, int64_t cell_bytes) {
  int wide = 0, which = 0;
  for (int n = 0; n < tiling->passes.count; n++)
    if (pass_is_wide(&batch->passes.items[tiling->first + n])) wide++, which = n;
  const Pass *pass = &batch->passes.items[tiling->first + which];
  if (wide != 1 || (!limits->stress && box_cells(pass->range) * cell_bytes < limits->far_cache)) return;
  void *const *slabs = batch->slabs.items + pass->first_slab;
  for (int inputs = pass->program->kernel->inputs.count, in = 0; in < inputs; in++)
    for (int out = inputs; out < pass_slab_count(pass); out++)
      if (slabs[in] == slabs[out]) return;
  if (pass->displacements) return; // Streaming stores must be aligned.
  tiling->passes.items[which].stream = true;
}

// Such a pass may read any cell, so it can share a tile with no other.
static bool gathers_own_grid(const Pass *pass) {
  const GenKernel *kernel = pass->program->kernel;
  for (int n = 0; kernel->uses_gathers && n < kernel->inputs.count; n++)
    if (kernel->inputs.items[n].is_gathered && !kernel->inputs.items[n].is_foreign) return true;
  return false;
}

static bool is_reduction(const Pass *pass) { return pass->program->kernel->reduce != GEN_STORE; }

// A reduction along rows can end a run, and read what that has just written while it is in cache.
static bool can_follow(const Pass *first, const Pass *pass) {
  const int *axes = pass->program->kernel->axes;
  return pass->layout == first->layout && axes[0] == 0 && axes[1] == 1 && !is_reduction(pass - 1) &&
         !pass->transform.basis && !gathers_own_grid(first) && !gathers_own_grid(pass);
}

bool tiling_plan(Tiling *tiling, const TilingLimits *limits, const Batch *batch, int first) {
  const Pass *passes = batch->passes.items;
  const Layout *layout = passes[first].layout;
  *tiling = (Tiling){.layout = layout,
                     .first = first,
                     .slowest = layout->cells[2] > 1 ? 2 : layout->axes > 1,
                     .passes = {tiling->passes.items, 0, tiling->passes.capacity}};
  Hazards hazards = {0};
  int64_t work = 0;
  int end = first, wide = 0;
  Demand demand = {0};
  bool ok = true;
  for (; ok && end < batch->passes.count && end < first + MOST_PASSES && wide < 2 * MOST_LAG; end++) {
    if (end > first && !can_follow(&passes[first], &passes[end])) break;
    ok = hazards_add_slabs(&hazards, batch, &passes[end]);
    work += tiling_work(&passes[end]);
    wide += pass_is_wide(&passes[end]);
    if (!passes[end].listed) note_demand(&demand, &passes[end]);
  }
  find_span(tiling, passes + first, end - first);
  int rows = length_of(tiling, tiling->slowest);
  tiling->threads = tiling_threads(limits, work, limits->stress || tiling->slowest == 2 ? rows : rows / 8);
  shape_tiles(tiling, limits, hazards.cell_bytes, demand);
  // A lone or a heavy pass gains nothing from the cache, and each tile would repeat the rows that it shares work with.
  if ((wide == 1 || demand.operations > HEAVY * hazards.cell_bytes) && tiling->slowest == 1 && !limits->stress)
    tiling->tile[0] = 0, tiling->tile[1] = rows;

  for (int p = first; ok && p < end;) {
    const Pass *deepest;
    int merged = merge_fills(batch, &passes[p], &passes[end], &deepest);
    TiledPass tiled = {0};
    ok = hazards_place(&hazards, batch, deepest, merged == 1, tiling->tile, tiled.lag);
    if (!lag_fits(tiling, tiled.lag, limits->stress)) break;
    for (; ok && merged--; p++) {
      tiled.range = pass_stored_range(&passes[p]);
      ok = LIST_ADD(tiling->passes, tiled);
    }
    for (int axis = 0; axis < 3; axis++) tiling->depth[axis] = greater(tiling->depth[axis], tiled.lag[axis]);
  }
  if (tiling->slowest && tiling->depth[0] <= LINE_CELLS && !limits->stress)
    tiling->tile[0] = 0; // Too shallow to repay short rows.
  if (ok && tiling->tile[0] && is_reduction(&passes[first + tiling->passes.count - 1]))
    tiling->passes.count--; // It needs whole rows.
  tiling->phases = tiling->depth[tiling->slowest] && (tiling->threads > 1 || tiling->wraps[tiling->slowest]) ? 2 : 1;
  if (ok) choose_streams(tiling, limits, batch, hazards.cell_bytes);
  hazards_free(&hazards);
  return ok;
}
