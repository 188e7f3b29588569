// a / b becomes a * (1 / b) when b is the same in every cell, or divides more than one numerator.
// A quotient that is rounded or compared stays a true division, because its last bit decides the answer.
#include "gen/kernel.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  bool live;
  bool exact;
  int numerators;
} Note;

static bool depends_on_last_bit(GenOp op) {
  return op == GEN_FLOOR || op == GEN_MOD || op == GEN_NEG || gen_ops[op].is_condition;
}

static void take_notes(const GenKernel *kernel, Note *notes) {
  const GenGraph *graph = &kernel->graph;
  for (int i = 0; i < kernel->outputs.count; i++) notes[kernel->outputs.items[i].value.node].live = true;
  for (int n = graph->nodes.count - 1; n >= 0; n--) {
    const GenNode *node = &graph->nodes.items[n];
    if (!notes[n].live) continue;
    bool exact = depends_on_last_bit(node->op) && (node->op != GEN_NEG || notes[n].exact);
    for (int i = 0; i < gen_ops[node->op].arity; i++) {
      notes[node->args[i].node].live = true;
      notes[node->args[i].node].exact |= exact;
    }
    if (node->op == GEN_DIV && !notes[n].exact) notes[node->args[1].node].numerators++;
  }
}

static bool wants_reciprocal(const GenGraph *graph, const Note *notes, int n) {
  const GenNode *node = &graph->nodes.items[n];
  if (node->op != GEN_DIV || !node->varies || notes[n].exact) return false;
  const GenNode *divisor = gen_node(graph, node->args[1]);
  if (divisor->op == GEN_CONSTANT) return isnormal((float)(1 / divisor->constant));
  return !divisor->varies || notes[node->args[1].node].numerators > 1;
}

static GenValue share(GenGraph *graph, int n, GenValue *args, void *notes) {
  if (!wants_reciprocal(graph, notes, n)) return gen_apply(graph, graph->nodes.items[n].op, args);
  args[1] = gen_apply(graph, GEN_DIV, (GenValue[]){gen_constant(graph, 1), args[1]});
  return gen_apply(graph, GEN_MUL, args);
}

void gen_share_reciprocals(GenKernel *kernel) {
  Note *notes = gen_notes(&kernel->graph, sizeof *notes);
  if (!notes) return;
  take_notes(kernel, notes);
  gen_rewrite(kernel, share, notes);
  free(notes);
}
