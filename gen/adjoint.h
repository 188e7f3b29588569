// Derivatives of a graph in reverse mode. The adjoint of a value is the derivative of one final number by it.
#ifndef NEAP_GEN_ADJOINT_H
#define NEAP_GEN_ADJOINT_H

#include "gen/graph.h"

// The adjoint of a value, which is zero wherever the condition is false, whatever `adjoint` holds there.
typedef struct {
  GenValue of, adjoint, where;
} GenAdjoint;

typedef LIST(GenAdjoint) GenAdjoints;
typedef LIST(GenValue) GenValues;

// By slot, what the derivatives are taken by.
typedef struct {
  const bool *inputs, *params;
} GenWanted;

// Lists the loads, gathers and parameters that a value changes smoothly with. Failures show in the graph's error.
void gen_list_sources(GenGraph *graph, GenValue value, GenValues *sources);

// From the adjoints of some values, gives those of the wanted reads, which need no condition.
// If `is_transposed`, the cell is that of the read and not of the values: each input has one adjoint, which is the sum
// of what all cells pass to it. Offsets are then negated, and only loads may be wanted.
void gen_pull(GenGraph *graph, const GenAdjoints *seeds, GenWanted wanted, bool is_transposed, GenAdjoints *reads);

// The value, with one leaf in it replaced.
GenValue gen_substitute(GenGraph *graph, GenValue value, GenValue leaf, GenValue replacement);

#endif
