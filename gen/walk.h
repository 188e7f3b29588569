// Lists the values that some results depend on, each once and after its arguments.
#ifndef NEAP_GEN_WALK_H
#define NEAP_GEN_WALK_H

#include "gen/graph.h"

typedef struct {
  const bool *stop_at; // Optional, by node: these are listed, but their arguments are not.
  LIST(GenValue) order;
  GenMap positions;
  int branch_start, branch_end; // The part of the order that the kernel's guard can skip; it ends with the choices.
  bool failed;                  // Memory ran out.
} GenWalk;

void gen_walk(GenWalk *walk, const GenGraph *graph, GenValue value);
// The same, but goes into the value's arguments even if the walk stops at its node.
void gen_walk_through(GenWalk *walk, const GenGraph *graph, GenValue value);
int gen_walk_position(const GenWalk *walk, GenValue value);
void gen_walk_free(GenWalk *walk);

#endif
