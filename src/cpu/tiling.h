// Time tiling: takes a block of cells through many passes while it is in cache.
//
// Each pass lags behind the earlier ones as hazards.h says. So a tile, shifted back by each pass's lag, needs
// only what earlier tiles made.
// Threads take trapezoids of the slowest axis, then the seams between them; a periodic edge is one more seam.
#ifndef NEAP_CPU_TILING_H
#define NEAP_CPU_TILING_H

#include "src/backend.h"

typedef struct {
  int threads;
  int64_t near_cache, far_cache; // In bytes: one core's own cache, and the last level.
  bool stress;                   // Cut even the smallest grid into tiles and threads.
} TilingLimits;

typedef struct {
  Box range;
  int lag[3];
  bool stream; // Its outputs will have left the cache before anything reads them.
} TiledPass;

typedef struct {
  const Layout *layout;
  int first; // The batch's number for the first pass.
  LIST(TiledPass) passes;
  Box span;      // The cells that the tiles cover.
  bool wraps[3]; // Whether the span's ends meet.
  int tile[3];   // Cells along each axis; 0 where the axis is left whole.
  int depth[3];  // The greatest lag.
  int slowest;   // The axis that threads share.
  int threads;
  int phases; // 2 when there are seams. Every thread must end one phase before any starts the next.
} Tiling;

TilingLimits tiling_limits(int threads, bool stress);
// Roughly the operations in a pass.
int64_t tiling_work(const Pass *pass);
// How many threads this much work is worth, over this many rows.
int tiling_threads(const TilingLimits *limits, int64_t work, int rows);

// Plans as many passes as suit, and at least one, from `first`, which is a stencil. The last may be a reduction.
// False when memory runs out.
bool tiling_plan(Tiling *tiling, const TilingLimits *limits, const Batch *batch, int first);

// Calls `visit` for each piece of work that a thread has in a phase, in the order in which they must run.
void tiling_visit(const Tiling *tiling, int phase, int thread, void (*visit)(void *context, int pass, Box box),
                  void *context);

#endif
