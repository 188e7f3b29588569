// Finds the values whose last bit can change a result by much more than that.
#include "gen/kernel.h"

#include <stdlib.h>

enum { COMPARED = 1, STEPPED = 2 };

char *gen_find_deciding(const GenKernel *kernel) {
  const GenGraph *graph = &kernel->graph;
  char *uses = calloc((size_t)graph->nodes.count, 1);
  for (int i = 0; uses && i < kernel->outputs.count; i++)
    if (kernel->outputs.items[i].type == GEN_U8) uses[kernel->outputs.items[i].value.node] = STEPPED;
  for (int n = kernel->walk.order.count - 1; uses && n >= 0; n--) {
    int number = kernel->walk.order.items[n].node;
    const GenNode *node = &graph->nodes.items[number];
    GenOp op = node->op;
    // Nearly all of a limited scheme ends in some inequality, so only what goes straight into one counts.
    int use = op == GEN_FLOOR || op == GEN_MOD || op == GEN_EQ ? STEPPED
              : op == GEN_LT || op == GEN_LE                   ? COMPARED
              : op == GEN_NEG || op == GEN_ABS                 ? uses[number]
                                                               : 0;
    for (int i = 0; i < gen_ops[op].arity; i++)
      uses[node->args[i].node] = (char)(uses[node->args[i].node] | use | (uses[number] & STEPPED));
  }
  return uses;
}
