#include "src/ranks/stage.h"

#include "src/ranks/windows.h"

// A list holds each entry once, so its copies must not meet round a periodic axis.
static bool can_copy_entries(const Layout *layout) {
  int axis = layout->dim - 1;
  return !layout->periodic[axis] || layout_most_rows(layout) + 2 * layout->halo[axis] <= layout->split.rows;
}

static bool is_special(const Pass *pass) {
  const GenKernel *kernel = pass->program->kernel;
  return pass->transform.basis || kernel->reduce != GEN_STORE || windows_are_needed(pass) || pass->layout->listing ||
         (kernel->is_listed && !can_copy_entries(pass->layout));
}

// Round a periodic axis the copies are the ghost rows, so the passes that fill those are left out.
static bool is_wrap(const Pass *pass) { return pass_wraps(pass, pass->layout->dim - 1); }

// How many more rows of its n-th input a pass needs than it computes.
static int reach_of(const Pass *pass, int n) {
  const GenInput *input = &pass->program->kernel->inputs.items[n];
  const Layout *layout = pass->layout;
  int axis = layout->dim - 1, shift = pass->shift[axis];
  if (pass->transform.basis) return layout->axes > 1 && pass->transform.axis < axis && !layout_keeps_pairs(layout);
  if (!shift) return gen_reach(input, axis);
  // A ghost row reads inward, which passes a seam only if the rank at the wall has very few rows.
  Rows at_wall = layout_rows(layout, layout_owner(layout, shift > 0 ? 0 : layout->split.rows - 1));
  int mirror = pass->range.from[axis] + shift;
  return greater(0,
                 shift > 0 ? mirror + input->high[axis] + 1 - at_wall.end : at_wall.first - mirror - input->low[axis]);
}

// Ghost cells that depend on no field outlast writes to the interior, so they are filled in all the copies at once.
static bool fills_constant(const Pass *pass) {
  return pass->program->kernel->thin && !pass->program->kernel->uses_inputs;
}

// Its other ghost cells are stale after that, so nothing of what a slab held before is needed.
static bool writes_all(const Pass *pass) {
  const GenKernel *kernel = pass->program->kernel;
  return !kernel->thin && !kernel->is_listed && box_cells(pass->range) == box_cells(layout_interior(pass->layout));
}

typedef struct {
  Stage *stage;
  Copies *copies;
  Share *share;
} Planner;

static Copy *copy_in(const Planner *planner, const Pass *pass, int n) {
  const GenKernel *kernel = pass->program->kernel;
  if (is_wrap(pass) || (n < kernel->inputs.count && kernel->inputs.items[n].is_gathered)) return NULL;
  Copy *copy = copies_of(planner->copies, planner->share, pass, n);
  if (!copy || copy->stage == planner->stage->count) return copy;
  *copy = (Copy){.slab = copy->slab, .fresh = copy->fresh, .stage = planner->stage->count};
  copy->slab.displacement = pass_displacement(pass, n);
  copy->use.displacement = copy->slab.displacement.by[pass->layout->dim - 1];
  return copy;
}

// False if the copies cannot last through this pass.
static bool plan_forward(const Planner *planner, const Pass *pass, int *lag) {
  int inputs = pass->program->kernel->inputs.count, axis = pass->layout->dim - 1, spent = 0;
  for (int n = 0; n < pass_slab_count(pass); n++) {
    const Copy *copy = copy_in(planner, pass, n);
    if (copy && n < inputs) spent = greater(spent, copy->spent + reach_of(pass, n));
    if (copy) *lag = greater(*lag, lag_allowed(&copy->use, pass, n, axis));
  }
  if (spent > pass->layout->halo[axis]) return false;
  for (int n = pass_slab_count(pass) - 1; n >= 0; n--) {
    Copy *copy = copy_in(planner, pass, n);
    if (copy) lag_note(&copy->use, pass, n, axis, *lag);
    if (copy && n >= inputs) copy->spent = writes_all(pass) ? spent : greater(copy->spent, spent);
  }
  return true;
}

// Returns how far beyond the seams the pass must compute.
static int plan_backward(const Planner *planner, const Pass *pass) {
  int inputs = pass->program->kernel->inputs.count;
  int beyond = fills_constant(pass) ? pass->layout->halo[pass->layout->dim - 1] : 0;
  for (int n = pass_slab_count(pass) - 1; n >= 0; n--) {
    Copy *copy = copy_in(planner, pass, n);
    if (copy && n < inputs) copy->needed = greater(copy->needed, beyond + reach_of(pass, n));
    if (!copy || n < inputs) continue;
    beyond = greater(beyond, copy->needed);
    if (writes_all(pass)) copy->needed = 0;
  }
  return beyond;
}

static bool plan(const Planner *planner) {
  Stage *stage = planner->stage;
  const Batch *whole = planner->share->whole;
  const Pass *first = &whole->passes.items[stage->first];
  for (const Pass *pass = first; pass < whole->passes.items + whole->passes.count && pass->layout == first->layout;
       pass++) {
    StagePass planned = {0};
    if (!copies_note(planner->copies, planner->share, pass)) return false;
    if (!plan_forward(planner, pass, &planned.lag)) break;
    if (is_special(pass)) {
      stage->ends_in_special = true;
      plan_backward(planner, pass);
      break;
    }
    if (!copies_refresh_lines(planner->copies, planner->share, pass)) return false;
    if (!LIST_ADD(stage->passes, planned)) return OUT_OF_MEMORY(planner->share->error);
  }
  for (int n = stage->passes.count - 1; n >= 0; n--) stage->passes.items[n].beyond = plan_backward(planner, first + n);
  for (int n = 0; n < planner->copies->list.count; n++) {
    Copy *copy = &planner->copies->list.items[n];
    if (copy->stage == stage->count && !copies_refresh(copy, copy->needed, planner->share)) return false;
  }
  for (int p = 0; p < stage->passes.count; p++)
    for (int n = first[p].program->kernel->inputs.count; n < pass_slab_count(first + p); n++) {
      Copy *copy = copy_in(planner, first + p, n);
      int beyond = stage->passes.items[p].beyond;
      if (copy && (writes_all(first + p) || beyond < copy->fresh)) copy->fresh = beyond;
    }
  return true;
}

typedef enum { WHOLE, INTERIOR, LOW_EDGE, HIGH_EDGE } Zone;

static bool add_zone(const Stage *stage, Share *share, Zone zone) {
  const Layout *layout = share->whole->passes.items[stage->first].layout;
  Rows own = layout_rows(layout, layout->split.rank), held = layout_with_ghosts(layout, own);
  int low = layout_has_seam(layout, own, 0), high = layout_has_seam(layout, own, 1);
  for (int n = 0; rows_count(own) && n < stage->passes.count; n++) {
    StagePass planned = stage->passes.items[n];
    Rows all = {held.first - low * planned.beyond, held.end + high * planned.beyond};
    Rows inner = {held.first + low * planned.lag, held.end - high * planned.lag};
    Rows zones[] = {all, inner, {all.first, inner.first}, {inner.end, all.end}};
    Piece piece = share_piece(share, stage->first + n);
    if (piece.pass.program->kernel->uses_gathers) windows_skip(&piece);
    if (!is_wrap(&piece.pass) && !share_add_rows(share, piece, zones[zone])) return false;
  }
  return zone == WHOLE || share_run(share);
}

static bool has_interior(const Stage *stage, const Layout *layout) {
  int lag = 0;
  for (int n = 0; n < stage->passes.count; n++) lag = greater(lag, stage->passes.items[n].lag);
  return lag && rows_count(layout_rows(layout, layout->split.rank)) > 2 * (lag + layout->halo[layout->dim - 1]);
}

bool stage_run(Stage *stage, Copies *copies, Share *share, int first) {
  stage->count++, stage->first = first, stage->passes.count = 0, stage->ends_in_special = false;
  if (!plan(&(Planner){stage, copies, share})) return false;
  if (!stage->passes.count && !stage->ends_in_special)
    return FAIL(share->error, "%s reads further than the ranks' halos", share->whole->passes.items[first].label);
  if (!share->exchange.deliveries.count || !has_interior(stage, share->whole->passes.items[stage->first].layout))
    return share_deliver(share) && add_zone(stage, share, WHOLE);
  return share_run(share) && exchange_begin(&share->exchange, share->error) && add_zone(stage, share, INTERIOR) &&
         exchange_end(&share->exchange, share->error) && add_zone(stage, share, LOW_EDGE) &&
         add_zone(stage, share, HIGH_EDGE);
}
