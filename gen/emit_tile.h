// Shifted subexpressions for a GPU. A group covers a tile and the margin before it. Each invocation computes one
// instance of each shared node, as one turn of the C loop does, and reads its neighbours' from the group's memory.
#ifndef NEAP_GEN_EMIT_TILE_H
#define NEAP_GEN_EMIT_TILE_H

#include "gen/sharing.h"
#include "gen/writer.h"

enum { GEN_TILE_GROUP = 256 };

typedef struct {
  GenPlan plan;
  bool has_scout; // The group first looks whether the guard is true anywhere.
  int width;      // Of the group.
  int cells[2];   // That it stores. 0 if sharing would not repay the margin.
} GenTile;

// False when memory runs out. The plan must be freed either way.
bool gen_tile_plan(const GenKernel *kernel, GenTile *tile);
// What comes before `main`.
void gen_tile_write_prelude(GenWriter *writer, const GenTile *tile);
// The rest of `main`, after its arguments. False when memory runs out.
bool gen_tile_write(GenWriter *writer, const GenTile *tile, void (*write_stores)(GenWriter *, const GenWalk *));

#endif
