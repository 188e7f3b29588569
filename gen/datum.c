// In f32, keeps the digits of positions and phases that are far from zero. A value that is linear in them is split into
// an offset, which is the same in every cell and so is worked out in f64, and the rest. Offsets are added to each
// other before they meet the rest, so x - x0 never rounds x. A sine or a remainder drops whole periods from the offset.
#include "gen/kernel.h"

#include <stdlib.h>

#define TWO_PI 6.283185307179586
#define APPLY(op, ...) gen_apply(graph, op, (GenValue[]){__VA_ARGS__})

// Node 0 is the constant 0, so an empty value is zero.
typedef struct {
  GenValue offset, rest;
  bool is_position; // It is linear in a coordinate.
  bool is_split;
  bool is_absolute; // It holds the grid's origin, with nothing subtracted.
  bool is_rounded;  // A result, or an operation that keeps no parts, takes the whole of it.
} Split;

static bool is_sum(GenOp op) { return op == GEN_ADD || op == GEN_SUB || op == GEN_COORDINATE; }
static bool is_comparison(GenOp op) { return op == GEN_LT || op == GEN_LE || op == GEN_EQ; }

static bool is_periodic(const GenGraph *graph, const GenNode *node) {
  return node->op == GEN_SIN || node->op == GEN_COS || node->op == GEN_TAN ||
         (node->op == GEN_MOD && gen_node(graph, node->args[1])->is_uniform);
}

static bool is_linear(const GenGraph *graph, const GenNode *node) {
  if (node->op != GEN_MUL && node->op != GEN_DIV) return is_sum(node->op) || node->op == GEN_NEG;
  return gen_node(graph, node->args[1])->is_uniform ||
         (node->op == GEN_MUL && gen_node(graph, node->args[0])->is_uniform);
}

static bool takes_position(const Split *splits, const GenNode *node) {
  return splits[node->args[0].node].is_position || splits[node->args[1].node].is_position;
}

// Splits positions, and what is added to them, compared with them or used as a phase.
static void choose(const GenGraph *graph, Split *splits) {
  for (int n = 0; n < graph->nodes.count; n++) {
    const GenNode *node = &graph->nodes.items[n];
    splits[n].is_split = splits[n].is_position =
        node->varies && is_linear(graph, node) && (node->op == GEN_COORDINATE || takes_position(splits, node));
  }
  for (int n = graph->nodes.count - 1; n >= 0; n--) {
    const GenNode *node = &graph->nodes.items[n];
    bool wants_parts = (splits[n].is_split && node->op != GEN_COORDINATE) || is_periodic(graph, node) ||
                       (is_comparison(node->op) && takes_position(splits, node));
    for (int i = 0; wants_parts && i < gen_ops[node->op].arity; i++) {
      const GenNode *argument = gen_node(graph, node->args[i]);
      splits[node->args[i].node].is_split |= !argument->is_uniform && is_linear(graph, argument);
    }
  }
}

static Split split_of(const GenGraph *graph, const Split *splits, GenValue before, GenValue rebuilt) {
  Split split = splits[before.node];
  if (split.is_split) split.rest = gen_shift(graph, split.rest, before.at);
  else if (gen_node(graph, rebuilt)->is_uniform) split.offset = rebuilt;
  else split.rest = rebuilt;
  return split;
}

static GenValue sum_of_offsets(GenGraph *graph, GenOp op, Split a, Split b) {
  return op == GEN_SUB && a.offset.node == b.offset.node ? (GenValue){0} : APPLY(op, a.offset, b.offset);
}

static GenValue add(GenGraph *graph, GenOp op, Split *sum, Split a, Split b, GenValue *args) {
  bool is_coordinate = op == GEN_COORDINATE;
  if (is_coordinate) op = GEN_ADD;
  sum->offset = sum_of_offsets(graph, op, a, b);
  sum->rest = APPLY(op, a.rest, b.rest);
  bool is_shifted = (a.offset.node && !a.is_absolute) || (b.offset.node && !b.is_absolute);
  sum->is_absolute = is_coordinate || (sum->offset.node && !is_shifted);
  if (sum->is_position && a.offset.node && b.offset.node) return APPLY(GEN_ADD, sum->rest, sum->offset);
  return gen_apply(graph, op, args);
}

// Applies a negation, or a product or quotient by a uniform, to each part of the other argument.
static void scale(GenGraph *graph, GenOp op, Split *scaled, Split a, GenValue factor) {
  if (a.offset.node) scaled->offset = APPLY(op, a.offset, factor);
  scaled->rest = APPLY(op, a.rest, factor);
  scaled->is_absolute = a.is_absolute;
}

static GenValue within_period(GenGraph *graph, Split a, GenValue period) {
  GenValue turns = APPLY(GEN_FLOOR, APPLY(GEN_ADD, APPLY(GEN_DIV, a.offset, period), gen_constant(graph, 0.5)));
  GenValue dropped = APPLY(GEN_SUB, a.offset, APPLY(GEN_MUL, turns, period));
  return APPLY(GEN_ADD, a.rest, APPLY(GEN_WHERE, APPLY(GEN_EQ, turns, (GenValue){0}), a.offset, dropped));
}

static GenValue keep_digits(GenGraph *graph, int n, GenValue *args, void *context) {
  Split *splits = context;
  GenNode node = graph->nodes.items[n];
  if (node.is_uniform) return gen_apply(graph, node.op == GEN_COORDINATE ? GEN_ADD : node.op, args);
  Split *own = &splits[n], parts[3];
  for (int i = 0; i < 3; i++) parts[i] = split_of(graph, splits, node.args[i], args[i]);

  if (own->is_split && is_sum(node.op)) return add(graph, node.op, own, parts[0], parts[1], args);
  if (own->is_split) {
    int varying = node.op == GEN_MUL && gen_node(graph, node.args[0])->is_uniform;
    scale(graph, node.op, own, parts[varying], args[1 - varying]);
  } else if (is_comparison(node.op) && takes_position(splits, &node)) {
    // The gap between the offsets goes to the side that has no rest, where there is one.
    int side = parts[0].rest.node != 0;
    args[side] = APPLY(GEN_ADD, parts[side].rest, sum_of_offsets(graph, GEN_SUB, parts[side], parts[1 - side]));
    args[1 - side] = parts[1 - side].rest;
  } else if (is_periodic(graph, &node) && parts[0].offset.node) {
    args[0] = within_period(graph, parts[0], node.op == GEN_MOD ? args[1] : gen_constant(graph, TWO_PI));
  } else {
    for (int i = 0; i < 3; i++) splits[node.args[i].node].is_rounded = true;
  }
  return gen_apply(graph, node.op, args);
}

bool gen_split_offsets(GenKernel *kernel) {
  int count = kernel->graph.nodes.count;
  Split *splits = gen_notes(&kernel->graph, sizeof *splits);
  if (!splits) return false;
  for (int i = 0; i < gen_result_count(kernel); i++) splits[gen_result(kernel, i)->node].is_rounded = true;
  choose(&kernel->graph, splits);
  gen_rewrite(kernel, keep_digits, splits);
  bool rounds_origin = false;
  for (int n = 0; n < count; n++) rounds_origin |= splits[n].is_absolute && splits[n].is_rounded;
  free(splits);
  return rounds_origin;
}
