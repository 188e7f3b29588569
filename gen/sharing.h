// Shifted subexpressions for the CPU. A node that neighbouring cells share is computed once for each cell, at the
// furthest offset that needs it. The loop remembers the rest: earlier columns in registers, earlier rows in a buffer.
#ifndef NEAP_GEN_SHARING_H
#define NEAP_GEN_SHARING_H

#include "gen/kernel.h"

// One node in one plane.
typedef struct {
  int node, z;
  int low[2], high[2]; // The offsets in x and y at which it must be right.
  int rows;            // How many earlier rows are kept.
  int walked;          // The length of the plan's walk once this node is computed.
} GenShared;

// A sparse plan is for a kernel whose guard hides work that neighbours share. Its body has no branch. Instead, a scout
// runs `early` rows ahead, stores the vectors in which the guard is false, and the body skips all that the rest do not
// need.
typedef struct {
  GenKernel kernel; // As the body sees it. It owns nothing.
  bool is_sparse;
  bool *is_shared;        // By node.
  LIST(GenShared) shared; // In the order in which they are computed.
  GenWalk walk;           // The whole loop body.
  int early[2];           // How many columns and rows the loop starts early, to have something to remember.
  int rows;               // Kept in all.
} GenPlan;

// Marks the nodes that are worth sharing, of those whose offsets in a plane are at most `widest` apart along each axis.
// False when memory runs out.
bool gen_choose_shared(const GenKernel *kernel, int widest, bool *is_shared);

// False when memory runs out. The plan must be freed either way.
bool gen_plan(const GenKernel *kernel, GenPlan *plan);
// The same for a loop that may start at most `widest` columns and rows early.
bool gen_plan_within(const GenKernel *kernel, int widest, GenPlan *plan);
void gen_plan_free(GenPlan *plan);

// The index of the shared node that a value is an instance of, or -1.
int gen_plan_find(const GenPlan *plan, GenValue value);
// The one instance that is computed.
GenValue gen_shared_value(const GenShared *shared);
// Whether a value is another instance than that, which the body reads and does not compute.
bool gen_plan_remembers(const GenPlan *plan, GenValue value);
// How many earlier columns the body reads from the row that is `age` rows old; -1 if it reads nothing there.
int gen_plan_columns(const GenPlan *plan, const GenShared *shared, int age);

#endif
