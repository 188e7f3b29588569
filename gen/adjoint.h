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

// What the derivatives are taken by: inputs and parameters by slot, and by node any values at which to stop short.
typedef struct {
  const bool *inputs, *params, *stops;
  int most_points; // Unless 0, a transposed adjoint also stops at a linear stencil that has more of one node.
} GenWanted;

// A value that is used at more offsets than one of its users, as a face's flux is by the cells on either side.
typedef struct {
  GenValue value; // At the middle one of those.
  int level;      // The most joints on any way to it, itself included.
} GenJoint;

typedef LIST(GenJoint) GenJoints;

// Lists the loads, gathers and parameters that a value changes smoothly with. Failures show in the graph's error.
void gen_list_sources(GenGraph *graph, GenValue value, GenValues *sources);

// Marks the clips, such as h = max(h + dh, 0), that a field's new value ends with: a min or a max of which only one
// argument changes with the old values. That one keeps all of the adjoint at a tie, or it would be halved in every
// step.
void gen_mark_clips(GenGraph *graph, GenValue output, GenWanted old);

// From the adjoints of some values, gives those of the wanted reads and the stops, which need no condition.
// If `is_transposed`, the cell is that of the read and not of the values: each input has one adjoint, which is the sum
// of what all cells pass to it. Offsets are then negated, and only loads may be wanted.
void gen_pull(GenGraph *graph, const GenAdjoints *seeds, GenWanted wanted, bool is_transposed, GenAdjoints *reads);

// Lists the joints between some values and the wanted reads. An adjoint that is cut there repeats little work.
void gen_list_joints(GenGraph *graph, const GenValues *values, GenWanted wanted, GenJoints *joints);

// The value, with one leaf in it replaced.
GenValue gen_substitute(GenGraph *graph, GenValue value, GenValue leaf, GenValue replacement);

#endif
