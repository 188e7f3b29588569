// A kernel as a list of instructions on numbered registers, each of which holds a value for a block of cells.
#ifndef NEAP_CPU_TAPE_H
#define NEAP_CPU_TAPE_H

#include "gen/kernel.h"

typedef struct {
  GenValue value;
  const GenNode *node;
  int result, args[3]; // An argument that the node lacks repeats the first.
} Instruction;

typedef struct {
  const GenKernel *kernel;
  // What is the same in every cell. These run first, in f64, and each has one number of its own in place of a register.
  LIST(Instruction) uniforms;
  // A uniform node here fills a register with the number that its first argument names.
  LIST(Instruction) cells;
  LIST(int) results; // Registers, in the order of gen_result.
  int registers;
} Tape;

// False when memory runs out. The tape must be freed either way.
bool tape_record(Tape *tape, const GenKernel *kernel);
void tape_free(Tape *tape);

#endif
