#include "src/ranks/windows.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

enum { MOST_KNOWN = 512 };

static const Layout *grid_of(const Pass *pass, int grid) { return grid ? pass->other : pass->layout; }
static int period_of(const Layout *layout) { return layout->periodic[layout->dim - 1] ? layout->split.rows : 0; }

// The row that is furthest from this rank's own, round a periodic axis.
static int cut_of(const Layout *layout) {
  Rows own = layout_rows(layout, layout->split.rank);
  return period_of(layout) ? (int)(((int64_t)own.first + own.end + period_of(layout)) / 2 % period_of(layout)) : 0;
}

static void set_params(double *params, const Layout *layout, Rows window) {
  int period = period_of(layout);
  params[GEN_WINDOW_FIRST] = period ? (window.first % period + period) % period : window.first;
  params[GEN_WINDOW_LAST] = rows_count(window) - 1;
  params[GEN_WINDOW_PERIOD] = period;
  params[GEN_WINDOW_CUT] = cut_of(layout);
}

// The shorter of the two windows that a probe has found, at the turn that is nearest to this rank's rows.
static Rows window_from(const double *found, const Layout *layout) {
  Rows own = layout_rows(layout, layout->split.rank);
  if (!isfinite(found[0])) return (Rows){own.first, own.first};
  int period = period_of(layout), cut = cut_of(layout);
  Rows plain = {(int)-found[1], (int)found[0] + 1}, turned = {cut - (int)found[3], cut + (int)found[2] + 1};
  Rows window = rows_count(turned) < rows_count(plain) ? turned : plain;
  double apart = ((double)own.first + own.end - window.first - window.end) / 2;
  int turn = period ? period * (int)lround(apart / period) : 0;
  return (Rows){window.first + turn, window.end + turn};
}

// 0 unless all that the probe depends on is in the key.
static uint64_t key_of(const Share *share, const Pass *pass, const Program *probe) {
  const GenKernel *kernel = probe->kernel;
  if (kernel->is_listed) return 0;
  uint64_t key = XXH3_64bits((const void *[]){probe, pass->layout, pass->other}, 3 * sizeof(void *));
  key = XXH3_64bits_withSeed(&pass->range, sizeof pass->range, key);
  for (int i = 0; i < kernel->walk.order.count; i++) {
    const GenNode *node = gen_node(&kernel->graph, kernel->walk.order.items[i]);
    if (node->op == GEN_LOAD || node->op == GEN_GATHER || node->op == GEN_RANDOM) return 0;
    if (node->op != GEN_PARAM || node->slot >= pass->program->kernel->params.count) continue;
    int value = share->whole->params.items[pass->first_param + node->slot];
    key = XXH3_64bits_withSeed(&share->whole->values.items[value], sizeof(double), key);
  }
  return key;
}

static void forget(Windows *windows) {
  LIST_FREE_ALL(windows->known);
  gen_map_free(&windows->by_key);
}

static bool run_probe(Share *share, Piece piece, Rows *all) {
  const Layout *layout = piece.pass.layout;
  int ranks = world_size(), last = share->pieces.passes.count;
  Rows own = share_rows(&piece.pass, layout->split.rank), found[2] = {0};
  piece.pass.reduced_axes = 3;
  if (!share_add_rows(share, piece, own) || !share_run(share)) return false;
  for (int grid = 0; grid < 2; grid++) {
    if (rows_count(own))
      found[grid] =
          window_from(share_results(share, last) + (ptrdiff_t)grid * GEN_PROBE_OUTPUTS, grid_of(&piece.pass, grid));
    world_gather(&found[grid], &all[(ptrdiff_t)grid * ranks], sizeof *all);
    traffic_count(&share->exchange.sent, sizeof *all);
  }
  return true;
}

static const Rows *probe(Windows *windows, Share *share, Piece piece, Program *program) {
  uint64_t key = key_of(share, &share->whole->passes.items[piece.number], program);
  int known = key ? gen_map_get(&windows->by_key, key) : -1;
  if (known >= 0) return windows->known.items[known];
  if (windows->known.count == MOST_KNOWN) forget(windows);
  Rows *all = LIST_NEW(windows->known, 2 * world_size());
  if (!all || (key && !gen_map_add(&windows->by_key, key, windows->known.count - 1)))
    return (void)OUT_OF_MEMORY(share->error), NULL;
  piece.pass.program = program;
  return run_probe(share, piece, all) ? all : NULL;
}

// How far the windows reach beyond their ranks' rows. A rank with no rows keeps no copies.
static int overhang(const Layout *layout, const Rows *windows) {
  int most = 0;
  for (int rank = 0; rank < layout->split.ranks; rank++) {
    Rows own = layout_rows(layout, rank), window = windows[rank], held = layout_with_ghosts(layout, own);
    if (!rows_count(window)) continue;
    if (!rows_count(own)) return INT32_MAX;
    most = greater(most, greater(held.first - window.first, window.end - held.end));
  }
  return most;
}

// Windows that are near the ranks' own rows fit in the slabs themselves. Others are copied out.
static bool fetch(Windows *windows, Copies *copies, Share *share, Piece *piece, const Rows *all) {
  const Pass *whole = &share->whole->passes.items[piece->number];
  const GenKernel *kernel = whole->program->kernel;
  Layout apart[2];
  for (int grid = 0; grid < 2; grid++) {
    const Layout *layout = grid_of(whole, grid);
    piece->pass.window[grid] = layout->origin;
    if (layout->axes == 1) continue;
    const Rows *wanted = &all[(ptrdiff_t)grid * layout->split.ranks];
    Rows window = wanted[layout->split.rank];
    if (!rows_count(window))
      window.first = layout_rows(layout, layout->split.rank).first, window.end = window.first + 1;
    int axis = layout->dim - 1, depth = overhang(layout, wanted);
    bool fits = depth < layout->halo[axis];
    apart[grid] = layout_window(layout, window);
    set_params(windows->params[grid], layout, window);
    piece->pass.window[grid] = (fits ? layout : &apart[grid])->origin + window.first * layout->stride[axis];
    for (int n = 0; n < kernel->inputs.count; n++) {
      const GenInput *input = &kernel->inputs.items[n];
      if (!input->used || !input->is_gathered || input->is_foreign != grid) continue;
      Copy *copy = copies_of(copies, share, whole, n);
      copy->slab.displacement = pass_displacement(whole, n);
      Slab to = copy->slab;
      if (!fits) {
        to.layout = &apart[grid];
        to.memory = share_scratch(share, n, (uint64_t)(to.layout->size * gen_types[to.type].size));
        if (!to.memory) return false;
      }
      windows->slabs.items[n] = to.memory;
      if (fits ? !copies_refresh(copy, depth, share)
               : !LIST_ADD(share->exchange.deliveries, (Delivery){copy->slab, to, .windows = wanted}))
        return OUT_OF_MEMORY(share->error);
    }
  }
  return share_deliver(share);
}

static bool make_forms(Windows *windows, Program *program) {
  int levels = gen_gather_levels(program->kernel);
  Program *forms = levels < 0 ? NULL : LIST_NEW(windows->forms, levels + 2);
  if (!forms) return false;
  for (int level = 0; level <= levels; level++)
    if (!(forms[level].kernel = gen_windowed(program->kernel, level))) return false;
  program->code = forms;
  return true;
}

bool windows_add_forms(Windows *windows, Pass pass, Batch *forms) {
  if (!pass.program->kernel->uses_gathers) return LIST_ADD(forms->passes, pass);
  bool has_probes = windows_are_needed(&pass), ok = pass.program->code || make_forms(windows, pass.program);
  pass.program = pass.program->code;
  do ok = ok && LIST_ADD(forms->passes, pass);
  while (ok && has_probes && (++pass.program)->kernel);
  return ok;
}

bool windows_are_needed(const Pass *pass) {
  const GenKernel *kernel = pass->program->kernel;
  for (int n = 0; kernel->uses_gathers && n < kernel->inputs.count; n++)
    if (kernel->inputs.items[n].is_gathered && pass_slab_layout(pass, n)->axes > 1) return true;
  return false;
}

void windows_skip(Piece *piece) {
  static const double first_rows[2 * GEN_WINDOW_PARAMS];
  piece->pass.program = piece->pass.program->code;
  piece->more_params = first_rows;
}

bool windows_open(Windows *windows, Copies *copies, Share *share, Piece *piece) {
  if (!windows_are_needed(&piece->pass)) return windows_skip(piece), true;
  Program *windowed = piece->pass.program->code;
  windows->slabs.count = 0;
  for (int n = 0; n < pass_slab_count(&piece->pass); n++)
    if (!LIST_ADD(windows->slabs, piece->slabs[n])) return OUT_OF_MEMORY(share->error);
  piece->slabs = windows->slabs.items;
  piece->more_params = windows->params[0];
  for (int grid = 0; grid < 2; grid++) set_params(windows->params[grid], grid_of(&piece->pass, grid), (Rows){0, 1});
  for (Program *program = windowed + 1; program->kernel; program++) {
    const Rows *all = probe(windows, share, *piece, program);
    if (!all || !fetch(windows, copies, share, piece, all)) return false;
  }
  piece->pass.program = windowed;
  return true;
}

void windows_free(Windows *windows) {
  forget(windows);
  for (int n = 0; n < windows->forms.count; n++)
    for (Program *form = windows->forms.items[n]; form->kernel; form++) gen_kernel_free(form->kernel);
  LIST_FREE_ALL(windows->forms);
  free(windows->slabs.items);
}
