// Turns kernels into loaded machine code, through the cache and the system's C compiler.
#ifndef NEAP_CPU_COMPILER_H
#define NEAP_CPU_COMPILER_H

#include "gen/prelude/call.h"
#include "src/backend.h"
#include "src/base/process.h"
#include "src/cache/cache.h"
#include "src/cpu/tape.h"

// Whether a run would like a kernel's machine code, or cannot go on without it.
typedef enum { NOT_WANTED, WANTED, NEEDED } Urgency;

// What a program's `code` points to. Programs with the same text share one.
typedef struct {
  const GenKernel *kernel;
  CacheKey key;
  char *text; // Until it is compiled.
  Urgency urgency;
  bool is_compiling;
  void (*function)(NeapCall *call); // NULL until it is compiled.
  void *library;
  // What runs until then, and how much it has run; see effort.c.
  Tape tape;
  int64_t passes, cell_work, work;
} CpuCode;

typedef struct {
  CpuCode *code;
  Path library;
  Process process;
} CompilerJob;

typedef struct {
  Cache cache;
  char *command;     // NEAP_CC, or "cc".
  bool compiles_all; // Otherwise only the kernels that repay it.
  char version[256];
  char *maker; // All that decides the machine code, beside the text.
  LIST(CpuCode *) codes;
  LIST(CompilerJob) jobs; // Under way, the oldest first.
} Compiler;

// Close it whether or not this succeeds.
bool compiler_open(Compiler *compiler, Error *error);
void compiler_close(Compiler *compiler);
// Gives the program its `code`, which has a function already if the cache held one.
bool compiler_find(Compiler *compiler, Program *program, Error *error);
// Loads what has been compiled, and starts on the codes that are wanted, side by side. It returns once the needed ones
// have their functions, and leaves the others compiling.
bool compiler_advance(Compiler *compiler, Error *error);

#endif
