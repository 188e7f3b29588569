// Moves signs and powers of two outward, where they meet and merge: 0.5 * a + 0.5 * b becomes 0.5 * (a + b), and
// dt * (0.5 * a) becomes (0.5 * dt) * a. That changes no bit, short of underflow. Staggered grids are full of halves.
#include "gen/kernel.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_DOUBLINGS = 8 }; // A greater factor may be there to keep a value in range.

typedef struct {
  double factor; // A power of two, of either sign.
  GenValue rest;
} Scaled;

static GenValue binary(GenGraph *graph, GenOp op, GenValue a, GenValue b) {
  return gen_apply(graph, op, (GenValue[]){a, b});
}

static GenValue times(GenGraph *graph, double factor, GenValue value) {
  return binary(graph, GEN_MUL, gen_constant(graph, factor), value);
}

static bool is_small_power_of_two(const GenNode *node) {
  int exponent;
  return node->op == GEN_CONSTANT && frexp(node->constant, &exponent) == 0.5 && abs(exponent - 1) <= MOST_DOUBLINGS;
}

static Scaled split(const GenGraph *graph, GenValue value) {
  const GenNode *node = gen_node(graph, value);
  if (node->varies && node->op == GEN_NEG) {
    Scaled inner = split(graph, gen_argument(graph, value, 0));
    return (Scaled){-inner.factor, inner.rest};
  }
  for (int i = 0; node->varies && node->op == GEN_MUL && i < 2; i++)
    if (is_small_power_of_two(gen_node(graph, node->args[i])))
      return (Scaled){gen_node(graph, node->args[i])->constant, gen_argument(graph, value, 1 - i)};
  return (Scaled){1, value};
}

static GenValue hoist_from_product(GenGraph *graph, Scaled a, Scaled b) {
  double factor = a.factor * b.factor;
  if (!gen_node(graph, a.rest)->varies) return binary(graph, GEN_MUL, times(graph, factor, a.rest), b.rest);
  if (!gen_node(graph, b.rest)->varies) return binary(graph, GEN_MUL, times(graph, factor, b.rest), a.rest);
  return times(graph, factor, binary(graph, GEN_MUL, a.rest, b.rest));
}

static GenValue hoist_from_sum(GenGraph *graph, Scaled a, Scaled b) {
  if (a.factor == b.factor) return times(graph, a.factor, binary(graph, GEN_ADD, a.rest, b.rest));
  // A value's differences all point one way, so that neighbours share them.
  bool is_backward = a.rest.node == b.rest.node ? gen_key(a.rest) < gen_key(b.rest) : a.factor < 0;
  return is_backward ? times(graph, b.factor, binary(graph, GEN_SUB, b.rest, a.rest))
                     : times(graph, a.factor, binary(graph, GEN_SUB, a.rest, b.rest));
}

static GenValue hoist(GenGraph *graph, int n, GenValue *args, void *context) {
  (void)context;
  GenOp op = graph->nodes.items[n].op;
  if (!graph->nodes.items[n].varies) return gen_apply(graph, op, args);
  Scaled a = split(graph, args[0]), b = split(graph, args[gen_ops[op].arity > 1]);
  if (op == GEN_SUB) b.factor = -b.factor;
  if (op == GEN_MUL) return hoist_from_product(graph, a, b);
  if (op == GEN_ABS) return times(graph, fabs(a.factor), gen_apply(graph, op, &a.rest));
  if ((op == GEN_ADD || op == GEN_SUB) && fabs(a.factor) == fabs(b.factor)) return hoist_from_sum(graph, a, b);
  if ((op == GEN_MIN || op == GEN_MAX) && a.factor == b.factor && a.factor > 0)
    return times(graph, a.factor, binary(graph, op, a.rest, b.rest));
  return gen_apply(graph, op, args);
}

// The operations in a cell that the outputs take, if neighbours share all that they can.
static int count_operations(GenKernel *kernel) {
  GenGraph *graph = &kernel->graph;
  bool *is_live = gen_notes(graph, sizeof *is_live);
  if (!is_live) return 0;
  for (int i = 0; i < kernel->outputs.count; i++) is_live[kernel->outputs.items[i].value.node] = true;
  int count = 0;
  for (int n = graph->nodes.count - 1; n >= 0; n--) {
    const GenNode *node = &graph->nodes.items[n];
    count += is_live[n] && node->varies;
    for (int i = 0; is_live[n] && i < gen_ops[node->op].arity; i++) is_live[node->args[i].node] = true;
  }
  free(is_live);
  return count;
}

void gen_hoist_factors(GenKernel *kernel) {
  // The halves in a gather's indices must stay where they are, and the new nodes must fit.
  for (int i = 0; i < kernel->inputs.count; i++)
    if (kernel->inputs.items[i].is_gathered) return;
  if (kernel->graph.nodes.count > GEN_MAX_NODES / 4) return;
  int results = gen_result_count(kernel), operations = count_operations(kernel);
  GenValue *before = calloc((size_t)results + 1, sizeof *before);
  if (!before) {
    kernel->graph.error = "out of memory";
    return;
  }
  for (int i = 0; i < results; i++) before[i] = *gen_result(kernel, i);
  gen_rewrite(kernel, hoist, NULL);
  // A factor that meets no other is applied to each of its value's products, which can be more work.
  if (count_operations(kernel) >= operations)
    for (int i = 0; i < results; i++) *gen_result(kernel, i) = before[i];
  free(before);
}
