#include "gen/walk.h"

#include <stdlib.h>

int gen_walk_position(const GenWalk *walk, GenValue value) { return gen_map_get(&walk->positions, gen_key(value)); }

static void visit(GenWalk *walk, const GenGraph *graph, GenValue value, bool open) {
  if (walk->failed || gen_walk_position(walk, value) >= 0) return;
  for (int i = 0; open && i < gen_ops[gen_node(graph, value)->op].arity; i++)
    gen_walk(walk, graph, gen_argument(graph, value, i));
  if (!gen_map_add(&walk->positions, gen_key(value), walk->order.count) || !LIST_ADD(walk->order, value))
    walk->failed = true;
}

void gen_walk(GenWalk *walk, const GenGraph *graph, GenValue value) {
  visit(walk, graph, value, !walk->stop_at || !walk->stop_at[value.node]);
}

void gen_walk_through(GenWalk *walk, const GenGraph *graph, GenValue value) { visit(walk, graph, value, true); }

void gen_walk_free(GenWalk *walk) {
  free(walk->order.items);
  gen_map_free(&walk->positions);
  *walk = (GenWalk){0};
}
