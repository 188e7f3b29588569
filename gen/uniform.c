// What an f32 kernel computes from constants and parameters alone. That is done in f64, and rounded where cells use it.
#include "gen/kernel.h"

#include <stdlib.h>

static void round_for_cells(GenKernel *kernel, const int *places, GenValue value) {
  const GenNode *node = gen_node(&kernel->graph, value);
  if (!node->is_uniform || node->op == GEN_CONSTANT) return;
  GenUniform *uniform = &kernel->uniforms.items[places[value.node]];
  if (uniform->rounded < 0) uniform->rounded = kernel->rounded_uniforms++;
}

bool gen_list_uniforms(GenKernel *kernel) {
  int *places = calloc((size_t)kernel->graph.nodes.count, sizeof *places); // By node, in the list.
  bool ok = places;
  for (int n = 0; ok && n < kernel->walk.order.count; n++) {
    GenUniform uniform = {.value = kernel->walk.order.items[n], .rounded = -1};
    const GenNode *node = gen_node(&kernel->graph, uniform.value);
    for (int i = 0; i < gen_ops[node->op].arity; i++) {
      uniform.args[i] = places[node->args[i].node];
      if (!node->is_uniform) round_for_cells(kernel, places, node->args[i]);
    }
    places[uniform.value.node] = kernel->uniforms.count;
    if (node->is_uniform) ok = LIST_ADD(kernel->uniforms, uniform);
  }
  for (int i = 0; ok && i < gen_result_count(kernel); i++) round_for_cells(kernel, places, *gen_result(kernel, i));
  free(places);
  return ok;
}

void gen_evaluate_uniforms(const GenKernel *kernel, const double *numbers, const int *params, double *values) {
  for (int n = 0; n < kernel->uniforms.count; n++) {
    const GenUniform *uniform = &kernel->uniforms.items[n];
    const GenNode *node = gen_node(&kernel->graph, uniform->value);
    double args[3] = {0};
    for (int i = 0; i < gen_ops[node->op].arity; i++) args[i] = values[uniform->args[i]];
    values[n] = node->op == GEN_CONSTANT ? node->constant
                : node->op == GEN_PARAM  ? numbers[params[node->slot]]
                                         : gen_evaluate(node->op, args);
  }
}
