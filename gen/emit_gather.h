// The C emitter's reads at computed places. Those that have the same indices, such as the corners and components of one
// sample, are made in one short loop over the lanes. The processor then waits for all their cache misses at once.
#ifndef NEAP_GEN_EMIT_GATHER_H
#define NEAP_GEN_EMIT_GATHER_H

#include "gen/writer.h"

// Declares the gather at this position with the later ones of its group, unless it has come with an earlier one.
// The writer's context is its plan.
void gen_gather_write_c(GenWriter *writer, const GenWalk *walk, int position);
// Asks for the cells that later points will sample. A vector's own misses are too few to keep the memory busy.
void gen_gather_write_lookahead(GenWriter *writer, const GenWalk *walk);

#endif
