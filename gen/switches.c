#include "gen/switches.h"

#include <stdlib.h>

enum { LEAST_HIDDEN = 16, LEAST_PART = 16 }; // Values, and the part of the kernel, that repay compiling it again.

static bool compares_param(const GenGraph *graph, const GenNode *node) {
  if (!gen_ops[node->op].is_condition || gen_ops[node->op].arity != 2) return false;
  GenOp a = gen_node(graph, node->args[0])->op, b = gen_node(graph, node->args[1])->op;
  return (a == GEN_PARAM && b == GEN_CONSTANT) || (a == GEN_CONSTANT && b == GEN_PARAM);
}

// The values of the walk that only one branch of the choices on a condition needs.
static int count_hidden(const GenKernel *kernel, int condition, int branch, bool *is_live) {
  const GenGraph *graph = &kernel->graph;
  for (int n = 0; n < graph->nodes.count; n++) is_live[n] = false;
  for (int i = 0; i < gen_result_count(kernel); i++) is_live[gen_result(kernel, i)->node] = true;
  for (int n = graph->nodes.count - 1; n >= 0; n--) {
    const GenNode *node = &graph->nodes.items[n];
    bool is_choice = node->op == GEN_WHERE && node->args[0].node == condition;
    for (int i = 0; is_live[n] && i < gen_ops[node->op].arity; i++)
      is_live[node->args[i].node] |= !is_choice || i != branch;
  }
  int hidden = 0;
  for (int i = 0; i < kernel->walk.order.count; i++)
    hidden += !is_live[kernel->walk.order.items[i].node] && gen_node(graph, kernel->walk.order.items[i])->varies;
  return hidden;
}

// Whether some setting would make an operation the same in every cell. An f32 kernel would then do it in f64.
static bool may_change_bits(const GenKernel *kernel, bool *may_settle) {
  const GenGraph *graph = &kernel->graph;
  for (int n = 0; n < graph->nodes.count; n++) may_settle[n] = !graph->nodes.items[n].varies;
  for (int i = 0; kernel->real == GEN_F32 && i < kernel->walk.order.count; i++) {
    int n = kernel->walk.order.items[i].node;
    const GenNode *node = &graph->nodes.items[n];
    bool all_settle = node->varies && gen_ops[node->op].arity;
    for (int arg = 0; arg < gen_ops[node->op].arity; arg++) all_settle &= may_settle[node->args[arg].node];
    if (node->op == GEN_WHERE && may_settle[node->args[0].node])
      may_settle[n] = may_settle[node->args[1].node] || may_settle[node->args[2].node];
    else if (all_settle) return true;
  }
  return false;
}

bool gen_find_switches(GenKernel *kernel) {
  if (kernel->thin || kernel->is_listed || kernel->uses_gathers) return true;
  bool *marks = calloc((size_t)kernel->graph.nodes.count, sizeof *marks);
  if (!marks) return false;
  int least = greater(LEAST_HIDDEN, kernel->walk.order.count / LEAST_PART);
  for (int i = 0; i < kernel->walk.order.count && kernel->switch_count < GEN_MOST_SWITCHES; i++) {
    int n = kernel->walk.order.items[i].node;
    if (compares_param(&kernel->graph, &kernel->graph.nodes.items[n]) &&
        greater(count_hidden(kernel, n, 1, marks), count_hidden(kernel, n, 2, marks)) >= least)
      kernel->switches[kernel->switch_count++] = n;
  }
  if (kernel->switch_count && may_change_bits(kernel, marks)) kernel->switch_count = 0;
  free(marks);
  return true;
}

static const GenNode *compared(const GenKernel *kernel, int n, int side) {
  return gen_node(&kernel->graph, kernel->graph.nodes.items[kernel->switches[n]].args[side]);
}

int gen_switch_param(const GenKernel *kernel, int n) {
  return compared(kernel, n, compared(kernel, n, 1)->op == GEN_PARAM)->slot;
}

bool gen_switch_is_on(const GenKernel *kernel, int n, double value) {
  double args[3] = {0};
  for (int side = 0; side < 2; side++)
    args[side] = compared(kernel, n, side)->op == GEN_PARAM ? value : compared(kernel, n, side)->constant;
  return gen_evaluate(kernel->graph.nodes.items[kernel->switches[n]].op, args) != 0;
}

typedef struct {
  const GenKernel *source;
  unsigned setting;
} Setting;

static GenValue take_branch(GenGraph *graph, int n, GenValue *args, void *context) {
  const Setting *chosen = context;
  GenNode node = graph->nodes.items[n];
  for (int i = 0; node.op == GEN_WHERE && i < chosen->source->switch_count; i++)
    if (node.args[0].node == chosen->source->switches[i]) return args[chosen->setting >> i & 1 ? 1 : 2];
  return gen_apply(graph, node.op, args);
}

GenKernel *gen_switched(const GenKernel *kernel, unsigned setting) {
  GenKernel *copy = gen_kernel_like(kernel);
  if (!copy) return NULL;
  gen_graph_copy(&copy->graph, &kernel->graph);
  bool ok = true;
  for (int n = 0; ok && n < kernel->outputs.count; n++) ok = LIST_ADD(copy->outputs, kernel->outputs.items[n]);
  for (int n = 0; ok && n < kernel->limits.count; n++) ok = LIST_ADD(copy->limits, kernel->limits.items[n]);
  if (ok && !copy->graph.error) gen_rewrite(copy, take_branch, &(Setting){kernel, setting});
  if (ok && !gen_measure(copy)) return copy;
  gen_kernel_free(copy);
  return NULL;
}
