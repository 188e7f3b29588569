// Keeps a shader within a GPU's registers. When too many values are alive, those that are cheap and not wanted for long
// are dropped, and loaded or computed again before their next use (Belady 1966; Briggs, Cooper and Torczon 1992).
// A variable is only ever given the value that it had, so no choice here changes a result.
#ifndef NEAP_GEN_REGISTERS_H
#define NEAP_GEN_REGISTERS_H

#include "gen/sharing.h"
#include "gen/writer.h"

typedef struct {
  const GenKernel *kernel;
  const GenWalk *walk;
  struct GenHeld *values; // By position in the walk.
  int *held, held_count;  // The positions of the real values that are in registers.
  int clock;              // Counts assignments.
  bool has_moved;         // `cell` has been hidden since the last value of the walk.
} GenRegisters;

// For the kernel's own walk or, with a plan, for that one's. False when memory runs out; it must be closed either way.
bool gen_registers_open(GenRegisters *registers, const GenKernel *kernel, const GenPlan *plan);
void gen_registers_close(GenRegisters *registers);
// Comes before each value of the walk is written, in order. It assigns again the arguments that were dropped.
void gen_registers_restore(GenRegisters *registers, GenWriter *writer, int position);

#endif
