#include "gen/sharing.h"

#include <stdlib.h>
#include <string.h>

enum {
  MOST_ROWS = 256,   // The buffer lives on the stack.
  MOST_SCOUTED = 31, // Rows: each is a bit of a word.
};

int gen_plan_find(const GenPlan *plan, GenValue value) {
  for (int n = 0; plan->is_shared[value.node] && n < plan->shared.count; n++)
    if (plan->shared.items[n].node == value.node && plan->shared.items[n].z == value.at[2]) return n;
  return -1;
}

GenValue gen_shared_value(const GenShared *shared) {
  return (GenValue){shared->node, {(int16_t)shared->high[0], (int16_t)shared->high[1], (int16_t)shared->z}};
}

bool gen_plan_remembers(const GenPlan *plan, GenValue value) {
  int found = gen_plan_find(plan, value);
  return found >= 0 && gen_key(value) != gen_key(gen_shared_value(&plan->shared.items[found]));
}

int gen_plan_columns(const GenPlan *plan, const GenShared *shared, int age) {
  for (int columns = shared->high[0] - shared->low[0]; columns >= 0; columns--) {
    GenValue value = {shared->node,
                      {(int16_t)(shared->high[0] - columns), (int16_t)(shared->high[1] - age), (int16_t)shared->z}};
    if (gen_walk_position(&plan->walk, value) >= 0) return columns;
  }
  return -1;
}

// Widens the shared nodes that a walk reads, given that it must be right at the offsets of `reader`.
static bool demand(GenPlan *plan, const GenWalk *walk, GenShared reader) {
  for (int i = 0; i < walk->order.count; i++) {
    GenValue value = walk->order.items[i];
    if (!plan->is_shared[value.node] || value.node == reader.node) continue;
    GenShared wanted = {.node = value.node, .z = value.at[2]};
    int found = gen_plan_find(plan, value);
    for (int axis = 0; axis < 2; axis++) {
      wanted.low[axis] = reader.low[axis] + value.at[axis];
      wanted.high[axis] = reader.high[axis] + value.at[axis];
      if (found < 0) continue;
      wanted.low[axis] = lesser(wanted.low[axis], plan->shared.items[found].low[axis]);
      wanted.high[axis] = greater(wanted.high[axis], plan->shared.items[found].high[axis]);
    }
    if (found >= 0) plan->shared.items[found] = wanted;
    else if (!LIST_ADD(plan->shared, wanted)) return false;
  }
  return !walk->failed;
}

static bool find_offsets(const GenKernel *kernel, GenPlan *plan) {
  GenWalk walk = {.stop_at = plan->is_shared};
  gen_walk_outputs(kernel, &walk);
  bool ok = demand(plan, &walk, (GenShared){.node = -1});
  gen_walk_free(&walk);
  // Users come after their arguments, so going backward meets each node with all its offsets known.
  for (int node = kernel->graph.nodes.count - 1; ok && node >= 0; node--)
    for (int n = 0; ok && plan->is_shared[node] && n < plan->shared.count; n++) {
      GenShared shared = plan->shared.items[n];
      if (shared.node != node) continue;
      walk = (GenWalk){.stop_at = plan->is_shared};
      gen_walk_through(&walk, &kernel->graph, (GenValue){node, {0, 0, (int16_t)shared.z}});
      ok = demand(plan, &walk, shared);
      gen_walk_free(&walk);
    }
  return ok;
}

static int by_node(const void *first, const void *second) {
  const GenShared *a = first, *b = second;
  return a->node != b->node ? a->node - b->node : a->z - b->z;
}

static bool walk_body(const GenKernel *kernel, GenPlan *plan) {
  if (plan->shared.count) qsort(plan->shared.items, (size_t)plan->shared.count, sizeof(GenShared), by_node);
  plan->walk = (GenWalk){.stop_at = plan->is_shared};
  for (int n = 0; n < plan->shared.count; n++) {
    gen_walk_through(&plan->walk, &kernel->graph, gen_shared_value(&plan->shared.items[n]));
    plan->shared.items[n].walked = plan->walk.order.count;
  }
  gen_walk_outputs(kernel, &plan->walk);

  for (int n = 0; n < plan->shared.count; n++) {
    GenShared *shared = &plan->shared.items[n];
    for (int axis = 0; axis < 2; axis++)
      plan->early[axis] = greater(plan->early[axis], shared->high[axis] - shared->low[axis]);
    shared->rows = shared->high[1] - shared->low[1];
    while (shared->rows > 0 && gen_plan_columns(plan, shared, shared->rows) < 0) shared->rows--;
    plan->rows += shared->rows;
  }
  return !plan->walk.failed;
}

static bool make_plan(const GenKernel *kernel, GenPlan *plan, int widest) {
  memset(plan, 0, sizeof *plan);
  plan->kernel = *kernel;
  plan->is_shared = calloc((size_t)kernel->graph.nodes.count, sizeof(bool));
  return plan->is_shared &&
         (!widest || (gen_choose_shared(kernel, widest, plan->is_shared) && find_offsets(kernel, plan))) &&
         walk_body(kernel, plan);
}

bool gen_plan(const GenKernel *kernel, GenPlan *plan) { return gen_plan_within(kernel, 2 * GEN_MAX_REACH, plan); }

bool gen_plan_within(const GenKernel *kernel, int widest, GenPlan *plan) {
  bool share = kernel->reduce == GEN_STORE && !kernel->thin && !kernel->is_listed;
  if (share && kernel->choices.count) {
    GenKernel unguarded = *kernel;
    unguarded.choices.count = 0;
    unguarded.guarded = (GenMap){0};
    if (!make_plan(&unguarded, plan, widest)) return false;
    // A branch cannot share, so it would cost twice as much as the whole of this body.
    plan->is_sparse = kernel->walk.branch_end - kernel->walk.branch_start > 2 * plan->walk.order.count &&
                      plan->rows <= MOST_ROWS && plan->early[1] <= MOST_SCOUTED;
    if (plan->is_sparse) return true;
    gen_plan_free(plan);
  }
  if (!make_plan(kernel, plan, share ? widest : 0)) return false;
  if (plan->rows <= MOST_ROWS) return true;
  gen_plan_free(plan);
  return make_plan(kernel, plan, 0);
}

void gen_plan_free(GenPlan *plan) {
  gen_walk_free(&plan->walk);
  free(plan->shared.items);
  free(plan->is_shared);
}
