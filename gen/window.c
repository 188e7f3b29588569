#include "gen/window.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  const GenKernel *source;
  GenKernel *kernel;
  GenValue *rebuilt; // By node of the source.
} Copy;

// By node, the gathers in the longest chain that ends there.
static int *find_levels(const GenKernel *kernel) {
  int *levels = calloc((size_t)kernel->graph.nodes.count, sizeof *levels);
  for (int i = 0; levels && i < kernel->walk.order.count; i++) {
    const GenNode *node = gen_node(&kernel->graph, kernel->walk.order.items[i]);
    int level = 0;
    for (int n = 0; n < gen_ops[node->op].arity; n++) level = greater(level, levels[node->args[n].node]);
    levels[kernel->walk.order.items[i].node] = level + (node->op == GEN_GATHER);
  }
  return levels;
}

int gen_gather_levels(const GenKernel *kernel) {
  int *levels = find_levels(kernel), most = levels ? 0 : -1;
  for (int n = 0; levels && n < kernel->graph.nodes.count; n++) most = greater(most, levels[n]);
  free(levels);
  return most;
}

#define APPLY(op, ...) gen_intern(&copy->kernel->graph, op, (GenValue[]){__VA_ARGS__})

static GenValue constant(const Copy *copy, double value) { return gen_constant(&copy->kernel->graph, value); }

static GenValue window_param(const Copy *copy, const GenNode *gather, int which) {
  int grid = copy->source->inputs.items[gather->slot].is_foreign;
  return gen_leaf(&copy->kernel->graph, GEN_PARAM, copy->source->params.count + grid * GEN_WINDOW_PARAMS + which, NULL);
}

static GenValue counted_from(const Copy *copy, const GenNode *gather, GenValue row, int start) {
  GenValue offset = APPLY(GEN_SUB, row, window_param(copy, gather, start));
  GenValue wrapped = APPLY(GEN_ADD, offset, window_param(copy, gather, GEN_WINDOW_PERIOD));
  return APPLY(GEN_WHERE, APPLY(GEN_LT, offset, constant(copy, 0)), wrapped, offset);
}

static GenValue copy_of(const Copy *copy, GenValue value) {
  return gen_shift(&copy->kernel->graph, copy->rebuilt[value.node], value.at);
}

static GenValue copy_node(const Copy *copy, const GenNode *node) {
  GenGraph *graph = &copy->kernel->graph;
  if (node->op == GEN_CONSTANT) return constant(copy, node->constant);
  if (!gen_ops[node->op].arity) return gen_leaf(graph, node->op, node->slot, (int[3]){0});
  GenValue args[3] = {0};
  for (int n = 0; n < gen_ops[node->op].arity; n++) args[n] = copy_of(copy, node->args[n]);
  if (node->op != GEN_GATHER) return gen_intern(graph, node->op, args);
  GenValue *row = &args[copy->source->inputs.items[node->slot].dim - 1];
  // Lanes past the end of a range compute indices too, which no probe has seen.
  *row = APPLY(GEN_MAX, counted_from(copy, node, *row, GEN_WINDOW_FIRST), constant(copy, 0));
  *row = APPLY(GEN_MIN, *row, window_param(copy, node, GEN_WINDOW_LAST));
  return gen_gather(graph, node->slot, (int)node->constant, args);
}

static void add_probe_outputs(const Copy *copy, const int *levels, int probed_level) {
  const GenKernel *source = copy->source;
  copy->kernel->reduce = GEN_GREATEST, copy->kernel->reduced_axes = 3, copy->kernel->thin = false;
  for (int n = 0; n < 3; n++) copy->kernel->axes[n] = n;
  GenValue nothing = constant(copy, -INFINITY), most[2][GEN_PROBE_OUTPUTS];
  for (int n = 0; n < 2 * GEN_PROBE_OUTPUTS; n++) most[n / GEN_PROBE_OUTPUTS][n % GEN_PROBE_OUTPUTS] = nothing;
  for (int i = 0; i < source->walk.order.count; i++) {
    GenValue value = source->walk.order.items[i];
    const GenNode *node = gen_node(&source->graph, value);
    if (node->op != GEN_GATHER || levels[value.node] > probed_level) continue;
    int axis = source->inputs.items[node->slot].dim - 1, further = (int)node->constant >> axis & 1;
    GenValue row = copy_of(copy, gen_argument(&source->graph, value, axis));
    for (int n = 0; n < GEN_PROBE_OUTPUTS; n++) {
      GenValue counted = n < 2 ? row : counted_from(copy, node, row, GEN_WINDOW_CUT);
      GenValue found = n % 2 ? APPLY(GEN_NEG, counted) : APPLY(GEN_ADD, counted, constant(copy, further));
      GenValue *so_far = &most[source->inputs.items[node->slot].is_foreign][n];
      *so_far = APPLY(GEN_WHERE, APPLY(GEN_LT, *so_far, found), found, *so_far); // This passes over a NaN.
    }
  }
  for (int n = 0; n < 2 * GEN_PROBE_OUTPUTS; n++)
    gen_add_output(copy->kernel, "row", GEN_F64, most[n / GEN_PROBE_OUTPUTS][n % GEN_PROBE_OUTPUTS]);
}

static void copy_results(const Copy *copy) {
  const GenKernel *source = copy->source;
  GenKernel *kernel = copy->kernel;
  for (int n = 0; n < source->outputs.count; n++) {
    GenOutput output = source->outputs.items[n];
    output.value = copy_of(copy, output.value);
    if (!LIST_ADD(kernel->outputs, output)) kernel->graph.error = "out of memory";
  }
  for (int n = 0; n < source->limits.count; n++) {
    GenLimit limit = source->limits.items[n];
    limit.value = copy_of(copy, limit.value);
    limit.most = constant(copy, gen_node(&source->graph, limit.most)->constant);
    if (!LIST_ADD(kernel->limits, limit)) kernel->graph.error = "out of memory";
  }
}

GenKernel *gen_windowed(const GenKernel *kernel, int probed_level) {
  Copy copy = {kernel, gen_kernel_like(kernel), calloc((size_t)kernel->graph.nodes.count, sizeof(GenValue))};
  int *levels = find_levels(kernel);
  bool ok = copy.kernel && copy.rebuilt && levels;
  if (ok) {
    for (int n = 0; n < 2 * GEN_WINDOW_PARAMS; n++) gen_add_param(copy.kernel, "window");
    for (int i = 0; i < kernel->walk.order.count; i++)
      copy.rebuilt[kernel->walk.order.items[i].node] =
          copy_node(&copy, gen_node(&kernel->graph, kernel->walk.order.items[i]));
    if (probed_level) add_probe_outputs(&copy, levels, probed_level);
    else copy_results(&copy);
    ok = !gen_measure(copy.kernel);
  }
  free(levels);
  free(copy.rebuilt);
  if (ok) return copy.kernel;
  gen_kernel_free(copy.kernel);
  return NULL;
}
