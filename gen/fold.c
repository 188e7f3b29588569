// Simplification as nodes are made. docs/language.md lists these rules for users.
#include "gen/graph.h"

#include <math.h>

static GenValue unary(GenGraph *graph, GenOp op, GenValue a) { return gen_apply(graph, op, &a); }

static GenValue binary(GenGraph *graph, GenOp op, GenValue a, GenValue b) {
  return gen_apply(graph, op, (GenValue[]){a, b});
}

static bool is_constant(const GenGraph *graph, GenValue value) { return gen_node(graph, value)->op == GEN_CONSTANT; }

static bool equals(const GenGraph *graph, GenValue value, double constant) {
  return is_constant(graph, value) && gen_node(graph, value)->constant == constant;
}

static bool is_negated(const GenGraph *graph, GenValue value) {
  const GenNode *node = gen_node(graph, value);
  return node->op == GEN_NEG || (node->op == GEN_CONSTANT && node->constant < 0);
}

// Signs move outward, so that terms of opposite sign share their work.
static GenValue fold_sum(GenGraph *graph, GenOp op, GenValue a, GenValue b) {
  GenOp opposite = op == GEN_ADD ? GEN_SUB : GEN_ADD;
  if (equals(graph, b, 0)) return a;
  if (equals(graph, a, 0)) return op == GEN_ADD ? b : unary(graph, GEN_NEG, b);
  if (is_negated(graph, b)) return binary(graph, opposite, a, unary(graph, GEN_NEG, b));
  if (!is_negated(graph, a)) return gen_intern(graph, op, (GenValue[]){a, b});
  a = unary(graph, GEN_NEG, a);
  return op == GEN_ADD ? binary(graph, GEN_SUB, b, a) : unary(graph, GEN_NEG, binary(graph, GEN_ADD, a, b));
}

static GenValue fold_product(GenGraph *graph, GenOp op, GenValue a, GenValue b) {
  if (is_negated(graph, a)) return unary(graph, GEN_NEG, binary(graph, op, unary(graph, GEN_NEG, a), b));
  if (is_negated(graph, b)) return unary(graph, GEN_NEG, binary(graph, op, a, unary(graph, GEN_NEG, b)));
  if (equals(graph, b, 1)) return a;
  if (op == GEN_MUL && (equals(graph, a, 1) || equals(graph, b, 0))) return b;
  if (op == GEN_MUL && equals(graph, a, 0)) return a;
  return gen_intern(graph, op, (GenValue[]){a, b});
}

static GenValue whole_power(GenGraph *graph, GenValue base, int exponent) {
  if (exponent == 0) return gen_constant(graph, 1);
  if (exponent < 0) return binary(graph, GEN_DIV, gen_constant(graph, 1), whole_power(graph, base, -exponent));
  GenValue half = whole_power(graph, base, exponent / 2), square = binary(graph, GEN_MUL, half, half);
  return exponent % 2 ? binary(graph, GEN_MUL, square, base) : square;
}

static GenValue fold_power(GenGraph *graph, const GenValue *args) {
  if (is_constant(graph, args[1])) {
    double exponent = gen_node(graph, args[1])->constant;
    if (exponent == 0.5) return unary(graph, GEN_SQRT, args[0]);
    if (exponent == floor(exponent) && exponent >= -2 && exponent <= 8)
      return whole_power(graph, args[0], (int)exponent);
  }
  return gen_intern(graph, GEN_POW, args);
}

static GenValue fold_logic(GenGraph *graph, GenOp op, const GenValue *args) {
  for (int i = 0; i < 2; i++)
    if (is_constant(graph, args[i])) return equals(graph, args[i], 0) == (op == GEN_AND) ? args[i] : args[1 - i];
  return gen_key(args[0]) == gen_key(args[1]) ? args[0] : gen_intern(graph, op, args);
}

GenValue gen_apply(GenGraph *graph, GenOp op, const GenValue *args) {
  if (graph->error) return (GenValue){0};
  double constants[3] = {0};
  int known = 0;
  for (; known < gen_ops[op].arity && is_constant(graph, args[known]); known++)
    constants[known] = gen_node(graph, args[known])->constant;
  if (known == gen_ops[op].arity) return gen_constant(graph, gen_evaluate(op, constants));

  GenOp inner = gen_node(graph, args[0])->op;
  switch (op) {
  case GEN_NEG:
  case GEN_NOT:
    if (inner == op) return gen_argument(graph, args[0], 0);
    break;
  case GEN_SIN:
    if (inner == GEN_NEG) return unary(graph, GEN_NEG, unary(graph, op, gen_argument(graph, args[0], 0)));
    break;
  case GEN_ABS:
  case GEN_COS:
    if (inner == GEN_NEG) return unary(graph, op, gen_argument(graph, args[0], 0));
    break;
  case GEN_ADD:
  case GEN_SUB: return fold_sum(graph, op, args[0], args[1]);
  case GEN_MUL:
  case GEN_DIV: return fold_product(graph, op, args[0], args[1]);
  case GEN_POW: return fold_power(graph, args);
  case GEN_MIN:
  case GEN_MAX: // Only the first argument needs a test for NaN, and a constant needs none.
    if (is_constant(graph, args[1])) return gen_intern(graph, op, (GenValue[]){args[1], args[0]});
    break;
  case GEN_AND:
  case GEN_OR: return fold_logic(graph, op, args);
  case GEN_WHERE:
    if (known) return args[constants[0] != 0 ? 1 : 2];
    if (gen_key(args[1]) == gen_key(args[2])) return args[1];
    break;
  default: break;
  }
  return gen_intern(graph, op, args);
}
