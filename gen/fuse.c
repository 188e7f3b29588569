// In f32, a product that is only added or subtracted becomes part of a fused multiply-add. The choice is made on
// the graph, so it is the same wherever a cell falls in a vector or a tile. Devices need not fuse, so nothing that
// is later compared or rounded is fused; and f64 is left alone, to have the same bits on every device.
#include "gen/kernel.h"

#include <stdlib.h>

typedef struct {
  bool live, decides, has_other_use;
} Note;

static bool is_fusable(const GenGraph *graph, const Note *notes, GenValue value) {
  return gen_node(graph, value)->op == GEN_MUL && gen_node(graph, value)->varies && !notes[value.node].has_other_use;
}

static void take_notes(const GenKernel *kernel, Note *notes) {
  const GenGraph *graph = &kernel->graph;
  for (int i = 0; i < kernel->outputs.count; i++)
    notes[kernel->outputs.items[i].value.node] = (Note){true, kernel->outputs.items[i].type == GEN_U8, true};
  for (int n = graph->nodes.count - 1; n >= 0; n--) {
    const GenNode *node = &graph->nodes.items[n];
    bool decides = notes[n].decides || node->op == GEN_FLOOR || node->op == GEN_MOD || gen_ops[node->op].is_condition;
    for (int i = 0; notes[n].live && i < gen_ops[node->op].arity; i++) {
      Note *argument = &notes[node->args[i].node];
      argument->live = true;
      argument->decides |= decides;
      // A product less a shifted copy of itself must stay exactly zero on a uniform field.
      argument->has_other_use |=
          decides || (node->op != GEN_ADD && node->op != GEN_SUB) || node->args[0].node == node->args[1].node;
    }
  }
}

static GenValue fuse(GenGraph *graph, int n, GenValue *rewritten, void *notes) {
  GenNode node = graph->nodes.items[n];
  for (int i = 1; i >= 0 && (node.op == GEN_ADD || node.op == GEN_SUB); i--) {
    if (!is_fusable(graph, notes, node.args[i]) || gen_node(graph, rewritten[i])->op != GEN_MUL) continue;
    GenValue args[3] = {gen_argument(graph, rewritten[i], 0), gen_argument(graph, rewritten[i], 1), rewritten[1 - i]};
    if (node.op == GEN_SUB) args[i ? 0 : 2] = gen_apply(graph, GEN_NEG, &args[i ? 0 : 2]);
    return gen_intern(graph, GEN_FMA, args);
  }
  return gen_apply(graph, node.op, rewritten);
}

void gen_fuse_products(GenKernel *kernel) {
  Note *notes = gen_notes(&kernel->graph, sizeof *notes);
  if (!notes) return;
  take_notes(kernel, notes);
  gen_rewrite(kernel, fuse, notes);
  free(notes);
}
