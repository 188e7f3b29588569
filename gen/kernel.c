#include "gen/kernel.h"

#include "gen/switches.h"

#include <stdlib.h>

const GenTypeInfo gen_types[GEN_TYPE_COUNT] = {
    [GEN_F64] = {"f64", 8}, [GEN_F32] = {"f32", 4}, [GEN_F16] = {"f16", 2}, [GEN_U8] = {"u8", 1}};

GenName gen_name(const char *text) {
  GenName name = {{0}};
  size_t length = 0;
  for (; *text && length + 1 < sizeof name.text; text++) {
    char c = *text;
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9')) name.text[length++] = c;
    else if (length && name.text[length - 1] != '_') name.text[length++] = '_'; // GLSL reserves "__".
  }
  return name;
}

GenKernel *gen_kernel_new(const char *name, int dim) {
  GenKernel *kernel = malloc(sizeof *kernel);
  if (!kernel) return NULL;
  *kernel = (GenKernel){.name = gen_name(name), .dim = dim, .axes = {0, 1, 2}};
  if (gen_graph_init(&kernel->graph)) return kernel;
  gen_kernel_free(kernel);
  return NULL;
}

GenKernel *gen_kernel_like(const GenKernel *source) {
  GenKernel *kernel = gen_kernel_new(source->name.text, source->dim);
  if (!kernel) return NULL;
  kernel->real = source->real, kernel->reduce = source->reduce, kernel->reduced_axes = source->reduced_axes;
  kernel->thin = source->thin, kernel->is_listed = source->is_listed, kernel->has_repeats = source->has_repeats;
  kernel->is_on_points = source->is_on_points;
  for (int n = 0; n < 3; n++) kernel->axes[n] = source->axes[n];
  for (int n = 0; n < source->inputs.count; n++) {
    const GenInput *input = &source->inputs.items[n];
    if (!LIST_ADD(kernel->inputs, (GenInput){.name = input->name,
                                             .type = input->type,
                                             .is_gathered = input->is_gathered,
                                             .is_foreign = input->is_foreign,
                                             .is_listed = input->is_listed,
                                             .dim = input->dim,
                                             .margin = input->margin}))
      kernel->graph.error = "out of memory";
  }
  for (int n = 0; n < source->params.count; n++) gen_add_param(kernel, source->params.items[n].text);
  return kernel;
}

GenKernel *gen_kernel_copy(const GenKernel *source, const char *name) {
  GenKernel *kernel = gen_kernel_like(source);
  if (!kernel) return NULL;
  kernel->name = gen_name(name), kernel->reduced_axes = 0;
  for (int n = 0; n < 3; n++) kernel->axes[n] = n;
  gen_graph_copy(&kernel->graph, &source->graph);
  return kernel;
}

void gen_kernel_free(GenKernel *kernel) {
  if (!kernel) return;
  gen_graph_free(&kernel->graph);
  gen_walk_free(&kernel->walk);
  gen_map_free(&kernel->guarded);
  free(kernel->choices.items);
  free(kernel->inputs.items);
  free(kernel->params.items);
  free(kernel->outputs.items);
  free(kernel->limits.items);
  free(kernel->uniforms.items);
  free(kernel);
}

int gen_add_input(GenKernel *kernel, const char *name, GenType type) {
  if (!LIST_ADD(kernel->inputs, (GenInput){.name = gen_name(name), .type = type}))
    kernel->graph.error = "out of memory";
  return kernel->inputs.count - 1;
}

int gen_add_param(GenKernel *kernel, const char *name) {
  if (!LIST_ADD(kernel->params, gen_name(name))) kernel->graph.error = "out of memory";
  return kernel->params.count - 1;
}

int gen_add_output(GenKernel *kernel, const char *name, GenType type, GenValue value) {
  if (!LIST_ADD(kernel->outputs, (GenOutput){.name = gen_name(name), .type = type, .value = value}))
    kernel->graph.error = "out of memory";
  return kernel->outputs.count - 1;
}

int gen_add_limit(GenKernel *kernel, GenValue value, double most) {
  GenGraph *graph = &kernel->graph;
  bool is_squared = gen_node(graph, value)->op == GEN_SQRT && most >= 0;
  GenLimit limit = {is_squared ? gen_argument(graph, value, 0) : value,
                    gen_constant(graph, is_squared ? most * most : most), is_squared};
  if (!LIST_ADD(kernel->limits, limit)) graph->error = "out of memory";
  return kernel->limits.count - 1;
}

void gen_rewrite(GenKernel *kernel, GenRule *rule, void *context) {
  GenGraph *graph = &kernel->graph;
  int count = graph->nodes.count;
  GenValue *rebuilt = gen_notes(graph, sizeof *rebuilt); // Node 0 marks those that nothing depends on.
  if (!rebuilt) return;
  for (int i = 0; i < gen_result_count(kernel); i++)
    rebuilt[gen_result(kernel, i)->node].node = gen_result(kernel, i)->node;
  for (int n = count - 1; n > 0; n--) {
    const GenNode *node = &graph->nodes.items[n];
    for (int i = 0; rebuilt[n].node && i < gen_ops[node->op].arity; i++)
      rebuilt[node->args[i].node].node = node->args[i].node;
  }
  for (int n = 1; n < count; n++) {
    GenNode node = graph->nodes.items[n];
    if (!rebuilt[n].node || !gen_ops[node.op].arity) continue;
    for (int i = 0; i < gen_ops[node.op].arity; i++)
      node.args[i] = gen_shift(graph, rebuilt[node.args[i].node], node.args[i].at);
    graph->origin = node.origin;
    rebuilt[n] = node.op == GEN_GATHER ? gen_gather(graph, node.slot, (int)node.constant, node.args)
                                       : rule(graph, n, node.args, context);
  }
  for (int i = 0; i < gen_result_count(kernel); i++) {
    GenValue *value = gen_result(kernel, i);
    *value = gen_shift(graph, rebuilt[value->node], value->at);
  }
  free(rebuilt);
}

static void note_read(GenInput *input, const int16_t at[3]) {
  input->used = true;
  input->reads++;
  input->reads_own |= !at[0] && !at[1] && !at[2];
  input->diagonal |= (at[0] != 0) + (at[1] != 0) + (at[2] != 0) > 1;
  for (int axis = 0; axis < 3; axis++) {
    if (at[axis] < input->low[axis]) input->low[axis] = at[axis];
    if (at[axis] > input->high[axis]) input->high[axis] = at[axis];
  }
}

static bool count_shared_rows(GenKernel *kernel) {
  struct {
    bool is_seen;
    int low, high;
  } *rows = calloc((size_t)kernel->graph.nodes.count, sizeof *rows); // By node.
  if (!rows) return false;
  for (int n = 0; n < kernel->walk.order.count; n++) {
    int node = kernel->walk.order.items[n].node, y = kernel->walk.order.items[n].at[1];
    if (!gen_ops[kernel->graph.nodes.items[node].op].arity) continue;
    rows[node].low = rows[node].is_seen ? lesser(rows[node].low, y) : y;
    rows[node].high = rows[node].is_seen ? greater(rows[node].high, y) : y;
    rows[node].is_seen = true;
    kernel->shared_rows = greater(kernel->shared_rows, rows[node].high - rows[node].low);
  }
  free(rows);
  return true;
}

const char *gen_finish(GenKernel *kernel) {
  GenGraph *graph = &kernel->graph;
  if (!graph->error && kernel->real == GEN_F32 && gen_split_offsets(kernel) && kernel->is_far) kernel->real = GEN_F64;
  if (!graph->error) gen_share_reciprocals(kernel);
  if (!graph->error) (kernel->real == GEN_F32 ? gen_fuse_products : gen_hoist_factors)(kernel);
  const char *error = gen_measure(kernel);
  return error || gen_find_switches(kernel) ? error : "out of memory";
}

const char *gen_measure(GenKernel *kernel) {
  const GenGraph *graph = &kernel->graph;
  if (graph->error) return graph->error;
  gen_walk_outputs(kernel, &kernel->walk);
  if (kernel->walk.failed || !gen_find_guard(kernel)) return "out of memory";
  gen_walk_free(&kernel->walk);
  gen_walk_outputs(kernel, &kernel->walk);
  if (kernel->walk.failed || (kernel->real == GEN_F32 && !gen_list_uniforms(kernel)) || !count_shared_rows(kernel))
    return "out of memory";

  for (int axis = 0; kernel->is_listed && axis < kernel->dim; axis++) kernel->inputs.items[axis].used = true;
  for (int i = 0; i < kernel->inputs.count; i++) kernel->uses_narrow_types |= kernel->inputs.items[i].type >= GEN_F16;
  for (int i = 0; i < kernel->outputs.count; i++) kernel->uses_narrow_types |= kernel->outputs.items[i].type >= GEN_F16;

  for (int i = 0; i < kernel->walk.order.count; i++) {
    GenValue value = kernel->walk.order.items[i];
    const GenNode *node = gen_node(graph, value);
    if (node->op == GEN_LOAD) note_read(&kernel->inputs.items[node->slot], value.at);
    if (node->op == GEN_GATHER) {
      GenInput *input = &kernel->inputs.items[node->slot];
      input->used = input->diagonal = kernel->uses_gathers = true;
    }
    kernel->uses_elementary |= gen_ops[node->op].is_elementary;
    kernel->uses_random |= node->op == GEN_RANDOM;
  }
  for (int i = 0; i < kernel->inputs.count; i++) kernel->uses_inputs |= kernel->inputs.items[i].used;
  return NULL;
}

double gen_combine_tree(GenReduce reduce, double *values, int64_t count) {
  for (int64_t gap = 1; gap < count; gap *= 2)
    for (int64_t n = 0; n + gap < count; n += 2 * gap) {
      double a = values[n], b = values[n + gap];
      values[n] = reduce == GEN_SUM ? a + b : (reduce == GEN_LEAST ? a < b : a > b) ? a : b;
    }
  return values[0];
}
