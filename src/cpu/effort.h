// Chooses the kernels that are worth compiling. The others are interpreted, unless the cache has them.
#ifndef NEAP_CPU_EFFORT_H
#define NEAP_CPU_EFFORT_H

#include "src/cpu/compiler.h"

// Starts to compile, in the background, a kernel that would repay that in one pass.
bool effort_expect(Compiler *compiler, const Pass *pass, Error *error);
// Leaves each program of the batch with machine code or a tape.
bool effort_prepare(Compiler *compiler, const Batch *batch, Error *error);

#endif
