// The expression graph. Nodes are unique up to a shift: offsets live on the edges, so the flux through a
// cell's left face and the flux through its right face are one node, used at two offsets.
// A node's arguments always come before it.
#ifndef NEAP_GEN_GRAPH_H
#define NEAP_GEN_GRAPH_H

#include "gen/list.h"
#include "gen/map.h"
#include "gen/ops.h"

enum { GEN_MAX_REACH = 32, GEN_MAX_NODES = 40000 };

// Beside a gather's corner: its indices are formulas that hold only whole numbers, but for halves that are floored.
enum { GEN_WHOLE_INDICES = 8 };

// A node, evaluated at an offset from the current cell.
typedef struct {
  int32_t node;
  int16_t at[3];
} GenValue;

typedef struct {
  GenOp op;
  GenValue args[3];
  double constant; // For a gather, a bit for each axis along which it reads one cell further.
  int slot;        // Which input, parameter, axis or random stream a leaf stands for.
  bool varies;     // From cell to cell. Other nodes have no offset and are computed outside the loops.
  bool is_uniform; // It depends on constants and parameters alone. A gather at fixed indices does not.
  int8_t clipped;  // Of a clip (adjoint.h): 1 + the index of the argument that it bounds.
  int origin;      // Index into the graph's origins, or -1.
} GenNode;

typedef struct {
  char text[64];
} GenOrigin;

typedef struct {
  LIST(GenNode) nodes;
  GenMap by_hash;
  LIST(GenOrigin) origins;
  int origin;        // Given to new nodes.
  const char *error; // Once set it stays, and the values returned mean nothing.
} GenGraph;

// False when memory runs out.
bool gen_graph_init(GenGraph *graph);
void gen_graph_free(GenGraph *graph);
// Gives a new graph the nodes of another, under the same numbers.
void gen_graph_copy(GenGraph *graph, const GenGraph *source);
// Zeroed room for a note on each node, to be freed. NULL, with the graph's error set, when memory runs out.
void *gen_notes(GenGraph *graph, size_t size);

// Names the source line of the nodes that follow.
void gen_set_origin(GenGraph *graph, const char *file, int line);

GenValue gen_constant(GenGraph *graph, double constant);
GenValue gen_leaf(GenGraph *graph, GenOp op, int slot, const int at[3]);
// Applies an operation as it stands.
GenValue gen_intern(GenGraph *graph, GenOp op, const GenValue *args);
// Reads an input at three computed indices.
GenValue gen_gather(GenGraph *graph, int slot, int corner, const GenValue *indices);
// Applies an operation and simplifies the result.
GenValue gen_apply(GenGraph *graph, GenOp op, const GenValue *args);

// Argument `index` of a value, as an offset from the current cell.
GenValue gen_argument(const GenGraph *graph, GenValue value, int index);
GenValue gen_shift(const GenGraph *graph, GenValue value, const int16_t by[3]);

// Values and 64-bit keys map one to one. The order of keys does not change under a shift.
uint64_t gen_key(GenValue value);
GenValue gen_from_key(uint64_t key);

static inline const GenNode *gen_node(const GenGraph *graph, GenValue value) { return &graph->nodes.items[value.node]; }

#endif
