#include "gen/graph.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OFFSET_BITS = 12, OFFSET_BIAS = 1 << (OFFSET_BITS - 1) };

uint64_t gen_key(GenValue value) {
  uint64_t key = (uint64_t)value.node;
  for (int axis = 2; axis >= 0; axis--) key = key << OFFSET_BITS | (uint64_t)(value.at[axis] + OFFSET_BIAS);
  return key;
}

GenValue gen_from_key(uint64_t key) {
  GenValue value;
  for (int axis = 0; axis < 3; axis++, key >>= OFFSET_BITS)
    value.at[axis] = (int16_t)((int)(key % (1U << OFFSET_BITS)) - OFFSET_BIAS);
  value.node = (int32_t)key;
  return value;
}

typedef struct {
  uint64_t words[5];
} Identity;

static Identity identity_of(const GenNode *node) {
  Identity identity = {{(uint64_t)node->op << 32 | (uint32_t)node->slot, gen_key(node->args[0]), gen_key(node->args[1]),
                        gen_key(node->args[2])}};
  memcpy(&identity.words[4], &node->constant, sizeof node->constant);
  return identity;
}

static int32_t find_or_add(GenGraph *graph, GenNode node) {
  Identity identity = identity_of(&node);
  uint64_t hash = 0;
  for (int i = 0; i < 5; i++) hash = ((hash ^ hash >> 29) + identity.words[i]) * 0x9e3779b97f4a7c15U;
  for (int found; (found = gen_map_get(&graph->by_hash, hash)) >= 0; hash++) {
    Identity other = identity_of(&graph->nodes.items[found]);
    if (!memcmp(&identity, &other, sizeof identity)) return found;
  }
  node.origin = graph->origin;
  node.is_uniform = !node.varies && node.op != GEN_GATHER;
  for (int i = 0; i < gen_ops[node.op].arity; i++) node.is_uniform &= gen_node(graph, node.args[i])->is_uniform;
  if (graph->nodes.count >= GEN_MAX_NODES)
    graph->error = "the kernel has more than 40000 operations; split it into several";
  else if (!LIST_ADD(graph->nodes, node) || !gen_map_add(&graph->by_hash, hash, graph->nodes.count - 1))
    graph->error = "out of memory";
  return graph->error ? 0 : graph->nodes.count - 1;
}

bool gen_graph_init(GenGraph *graph) {
  *graph = (GenGraph){.origin = -1};
  gen_constant(graph, 0); // Node 0 stands in for every value after an error.
  return !graph->error;
}

void gen_graph_free(GenGraph *graph) {
  free(graph->nodes.items);
  free(graph->origins.items);
  gen_map_free(&graph->by_hash);
  *graph = (GenGraph){0};
}

void gen_graph_copy(GenGraph *graph, const GenGraph *source) {
  for (int n = 0; n < source->origins.count; n++)
    if (!LIST_ADD(graph->origins, source->origins.items[n])) graph->error = "out of memory";
  for (int n = 1; n < source->nodes.count && !graph->error; n++) {
    graph->origin = source->nodes.items[n].origin;
    find_or_add(graph, source->nodes.items[n]);
  }
}

void *gen_notes(GenGraph *graph, size_t size) {
  void *notes = calloc((size_t)graph->nodes.count, size);
  if (!notes) graph->error = "out of memory";
  return notes;
}

void gen_set_origin(GenGraph *graph, const char *file, int line) {
  GenOrigin origin;
  snprintf(origin.text, sizeof origin.text, "%.48s:%d", file, line);
  for (graph->origin = 0; graph->origin < graph->origins.count; graph->origin++)
    if (!strcmp(graph->origins.items[graph->origin].text, origin.text)) return;
  if (!LIST_ADD(graph->origins, origin)) graph->error = "out of memory";
}

GenValue gen_constant(GenGraph *graph, double constant) {
  return (GenValue){.node = find_or_add(graph, (GenNode){.op = GEN_CONSTANT, .constant = constant + 0.0})};
}

GenValue gen_leaf(GenGraph *graph, GenOp op, int slot, const int at[3]) {
  GenValue value = {.node = find_or_add(graph, (GenNode){.op = op, .slot = slot, .varies = op != GEN_PARAM})};
  for (int axis = 0; axis < 3 && op != GEN_PARAM; axis++) {
    if (at[axis] < -GEN_MAX_REACH || at[axis] > GEN_MAX_REACH)
      graph->error = "a kernel can read at most 32 cells away along an axis";
    else value.at[axis] = (int16_t)at[axis];
  }
  return value;
}

GenValue gen_shift(const GenGraph *graph, GenValue value, const int16_t by[3]) {
  if (gen_node(graph, value)->varies)
    for (int axis = 0; axis < 3; axis++) value.at[axis] = (int16_t)(value.at[axis] + by[axis]);
  return value;
}

GenValue gen_argument(const GenGraph *graph, GenValue value, int index) {
  return gen_shift(graph, gen_node(graph, value)->args[index], value.at);
}

static GenValue intern(GenGraph *graph, GenNode node, const GenValue *args) {
  int arity = gen_ops[node.op].arity;
  memcpy(node.args, args, (size_t)arity * sizeof *args);
  if (gen_ops[node.op].commutes && gen_key(node.args[0]) > gen_key(node.args[1])) {
    GenValue first = node.args[0];
    node.args[0] = node.args[1];
    node.args[1] = first;
  }

  // The first argument that varies anchors the node, so shifted copies coincide.
  GenValue value = {0};
  for (int i = 0; i < arity && !node.varies; i++) {
    value = node.args[i];
    node.varies = gen_node(graph, value)->varies;
  }
  int16_t back[3] = {(int16_t)-value.at[0], (int16_t)-value.at[1], (int16_t)-value.at[2]};
  for (int i = 0; i < arity; i++) node.args[i] = gen_shift(graph, node.args[i], back);
  value.node = find_or_add(graph, node);
  return value;
}

GenValue gen_intern(GenGraph *graph, GenOp op, const GenValue *args) {
  return intern(graph, (GenNode){.op = op}, args);
}

GenValue gen_gather(GenGraph *graph, int slot, int corner, const GenValue *indices) {
  return intern(graph, (GenNode){.op = GEN_GATHER, .slot = slot, .constant = corner}, indices);
}
