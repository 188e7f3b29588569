// Finds the kernel's guard: the condition whose true branches cost the most.
#include "gen/kernel.h"

#include <stdlib.h>

enum { WORTH_A_BRANCH = 24 }; // In additions.

// One value of the kernel's walk.
typedef struct {
  int args[3]; // Their positions in the walk.
  bool is_output, is_lone_choice, was_tried;
  bool is_choice, follows_choice, is_needed; // For the condition being tried.
} Entry;

static const GenNode *node_at(const GenKernel *kernel, int position) {
  return gen_node(&kernel->graph, kernel->walk.order.items[position]);
}

// Marks the choices on a condition and all that is needed where it is false. Returns the cost that a false one saves.
static int try_condition(const GenKernel *kernel, Entry *entries, int condition) {
  int count = kernel->walk.order.count, cost = 0;
  for (int n = 0; n < count; n++) {
    Entry *entry = &entries[n];
    entry->follows_choice = false;
    for (int i = 0; i < gen_ops[node_at(kernel, n)->op].arity; i++)
      entry->follows_choice |= entries[entry->args[i]].is_choice || entries[entry->args[i]].follows_choice;
    entry->is_choice = entry->is_lone_choice && entry->args[0] == condition && !entry->follows_choice;
    entry->is_needed = entry->is_output;
  }
  for (int n = count - 1; n >= 0; n--) {
    const GenNode *node = node_at(kernel, n);
    if (!entries[n].is_needed || entries[n].is_choice)
      cost += node->varies ? gen_ops[node->op].cost + (node->op == GEN_LOAD) : 0;
    for (int i = 0; entries[n].is_needed && i < gen_ops[node->op].arity; i++)
      entries[entries[n].args[i]].is_needed |= !entries[n].is_choice || i != 1;
  }
  return cost;
}

static void describe(const GenKernel *kernel, Entry *entries, int *instances) {
  const GenWalk *walk = &kernel->walk;
  for (int n = 0; n < walk->order.count; n++) instances[walk->order.items[n].node]++;
  for (int n = 0; n < walk->order.count; n++) {
    GenValue value = walk->order.items[n];
    for (int i = 0; i < gen_ops[node_at(kernel, n)->op].arity; i++)
      entries[n].args[i] = gen_walk_position(walk, gen_argument(&kernel->graph, value, i));
    // A choice that neighbours share is left to be computed once for them all.
    entries[n].is_lone_choice =
        node_at(kernel, n)->op == GEN_WHERE && node_at(kernel, n)->varies && instances[value.node] == 1;
  }
  for (int i = 0; i < gen_result_count(kernel); i++)
    entries[gen_walk_position(walk, *gen_result(kernel, i))].is_output = true;
}

bool gen_find_guard(GenKernel *kernel) {
  int count = kernel->walk.order.count, best = -1, best_cost = WORTH_A_BRANCH - 1;
  Entry *entries = calloc((size_t)count + 1, sizeof *entries);
  int *instances = calloc((size_t)kernel->graph.nodes.count, sizeof *instances);
  bool ok = entries && instances;
  if (ok) describe(kernel, entries, instances);
  for (int n = 0; ok && n < count; n++) {
    int condition = entries[n].args[0];
    if (!entries[n].is_lone_choice || entries[condition].was_tried) continue;
    entries[condition].was_tried = true;
    int cost = try_condition(kernel, entries, condition);
    if (cost > best_cost) best = condition, best_cost = cost;
  }
  if (best >= 0) try_condition(kernel, entries, best);
  for (int n = 0; ok && best >= 0 && n < count; n++) {
    GenValue value = kernel->walk.order.items[n];
    if (entries[n].is_choice) ok = LIST_ADD(kernel->choices, value);
    else if (!entries[n].is_needed) ok = gen_map_add(&kernel->guarded, gen_key(value), n);
  }
  free(entries);
  free(instances);
  return ok;
}

bool gen_is_guarded(const GenKernel *kernel, GenValue value) {
  return gen_map_get(&kernel->guarded, gen_key(value)) >= 0;
}

// Walks what a true branch shares with the rest of the kernel.
static void walk_unguarded(const GenKernel *kernel, GenWalk *walk, GenValue value, GenMap *seen) {
  if (!gen_is_guarded(kernel, value)) {
    gen_walk(walk, &kernel->graph, value);
  } else if (gen_map_get(seen, gen_key(value)) < 0 && !(walk->stop_at && walk->stop_at[value.node])) {
    walk->failed |= !gen_map_add(seen, gen_key(value), 0);
    for (int i = 0; i < gen_ops[gen_node(&kernel->graph, value)->op].arity; i++)
      walk_unguarded(kernel, walk, gen_argument(&kernel->graph, value, i), seen);
  }
}

void gen_walk_outputs(const GenKernel *kernel, GenWalk *walk) {
  const GenGraph *graph = &kernel->graph;
  GenMap seen = {0};
  for (int n = 0; n < kernel->choices.count; n++)
    for (int i = 0; i < 3; i++) walk_unguarded(kernel, walk, gen_argument(graph, kernel->choices.items[n], i), &seen);
  gen_map_free(&seen);
  walk->branch_start = walk->order.count;
  for (int n = 0; n < kernel->choices.count; n++)
    gen_walk(walk, graph, gen_argument(graph, kernel->choices.items[n], 1));
  for (int n = 0; n < kernel->choices.count; n++) gen_walk(walk, graph, kernel->choices.items[n]);
  walk->branch_end = walk->order.count;
  for (int i = 0; i < gen_result_count(kernel); i++) gen_walk(walk, graph, *gen_result(kernel, i));
}
