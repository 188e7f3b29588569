// A stage is as many passes as one exchange can serve. Each also computes the rows beyond the rank's own that later
// ones read, so the copies are used up as it goes. While they travel, the rank works on the rows that need none.
#ifndef NEAP_RANKS_STAGE_H
#define NEAP_RANKS_STAGE_H

#include "src/ranks/copies.h"

typedef struct {
  int beyond; // Rows past a seam that it computes.
  int lag;    // Rows short of a seam that wait for the copies.
} StagePass;

typedef struct {
  int count; // Of stages so far.
  int first;
  LIST(StagePass) passes;
  // A reduction, a transform or another pass that needs more comes next. What it reads at constant offsets is fresh.
  bool ends_in_special;
} Stage;

// Runs or queues a stage from the pass `first`.
bool stage_run(Stage *stage, Copies *copies, Share *share, int first);

#endif
