#include "gen/derivative.h"

#include "gen/walk.h"

#include <stdlib.h>

#define APPLY(op, ...) gen_apply(graph, GEN_##op, (GenValue[]){__VA_ARGS__})

static const GenValue ZERO = {0}; // Node 0.

bool gen_is_read(const GenGraph *graph, GenValue value) {
  GenOp op = gen_node(graph, value)->op;
  return op == GEN_LOAD || op == GEN_GATHER || op == GEN_PARAM || op == GEN_RANDOM;
}

static GenValue unless_zero(GenGraph *graph, GenValue tested, GenValue value) {
  return APPLY(WHERE, APPLY(EQ, tested, ZERO), ZERO, value);
}

GenValue gen_chain(GenGraph *graph, GenValue y, const GenValue *x, int index, GenValue d) {
  GenValue one = gen_constant(graph, 1);
  switch (gen_node(graph, y)->op) {
  case GEN_COORDINATE:
  case GEN_ADD: return d;
  case GEN_SUB: return index ? APPLY(NEG, d) : d;
  case GEN_NEG: return APPLY(NEG, d);
  case GEN_MUL: return APPLY(MUL, d, x[1 - index]);
  case GEN_DIV: return APPLY(DIV, index ? APPLY(NEG, APPLY(MUL, d, y)) : d, x[1]);
  case GEN_MOD: return index ? APPLY(MUL, d, APPLY(DIV, APPLY(SUB, y, x[0]), x[1])) : d;
  case GEN_ABS: return APPLY(WHERE, APPLY(LT, x[0], ZERO), APPLY(NEG, d), d);
  case GEN_SQRT: return unless_zero(graph, y, APPLY(DIV, d, APPLY(ADD, y, y)));
  case GEN_EXP: return APPLY(MUL, d, y);
  case GEN_LOG: return APPLY(DIV, d, x[0]);
  case GEN_SIN: return APPLY(MUL, d, APPLY(COS, x[0]));
  case GEN_COS: return APPLY(NEG, APPLY(MUL, d, APPLY(SIN, x[0])));
  case GEN_TAN: return APPLY(MUL, d, APPLY(ADD, one, APPLY(MUL, y, y)));
  case GEN_SINH: return APPLY(MUL, d, APPLY(COSH, x[0]));
  case GEN_COSH: return APPLY(MUL, d, APPLY(SINH, x[0]));
  case GEN_TANH: return APPLY(MUL, d, APPLY(SUB, one, APPLY(MUL, y, y)));
  case GEN_POW: {
    if (index) return unless_zero(graph, y, APPLY(MUL, d, APPLY(MUL, y, APPLY(LOG, x[0]))));
    GenValue slope = APPLY(MUL, x[1], APPLY(POW, x[0], APPLY(SUB, x[1], one)));
    GenValue is_singular = APPLY(AND, APPLY(EQ, x[0], ZERO), APPLY(LT, x[1], one));
    return APPLY(WHERE, is_singular, ZERO, APPLY(MUL, d, slope));
  }
  case GEN_ATAN: {
    GenValue square = APPLY(ADD, APPLY(MUL, x[0], x[0]), APPLY(MUL, x[1], x[1]));
    return unless_zero(graph, square, APPLY(DIV, APPLY(MUL, d, index ? APPLY(NEG, x[0]) : x[1]), square));
  }
  default: return ZERO;
  }
}

// The node of the difference between a choice's arguments, in one order however they were written. Says whether that
// is the second less the first.
static int difference_of(GenGraph *graph, GenValue choice, bool *is_reversed) {
  GenValue difference = APPLY(SUB, gen_argument(graph, choice, 0), gen_argument(graph, choice, 1));
  *is_reversed = gen_node(graph, difference)->op == GEN_NEG;
  if (*is_reversed) difference = gen_argument(graph, difference, 0);
  if (gen_node(graph, difference)->op != GEN_SUB) return difference.node;
  GenValue a = gen_argument(graph, difference, 0), b = gen_argument(graph, difference, 1);
  if (gen_key(a) > gen_key(b)) return difference.node;
  *is_reversed = !*is_reversed;
  return APPLY(SUB, b, a).node;
}

// The index of the argument whose derivative a min or a max has where the two are equal. A step's length must allow for
// a whole slope, so a bound that a moving value has just reached does not hold it yet. But if several choices hang on
// one difference, all take that to be positive, so that max(u, 0) + min(u, 0) has its true derivative.
static int taken_at_tie(GenGraph *graph, GenValue y, bool is_first_moving) {
  bool is_reversed, unused;
  int difference = difference_of(graph, y, &is_reversed);
  for (GenValue other = {0}; other.node < graph->nodes.count; other.node++) {
    GenOp op = gen_node(graph, other)->op;
    if ((op == GEN_MIN || op == GEN_MAX) && other.node != y.node && difference_of(graph, other, &unused) == difference)
      return (gen_node(graph, y)->op == GEN_MIN) != is_reversed;
  }
  return is_first_moving ? 0 : 1;
}

// A choice selects a change and never multiplies it, so that an infinity in the other branch does no harm.
static GenValue change_of(GenGraph *graph, GenValue y, const GenValue *x, const GenValue *d) {
  GenOp op = gen_node(graph, y)->op;
  if (op == GEN_WHERE) return APPLY(WHERE, x[0], d[1], d[2]);
  if (op == GEN_MIN || op == GEN_MAX) {
    int taken = taken_at_tie(graph, y, d[0].node);
    return APPLY(WHERE, APPLY(EQ, y, x[taken]), d[taken], d[1 - taken]);
  }
  GenValue sum = ZERO;
  for (int i = 0; i < 2; i++)
    if (d[i].node) sum = APPLY(ADD, sum, gen_chain(graph, y, x, i, d[i]));
  return sum;
}

GenValue gen_derivative(GenGraph *graph, GenValue value, GenValue read) {
  GenWalk walk = {0};
  gen_walk(&walk, graph, value);
  GenValue *changes = walk.failed ? NULL : calloc((size_t)walk.order.count, sizeof *changes), result = ZERO;
  if (!changes) graph->error = "out of memory";
  for (int n = 0; changes && n < walk.order.count; n++) {
    GenValue y = walk.order.items[n], x[3] = {0}, d[3] = {0};
    for (int i = 0; i < gen_ops[gen_node(graph, y)->op].arity; i++) {
      x[i] = gen_argument(graph, y, i);
      d[i] = changes[gen_walk_position(&walk, x[i])];
    }
    if (gen_key(y) == gen_key(read)) changes[n] = gen_constant(graph, 1);
    else if (d[0].node || d[1].node || d[2].node) changes[n] = change_of(graph, y, x, d);
    result = changes[n];
  }
  free(changes);
  gen_walk_free(&walk);
  return result;
}
