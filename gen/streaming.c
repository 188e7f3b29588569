#include "gen/streaming.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double MOST_EXACT = 1 << 22; // Up to here even f32 adds halves without rounding.

// What is known of one value of the kernel's walk, in a box of cells.
typedef struct {
  double low, high; // A condition is 0 or 1.
  int args[3];      // Their positions in the walk.
  bool is_used;
} Entry;

typedef struct {
  const GenKernel *kernel;
  const int *walled;
  int first[3], last[3]; // The box.
  Entry *entries;
} Survey;

static Entry between(double low, double high) {
  bool is_exact = fabs(low) <= MOST_EXACT && fabs(high) <= MOST_EXACT && floor(2 * low) == 2 * low;
  return (Entry){.low = is_exact ? low : -HUGE_VAL, .high = is_exact ? high : HUGE_VAL};
}

static Entry truth(bool always, bool never) { return between(always, !never); }

static Entry bounds_of_leaf(const Survey *survey, GenValue value) {
  const GenNode *node = gen_node(&survey->kernel->graph, value);
  if (node->op == GEN_CONSTANT) return between(node->constant, node->constant);
  for (int axis = 0; axis < 3; axis++) {
    int cells = survey->walled[axis];
    if (cells && node->op == GEN_INDEX && node->slot == axis)
      return between(value.at[axis] + survey->first[axis], value.at[axis] + survey->last[axis]);
    if (cells && node->op == GEN_PARAM && node->slot + 1 == survey->kernel->size_params[axis])
      return between(cells, cells);
  }
  return between(-HUGE_VAL, HUGE_VAL);
}

// An unknown value may be NaN, and its bounds decide no comparison.
static Entry bounds_of(GenOp op, Entry a, Entry b) {
  bool are_known = isfinite(a.low) && isfinite(b.low);
  switch (op) {
  case GEN_NEG: return between(-a.high, -a.low);
  case GEN_ADD: return between(a.low + b.low, a.high + b.high);
  case GEN_SUB: return between(a.low - b.high, a.high - b.low);
  case GEN_LT: return truth(are_known && a.high < b.low, are_known && a.low >= b.high);
  case GEN_LE: return truth(are_known && a.high <= b.low, are_known && a.low > b.high);
  case GEN_EQ:
    return truth(are_known && a.low == b.high && a.high == b.low, are_known && (a.high < b.low || a.low > b.high));
  case GEN_NOT: return truth(a.high == 0, a.low == 1);
  case GEN_AND: return truth(a.low == 1 && b.low == 1, a.high == 0 || b.high == 0);
  case GEN_OR: return truth(a.low == 1 || b.low == 1, a.high == 0 && b.high == 0);
  default: return between(-HUGE_VAL, HUGE_VAL);
  }
}

static void find_bounds(const Survey *survey) {
  const GenGraph *graph = &survey->kernel->graph;
  const GenWalk *walk = &survey->kernel->walk;
  for (int n = 0; n < walk->order.count; n++) {
    GenValue value = walk->order.items[n];
    GenOp op = gen_node(graph, value)->op;
    int args[3] = {0};
    for (int i = 0; i < gen_ops[op].arity; i++) args[i] = gen_walk_position(walk, gen_argument(graph, value, i));
    survey->entries[n] = gen_ops[op].arity ? bounds_of(op, survey->entries[args[0]], survey->entries[args[1]])
                                           : bounds_of_leaf(survey, value);
    memcpy(survey->entries[n].args, args, sizeof args);
  }
}

// A `where` whose condition is known uses only one of its branches.
static void find_uses(const Survey *survey) {
  const GenKernel *kernel = survey->kernel;
  Entry *entries = survey->entries;
  for (int i = 0; i < gen_result_count(kernel); i++)
    entries[gen_walk_position(&kernel->walk, *gen_result(kernel, i))].is_used = true;
  for (int n = kernel->walk.order.count - 1; n >= 0; n--) {
    GenOp op = gen_node(&kernel->graph, kernel->walk.order.items[n])->op;
    const Entry *condition = &entries[entries[n].args[0]];
    int skipped = op != GEN_WHERE ? -1 : condition->high == 0 ? 1 : condition->low == 1 ? 2 : -1;
    for (int i = 0; entries[n].is_used && i < gen_ops[op].arity; i++)
      entries[entries[n].args[i]].is_used |= i != skipped;
  }
}

static bool loads(const GenKernel *kernel, int position, int input) {
  const GenNode *node = gen_node(&kernel->graph, kernel->walk.order.items[position]);
  return node->op == GEN_LOAD && node->slot == input;
}

static bool lies_at(const GenKernel *kernel, int position, const int at[3]) {
  const int16_t *own = kernel->walk.order.items[position].at;
  return own[0] == at[0] && own[1] == at[1] && own[2] == at[2];
}

// Whether the results in the box are the same, whatever an input holds at one offset.
static bool ignores(Survey survey, int input, const int at[3]) {
  const GenKernel *kernel = survey.kernel;
  survey.entries = calloc((size_t)kernel->walk.order.count, sizeof(Entry));
  if (!survey.entries) return false;
  find_bounds(&survey);
  find_uses(&survey);
  bool is_used = false;
  for (int n = 0; n < kernel->walk.order.count; n++)
    is_used |= survey.entries[n].is_used && loads(kernel, n, input) && lies_at(kernel, n, at);
  free(survey.entries);
  return !is_used;
}

bool gen_only_streams(const GenKernel *kernel, int input, const int walled[3], int at[3]) {
  const GenInput *read = &kernel->inputs.items[input];
  for (int axis = 0; axis < 3; axis++) at[axis] = read->low[axis] + read->high[axis];
  if (read->is_gathered || !(at[0] || at[1] || at[2])) return false;
  const int own[3] = {0};
  for (int n = 0; n < kernel->walk.order.count; n++)
    if (loads(kernel, n, input) && !lies_at(kernel, n, at) && !lies_at(kernel, n, own)) return false;
  Survey taken = {.kernel = kernel, .walled = walled}; // The cells whose values a neighbour takes.
  for (int axis = 0; axis < 3; axis++)
    taken.first[axis] = greater(at[axis], 0), taken.last[axis] = walled[axis] - 1 + lesser(at[axis], 0);
  return !read->reads_own || ignores(taken, input, own);
}

bool gen_ignores_ghosts(const GenKernel *kernel, int input, const int walled[3], const int at[3], int axis) {
  Survey edge = {.kernel = kernel, .walled = walled, .last = {walled[0] - 1, walled[1] - 1, walled[2] - 1}};
  if (at[axis] < 0) edge.last[axis] = -at[axis] - 1;
  else edge.first[axis] = walled[axis] - at[axis];
  return walled[axis] && at[axis] && ignores(edge, input, at);
}
