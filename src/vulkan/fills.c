#include "src/vulkan/fills.h"

enum { MOST_JOINED = 32 }; // Each is a bit of a word in gen/prelude/gpu_fill.glsl.

// Adds a term to a rule that has at most one of each kind.
static bool add_term(const GenGraph *graph, GenValue value, int sign, PlainRule *rule) {
  const GenNode *node = gen_node(graph, value);
  if (node->is_uniform) {
    bool is_first = !rule->sign;
    rule->sign = sign, rule->offset = value;
    return is_first;
  }
  if (node->op == GEN_LOAD) {
    bool is_first = !rule->scale;
    rule->scale = sign;
    return is_first && !value.at[0] && !value.at[1] && !value.at[2];
  }
  if (node->op == GEN_NEG) return add_term(graph, gen_argument(graph, value, 0), -sign, rule);
  return (node->op == GEN_ADD || node->op == GEN_SUB) && add_term(graph, gen_argument(graph, value, 0), sign, rule) &&
         add_term(graph, gen_argument(graph, value, 1), node->op == GEN_ADD ? sign : -sign, rule);
}

bool fills_find_rule(const GenKernel *kernel, PlainRule *rule) {
  *rule = (PlainRule){0};
  return kernel->thin && kernel->outputs.count == 1 && !kernel->limits.count &&
         kernel->outputs.items[0].type == kernel->real &&
         add_term(&kernel->graph, kernel->outputs.items[0].value, 1, rule);
}

static int output_of(const Pass *pass) { return pass->program->kernel->inputs.count; }

// Whether it reads and writes only the cells of the first pass's output, at the same addresses.
static bool shares_slab(const Batch *batch, const Pass *first, const Pass *pass) {
  const Layout *layout = first->layout;
  int64_t origin = pass_slab_offset(first, output_of(first));
  int64_t mirror = origin + (layout_index(layout, pass->shift[0], pass->shift[1], pass->shift[2]) - layout->origin) *
                                gen_types[first->program->kernel->real].size;
  for (int n = 0; n < pass_slab_count(pass); n++) {
    const void *slab = batch->slabs.items[pass->first_slab + n];
    if (slab && (slab != batch->slabs.items[first->first_slab + output_of(first)] ||
                 pass_slab_offset(pass, n) != (n == output_of(pass) ? origin : mirror)))
      return false;
  }
  return pass->layout == layout && pass->program->kernel->real == first->program->kernel->real;
}

int fills_count(const Waves *waves, const Pass *first) {
  const Batch *batch = waves->batch;
  Box sources[MOST_JOINED];
  int count = 0;
  for (; count < MOST_JOINED && first + count < batch->passes.items + batch->passes.count; count++) {
    const Pass *pass = first + count;
    PlainRule rule;
    if (!fills_find_rule(pass->program->kernel, &rule) || !shares_slab(batch, first, pass) ||
        waves_for_params(waves, pass) || box_cells(pass->range) > LAYOUT_MOST_CELLS)
      break;
    sources[count] = rule.scale ? box_shifted(pass->range, pass->shift) : (Box){0};
    for (int n = 0; n <= count; n++)
      if (boxes_meet(pass->range, sources[n]) || (n < count && boxes_meet(pass->range, first[n].range))) return count;
  }
  return count;
}
