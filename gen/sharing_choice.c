// Chooses the nodes to share, by a local search on an estimate of what the loop body costs. No choice changes a result.
#include "gen/sharing.h"

#include <stdlib.h>
#include <string.h>

enum {
  REMEMBERING = 3,        // In additions: what it costs to keep a value for one more offset.
  MOST_VISITS = 10000000, // To nodes, which bounds the search on a huge graph.
};

// Where in a plane a node is needed: a bit for each offset modulo 8, and the greatest offsets.
typedef struct {
  uint64_t offsets;
  int high[2];
} Need;

typedef struct {
  const GenKernel *kernel;
  bool *is_shared;
  bool *is_candidate;
  Need *needs;
  int64_t cost, visits;
} Search;

static uint64_t shifted(uint64_t offsets, int x, int y) {
  unsigned by = (unsigned)(x + 8 * y) % 64;
  return offsets << by | offsets >> (64 - by) % 64;
}

static void add_need(Need *needs, GenValue value, Need from) {
  Need *need = &needs[value.node];
  for (int axis = 0; axis < 2; axis++)
    if (!need->offsets || from.high[axis] + value.at[axis] > need->high[axis])
      need->high[axis] = from.high[axis] + value.at[axis];
  need->offsets |= shifted(from.offsets, value.at[0], value.at[1]);
}

// Users come after their arguments, so going backward meets each node with all its offsets known.
static int64_t estimate(Search *search) {
  const GenKernel *kernel = search->kernel;
  int64_t cost = 0;
  search->visits += kernel->graph.nodes.count;
  memset(search->needs, 0, (size_t)kernel->graph.nodes.count * sizeof(Need));
  for (int i = 0; i < gen_result_count(kernel); i++)
    add_need(search->needs, *gen_result(kernel, i), (Need){.offsets = 1});
  for (int n = kernel->graph.nodes.count - 1; n >= 0; n--) {
    const GenNode *node = &kernel->graph.nodes.items[n];
    Need need = search->needs[n];
    if (!node->varies || !need.offsets) continue;
    if (search->is_shared[n]) {
      uint64_t computed = shifted(1, need.high[0], need.high[1]);
      cost += 1 + REMEMBERING * __builtin_popcountll(need.offsets & ~computed);
      need.offsets = computed;
    }
    cost += (int64_t)gen_ops[node->op].cost * __builtin_popcountll(need.offsets);
    for (int i = 0; i < gen_ops[node->op].arity; i++) add_need(search->needs, node->args[i], need);
  }
  return cost;
}

// Changes the choice for a node, and with `hand_down` gives its arguments the opposite. Keeps that if it is cheaper.
static bool try_change(Search *search, int n, bool hand_down) {
  const GenNode *node = &search->kernel->graph.nodes.items[n];
  int changed[4] = {n}, count = 1;
  search->is_shared[n] ^= true;
  for (int i = 0; hand_down && i < gen_ops[node->op].arity; i++) {
    int argument = node->args[i].node;
    if (!search->is_candidate[argument] || search->is_shared[argument] != search->is_shared[n]) continue;
    search->is_shared[argument] ^= true;
    changed[count++] = argument;
  }
  int64_t cost = hand_down && count == 1 ? search->cost : estimate(search);
  if (cost < search->cost) return search->cost = cost, true;
  while (count--) search->is_shared[changed[count]] ^= true;
  return false;
}

// Starts by sharing each node at which reuse begins, and each costly one.
static void begin(Search *search, int widest) {
  const GenKernel *kernel = search->kernel;
  for (int i = 0; i < kernel->walk.order.count; i++) {
    GenValue value = kernel->walk.order.items[i];
    // Sharing a guarded value would compute it in every cell.
    if (!gen_is_guarded(kernel, value)) add_need(search->needs, value, (Need){.offsets = 1});
  }
  memset(search->is_candidate, true, (size_t)kernel->graph.nodes.count);
  for (int i = 0; i < kernel->walk.order.count; i++) {
    GenValue value = kernel->walk.order.items[i];
    const int *high = search->needs[value.node].high;
    if (high[0] - value.at[0] > widest || high[1] - value.at[1] > widest) search->is_candidate[value.node] = false;
  }
  for (int n = 0; n < kernel->graph.nodes.count; n++) {
    const GenNode *node = &kernel->graph.nodes.items[n];
    const GenOpInfo *op = &gen_ops[node->op];
    int offsets = __builtin_popcountll(search->needs[n].offsets);
    search->is_shared[n] = search->is_candidate[n] &= node->varies && offsets > 1 && op->arity && !op->is_condition;
    for (int i = 0; search->is_candidate[n] && i < op->arity; i++) {
      int argument = node->args[i].node;
      if (gen_ops[kernel->graph.nodes.items[argument].op].cost < 4 * REMEMBERING &&
          __builtin_popcountll(search->needs[argument].offsets) == offsets)
        search->is_shared[argument] = false;
    }
  }
  search->cost = estimate(search);
}

bool gen_choose_shared(const GenKernel *kernel, int widest, bool *is_shared) {
  int count = kernel->graph.nodes.count;
  Search search = {kernel, is_shared, calloc((size_t)count, sizeof(bool)), calloc((size_t)count, sizeof(Need)), 0, 0};
  bool ok = search.is_candidate && search.needs;
  if (ok) begin(&search, widest);
  for (bool improved = ok; improved;) {
    improved = false;
    for (int n = count - 1; n >= 0 && search.visits < MOST_VISITS; n--)
      if (search.is_candidate[n]) improved |= try_change(&search, n, false) || try_change(&search, n, true);
  }
  free(search.is_candidate);
  free(search.needs);
  return ok;
}
