#include "gen/adjoint.h"

#include "gen/derivative.h"
#include "gen/integers.h"
#include "gen/walk.h"

#include <stdlib.h>

#define APPLY(op, ...) gen_apply(graph, GEN_##op, (GenValue[]){__VA_ARGS__})

enum { DEEPEST_CONJUNCTION = 6 };

static const GenValue ZERO = {0}; // Node 0.

// An adjoint is selected and never multiplied by 0, as a branch that is not taken may hold an infinity. The selection
// waits until terms with different conditions meet, so most products need none.
typedef struct {
  GenValue value, where;
  bool is_selected; // The value is already 0 where the condition is false.
} Term;

typedef struct {
  bool is_active;  // It changes with something that is wanted.
  bool is_spread;  // That lies in more than one cell.
  int16_t at[3];   // Otherwise, in this one.
  bool is_stencil; // It is spread, and only adds values that are not, with factors that are the same in every cell.
  bool is_output;  // Only choices lie between it and an output.
} Role;

typedef struct {
  GenGraph *graph;
  const Role *roles;   // By node.
  const GenWalk *walk; // Terms go by their place in this; or by node, if it is NULL.
  Term *terms;
} Pull;

static bool is_smooth_in(GenOp op, int index) {
  return !gen_ops[op].is_condition && op != GEN_FLOOR && op != GEN_GATHER && (op != GEN_WHERE || index > 0);
}

// Lists all that some values change smoothly with, each before its arguments. False when memory runs out.
static bool list_smooth(const GenGraph *graph, const GenValue *values, int count, GenValues *found) {
  GenWalk walk = {0};
  for (int n = 0; n < count; n++) gen_walk(&walk, graph, values[n]);
  bool *is_reached = walk.failed ? NULL : calloc((size_t)walk.order.count + 1, sizeof *is_reached), ok = is_reached;
  for (int n = 0; ok && n < count; n++) is_reached[gen_walk_position(&walk, values[n])] = true;
  for (int n = walk.order.count - 1; ok && n >= 0; n--) {
    GenValue y = walk.order.items[n];
    GenOp op = gen_node(graph, y)->op;
    if (!is_reached[n]) continue;
    ok = LIST_ADD(*found, y);
    for (int i = 0; i < gen_ops[op].arity; i++)
      is_reached[gen_walk_position(&walk, gen_argument(graph, y, i))] |= is_smooth_in(op, i);
  }
  free(is_reached);
  gen_walk_free(&walk);
  return ok;
}

void gen_list_sources(GenGraph *graph, GenValue value, GenValues *sources) {
  if (!list_smooth(graph, &value, 1, sources)) graph->error = "out of memory";
  int count = 0;
  for (int n = 0; n < sources->count; n++)
    if (gen_is_read(graph, sources->items[n]) && gen_node(graph, sources->items[n])->op != GEN_RANDOM)
      sources->items[count++] = sources->items[n];
  sources->count = count;
}

// Whether an operation only scales this argument, by the same factor in every cell.
static bool scales(const GenGraph *graph, const GenNode *node, int index) {
  if (node->op == GEN_ADD || node->op == GEN_SUB || node->op == GEN_NEG) return true;
  return (node->op == GEN_MUL || (node->op == GEN_DIV && !index)) && gen_node(graph, node->args[1 - index])->is_uniform;
}

// To be freed. NULL when memory runs out.
static Role *find_roles(GenGraph *graph, GenWanted wanted) {
  Role *roles = gen_notes(graph, sizeof *roles);
  for (int n = 0; roles && n < graph->nodes.count; n++) {
    const GenNode *node = &graph->nodes.items[n];
    Role role = {0};
    bool is_linear = true;
    if (node->op == GEN_LOAD || node->op == GEN_GATHER) role.is_active = wanted.inputs[node->slot];
    if (node->op == GEN_PARAM) role.is_active = wanted.params[node->slot];
    for (int i = 0; i < gen_ops[node->op].arity; i++) {
      Role argument = roles[node->args[i].node];
      if (!argument.is_active || !is_smooth_in(node->op, i)) continue;
      for (int axis = 0; axis < 3; axis++) {
        int16_t at = (int16_t)(argument.at[axis] + node->args[i].at[axis]);
        role.is_spread |= argument.is_spread || (role.is_active && at != role.at[axis]);
        role.at[axis] = at;
      }
      role.is_active = true;
      is_linear &= (argument.is_stencil || !argument.is_spread) && scales(graph, node, i);
    }
    role.is_stencil = role.is_spread && is_linear;
    roles[n] = role;
  }
  return roles;
}

void gen_mark_clips(GenGraph *graph, GenValue output, GenWanted old) {
  Role *roles = find_roles(graph, old);
  if (!roles) return;
  roles[output.node].is_output = true;
  for (int n = output.node; n > 0; n--) {
    GenNode *node = &graph->nodes.items[n];
    if (!roles[n].is_output || (node->op != GEN_WHERE && node->op != GEN_MIN && node->op != GEN_MAX)) continue;
    Role *first = &roles[node->args[node->op == GEN_WHERE].node];
    Role *second = &roles[node->args[1 + (node->op == GEN_WHERE)].node];
    first->is_output = second->is_output = true;
    if (first->is_active != second->is_active) node->clipped = first->is_active ? 1 : 2;
  }
  free(roles);
}

static bool are_same(GenValue a, GenValue b) { return gen_key(a) == gen_key(b); }

// Whether the first condition is plainly the second, or a part of it.
static bool implies(const GenGraph *graph, GenValue narrow, GenValue wide, int depth) {
  const GenNode *node = gen_node(graph, wide);
  if (are_same(narrow, wide) || (node->op == GEN_CONSTANT && node->constant != 0)) return true;
  return depth && gen_node(graph, narrow)->op == GEN_AND &&
         (implies(graph, gen_argument(graph, narrow, 0), wide, depth - 1) ||
          implies(graph, gen_argument(graph, narrow, 1), wide, depth - 1));
}

static Term selected(GenGraph *graph, Term term) {
  return term.is_selected ? term : (Term){APPLY(WHERE, term.where, term.value, ZERO), term.where, true};
}

static Term sum_of(GenGraph *graph, Term a, Term b) {
  if (!a.value.node || !b.value.node) return a.value.node ? a : b;
  bool a_holds_b = implies(graph, b.where, a.where, DEEPEST_CONJUNCTION);
  bool b_holds_a = implies(graph, a.where, b.where, DEEPEST_CONJUNCTION);
  if (!b_holds_a) b = selected(graph, b);
  if (!a_holds_b) a = selected(graph, a);
  GenValue sum = APPLY(ADD, a.value, b.value);
  GenValue where = a_holds_b ? a.where : b_holds_a ? b.where : APPLY(NOT, APPLY(EQ, sum, ZERO));
  return (Term){sum, where, a.is_selected && b.is_selected};
}

static GenValue backward(GenValue value) {
  return (GenValue){value.node, {(int16_t)-value.at[0], (int16_t)-value.at[1], (int16_t)-value.at[2]}};
}

static void pass_to(const Pull *pull, GenValue value, Term term) {
  if (!pull->roles[value.node].is_active) return;
  if (!pull->walk) {
    term.value = gen_shift(pull->graph, term.value, backward(value).at);
    term.where = gen_shift(pull->graph, term.where, backward(value).at);
  }
  Term *kept = &pull->terms[pull->walk ? gen_walk_position(pull->walk, value) : value.node];
  *kept = sum_of(pull->graph, *kept, term);
}

// What a choice passes to an argument. At a tie each gets half, which is the mean of the two sides' slopes. It needs no
// agreement between choices, or kernels, for max(u, 0) + min(u, 0) to have its true derivative.
static Term chosen(GenGraph *graph, const GenNode *node, const GenValue *x, int index, Term term) {
  if (node->op == GEN_WHERE) return (Term){term.value, APPLY(AND, term.where, index == 1 ? x[0] : APPLY(NOT, x[0])), 0};
  int low = node->op == GEN_MIN ? index : 1 - index;
  GenValue takes = node->clipped == 2 - index ? APPLY(LT, x[low], x[1 - low]) : APPLY(LE, x[low], x[1 - low]);
  GenValue shared = APPLY(WHERE, APPLY(EQ, x[0], x[1]), APPLY(MUL, gen_constant(graph, 0.5), term.value), term.value);
  return (Term){node->clipped ? term.value : shared, APPLY(AND, term.where, takes), false};
}

// A factor that is infinite in every cell can lie only in a branch that no cell takes.
static GenValue finite_factor(GenGraph *graph, GenOp op, GenValue other) {
  GenValue factor = op == GEN_DIV ? APPLY(DIV, gen_constant(graph, 1), other) : other;
  return APPLY(WHERE, APPLY(EQ, APPLY(SUB, factor, factor), ZERO), factor, ZERO);
}

static void pass_back(const Pull *pull, GenValue y, Term term) {
  GenGraph *graph = pull->graph;
  GenNode node = *gen_node(graph, y);
  GenValue x[3] = {0};
  for (int i = 0; i < gen_ops[node.op].arity; i++) x[i] = gen_argument(graph, y, i);
  graph->origin = node.origin;
  if (pull->roles[y.node].is_stencil) term = selected(graph, term); // Once, and not for each of its points.
  for (int i = 0; i < gen_ops[node.op].arity; i++) {
    if (!is_smooth_in(node.op, i) || !pull->roles[x[i].node].is_active) continue;
    Term part = {term.value, term.where, term.is_selected && scales(graph, &node, i)};
    if (node.op == GEN_WHERE || node.op == GEN_MIN || node.op == GEN_MAX) part = chosen(graph, &node, x, i, term);
    else if (part.is_selected && (node.op == GEN_MUL || node.op == GEN_DIV))
      part.value = APPLY(MUL, term.value, finite_factor(graph, node.op, x[1 - i]));
    else part.value = gen_chain(graph, y, x, i, term.value);
    if (node.op == GEN_ABS) part.where = APPLY(AND, term.where, APPLY(NOT, APPLY(EQ, y, ZERO))); // As max(x, -x).
    pass_to(pull, x[i], part);
  }
}

// Lists the points of a linear stencil, each with its weight as its adjoint. False when memory runs out.
static bool list_points(const Pull *outer, GenValue stencil, GenAdjoints *points) {
  GenGraph *graph = outer->graph;
  GenWalk walk = {0};
  gen_walk(&walk, graph, stencil);
  Pull pull = {graph, outer->roles, &walk, walk.failed ? NULL : calloc((size_t)walk.order.count, sizeof(Term))};
  bool ok = pull.terms;
  if (ok) pass_to(&pull, stencil, (Term){gen_constant(graph, 1), gen_constant(graph, 1), true});
  for (int n = walk.order.count - 1; ok && n >= 0; n--) {
    GenValue y = walk.order.items[n];
    if (!pull.terms[n].value.node) continue;
    if (pull.roles[y.node].is_stencil) pass_back(&pull, y, pull.terms[n]);
    else ok = LIST_ADD(*points, (GenAdjoint){y, pull.terms[n].value, ZERO});
  }
  free(pull.terms);
  gen_walk_free(&walk);
  return ok;
}

// The most points that are of one node.
static int width_of(const GenAdjoints *points) {
  int most = 0;
  for (int n = 0, count = 0; n < points->count; n++, count = 0) {
    for (int m = n; m < points->count; m++) count += points->items[m].of.node == points->items[n].of.node;
    most = greater(most, count);
  }
  return most;
}

// The points of one node that have one weight, or its negative, are added before they are multiplied.
static void transpose_stencil(const Pull *pull, GenAdjoints *points, GenValue adjoint) {
  GenGraph *graph = pull->graph;
  for (GenAdjoint *first = points->items; first < points->items + points->count; first++) {
    GenValue weight = first->adjoint, sum = ZERO;
    for (GenAdjoint *point = first; weight.node && point < points->items + points->count; point++) {
      bool is_same = are_same(point->adjoint, weight);
      if (point->of.node != first->of.node || !(is_same || are_same(point->adjoint, APPLY(NEG, weight)))) continue;
      GenValue moved = gen_shift(graph, adjoint, backward(point->of).at);
      sum = is_same ? APPLY(ADD, sum, moved) : APPLY(SUB, sum, moved);
      point->adjoint = ZERO;
    }
    Term *kept = &pull->terms[first->of.node];
    GenValue part = APPLY(MUL, weight, sum);
    *kept = sum_of(graph, *kept, (Term){part, APPLY(NOT, APPLY(EQ, part, ZERO)), true});
  }
}

void gen_pull(GenGraph *graph, const GenAdjoints *seeds, GenWanted wanted, bool is_transposed, GenAdjoints *reads) {
  GenWalk walk = {0};
  for (int n = 0; !is_transposed && n < seeds->count; n++) gen_walk(&walk, graph, seeds->items[n].of);
  int count = is_transposed ? graph->nodes.count : walk.order.count;
  Role *roles = find_roles(graph, wanted);
  Pull pull = {graph, roles, is_transposed ? NULL : &walk, calloc((size_t)count + 1, sizeof(Term))};
  bool ok = roles && pull.terms && !walk.failed;
  for (int n = 0; ok && n < seeds->count; n++)
    pass_to(&pull, seeds->items[n].of, (Term){seeds->items[n].adjoint, seeds->items[n].where, false});
  for (int n = count - 1; ok && n >= 0 && !graph->error; n--) {
    GenValue y = is_transposed ? (GenValue){.node = n} : walk.order.items[n];
    if (!pull.terms[n].value.node) continue;
    GenAdjoints points = {0};
    if (is_transposed && roles[n].is_stencil) ok = list_points(&pull, y, &points);
    if (gen_is_read(graph, y) || wanted.stops[y.node] || (wanted.most_points && width_of(&points) > wanted.most_points))
      ok = LIST_ADD(*reads, (GenAdjoint){y, selected(graph, pull.terms[n]).value, ZERO});
    else if (points.count) transpose_stencil(&pull, &points, selected(graph, pull.terms[n]).value);
    else pass_back(&pull, y, pull.terms[n]);
    free(points.items);
  }
  if (!ok) graph->error = "out of memory";
  free(roles);
  free(pull.terms);
  gen_walk_free(&walk);
}

// Where a node is used.
typedef struct {
  int count, sum[3];
  int users_count, level; // The least count of any of its users, and the greatest level.
  GenValue middle;
} Use;

static int distance_to_middle(const Use *use, GenValue value) {
  int distance = 0;
  for (int axis = 0; axis < 3; axis++) distance += abs(use->count * value.at[axis] - use->sum[axis]);
  return distance;
}

static void find_uses(const GenValues *all, Use *uses) {
  for (const GenValue *value = all->items; value < all->items + all->count; value++) {
    uses[value->node].count++, uses[value->node].middle = *value;
    for (int axis = 0; axis < 3; axis++) uses[value->node].sum[axis] += value->at[axis];
  }
  for (const GenValue *value = all->items; value < all->items + all->count; value++) {
    Use *use = &uses[value->node];
    int gain = distance_to_middle(use, use->middle) - distance_to_middle(use, *value);
    if (gain > 0 || (!gain && gen_key(*value) > gen_key(use->middle))) use->middle = *value;
  }
}

void gen_list_joints(GenGraph *graph, const GenValues *values, GenWanted wanted, GenJoints *joints) {
  GenValues all = {0};
  Role *roles = find_roles(graph, wanted);
  Use *uses = calloc((size_t)graph->nodes.count, sizeof *uses);
  bool ok = roles && uses && list_smooth(graph, values->items, values->count, &all);
  if (ok) find_uses(&all, uses);
  for (int n = graph->nodes.count - 1; ok && n >= 0; n--) {
    const GenNode *node = &graph->nodes.items[n];
    Use *use = &uses[n];
    if (!use->count || !roles[n].is_active || gen_is_read(graph, use->middle)) continue;
    if (use->count > greater(1, use->users_count)) ok = LIST_ADD(*joints, (GenJoint){use->middle, ++use->level});
    for (int i = 0; i < gen_ops[node->op].arity; i++) {
      Use *argument = &uses[node->args[i].node];
      if (!is_smooth_in(node->op, i)) continue;
      argument->users_count = argument->users_count ? lesser(argument->users_count, use->count) : use->count;
      argument->level = greater(argument->level, use->level);
    }
  }
  if (!ok) graph->error = "out of memory";
  free(all.items);
  free(roles);
  free(uses);
}

GenValue gen_substitute(GenGraph *graph, GenValue value, GenValue leaf, GenValue replacement) {
  GenWalk walk = {0};
  gen_walk(&walk, graph, value);
  GenValue *rebuilt = walk.failed ? NULL : calloc((size_t)walk.order.count, sizeof *rebuilt);
  if (!rebuilt) graph->error = "out of memory";
  for (int n = 0; rebuilt && n < walk.order.count; n++) {
    GenValue x[3] = {0};
    GenNode node = *gen_node(graph, value = walk.order.items[n]);
    for (int i = 0; i < gen_ops[node.op].arity; i++)
      x[i] = rebuilt[gen_walk_position(&walk, gen_argument(graph, value, i))];
    if (are_same(value, leaf)) value = replacement;
    else if (node.op == GEN_GATHER) value = gen_gather(graph, node.slot, (int)node.constant, x);
    else if (gen_ops[node.op].arity) value = gen_apply(graph, node.op, x);
    rebuilt[n] = value;
  }
  free(rebuilt);
  gen_walk_free(&walk);
  return value;
}
