// Derivatives of a graph. They are more nodes of the same graph, so they are simplified and shared like any others.
#ifndef NEAP_GEN_DERIVATIVE_H
#define NEAP_GEN_DERIVATIVE_H

#include "gen/graph.h"

// Whether a value comes from outside the graph: from a field, a parameter or a random stream.
bool gen_is_read(const GenGraph *graph, GenValue value);

// What the change d of argument `index` adds to that of y = op(x[0], x[1]), where op makes no choice.
GenValue gen_chain(GenGraph *graph, GenValue y, const GenValue *x, int index, GenValue d);

// The derivative of a value by one read, with all other reads held fixed, in forward mode. A condition or a floor has
// none. Where a rule would divide zero by zero, as that of |u| does at rest, the derivative is zero.
GenValue gen_derivative(GenGraph *graph, GenValue value, GenValue read);

#endif
