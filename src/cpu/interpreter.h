// Runs a kernel without compiling it, with the same results and faults as gen/emit_c.c's code.
#ifndef NEAP_CPU_INTERPRETER_H
#define NEAP_CPU_INTERPRETER_H

#include "gen/prelude/call.h"
#include "src/cpu/tape.h"

// False for a tape that holds too many values at once.
bool interpreter_can_run(const Tape *tape);
void interpreter_run(const Tape *tape, NeapCall *call);

#endif
