// Finds the inputs that only stream: each of their values is read by one cell, which is then free to overwrite it.
#ifndef NEAP_GEN_STREAMING_H
#define NEAP_GEN_STREAMING_H

#include "gen/kernel.h"

// Whether every cell reads this input at one offset, other than 0, which goes in `at`. A cell may also use its own
// value where its index shows that the cell which would take it lies beyond a wall: that is how bounce-back reads.
// `walled` gives the length of each axis that has walls, and 0 for one that is periodic.
bool gen_only_streams(const GenKernel *kernel, int input, const int walled[3], int at[3]);

// Whether an input that only streams is never used where `at` lies beyond a wall of this axis.
bool gen_ignores_ghosts(const GenKernel *kernel, int input, const int walled[3], const int at[3], int axis);

#endif
