// Forms of a kernel whose gathers see only a window of rows, which is what one rank of several holds.
// Rows lie along the slowest axis, and a window may run on round a periodic one.
#ifndef NEAP_GEN_WINDOW_H
#define NEAP_GEN_WINDOW_H

#include "gen/kernel.h"

// Both forms take these after the kernel's own parameters, for its own grid and then for the other.
// The period is 0 between walls. Gathered inputs point at the window's first row.
enum { GEN_WINDOW_FIRST, GEN_WINDOW_LAST, GEN_WINDOW_PERIOD, GEN_WINDOW_CUT, GEN_WINDOW_PARAMS };

// A probe's outputs for each grid: the greatest row that is indexed and minus the least, and the same two counted
// from the cut. One of the two ways shows a short window.
enum { GEN_PROBE_OUTPUTS = 4 };

// The longest chain of gathers in which each gives an index to the next; -1 when memory runs out.
int gen_gather_levels(const GenKernel *kernel);

// With a level of 0, the kernel itself. Otherwise a reduction that probes the gathers up to that level, given a window
// that serves those below it. NULL when memory runs out.
GenKernel *gen_windowed(const GenKernel *kernel, int probed_level);

#endif
